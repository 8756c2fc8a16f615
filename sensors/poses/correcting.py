"""Correcting the poses of a log: laser odometry, loop closures, and a pose graph.

1. `tracking` matches each scan against the last keyframes. Where beams have their own times, it runs again
   with the motion during each sweep undone. A robot's laser with the most returns leads its other sensors.
2. `loops` finds where the robot came back, and `refining` adjusts all the keyframes together in a `graph`.
3. The corrected poses and the given ones each make a map, whose log evidence says how well its scans agree.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from battlebayes.support.errors import one_of
from battlebayes.support.progress import Progress
from sensors.poses import graph
from sensors.poses.agreement import surprise
from sensors.poses.geometry import compose, length, relative
from sensors.poses.loops import bent, close_loops
from sensors.poses.refining import refine
from sensors.poses.tracking import MIN_POINTS, Track, track
from sensors.poses.trajectory import Trajectory, velocities
from sensors.scan import Scan

CHOICES = ("auto", "given", "correct")
CLEARLY_BETTER, BETTER = 0.8, 0.95
"""The share of the surprise that corrected poses may leave, to be used: usually, and if they lie far off.

Logs that another mapper has corrected leave 0.85 or more, and raw odometry 0.65 or less.
"""
FAR, SURELY = 1.0, 5
"""Far is this many metres, and this many standard deviations."""
SCAN_DEVIATION = np.array([0.01, 0.01, 0.002])
"""Of a scan's pose beside that of its keyframe."""
MATCHABLE = 0.25
"""A sensor can lead if this share of its scans has enough returns to match."""
STILL = 0.3
"""In metres, the most that a sensor moves which stays in its place."""
SKEW = 0.02
"""In radians. A sensor that seldom turns more during a sweep is taken to cast all beams at once."""


class Outline(NamedTuple):
    """What one reading of a log tells."""

    given: Trajectory
    leaders: np.ndarray
    """For each scan, the sensor of its robot that has the most to match, or -1 if that is too little."""
    durations: np.ndarray
    robots: int


def outline(scans: Iterable[Scan]) -> Outline:
    robots, returns, durations = [], [], []

    def noted() -> Iterator[Scan]:
        for scan in scans:
            robots.append(scan.robot)
            returns.append(0 if scan.cone else np.count_nonzero(scan.returned))
            durations.append(scan.duration)
            yield scan

    given = Trajectory.given(noted())
    leaders, matchable = np.full(len(given), -1), np.array(returns) >= 2 * MIN_POINTS
    for robot in set(robots):
        own = np.array(robots) == robot
        totals = np.bincount(given.sensors[own], (matchable * np.array(returns))[own])
        if totals.any() and matchable[given.sensors == totals.argmax()].mean() > MATCHABLE:
            leaders[own] = totals.argmax()
    return Outline(given, leaders, np.array(durations), len(set(robots)))


def follow(
    scans: Iterable[Scan], found: Outline, sensor: int, progress: Progress | None
) -> tuple[Track, np.ndarray]:
    """One sensor's laser odometry, and the velocities by which its scans were straightened."""
    own = found.given.sensors == sensor
    times, durations = found.given.times[own], found.durations[own]

    def chosen() -> Iterator[Scan]:
        for count, scan in enumerate(compress(scans, own), start=1):
            yield scan
            if progress:
                progress(count, len(times))

    first = track(chosen())
    moving = velocities(times, first.poses)
    if np.quantile(np.abs(durations) * (np.abs(moving[:, 2]) + length(moving) / 3), 0.98) < SKEW:
        return first, np.zeros_like(moving)
    # A skewed scan matches where its middle was cast. Some drivers list their beams against the order of
    # time without saying so, which only the map can tell.
    tries = [(first, np.zeros_like(moving))]
    for way in (1, -1):
        starts = compose(first.poses, -way * moving * durations[:, None] / 2)
        straight = Trajectory(times, starts, starts, own[own], way * moving)
        tries.append((track(straight.place(chosen())), straight.velocities))

    def cost(attempt: tuple[Track, np.ndarray]) -> float:
        placed = Trajectory(times, attempt[0].poses, moving, own[own], attempt[1]).place(compress(scans, own))
        return surprise(compress(placed, np.isin(np.arange(len(times)), first.keys)))

    return min(tries, key=cost)


