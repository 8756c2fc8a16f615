"""Fits the constants of `sensors.mapping.model`, on logs that `mapping.py` does not score."""

from typing import NamedTuple

import numpy as np
from common import show
from mapping import LOGS, octomap_probability, scans_of, split
from scipy.optimize import minimize

from sensors.mapping.grid import OccupancyGrid
from sensors.mapping.model import Sharing
from sensors.mapping.scores import score
from sensors.mapping.tracing import HITS, NEAR, PASSES
from sensors.scan import Scan

SETS = [("freiburg-079", 3, 0.05), ("freiburg-079", 12, 0.05), ("freiburg-079", 12, 0.1)]
SETS += [("acapulco", 1, 0.05), ("acapulco", 1, 0.1)]
"""A log, the stride through its scans, and a resolution."""
LONE_RETURN = 0.7
"""The least probability for the end of a ray that has nothing else around it."""


class Cells(NamedTuple):
    grid: OccupancyGrid
    evidence: np.ndarray
    features: np.ndarray
    next_door: np.ndarray
    later: np.ndarray
    """Held-out hits and passes."""
    places: np.ndarray

    @classmethod
    def of(cls, training: list[Scan], testing: list[Scan], resolution: float) -> "Cells":
        grid = OccupancyGrid(resolution).add(training)
        box = grid.box.grown(1)
        window = grid.tally.window(box)
        later = OccupancyGrid(resolution).add(testing).tally.window(box)[[HITS, PASSES]].astype(float)
        chosen = window[:NEAR].any(axis=0) & later.any(axis=0)
        places = np.argwhere(chosen)[:, ::-1] + box[:2]
        return cls(grid, window[:, chosen], *grid.sensor.features(window, chosen), later[:, chosen], places)

    def thinned(self, rng: np.random.Generator) -> "Cells":
        """All cells that were ever hit, and a sample of the others with weights to match."""
        chance = np.where(
            self.evidence[HITS] + self.later[0] > 0, 1, np.where(self.features[2] > -5, 0.1, 0.02)
        )
        kept = rng.random(len(chance)) < chance
        parts = self.evidence, self.features, self.next_door, self.later / chance
        return Cells(self.grid, *(part[..., kept] for part in parts), self.places[kept])

    def predict(self, sharing: Sharing) -> np.ndarray:
        counts = self.grid.sensor.counts(*self[1:4], self.grid.resolution, sharing)
        return counts.predict().probability[:, 0]

    def loss(self, probability: np.ndarray) -> float:
        return -(self.later[0] @ np.log(probability) + self.later[1] @ np.log1p(-probability))


def as_sharing(values: np.ndarray) -> Sharing:
    return Sharing(tuple(values[1:].tolist()), round(float(np.exp(values[0])), 1))


def fit(sets: list[Cells]) -> Sharing:
    rng = np.random.default_rng(0)
    samples = [cells.thinned(rng) for cells in sets]
    scales = [cells.loss(cells.predict(Sharing())) for cells in samples]
    rays = [Scan(*rng.random(2), rng.uniform(0, 7), np.zeros(1), np.array([2.0])) for _ in range(8)]
    lone = [Cells.of([ray], [ray], 0.05) for ray in rays]

    def objective(values: np.ndarray) -> float:
        sharing = as_sharing(values)
        losses = [
            cells.loss(cells.predict(sharing)) / scale for cells, scale in zip(samples, scales, strict=True)
        ]
        ends = np.array([cells.predict(sharing)[cells.evidence[HITS] > 0] for cells in lone])
        return np.mean(losses) + (np.maximum(LONE_RETURN - ends, 0) ** 2).sum()

    start = Sharing()
    values = np.array([np.log(start.half_seen), *start.weights])
    return as_sharing(minimize(objective, values, method="BFGS", options={"gtol": 2e-4}).x.round(2))


def main() -> None:
    splits = [(*split(scans_of(name)[::stride]), resolution) for name, stride, resolution in SETS]
    sets = [Cells.of(*each) for each in splits]
    sharing = fit(sets)
    print(sharing, end="\n\n")
    thresholds, rows = np.arange(0.24, 0.305, 0.01), []
    for name, cells, (training, _, resolution) in zip(SETS, sets, splits, strict=True):
        peer = octomap_probability(training, cells.places, resolution)
        theirs, ours = score(peer, peer > 0.5, *cells.later), cells.predict(sharing)
        walls = [
            cells.later[:, (cells.evidence[HITS] > 0) & (ours > level)].sum(axis=1) for level in thresholds
        ]
        ratios = np.array(walls) / cells.later.sum(axis=1) / (theirs.walls_found, theirs.false_walls)
        rows.append([name, *(f"{found:.2f}, {false:.2f}" for found, false in ratios)])
    show(["walls found, and false walls, over OctoMap's", *(f"{level:.2f}" for level in thresholds)], rows)


if __name__ == "__main__":
    if LOGS.is_dir():
        main()
    else:
        print("Skipped: the reference data is not at ../shared/data\n")
