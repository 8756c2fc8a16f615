"""Sonar: a range is to the nearest thing anywhere in a cone, and the other readings tell where on its arc.

A reading says that its cone is empty and that some part of its arc is not. A cell is likely a wall if arcs
meet in it and few cones cover it, and each echo is given to the likeliest part of its arc. A pulse that
glances off a wall comes back late, never early, so a cone is cut off at likely walls, or left out
if much of it is. The two judgements are repeated in turn. What remains is a fan of thin rays.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from sensors.mapping.cells import cell_of
from sensors.scan import Scan

MAX_READINGS = 3000
"""How many are judged together."""
RAYS, STEPS = 21, 64
"""A cone is judged at this many directions, and this many distances along each."""
ROUNDS = 4
DEPTH = 1.5
"""In cells, how far short of its range a cone is surely empty."""
ECHO = 1.5
"""An arc weighs this much against a cone that covers the same cell, since cones may be too long."""
LIKELIEST = 0.7
"""An echo comes from the parts of its arc with this share of the best one's chance."""
DOUBT, WALL = 3.0, 0.4
"""Every cell starts with this weight against it, and stops a pulse if its chance is over the second."""
BLOCKED = 0.3
"""A cone with this share of its directions through walls has glanced off."""


def narrowed(scans: Sequence[Scan], resolution: float) -> Iterator[Scan]:
    """The returns of each scan as thin rays. Those that did not cause the echo stop short, with no return."""
    counts = [np.count_nonzero(scan.returned) for scan in scans]
    places = np.repeat([complex(scan.x, scan.y) for scan in scans], counts)
    headings = np.concatenate([scan.yaw + scan.angles[scan.returned] for scan in scans])
    ranges = np.concatenate([scan.ranges[scan.returned] for scan in scans])
    widths = np.repeat([scan.cone for scan in scans], counts)
    if not len(ranges):
        return
    directions = np.exp(1j * (headings[:, None] + widths[:, None] * np.linspace(-0.5, 0.5, RAYS)))
    echoes, true, reach = _judge(places, directions, ranges, resolution)
    for scan, own in zip(scans, np.split(np.arange(len(ranges)), np.cumsum(counts)[:-1]), strict=True):
        angles, lengths, limits = [np.zeros(0)], [np.zeros(0)], [np.zeros(0)]
        for reading in own[true[own]]:
            across = _across(scan.cone, ranges[reading], resolution)
            rays = np.rint((across + 0.5) * (RAYS - 1)).astype(int)
            angles.append(headings[reading] + scan.cone * across)
            lengths.append(np.full(len(across), ranges[reading]))
            limits.append(
                np.where(echoes[reading, rays], np.inf, np.maximum(reach[reading, rays] - resolution, 1e-9))
            )
        beams = np.hstack(angles), np.hstack(lengths), np.hstack(limits)
        yield Scan(scan.x, scan.y, 0.0, *beams, scan.where)


def silent(scan: Scan, resolution: float) -> Scan:
    """The cones of a scan that gave no echo, as thin rays with no return."""
    quiet = scan.ranges >= scan.range_max
    limits = np.broadcast_to(scan.range_max, quiet.shape)[quiet]
    across = _across(scan.cone, limits.max(initial=0), resolution)
    angles = (scan.angles[quiet, None] + scan.cone * across).ravel()
    return replace(
        scan, angles=angles, ranges=np.full(len(angles), np.inf), range_max=limits.repeat(len(across))
    )


def _across(cone: float, length: float, resolution: float) -> np.ndarray:
    """From -0.5 to 0.5, so close that no cell lies between two rays."""
    return np.linspace(-0.5, 0.5, 2 * int(min(0.7 * cone * length / resolution, 200)) + 3)


def _judge(
    places: np.ndarray, directions: np.ndarray, ranges: np.ndarray, resolution: float
) -> tuple[np.ndarray, ...]:
    """Which directions of each reading caused its echo, which readings are true, and how far each went."""
    cell = max(resolution, float(np.quantile(ranges, 0.9)) / STEPS)
    lengths = np.maximum(ranges - DEPTH * cell, 0)[:, None] * np.linspace(0, 1, STEPS)
    points = places[:, None, None] + directions[..., None] * np.column_stack([lengths, ranges])[:, None]
    keys = cell_of(points.real, cell) * 2**32 + cell_of(points.imag, cell)
    cells = np.unique(keys, return_inverse=True)[1].reshape(keys.shape)
    inside, arcs, size = cells[..., :-1], cells[..., -1], cells.max() + 1
    # A reading's weight is spread over its cone, so near ones count for more in each cell.
    nearness = np.maximum(ranges, 4 * cell) ** -2.0
    nearness /= np.median(nearness)
    against = np.broadcast_to((nearness * ranges / cell / STEPS)[:, None, None], inside.shape)
    true, votes = np.ones(len(ranges), bool), np.ones(arcs.shape)
    reached = np.ones(inside.shape, bool)
    for _ in range(ROUNDS):
        walls = ECHO * np.bincount(arcs[true].ravel(), (votes * nearness[:, None])[true].ravel(), size)
        empty = reached & true[:, None, None]
        chance = walls / (walls + np.bincount(inside[empty], against[empty], size) + DOUBT)
        reached = ~np.logical_or.accumulate(chance[inside] > WALL, axis=2)
        clear = reached[..., -4]  # The last few steps may touch the wall that echoed.
        true = clear.mean(axis=1) > 1 - BLOCKED
        votes = clear * chance[arcs] ** 2 + 1e-9
        votes *= RAYS / votes.sum(axis=1, keepdims=True)
    reach = np.where(clear, ranges[:, None], reached.mean(axis=2) * lengths[:, -1:])
    return votes >= LIKELIEST * votes.max(axis=1, keepdims=True), true, reach
