"""Hiders with a fixed habit, or none."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from battlebayes.belief import Belief
from battlebayes.game import Fleet, Rules
from battlebayes.game.board import board_of
from battlebayes.inference import Effort, FleetBelief
from battlebayes.inference.uniform import UniformLayouts
from battlebayes.players.base import Hider
from battlebayes.priors.traits import RIM, parts_of, wholly_in
from battlebayes.support.errors import InputError

COLD_CANDIDATES = 100
CLUSTER_ATTEMPTS = 200
"""A cluster that grows into a dead end this many times running is taken to be impossible."""
CORNER_GAP = 2
"""The squared distance between ships that meet at a corner."""
HEAT_EFFORT = Effort(exact=1e8, moves=2_000_000)
"""The heat of the empty board is worked out once, so it may take about a second."""


class UniformHider(Hider):
    """Every legal layout is as likely as any other."""

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        self.layouts = UniformLayouts(board_of(rules), board_of(rules).fits)

    def hide(self, rng: np.random.Generator) -> Fleet:
        return Fleet.drawn(self.rules, self.layouts.draw(1, rng)[0])


class EdgesHider(UniformHider):
    """Every ship lies along the rim."""

    def __init__(self, rules: Rules) -> None:
        board = board_of(rules)
        self.rules, self.layouts = rules, UniformLayouts(board, wholly_in(board, parts_of(rules)[RIM]))


class SpreadHider(UniformHider):
    """No two ships touch, not even at a corner."""

    def __init__(self, rules: Rules) -> None:
        board = board_of(replace(rules, touching="never"))
        self.rules, self.layouts = rules, UniformLayouts(board, board.fits)


class ColdHider(UniformHider):
    """The coldest of 100 uniform fleets: the one whose cells are least likely to hold a ship."""

    def hide(self, rng: np.random.Generator) -> Fleet:
        candidates = self.layouts.draw(COLD_CANDIDATES, rng)
        heat = _heat(self.rules)[np.arange(candidates.shape[1]), candidates].sum(axis=1)
        return Fleet(self.rules, candidates[heat.round(9).argmin()])


class ClusteredHider(Hider):
    """Each ship touches an earlier one, along a side or at a corner."""

    def hide(self, rng: np.random.Generator) -> Fleet:
        for _ in range(CLUSTER_ATTEMPTS):
            if layout := self._grow(rng):
                return Fleet(self.rules, layout)
        raise InputError("the ships cannot all touch")

    def _grow(self, rng: np.random.Generator) -> list[int] | None:
        board, layout = board_of(self.rules), list[int]()
        nearest = np.full(board.fits.shape, np.inf)
        for ship, fits in enumerate(board.fits):
            touches = (board.clearance < nearest[ship]) & (nearest[ship] <= CORNER_GAP)
            options = fits & touches if layout else fits
            if not options.any():
                return None
            layout.append(int(Belief.from_weights(options).sample(rng)))
            nearest = np.minimum(nearest, board.squared_gaps(board.boxes[ship, layout[-1]]))
        return layout


@lru_cache(maxsize=8)
def _heat(rules: Rules) -> np.ndarray:
    belief = FleetBelief(rules, effort=HEAT_EFFORT)
    return board_of(rules).per_placement(belief.probabilities())
