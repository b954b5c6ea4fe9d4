"""Article lists, and one topic across snapshots."""
