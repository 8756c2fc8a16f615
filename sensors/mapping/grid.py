"""The occupancy grid."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from battlebayes.belief import Counts
from battlebayes.support.errors import InputError
from battlebayes.support.files import PathLike
from battlebayes.support.progress import Progress
from sensors.checks import cell_size
from sensors.mapping import cones, rosmap, storage
from sensors.mapping.cells import FREE, STATE_NAMES, UNKNOWN, WALL, Box, CellMap, cell_of
from sensors.mapping.model import DROPOUT, HALO, UNSEEN, WALL_THRESHOLD, SensorModel
from sensors.mapping.tally import Tally
from sensors.mapping.tracing import HITS, NEAR, PASSES, SILENT
from sensors.scan import Scan

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

BATCH_RAYS = 64_000
ROS_MAP_SCANS = 5
"""A cell of a loaded ROS map weighs as much as this many scans."""


class Patch(NamedTuple):
    """The observed cells of a box."""

    cols: np.ndarray
    rows: np.ndarray
    evidence: np.ndarray
    """Indexed [channel, cell]."""
    counts: Counts
    probability: np.ndarray

    @property
    def states(self) -> np.ndarray:
        walls = (self.evidence[HITS] > 0) & (self.probability > WALL_THRESHOLD)
        return np.where(walls, WALL, FREE).astype(np.uint8)

    @property
    def deviation(self) -> np.ndarray:
        return self.counts.deviation()[:, 0]


class OccupancyGrid:
    """For each cell, a posterior over the chance that a ray which enters it stops there.

    The grid grows as needed. Cell edges lie on multiples of the `resolution`, so at 0.05, x = -0.02 is in
    the cell centred on -0.025. A scan counts once in a cell: as a hit if any of its beams ended there, and
    otherwise as a pass.

    >>> grid = OccupancyGrid(resolution=0.5).add(Scan(0.25, 0.25, 0, angles=[0], ranges=[1.0]))
    >>> grid.to_frame()[["x", "y", "state"]]
          x     y state
    0  0.25  0.25  free
    1  0.75  0.25  free
    2  1.25  0.25  wall
    """

    def __init__(self, resolution: float = 0.05, sensor: SensorModel | None = None) -> None:
        self.resolution = cell_size(resolution)
        self.sensor = sensor or SensorModel()
        self.notes: list[str] = []
        """What was assumed in loading it, in words."""
        self.seed: int | None = None
        """Of the simulated run that made it, if one did."""
        self._tally = Tally()
        self._cones: list[Scan] = []
        self._cone_readings = 0

    @property
    def tally(self) -> Tally:
        """The counts. Cones and beams with no return are judged only now, when the most walls are known."""
        self._settle()
        return self._tally

    def _settle(self) -> None:
        if self._cones:
            waiting, self._cones, self._cone_readings = self._cones, [], 0
            scans, blur = self._tally.scans, self.sensor.blur(self.resolution)
            for batch in _batches(cones.narrowed(waiting, self.resolution)):
                self._tally.trace(batch, self.resolution, blur, confirmed=True)
            for batch in _batches(cones.silent(scan, self.resolution) for scan in waiting):
                self._tally.trace(batch, self.resolution, blur, confirmed=False)
            self._tally.scans = scans + len(waiting)
        self._tally.settle(self.sensor.dropout)

    @property
    def dropout(self) -> float:
        """The chance that a beam which meets a wall does not return: as stated, or else as learned."""
        if self.sensor.dropout is not None:
            return self.sensor.dropout
        seen = DROPOUT.add([self.tally.swallowed, self.tally.returned])
        return min(float(seen.predict().probability[0]), 0.99)

    @property
    def scans(self) -> int:
        """How many have been added."""
        return self._tally.scans + len(self._cones)

    @property
    def box(self) -> Box:
        """The cells that the arrays cover."""
        return self.tally.box or Box(0, 0, 0, 0)

    @property
    def origin(self) -> tuple[float, float]:
        """The outer corner of the arrays' first cell, which has the least x and y."""
        return self.box.left * self.resolution, self.box.bottom * self.resolution

    def add(
        self, scans: Scan | Iterable[Scan], progress: Progress | None = None, *, confirmed: bool = False
    ) -> OccupancyGrid:
        """Count a scan or a stream of them at their given poses, and return this grid.

        A beam with no return clears as far as it probably got. If it is `confirmed`, as by asking twice,
        it clears its whole range. An error keeps the scans before it.
        """
        scans = [scans] if isinstance(scans, Scan) else scans
        before = self.scans
        for batch in _batches(scans):
            if thin := [scan for scan in batch if not scan.cone]:
                self._tally.trace(thin, self.resolution, self.sensor.blur(self.resolution), confirmed)
            for scan in (scan for scan in batch if scan.cone):
                self._cones.append(scan)
                self._cone_readings += len(scan.ranges)
                if self._cone_readings > cones.MAX_READINGS:
                    self._settle()
            if self._tally.overdue:
                self._settle()
            if progress and isinstance(scans, Sized):
                progress(self.scans - before, len(scans))
        return self

    def merge(self, *others: OccupancyGrid) -> OccupancyGrid:
        """A new grid with the scans of all, and this one's sensor model. They must share a frame."""
        merged = OccupancyGrid(self.resolution, self.sensor)
        for grid in (self, *others):
            self.check_resolution(grid)
            merged.tally.add(grid.tally)
        return merged

    def check_resolution(self, other: OccupancyGrid) -> None:
        if not math.isclose(other.resolution, self.resolution, rel_tol=1e-7):
            raise InputError(f"cannot merge maps of resolution {self.resolution:g} and {other.resolution:g}")

    def moved(self, pose: ArrayLike) -> OccupancyGrid:
        """A copy in another frame, in which this one's origin has that x, y and yaw. No wall is lost."""
        x, y, yaw = np.asarray(pose, float)
        if not (x or y or yaw):
            return self.merge()
        grid = OccupancyGrid(self.resolution, self.sensor)
        grid._tally = self.tally.moved(complex(x, y) / self.resolution, complex(math.cos(yaw), math.sin(yaw)))
        return grid

    def resampled(self, resolution: float) -> OccupancyGrid:
        """A copy. At another resolution only the three values carry over."""
        if math.isclose(cell_size(resolution), self.resolution, rel_tol=1e-7):
            return self.merge()
        states = self.cell_map().over(self.box)
        return self.from_cell_map(rosmap.resample(states, (*self.origin, 0), self.resolution, resolution))

    def patch(self, box: Box) -> Patch:
        """The posterior in one box. Its cost follows the box, not the map."""
        outer = box.grown(HALO)
        window = self.tally.window(outer)
        chosen = np.zeros(outer.shape, bool)
        chosen[box.within(outer)] = window[:NEAR, *box.within(outer)].any(axis=0)
        rows, cols = chosen.nonzero()
        evidence = np.array([channel[chosen] for channel in window])
        sensor = replace(self.sensor, dropout=self.dropout) if window[SILENT].any() else self.sensor
        counts = sensor.counts(evidence, *sensor.features(window, chosen), self.resolution)
        return Patch(
            cols + outer.left, rows + outer.bottom, evidence, counts, counts.predict().probability[:, 0]
        )

    def patches(self) -> Iterator[Patch]:
        """The whole posterior, a piece at a time."""
        return map(self.patch, self.tally.blocks())

    @property
    def probability(self) -> np.ndarray:
        """Indexed [row, col] from `origin`, with y rising by row. A cell never seen has a half."""
        return self._array(lambda patch: patch.probability, UNSEEN.predict().probability[0])

    @property
    def deviation(self) -> np.ndarray:
        """The standard deviation of `probability`: 0.44 where never seen, small where seen both ways."""
        return self._array(lambda patch: patch.deviation, UNSEEN.deviation()[0])

    def _array(self, values: Callable[[Patch], np.ndarray], unseen: float) -> np.ndarray:
        array = np.full(self.box.shape, unseen, np.float32)
        for patch in self.patches():
            array[patch.rows - self.box.bottom, patch.cols - self.box.left] = values(patch)
        return array

    def at(self, x: float, y: float) -> Counts:
        """The posterior of the cell that holds a point, as counts of "stops" and "passes"."""
        col, row = cell_of([x, y], self.resolution).tolist()
        counts = self.patch(Box(col, row, col + 1, row + 1)).counts
        if not len(counts.observed):
            return UNSEEN
        base = UNSEEN.base.condition(counts.base.log_probability[0])
        return Counts(base, counts.strength[0], counts.observed[0])

    def cell_map(self) -> CellMap:
        """The three-valued map. A cell is a wall if it has a hit and a probability over 0.27.

        Other observed cells are free. Those that only beams with no return have crossed must join other free
        space: behind a wall they stay unknown, since the wall swallowed the beam.
        """
        box = self.box
        states, unconfirmed = np.zeros(box.shape, np.uint8), np.zeros(box.shape, bool)
        for patch in self.patches():
            place = patch.rows - box.bottom, patch.cols - box.left
            states[place], unconfirmed[place] = patch.states, ~patch.evidence[:SILENT].any(axis=0)
        if unconfirmed.any():
            regions, count = ndimage.label(states == FREE)
            joined = np.zeros(count + 1, bool)
            joined[regions[~unconfirmed & (states == FREE)]] = True
            states[unconfirmed] = np.where(joined[regions[unconfirmed]], FREE, UNKNOWN)
        return CellMap(states, box, self.resolution).trimmed()

    def to_frame(self) -> pd.DataFrame:
        """For each observed cell: `x, y` of its centre, `probability, deviation, hits, passes, state`."""
        import pandas as pd

        parts: list[ArrayLike] = [np.zeros((6, 0))]
        for patch in self.patches():
            hits, passes = patch.evidence[HITS], patch.evidence[PASSES] + patch.evidence[SILENT]
            parts.append([patch.cols, patch.rows, patch.probability, patch.deviation, hits, passes])
        table = np.concatenate(parts, axis=1)
        cols, rows, probability, deviation, hits, passes = table[:, np.lexsort(table[:2])]
        box = self.box
        states = self.cell_map().over(box)[rows.astype(int) - box.bottom, cols.astype(int) - box.left]
        return pd.DataFrame(
            {
                "x": ((cols + 0.5) * self.resolution).round(9),
                "y": ((rows + 0.5) * self.resolution).round(9),
                "probability": probability,
                "deviation": deviation,
                "hits": hits.astype(int),
                "passes": passes.astype(int),
                "state": pd.Categorical.from_codes(states, STATE_NAMES),
            }
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """The probability of each observed cell."""
        from sensors.mapping.drawing import draw_probability

        pieces = ((patch.cols, patch.rows, patch.probability) for patch in self.patches())
        ax = draw_probability(pieces, self.box, self.resolution, ax)
        ax.set_title(f"{self.scans:,} scans, cells of {self.resolution:g}")
        return ax

    def save(self, path: PathLike) -> None:
        """A `.yaml` name gets a ROS map, with a `.pgm` beside it. Any other gets the full posterior."""
        if rosmap.is_ros_map(path):
            rosmap.write(path, self.cell_map())
        else:
            storage.write(Path(path), self.tally, self.resolution, self.sensor, self.seed)

    @classmethod
    def load(cls, path: PathLike, resolution: float | None = None) -> OccupancyGrid:
        """A saved posterior or a ROS map. `resolution` resamples it.

        A ROS map or a resampled posterior holds only three values, and each cell weighs as five scans.
        """
        if rosmap.is_ros_map(path):
            cells, notes = rosmap.read(path, resolution)
            grid = cls.from_cell_map(cells)
            grid.notes = notes
            return grid
        tally, saved_resolution, sensor, seed = storage.read(Path(path))
        grid = cls(saved_resolution, sensor)
        grid._tally, grid.seed = tally, seed
        return grid if resolution is None else grid.resampled(resolution)

    @classmethod
    def from_cell_map(cls, cells: CellMap) -> OccupancyGrid:
        grid = cls(cells.resolution)
        grid.tally.rebuilt = True
        rows, cols = cells.states.nonzero()
        evidence = np.zeros((WALL + 1, NEAR + 1), np.float32)
        evidence[FREE, PASSES] = evidence[WALL, HITS] = evidence[WALL, NEAR] = ROS_MAP_SCANS
        grid.tally.add_cells(
            cols + cells.box.left, rows + cells.box.bottom, evidence[cells.states[rows, cols]]
        )
        return grid

    def __repr__(self) -> str:
        height, width = self.box.shape
        return f"<OccupancyGrid: {width} x {height} cells of {self.resolution:g}, {self.scans} scans>"


def _batches(scans: Iterable[Scan]) -> Iterator[list[Scan]]:
    batch: list[Scan] = []
    rays = 0
    try:
        for scan in scans:
            if not isinstance(scan, Scan):
                raise InputError(f"expected scans, as from read_log(path), not {type(scan).__name__}")
            batch.append(scan)
            rays += len(scan.ranges) + 1
            if rays >= BATCH_RAYS:
                yield batch
                batch, rays = [], 0
    except InputError:
        if batch:
            yield batch
        raise
    if batch:
        yield batch
