"""`map`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from battlebayes.cli import output
from battlebayes.cli.options import Csv, Force, Plot
from battlebayes.support.errors import InputError
from battlebayes.support.outputs import check_outputs, picture, table
from sensors.commands.options import TRAJECTORY, Cone, Out, RangeMax, Topic, Unit
from sensors.commands.outputs import map_outputs, save_map, with_companions

if TYPE_CHECKING:
    from sensors.mapping.scores import Holdout


def make_map(
    logs: Annotated[
        list[Path],
        Argument(
            metavar="LOG...",
            help="ROS bags, CARMEN logs, tables of rays, Quagent transcripts, or saved maps to continue.",
        ),
    ],
    out: Out = None,
    resolution: Annotated[
        float | None,
        Option(
            metavar="METRES",
            help="The side of a cell.",
            show_default="a saved map's; 16 for a transcript; else 0.05",
        ),
    ] = None,
    poses: Annotated[
        str,
        Option(
            metavar="auto|given|correct",
            help="`auto` corrects a log's poses if its scans then agree clearly better, and `correct` always "
            "does. `given` keeps them, and merges logs and maps without aligning them.",
        ),
    ] = "auto",
    trajectory: Annotated[
        Path | None,
        Option(metavar="FILE", help="Also write the sensor's pose at each scan, in metres and radians."),
    ] = None,
    holdout: Annotated[
        bool,
        Option("--holdout", help="Also map without every fifth scan, and score that map on those scans."),
    ] = False,
    range_max: RangeMax = None,
    noise: Annotated[
        float | None,
        Option(metavar="METRES", help="The standard deviation of a range.", show_default="0.29 cells"),
    ] = None,
    dropout: Annotated[
        float | None,
        Option(metavar="P", help="The chance that a wall returns nothing.", show_default="learned"),
    ] = None,
    spurious: Annotated[
        float | None,
        Option(metavar="P", help="The chance that an empty cell returns a beam.", show_default="0.002"),
    ] = None,
    topic: Topic = None,
    frame: Annotated[
        str | None,
        Option(metavar="NAME", help="In a bag, the tf frame to map in.", show_default="map, world or odom"),
    ] = None,
    stationary: Annotated[
        bool, Option("--stationary", help="The sensor stood still, so the bag or table needs no poses.")
    ] = False,
    unit: Unit = None,
    cone: Cone = None,
    plot: Plot = None,
    csv: Csv = None,
    force: Force = False,
) -> None:
    """Build an occupancy map from logs of a range sensor.

    The table has a row for each observed cell, and the picture shows the probabilities and the trajectory.
    """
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
    if not (out or csv or trajectory or plot):
        output.say("Nothing was saved. Add --out NAME.yaml for a ROS map, or --plot FILE.png for a picture.")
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
