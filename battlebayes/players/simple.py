"""The shooters that people play by hand: at random, hunt and target, and the same on a chessboard."""

import numpy as np

from battlebayes.game import Move
from battlebayes.game.board import board_of
from battlebayes.players.base import Shooter


class RandomShooter(Shooter):
    """Any cell that has not been shot."""

    def start(self, rng: np.random.Generator) -> None:
        self.queue: list[int] = rng.permutation(self.rules.cells).tolist()

    def shoot(self) -> int:
        return self.queue.pop()


class HuntShooter(RandomShooter):
    """At random until a hit, then every neighbour of every hit.

    A sinking does not end the chase, since some of the hits may belong to another ship.
    """

    def start(self, rng: np.random.Generator) -> None:
        super().start(rng)
        self.rng, self.shot, self.neighbours = rng, set[int](), board_of(self.rules).neighbours

    def shoot(self) -> int:
        while (cell := self.queue.pop()) in self.shot:
            pass
        self.shot.add(cell)
        return cell

    def observe(self, move: Move) -> None:
        self.shot.add(move.cell)
        if move.result != "miss":
            neighbours = list(self.neighbours[move.cell])
            self.rng.shuffle(neighbours)
            self.queue += neighbours


class ParityShooter(HuntShooter):
    """Hunts on one colour of the chessboard, which every ship of two or more cells touches."""

    def start(self, rng: np.random.Generator) -> None:
        super().start(rng)
        colour = rng.integers(2)
        self.queue.sort(key=lambda cell: sum(divmod(cell, self.rules.cols)) % 2 == colour)
