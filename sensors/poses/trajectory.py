"""A trajectory: the sensor's pose at each scan of a log."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from sensors.poses.geometry import length, relative, wrapped
from sensors.scan import Scan

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

PATH_COLOUR = "#d55e00"


@dataclass(eq=False, repr=False)
class Trajectory:
    """The sensor's pose at each scan, in the order of the log."""

    times: np.ndarray
    """In the log's own seconds."""
    poses: np.ndarray
    """Rows of x, y and yaw, in metres and radians."""
    deviations: np.ndarray
    """The standard deviation of each, or NaN where the poses are the log's own."""
    sensors: np.ndarray
    """A number for each scan's sensor."""
    velocities: np.ndarray
    """In the sensor's frame, for undoing its motion during a sweep. Zero where that is not done."""
    corrected: bool = False
    """Whether these are other poses than the log's own."""
    notes: list[str] = field(default_factory=list)
    """What was found, in words."""

    @classmethod
    def given(cls, scans: Iterable[Scan]) -> Trajectory:
        """As the log has it."""
        numbers: dict[tuple[str, str], int] = {}
        rows = [
            (scan.time, scan.x, scan.y, scan.yaw, numbers.setdefault((scan.robot, scan.sensor), len(numbers)))
            for scan in scans
        ]
        table = np.array(rows, float).reshape(-1, 5)
        times, poses = np.where(np.isnan(table[:, 0]), np.arange(len(table)), table[:, 0]), table[:, 1:4]
        return cls(times, poses, np.full_like(poses, np.nan), table[:, 4].astype(int), np.zeros_like(poses))

    @classmethod
    def joined(cls, parts: list[Trajectory]) -> Trajectory:
        """One after the other."""
        parts = [cls.given([]), *parts]
        firsts = np.cumsum([0] + [part.sensors.max(initial=-1) + 1 for part in parts[:-1]])
        columns = [
            (part.times, part.poses, part.deviations, part.sensors + first, part.velocities)
            for part, first in zip(parts, firsts, strict=True)
        ]
        times, poses, deviations, sensors, moving = map(np.concatenate, zip(*columns, strict=True))
        return cls(times, poses, deviations, sensors, moving, any(part.corrected for part in parts))

    def __len__(self) -> int:
        return len(self.times)

    def place(self, scans: Iterable[Scan]) -> Iterator[Scan]:
        """The log's scans at these poses, ready for `OccupancyGrid.add`."""
        for scan, (x, y, yaw), velocity in zip(scans, self.poses.tolist(), self.velocities, strict=True):
            yield replace(deskewed(scan, velocity), x=x, y=y, yaw=yaw)

    def to_frame(self) -> pd.DataFrame:
        """Columns `t, x, y, yaw`, and the standard deviations of position and yaw, `spread, yaw_spread`.

        They are in the log's own seconds, metres and radians. The spreads of corrected poses are relative
        to the first pose, and those of poses kept as given are empty.
        """
        import pandas as pd

        x, y, yaw = self.poses.T
        spreads = {"spread": length(self.deviations), "yaw_spread": self.deviations[:, 2]}
        return pd.DataFrame({"t": self.times, "x": x, "y": y, "yaw": wrapped(yaw), **spreads})

    def plot(self, ax: Axes | None = None) -> Axes:
        """The path as a line, with a dot at its start and a gap at each leap."""
        from matplotlib import pyplot

        ax = ax or pyplot.subplots(layout="constrained")[1]
        for sensor in np.unique(self.sensors):
            path = self.poses[self.sensors == sensor, :2]
            steps = length(np.diff(path, axis=0))
            leaps = np.flatnonzero(steps > max(2, 5 * np.quantile(np.append(steps, 0), 0.95))) + 1
            label = None if sensor else "path"
            broken = np.insert(path, leaps, np.nan, axis=0)
            ax.plot(*broken.T, "-o", color=PATH_COLOUR, lw=0.8, ms=4, markevery=[0], label=label)
        ax.set(aspect="equal", xlabel="x", ylabel="y")
        return ax

    def __repr__(self) -> str:
        return f"<Trajectory: {len(self):,} poses, {'corrected' if self.corrected else 'as given'}>"


def deskewed(scan: Scan, velocity: np.ndarray) -> Scan:
    """As if every beam had been cast at the scan's own time, by a sensor that moves at this velocity."""
    if not (scan.duration and velocity.any()):
        return scan
    ahead, left, turn = velocity[:, None] * np.linspace(0, scan.duration, len(scan.ranges))
    returned, angles = scan.returned, scan.angles + turn
    ends = np.where(returned, scan.ranges, 0) * np.exp(1j * angles) + ahead + 1j * left
    ranges = np.where(returned, np.minimum(np.abs(ends), 0.999999 * scan.range_max), scan.ranges)
    return replace(scan, angles=np.where(returned, np.angle(ends), angles), ranges=ranges, duration=0.0)


def velocities(times: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """Of one sensor in its own frame, from the pose before each and the pose after."""
    numbers = np.arange(len(poses))
    before, after = np.maximum(numbers - 1, 0), np.minimum(numbers + 1, len(poses) - 1)
    seconds = times[after] - times[before]
    steps = relative(poses, poses[after]) - relative(poses, poses[before])
    return steps / np.where(seconds > 0, seconds, np.inf)[:, None]
