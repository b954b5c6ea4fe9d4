"""Concept networks scored against hyperlinks."""
