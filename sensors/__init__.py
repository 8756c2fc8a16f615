"""Occupancy maps from noisy rays, and agents that explore."""
