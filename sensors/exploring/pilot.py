"""Looking and walking, which all the explorers do alike."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from scipy import ndimage

from battlebayes.support.errors import InputError
from sensors.exploring.chart import BLOCKED, SWEPT, Chart, Point
from sensors.mapping.grid import OccupancyGrid
from sensors.quagent.protocol import NOTHING, Sighting, as_scan
from sensors.scan import Scan
from sensors.world.agent import Agent

SWEEP = 120
"""The rays in a look all around."""
STRIDE = 4.0
"""The cells walked between looks."""
LEG = 16
"""The most cells in one straight walk along a path."""
MARGIN = 0.25
"""The cells kept between the end of a walk and the wall ahead."""
SLANT = 1.5
"""The tangent of the angle of incidence beyond which a ray meets a wall at a slant."""
_GOLDEN = (math.sqrt(5) - 1) / 2


class Pilot:
    """Drives an agent and maps what it sees. An explorer is a function that is given one of these.

    A ray with no return is asked again. Each return is mapped up to 0.3 cells beyond its range, so that it
    falls inside the wall.
    """

    def __init__(
        self, agent: Agent, grid: OccupancyGrid, reach: float, on_step: Callable[[Pilot, np.ndarray], None]
    ) -> None:
        """`on_step` gets the new returns after every look and every walk, and may end the run by raising."""
        self._agent, self._on_step = agent, on_step
        self.reach, self.cell = reach, grid.resolution
        self.pose = agent.where()
        self.chart = Chart(grid, self.position)
        self.travel, self.bumps = 0.0, 0
        self.doorways: list[Point] = []
        self._sweeps, self._trail = 0, [self.position]
        # A return lies on a wall's face, give or take the noise. A little farther lies the wall's cell.
        self._depth = min(2.5 * (grid.sensor.noise or 0) + 0.02 * self.cell, 0.3 * self.cell)

    @property
    def position(self) -> Point:
        return self.pose.x, self.pose.y

    def face(self, yaw: float) -> None:
        """Turn to a yaw in degrees."""
        turn = (yaw - self.pose.yaw + 180) % 360 - 180
        if abs(turn) > 1e-6:
            self._agent.turn(turn)
            self.pose = self.pose.turned(turn)

    def look(self, rays: int) -> Scan:
        """Cast about that many rays all around, turning between requests if the agent gives fewer at once."""
        first, asked = self.pose.yaw, [self._ask(rays)]
        requests = math.ceil(rays / len(asked[0]))
        for request in range(1, requests):
            self.face(first + 360 * request / (requests * len(asked[0])))
            asked.append(self._ask(len(asked[0])))
        scan = as_scan(self.pose, (ray for beams in zip(*asked, strict=False) for ray in beams))
        self._map(scan)
        return scan

    def sweep(self, rays: int = SWEEP) -> Scan:
        """A look whose rays fall between those of the last ones. The scan's beams run counter-clockwise."""
        self._sweeps += 1
        step = 360 / rays
        self.face(self.pose.yaw - self.pose.yaw % step + step * (self._sweeps * _GOLDEN % 1))
        scan = self.look(rays)
        self.chart.mark(self.position, SWEPT)
        return scan

    def _ask(self, count: int) -> list[Sighting]:
        """A ray with no return may have dropped out, so it is believed only the second time."""
        rays = self._agent.rays(count)
        if not rays:
            raise InputError("the agent answered a request for rays with none")
        if self.chart.grid.sensor.dropout and any(ray.kind == NOTHING for ray in rays):
            again = self._agent.rays(count)
            rays = [new if old.kind == NOTHING else old for old, new in zip(rays, again, strict=False)]
        return rays

    def _map(self, scan: Scan) -> None:
        ranges, limits = scan.ranges + self._depth * scan.returned, np.asarray(scan.range_max)
        self.chart.grid.add(
            (Scan(scan.x, scan.y, 0, scan.angles[part], ranges[part], limits[part]) for part in _parts(scan)),
            confirmed=True,
        )
        ends = np.append(ranges, 0) * np.exp(1j * np.append(scan.angles, 0)) + complex(scan.x, scan.y)
        self.chart.refresh(np.column_stack([ends.real, ends.imag]))
        self._on_step(self, scan.points())

    def walk_to(self, point: Point, check: bool = True) -> bool:
        """Walk straight there, after a `check` by ray that the way is clear. True if it arrived."""
        distance = math.dist(point, self.position)
        if distance < 0.01 * self.cell:
            return True
        self.face(math.degrees(math.atan2(point[1] - self.pose.y, point[0] - self.pose.x)))
        if check and not self._is_clear(distance + MARGIN * self.cell):
            return False
        walked = abs(self._agent.walk(distance))
        self.travel, self.pose = self.travel + walked, self.pose.advanced(walked)
        try:
            self.pose = self._agent.where()
            self.bumps += walked < distance - 0.1 * self.cell
        finally:
            self._trail.append(self.position)
            self.chart.include([self.position])
            self._on_step(self, np.zeros((0, 2)))
        return walked > distance - 0.5 * self.cell

    def back_out(self) -> bool:
        """If the chart has closed behind the agent, retrace its steps to where a frontier is in reach."""
        regions = ndimage.label(self.chart.toll())[0].ravel()
        open_regions = regions[self.chart.frontier().ravel() & (regions > 0)]
        along = regions[self.chart.numbers(self._trail)]
        ways_on = np.flatnonzero(np.isin(along, open_regions) & (along != along[-1]))
        if not len(ways_on):
            return False
        return all(self.walk_to(point, check=False) for point in self._trail[ways_on[-1] :][::-1])

    def _is_clear(self, distance: float) -> bool:
        """Two rays out of three, since one may be spurious or drop out."""
        votes = [self._ray_ahead() > distance for _ in range(2)]
        return votes[0] if votes[0] == votes[1] else self._ray_ahead() > distance

    def _ray_ahead(self) -> float:
        ray = self._agent.rays(1)[0]
        return math.inf if ray.kind == NOTHING else math.hypot(ray.dx, ray.dy)

    def follow(self, path: np.ndarray, limit: float = STRIDE) -> bool:
        """Walk up to `limit` cells along a path, cutting across open floor. False if it was blocked."""
        reached, goal = 0, self.travel + limit * self.cell
        while reached < len(path) - 1 and self.travel < goal - 0.5 * self.cell:
            chart = self.chart.near([self.position], LEG + 4)
            aim, toll = reached + 1, chart.toll().ravel()
            for index in range(reached + 2, min(reached + LEG, len(path))):
                if math.dist(path[index], self.position) > goal - self.travel + 0.5 * self.cell:
                    break
                if self._in_line(path[index], chart, toll):
                    aim = index
            if not self.walk_to(tuple(path[aim])):
                aim = reached + 1
                if not self.walk_to(tuple(path[aim])):
                    self.chart.mark(tuple(path[aim]), BLOCKED)
                    return False
            reached = aim
        return True

    def _in_line(self, point: np.ndarray, chart: Chart, toll: np.ndarray) -> bool:
        """Whether a strip nearly a cell wide, from here to a point, lies on open cells."""
        way = point - self.position
        cells = float(np.hypot(*way)) / self.cell
        aside = 0.45 * way[::-1] * (1, -1) / max(cells, 1e-9)
        line = self.position + np.linspace(0, 1, int(3 * cells) + 2)[1:, None] * way
        return bool(toll[chart.numbers(np.vstack([line - aside, line + aside]))].all())


def _parts(scan: Scan) -> list[np.ndarray]:
    """Split a look into the sets of rays that each count as a scan, in which a hit outranks any passes.

    Rays mostly count apart, or one that was spurious or clipped a corner would make a wall. Those that meet a
    wall at a slant count together, or their passes through its cells would erase it.
    """
    rays = np.arange(len(scan.ranges))
    if len(rays) <= 4:
        return [rays]
    slopes = np.diff(scan.ranges, prepend=scan.ranges[-1], append=scan.ranges[0]) * len(rays) / math.tau
    before, after = slopes[:-1], slopes[1:]
    slanting = (before * after > 0) & (np.minimum(abs(before), abs(after)) > SLANT * scan.ranges)
    others, groups = rays[~slanting], len(rays) // 4
    return [rays[slanting], *(others[group::groups] for group in range(groups))]
