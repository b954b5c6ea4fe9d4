"""Commands that import and export snapshots."""
