"""Models of how a player acts, learned from saved games or in play."""
