"""The simulated level, and the bodies that move in it."""
