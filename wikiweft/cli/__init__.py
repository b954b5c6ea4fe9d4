"""Parse arguments, call one workflow, render the result."""
