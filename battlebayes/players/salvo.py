"""A salvo chosen as a whole.

The likeliest cells of a board lie side by side and mostly ask the same question, so firing at all of them
wastes shots that the first answer would have saved. Each cell of a salvo is therefore scored as a single shot
would be, and then discounted by how much it depends on the cells already chosen. Solving the position once
more, as if a chosen cell had missed, gives that dependence exactly.
"""

from typing import NamedTuple

import numpy as np

from battlebayes.game import Move
from battlebayes.inference import FleetBelief
from battlebayes.players.aiming import aim
from battlebayes.players.base import TIE, best_cell
from battlebayes.support.errors import Contradiction


class Spread(NamedTuple):
    """How far the shots of a salvo keep out of each other's way. `benchmarks/aiming_fit.py` fits these."""

    headroom: float = 1.2
    """Good news from another shot counts only until it has raised a cell's chance by this factor."""
    power: float = 2.0
    """The power of the discount."""


SPREAD = Spread()


def choose_salvo(
    belief: FleetBelief, unshot: np.ndarray, shots: int, rng: np.random.Generator, spread: Spread = SPREAD
) -> list[int]:
    """The cells that `bayes` would name, best first."""
    scores, unshot = aim(belief, unshot).scores.clip(0), unshot.copy()
    cells: list[int] = []
    while len(cells) < shots:
        if cells:
            scores = scores * _independence(belief, cells[-1], spread.headroom) ** spread.power
        cells.append(best_cell(scores / (scores[unshot].max() or 1), unshot, rng))
        unshot[cells[-1]] = False
    return cells


def _independence(belief: FleetBelief, shot: int, headroom: float) -> np.ndarray:
    """For each cell, 1 if the answer to `shot` says little about it, and less the more that it says."""
    chances = belief.posterior.cells
    hit = chances[shot]
    if not TIE < hit < 1 - TIE:
        return np.ones(len(chances))
    try:
        with_miss = (1 - hit) * belief.after(Move(shot, "miss")).posterior.cells
    except Contradiction:  # A sampled chance can fall short of a true certainty.
        return np.ones(len(chances))
    with_hit, ceiling = (chances - with_miss).clip(0), headroom * chances
    kept = np.minimum(with_miss, (1 - hit) * ceiling) + np.minimum(with_hit, hit * ceiling)
    return np.divide(kept, chances, out=np.ones(len(chances)), where=chances > 0)
