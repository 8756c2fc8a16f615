"""A posterior over decision lists of conjunctive rules. It knows no game."""
