"""One game, as it was played."""

from typing import NamedTuple

from learning.yolo.observation import Observation
from learning.yolo.vgdl.level import Level


class Episode(NamedTuple):
    level: Level
    states: list[Observation]
    actions: list[str]
    """One fewer than the states."""
