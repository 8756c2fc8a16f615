"""The rules of freeze tag.

Chasers (`it`) and runners (`free`) move at one speed in a walled rectangle. A chaser freezes a free runner
by touch, and a free runner thaws a frozen one by touch. The chasers win when all are frozen; the runners
score the time that they last. A tick is the time between two whistles.
"""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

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

    @property
    def names(self) -> list[str]:
        return [f"it{n + 1}" for n in range(self.it)] + [f"free{n + 1}" for n in range(self.free)]

    def members(self, side: int) -> range:
        return range(self.it) if side == IT else range(self.it, self.it + self.free)


@dataclass(frozen=True)
class Rules:
    width: float = 20.0
    height: float = 20.0
    it: int = 3
    free: int = 5
    step: float = 0.3
    """The distance that everyone covers in a tick."""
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
        if not isinstance(self.solid, bool):
            raise InputError(f"solid must be true or false, not {self.solid!r}")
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
        return asdict(self)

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
