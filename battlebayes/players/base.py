"""What a shooter and a hider are. Neither ever sees more than the rules reveal."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from battlebayes.game import Fleet, Move, Referee, Rules
from battlebayes.game.rules import SALVO

TIE = 1e-9
"""Scores this close differ only by rounding."""


class Shooter(ABC):
    learns = False
    """Whether it carries anything from one game to the next."""
    first = True
    """Whether it moves first in this game."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules

    @abstractmethod
    def start(self, rng: np.random.Generator) -> None:
        """Begin a game. All of its chance must come from `rng`."""

    @abstractmethod
    def shoot(self) -> int:
        """A cell that has not been shot."""

    def salvo(self, shots: int) -> list[int]:
        """That many different cells that have not been shot. By default, `shoot` is asked for each."""
        return [self.shoot() for _ in range(shots)]

    def choose(self, shots: int) -> list[int]:
        """The cells to fire at next, under any turn rule."""
        return self.salvo(shots) if self.rules.turn == SALVO else [self.shoot()]

    def observe(self, move: Move) -> None:
        """Hear the answer to a shot. A salvo's answers come in its order, once all of it is named."""

    def finish(self, revealed: Fleet | None) -> None:
        """The game is over. The other fleet is shown only if the rules say so."""

    def prepare(self) -> None:
        """Compile any kernels, so that worker processes find them ready."""


class Hider(ABC):
    learns = False

    def __init__(self, rules: Rules) -> None:
        self.rules = rules

    @abstractmethod
    def hide(self, rng: np.random.Generator) -> Fleet:
        """A fleet for the next game."""

    def observe(self, move: Move) -> None:
        """Hear a shot at the fleet."""

    def finish(self, incoming: Sequence[Move]) -> None:
        """The game is over, and these were the other side's shots."""


class Player(NamedTuple):
    shooter: Shooter
    hider: Hider


def sink(shooter: Shooter, fleet: Fleet, rng: np.random.Generator) -> list[Move]:
    """Play one game to its end. Nobody shoots back, so a salvo is always full."""
    rules, referee = shooter.rules, Referee(fleet)
    shooter.start(rng)
    while not referee.finished:
        for cell in shooter.choose(min(rules.shots_a_turn, rules.cells - len(referee.moves))):
            shooter.observe(referee.shoot(cell))
    shooter.finish(fleet if rules.reveal else None)
    return referee.moves


def best_cells(scores: np.ndarray, unshot: np.ndarray, count: int, rng: np.random.Generator) -> list[int]:
    """The `count` unshot cells with the highest scores, best first."""
    cells, unshot = list[int](), unshot.copy()
    for _ in range(count):
        cells.append(best_cell(scores, unshot, rng))
        unshot[cells[-1]] = False
    return cells


def best_cell(scores: np.ndarray, unshot: np.ndarray, rng: np.random.Generator) -> int:
    """The unshot cell with the highest score, which is not negative. Ties break at random."""
    open_scores = np.where(unshot, scores, -1.0)
    best = np.flatnonzero(open_scores >= open_scores.max() * (1 - TIE))
    return int(best[0] if len(best) == 1 else best[rng.integers(len(best))])
