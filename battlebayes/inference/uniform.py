"""Uniform layouts, by redrawing the whole fleet until it is legal.

Placing ship by ship and redrawing only the one that clashes would not be uniform.
"""

import numpy as np

from battlebayes.game.board import Board
from battlebayes.inference import solving
from battlebayes.inference.geometry import squared_gap
from battlebayes.inference.posterior import Effort, Problem
from battlebayes.support.compiled import kernel
from battlebayes.support.errors import InputError

MOST_ATTEMPTS = 200_000
"""For one layout. A Russian fleet takes about 4,000."""


class UniformLayouts:
    """All legal layouts that use only the `allowed` placements."""

    def __init__(self, board: Board, allowed: np.ndarray) -> None:
        self.board, self.allowed = board, allowed & board.fits
        self.choices, self.counts = np.argsort(~self.allowed, axis=1, kind="stable"), self.allowed.sum(axis=1)

    def draw(self, size: int, rng: np.random.Generator) -> np.ndarray:
        board, layouts = self.board, np.empty((size, len(self.counts)), np.int64)
        found = (
            _redraw(board.shape[2], board.boxes, self.choices, self.counts, rng, layouts)
            if self.counts.all()
            else 0
        )
        if found < size:
            # So crowded that luck will not do.
            problem = Problem(board, self.allowed.astype(float), np.zeros(board.rules.cells, np.uint8))
            rest = solving.draw(problem, size - found, Effort(exact=1e8), rng)
            if not len(rest):
                raise InputError("the fleet does not fit that way")
            layouts[found:] = rest
        return layouts


@kernel
def _redraw(
    touching: int,
    boxes: np.ndarray,
    choices: np.ndarray,
    counts: np.ndarray,
    rng: np.random.Generator,
    layouts: np.ndarray,
) -> int:
    for row in range(len(layouts)):
        layout, ship, attempts = layouts[row], 0, 0
        while ship < len(layout):
            layout[ship] = choices[ship, int(rng.random() * counts[ship])]
            clash = False
            for other in range(ship):
                clash |= squared_gap(boxes[ship, layout[ship]], boxes[other, layout[other]]) <= touching
            ship, attempts = 0 if clash else ship + 1, attempts + clash
            if attempts > MOST_ATTEMPTS:
                return row
    return len(layouts)
