"""A tree of coordinate frames that move, as ROS's tf describes it."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from functools import cached_property
from typing import Any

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


def frame_name(text: str) -> str:
    return text.strip().lstrip("/")


class Link:
    """Where a frame lies in its parent, over time."""

    def __init__(self, parent: str) -> None:
        self.parent = parent
        self.wild = 0
        """How many reports were left out, once the link has been used."""
        self._reports = array("d")

    def report(self, time: float, position: Any, orientation: Any) -> None:
        place = position.x, position.y, position.z
        self._reports.extend((time, *place, orientation.x, orientation.y, orientation.z, orientation.w))

    @cached_property
    def _history(self) -> tuple[np.ndarray, np.ndarray]:
        reports = np.frombuffer(self._reports).reshape(-1, 8)
        reports = reports[np.isfinite(reports).all(axis=1) & (np.abs(reports[:, 4:]).max(axis=1) > 1e-6)]
        reports = reports[reports[:, 0].argsort(kind="stable")]
        wild = _wild(reports[:, 1:3])
        self.wild = int(wild.sum())
        return reports[~wild, 0], reports[~wild, 1:]

    @cached_property
    def _longest_pause(self) -> float:
        return max(DROPOUT * float(np.median(np.diff(self._history[0]))), 1.0)

    @cached_property
    def moves(self) -> bool:
        poses = self._history[1]
        return bool((poses != poses[:1]).any())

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


class Frames:
    def __init__(self) -> None:
        self._links: dict[str, dict[str, Link]] = {}

    def link(self, parent: str, child: str) -> Link:
        parent, by_parent = frame_name(parent), self._links.setdefault(frame_name(child), {})
        if parent not in by_parent:
            by_parent[parent] = Link(parent)
        return by_parent[parent]

    def children(self) -> list[str]:
        return list(self._links)

    def chain(self, frame: str) -> list[Link]:
        """The links from a frame up to its root. Of a frame's several parents, the first reported counts."""
        links: list[Link] = []
        seen = {frame}
        while frame in self._links:
            link = next(iter(self._links[frame].values()))
            if link.parent in seen:
                break
            links.append(link)
            seen.add(frame := link.parent)
        return links


def up_to_world(chain: Sequence[Link], frame: str | None) -> list[Link] | None:
    """The part of a chain that ends in `frame`, or by default in the best frame fixed to the world."""
    for wanted in [frame] if frame else WORLD_FRAMES:
        for length, link in enumerate(chain, start=1):
            if link.parent == wanted or (not frame and link.parent.rpartition("/")[2].startswith(wanted)):
                return list(chain[:length])
    return None


def locate(chain: Sequence[Link], time: float) -> np.ndarray | None:
    transform = np.eye(4)
    for link in chain:
        step = link.at(time)
        if step is None:
            return None
        transform = step @ transform
    return transform
