"""A tree of coordinate frames that move, as ROS's tf describes it."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

SLACK = 0.25
"""Seconds before a link's first report, or after its last, for which that report still holds."""
DROPOUT = 10
"""Reports have dropped out if they are this many times farther apart than usual, and over a second."""
STILL = 0.05
"""A frame stood still through a dropout if no coordinate or part of its quaternion changed by more."""
LEAP = 20.0
"""A report is wild if it lies this far from those around it, and this many times their own distance."""
WORLD_FRAMES = ("map", "world", "odom")
"""The best first."""
MAX_CHAINS, MAX_DEPTH = 16, 200


def frame_name(text: str) -> str:
    return text.strip().lstrip("/")


class Link:
    """Where a frame lies in its parent, over time."""

    def __init__(self, parent: str, child: str, static: bool) -> None:
        self.parent, self.child, self.static = parent, child, static
        self.wild = 0
        """How many reports were left out, once the link has been used."""
        self._reports = array("d")

    def report(self, time: float, position: Any, orientation: Any) -> None:
        place = position.x, position.y, position.z
        self._reports.extend((time, *place, orientation.x, orientation.y, orientation.z, orientation.w))

    def coincide(self) -> None:
        self._reports.extend((0, 0, 0, 0, 0, 0, 0, 1))

    @cached_property
    def _history(self) -> tuple[np.ndarray, np.ndarray]:
        reports = np.frombuffer(self._reports).reshape(-1, 8)
        reports = reports[np.isfinite(reports).all(axis=1) & (np.abs(reports[:, 4:]).max(axis=1) > 1e-6)]
        reports = reports[-1:] if self.static else reports[reports[:, 0].argsort(kind="stable")]
        wild = _wild(reports[:, 1:3])
        self.wild = int(wild.sum())
        return reports[~wild, 0], reports[~wild, 1:]

    @cached_property
    def _longest_pause(self) -> float:
        return max(DROPOUT * float(np.median(np.diff(self._history[0]))), 1.0)

    @cached_property
    def moves(self) -> bool:
        poses = self._history[1]
        return bool(np.abs(poses - poses[:1]).max(initial=0) > 1e-9)

    def at(self, time: float) -> np.ndarray | None:
        """A 4x4 transform, interpolated between reports. None if they do not cover that time."""
        times, poses = self._history
        if not len(times) or (self.moves and not times[0] - SLACK <= time <= times[-1] + SLACK):
            return None
        after = int(times.searchsorted(time, side="right"))
        if after in (0, len(times)):
            pose = poses[max(after - 1, 0)]
        else:
            first, second = poses[after - 1], poses[after].copy()
            if first[3:] @ second[3:] < 0:  # A quaternion and its negative are the same rotation.
                second[3:] *= -1
            since, until = time - times[after - 1], times[after] - time
            if since + until > self._longest_pause and np.abs(second - first).max() > STILL:
                if min(since, until) > SLACK:
                    return None
                pose = first if since < until else second
            else:
                pose = first + since / (since + until) * (second - first)
        transform = np.eye(4)
        transform[:3, :3], transform[:3, 3] = Rotation.from_quat(pose[3:]).as_matrix(), pose[:3]
        return transform


def _wild(places: np.ndarray) -> np.ndarray:
    """Which places lie far from the two nearest in time. Interpolation would spread one over many scans."""
    if len(places) < 3:
        return np.zeros(len(places), bool)
    before, after = np.vstack([places[2], places[:-1]]), np.vstack([places[1:], places[-3]])
    with np.errstate(over="ignore"):
        away = np.minimum(np.hypot(*(places - before).T), np.hypot(*(places - after).T))
        return away > LEAP * np.maximum(np.hypot(*(after - before).T), 1)


class Route(NamedTuple):
    """The links from two frames up to the nearest one above both."""

    from_source: list[Link]
    from_target: list[Link]

    @property
    def links(self) -> list[Link]:
        return self.from_source + self.from_target

    def at(self, time: float) -> np.ndarray | None:
        """The source's 4x4 transform in the target's frame, if every link is known at that time."""
        ends = []
        for links in self:
            transform = np.eye(4)
            for link in links:
                if (step := link.at(time)) is None:
                    return None
                transform = step @ transform
            ends.append(transform)
        return np.linalg.solve(ends[1], ends[0]) if self.from_target else ends[0]


class Frames:
    def __init__(self, *layers: Frames) -> None:
        """A frame takes its links from the first of the `layers` that gives it any."""
        self._links: dict[str, dict[str, Link]] = {}
        for layer in layers:
            self._links = layer._links | self._links

    def link(self, parent: str, child: str, static: bool = False) -> Link:
        """As in tf2, a static link replaces what was known of its child, for all time."""
        parent, child = frame_name(parent), frame_name(child)
        by_parent = self._links.setdefault(child, {})
        if parent not in by_parent or by_parent[parent].static != static:
            if static:
                by_parent.clear()
            by_parent[parent] = Link(parent, child, static)
        return by_parent[parent]

    def ancestors(self, frame: str) -> list[str]:
        """A frame and those above it, by the first parent of each."""
        return [frame, *(link.parent for link in next(self._chains(frame, (frame,))))]

    def routes(self, source: str, target: str | None) -> list[Route]:
        """From a frame to any connected one, by default the best that is fixed to the world.

        There are several if a frame changes its parent.
        """
        chains = list(islice(self._chains(source, (source,)), MAX_CHAINS))
        for name in [target] if target else _worlds(chains):
            down = next(self._chains(name, (name,)))
            above = [name, *(link.parent for link in down)]
            routes = []
            for up in chains:
                names = [source, *(link.parent for link in up)]
                if common := next((each for each in names if each in above), None):
                    routes.append(Route(up[: names.index(common)], down[: above.index(common)]))
            if routes:
                return routes
        return []

    def _chains(self, frame: str, below: tuple[str, ...]) -> Iterator[list[Link]]:
        """Each way from a frame up to a root."""
        links = [link for link in self._links.get(frame, {}).values() if link.parent not in below]
        if not links or len(below) > MAX_DEPTH:
            yield []
            return
        for link in links:
            yield from ([link, *rest] for rest in self._chains(link.parent, (*below, link.parent)))


def _worlds(chains: list[list[Link]]) -> Iterator[str]:
    """The frames that may be fixed to the world: by name, and then a root in which something moves."""
    for world in WORLD_FRAMES:
        yield world
        yield from (link.parent for up in chains for link in up if link.parent.endswith(f"/{world}"))
    for up in filter(None, chains):
        if any(link.moves for link in up) or re.search(r"(\b|_)odom", up[-1].parent):
            yield up[-1].parent
