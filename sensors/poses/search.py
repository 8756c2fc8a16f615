"""Correlative search: every pose in a window is tried, for when a guess is too far off to be refined."""

import math
from typing import NamedTuple

import numpy as np

from battlebayes.support.compiled import kernel
from sensors.poses.geometry import placed, wrapped

DIRECTIONS = 12
"""A point scores only on a surface that faces about the same way, of this many."""
FINEST, MOST_STEPS = 0.2, 50
"""Positions are tried this many metres apart, or wider, so that there are at most this many each way."""
POINTS = 150
APART = 4
"""In steps. Peaks nearer together are one."""


class Window(NamedTuple):
    centre: np.ndarray
    reach: float
    """In metres, along each axis."""
    turn: float
    """In radians, each way."""


class Peak(NamedTuple):
    pose: np.ndarray
    score: float
    """From 0 to 1."""


def search(
    target: np.ndarray, cloud: np.ndarray, window: Window, peaks: int, most_steps: int = MOST_STEPS
) -> list[Peak]:
    """The best distinct poses of a cloud on a target cloud, the best first."""
    target, cloud = (each[each[:, 2:].any(axis=1)] for each in (target, cloud))
    if not (len(target) and len(cloud)):
        return []
    cloud = cloud[np.hypot(cloud[:, 0], cloud[:, 1]) <= np.quantile(np.hypot(cloud[:, 0], cloud[:, 1]), 0.95)]
    cloud, cell = _telling(cloud), max(FINEST, window.reach / most_steps)
    arms = np.hypot(cloud[:, 0], cloud[:, 1])
    turns = math.ceil(window.turn / np.clip(1.5 * cell / (np.quantile(arms, 0.8) + cell), 0.01, 0.1))
    yaws = window.centre[2] + np.linspace(-window.turn, window.turn, 2 * turns + 1)
    steps, margin = math.ceil(window.reach / cell), math.ceil(arms.max() / cell) + 1
    field = _field(placed(target, -window.centre * (1, 1, 0)), cell, steps + margin)
    turned = np.ascontiguousarray(cloud).view(complex) * np.exp(1j * yaws)[:, None, None]
    corners = np.rint(turned[..., 0] / cell) + margin * (1 + 1j)
    starts = np.stack([np.rint(_direction(turned[..., 1])) % DIRECTIONS, corners.imag, corners.real], axis=-1)
    scores = np.zeros((len(yaws), 2 * steps + 1, 2 * steps + 1), np.float32)
    _correlate(field, starts.astype(np.int64), scores)
    found = []
    for _ in range(peaks):
        turn, row, col = np.unravel_index(scores.argmax(), scores.shape)
        if scores[turn, row, col] <= 0:
            break
        pose = np.array([*(window.centre[:2] + cell * (np.array([col, row]) - steps)), yaws[turn]])
        found.append(Peak(pose, float(scores[turn, row, col]) / len(cloud)))
        near = np.abs(wrapped(yaws - yaws[turn])) < 0.3
        scores[near, max(row - APART, 0) : row + APART + 1, max(col - APART, 0) : col + APART + 1] = 0
    return found


def _direction(normals: np.ndarray) -> np.ndarray:
    return np.angle(normals) / math.tau * DIRECTIONS


def _telling(cloud: np.ndarray) -> np.ndarray:
    """A sample that favours rare directions: in a corridor only the door frames tell how far along it is."""
    directions = np.rint(_direction(cloud[:, 2] + 1j * cloud[:, 3])).astype(int) % DIRECTIONS
    counts = np.bincount(directions, minlength=DIRECTIONS)
    alike = counts + np.roll(counts, 1) + np.roll(counts, -1)
    weights = np.cumsum(alike[directions] ** -0.5)
    return cloud[weights.searchsorted((np.arange(POINTS) + 0.5) / POINTS * weights[-1])]


def _field(target: np.ndarray, cell: float, half: int) -> np.ndarray:
    """Indexed [direction, row, col] around the origin: 1 on a surface, falling off within two cells."""
    target = target[np.abs(target[:, :2]).max(axis=1) < (half - 2) * cell]
    field = np.zeros((DIRECTIONS, 2 * half + 1, 2 * half + 1), np.float32)
    x, y = (target[:, :2] / cell + half).T[:, :, None, None]
    cols, rows = np.rint(x).astype(int) + np.arange(-1, 2), np.rint(y).astype(int) + np.arange(-1, 2)[:, None]
    closeness = np.exp(-0.5 * ((cols - x) ** 2 + (rows - y) ** 2)).astype(np.float32)
    below = np.floor(_direction(target[:, 2] + 1j * target[:, 3])).astype(int)[:, None, None]
    for direction in (below, below + 1):
        cells = (direction % DIRECTIONS * field.shape[1] + rows) * field.shape[2] + cols
        np.maximum.at(field.ravel(), cells.ravel(), closeness.ravel())
    return field


@kernel
def _correlate(field: np.ndarray, starts: np.ndarray, scores: np.ndarray) -> None:
    """At each yaw, add up the square of the field that starts at each point's direction, row and column."""
    for turn in range(len(scores)):
        for row in range(scores.shape[1]):
            total = scores[turn, row]
            for point in range(starts.shape[1]):
                line = field[starts[turn, point, 0], starts[turn, point, 1] + row]
                first = starts[turn, point, 2]
                for col in range(np.uint64(len(total))):
                    total[col] += line[np.uint64(first) + col]
