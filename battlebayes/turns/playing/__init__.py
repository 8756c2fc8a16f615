"""The built-in players, and their search."""
