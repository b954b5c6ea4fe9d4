"""Commands for the reduced Google matrix."""
