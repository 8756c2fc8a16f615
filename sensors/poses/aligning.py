"""Where one map lies in another, for merging maps that may not share a frame.

Walls are compared as points, one for each cell and at least 10 cm apart. A fit gains for each point that
both maps have, seen from the same side, and loses for each that stands on the other map's open floor.
Every shift and turn is searched. A fit counts only if its walls hold it in every direction, which parallel
walls do not, and a map is moved only to a fit that is far better than any other. The frames as given need
only tie with the best, since maps seldom agree by chance in the one place where they were put.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from battlebayes.support.errors import InputError
from sensors.mapping.grid import OccupancyGrid
from sensors.poses.geometry import ORIGIN, compose, inverse, length, placed
from sensors.poses.matching import match
from sensors.poses.reference import ON_WALL, Reference, oriented
from sensors.poses.search import Window, search

# These were chosen on other merges than those that `benchmarks/aligning.py` scores.
CONFLICT, RIVAL_CONFLICT = 4, 2
"""A point on the other map's floor cancels this many shared ones. A rival fit is judged more mildly, since
among lookalikes the one that clashes least need not be the true one."""
LEAD, RIVAL = 50, 0.6
"""A fit is clearly the best if it leads by this many points, and no other has this share of its merit."""
TIE = 0.75
"""The frames as given stand if they have this share of the best fit's merit."""
FIRM = 10
"""This many shared points must resist any shift or turn."""
RAGGED = 0.05
"""The share of a straight wall's points that seem to resist a shift along it, since it is made of cells."""
STRETCH, STRETCH_REACH = 5, 0.25
"""On a stretch of wall, the two maps together have this many like points within this many metres."""
LEAST_OVERLAP = 0.2
"""The share of the smaller map's walls that the other must have too, for a map to be moved."""
DISTINCT = 0.5
"""In metres. Fits nearer together are one."""
COARSEST = 0.2
"""In metres. Maps of larger cells are scaled down to this, so that the tolerances follow the cells."""
PEAKS, SEARCH_CELL, SEARCH_STEPS = 20, 0.4, 200
AROUND = 6.0, 0.02
"""The reach and the turn of the second search."""


class Alignment(NamedTuple):
    pose: np.ndarray
    """The x, y and yaw of the second map's frame, in the first's."""
    note: str
    """What was done, in words. It is empty if the maps agree as they are."""


class _Fit(NamedTuple):
    pose: np.ndarray
    """Of the smaller map's frame, in the larger's."""
    shared: float
    conflicting: float
    firmness: float

    @property
    def merit(self) -> float:
        return self.shared - CONFLICT * self.conflicting

    @property
    def holds(self) -> bool:
        return self.merit > 0 and self.firmness >= FIRM


class _Pair:
    def __init__(self, larger: Reference, smaller: Reference) -> None:
        self._larger, self._smaller, self._cloud = larger, smaller, smaller.surface.cloud
        self.size = len(self._cloud)

    def fit(self, pose: np.ndarray) -> _Fit:
        """The mean of the counts each way."""
        there, back = placed(self._cloud, pose), placed(self._larger.surface.cloud, inverse(pose))
        shared = np.vstack([self._larger.shared(there), placed(self._smaller.shared(back), pose)])
        conflicting = self._larger.in_mid_air(there).sum() + self._smaller.in_mid_air(back).sum()
        return _Fit(pose, len(shared) / 2, conflicting / 2, _firmness(shared) / 2)

    def fits(self) -> list[_Fit]:
        """The one nearest to the frames as given, the best anywhere, and those around the very best.

        The wide search is coarse, and may pass over a better fit along a row of doors or pillars.
        """
        middle = np.append(self._cloud[:, :2].mean(axis=0), 0)
        cloud, surface = placed(self._cloud, -middle), self._larger.surface

        def refined(guess: np.ndarray) -> _Fit:
            rough = match(surface, cloud, guess, scale=1.0).pose
            return self.fit(compose(match(surface, cloud, rough).pose, -middle))

        def within(window: Window, steps: int) -> list[_Fit]:
            return [refined(peak.pose) for peak in search(surface.cloud, cloud, window, PEAKS, steps)]

        centre, reach, turn = self._larger.everywhere
        reach += self._smaller.everywhere.reach / 2
        steps = min(math.ceil(reach / SEARCH_CELL), SEARCH_STEPS)
        fits = [refined(middle), *within(Window(centre, reach, turn), steps)]
        best = max(fits, key=lambda fit: fit.merit)
        return fits + within(Window(compose(best.pose, middle), *AROUND), SEARCH_STEPS)

    def apart(self, one: _Fit, other: _Fit) -> float:
        gaps = length(placed(self._cloud, one.pose) - placed(self._cloud, other.pose))
        return float(np.quantile(gaps, 0.9))

    def coincide(self) -> bool:
        """Whether most of the smaller map's walls lie on the larger's, as given."""
        on_walls, in_mid_air = self._larger.on_walls(self._cloud), self._larger.in_mid_air(self._cloud)
        return bool(on_walls.sum() - CONFLICT * in_mid_air.sum() > self.size / 2)


