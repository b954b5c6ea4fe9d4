"""Tables to figures, HTML pages and graph files."""
