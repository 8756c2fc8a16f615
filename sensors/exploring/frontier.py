"""Go to the nearest border between free and unknown cells (Yamauchi, 1997)."""

import numpy as np
from scipy import ndimage

from sensors.exploring.chart import NEARBY
from sensors.exploring.pilot import Pilot

SMALLEST = 3
"""Frontiers of fewer cells are mostly gaps between rays, and wait until no larger one is left."""


def frontier(pilot: Pilot, smallest: int = SMALLEST) -> None:
    pilot.sweep()
    while len(path := to_nearest_frontier(pilot, smallest)):
        pilot.follow(path)
        pilot.sweep()


def to_nearest_frontier(pilot: Pilot, smallest: int = SMALLEST, small_too: bool = True) -> np.ndarray:
    """The points of a path, or none."""
    path = _search(pilot, smallest, small_too)
    return path if len(path) or not pilot.back_out() else _search(pilot, smallest, small_too=True)


def _search(pilot: Pilot, smallest: int, small_too: bool) -> np.ndarray:
    for chart in pilot.chart.widening(pilot.position):
        routes = chart.routes(pilot.position)
        groups = ndimage.label(chart.frontier(), np.ones((3, 3)))[0].ravel()
        cells = np.flatnonzero((groups > 0) & np.isfinite(routes.distance))
        large = cells[np.bincount(groups[cells])[groups[cells]] >= smallest]
        cells = large if len(large) or not small_too else cells
        if routes.distance[large].min(initial=np.inf) < NEARBY:  # Then none outside this part is nearer.
            break
    return chart.centres(routes.to(cells[routes.distance[cells].argmin()]) if len(cells) else [])
