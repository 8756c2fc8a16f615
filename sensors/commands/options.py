"""The options that several of these commands share."""

import math
import re
from pathlib import Path
from typing import Annotated

from typer import Option

from battlebayes.support.errors import InputError
from sensors.checks import number

TRAJECTORY = "t,x,y,yaw,spread,yaw_spread"
YAW_HELP = "YAW is in degrees, counter-clockwise from the x axis; for radians, write it as 1.57rad."

Out = Annotated[
    Path | None,
    Option(
        metavar="NAME.yaml",
        help="Save a ROS map for nav2, with its image NAME.pgm and the full posterior NAME.npz. "
        "Give NAME.npz for the posterior alone.",
    ),
]
Animation = Annotated[Path | None, Option(metavar="FILE.gif", help="Also save an animation.")]
RangeMax = Annotated[
    float | None,
    Option(
        metavar="METRES",
        help="Readings of this or more mean no return. `inf` keeps every reading.",
        show_default="found in the log",
    ),
]
Topic = Annotated[
    str | None,
    Option(metavar="NAME", help="In a bag, use only this topic's scans.", show_default="all lasers"),
]
Unit = Annotated[
    str | None,
    Option(metavar="m|cm|mm", help="The unit of length in a table that does not state it.", show_default="m"),
]
Cone = Annotated[
    float | None,
    Option(metavar="DEGREES", help="The width of each beam, for a sonar.", show_default="as the log says"),
]


def parse_start(text: str | None) -> list[float] | None:
    """X, Y and perhaps the yaw in degrees.

    >>> parse_start("1, -2"), parse_start("1,2,90"), parse_start(f"1,2,{math.pi} rad")
    ([1.0, -2.0], [1.0, 2.0, 90.0], [1.0, 2.0, 180.0])
    """
    if text is None:
        return None
    if not (match := re.fullmatch(r"([^,]*),([^,]*)(?:,([^,]*?)(deg|rad)?)?", text.strip().lower())):
        raise InputError(f"--start takes X,Y or X,Y,YAW, not {text!r}")
    x, y, *yaw = (number("each part of --start", part) for part in match.groups()[:3] if part is not None)
    return [x, y, *(map(math.degrees, yaw) if match[4] == "rad" else yaw)]
