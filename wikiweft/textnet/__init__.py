"""Text to lemmas, word networks and centralities."""
