"""One module per user job: read the store, spread the work, cache, return tables."""
