"""A game that is not Battleship, for the tests of the arena."""

import os
import signal

import numpy as np


class Dice:
    """A player is a number of sides; the higher roll wins. `grower` gains a side each game."""

    def settings(self):
        return {"game": "dice"}

    def player(self, spec):
        return {"sides": 1 if spec == "grower" else int(spec), "grows": spec == "grower"}

    def learns(self, player):
        return player["grows"]

    def prepare(self, players):
        pass

    def play(self, players, seed):
        rolls = np.random.default_rng(seed).integers([player["sides"] for player in players]).tolist()
        sides = [player["sides"] for player in players]
        for player in players:
            player["sides"] += player["grows"]
        return {
            "winner": None if rolls[0] == rolls[1] else int(rolls[1] > rolls[0]),
            "roll": rolls,
            "sides": sides,
        }


class Fatal(Dice):
    def play(self, players, seed):
        os.kill(os.getpid(), signal.SIGKILL)


class Cards:
    """Each seat is dealt a card, and is paid it and its player's number, less the mean if not alone."""

    same_deals = True

    def __init__(self, seats=2):
        self.seats = seats

    def settings(self):
        return {"game": "cards"}

    def player(self, spec):
        return float(spec)

    def learns(self, player):
        return False

    def prepare(self, players):
        pass

    def play(self, players, seed):
        cards = np.random.default_rng(seed).integers(100, size=self.seats)
        worth = cards + players
        score = worth - worth.mean() * (self.seats > 1)
        return {"score": score, "card": cards, "moves": [[card] for card in cards]}
