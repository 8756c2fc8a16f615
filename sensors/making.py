"""`make_map`: from logs and saved maps to one map, with poses corrected and frames aligned."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from battlebayes.support.errors import InputError, located, one_of
from battlebayes.support.progress import Progress
from battlebayes.support.tables import Table, is_file
from sensors.logs.log import TRANSCRIPT, Log, read_even_without_poses
from sensors.mapping import scores
from sensors.mapping.cells import CellMap
from sensors.mapping.grid import OccupancyGrid
from sensors.mapping.storage import is_saved_map
from sensors.poses.agreement import conflicts
from sensors.poses.aligning import align
from sensors.poses.correcting import CHOICES, correct_poses
from sensors.poses.geometry import ORIGIN, compose
from sensors.poses.trajectory import Trajectory
from sensors.scan import Scan

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

CELL, TRANSCRIPT_CELL = 0.05, 16.0
"""Quagent worlds measure in units of about an inch."""
CAUSES = "things may have moved, the beams may have met the ground, or the poses may be wrong"
HELD_RAYS = 8_000_000
"""A log of up to this many is held in memory, and not read again for each pass over it."""


@dataclass(eq=False, repr=False)
class Mapping:
    """What `make_map` returns: a map, and how it came about."""

    grid: OccupancyGrid
    cells: CellMap
    """The three-valued map."""
    trajectory: Trajectory
    """Of all the logs, one after the other."""
    holdout: scores.Holdout | None = None
    """The held-out scores, if they were asked for."""
    notes: list[str] = field(default_factory=list)
    """What was read, assumed and found, in words."""

    def to_frame(self) -> pd.DataFrame:
        """The grid's observed cells."""
        return self.grid.to_frame()

    def plot(self, ax: Axes | None = None) -> Axes:
        """The grid's probabilities, with the trajectory as a line."""
        return self.trajectory.plot(self.grid.plot(ax))

    def __repr__(self) -> str:
        return f"<Mapping: {self.grid!r}>"


@dataclass
class _Source:
    """A log, and the poses that its scans get."""

    log: Log
    scans: Iterable[Scan]
    trajectory: Trajectory
    notes: list[str]

    def placed(self, chosen: np.ndarray | None = None, progress: Progress | None = None) -> Iterator[Scan]:
        placed = self.trajectory.place(self.scans)
        for count, scan in enumerate(placed if chosen is None else compress(placed, chosen), start=1):
            yield scan
            if progress:
                progress(count, len(self.trajectory))


