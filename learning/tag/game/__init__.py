"""The game: its rules, steering styles, physics and pictures."""
