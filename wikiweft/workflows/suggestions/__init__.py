"""Missing links for editors."""
