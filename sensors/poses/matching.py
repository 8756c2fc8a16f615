"""Scan matching: the pose at which a cloud lies on a surface, by point-to-line iterative closest points."""

import math
from typing import NamedTuple

import numpy as np

from battlebayes.support.compiled import kernel
from sensors.poses.clouds import ALIKE, CELL, Surface

COARSE, FINE = 0.3, 0.05
"""In metres. Points beyond this scale count less and less. It shrinks from one to the other."""
SHRINKING = 0.7
MAX_ITERATIONS = 30
LONE_WEIGHT, LONE_REACH = 0.2, 0.25
"""A point on no line pulls both ways, but weakly and from nearby, since no two scans hit the same spot."""
LOOSE = np.array([1.0, 1.0, 0.5])
"""Standard deviations of a guess that only keeps a match from sliding along a corridor."""
NORMAL_NOISE = 0.004
"""The variance of a normal's direction. That much of the information along a wall is only noise."""


class Match(NamedTuple):
    pose: np.ndarray
    fitting: float
    """How many points lie on the surface. One that is a little off counts in part."""
    curvature: np.ndarray
    """Of the cost at that pose, without the guess."""

    @property
    def information(self) -> np.ndarray:
        """The inverse covariance of the pose, which is singular in a bare corridor."""
        return informative(self.curvature)


def informative(curvature: np.ndarray) -> np.ndarray:
    """Curvatures, one or a stack, less what noisy normals add to them."""
    noise = NORMAL_NOISE * (curvature[..., 0, 0] + curvature[..., 1, 1])
    values, vectors = np.linalg.eigh(curvature - np.multiply.outer(noise, np.diag([1.0, 1.0, 0.0])))
    return (vectors * np.maximum(values, 0)[..., None, :]) @ np.swapaxes(vectors, -1, -2)


def match(
    surface: Surface,
    cloud: np.ndarray,
    guess: np.ndarray,
    deviation: np.ndarray = LOOSE,
    scale: float = COARSE,
) -> Match:
    """The most probable pose near a guess, whose x, y and yaw have these standard deviations."""
    pose, curvature = np.array(guess, float), np.zeros((3, 3))
    return Match(pose, _descend(*surface, cloud, pose, deviation, scale, curvature), curvature)


@kernel
def _descend(
    target: np.ndarray,
    nearest: np.ndarray,
    cloud: np.ndarray,
    pose: np.ndarray,
    deviation: np.ndarray,
    scale: float,
    curvature: np.ndarray,
) -> float:
    """Gauss-Newton steps under Geman and McClure's loss. Moves `pose`, and returns how many points fit."""
    mask, guess_x, guess_y, guess_yaw = len(nearest) - 1, pose[0], pose[1], pose[2]
    fitting = 0.0
    for _ in range(MAX_ITERATIONS):
        cos, sin = math.cos(pose[2]), math.sin(pose[2])
        xx = xy = xt = yy = yt = tt = pull_x = pull_y = pull_t = fitting = 0.0
        for point in range(len(cloud)):
            arm_x = cos * cloud[point, 0] - sin * cloud[point, 1]
            arm_y = sin * cloud[point, 0] + cos * cloud[point, 1]
            x, y = pose[0] + arm_x, pose[1] + arm_y
            other = nearest[math.floor(y / CELL) & mask, math.floor(x / CELL) & mask]
            if other < 0:
                continue
            off_x, off_y = x - target[other, 0], y - target[other, 1]
            own_x = cos * cloud[point, 2] - sin * cloud[point, 3]
            own_y = sin * cloud[point, 2] + cos * cloud[point, 3]
            normal_x, normal_y, apart = target[other, 2], target[other, 3], off_x**2 + off_y**2
            cosine = own_x * normal_x + own_y * normal_y
            on_line = normal_x != 0 or normal_y != 0
            if apart > (1.0 if cosine else max(LONE_REACH, scale) ** 2) or (cosine and cosine < ALIKE):
                continue
            normal_x, normal_y = normal_x + own_x, normal_y + own_y
            lone = not (on_line or own_x != 0 or own_y != 0)
            for axis in range(1 + lone):
                if lone:
                    normal_x, normal_y = 1.0 - axis, float(axis)
                norm = 1 / math.sqrt(normal_x**2 + normal_y**2)
                along_x, along_y = normal_x * norm, normal_y * norm
                error, lever = along_x * off_x + along_y * off_y, along_y * arm_x - along_x * arm_y
                closeness = 1 / (1 + (apart / 2 if lone else error**2) / scale**2)
                weight = (LONE_WEIGHT if lone else 1.0) * (2 * closeness / scale) ** 2
                fitting += closeness / (1 + lone)
                xx, yy, tt = xx + weight * along_x**2, yy + weight * along_y**2, tt + weight * lever**2
                xy += weight * along_x * along_y
                xt, yt = xt + weight * along_x * lever, yt + weight * along_y * lever
                pull_x, pull_y = pull_x - weight * error * along_x, pull_y - weight * error * along_y
                pull_t -= weight * error * lever
        curvature[0, 0], curvature[1, 1], curvature[2, 2] = xx, yy, tt
        curvature[0, 1] = curvature[1, 0] = xy
        curvature[0, 2] = curvature[2, 0] = xt
        curvature[1, 2] = curvature[2, 1] = yt
        xx, pull_x = xx + deviation[0] ** -2, pull_x + (guess_x - pose[0]) / deviation[0] ** 2
        yy, pull_y = yy + deviation[1] ** -2, pull_y + (guess_y - pose[1]) / deviation[1] ** 2
        tt, pull_t = tt + deviation[2] ** -2, pull_t + (guess_yaw - pose[2]) / deviation[2] ** 2
        # Gaussian elimination, since LAPACK would take longer to compile than all the rest.
        yy, yt, pull_y = yy - xy * xy / xx, yt - xy * xt / xx, pull_y - xy * pull_x / xx
        turn = (pull_t - xt * pull_x / xx - yt * pull_y / yy) / (tt - xt * xt / xx - yt * yt / yy)
        up = (pull_y - yt * turn) / yy
        across = (pull_x - xy * up - xt * turn) / xx
        pose[0], pose[1], pose[2] = pose[0] + across, pose[1] + up, pose[2] + turn
        if scale <= FINE and abs(across) + abs(up) + 5 * abs(turn) < 5e-4:
            break
        scale = max(SHRINKING * scale, FINE)
    return fitting