def spread_to_others(trajectory: Trajectory, found: Outline, sensor: int) -> None:
    """Move the other sensors of a robot as its leading one was moved at the nearest scan."""
    given = found.given
    own = np.flatnonzero(given.sensors == sensor)
    others = np.flatnonzero((found.leaders == sensor) & (given.sensors != sensor))
    nearest = own[np.rint(np.interp(others, own, np.arange(len(own)))).astype(int)]
    trajectory.poses[others] = compose(
        trajectory.poses[nearest], relative(given.poses[nearest], given.poses[others])
    )
    trajectory.deviations[others] = trajectory.deviations[nearest]


def correct_poses(scans: Iterable[Scan], poses: str = "auto", progress: Progress | None = None) -> Trajectory:
    """The trajectory under which the scans of a log agree best. Lengths must be metres.

    With `poses="auto"` the log's own poses are kept unless the corrected ones agree clearly better; "given"
    and "correct" decide by hand. The first pose stays where the log has it, and the uncertainty is that of
    each other pose relative to it.
    """
    poses = one_of("choice of poses", poses, CHOICES)
    scans = list(scans) if isinstance(scans, Iterator) else scans
    if poses == "given":
        return Trajectory.given(scans)
    found = outline(scans)
    given = found.given
    if (found.leaders < 0).all():
        return replace(given, notes=["Kept the log's poses: its scans have too few returns to match."])
    result = replace(deepcopy(given), corrected=True)
    keys, closures = np.zeros(len(given), bool), 0
    for sensor in np.unique(found.leaders[found.leaders >= 0]):
        own = np.flatnonzero(given.sensors == sensor)
        tracked, result.velocities[own] = follow(scans, found, sensor, progress)
        if poses == "auto" and _is_suspiciously_still(tracked.poses, given.poses[own]):
            result.velocities[own] = 0
            continue
        closed = close_loops(tracked)
        adjusted, edges = refine(tracked, closed)
        result.poses[own] = compose(given.poses[own[0]], bent(tracked.poses, tracked.keys, adjusted))
        deviations = graph.deviations(compose(given.poses[own[0]], adjusted), edges, np.random.default_rng(0))
        key = tracked.keys.searchsorted(np.arange(len(own)), side="right") - 1
        result.deviations[own] = np.hypot(deviations[key], SCAN_DEVIATION)
        spread_to_others(result, found, sensor)
        keys[own[tracked.keys]], closures = True, closures + len(closed.closures)
    if poses == "auto" and not _is_clearly_better(result, given, scans, keys):
        note = "Kept the log's poses: correcting them would not make the scans agree clearly better."
        return replace(given, notes=[note])
    moved = length(result.poses - given.poses)
    loops = f"{closures:,} loop closure{'s' * (closures != 1)}"
    why = " The scans then agree clearly better; --poses given keeps the log's own." * (poses == "auto")
    result.notes.append(f"Corrected the poses by up to {moved.max():,.2f} m, with {loops}.{why}")
    return result


def _is_suspiciously_still(tracked: np.ndarray, given: np.ndarray) -> bool:
    """Scans that put a driving robot in one place show what moves with it, or a bare corridor."""
    return bool(length(np.ptp(tracked, axis=0)) < STILL < length(np.ptp(given, axis=0)) / 4)


def _is_clearly_better(
    result: Trajectory, given: Trajectory, scans: Iterable[Scan], keys: np.ndarray
) -> bool:
    before, after = (surprise(compress(each.place(scans), keys)) for each in (given, result))
    far = length(result.poses - given.poses) > np.maximum(FAR, SURELY * length(result.deviations))
    return after < (BETTER if far.any() else CLEARLY_BETTER) * before
