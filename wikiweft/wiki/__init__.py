"""Titles and articles, and how they are read from HTML and wikitext."""
