"""Which cell is worth most while the layouts are too many to search.

The likeliest cell is not quite the best. A game lasts until its last ship is found, and that is usually
the smallest, so misses should fall on a lattice which that ship cannot slip through. The constants were
fitted by regression on simulated classic games with random settings.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from battlebayes.inference import FleetBelief
from battlebayes.inference.search import HUNTING

SMALL_SHIP_POWER = 0.7
"""Finding a ship is worth its length to the minus this."""
NOOK_POWER = 0.12
"""A placement that few other shots would find is worth more."""
LATTICE_BONUS, OWN_LATTICE_BONUS, SPARSE_LATTICE_BONUS = 0.16, 0.25, 0.1
SEARCH_BONUS = 0.25
EASY_HUNT = 0.35
"""If an unfound ship is this likely at some cell, the hunt will be too short for economy to pay."""
CHASE_UNFOUND, CHASE_LATTICE = 0.9, 2.0
"""While chasing a wounded ship, the extra worth of what the same shot does for the hunt."""


class Aim(NamedTuple):
    scores: np.ndarray
    preference: np.ndarray
    """For the search: a factor on each cell's probability."""
    reason: str = ""
    """Why the best score may not be at the likeliest cell."""


def aim(belief: FleetBelief, unshot: np.ndarray) -> Aim:
    board, chances = belief.evidence.board, belief.posterior.cells
    lengths = board.lengths[:, None]
    unfound = belief.posterior.placements * (belief.evidence.intact == lengths)
    hidden = np.flatnonzero(np.bincount(board.lengths, unfound.sum(axis=1)) > 0.5)
    if not len(hidden) or hidden[0] == 1:  # No lattice catches a ship of one cell.
        return Aim(chances, np.ones(len(chances)))
    smallest = lengths == hidden[0]
    unfound_cells, smallest_cells = board.per_cell(unfound), board.per_cell(unfound * smallest)
    lattice = _cheapest_lattice(belief, hidden[0], smallest_cells)
    sparse = np.zeros(len(chances))
    if hidden[-1] >= 2 * hidden[0]:
        sparse = lattice * _cheapest_lattice(
            belief, 2 * hidden[0], board.per_cell(unfound * (lengths >= 2 * hidden[0]))
        )
    preference = 1 + SEARCH_BONUS * lattice + SPARSE_LATTICE_BONUS * sparse
    if unfound_cells.max() > EASY_HUNT:
        return Aim(chances, preference)
    if chances[unshot].max() > HUNTING and (chances - unfound_cells)[unshot].max() > HUNTING / 2:
        return Aim(
            chances + CHASE_UNFOUND * unfound_cells + CHASE_LATTICE * lattice * smallest_cells,
            preference,
            "it also searches for ships that are not found yet",
        )

    exposure = board.per_placement(unfound_cells) / lengths + 1e-9
    worth = unfound * lengths**-SMALL_SHIP_POWER * exposure**-NOOK_POWER
    scores = board.per_cell(worth) + OWN_LATTICE_BONUS * lattice * board.per_cell(worth * smallest)
    scores *= 1 + LATTICE_BONUS * lattice + SPARSE_LATTICE_BONUS * sparse
    scores = scores * unfound_cells.max() / scores.max() + chances - unfound_cells
    return Aim(scores, preference, "it does more to corner the smallest ship, which is the hardest to find")


def _cheapest_lattice(belief: FleetBelief, length: int, chances: np.ndarray) -> np.ndarray:
    """Of the diagonal lattices that catch every ship of this length, the one with fewest cells to try."""
    lattices = _lattices(belief.rules.rows, belief.rules.cols, int(length))
    lattices = np.roll(lattices, belief.seed % len(lattices), axis=0)  # Ties break differently in each game.
    return lattices[(lattices @ (chances > 0.05 * chances.max())).argmin()]


@lru_cache(maxsize=64)
def _lattices(rows: int, cols: int, length: int) -> np.ndarray:
    row, col = np.divmod(np.arange(rows * cols), cols)
    return np.array(
        [(row + slope * col) % length == shift for slope in (1, -1) for shift in range(length)], float
    )
