"""A forecaster that learns a new place while it watches: what did those who came this way before do next?"""

import numpy as np
from scipy.spatial import KDTree

from learning.tag.tracks.mixture import Clock
from learning.tag.tracks.network import SOFTNESS

NEIGHBOURS = 120
PLACE_WIDTH, VELOCITY_WIDTH = 0.6, 0.25
"""Of the Gaussian kernel, in strides. Chosen on pedestrians; nearby values do nearly as well."""
SHRINKAGE, STANDING = 3, 0.2
"""Imagined precedents that needed no correction, and the share of the typical speed at which it is halved."""
GROWTH = 1.1
"""The precedents are indexed anew whenever they have grown by this factor."""


def corrections(
    places: np.ndarray, forecasts: np.ndarray, truth: np.ndarray, episodes: np.ndarray, clock: Clock
) -> np.ndarray:
    """For each row, the kernel-weighted geometric median of what such forecasts have missed by, near that
    place, earlier in its episode. NaN until there are enough."""
    points = np.column_stack([places / PLACE_WIDTH, forecasts / VELOCITY_WIDTH]).view(float)
    misses, found = truth - forecasts, np.full(len(places), np.nan, dtype=complex)
    order = np.lexsort((clock.judged, episodes))
    for rows in np.split(order, np.flatnonzero(np.diff(episodes[order])) + 1):
        known, count = clock.judged[rows].searchsorted(clock.made[rows], side="right"), NEIGHBOURS
        while count <= known.max():
            more = int(count * GROWTH)
            tree, asking = KDTree(points[rows[:count]]), rows[(count <= known) & (known < more)]
            distances, nearest = tree.query(points[asking], NEIGHBOURS)
            found[asking], count = _median(misses[rows[nearest]], np.exp(-0.5 * distances**2)), more
    return found * np.abs(forecasts) / (np.abs(forecasts) + STANDING)


def _median(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of each row, by a few steps of Weiszfeld's algorithm."""
    median = np.zeros(len(values), dtype=complex)
    for _ in range(3):
        pulls = weights / (np.abs(values - median[:, None]) + SOFTNESS)
        median = (pulls * values).sum(axis=1) / (pulls.sum(axis=1) + SHRINKAGE / (np.abs(median) + SOFTNESS))
    return median
