"""A scan: rays cast from one place at one time."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from battlebayes.support.errors import InputError


class NoPoses(InputError):
    """A log that does not say where its scans were taken."""


@dataclass(slots=True, eq=False)
class Scan:
    """The sensor's pose in the world, and a range for each beam. Angles are radians, counter-clockwise.

    A range below `range_max` is a return. One of `range_max` or more, such as +inf, found nothing up to
    there. NaN, -inf, zero and negative ranges say nothing.

    >>> Scan(1, 2, math.pi / 2, angles=[0, 1, 2], ranges=[3, 5, math.nan], range_max=5).points().round(6)
    array([[1., 5.]])
    """

    x: float
    y: float
    yaw: float
    angles: np.ndarray
    """Of each beam, from `yaw`."""
    ranges: np.ndarray
    range_max: float | np.ndarray = math.inf
    """One for the scan, or one for each beam."""
    where: str = "a scan"
    """The file and line, for messages."""
    time: float = math.nan
    """In seconds, of the first beam. A log without times numbers its scans from 0."""
    duration: float = 0.0
    """Seconds from the first beam to the last."""
    cone: float = 0.0
    """How wide a beam is. A sonar's range is to the nearest thing anywhere in its cone."""
    sensor: str = ""
    """Tells apart the sensors of one robot."""
    robot: str = ""
    """Tells apart the robots of one log."""

    def __post_init__(self) -> None:
        # Single precision rounds 5.6 down, and such a reading still equals a range_max of 5.6.
        if getattr(self.ranges, "dtype", None) == np.float32:
            self.ranges = np.where(self.ranges >= np.float32(self.range_max), np.inf, self.ranges)
        self.angles = np.asarray(self.angles, dtype=float)
        self.ranges = np.asarray(self.ranges, dtype=float)
        if self.angles.ndim != 1 or self.angles.shape != self.ranges.shape:
            raise InputError(f"{self.where}: a scan needs a list of angles, and a range for each")
        if not (math.isfinite(self.x + self.y + self.yaw) and np.isfinite(self.angles).all()):
            raise InputError(f"{self.where}: the pose and the angles must be finite numbers")
        if np.shape(self.range_max) not in ((), self.ranges.shape) or not np.all(self.range_max > 0):
            raise InputError(f"{self.where}: range_max must be positive, for the scan or for each beam")

    @property
    def pose(self) -> np.ndarray:
        """The sensor's x, y and yaw."""
        return np.array([self.x, self.y, self.yaw], float)

    @property
    def returned(self) -> np.ndarray:
        """Which beams ended on something."""
        return (self.ranges > 0) & (self.ranges < self.range_max)

    def points(self) -> np.ndarray:
        """The x and y of each return."""
        returned = self.returned
        headings, ranges = self.yaw + self.angles[returned], self.ranges[returned]
        return np.column_stack([self.x + ranges * np.cos(headings), self.y + ranges * np.sin(headings)])
