"""The rules of freeze tag.

Chasers (`it`) and runners (`free`) move in a walled rectangle. A chaser freezes a free runner
by touch, and a free runner thaws a frozen one by touch. The chasers win when all are frozen; the runners
score the time that they last. A tick is the time between two whistles.
"""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from battlebayes.support.errors import InputError, between, located, one_of, whole_number
from battlebayes.support.files import PathLike, read_text

WHISTLES_A_SECOND = 10
IT, FREE, FROZEN, ABSENT = range(4)
"""A player's state. The first two also name the sides."""
STATES = ("it", "free", "frozen")
COLOURS = ("#d1495b", "#00798c", "#a3b8cc")
"""By state, in every picture."""
SIDES = {"it": IT, "chaser": IT, "chasers": IT, "free": FREE, "runner": FREE, "runners": FREE}
RADIUS = 0.4
"""Of a body, as a share of the reach: solid bodies can come close enough to touch."""
MAX_PLAYERS, MAX_TICKS, MAX_ROWS = 200, 100_000, 2_000_000
MAX_TRACK_ROWS = 1_000_000


def side_named(name: str) -> int:
    return SIDES[one_of("side", name, SIDES)]


class Briefing(NamedTuple):
    """What players are told: every rule but the size of the field."""

    it: int
    free: int
    step: float
    reach: float
    limit: int
    solid: bool
    lag: float
    interval: int
    blur: float
    it_speed: float = 1.0
    free_speed: float = 1.0
    thaw_in_reach: bool = False

    @property
    def names(self) -> list[str]:
        return [f"it{n + 1}" for n in range(self.it)] + [f"free{n + 1}" for n in range(self.free)]

    def members(self, side: int) -> range:
        return range(self.it) if side == IT else range(self.it, self.it + self.free)

    def step_of(self, side: int) -> float:
        """The distance that a player of that side covers in a tick."""
        return self.step * (self.it_speed if side == IT else self.free_speed)


class View(NamedTuple):
    """What a side knows at a whistle. It listens with the ears of its first player."""

    tick: int
    calls: np.ndarray
    """For each whistle heard so far, everyone's last announced x, y and state. The newest may be late."""
    own: np.ndarray
    """The true x, y and state of the side's players, and their last moves in their own steps."""
    walls: np.ndarray
    """Left, bottom, right and top: the largest extent that the side's rays have found."""


@dataclass(frozen=True)
class Rules:
    """The field, the players, and what they hear."""

    width: float = 20.0
    height: float = 20.0
    it: int = 3
    free: int = 5
    step: float = 0.3
    """The distance that a player covers in a tick, at a speed of 1."""
    reach: float = 1.0
    """Players touch when their centres are this close."""
    limit: int = 1200
    """In ticks."""
    solid: bool = False
    lag: float = 0.5
    """The chance, for each player and whistle, that what it hears is one whistle old."""
    interval: int = 1
    """Ticks between announcements."""
    blur: float = 0.0
    """The standard deviation of an announced coordinate."""
    it_speed: float = 1.0
    free_speed: float = 1.0
    """Each side's, in steps a tick."""
    thaw_in_reach: bool = False
    """Whether a runner can be thawed although a chaser is touching it."""

    def __post_init__(self) -> None:
        reach = between("reach", self.reach, 0.001, 1000)
        checked = {
            "reach": reach,
            "width": between("width", self.width, 2 * reach, 1000 * reach),
            "height": between("height", self.height, 2 * reach, 1000 * reach),
            "it": whole_number("it", self.it, 1, MAX_PLAYERS),
            "free": whole_number("free", self.free, 1, MAX_PLAYERS),
            "step": between("step", self.step, reach / 1000, reach),
            "limit": whole_number("limit", self.limit, 1, MAX_TICKS),
            "lag": between("lag", self.lag, 0, 1),
            "interval": whole_number("interval", self.interval, 1, 100),
            "blur": between("blur", self.blur, 0, 10 * reach),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        for name in ("it_speed", "free_speed"):  # Any faster, and players could pass through each other.
            object.__setattr__(self, name, between(name, getattr(self, name), 0.01, reach / self.step))
        for name in ("solid", "thaw_in_reach"):
            if not isinstance(value := getattr(self, name), bool):
                raise InputError(f"{name} must be true or false, not {value!r}")
        players, (columns, rows) = self.it + self.free, self.starting_grid
        if players > columns * rows:
            raise InputError(
                f"this field has room for {columns * rows} players to start apart, not {players}"
            )
        if players * self.limit > MAX_ROWS:
            raise InputError(f"players times limit must not exceed {MAX_ROWS:,}")

    @property
    def starting_grid(self) -> tuple[int, int]:
        """Columns and rows of cells, in each of which one player can start out of everyone's reach."""
        return int(self.width / (2 * self.reach)), int(self.height / (2 * self.reach))

    @property
    def briefing(self) -> Briefing:
        return Briefing(*(getattr(self, name) for name in Briefing._fields))

    def to_dict(self) -> dict[str, Any]:
        """Speeds and `thaw_in_reach` appear only where they are set, so that saved runs compare equal."""
        usual = Briefing._field_defaults
        return {name: value for name, value in asdict(self).items() if value != usual.get(name)}

    @classmethod
    def from_dict(cls, table: Mapping[str, Any]) -> Rules:
        known = [rule.name for rule in fields(cls)]
        named = {one_of("rule", key, known): value for key, value in table.items()}
        if len(named) < len(table):
            raise InputError("a rule is given twice")
        return cls(**named)

    @classmethod
    def load(cls, source: Rules | PathLike = "tag") -> Rules:
        """The preset `tag`, or a TOML file."""
        if isinstance(source, Rules):
            return source
        if isinstance(source, str) and source.casefold() == "tag":
            return cls()
        if not Path(source).exists():
            raise InputError(f"{source}: no such rules file, and the preset for freeze tag is tag")
        text = read_text(source)
        with located(source):
            try:
                table = tomllib.loads(text)
            except (tomllib.TOMLDecodeError, RecursionError) as error:
                raise InputError(f"not valid TOML: {error}") from None
            for key in [key for key in table if key.casefold() == "game"]:
                one_of("game", table.pop(key), ["tag"])
            return cls.from_dict(table)
