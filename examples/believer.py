from battlebayes import FleetBelief


class Believer:
    """Shoots where the exact posterior is highest."""

    def start(self, game):
        self.game, self.belief = game, FleetBelief(game.rules)

    def shoot(self):
        chances = dict(zip(self.game.cells, self.belief.probabilities(), strict=True))
        return max(self.game.unshot, key=chances.get)

    def observe(self, cell, result, ship):
        self.belief = self.belief.observe(cell, result, ship)
