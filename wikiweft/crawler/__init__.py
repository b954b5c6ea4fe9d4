"""A polite MediaWiki client, and the crawl from a seed."""
