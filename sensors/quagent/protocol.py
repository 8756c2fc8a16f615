"""The messages of the Quagent protocol, and their meaning as poses and scans."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from battlebayes.support.errors import InputError
from sensors.checks import number
from sensors.scan import Scan

PORT = 33333
WALL, PLAYER, NOTHING = "worldspawn", "player", "none"
_MESSAGE = re.compile(
    r"\b(?:(OK|ERR)\s{0,8}\(([^()]{0,300})\)|(TELL)\s{1,8}([a-z_]{1,30}))(.*)", re.IGNORECASE
)
_COLOUR = re.compile(r"\x1b\[[0-9;]{0,20}m")


class Pose(NamedTuple):
    x: float
    y: float
    yaw: float = 0.0
    """Degrees from the world's x axis, counter-clockwise."""

    def turned(self, degrees: float) -> Pose:
        return self._replace(yaw=(self.yaw + degrees % 360) % 360)

    def advanced(self, distance: float) -> Pose:
        heading = math.radians(self.yaw)
        return Pose(self.x + distance * math.cos(heading), self.y + distance * math.sin(heading), self.yaw)


class Sighting(NamedTuple):
    """What a ray ended on, or an object nearby, with its offset from the agent along the world's axes."""

    kind: str
    dx: float
    dy: float


class Message(NamedTuple):
    """A line from the server, in lower case."""

    status: str
    """`ok`, `err` or `tell`."""
    subject: tuple[str, ...]
    """The words of the echo, or the event's name."""
    fields: list[str]

    def answers(self, *command: str) -> bool:
        return self.status == "ok" and self.subject[: len(command)] == command

    def tells(self, event: str) -> bool:
        return self.status == "tell" and self.subject == (event,)


def parse(line: str) -> Message | None:
    """None for any other line. As a terminal logs it, it may have colours, and a prompt or a time first."""
    if not (match := _MESSAGE.search(_COLOUR.sub("", line))):
        return None
    status, echo, tell, event, rest = (part.lower() for part in match.groups(""))
    return Message(status or tell, tuple((echo or event).split()), rest.split())


def first_number(what: str, words: Sequence[str]) -> float:
    return number(what, words[0] if words else "")


def read_pose(fields: Sequence[str]) -> Pose:
    if len(fields) < 5:
        raise InputError("the reply to getwhere must have x y z roll yaw pitch velocity")
    return Pose(number("x", fields[0]), number("y", fields[1]), number("yaw", fields[4]))


def read_rays(fields: Sequence[str]) -> list[Sighting]:
    if len(fields) % 5:
        raise InputError("each ray must have five fields: its number, a type, dx, dy and dz")
    rays = zip(fields[1::5], fields[2::5], fields[3::5], strict=True)
    return [Sighting(kind, number("dx", dx), number("dy", dy)) for kind, dx, dy in rays]


def as_scan(pose: Pose, rays: Iterable[Sighting], where: str = "a scan") -> Scan:
    """Only the level's own geometry is wall. A ray that ends on anything else clears the way up to it."""
    rays = list(rays)
    dx, dy = np.array([ray[1:] for ray in rays], dtype=float).reshape(-1, 2).T
    solid = np.array([ray.kind == WALL or ray.kind.startswith("func_") for ray in rays], bool)
    ranges = np.hypot(dx, dy)
    limits = np.where(solid | (ranges == 0), math.inf, ranges)
    return Scan(pose.x, pose.y, 0.0, np.arctan2(dy, dx), ranges, limits, where)
