"""`locate`."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from battlebayes.cli import output
from battlebayes.cli.options import Csv, Force, Plot, Seed
from battlebayes.support.errors import InputError
from battlebayes.support.outputs import animation, check_outputs, picture, table
from sensors.checks import number
from sensors.commands.maps import TRAJECTORY, Cone, RangeMax, Topic, Unit
from sensors.commands.outputs import Animation, with_companions


def locate(
    log: Annotated[Path, Argument(metavar="LOG", help="A CARMEN log, a ROS bag or a table of rays.")],
    saved: Annotated[Path, Option("--map", metavar="MAP", help="A saved map (.npz) or a ROS map (.yaml).")],
    start: Annotated[
        str | None,
        Option(
            metavar="X,Y[,YAW]",
            help="The sensor's first pose. YAW is in radians, or such as 90deg.",
            show_default="anywhere",
        ),
    ] = None,
    particles: Annotated[int, Option(metavar="N", help="How many follow the robot once it is found.")] = 500,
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
    """Find and follow a robot in a saved map."""
    import sensors

    outputs = table(csv, TRAJECTORY), picture(plot), animation(animate)
    check_outputs(*outputs, inputs=with_companions([log, saved]), force=force)
    reading = {"range_max": range_max, "topic": topic, "unit": unit, "cone": cone}
    with output.progress("Locating") as progress:
        found = sensors.locate(
            log, saved, _pose(start), particles=particles, seed=seed, progress=progress, **reading
        )
    output.say("\n".join([*found.notes, found.summary()]))
    output.save_table(found.to_frame(), csv)
    output.save_plot(found.plot, plot)
    output.save_animation(found.animate, animate)


def _pose(text: str | None) -> list[float] | None:
    if text is None:
        return None
    if text.count(",") not in (1, 2):
        raise InputError(f"--start takes X,Y or X,Y,YAW, not {text!r}")
    x, y, *yaw = (
        number("each part of --start", part) for part in text.lower().removesuffix("deg").split(",")
    )
    if text.lower().endswith("deg"):
        return [x, y, *map(math.radians, yaw)]
    if yaw and abs(yaw[0]) > 2 * math.tau:
        raise InputError(f"the yaw of --start is in radians; for degrees, write {yaw[0]:g}deg")
    return [x, y, *yaw]
