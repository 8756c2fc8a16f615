"""The occupancy grid: ray tracing, the posterior, its files and its scores."""
