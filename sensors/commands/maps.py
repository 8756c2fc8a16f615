"""`map`."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from battlebayes.cli import output
from battlebayes.cli.options import Csv, Force, Plot
from battlebayes.support.errors import InputError
from battlebayes.support.outputs import check_outputs, picture, table
from sensors.commands.outputs import Out, map_outputs, save_map, with_companions

if TYPE_CHECKING:
    from sensors.mapping.grid import OccupancyGrid
    from sensors.mapping.scores import Holdout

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
        float | None,
        Option(metavar="P", help="The chance that a wall returns nothing.", show_default="learned"),
    ] = None,
    spurious: Annotated[
        float | None, Option(metavar="P", help="The chance that an empty cell returns.", show_default="0.002")
    ] = None,
    topic: Annotated[str | None, Option(metavar="NAME", help="In a bag, only this laser's scans.")] = None,
    frame: Annotated[
        str | None, Option(metavar="NAME", help="In a bag, the frame to map in.", show_default="map, or odom")
    ] = None,
    stationary: Annotated[bool, Option("--stationary", help="The sensor stood still at the origin.")] = False,
    unit: Annotated[
        str | None, Option(metavar="m|cm|mm", help="Of the lengths in a table of rays.", show_default="m")
    ] = None,
    plot: Plot = None,
    csv: Csv = None,
    force: Force = False,
) -> None:
    """Build an occupancy map from logs of a range sensor."""
    import sensors
    from sensors.mapping.storage import is_saved_map

    saved = list(filter(is_saved_map, logs))
    files = map_outputs(out, saved, resolution)
    cells_table = table(csv, "x,y,probability,deviation,hits,passes,state")
    check_outputs(*files, cells_table, picture(plot), inputs=with_companions(logs), force=force)
    with output.progress("Reading"):
        first = sensors.OccupancyGrid.load(saved[0], resolution) if saved else None
        read = partial(
            sensors.read_log, range_max=range_max, topic=topic, frame=frame, stationary=stationary, unit=unit
        )
        opened = [read(path) for path in logs if path not in saved]
    if holdout and len(opened) != 1:
        raise InputError("--holdout needs exactly one log")
    others = [sensors.OccupancyGrid.load(path, resolution) for path in saved[1:]]
    # A ROS map, or one that was resampled, has made-up counts and no scans.
    measured = first is None or all(each.scans for each in (first, *others))
    for each in filter(None, [first, *others]):
        for note in each.notes:
            output.say(note)
    for log in opened:
        if log.doubt and resolution is None and first is None:
            raise InputError(f"{log.path}: {log.doubt}")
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
        lines = [cells.describe()]
        if measured:
            lines.append(_agreement(grid))
    output.say("\n".join(lines))
    if scored:
        _show_scores(scored)
    save_map(grid, cells, files)
    if csv:
        output.save_table(grid.to_frame(), csv)
    output.save_plot(grid.plot, plot)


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
