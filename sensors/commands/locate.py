"""`locate`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from battlebayes.cli import output
from battlebayes.cli.options import Csv, Force, Plot, Seed
from battlebayes.support.outputs import animation, check_outputs, picture, table
from sensors.commands.options import TRAJECTORY, YAW_HELP, Animation, Cone, RangeMax, Topic, Unit, parse_start
from sensors.commands.outputs import with_companions


def locate(
    log: Annotated[Path, Argument(metavar="LOG", help="A CARMEN log, a ROS bag or a table of rays.")],
    saved: Annotated[Path, Option("--map", metavar="MAP", help="A ROS map (.yaml) or a posterior (.npz).")],
    start: Annotated[
        str | None,
        Option(
            metavar="X,Y[,YAW]",
            help=f"The sensor's pose in the map at the first scan. {YAW_HELP}",
            show_default="anywhere",
        ),
    ] = None,
    particles: Annotated[
        int, Option(metavar="N", help="How many particles follow the robot once it is found.")
    ] = 500,
    range_max: RangeMax = None,
    topic: Topic = None,
    unit: Unit = None,
    cone: Cone = None,
    plot: Plot = None,
    animate: Animation = None,
    seed: Seed = 0,
    csv: Csv = None,
    force: Force = False,
) -> None:
    """Find and follow a robot in a saved map.

    The table has the sensor's pose at each scan and its standard deviations, in metres and radians.
    """
    import sensors

    outputs = table(csv, TRAJECTORY), picture(plot), animation(animate)
    check_outputs(*outputs, inputs=with_companions([log, saved]), force=force)
    reading = {"range_max": range_max, "topic": topic, "unit": unit, "cone": cone}
    with output.progress("Locating") as progress:
        found = sensors.locate(
            log, saved, parse_start(start), particles=particles, seed=seed, progress=progress, **reading
        )
    output.say("\n".join([*found.notes, found.summary()]))
    output.save_table(found.to_frame(), csv)
    output.save_plot(found.plot, plot)
    output.save_animation(found.animate, animate)
