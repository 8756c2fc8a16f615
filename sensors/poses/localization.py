"""What `locate` found, as a frame, a picture and an animation."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from battlebayes.belief import Particles
from battlebayes.support.animation import write_gif
from battlebayes.support.errors import whole_number
from battlebayes.support.files import PathLike
from sensors.mapping.cells import CellMap
from sensors.poses.geometry import length
from sensors.poses.trajectory import PATH_COLOUR, Trajectory

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from PIL.Image import Image

SURE, FITTING, CROSSING = 0.5, 0.5, 1 / 3
"""The robot is found while the belief is this many metres wide at most, this share of the returns lies on
walls, and for each of those at most this many beams pass through one, as they may through glass or a door."""
STRETCH = 15
"""The last two must hold for most of this many updates. A few scans can fit a corner of any building."""
BELIEF_COLOUR, RETURN_COLOUR = "#0072b2", "#009e73"
FRAME_MILLISECONDS = 200


class Snapshot(NamedTuple):
    scan: int
    samples: np.ndarray
    """The x and y of some particles, of equal weight."""
    returns: np.ndarray


@dataclass(eq=False, repr=False)
class Localization:
    """What `locate` returns: the robot's way through a map."""

    trajectory: Trajectory
    belief: Particles
    """About the sensor's x, y and yaw, at the last scan that it took in."""
    cells: CellMap
    """The three-valued map."""
    snapshots: list[Snapshot]
    """Some particles and returns at each scan that the belief took in."""
    fits: np.ndarray
    """At each snapshot, the share of the returns that lie on the map's walls."""
    crossings: np.ndarray
    """At each snapshot, the share of the beams that pass through a wall of the map."""
    notes: list[str]
    """What was assumed and found, in words."""

    def to_frame(self) -> pd.DataFrame:
        """For each scan, `t, x, y, yaw` and the belief's deviation around them, `spread, yaw_spread`.

        Lengths are metres, and angles radians.
        """
        return self.trajectory.to_frame()

    def summary(self) -> str:
        """Where the robot ended, and for how much of the log that is sure."""
        scans = [each.scan for each in self.snapshots]
        spreads = length(self.trajectory.deviations[scans])
        fitting = (self.fits >= FITTING) & (self.crossings <= CROSSING * self.fits)
        found = (spreads <= SURE) & median_filter(fitting, STRETCH, mode="mirror")
        share = np.diff([*scans, len(self.trajectory)]) @ found / len(self.trajectory)
        x, y, yaw = self.trajectory.poses[-1]
        end = f"{x:,.2f}, {y:,.2f}, yaw {np.degrees(yaw):.0f} degrees, give or take {spreads[-1]:.2f} m"
        if not found[-5:].any():
            verdict = f"It is lost at the end, and may be outside this map. The best guess is {end}."
        elif share < 0.5:
            verdict = f"The log may be of another place than this map. The best guess at its end is {end}."
        else:
            verdict = f"It ends at {end}."
        return (
            f"Found the robot at {share:.0%} of {len(self.trajectory):,} scans; "
            f"{self.fits.mean():.0%} of the returns lie on the map's walls, "
            f"and {self.crossings.mean():.0%} of the beams pass through one.\n"
        ) + verdict

    def plot(self, ax: Axes | None = None) -> Axes:
        """The map, the path, and the last particles and returns."""
        from sensors.mapping.drawing import draw_cells

        ax = self.trajectory.plot(draw_cells(self.cells, ax))
        ax.plot(*self.snapshots[-1].returns.T, ".", color=RETURN_COLOUR, markersize=2, label="last returns")
        ax.plot(*self.snapshots[-1].samples.T, ".", color=BELIEF_COLOUR, markersize=5, label="last belief")
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
        return ax

    def animate(self, path: PathLike, frames: int = 60) -> None:
        """Save the belief as a GIF. It lingers where the belief is wide."""
        write_gif(self._frames(whole_number("frames", frames, 2, 1000)), path, FRAME_MILLISECONDS)

    def _frames(self, count: int) -> Iterator[Image]:
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure
        from PIL import Image

        from sensors.mapping.drawing import draw_cells

        height, width = self.cells.states.shape
        figure = Figure(figsize=(7, np.clip(6.5 * height / width, 2, 7) + 0.8), dpi=80, layout="constrained")
        canvas, ax = FigureCanvasAgg(figure), draw_cells(self.cells, figure.add_subplot())
        styles = (PATH_COLOUR, 1), (RETURN_COLOUR, 3), (BELIEF_COLOUR, 6)
        path, returns, samples = (
            ax.plot([], [], ".", color=colour, ms=size, animated=True)[0] for colour, size in styles
        )
        title = ax.set_title("scan", animated=True)
        canvas.draw()
        background = canvas.copy_from_bbox(figure.bbox)
        spreads = length(self.trajectory.deviations[[each.scan for each in self.snapshots]])
        interest = np.cumsum(np.where(spreads > SURE, 10, 1))
        for number in np.unique(interest.searchsorted(np.linspace(interest[0], interest[-1], count))):
            snapshot = self.snapshots[number]
            path.set_data(*self.trajectory.poses[: snapshot.scan + 1, :2].T)
            returns.set_data(*snapshot.returns.T)
            samples.set_data(*snapshot.samples.T)
            title.set_text(f"scan {snapshot.scan + 1:,}: spread {spreads[number]:.2f} m")
            canvas.restore_region(background)
            for artist in (path, returns, samples, title):
                ax.draw_artist(artist)
            yield Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

    def __repr__(self) -> str:
        return f"<Localization: {len(self.trajectory):,} poses>"
