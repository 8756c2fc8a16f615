"""Learning how opponents move and how games work."""
