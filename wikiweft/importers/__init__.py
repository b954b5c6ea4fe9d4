"""One module per file format that becomes a snapshot."""
