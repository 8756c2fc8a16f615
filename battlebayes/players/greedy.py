"""Shoot where a ship is likeliest."""

import numpy as np

from battlebayes.game import Move, Rules
from battlebayes.inference import Effort, FleetBelief, Mixture
from battlebayes.inference.solving import compile_kernels
from battlebayes.players.base import Shooter, best_cell, best_cells


def effort_in_play(rules: Rules) -> Effort:
    """Five ships on 10x10 are always counted, so there the sampler serves only habits that weigh pairs."""
    few = len(rules.ships) <= 5
    return Effort(
        exact=1e8 if few else 1e7, moves=24_000 if few and rules.cells <= 100 else 100_000, tolerance=0.0025
    )


class GreedyShooter(Shooter):
    """The likeliest cell of the posterior, which is exact wherever counting is affordable."""

    def __init__(self, rules: Rules, prior: Mixture | None = None) -> None:
        super().__init__(rules)
        self.prior = prior
        self.effort = effort_in_play(rules)

    def start(self, rng: np.random.Generator) -> None:
        self.rng, self.unshot = rng, np.ones(self.rules.cells, bool)
        self.belief = FleetBelief(self.rules, self.prior, seed=int(rng.integers(2**31)), effort=self.effort)

    def shoot(self) -> int:
        return best_cell(self.belief.posterior.cells, self.unshot, self.rng)

    def salvo(self, shots: int) -> list[int]:
        return best_cells(self.belief.posterior.cells, self.unshot, shots, self.rng)

    def observe(self, move: Move) -> None:
        self.unshot[move.cell] = False
        self.belief = self.belief.after(move)

    def prepare(self) -> None:
        compile_kernels()
