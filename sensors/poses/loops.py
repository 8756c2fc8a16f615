"""Loop closure: finding where the robot came back, and bending its track to fit.

The track is cut into places, each with the map of a few metres around it. A place is searched for among the
older ones that the drift since then could have put there. A closure must fit, must not put walls where the
other pass saw through, and must have no rival. One that would move the map needs a second that agrees, and
the track must be able to bend that far. If it is false even so, it fades when later ones contradict it.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from sensors.poses.clouds import Surface
from sensors.poses.geometry import ORIGIN, compose, inverse, length, merged, placed, relative, wrapped
from sensors.poses.graph import Edges, optimise
from sensors.poses.matching import match
from sensors.poses.search import Window, search
from sensors.poses.tracking import Track
from sensors.poses.visibility import Views

STRIDE, SPAN = 7, 14
"""In keyframes: from one place to the next, and how far a place's map extends each way."""
SIGHT = 20.0
"""In metres, how much of that map is used."""
NEAR = 5.0
"""Places this many metres apart see enough of the same."""
LOST_TRAVEL = 1500.0
"""Where the track was lost, there is as much doubt as after this many metres."""
LEAST_WINDOW, WINDOW_A_METRE, MOST_WINDOW = np.array([[1.0, 0.1], [0.04, 0.002], [30.0, math.pi]])
"""The reach and the turn of a search, by the shortest way through the graph between the two places."""
CLOSURE = np.diag(np.array([0.03, 0.03, 0.005]) ** 2)
"""The least covariance of a closure, since each place's map has drift of its own."""
LEAST_FIT, MOST_CONFLICT, RIVAL = 0.3, 0.12, 0.85
"""The share of points that must fit; that may be seen through, of those; and of the score that is a tie."""
SMALL = np.array([0.4, 0.05])
"""A closure that moves and turns a place by less than this needs no second."""
LARGE = 3.0
"""One that moves it by more metres than this needs a third."""
MOST_STRAIN = 20.0
"""The chi-square that each of the closures which agree may add to the graph."""
PASSES, PATIENCE = 2, 8
"""How many earlier passes a place is tried against, and for how many places a closure waits for a second."""


class Place(NamedTuple):
    """In the frame of its keyframe."""

    cloud: np.ndarray
    views: Views


class Closure(NamedTuple):
    old: int
    new: int
    step: np.ndarray
    information: np.ndarray


class Closed(NamedTuple):
    poses: np.ndarray
    """Of the keyframes."""
    closures: list[Closure]
    """Between keyframes."""


