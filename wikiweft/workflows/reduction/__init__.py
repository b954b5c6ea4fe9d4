"""The reduced Google matrix, friends and sensitivity."""
