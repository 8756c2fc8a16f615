"""Where one map lies in another, for merging maps that may not share a frame."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from battlebayes.support.errors import InputError
from sensors.mapping.grid import OccupancyGrid
from sensors.poses.geometry import ORIGIN, compose, length, placed, relative, wrapped
from sensors.poses.matching import match
from sensors.poses.reference import ON_WALL, Reference
from sensors.poses.search import search

FEW = 40
"""Fewer points of wall than this tell nothing about a frame."""
MOST_CONFLICT = 0.15
"""Where two maps agree, at most this share of the walls that both cover lies in the other's mid-air."""
LEAST_OVERLAP = 0.2
"""The share of the smaller map's walls that the other must have too, for it to be moved there."""
LEAST_WALL = 6.0
"""A corner fits anywhere, so a search must find this many metres of wall in common."""
LEAST_FACING = 0.3
"""The share of that wall which both must have seen from the same side, or maps would fit back to back."""
COARSEST = 0.2
"""Larger cells are matched as if this wide. Looser tolerances would let maps agree in a wrong frame."""
RIVAL = 0.8
"""Two alignments tie if one has this share of the other's merit."""
SEARCH_STEPS, PEAKS = 150, 10


class Alignment(NamedTuple):
    pose: np.ndarray
    """Of the second map's frame, in the first's."""
    note: str


class _Fit(NamedTuple):
    pose: np.ndarray
    """Of the middle of the second map."""
    shared: float
    conflicting: float

    @property
    def agrees(self) -> bool:
        return self.conflicting <= MOST_CONFLICT * (self.shared + self.conflicting)

    @property
    def merit(self) -> float:
        return self.shared - 3 * self.conflicting


def align(fixed: OccupancyGrid, other: OccupancyGrid, presume_shared: bool = False) -> Alignment:
    """Keep the frames if the maps agree in them, and otherwise search every shift and turn.

    Maps that neither overlap nor can be aligned stay as they are, as do all that do not overlap if a shared
    frame is presumed. Raises InputError for maps that contradict each other and cannot be aligned.
    """
    unit = max(fixed.resolution / COARSEST, 1.0)
    first, second = Reference(fixed, unit), Reference(other, unit)
    sizes = [len(each.surface.cloud) for each in (first, second)]
    if min(sizes) < FEW:
        return Alignment(ORIGIN, "")
    middle = np.append(second.surface.cloud[:, :2].mean(axis=0), 0)
    cloud = placed(second.surface.cloud, -middle)

    def fit(pose: np.ndarray) -> _Fit:
        back = placed(first.surface.cloud, relative(compose(pose, -middle), ORIGIN))
        return _Fit(pose, *np.mean([first.compare(placed(cloud, pose)), second.compare(back)], axis=0))

    def refined(pose: np.ndarray) -> _Fit:
        return fit(match(first.surface, cloud, match(first.surface, cloud, pose, scale=1.0).pose).pose)

    def apart(one: _Fit, another: _Fit) -> float:
        return float(np.quantile(length(placed(cloud, one.pose) - placed(cloud, another.pose)), 0.9))

    given = fit(middle)
    overlaps = given.shared + given.conflicting >= FEW
    nudged = refined(middle) if overlaps else given
    if overlaps and given.agrees and (apart(given, nudged) < ON_WALL or nudged.merit < given.merit / RIVAL):
        return Alignment(ORIGIN, "")
    unchecked = Alignment(ORIGIN, "It does not overlap the rest, so its frame was taken to be theirs.")
    if presume_shared and not overlaps:
        return unchecked
    window = first.everywhere._replace(reach=first.everywhere.reach + second.everywhere.reach / 2)
    peaks = (refined(pose) for pose, _ in search(first.surface.cloud, cloud, window, PEAKS, SEARCH_STEPS))
    telling = (each for each in peaks if each.shared * fixed.resolution >= LEAST_WALL)
    found = [nudged, *(each for each in telling if first.facing(placed(cloud, each.pose)) >= LEAST_FACING)]
    found = [each for each in found if each.agrees and each.shared >= max(FEW, LEAST_OVERLAP * min(sizes))]
    if found:
        best = max(found, key=lambda each: each.merit)
        tied = [each for each in found if each.merit > RIVAL * best.merit and apart(best, each) > 1]
        if (
            found[0] is nudged and nudged.merit > RIVAL * best.merit
        ):  # Among equals, the nearest to the given.
            best, tied = nudged, []
        if not tied:
            x, y, yaw = pose = compose(best.pose, -middle) * (unit, unit, 1)
            return Alignment(
                pose,
                f"Aligned it with the rest: turned by {math.degrees(wrapped(yaw)):.1f} degrees, "
                f"and moved by {x:,.2f}, {y:,.2f}.",
            )
    if not overlaps:
        return unchecked
    share = given.conflicting / (given.shared + given.conflicting)
    raise InputError(
        f"it does not share a frame with the rest: where they overlap, {share:.0%} of the walls would stand "
        f"on the other's floor, and {'several alignments fit' if found else 'no alignment fits'}. "
        "--poses given overlays them as they are"
    )
