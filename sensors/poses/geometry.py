"""Rigid motions of the plane. A pose is x, y and yaw along the last axis of an array."""

import numpy as np
from numpy.typing import ArrayLike

ORIGIN = np.zeros(3)


def wrapped(angle: ArrayLike) -> np.ndarray:
    """From -pi up to pi."""
    return (np.asarray(angle) + np.pi) % (2 * np.pi) - np.pi


def compose(pose: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Where a step leads that is given in the frame of a pose.

    >>> compose(np.array([1, 0, np.pi / 2]), np.array([2, 0, 0])).round(2)
    array([1.  , 2.  , 1.57])
    """
    (x, y, yaw), (ahead, left, turn) = pose.T, step.T
    cos, sin = np.cos(yaw), np.sin(yaw)
    return np.array([x + cos * ahead - sin * left, y + sin * ahead + cos * left, wrapped(yaw + turn)]).T


def relative(pose: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The step from one pose to another, in the frame of the first."""
    east, north, turn = (other - pose).T
    cos, sin = np.cos(pose.T[2]), np.sin(pose.T[2])
    return np.array([cos * east + sin * north, cos * north - sin * east, wrapped(turn)]).T


def inverse(pose: np.ndarray) -> np.ndarray:
    return relative(pose, ORIGIN)


def length(step: np.ndarray) -> np.ndarray:
    return np.hypot(step[..., 0], step[..., 1])


def placed(cloud: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """A cloud's points and normals, taken from the frame of a pose to the frame which that pose is in."""
    turned = np.ascontiguousarray(cloud).view(complex) * complex(np.cos(pose[2]), np.sin(pose[2]))
    turned[:, 0] += complex(pose[0], pose[1])
    return turned.view(float)


def merged(clouds: list[np.ndarray], poses: np.ndarray) -> np.ndarray:
    """Several clouds, each placed at its pose."""
    sizes = [len(cloud) for cloud in clouds]
    turned = np.concatenate(clouds).view(complex) * np.exp(1j * poses[:, 2]).repeat(sizes)[:, None]
    turned[:, 0] += (poses[:, 0] + 1j * poses[:, 1]).repeat(sizes)
    return turned.view(float)
