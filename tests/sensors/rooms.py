"""Small scenes with known answers."""

import math
from pathlib import Path

import numpy as np

from sensors import Scan

CASES = Path(__file__).with_name("cases")
HALF_CIRCLE = np.radians(np.arange(-90, 90))
ROOM = (-2.013, 3.021, -1.517, 2.528)


def room_ranges(x, y, headings, room=ROOM):
    left, right, bottom, top = room
    run, rise = np.cos(headings), np.sin(headings)
    with np.errstate(divide="ignore"):
        across = np.abs(np.where(run > 0, right - x, x - left) / run)
        return np.minimum(across, np.abs(np.where(rise > 0, top - y, y - bottom) / rise))


def room_scans(count=12, seed=0):
    """From along a curve inside ROOM."""
    rng = np.random.default_rng(seed)
    poses = [(math.cos(i / 4) + 0.31, math.sin(i / 4) + 0.42, rng.uniform(-3, 3)) for i in range(count)]
    return [Scan(x, y, yaw, HALF_CIRCLE, room_ranges(x, y, yaw + HALF_CIRCLE)) for x, y, yaw in poses]


def flaser(scan):
    pose = f"{scan.x:.4f} {scan.y:.4f} {scan.yaw:.5f}"
    ranges = " ".join(f"{value:.2f}" for value in scan.ranges)
    return f"FLASER {len(scan.ranges)} {ranges} {pose} {pose} 1.5 robot 1.5\n"


def ray(reading, range_max=math.inf, x=0.025, y=0.025, yaw=0.0):
    return Scan(x, y, yaw, [0.0], [reading], range_max)


def walls(grid):
    frame = grid.to_frame()
    return frame[frame.state == "wall"]


def off_the_walls(grid, room=ROOM):
    """How far the worst cell that is called wall lies from the room's own."""
    found = walls(grid)
    assert len(found) > 50
    gaps = np.abs(np.column_stack([found.x, found.x, found.y, found.y]) - room)
    return gaps.min(axis=1).max()
