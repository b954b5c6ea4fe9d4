"""Commands of the concept study."""
