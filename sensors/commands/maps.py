"""`map`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from battlebayes.cli import output
from battlebayes.cli.options import Csv, Force, Plot
from battlebayes.support.errors import InputError
from battlebayes.support.outputs import check_outputs, picture, table
from sensors.commands.outputs import Out, map_outputs, save_map, with_companions

if TYPE_CHECKING:
    from sensors.mapping.scores import Holdout

TRAJECTORY = "t,x,y,yaw,spread,yaw_spread"
RangeMax = Annotated[
    float | None,
    Option(metavar="M", help="Readings from here up are no returns.", show_default="found in the log"),
]
Topic = Annotated[str | None, Option(metavar="NAME", help="In a bag, only this sensor's scans.")]
Unit = Annotated[
    str | None, Option(metavar="m|cm|mm", help="Of the lengths in a table of rays.", show_default="m")
]
Cone = Annotated[float | None, Option(metavar="DEGREES", help="The width of each beam, as of a sonar.")]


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
    poses: Annotated[
        str,
        Option(
            metavar="auto|given|correct",
            help="Correct the poses if the scans then agree clearly better, never, or always.",
        ),
    ] = "auto",
    trajectory: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the sensor's pose at each scan to this table.")
    ] = None,
    holdout: Annotated[
        bool, Option("--holdout", help="Also score the map on every fifth scan, held out.")
    ] = False,
    range_max: RangeMax = None,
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
    topic: Topic = None,
    frame: Annotated[
        str | None, Option(metavar="NAME", help="In a bag, the frame to map in.", show_default="map, or odom")
    ] = None,
    stationary: Annotated[bool, Option("--stationary", help="The sensor stood still at the origin.")] = False,
    unit: Unit = None,
    cone: Cone = None,
    plot: Plot = None,
    csv: Csv = None,
    force: Force = False,
) -> None:
    """Build an occupancy map from logs of a range sensor."""
    import sensors
    from sensors.mapping.storage import is_saved_map

    saved = list(filter(is_saved_map, logs))
    if trajectory and saved == logs:
        raise InputError("--trajectory needs a log, since a saved map has no poses")
    files = map_outputs(out, saved, resolution)
    tables = table(csv, "x,y,probability,deviation,hits,passes,state"), table(trajectory, TRAJECTORY)
    check_outputs(*files, *tables, picture(plot), inputs=with_companions(logs), force=force)
    with output.progress("Mapping") as progress:
        made = sensors.make_map(
            logs,
            resolution=resolution,
            poses=poses,
            holdout=holdout,
            noise=noise,
            dropout=dropout,
            spurious=spurious,
            progress=progress,
            range_max=range_max,
            topic=topic,
            frame=frame,
            stationary=stationary,
            unit=unit,
            cone=cone,
        )
    output.say("\n".join(made.notes))
    if made.holdout:
        _show_scores(made.holdout)
    save_map(made.grid, made.cells, files)
    if csv:
        output.save_table(made.to_frame(), csv)
    if trajectory:
        output.save_table(made.trajectory.to_frame(), trajectory)
    output.save_plot(made.plot, plot)


def _show_scores(scored: Holdout) -> None:

    columns = {
        "every fifth scan, held out": ["average precision", "log loss", "walls found", "free called wall"]
    }
    for name, scores in (("this map", scored.scores), ("plain counts", scored.plain_counts)):
        columns[name] = list(map(format, scores, (".3f", ".4f", ".1%", ".2%")))
    output.say()
    output.show_table(columns)
    output.say()
