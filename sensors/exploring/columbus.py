"""Sweep a full circle, take jumps in range for doorways, and visit them depth first.

Where rays find nothing there is a flag too. A flag whose far side is known by the time of its turn is
skipped. With no flag left, the agent goes to any frontier.
"""

import math
from typing import NamedTuple

import numpy as np

from sensors.exploring.chart import Point, touching
from sensors.exploring.frontier import to_nearest_frontier
from sensors.exploring.pilot import Pilot
from sensors.scan import Scan

RAYS = 720
JUMP = 2.0
"""In cells, the least difference between neighbouring ranges that counts."""
STEP_IN = 1.5
"""The cells beyond a doorway's edge at which its flag stands."""
OPEN_ARC = 60
"""Where rays find nothing, one in this many gets a flag at its end."""
OPEN_SHARE = 0.25
"""A doorway is visited if this much of its threshold still borders on the unknown."""


class Doorway(NamedTuple):
    flag: Point
    threshold: np.ndarray
    """Points along the edge of what the sweep could see there."""


def columbus(pilot: Pilot) -> None:
    waiting = _doorways(pilot.sweep(RAYS), pilot.cell)
    while True:
        if waiting:
            if not _visit(pilot, waiting.pop()):
                continue
        elif len(path := to_nearest_frontier(pilot, small_too=False)):  # Missed, or left by a saved map.
            pilot.follow(path, limit=math.inf)
        else:
            return
        waiting += _doorways(pilot.sweep(RAYS), pilot.cell)


def _doorways(scan: Scan, cell: float) -> list[Doorway]:
    """The nearest last."""
    # A median of three removes a lone spurious return or dropout.
    ranges = np.median([np.roll(scan.ranges, shift) for shift in (-1, 0, 1)], axis=0)
    directions = np.column_stack([np.cos(scan.angles), np.sin(scan.angles)])
    here, jumps = np.array([scan.x, scan.y]), np.abs(np.roll(ranges, -1) - ranges)
    # Along a wall seen at a slant the ranges grow fast too, but steadily.
    steady = np.minimum(np.roll(jumps, 1), np.roll(jumps, -1))
    found = []
    for ray in np.flatnonzero(jumps > JUMP * cell + 3 * steady):
        near, far = sorted((ray, (ray + 1) % len(ranges)), key=lambda each: ranges[each])
        line = np.arange(ranges[near], ranges[far], cell / 2)[:, None] * directions[far]
        found.append(Doorway(tuple(here + (ranges[near] + STEP_IN * cell) * directions[far]), here + line))
    ends = here + (ranges - cell)[:, None] * directions
    for first in range(0, len(ranges), OPEN_ARC):
        arc = ends[first : first + OPEN_ARC][~scan.returned[first : first + OPEN_ARC]]
        if len(arc) > 1:
            found.append(Doorway(tuple(arc[len(arc) // 2]), arc))
    return sorted(found, key=lambda doorway: -math.dist(doorway.flag, here))


def _visit(pilot: Pilot, doorway: Doorway) -> bool:
    """Walk to a doorway's flag, unless what lies behind it is known by now."""
    pilot.chart.include(doorway.threshold)
    chart = pilot.chart.near(doorway.threshold, 4)
    if touching(chart.frontier()).flat[chart.numbers(doorway.threshold)].mean() < OPEN_SHARE:
        return False
    while len(path := _path_to(pilot, doorway.flag)):
        if pilot.follow(path, limit=math.inf):
            pilot.doorways.append(pilot.position)
            return True
        pilot.sweep(RAYS)
    return False


def _path_to(pilot: Pilot, flag: Point) -> np.ndarray:
    """To a new cell close to the flag, and off the wall if there is room."""
    around = flag + pilot.cell * np.mgrid[-2:3, -2:3].reshape(2, -1).T
    for chart in pilot.chart.widening(pilot.position):
        routes, cells = chart.routes(pilot.position), chart.numbers(around)
        cells = cells[np.isfinite(routes.distance[cells]) & chart.unvisited().flat[cells]]
        if len(cells):
            offsets = np.hypot(*(chart.centres(cells) - flag).T) / pilot.cell
            return chart.centres(routes.to(cells[(offsets + 5 * chart.toll().flat[cells]).argmin()]))
    return np.zeros((0, 2))
