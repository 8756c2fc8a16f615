class Prospector:
    """For 471: peeks at each cell once, shoots where the peek shows a ship, and blocks the next cell."""

    def __init__(self, cost=4):
        self.cost = cost

    def start(self, game):
        self.untried = game.rng.sample(game.cells, len(game.cells))
        self.guarded = None

    def turn(self, game, seen):
        cells = [cell for cell in self.untried if cell in game.unshot and cell != game.blocked]
        if cells:
            self.untried.remove(cells[0])
            if game.peek(cells[0], self.cost).ship and game.shoot(cells[0]).result == "hit":
                near = [cell for cell in game.neighbours(cells[0]) if cell in self.untried]
                self.untried.sort(key=lambda cell: cell not in near)
        others = [cell for cell in cells[1:] if cell != self.guarded]
        if others:
            self.guarded = others[0]
            game.block(self.guarded)
