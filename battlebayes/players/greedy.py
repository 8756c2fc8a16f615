"""Shoot where a ship is likeliest."""

import numpy as np

from battlebayes.game import Move, Rules
from battlebayes.inference import Effort, FleetBelief, Mixture
from battlebayes.inference.exact.branching import COUNTED_AT_ONCE
from battlebayes.inference.solving import compile_kernels
from battlebayes.players.base import Shooter, best_cell, best_cells

USUAL_BOARD = 100
"""In cells. Up to here the sweep can solve an empty board of ships that keep apart, in about 1e8 units."""
TOLERANCE = 0.0025
"""An error this small in a cell's chance seldom changes the shot."""


def effort_in_play(rules: Rules) -> Effort:
    """Enough to be exact under every preset, and little more where that is hopeless.

    Five ships on 10x10 are always counted, so there the sampler serves only habits that weigh pairs.
    """
    few, usual = len(rules.ships) <= COUNTED_AT_ONCE, rules.cells <= USUAL_BOARD
    exact = 1e8 if few else 2e8 if usual and rules.touching != "allowed" else 1e7
    return Effort(exact=exact, moves=24_000 if few and usual else 100_000, tolerance=TOLERANCE)


class GreedyShooter(Shooter):
    """The likeliest cell of the posterior, which is exact wherever counting is affordable."""

    def __init__(self, rules: Rules, prior: Mixture | None = None) -> None:
        super().__init__(rules)
        self.prior = prior
        self.effort = effort_in_play(rules)

    def start(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.belief = FleetBelief(self.rules, self.prior, seed=int(rng.integers(2**31)), effort=self.effort)

    def shoot(self) -> int:
        return best_cell(self.belief.posterior.cells, self.belief.unshot, self.rng)

    def salvo(self, shots: int) -> list[int]:
        return best_cells(self.belief.posterior.cells, self.belief.unshot, shots, self.rng)

    def observe(self, move: Move) -> None:
        self.belief = self.belief.after(move)

    def prepare(self) -> None:
        compile_kernels(self.rules)
