"""What a game can add to the report: its own measures, heat maps and replays, as plain data."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from battlebayes.arena.game import Record


class Measurement(NamedTuple):
    player: str
    game: int
    value: float


class Picture(NamedTuple):
    """One board of a replay, cell by cell in reading order."""

    marks: str
    """A key of the replay's `legend` for each cell, or a space."""
    heat: Sequence[float] | None = None
    """The probability shown in each cell that has no mark."""


class Step(NamedTuple):
    caption: str
    pictures: dict[int, Picture]
    """By panel. The other panels stay as they were."""
    cell: int | None = None
    """The cell to point at in those panels."""


class Mark(NamedTuple):
    symbol: str
    meaning: str
    colour: str


class Replay(NamedTuple):
    title: str
    panels: list[str]
    steps: list[Step]


@dataclass
class Exhibits:
    measures: dict[str, list[Measurement]] = field(default_factory=dict)
    """Each is shown as a distribution and a learning curve for each player."""
    heat_maps: dict[str, dict[str, np.ndarray]] = field(default_factory=dict)
    """By title and player: a grid of shares."""
    replays: list[Replay] = field(default_factory=list)
    row_names: Sequence[str] = ()
    col_names: Sequence[str] = ()
    legend: dict[str, Mark] = field(default_factory=dict)
    rules: str = ""
    """In a few words."""


@runtime_checkable
class HasExhibits(Protocol):
    def exhibits(self, records: Iterable[tuple[str, Record]], ranking: Sequence[str]) -> Exhibits:
        """From saved games, each with its place in the file. `ranking` is the players, best first."""
