"""Search, once the layouts left are few enough to list."""

import numpy as np

from battlebayes.belief import Belief
from battlebayes.inference import FleetBelief, search, solving
from battlebayes.inference.posterior import Problem

MOST_LAYOUTS = 15_000
ROLLOUT_WORK = 3_000_000
"""Layouts times cells times candidate shots, for one move."""
WIDEST = 16
EXACT_LAYOUTS, EXACT_CELLS, EXACT_WORK = 24, 16, 500_000
"""An exact search is tried with this few layouts or this few cells, and given up after this much work."""
NEGLIGIBLE = 1e-3
"""Relative to a ship's likeliest placement. A learned prior makes most of them rare, but none impossible."""


def searchable(belief: FleetBelief, unshot: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The layouts that are left and their weights, or None if the position is too large to search."""
    board, marginals = belief.evidence.board, belief.posterior.placements
    likely = marginals > (0 if belief.prior.is_uniform else NEGLIGIBLE * marginals.max(axis=1, keepdims=True))
    cells = int(np.count_nonzero(belief.posterior.cells[unshot]))
    most = min(MOST_LAYOUTS, ROLLOUT_WORK // (2 * cells))
    if np.sort(likely.sum(axis=1))[-3:].prod() > 4 * most:
        return None
    layouts = solving.list_layouts(Problem(board, likely.astype(float), belief.evidence.hits), most)
    if layouts is None or not len(layouts):
        return None
    weights = np.ones(len(layouts))
    if not belief.prior.is_uniform:
        weights, _ = Belief(belief.prior.log_probability(layouts)).relative_weights()
    return layouts, weights


def look_ahead(belief: FleetBelief, unshot: np.ndarray, preference: np.ndarray) -> int | None:
    """The best of the `unshot` cells, earlier ones winning ties; None if the position is too large."""
    if (listed := searchable(belief, unshot)) is None:
        return None
    (layouts, weights), cells = listed, int(np.count_nonzero(belief.posterior.cells[unshot]))
    position = belief.evidence.board, layouts, weights, unshot
    found = None
    if len(layouts) <= EXACT_LAYOUTS or cells <= EXACT_CELLS:
        found = search.plan(*position, work=EXACT_WORK)
    width = min(ROLLOUT_WORK // (len(layouts) * max(cells, 100)), WIDEST)
    found = found or search.plan(*position, plies=1, width=max(width, 2), preference=preference)
    return found.cell if found else None
