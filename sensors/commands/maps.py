"""`map`."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from battlebayes.cli import output
from battlebayes.cli.options import Csv
from battlebayes.support.errors import InputError

if TYPE_CHECKING:
    from sensors.mapping.cells import CellMap
    from sensors.mapping.grid import OccupancyGrid
    from sensors.mapping.scores import Holdout

Out = Annotated[
    Path | None,
    Option(metavar="NAME.yaml", help="Save a ROS map, with NAME.pgm and the full posterior, NAME.npz."),
]
Picture = Annotated[Path | None, Option(metavar="FILE", help="Also save a picture (.png, .svg or .pdf).")]
MAP_SUFFIXES = (".npz", ".yaml", ".yml")
TRANSCRIPT_CELL = 16.0
"""Quagent worlds measure in units of about an inch."""


def make_map(
    logs: Annotated[
        list[Path],
        Argument(
            metavar="LOG...",
            help="CARMEN logs, ROS bags, tables of rays, Quagent transcripts, or saved maps.",
        ),
    ],
    out: Out = None,
    resolution: Annotated[
        float | None,
        Option(
            metavar="M", help="A cell's side.", show_default="a saved map's; 16 for a transcript; else 0.05"
        ),
    ] = None,
    holdout: Annotated[
        bool, Option("--holdout", help="Also score the map on every fifth scan, held out.")
    ] = False,
    range_max: Annotated[
        float | None,
        Option(metavar="M", help="Readings from here up are no returns.", show_default="found in the log"),
    ] = None,
    noise: Annotated[
        float | None, Option(metavar="M", help="A range's standard deviation.", show_default="0.29 cells")
    ] = None,
    dropout: Annotated[
        float | None, Option(metavar="P", help="The chance that a wall returns nothing.", show_default="0.2")
    ] = None,
    spurious: Annotated[
        float | None, Option(metavar="P", help="The chance that an empty cell returns.", show_default="0.002")
    ] = None,
    topic: Annotated[str | None, Option(metavar="NAME", help="In a bag, only this laser's scans.")] = None,
    frame: Annotated[
        str | None, Option(metavar="NAME", help="In a bag, the frame to map in.", show_default="map, or odom")
    ] = None,
    stationary: Annotated[
        bool, Option("--stationary", help="In a bag, the laser stood still at the origin.")
    ] = False,
    plot: Picture = None,
    csv: Csv = None,
) -> None:
    """Build an occupancy map from logs of a range sensor."""
    import sensors

    saved = [path for path in logs if path.suffix.lower() in MAP_SUFFIXES and path.name != "metadata.yaml"]
    output.check_outputs([*map_files(out), csv], with_images(logs), plot)
    with output.progress("Reading"):
        first = sensors.OccupancyGrid.load(saved[0], resolution) if saved else None
        read = partial(sensors.read_log, range_max=range_max, topic=topic, frame=frame, stationary=stationary)
        opened = [read(path) for path in logs if path not in saved]
    if holdout and len(opened) != 1:
        raise InputError("--holdout needs exactly one log")
    others = [sensors.OccupancyGrid.load(path, resolution) for path in saved[1:]]
    # A ROS map, or one that was resampled, has made-up counts and no scans.
    measured = first is None or all(each.scans for each in (first, *others))
    if resolution is None:
        from_quagents = all(log.kind == "Quagent transcript" for log in opened)
        resolution = first.resolution if first else TRANSCRIPT_CELL if from_quagents else 0.05
    grid = first or sensors.OccupancyGrid(resolution)
    stated = {"noise": noise, "dropout": dropout, "spurious": spurious}
    grid.sensor = replace(grid.sensor, **{name: value for name, value in stated.items() if value is not None})
    grid = grid.merge(*others) if others else grid
    scored = None
    for log in opened:
        output.say(f"{log.path}: a {log.kind} of {len(log):,} scans and {log.rays:,} rays")
        for note in log.notes:
            output.say(f"  {note}")
        with output.progress("Mapping") as progress:
            if holdout:
                scored = sensors.holdout(log, resolution, grid.sensor, progress=progress)
                grid = grid.merge(scored.grid)
            else:
                grid.add(log, progress)
    if not grid.tally.box:
        raise InputError("the map is empty: no reading is a usable range. --range-max sets what is one")
    with output.progress("Finishing"):
        cells = grid.cell_map()
        lines = [describe(cells)]
        if measured:
            lines.append(_agreement(grid))
    output.say("\n".join(lines))
    if scored:
        _show_scores(scored)
    save_map(grid, cells, out)
    if csv:
        output.save_table(grid.to_frame(), csv)
    output.save_plot(grid.plot, plot)


def map_files(out: Path | None) -> list[Path]:
    """What `--out` writes."""
    if out is None:
        return []
    if out.suffix.lower() not in MAP_SUFFIXES:
        raise InputError(f"{out}: --out takes NAME.yaml, or NAME.npz for the posterior alone")
    return [out] if out.suffix.lower() == ".npz" else [out, out.with_suffix(".pgm"), out.with_suffix(".npz")]


def with_images(inputs: list[Path]) -> list[Path]:
    """Input files, and the images that the ROS maps among them name."""
    from sensors.mapping import rosmap

    maps = [path for path in inputs if rosmap.is_ros_map(path) and path.name != "metadata.yaml"]
    return inputs + [rosmap.image_of(path) for path in maps]


def save_map(grid: OccupancyGrid, cells: CellMap, out: Path | None) -> None:
    from sensors.mapping import rosmap

    if files := map_files(out):
        with output.progress("Saving"):
            if rosmap.is_ros_map(files[0]):
                rosmap.write(files[0], cells)
            grid.save(files[-1])
        output.say(f"Wrote {', '.join(map(str, files))}")


def describe(cells: CellMap) -> str:
    from sensors.mapping.cells import FREE, WALL

    height, width = cells.states.shape
    free, walls = ((cells.states == state).sum() for state in (FREE, WALL))
    return f"Map: {width:,} x {height:,} cells of {cells.resolution:g}; {free:,} free and {walls:,} wall"


def _agreement(grid: OccupancyGrid) -> str:
    from sensors.mapping.scores import POOR_AGREEMENT, agreement

    share = agreement(grid)
    if math.isnan(share):
        return "Agreement: unknown, since no two scans meet at a return"
    advice = "\n  That is low. Poses are taken as given: correct them with SLAM first, or use larger cells."
    return (
        f"Agreement: {share:.1%} (of the other scans through a return's cell, the share that ended there too)"
        + advice * (share < POOR_AGREEMENT)
    )


def _show_scores(scored: Holdout) -> None:

    columns = {
        "every fifth scan, held out": ["average precision", "log loss", "walls found", "free called wall"]
    }
    for name, scores in (("this map", scored.scores), ("plain counts", scored.plain_counts)):
        columns[name] = list(map(format, scores, (".3f", ".4f", ".1%", ".2%")))
    output.say()
    output.show_table(columns)
    output.say()
