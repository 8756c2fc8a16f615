"""Search, once the layouts left are few enough to list."""

import numpy as np

from battlebayes.belief import Belief
from battlebayes.game import Rules
from battlebayes.inference import FleetBelief, search, solving
from battlebayes.inference.exact.branching import COUNTED_AT_ONCE
from battlebayes.inference.posterior import Problem
from battlebayes.players.aiming import is_crowded

MOST_LAYOUTS = 15_000
"""Two ships unfound on a classic board are within this."""
ROLLOUT_WORK = 3_000_000
"""Layouts times cells times candidate shots, for one move."""
LEAST_CELLS = 100
"""A playout has overheads, so fewer cells than this make it no cheaper."""
CROWDED_EFFORT = 2
"""On a crowded board the search is the only gain on greedy play, so it starts sooner and looks wider."""
WIDEST = 16
"""The most first shots that are played out."""
EXACT_LAYOUTS, EXACT_CELLS, EXACT_WORK = 24, 16, 500_000
"""An exact search is tried with this few layouts or this few cells, and given up after this much work."""
CLASH_ALLOWANCE = 4
"""The three freest ships' placements, multiplied, seldom overstate the layouts by more than this."""
NEGLIGIBLE = 1e-3
"""Relative to a ship's likeliest placement. A learned prior makes most of them rare, but none impossible."""


def searchable(belief: FleetBelief, unshot: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The layouts that are left and their weights, or None if the position is too large to search."""
    board, marginals = belief.evidence.board, belief.posterior.placements
    likely = marginals > (0 if belief.prior.is_uniform else NEGLIGIBLE * marginals.max(axis=1, keepdims=True))
    cells = int(np.count_nonzero(belief.posterior.cells[unshot]))
    most = _effort(belief.rules) * min(MOST_LAYOUTS, ROLLOUT_WORK // (2 * cells))
    if np.sort(likely.sum(axis=1))[-3:].prod() > CLASH_ALLOWANCE * most:
        return None
    # Where no answer names a ship, layouts that differ by swapping equal ships are one to the search.
    alike = len(likely) > COUNTED_AT_ONCE and belief.rules.feedback not in ("sunk", "named")
    listing = solving.list_distinct_layouts if alike else solving.list_layouts
    layouts = listing(Problem(board, likely.astype(float), belief.evidence.hits), most)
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
    width = min(_effort(belief.rules) * ROLLOUT_WORK // (len(layouts) * max(cells, LEAST_CELLS)), WIDEST)
    found = found or search.plan(*position, plies=1, width=max(width, 2), preference=preference)
    return found.cell if found else None


def _effort(rules: Rules) -> int:
    return CROWDED_EFFORT if is_crowded(rules) else 1
