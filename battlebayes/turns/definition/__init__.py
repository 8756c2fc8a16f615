"""A game's rules, from a user's class or from OpenSpiel, and what one seat sees of a game."""
