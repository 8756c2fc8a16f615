class Hunter:
    """Shoots at random, and after a hit tries the cells around it."""

    def start(self, game):
        self.game, self.leads = game, []

    def shoot(self):
        self.leads = [cell for cell in self.leads if cell in self.game.unshot]
        return self.leads.pop() if self.leads else self.game.rng.choice(self.game.unshot)

    def observe(self, cell, result, ship):
        if result != "miss":
            self.leads += self.game.neighbours(cell)