def make_map(
    logs: Table | Sequence[Table],
    *,
    resolution: float | None = None,
    poses: str = "auto",
    holdout: bool = False,
    noise: float | None = None,
    dropout: float | None = None,
    spurious: float | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Mapping:
    """Map logs and merge saved maps, as the command `map` does.

    `poses` is "auto", "given" or "correct", as for `correct_poses`. Unless it is "given", each log or map
    must also `align` with those before it, the saved maps first. `resolution` is a saved map's by default,
    or else 0.05, or 16 for transcripts. `holdout` also scores the map on every fifth scan. `noise`, `dropout`
    and `spurious` are those of `SensorModel`, and further options, such as `topic`, go to `read_log`.
    """
    poses = one_of("choice of poses", poses, CHOICES)
    inputs: list[Any] = list(logs) if isinstance(logs, list | tuple) else [logs]
    names = [Path(each) for each in inputs if is_file(each) and is_saved_map(Path(each))]
    tables = [each for each in inputs if not (is_file(each) and is_saved_map(Path(each)))]
    if holdout and len(tables) != 1:
        raise InputError("--holdout needs exactly one log")
    saved = [OccupancyGrid.load(name, resolution) for name in names]
    cell = saved[0].resolution if saved and resolution is None else resolution
    sources = [_source(each, poses, reading, cell, progress) for each in tables]
    if cell is None:
        cell = TRANSCRIPT_CELL if all(each.log.kind == TRANSCRIPT for each in sources) else CELL
    grid = OccupancyGrid(cell, saved[0].sensor if saved else None)
    stated = {"noise": noise, "dropout": dropout, "spurious": spurious}
    grid.sensor = replace(grid.sensor, **{name: value for name, value in stated.items() if value is not None})

    notes = []
    for name, part in zip(names, saved, strict=True):
        with located(name):
            pose, note = align(grid, part) if poses != "given" else (ORIGIN, "")
            grid = grid.merge(part.moved(pose))
        notes += [f"{name}: {each}" for each in (*part.notes, note) if each]
    for source in sources:
        log = source.log
        # A transcript's poses are the world's own.
        _add(grid, source, poses != "given" and log.kind != TRANSCRIPT, progress)
        notes.append(f"{log.path}: a {log.kind} of {len(log):,} scans and {log.rays:,} rays")
        notes += [f"  {note}" for note in source.notes if note]
    if not grid.tally.box:
        raise InputError("the map is empty: no reading is a usable range. --range-max sets what is one")
    trajectory = Trajectory.joined([each.trajectory for each in sources])
    result = Mapping(grid, grid.cell_map(), trajectory, notes=notes)
    result.notes += _findings(result, sources, poses)
    if holdout:
        result.holdout = scores.holdout(sources[0].placed(progress=progress), cell, grid.sensor)
    return result


def _source(
    table: Table, poses: str, reading: dict[str, Any], cell: float | None, progress: Progress | None
) -> _Source:
    log, lack = read_even_without_poses(table, reading)
    if log.doubt and (cell is None or cell < 1):
        raise InputError(f"{log.path}: {log.doubt}")
    scans = list(log) if log.rays <= HELD_RAYS else log
    # Scan matching is set for metres, and a transcript's poses are exact.
    if log.doubt or log.kind == TRANSCRIPT or (reading.get("stationary") and poses == "auto"):
        poses = "given"
    trajectory = correct_poses(scans, poses, progress)
    if lack and not trajectory.corrected:
        raise lack
    notes = ["The log has no poses, so they were found from the scans alone."] if lack else trajectory.notes
    return _Source(log, scans, trajectory, [*log.notes, *notes])


def _add(grid: OccupancyGrid, source: _Source, aligning: bool, progress: Progress | None) -> None:
    """Each robot of a log may have a frame of its own."""
    robots = np.array([scan.robot for scan in source.scans])
    for number, robot in enumerate(dict.fromkeys(robots)):
        own, name = robots == robot, f"{robot}: " * (number > 0)
        if aligning and grid.tally.box:
            part = OccupancyGrid(grid.resolution, grid.sensor).add(source.placed(own))
            with located(source.log.path), located(robot * (number > 0)):
                pose, note = align(grid, part, presume_shared=number > 0)
            source.trajectory.poses[own] = compose(pose, source.trajectory.poses[own])
            source.notes.append(note and name + note)
        grid.add(source.placed(own, progress))


def _findings(result: Mapping, sources: list[_Source], poses: str) -> list[str]:
    grid, lines = result.grid, [result.cells.describe()]
    if grid.tally.swallowed and grid.sensor.dropout is None and grid.dropout > 0.001:
        lines.append(f"Dropout: {grid.dropout:.1%} of the beams that met a known wall did not return")
    if not grid.tally.rebuilt:
        share = scores.agreement(grid)
        lines.append(
            "Agreement: unknown, since no two scans meet at a return"
            if math.isnan(share)
            else f"Agreement: {share:.1%} (of the other scans through a return's cell, "
            "the share that ended there too)"
        )
    for source in sources:
        moved = np.ptp(source.trajectory.poses, axis=0).any()
        if moved and (places := conflicts(source.placed(), len(source.log), result.cells)):
            advice = "--poses correct may mend that" if poses == "given" else CAUSES
            where = f"{len(places):,} place{'s' * (len(places) > 1)}"
            lines.append(f"The scans disagree with the map at {where}; {advice}:")
            lines += [f"  near {scan.x:,.1f}, {scan.y:,.1f} ({scan.where})" for scan in places[:3]]
    return lines
