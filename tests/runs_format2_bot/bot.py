class Bot:
    def start(self, game):
        self.game = game

    def shoot(self):
        return self.game.rng.choice(self.game.unshot)
