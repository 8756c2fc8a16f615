"""What an opponent does under 471, sorted into patterns that can be counted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from battlebayes.game import Move, Rules
from battlebayes.game.move import BLOCK, PEEK, SHOOT

KINDS = ("peek", "peek and shot", "lone shot", "shot in a run", "block")
PEEKED, PEEKED_AND_SHOT, LONE, RUN, BLOCKED = range(len(KINDS))
STAGES = ("just now", "followed up nearby", "left alone")
FRESH, FOLLOWED, LEFT = range(len(STAGES))
PASSED_OVER = "passed over"
PATTERNS = (*(f"{kind}, {stage}" for kind in KINDS for stage in STAGES), PASSED_OVER)
"""For each action, the open cells share one count of `passed over`: the control that it is compared with."""
CONTEXTS = ("away from my actions", "near my actions")
"""A copycat's shots beside mine often hit, but tell me nothing that I do not know."""
CONTENTS = ("open water", "beside a ship", "ship")

LURES = {
    "next in line of its run": 0.5,
    "its last peek": 0.5,
    "beside its last action": 0.2,
    "beside its recent shots": 0.1,
    "my last peek": 0.05,
    "beside my last shot": 0.05,
    "beside my recent shots": 0.03,
    "my last block": 0.03,
    "elsewhere": 0.015,
}
"""Where a ship's cell can be, first match first, with a guess at its chance of being shot next turn."""
BESIDE_MY_SHOT = list(LURES).index("beside my last shot")
RECENT = 4
LONG_AGO = -100


class ConductCounts(NamedTuple):
    patterns: np.ndarray
    """`[context, content, pattern]`"""
    lures: np.ndarray
    """`[lure, spared or shot]`, for cells that hold a ship."""


class Conduct:
    """One game as one player sees it. Tell it that player's valid moves, and the opponent's, turn by turn."""

    def __init__(self, rules: Rules) -> None:
        self.shape, self.turn = (rules.rows, rules.cols), 0
        self.unshot = np.ones(rules.cells, bool)
        self.kind, self.context = np.full(rules.cells, -1), np.zeros(rules.cells, int)
        self.followed = np.zeros(rules.cells, bool)
        self.their_action, self.their_shot, self.my_peek, self.my_shot, self.my_block = np.full(
            (5, rules.cells), LONG_AGO
        )
        self._met = np.zeros((len(CONTEXTS), len(PATTERNS), rules.cells))
        self._lured = np.zeros((len(LURES), 2, rules.cells))

    def mine(self, move: Move) -> None:
        times = {PEEK: self.my_peek, BLOCK: self.my_block, SHOOT: self.my_shot}
        times[move.action][move.cell] = self.turn
        self.unshot[move.cell] &= not move.fired

    def theirs(self, moves: Sequence[Move]) -> None:
        open_cells = np.flatnonzero(self.unshot & (self.my_block != self.turn))
        taken = np.isin(open_cells, [move.cell for move in moves if move.fired])
        self._lured[self.lures()[open_cells], taken.astype(int), open_cells] += 1
        near_mine = self._beside((self.my_shot > LONG_AGO) | (self.my_peek > self.turn - 2)).astype(int)
        self.turn += 1
        for move in moves:
            if self.unshot[move.cell]:
                self.context[move.cell] = near_mine[move.cell]
                self._note(move)
                controls = open_cells[near_mine[open_cells] == near_mine[move.cell]]
                self._met[near_mine[move.cell], -1, controls] += 1 / max(len(controls), 1)
        cells, contexts, patterns = self.patterns()
        self._met[contexts, patterns, cells] = 1

    def patterns(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The cells that the opponent has acted on, each with its context and its pattern as of now."""
        cells = np.flatnonzero(self.kind >= 0)
        stage = np.where(self.followed, FOLLOWED, np.where(self.their_action == self.turn, FRESH, LEFT))
        return cells, self.context[cells], self.kind[cells] * len(STAGES) + stage[cells]

    def lures(self) -> np.ndarray:
        """For each cell, which of LURES it is for the opponent's next turn."""
        latest = (self.their_action == self.turn) & (self.kind != BLOCKED)
        conditions = [
            self._ends_of_runs(),
            latest,
            self._beside(latest),
            self._beside((self.their_shot > self.turn - RECENT) & self.followed),
            self.my_peek == self.turn,
            self._beside(self.my_shot == self.turn),
            self._beside(self.my_shot > self.turn - RECENT),
            self.my_block == self.turn - 1,
            np.ones(len(latest), bool),
        ]
        return np.argmax(conditions, axis=0)

    def counts(self, occupancy: np.ndarray) -> ConductCounts:
        """The counts that this game adds, given each cell's final chance of holding a ship."""
        return ConductCounts(
            np.swapaxes(self._met @ contents(occupancy, self.shape), 1, 2), self._lured @ occupancy
        )

    def _note(self, move: Move) -> None:
        cell = move.cell
        if move.action == BLOCK:
            if self.kind[cell] in (-1, BLOCKED):
                self.kind[cell], self.their_action[cell], self.followed[cell] = BLOCKED, self.turn, False
            return
        # Cells that have been shot, by either player, do not break a line.
        nearby = [own for way in self._rays(cell) for own in way[: 1 + bool(way and not self.unshot[way[0]])]]
        self.followed[[own for own in nearby if self.their_action[own] > self.turn - RECENT]] = True
        kind = RUN if (self.their_shot[nearby] > self.turn - RECENT).any() else LONE
        self.kind[cell] = (
            PEEKED if move.action == PEEK else PEEKED_AND_SHOT if self.kind[cell] == PEEKED else kind
        )
        self.their_action[cell], self.followed[cell] = self.turn, False
        if move.fired:
            self.their_shot[cell], self.unshot[cell] = self.turn, False

    def _ends_of_runs(self) -> np.ndarray:
        ends = np.zeros(len(self.unshot), bool)
        for cell in np.flatnonzero((self.their_shot >= self.turn - 1) & (self.kind != LONE)).tolist():
            up, down, left, right = self._rays(cell)
            for forward, backward in ((up, down), (left, right)):
                if (self.their_shot[forward[:1] + backward[:1]] > self.turn - RECENT).any():
                    for way in (forward, backward):
                        ends[[own for own in way if self.unshot[own]][:1]] = True
        return ends

    def _rays(self, cell: int) -> list[list[int]]:
        """The cells from this one to each side of the board: up, down, left, right."""
        cols, first = self.shape[1], cell - cell % self.shape[1]
        ways = range(cell, -1, -cols), range(cell, len(self.unshot), cols), range(cell, first - 1, -1)
        return [list(way[1:]) for way in (*ways, range(cell, first + cols))]

    def _beside(self, cells: np.ndarray) -> np.ndarray:
        """These cells and their neighbours."""
        grid = cells.reshape(self.shape)
        wider = grid.copy()
        wider[1:] |= grid[:-1]
        wider[:-1] |= grid[1:]
        wider[:, 1:] |= grid[:, :-1]
        wider[:, :-1] |= grid[:, 1:]
        return wider.ravel()


def contents(occupancy: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """For each cell, the chance of each of CONTENTS, taking its neighbours as independent."""
    water = np.pad(1 - occupancy.clip(0, 1).reshape(shape), 1, constant_values=1)
    alone = (water[:-2, 1:-1] * water[2:, 1:-1] * water[1:-1, :-2] * water[1:-1, 2:]).ravel()
    empty = water[1:-1, 1:-1].ravel()
    return np.column_stack([empty * alone, empty * (1 - alone), 1 - empty])