def _firmness(cloud: np.ndarray) -> float:
    """How many of the points resist the shift or turn that the fewest do.

    A lone return does not count. It faces its beam, even on a wall that the beam only grazed.
    """
    cloud = cloud[KDTree(oriented(cloud)).query(oriented(cloud), k=[STRETCH])[0][:, 0] < STRETCH_REACH]
    if len(cloud) < FIRM:
        return 0.0
    arms = cloud[:, :2] - cloud[:, :2].mean(axis=0)
    levers = (arms[:, 0] * cloud[:, 3] - arms[:, 1] * cloud[:, 2]) / math.sqrt(np.mean(length(arms) ** 2))
    resistance = np.column_stack([cloud[:, 2:], levers])
    return float(np.linalg.eigvalsh(resistance.T @ resistance)[0] - RAGGED * len(cloud))


def align(fixed: OccupancyGrid, other: OccupancyGrid, presume_shared: bool = False) -> Alignment:
    """Where the map `other` lies in the map `fixed`, as the `pose` to give to `other.moved`, and a `note`.

    The frames are kept if the maps agree in them. Otherwise `other` goes to the one place where it fits.
    If there is none, or several, or the walls do not fix it, this raises InputError with the cause. With
    `presume_shared`, maps that do not overlap are taken to share a frame.
    """
    fixed.check_resolution(other)
    if not (fixed.tally.box and other.tally.box):
        return Alignment(ORIGIN, "")
    unit = max(fixed.resolution / COARSEST, 1.0)
    first, second = Reference(fixed, unit), Reference(other, unit)
    swapped = len(second.surface.cloud) > len(first.surface.cloud)
    pair = _Pair(second, first) if swapped else _Pair(first, second)
    given = pair.fit(ORIGIN)
    if presume_shared and given.shared + given.conflicting < FIRM:
        return Alignment(ORIGIN, "It does not overlap the rest, so it stays where the log puts it.")
    if pair.size < LEAD:
        if pair.coincide():
            return Alignment(ORIGIN, "")
        raise _refusal(given, "one of them has too little wall to search for")
    if (found := _choose(pair, given)) is given:
        return Alignment(ORIGIN, "")
    x, y, yaw = pose = (inverse(found.pose) if swapped else found.pose) * (unit, unit, 1)
    moves = f"turned by {math.degrees(yaw):z.1f} degrees, and moved by {x:z,.2f}, {y:z,.2f}"
    return Alignment(pose, f"Aligned it with the rest: {moves}.")


def _choose(pair: _Pair, given: _Fit) -> _Fit:
    fits = [given, *pair.fits()]
    best = max(fits, key=lambda fit: fit.merit)
    others = [fit for fit in fits if pair.apart(fit, best) > DISTINCT]
    rival = max([0.0, *(fit.shared - RIVAL_CONFLICT * fit.conflicting for fit in others)])
    if given.holds and (pair.apart(given, best) < ON_WALL or given.merit > TIE * best.merit):
        return given
    if best.merit < LEAD or best.shared < LEAST_OVERLAP * pair.size:
        raise _refusal(given, "in no other place do they share enough wall")
    # Any two corridors share their long walls, so the few cross walls must outweigh all that clashes.
    if best.firmness < max(FIRM, best.conflicting):
        raise _refusal(given, "at the best fit they could slide along each other")
    fits_as_given = given.holds and given.merit >= LEAD and pair.apart(given, best) > 2 * DISTINCT
    if fits_as_given or rival > min(RIVAL * best.merit, best.merit - LEAD):
        raise _refusal(given, "it fits in several places")
    return best


def _refusal(given: _Fit, cause: str) -> InputError:
    overlap = given.shared + given.conflicting
    if not overlap:
        state = "their walls do not meet"
    elif given.merit < 0:
        state = f"{given.conflicting / overlap:.0%} of the walls where they meet stand on the other's floor"
    else:
        state = "the walls where they meet do not prove a common frame"
    return InputError(
        f"cannot tell where it lies among the maps before it. As given, {state}; and {cause}. "
        "If they do share a frame, say --poses given. Otherwise put a log before it that overlaps both"
    )
