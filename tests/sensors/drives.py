"""Simulated drives through the sample office, whose true poses are known."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from sensors import Scan, World, read_log
from sensors.poses.geometry import compose, length, relative

DATA = Path(__file__).parents[2] / "data" / "mapping"
OFFICE = World.load(DATA / "office.txt")
ANGLES = np.radians(np.arange(-120, 121, 2.0))


@cache
def true_poses():
    """The sample log's, with two more between each pair."""
    poses = np.array([scan.pose for scan in read_log(DATA / "office.log.gz")])
    poses[:, 2] = np.unwrap(poses[:, 2])
    steps = np.arange(0, len(poses) - 1, 1 / 3)
    poses = np.column_stack([np.interp(steps, np.arange(len(poses)), column) for column in poses.T])
    return poses[[OFFICE.is_free(x, y) for x, y, _ in poses]]


@cache
def true_scans(seed=0):
    rng = np.random.default_rng(seed)
    return [
        Scan(x, y, yaw, ANGLES, rng.normal(OFFICE.distances(x, y, yaw + ANGLES), 0.01), 8, time=number / 5)
        for number, (x, y, yaw) in enumerate(true_poses())
    ]


def at(scans, poses):
    return [replace(scan, x=x, y=y, yaw=yaw) for scan, (x, y, yaw) in zip(scans, poses, strict=True)]


def with_odometry(scans, spoil=lambda steps: steps, seed=0):
    """Wheels that measure 5% too much, veer to the left, and slip."""
    poses = np.array([scan.pose for scan in scans])
    steps = relative(poses[:-1], poses[1:]) * 1.05 + (0, 0, 0.005)
    for number, step in enumerate(spoil(np.random.default_rng(seed).normal(steps, 0.005))):
        poses[number + 1] = compose(poses[number], step)
    return at(scans, poses)


def misses(poses, scans):
    """How far each pose lies from that of its scan."""
    return length(poses - [scan.pose for scan in scans])
