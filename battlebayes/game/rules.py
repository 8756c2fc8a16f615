"""The board, the ships, how close they may lie and what a shooter is told."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from battlebayes.game.cells import MAX_SIDE, cell_name, parse_cell
from battlebayes.game.packing import require_room
from battlebayes.game.points import Points
from battlebayes.support.errors import InputError, located, one_of, whole_number
from battlebayes.support.files import PathLike, read_text

TOUCHING = ("allowed", "corners", "never")
FEEDBACK = ("sunk", "named", "sunk-unnamed", "hit-miss")
MAX_SHIPS = 30
PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.toml"))}


@dataclass(frozen=True, kw_only=True, eq=False)
class Rules:
    """Checked rules. Use `dataclasses.replace` to vary them.

    >>> Rules(rows=4, cols=4, ships={"long": 5})
    Traceback (most recent call last):
    battlebayes.support.errors.InputError: the fleet cannot fit on a 4x4 board with touching = 'allowed'
    """

    rows: int = 10
    cols: int = 10
    touching: str = "allowed"
    feedback: str = "sunk"
    reveal: bool = False
    """Whether the players see each other's fleets after a game."""
    ships: Mapping[str, int] = field(default_factory=lambda: Rules.load("classic").ships)
    points: Points | None = None
    """If set, the game is Battleship 471, in which every hit is named."""

    def __post_init__(self) -> None:
        if not isinstance(self.reveal, bool):
            raise InputError(f"reveal must be true or false, not {self.reveal!r}")
        cleaned = {
            "rows": whole_number("rows", self.rows, 1, MAX_SIDE),
            "cols": whole_number("cols", self.cols, 1, MAX_SIDE),
            "touching": one_of("touching rule", self.touching, TOUCHING),
            "feedback": one_of("feedback rule", self.feedback, FEEDBACK),
            "ships": _ships(self.ships),
        }
        if self.points is not None:
            points = self.points if isinstance(self.points, Points) else Points.from_dict(self.points)
            cleaned |= {"points": points, "feedback": "named"}
        for name, value in cleaned.items():
            object.__setattr__(self, name, value)
        require_room(self.rows, self.cols, self.touching, self.lengths)

    @classmethod
    def load(cls, source: Rules | PathLike) -> Rules:
        """A preset by name, or a TOML file."""
        if isinstance(source, Rules):
            return source
        path = PRESETS.get(source.casefold(), source) if isinstance(source, str) else source
        if not Path(path).exists():
            raise InputError(f"{source}: no such rules file, and the presets are {', '.join(PRESETS)}")
        text = read_text(path)
        with located(source):
            try:
                return cls.from_dict(tomllib.loads(text))
            except tomllib.TOMLDecodeError as error:
                raise InputError(f"not valid TOML: {error}") from None

    @classmethod
    def from_dict(cls, settings: Mapping[str, Any]) -> Rules:
        keys = [key.name for key in fields(cls)]
        values = {one_of("key", key, keys): value for key, value in settings.items()}
        if not values:
            raise InputError("holds no rules")
        if len(values) < len(settings):
            raise InputError("a key is given twice")
        if (
            "points" in values
            and one_of("feedback rule", values.get("feedback", "named"), FEEDBACK) != "named"
        ):
            raise InputError("with [points] every hit is named; leave out feedback")
        return cls(**values)

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}

    @property
    def cells(self) -> int:
        return self.rows * self.cols

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.ships)

    @cached_property
    def lengths(self) -> tuple[int, ...]:
        return tuple(self.ships.values())

    @cached_property
    def cell_names(self) -> tuple[str, ...]:
        return tuple(cell_name(row, col) for row in range(self.rows) for col in range(self.cols))

    def cell(self, name: str) -> int:
        return parse_cell(name, self.rows, self.cols)

    def ship(self, name: str) -> str:
        """A ship's name as the rules spell it."""
        return one_of("ship", name, self.names)

    def hides_like(self, other: Rules) -> bool:
        """Whether the same layouts are legal under both rules."""
        return self._hiding == other._hiding

    @cached_property
    def _hiding(self) -> tuple[object, ...]:
        return self.rows, self.cols, self.touching, self.names, self.lengths

    @cached_property
    def _playing(self) -> tuple[object, ...]:
        return self.feedback, self.reveal, self.points

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Rules):
            return NotImplemented
        return self.hides_like(other) and self._playing == other._playing

    def __hash__(self) -> int:
        return hash(self._hiding)

    def __str__(self) -> str:
        lengths = "-".join(map(str, self.lengths))
        return f"{self.rows}x{self.cols}, ships {lengths}, touching {self.touching}, feedback {self.feedback}"


def _ships(ships: Any) -> dict[str, int]:
    if not isinstance(ships, Mapping) or not 1 <= len(ships) <= MAX_SHIPS:
        raise InputError(f"ships must give 1 to {MAX_SHIPS} names with their lengths, as in carrier = 5")
    cleaned: dict[str, int] = {}
    for key, length in ships.items():
        name = str(key).strip()
        if name.casefold() in (rule.name for rule in fields(Rules)):
            raise InputError(f"{name} is a rule, not a ship; put it above [ships]")
        if not name or not name.isprintable() or name.casefold() in map(str.casefold, cleaned):
            raise InputError(f"each ship needs a printable name of its own, which {key!r} is not")
        cleaned[name] = whole_number(f"the length of {name}", length, 1, MAX_SIDE)
    return cleaned
