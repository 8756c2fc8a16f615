"""How well scans agree with each other, and how well a map predicts scans that it has not seen."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from battlebayes.support.errors import InputError
from sensors.mapping.cells import WALL
from sensors.mapping.grid import OccupancyGrid
from sensors.mapping.model import SensorModel
from sensors.mapping.tracing import HITS, PASSES
from sensors.scan import Scan

EVERY = 5
"""One scan in this many is held out."""


class Scores(NamedTuple):
    average_precision: float
    log_loss: float
    """In nats, for each cell that a held-out scan marks."""
    walls_found: float
    """The share of held-out hits that fall on walls of the three-valued map."""
    false_walls: float
    """The share of held-out passes that do."""


class Holdout(NamedTuple):
    scores: Scores
    plain_counts: Scores
    """The baseline: (hits + 0.1) / (hits + passes + 0.3), and a wall above a half."""


def agreement(grid: OccupancyGrid) -> float:
    """For the average return, the share of the other scans through its cell that ended there too.

    NaN if no two scans meet at a return.
    """
    agreed = total = 0.0
    for _, _, evidence in grid.tally.cells():
        hits, passes = evidence[evidence[:, HITS] > 0][:, [HITS, PASSES]].T.astype(float)
        others = hits + passes - 1
        agreed += (hits * (hits - 1) / np.maximum(others, 1)).sum()
        total += hits[others > 0].sum()
    return float(agreed / total) if total else math.nan


def score(probability: np.ndarray, walls: np.ndarray, hits: np.ndarray, passes: np.ndarray) -> Scores:
    """Predictions for some cells, against the hits and passes that followed in each."""
    from sklearn.metrics import average_precision_score

    stopped, crossed = hits > 0, passes > 0
    precision = average_precision_score(
        np.repeat([1, 0], [stopped.sum(), crossed.sum()]),
        np.concatenate([probability[stopped], probability[crossed]]),
        sample_weight=np.concatenate([hits[stopped], passes[crossed]]),
    )
    loss = -(hits @ np.log(probability) + passes @ np.log1p(-probability)) / (hits + passes).sum()
    found, false = hits[walls].sum() / hits.sum(), passes[walls].sum() / passes.sum()
    return Scores(float(precision), float(loss), float(found), float(false))


def compare(trained: OccupancyGrid, held_out: OccupancyGrid) -> tuple[Scores, Scores]:
    """The scores of the posterior and of plain counts, on the cells that both grids saw."""
    parts = [np.zeros((5, 0))]
    for block in trained.tally.blocks():
        patch = trained.patch(block)
        later = held_out.tally.window(block)[[HITS, PASSES]][
            :, patch.rows - block.bottom, patch.cols - block.left
        ]
        hits, passes = patch.evidence[[HITS, PASSES]].astype(float)
        table = np.array([patch.probability, patch.states, (hits + 0.1) / (hits + passes + 0.3), *later])
        parts.append(table[:, later.any(axis=0) & (hits + passes > 0)])
    probability, states, plain, hits, passes = np.hstack(parts)
    if not (hits.any() and passes.any()):
        raise InputError("too few scans overlap to hold any out")
    return score(probability, states == WALL, hits, passes), score(plain, plain > 0.5, hits, passes)


def holdout(scans: Iterable[Scan], resolution: float = 0.05, sensor: SensorModel | None = None) -> Holdout:
    """Map all but every fifth scan, and score the map on those.

    Each held-out scan marks its end cells as walls, and the other cells that it crosses as free. Cells that
    the other scans never saw are left out. The result has the map's `scores` and those of `plain_counts`,
    each with `average_precision`, `log_loss`, `walls_found` and `false_walls`.
    """
    trained, held_out = OccupancyGrid(resolution, sensor), OccupancyGrid(resolution, sensor)

    def training() -> Iterator[Scan]:
        for count, scan in enumerate(scans, start=1):
            if count % EVERY:
                yield scan
            else:
                held_out.add(scan)

    trained.add(training())
    return Holdout(*compare(trained, held_out))