class _Closer:
    def __init__(self, track: Track) -> None:
        self._track, self._tracked = track, track.poses[track.keys]
        breaks, last = np.flatnonzero(track.lost), len(track.keys) - 1
        self.keys = np.unique([*range(0, last, STRIDE), last, *breaks, *(breaks - 1)])
        self._stretch = track.lost.cumsum()
        self.poses = self._tracked[self.keys]
        lost = np.diff(self._stretch[self.keys]) > 0
        variances = np.diff((track.deviations**2).cumsum(axis=0)[self.keys], axis=0)
        self.edges = Edges.chain(self.poses, np.sqrt(variances))
        self._travel = length(self.edges.step) + 0.5 + LOST_TRAVEL * lost
        self._waiting: list[Closure] = []
        self._place = lru_cache(maxsize=256)(self._make_place)

    def _make_place(self, number: int) -> Place:
        key = self.keys[number]
        first, stop = self._stretch.searchsorted(self._stretch[key] + np.array([0, 1]))
        around = slice(max(key - SPAN, first), min(key + SPAN + 1, stop))
        clouds, poses = self._track.clouds[around], relative(self._tracked[key], self._tracked[around])
        cloud = merged(clouds, poses)
        cloud = Surface.of(cloud[length(cloud) < SIGHT]).cloud.copy()
        return Place(cloud, Views.of(clouds[::3], poses[::3]))

    def visit(self, new: int) -> None:
        self._waiting = [each for each in self._waiting if each.new >= new - PATIENCE]
        for olds, window in self._passes(new):
            if closure := self._find(olds, new, window):
                self._weigh(closure)

    def _passes(self, new: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """Runs of older places that may be near this one, each with the reach and turn to search."""
        lengths = np.append(self._travel, np.full(len(self.edges.step) - len(self._travel), NEAR))
        held = self.edges.weights(self.poses) > 0.1
        links = sparse.csr_array(
            (lengths[held], (self.edges.first[held], self.edges.second[held])), shape=[len(self.poses)] * 2
        )
        # Places whose maps share no scan with this one's.
        keys, key = self.keys[:new], self.keys[new]
        old = np.flatnonzero((keys < key - 2 * SPAN) | (self._stretch[keys] < self._stretch[key]))
        travel = dijkstra(links, directed=False, indices=new)[old]
        windows = np.minimum(LEAST_WINDOW + travel[:, None] * WINDOW_A_METRE, MOST_WINDOW)
        apart = length(self.poses[old] - self.poses[new])
        near = old[apart < NEAR + windows[:, 0]]
        gaps = np.flatnonzero(np.diff(near + self._stretch[keys[near]]) > 1)
        runs = np.split(near, gaps + 1) if len(near) else []
        # The pass that is least tied to this one has the most to tell, and the nearest is the surest.
        by_nearness = sorted(runs, key=lambda run: apart[run].min())
        by_news = sorted(runs, key=lambda run: -(travel[run] / (apart[run] + NEAR)).max())
        chosen = {run[0]: run for run in by_nearness[:1] + by_news}
        return [(run, windows[run[apart[run].argmin()]]) for run in list(chosen.values())[:PASSES]]

    def _find(self, olds: np.ndarray, new: int, window: np.ndarray) -> Closure | None:
        around = relative(self.poses[new], self.poses[olds])
        shown = np.unique(np.append(np.arange(0, len(olds), 2), len(olds) - 1))
        target = merged([self._place(old).cloud for old in olds[shown]], around[shown])
        found: list[tuple[Closure, np.ndarray]] = []
        peaks = search(target, self._place(new).cloud, Window(ORIGIN, *window), peaks=4)
        for pose, score in peaks:
            nearest = length(around - pose).argmin()
            if score >= RIVAL * peaks[0].score and (
                closure := self._verify(olds[nearest], new, relative(around[nearest], pose))
            ):
                found.append((closure, compose(around[nearest], closure.step)))
        if found and all(_is_small(relative(found[0][1], pose)) for _, pose in found):
            return found[0][0]
        return None

    def _verify(self, old: int, new: int, guess: np.ndarray) -> Closure | None:
        before, now = self._place(old), self._place(new)
        found = match(Surface.of(before.cloud), now.cloud, guess)
        if found.fitting < LEAST_FIT * min(len(now.cloud), len(before.cloud)):
            return None
        conflicts = before.views.see_through(placed(now.cloud, found.pose))
        conflicts += now.views.see_through(placed(before.cloud, inverse(found.pose)))
        if conflicts / 2 > MOST_CONFLICT * found.fitting:
            return None
        information = np.linalg.inv(np.linalg.inv(found.information / 10 + 1e-3 * np.eye(3)) + CLOSURE)
        return Closure(old, new, found.pose, information)

    def _shift(self, closure: Closure, place: int) -> np.ndarray:
        """Where a closure would put a place, moved rigidly with its own."""
        moved = compose(self.poses[closure.old], closure.step)
        return compose(moved, relative(self.poses[closure.new], self.poses[place]))

    def _weigh(self, closure: Closure) -> None:
        wanted = self._shift(closure, closure.new)
        if _is_small(relative(self.poses[closure.new], wanted)):
            self._accept([closure])
            return
        seconds = [
            other
            for other in self._waiting
            if other.new < closure.new and _is_small(relative(self._shift(other, closure.new), wanted))
        ]
        enough = len({other.new for other in seconds}) > (length(wanted - self.poses[closure.new]) > LARGE)
        if not (enough and self._accept([*seconds, closure])):
            self._waiting.append(closure)

    def _accept(self, closures: list[Closure]) -> bool:
        edges, poses, new = self.edges.joined(closures), self.poses, slice(-len(closures), None)
        if edges.chi_square(poses)[new].max() > 6:
            trusted = edges.doubtful.copy()
            trusted[new] = False
            poses = optimise(poses, edges._replace(doubtful=trusted), iterations=4)
            if _strain(edges, poses) - _strain(self.edges, self.poses) > MOST_STRAIN * len(closures):
                return False
        self.edges, self.poses = edges, poses
        self._waiting = [each for each in self._waiting if not any(each is other for other in closures)]
        return True


def _strain(edges: Edges, poses: np.ndarray) -> float:
    return float((edges.chi_square(poses) * np.sqrt(edges.weights(poses))).sum())


def _is_small(step: np.ndarray) -> bool:
    return bool(length(step) < SMALL[0] and abs(wrapped(step[2])) < SMALL[1])


def close_loops(track: Track) -> Closed:
    """Visit the places in order, so that each closure narrows the search for the next."""
    closer = _Closer(track)
    for place in range(len(closer.keys)):
        closer.visit(place)
    poses, edges, keys = optimise(closer.poses, closer.edges), closer.edges, closer.keys
    held = edges.doubtful & (edges.weights(poses) > 0.1)
    olds, news = keys[edges.first[held]], keys[edges.second[held]]
    closures = zip(olds, news, edges.step[held], edges.information[held], strict=True)
    return Closed(bent(track.poses[track.keys], keys, poses), [Closure(*each) for each in closures])


def bent(poses: np.ndarray, keys: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """All poses, once those at `keys` have moved. Each follows the keys before and after it."""
    numbers = np.arange(len(poses))
    before = keys.searchsorted(numbers, side="right") - 1
    after = np.minimum(before + 1, len(keys) - 1)
    early, late = (compose(moved[key], relative(poses[keys[key]], poses)) for key in (before, after))
    share = (numbers - keys[before]) / np.maximum(keys[after] - keys[before], 1)
    return compose(early, share.clip(0, 1)[:, None] * relative(early, late))
