"""How well placed scans agree with each other, and where they do not."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

import numpy as np
from scipy import ndimage

from battlebayes.belief import Belief, Counts
from battlebayes.belief.belief import log_of
from battlebayes.support.errors import InputError
from sensors.mapping.cells import FREE, CellMap, cell_of
from sensors.mapping.grid import OccupancyGrid
from sensors.mapping.model import STATES
from sensors.mapping.tracing import HITS, PASSES
from sensors.poses.geometry import compose
from sensors.poses.tracking import MIN_POINTS
from sensors.scan import Scan

CELL = 0.1
"""In metres: wider than a laser's noise, and narrower than an error that would matter to a robot."""
_ASKEW = np.array([0, 0, 0.4])
BASE, STRENGTH = log_of([0.15, 0.85]), 0.3
"""Most cells let every ray pass, and some stop nearly all."""
SAMPLE = 3000
"""About this many scans are checked against the finished map."""
CLEAR, MOST_IN_MID_AIR, PLACE = 0.1, 0.35, 5.0
"""A return is in mid-air this many metres inside the floor. Scans with that share of them disagree with
the map, and are of one place within that many metres."""


def _askew(scan: Scan) -> Scan:
    """A wall that runs exactly along the edges of cells would favour whichever poses shift it a little."""
    x, y, yaw = compose(_ASKEW, scan.pose).tolist()
    return replace(scan, x=x, y=y, yaw=yaw, ranges=np.where(scan.returned, scan.ranges, np.nan))


def surprise(scans: Iterable[Scan]) -> float:
    """Minus the log evidence of the scans' map: low if they see the same cells, and see them alike.

    A wall that is mapped twice costs twice, and one that other scans see through costs more still.
    """
    try:
        grid = OccupancyGrid(CELL).add(map(_askew, scans))
    except InputError:  # Poses so wild that their map would be too large.
        return math.inf
    total = 0.0
    for cols, _, evidence in grid.tally.cells():
        base = Belief(np.broadcast_to(BASE, (len(cols), 2)), STATES)
        total -= Counts(base, STRENGTH, evidence[:, [HITS, PASSES]]).log_evidence().sum()
    return total


def conflicts(scans: Iterable[Scan], count: int, cells: CellMap) -> list[Scan]:
    """A scan from each place where many returns lie in what the map has as open floor, the worst first."""
    rim, (height, width) = max(round(CLEAR / cells.resolution), 1), cells.states.shape
    reach = np.arange(-rim, rim + 1)

    def share_in_mid_air(scan: Scan) -> float:
        points = scan.points()[:: len(scan.ranges) // 90 + 1]
        cols, rows = (cell_of(points, cells.resolution) - cells.box[:2]).T[..., None, None]
        around = cells.states[(rows + reach[:, None]).clip(0, height - 1), (cols + reach).clip(0, width - 1)]
        return (
            (around == FREE).all(axis=(1, 2)).mean() if len(points) >= MIN_POINTS and not scan.cone else 0.0
        )

    sample = list(islice(scans, 0, None, count // SAMPLE + 1))
    # Someone who walks past spoils a scan or two, and a wrong pose many in a row.
    lasting = ndimage.median_filter(list(map(share_in_mid_air, sample)), 5, mode="constant")
    places: list[Scan] = []
    apart = PLACE * rim * cells.resolution / CLEAR
    for number in np.argsort(-lasting, kind="stable")[: np.count_nonzero(lasting > MOST_IN_MID_AIR)]:
        scan = sample[number]
        if all(math.hypot(scan.x - other.x, scan.y - other.y) > apart for other in places):
            places.append(scan)
    return places
