"""The last centimetres: each keyframe is matched against those around it, and all are adjusted together."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from sensors.poses.clouds import Surface
from sensors.poses.geometry import length, relative
from sensors.poses.graph import Edges, optimise
from sensors.poses.loops import Closed
from sensors.poses.matching import informative, match
from sensors.poses.tracking import MIN_POINTS, Track

FOLLOWING = (1, 2, 4, 8)
"""A keyframe is matched against these later ones."""
PARTNERS, CANDIDATES, NEAR = 5, 30, 3.0
"""And against this many from other passes, of this many that lie nearest, within this many metres."""
FACING = 1.0
"""In choosing them, a radian between their headings counts as about this many metres."""
SCALES = (0.2, 0.07)
"""In metres, how far off each round expects the poses to be."""
LEAST_FIT = 0.3
REDUNDANCY = 10
"""A scan takes part in about this many matches, which share its noise."""


def refine(track: Track, closed: Closed) -> tuple[np.ndarray, Edges]:
    """The keyframes' poses, and the graph that holds them there."""
    chain = Edges.chain(track.poses[track.keys], track.deviations[1:])
    poses, held = closed.poses, chain.joined(closed.closures)
    for scale in SCALES:
        edges = held.joined(_matches(track.clouds, poses, scale))
        poses = optimise(poses, edges, iterations=4)
    return poses, edges


def _matches(
    clouds: list[np.ndarray], poses: np.ndarray, scale: float
) -> list[tuple[int, int, np.ndarray, np.ndarray]]:
    places = np.column_stack([poses[:, :2], FACING * np.cos(poses[:, 2]), FACING * np.sin(poses[:, 2])])
    _, nearest = KDTree(places).query(places, CANDIDATES, distance_upper_bound=NEAR)
    deviation, rows = np.array([scale, scale, scale / 3]), []
    for first, cloud in enumerate(clouds):
        others = [other for other in nearest[first].tolist() if abs(other - first) > FOLLOWING[-1]]
        others = [first + later for later in FOLLOWING] + others[:PARTNERS]
        others = [other for other in others if other < len(clouds) and len(clouds[other]) >= MIN_POINTS]
        surface = Surface.of(cloud, side=256)
        for second, guess in zip(others, relative(poses[first], poses[others]), strict=True):
            found = match(surface, clouds[second], guess, deviation, scale)
            if found.fitting > LEAST_FIT * len(clouds[second]) and length(found.pose - guess) < 2 * scale:
                rows.append((first, second, found.pose, found.curvature))
    information = informative(np.reshape([row[3] for row in rows], (-1, 3, 3))) / REDUNDANCY
    return [(*row[:3], each) for row, each in zip(rows, information, strict=True)]
