"""From a cell's tally to its posterior.

Each cell has an unknown rate: the chance that a ray which enters it stops there. `Counts` learn that rate
from hits and passes, and shrink toward a base that the cell's surroundings suggest. The base's log odds are
linear in the hit rates of the 3x3 and 9x9 cells around, the share of neighbours never seen, the returns
that fell within the range noise of the cell, and its own passes.

Before they are counted, doubtful readings are split by Bayes' rule: a return may be spurious, and a beam
that never returned may have been swallowed by a wall.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter

from battlebayes.belief import Belief, Counts
from battlebayes.belief.belief import log_of
from battlebayes.support.errors import between
from sensors.mapping.tracing import HITS, MAX_BLUR, NEAR, PASSES, SILENT

STATES = ("stops", "passes")
HALO = 4
"""How many cells away a neighbour still matters."""
UNSEEN = Counts(Belief.uniform(STATES), strength=0.3)
DROPOUT = Counts(Belief(log_of([0.2, 0.8]), ("swallowed", "returned")), strength=5)
"""What a wall does to a beam, before any scan is seen."""
MAX_STRENGTH = 12.0
"""The surroundings weigh as much as this many scans at most, so a well-seen cell follows its own counts."""
WALL_THRESHOLD = 0.27
"""Most rays that enter a wall's cell graze past its surface, so a wall's rate is often under a half."""


class Sharing(NamedTuple):
    """How surroundings set the base and its strength. `benchmarks/mapping_fit.py` fits these."""

    weights: tuple[float, ...] = (0.23, 0.43, 0.24, 3.97, 0.47, -0.29)
    """Of the `features`, in the base's log odds."""
    half_seen: float = 20.1
    """How many scans the eight neighbours need to give the base half of MAX_STRENGTH."""


SHARING = Sharing()


@dataclass(frozen=True)
class SensorModel:
    """How a sensor errs."""

    noise: float | None = None
    """The standard deviation of a range, in world units. By default that of an error as wide as a cell."""
    dropout: float | None = None
    """The chance that a beam which meets a wall does not return. By default it is learned from the scans."""
    spurious: float = 0.002
    """The chance that a beam returns from an empty cell."""

    def __post_init__(self) -> None:
        if self.noise is not None:
            between("noise", self.noise, 0, 1e6)
        if self.dropout is not None:
            between("dropout", self.dropout, 0, 0.99)
        between("spurious", self.spurious, 0, 0.5)

    def blur(self, resolution: float) -> float:
        """In cells, the half-width of a uniform error as large as the noise."""
        if self.noise is None:
            return 0.5
        return float(min(max(math.sqrt(3) * self.noise / resolution, 0.01), MAX_BLUR))

    def features(self, window: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What surrounds the `chosen` cells of a tally's window, and how often their neighbours were seen."""
        hits = window[HITS].astype(float)
        scans = hits + window[PASSES] + (1 - (self.dropout or 0)) * window[SILENT]

        def around(values: np.ndarray, side: int) -> np.ndarray:
            totals = uniform_filter(values, side, mode="constant")[chosen] * side**2
            return np.maximum(totals - values[chosen], 0)

        next_door = around(scans, 3)
        features = [
            np.ones(len(next_door)),
            np.log((around(hits, 3) + 0.02) / (next_door + 0.5)),
            np.log((around(hits, 2 * HALO + 1) + 0.02) / (around(scans, 2 * HALO + 1) + 0.5)),
            around((scans == 0).astype(float), 3) / 8,  # Walls cast shadows.
            np.log(window[NEAR][chosen].astype(float) + 0.05),
            np.log((scans - hits)[chosen] + 0.3),
        ]
        return np.array(features), next_door

    def counts(
        self,
        evidence: np.ndarray,
        features: np.ndarray,
        next_door: np.ndarray,
        resolution: float,
        sharing: Sharing = SHARING,
    ) -> Counts:
        """The posterior of cells with this evidence, indexed [channel, cell], and these surroundings."""
        log_odds = np.array(sharing.weights) @ features
        # Stacked state by state and transposed, sums over the two states run along memory.
        base = Belief(np.array([log_odds, np.zeros_like(log_odds)]).T, STATES)
        hits, passes, silent = evidence[[HITS, PASSES, SILENT]].astype(float)
        real = hits * base.condition(log_of([1, self.spurious])).probability[:, 0]
        passes += hits - real
        if silent.any():
            dropout = self.dropout or 0
            arrived = (1 - dropout) * silent
            passes += arrived * base.condition(log_of([dropout, 1])).probability[:, 1]
        # A sensor much sharper than the cells leaves less for the neighbours to tell.
        fuzziness = min(2 * self.blur(resolution), 1)
        borrowed = MAX_STRENGTH * fuzziness**2 * next_door / (next_door + sharing.half_seen)
        return Counts(base, UNSEEN.strength + borrowed, np.array([real, passes]).T)
