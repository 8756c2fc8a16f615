"""Known targets, queued by what the opponent might take first."""

import heapq
from typing import NamedTuple

import numpy as np

from battlebayes.inference import FleetBelief

SURE = 0.9
"""A cell this likely is a target even if nobody else wants it."""
PATIENCE = 3
"""A cell that is left stays at risk for about this many turns."""
BLOCK_WORTH = 0.5
"""A block stops the worst threat, but only for a turn."""


class Target(NamedTuple):
    delay: float
    """The points expected to be gained by firing a turn later, and not now. The lowest goes first."""
    doubt: float
    cell: int


class Stakes:
    """What each cell is worth to whoever shoots it, and the chance that the opponent does so next turn."""

    def __init__(self, belief: FleetBelief, hazard: np.ndarray) -> None:
        assert belief.rules.points
        self.belief, self.points, self.hazard = belief, belief.rules.points, hazard
        self.board, self.chances = belief.evidence.board, belief.posterior.cells
        self._bonus = belief.posterior.placements * self.board.lengths[:, None] * self.points.sinking_reward
        hit_profit = self.points.hit_reward - self.points.shot_cost
        self.gains = self.chances * hit_profit + self.board.per_cell(
            self._bonus * (belief.evidence.intact == 1)
        )
        self.miss_costs = self.points.shot_cost * (1 - self.chances).clip(0)
        self.threats = self.gains.clip(0) * hazard

    def queue(self, open_cells: np.ndarray, unshot: np.ndarray, exposure: float) -> list[Target]:
        """A heap. `exposure` is the hazard of a cell once I have shot beside it."""
        contested = self.gains * (1 - (1 - self.hazard) ** PATIENCE) > self.miss_costs
        wanted = open_cells & ((self.chances > SURE) | contested)
        waiting = _unblocked(self.threats * unshot)
        targets = []
        for cell in np.flatnonzero(wanted).tolist():
            urgency = (
                waiting - _unblocked(self._threats_after(cell, exposure) * unshot) - self.miss_costs[cell]
            )
            targets.append(Target(-round(urgency, 6), round(1 - self.chances[cell], 9), cell))
        heapq.heapify(targets)
        return targets

    def _threats_after(self, cell: int, exposure: float) -> np.ndarray:
        """A shot draws the opponent's eye to its neighbours, and may leave a ship one hit from sinking."""
        over = self.board.covering(cell)
        sinkable = np.zeros(self._bonus.size)
        sinkable[over] = self._bonus.ravel()[over] * (self.belief.evidence.intact.ravel()[over] == 2)
        hazard, beside = self.hazard.copy(), list(self.board.neighbours[cell])
        hazard[beside], hazard[cell] = np.maximum(hazard[beside], exposure), 0
        return (self.gains + self.board.per_cell(sinkable)).clip(0) * hazard


def _unblocked(threats: np.ndarray) -> float:
    return float(threats.sum() - BLOCK_WORTH * threats.max())
