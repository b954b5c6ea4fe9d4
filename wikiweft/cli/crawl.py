"""The crawl command."""
