"""The suggest command."""
