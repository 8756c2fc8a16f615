"""Monte Carlo localization: a belief about where the robot is in a finished map.

Particles move by laser odometry, and are weighed by how near each return then lies to a wall (a likelihood
field). At the start, and whenever the last few metres fit badly, the whole map is searched for them, and
the belief drifts toward the places found. The pose reported is the belief's mode, refined by a scan match.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from battlebayes.belief import Particles
from battlebayes.support.errors import InputError, whole_number
from battlebayes.support.files import PathLike
from battlebayes.support.progress import Progress
from battlebayes.support.tables import Table, is_file
from sensors.checks import number
from sensors.logs.log import read_even_without_poses
from sensors.mapping.cells import FREE, WALL
from sensors.mapping.grid import OccupancyGrid
from sensors.poses.clouds import cloud_of
from sensors.poses.correcting import Outline, follow, outline, spread_to_others
from sensors.poses.geometry import compose, length, merged, placed, relative, wrapped
from sensors.poses.localization import Localization, Snapshot
from sensors.poses.matching import match
from sensors.poses.reference import Reference
from sensors.poses.search import search
from sensors.poses.tracking import MIN_POINTS
from sensors.poses.trajectory import Trajectory
from sensors.scan import Scan

NAMES = ("x", "y", "yaw")
UPDATE_DISTANCE, UPDATE_TURN, UPDATE_SCANS = 0.25, 0.2, 25
"""The belief takes a scan after this many metres, radians or scans. More often would count errors twice."""
NOISE, NOISE_A_STEP = np.array([0.02, 0.02, 0.01]), 0.08
"""The deviation of a step: at least, and as a share of its length and turn."""
START_DEVIATION, SCATTER = np.array([[0.2, 0.2, 0.1], [0.05, 0.05, 0.02]])
"""Of a start that is given, and of particles around a place that was found."""
BEAMS, INDEPENDENT = 60, 10
"""This many returns are weighed, as if they were that many independent ones."""
WALL_NOISE, ON_FLOOR, UNSEEN = 0.1, 0.08, 0.35
"""The deviation of a return from a wall; and its likelihood on floor and unknown cells, if 1 on a wall."""
POOR = -0.55
"""A mean log-likelihood under this casts doubt on the place."""
RECENT = 24
"""How many updates make the piece of map that is searched for."""
SEARCH_EVERY, SEARCH_AT_LEAST, PROBATION = 4, 64, 32
"""In updates: between searches, at first and after many in vain; and how long a new place stays in doubt."""
PEAKS, SEARCH_CELL, SEARCH_STEPS = 12, 0.3, 200
CARRIED = -6.0
"""The log odds that the robot is somewhere else than believed, before the recent scans are compared."""
UNSURE = 5
"""A belief that is wider than a metre gets this many times the particles."""
SETTLED = 12
"""After this many updates, a wrong start has been overcome."""
SHOWN = 300
_ON_WALL = np.exp(-0.5 * (np.arange(256) / 100 / WALL_NOISE) ** 2)
_LOG_LIKELIHOOD = np.log([floor + (1 - floor) * _ON_WALL for floor in (UNSEEN, ON_FLOOR)])


class Update(NamedTuple):
    scan: int
    odometry: np.ndarray
    cloud: np.ndarray
    lost: bool
    """Whether laser odometry lost track since the last one."""


class _Filter:
    def __init__(
        self, reference: Reference, start: Sequence[float] | None, size: int, rng: np.random.Generator
    ) -> None:
        self._reference, self._size, self._rng = reference, size, rng
        self._recent: deque[Update] = deque(maxlen=RECENT)
        self._doubt = 0 if start else PROBATION
        """For how many more updates the place is checked by searches, even if it fits."""
        self._wait, self._interval = 0, SEARCH_EVERY
        """In updates: until the next search, and between searches."""
        self._poor = False
        self._odds = CARRIED if start else -CARRIED
        self.particles = Particles(self._first_samples(start), names=NAMES)
        self.pose = self.particles.samples[0]

    def _first_samples(self, start: Sequence[float] | None) -> np.ndarray:
        size, rng = UNSURE * self._size, self._rng
        yaws = rng.uniform(-math.pi, math.pi, size)
        if start:
            samples = rng.normal([*start, 0][:3], START_DEVIATION, (size, 3))
            return samples if len(start) == 3 else np.column_stack([samples[:, :2], yaws])
        states, box, resolution = self._reference.cells
        rows, cols = np.divmod(rng.choice(np.flatnonzero(states == FREE), size), states.shape[1])
        return np.column_stack(
            [(cols + box.left + 0.5) * resolution, (rows + box.bottom + 0.5) * resolution, yaws]
        )

    def _fit(self, poses: np.ndarray, cloud: np.ndarray, beams: int = BEAMS) -> np.ndarray:
        """For each pose, the mean log-likelihood of a sample of the cloud."""
        points = cloud[np.linspace(0, len(cloud) - 1, min(beams, len(cloud))).astype(int)]
        x, y, yaw = poses.T[..., None]
        ends = x + 1j * y + np.exp(1j * yaw) * (points[:, 0] + 1j * points[:, 1])
        distances, floor = self._reference.look_up(ends.real, ends.imag)
        return _LOG_LIKELIHOOD[floor.astype(int), distances].mean(axis=1)

    def update(self, update: Update) -> None:
        if self._recent:
            self._move(relative(self._recent[-1].odometry, update.odometry))
        cloud = update.cloud
        poor = len(cloud) >= MIN_POINTS and self._fit(self.pose[None], cloud)[0] < POOR
        if update.lost or (poor and not self._poor and not self._doubt):  # It may just have been carried.
            self._recent.clear()
            self._interval = SEARCH_EVERY
            self._wait = 0 if update.lost else SEARCH_EVERY
        self._recent.append(update)
        self._poor, self._wait, self._doubt = poor, self._wait - 1, max(self._doubt - 1, 0)
        if (poor or self._doubt) and self._wait <= 0 and len(self._recent) + (self._odds > 0) > 1:
            self._search()
        if len(cloud):
            weight = min(INDEPENDENT, len(cloud) / 2)
            self.particles = self.particles.condition(lambda poses: weight * self._fit(poses, cloud))
        self._estimate(cloud)
        size = self._size * (UNSURE if length(self.deviation) > 1 else 1)
        self.particles = self.particles.resample(self._rng, size, below=0.5)

    def _move(self, step: np.ndarray) -> None:
        far = length(step)
        deviation = NOISE + NOISE_A_STEP * np.array([far, far, abs(step[2]) + far / 3])
        self.particles = self.particles.predict(
            lambda poses, rng: compose(poses, rng.normal(step, deviation, poses.shape)), self._rng
        )
        self.pose = compose(self.pose, step)

    def _search(self) -> None:
        odometry, reference = np.array([each.odometry for each in self._recent]), self._reference
        piece = merged([each.cloud for each in self._recent], relative(odometry[-1], odometry))
        steps = min(math.ceil(reference.everywhere.reach / SEARCH_CELL), SEARCH_STEPS)
        peaks = search(reference.surface.cloud, piece, reference.everywhere, PEAKS, steps)
        self._interval = SEARCH_EVERY if self._doubt else min(2 * self._interval, SEARCH_AT_LEAST)
        self._wait = self._interval
        if not peaks:
            return
        sample = np.ascontiguousarray(piece[:: len(piece) // 500 + 1])
        places = np.array([match(reference.surface, sample, pose, scale=0.6).pose for pose, _ in peaks])
        fits = self._fit(np.vstack([places, self.pose]), piece, beams=500)
        evidence = INDEPENDENT * math.sqrt(len(self._recent)) * fits
        elsewhere = length(places - self.pose) + np.abs(wrapped(places[:, 2] - self.pose[2])) > 0.3
        # Where nothing fits well the robot may have left the map, and the belief had better go on as it is.
        plausible = fits[:-1].max() > POOR or self._odds > 0
        rate = expit(self._odds + evidence[:-1].max() - evidence[-1]) * plausible
        each = max(self._size // len(places), 1)
        samples = self._rng.normal(places.repeat(each, axis=0), SCATTER)
        self.particles = self.particles.drift(Particles(samples, evidence[:-1].repeat(each)), float(rate))
        if rate > 0.5 and elsewhere[fits[:-1].argmax()]:
            self._doubt, self._wait = PROBATION, SEARCH_EVERY
        self._odds = CARRIED

    def _estimate(self, cloud: np.ndarray) -> None:
        samples, probability = self.particles.samples, self.particles.probability
        squares = np.unique(np.floor(samples[:, :2]) @ [2**24, 1], return_inverse=True)[1]
        densest = squares == np.bincount(squares, probability).argmax()
        centre = samples[(probability * densest).argmax()]
        offsets = relative(centre, samples)
        near = probability * (length(offsets) < 1) * (np.abs(offsets[:, 2]) < 0.5)
        self.pose = compose(centre, near @ offsets / near.sum())
        if len(cloud) >= MIN_POINTS:
            self.pose = match(self._reference.surface, cloud, self.pose, SCATTER, scale=0.1).pose
        errors = samples - self.pose
        errors[:, 2] = wrapped(errors[:, 2])
        self.deviation = np.sqrt(self.particles.expect(errors.T**2))


def locate(
    log: Table | Iterable[Scan],
    map: OccupancyGrid | PathLike,
    start: Sequence[float] | None = None,
    *,
    particles: int = 500,
    seed: int = 0,
    progress: Progress | None = None,
    **reading: Any,
) -> Localization:
    """Find and follow the robot of a log in a map. Lengths must be metres.

    `start` is the sensor's x, y and, if known, its yaw in degrees at the first scan. Without it the robot may
    be anywhere. `map` is a grid, or the file of a ROS map or a posterior. Further options, such as `topic`,
    go to `read_log`.
    """
    whole_number("particles", particles, 10, 100_000)
    if start is not None:
        start = [number("each part of the start", part) for part in start]
        if len(start) not in (2, 3):
            raise InputError("the start must be x, y or x, y, yaw")
        start[2:] = np.radians(start[2:])
    grid = map if isinstance(map, OccupancyGrid) else OccupancyGrid.load(map)
    reference = Reference(grid)
    if not ((reference.cells.states == WALL).any() and (reference.cells.states == FREE).any()):
        raise InputError("the map needs both walls and floor to find a robot in it")
    scans, notes = _opened(log, reading)
    found = outline(scans)
    odometry, leading, lost = _odometry(scans, found, progress)
    belief = _Filter(reference, start, particles, np.random.default_rng(seed))
    poses, deviations, snapshots = np.zeros_like(odometry.poses), np.zeros_like(odometry.poses), []
    fits, crossings = [], []
    for update in _updates(odometry.place(scans), leading, lost):
        belief.update(update)
        poses[update.scan], deviations[update.scan] = belief.pose, belief.deviation
        shown = belief.particles.resample(np.random.default_rng(0), SHOWN).samples[:, :2].astype(np.float32)
        returns = placed(update.cloud, belief.pose)
        snapshots.append(Snapshot(update.scan, shown, returns[::2, :2].astype(np.float32)))
        fits.append(reference.on_walls(returns).sum() / max(len(returns), 1))
        some = returns[:: len(returns) // BEAMS + 1]
        crossings.append(reference.behind_walls(some, belief.pose).sum() / max(len(some), 1))
    updated = np.array([each.scan for each in snapshots])
    last = updated[np.maximum(updated.searchsorted(np.arange(len(poses)), side="right") - 1, 0)]
    poses = compose(poses[last], relative(odometry.poses[last], odometry.poses))
    path = Trajectory(odometry.times, poses, deviations[last], odometry.sensors, odometry.velocities, True)
    if start:
        later = updated[min(SETTLED, len(updated) - 1)]
        notes += _check_start(
            start, compose(poses[later], relative(odometry.poses[later], odometry.poses[0]))
        )
    return Localization(
        path,
        belief.particles,
        reference.cells,
        snapshots,
        np.array(fits),
        np.array(crossings),
        grid.notes + notes,
    )


def _check_start(start: Sequence[float], implied: np.ndarray) -> list[str]:
    """A start that is the robot's and not its sensor's, or is in radians, is an easy mistake."""
    x, y, yaw = implied
    miss = np.abs(relative(implied, np.array([*start, yaw][:3])))
    if (miss < 4 * START_DEVIATION).all():
        return []
    return [f"The scans put the sensor's start at {x:.2f},{y:.2f},{math.degrees(yaw):.0f}, and not as given."]


def _opened(log: Any, reading: dict[str, Any]) -> tuple[Iterable[Scan], list[str]]:
    if is_file(log) or hasattr(log, "columns"):
        log, _ = read_even_without_poses(log, reading)
        if log.doubt:
            raise InputError(f"{log.path}: {log.doubt}")
    return (list(log) if isinstance(log, Iterator) else log), list(getattr(log, "notes", []))


def _odometry(
    scans: Iterable[Scan], found: Outline, progress: Progress | None
) -> tuple[Trajectory, np.ndarray, np.ndarray]:
    """The best guess at the motion; which scans are the leading sensor's; and at which the track was lost."""
    if found.robots != 1:
        raise InputError(
            "the log has several robots; pick one with --topic" if found.robots else "there are no scans"
        )
    odometry, sensor = deepcopy(found.given), max(found.leaders[0], 0)
    leading, lost = odometry.sensors == sensor, np.zeros(len(odometry), bool)
    if found.leaders[0] >= 0:
        tracked, odometry.velocities[leading] = follow(scans, found, sensor, progress)
        odometry.poses[leading] = tracked.poses
        spread_to_others(odometry, found, sensor)
        lost[np.flatnonzero(leading)[tracked.keys[tracked.lost]]] = True
    return odometry, leading, lost


def _updates(scans: Iterable[Scan], leading: np.ndarray, lost: np.ndarray) -> Iterator[Update]:
    """Each has the latest returns of every sensor, in the frame of the leading one."""
    latest: dict[str, Scan] = {}
    last, waited = None, 0
    for count, scan in enumerate(scans):
        latest[scan.sensor] = scan
        if not leading[count]:
            continue
        pose, waited = scan.pose, waited + 1
        if last is not None and waited < UPDATE_SCANS and not lost[count]:
            step = relative(last, pose)
            if length(step) < UPDATE_DISTANCE and abs(step[2]) < UPDATE_TURN:
                continue
        poses = relative(pose, np.array([each.pose for each in latest.values()]))
        yield Update(count, pose, merged([cloud_of(each) for each in latest.values()], poses), lost[count])
        last, waited, latest = pose, 0, {}
