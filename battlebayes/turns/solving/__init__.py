"""Games small enough to list: their trees, equilibria and best responses."""
