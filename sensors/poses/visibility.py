"""What scans saw to be empty. A wrong match may fit many walls, but it puts others in mid-air."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

BEARINGS = 120
MARGIN = 0.3
"""In metres, how far short of what a scan saw a point must lie."""


class Views(NamedTuple):
    poses: np.ndarray
    clear: np.ndarray
    """For each scan and bearing, how far it saw nothing."""

    @classmethod
    def of(cls, clouds: list[np.ndarray], poses: np.ndarray) -> Views:
        nearest = np.full((len(clouds), BEARINGS), np.inf)
        for row, cloud in zip(nearest, clouds, strict=True):
            offsets = cloud[:, 0] + 1j * cloud[:, 1]
            np.minimum.at(row, _bearings(offsets), np.abs(offsets))
        nearest[np.isinf(nearest)] = 0
        return cls(poses, np.minimum.reduce([np.roll(nearest, shift, axis=1) for shift in (-1, 0, 1)]))

    def see_through(self, cloud: np.ndarray) -> int:
        """How many points lie where two of the scans saw past, or the only one."""
        x, y, yaw = self.poses.T[:, :, None]
        offsets = (cloud[:, 0] - x + 1j * (cloud[:, 1] - y)) * np.exp(-1j * yaw)
        past = np.abs(offsets) < np.take_along_axis(self.clear, _bearings(offsets), axis=1) - MARGIN
        return int((past.sum(axis=0) >= min(2, len(past))).sum())


def _bearings(offsets: np.ndarray) -> np.ndarray:
    return np.floor(np.angle(offsets) / math.tau * BEARINGS).astype(int) % BEARINGS
