"""Learning the rules of a grid game from watching it."""
