"""Turn-based games put to use: tournaments, outside bots, a person's games, and beliefs in saved ones."""
