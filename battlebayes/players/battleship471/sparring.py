"""Sparring partners for 471, each with one plain idea."""

from collections.abc import Iterator, Sequence

import numpy as np

from battlebayes.game import Move, Rules
from battlebayes.game.move import BLOCK, PEEK
from battlebayes.inference import Mixture
from battlebayes.players.base import best_cell
from battlebayes.players.battleship471.base import Believer, Contestant


class Greedy(Believer):
    """Only shoots, at the likeliest cell."""

    def __init__(self, rules: Rules, prior: Mixture | None = None) -> None:
        super().__init__(rules)
        self.prior = prior

    def actions(self) -> Iterator[Move]:
        if (cells := self.open_cells()).any():
            yield Move(best_cell(self.belief.posterior.cells, cells, self.rng))


class Peeker(Greedy):
    """Peeks at the likeliest cell for a fixed cost, shoots once one is likely enough, and blocks the next."""

    threshold = 0.7
    """It shoots at a cell that is this likely."""

    def __init__(self, rules: Rules, prior: Mixture | None = None) -> None:
        super().__init__(rules, prior)
        self.cost = sorted(self.points.peek_costs)[len(self.points.peek_costs) // 2]

    def actions(self) -> Iterator[Move]:
        if not (cells := self.open_cells()).any():
            return
        if self.belief.posterior.cells[cells].max() < self.threshold:
            yield Move(best_cell(self.belief.posterior.cells, cells, self.rng), action=PEEK, cost=self.cost)
        if self.belief.posterior.cells[cells].max() >= self.threshold:
            yield from super().actions()
        if not self.alone and (cells := self.blockable_cells()).any():
            yield Move(best_cell(self.belief.posterior.cells, cells, self.rng), action=BLOCK)


class Copycat(Believer):
    """Fires where the other has just peeked, or beside where it has shot, and finishes ships that it hits."""

    memory = 3
    """The rounds for which it remembers where the other acted."""
    own_lead = 0.45
    """A cell this likely is worth a shot without any hint."""

    def start(self, rng: np.random.Generator, alone: bool) -> None:
        super().start(rng, alone)
        self.noticed = np.full((self.rules.rows, self.rules.cols), -self.memory)

    def watch(self, actions: Sequence[Move]) -> list[Move]:
        valid = super().watch(actions)
        for move in (move for move in valid if move.action != BLOCK):
            row, col = divmod(move.cell, self.rules.cols)
            reach = int(move.fired)
            self.noticed[max(row - reach, 0) : row + reach + 1, col] = self.round
            self.noticed[row, max(col - reach, 0) : col + reach + 1] = self.round
        return valid

    def actions(self) -> Iterator[Move]:
        chances, age = self.belief.posterior.cells, self.round - 1 - self.noticed.ravel()
        tempting = self.open_cells() & (chances > 0) & ((age < self.memory) | (chances > self.own_lead))
        if tempting.any():
            yield Move(
                best_cell(
                    np.where(chances > self.own_lead, 1 + chances, chances / (1 + age)), tempting, self.rng
                )
            )


class Bluffer(Contestant):
    """Acts out finds that it has not made: a peek, a shot there, a run along a line, and a block ahead."""

    boldness = 0.3
    """The share of its peeks that it acts on."""

    def start(self, rng: np.random.Generator, alone: bool) -> None:
        super().start(rng, alone)
        self.run: list[int] = []

    def actions(self) -> Iterator[Move]:
        cells = self.open_cells()
        self.run = [cell for cell in self.run if cells[cell]]
        if not self.run and cells.any():
            cell = int(self.rng.choice(np.flatnonzero(cells)))
            yield Move(cell, action=PEEK, cost=min(self.points.peek_costs))
            if self.rng.random() < self.boldness:
                self.run = self._line_from(cell)
        if self.run:
            yield Move(self.run.pop(0))
        if self.run and self.blockable_cells()[self.run[0]]:
            yield Move(self.run[0], action=BLOCK)

    def _line_from(self, cell: int) -> list[int]:
        grid = np.arange(self.rules.cells).reshape(self.rules.rows, self.rules.cols)
        row, col = divmod(cell, self.rules.cols)
        ways = grid[row, col:], grid[row, col::-1], grid[row:, col], grid[row::-1, col]
        return ways[self.rng.integers(4)][: self.rng.choice(self.rules.lengths)].tolist()


class Random(Contestant):
    """A peek, a shot and a block, each anywhere."""

    def actions(self) -> Iterator[Move]:
        if (cells := np.flatnonzero(self.open_cells())).size:
            yield Move(
                int(self.rng.choice(cells)), action=PEEK, cost=int(self.rng.choice(self.points.peek_costs))
            )
            yield Move(int(self.rng.choice(cells)))
        if (cells := np.flatnonzero(self.blockable_cells())).size:
            yield Move(int(self.rng.choice(cells)), action=BLOCK)
