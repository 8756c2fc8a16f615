"""Clouds: the surfaces that a sensor saw, as rows of x, y and the unit normal that faces the sensor.

A point that lies on no line, such as the leg of a chair, has a normal of zero. Lengths are metres.
"""

import math
from typing import NamedTuple

import numpy as np

from battlebayes.support.compiled import kernel
from sensors.scan import Scan

FARTHEST = 45.0
"""Longer returns are too sparse to match, and some are a laser's codes for faults."""
SPACING = 0.06
"""Returns closer together are averaged, so that a near wall does not outweigh all else."""
SUPPORT, ROUGHNESS = 0.25, 0.025
"""A normal is fitted to the points this near, or else the two next, if they stray no more from a line."""
CELL, REACH = 0.1, 4
"""A Surface finds the nearest point to the centre of a cell this wide, up to this many cells away."""
ALIKE = 0.7
"""Points are of one surface only if the cosine between their normals is above this."""


class Surface(NamedTuple):
    """A cloud that can be searched."""

    cloud: np.ndarray
    nearest: np.ndarray
    """A row of the cloud for each cell, or -1. The square wraps around, so it needs no bounds."""

    @classmethod
    def of(cls, cloud: np.ndarray, side: int = 512) -> "Surface":
        """Points that share a cell are averaged. `side` is a power of two."""
        nearest, averaged = np.full((side, side), -1, np.int32), np.zeros((len(cloud), 4))
        return cls(averaged[: _index(cloud, nearest, averaged, np.zeros(len(cloud)))], nearest)


def cloud_of(scan: Scan) -> np.ndarray:
    """In the sensor's own frame."""
    used = scan.returned & (scan.ranges < FARTHEST)
    cloud = np.zeros((np.count_nonzero(used), 4))
    return cloud[: _outline(scan.angles[used], scan.ranges[used], cloud)]


@kernel
def _outline(angles: np.ndarray, ranges: np.ndarray, cloud: np.ndarray) -> int:
    """Fill in the cloud of returns that come in the order of their angles. Return its size."""
    size, members, first_x, first_y = 0, 0, math.inf, math.inf
    for beam in range(len(ranges)):
        x, y = ranges[beam] * math.cos(angles[beam]), ranges[beam] * math.sin(angles[beam])
        if (x - first_x) ** 2 + (y - first_y) ** 2 > SPACING**2:
            size, members, first_x, first_y = size + 1, 0, x, y
        members += 1
        cloud[size - 1, 0] += (x - cloud[size - 1, 0]) / members
        cloud[size - 1, 1] += (y - cloud[size - 1, 1]) / members
    for point in range(size):
        x, y = cloud[point, 0], cloud[point, 1]
        widest = SUPPORT + 0.15 * math.hypot(x, y)
        count, sum_x, sum_y, xx, xy, yy = 1, 0.0, 0.0, 0.0, 0.0, 0.0
        for way in range(-1, 2, 2):
            other = point + way
            while 0 <= other < size:
                across, up = cloud[other, 0] - x, cloud[other, 1] - y
                if across**2 + up**2 > (widest if other == point + way else SUPPORT) ** 2:
                    break
                count, sum_x, sum_y = count + 1, sum_x + across, sum_y + up
                xx, xy, yy, other = xx + across**2, xy + across * up, yy + up**2, other + way
        xx, xy, yy = xx - sum_x**2 / count, xy - sum_x * sum_y / count, yy - sum_y**2 / count
        spread = math.hypot((xx - yy) / 2, xy)
        thin, long = (xx + yy) / 2 - spread, (xx + yy) / 2 + spread
        if count >= 3 and thin < min(count * ROUGHNESS**2, 0.1 * long):
            along = math.atan2(2 * xy, xx - yy) / 2
            facing = 1.0 if x * math.sin(along) > y * math.cos(along) else -1.0
            cloud[point, 2], cloud[point, 3] = -facing * math.sin(along), facing * math.cos(along)
    return size


@kernel
def _index(cloud: np.ndarray, nearest: np.ndarray, averaged: np.ndarray, members: np.ndarray) -> int:
    """Fill in a Surface, and return the size of its cloud."""
    mask, size = len(nearest) - 1, 0
    for point in range(len(cloud)):
        x, y, normal_x, normal_y = cloud[point, 0], cloud[point, 1], cloud[point, 2], cloud[point, 3]
        row, col = math.floor(y / CELL) & mask, math.floor(x / CELL) & mask
        slot = nearest[row, col]
        if (
            slot < 0
            or abs(averaged[slot, 0] - x) + abs(averaged[slot, 1] - y) > 2 * CELL
            or averaged[slot, 2] * normal_x + averaged[slot, 3] * normal_y < 0
        ):
            slot = nearest[row, col] = size
            size += 1
        members[slot] += 1
        for part in range(4):
            averaged[slot, part] += (cloud[point, part] - averaged[slot, part]) / members[slot]
    for slot in range(size):
        norm = math.hypot(averaged[slot, 2], averaged[slot, 3])
        scale = 1 / norm if norm > 0.4 else 0.0  # Most of the scans must have seen a line here.
        averaged[slot, 2] *= scale
        averaged[slot, 3] *= scale
        x, y = averaged[slot, 0], averaged[slot, 1]
        for row in range(math.floor(y / CELL) - REACH, math.floor(y / CELL) + REACH + 1):
            for col in range(math.floor(x / CELL) - REACH, math.floor(x / CELL) + REACH + 1):
                centre_x, centre_y = (col + 0.5) * CELL, (row + 0.5) * CELL
                rival = nearest[row & mask, col & mask]
                if (
                    rival < 0
                    or (x - centre_x) ** 2 + (y - centre_y) ** 2
                    < (averaged[rival, 0] - centre_x) ** 2 + (averaged[rival, 1] - centre_y) ** 2
                ):
                    nearest[row & mask, col & mask] = slot
    return size
