"""Commands that run whole studies."""
