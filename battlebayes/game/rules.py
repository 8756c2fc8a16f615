"""The board, the ships, how close they may lie, what a turn holds and what a shooter is told."""

from __future__ import annotations

import json
import tomllib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from battlebayes.game.cells import LETTERS, MAX_SIDE, standard_name
from battlebayes.game.packing import require_room
from battlebayes.game.points import Points
from battlebayes.support.errors import InputError, located, one_of, whole_number
from battlebayes.support.files import PathLike, read_text

TOUCHING = ("allowed", "corners", "never")
FEEDBACK = ("sunk", "named", "sunk-unnamed", "hit-miss", "sunk-shown")
SINGLE, UNTIL_MISS, SALVO = TURNS = ("single", "until-miss", "salvo")
LETTERED = ("rows", "columns")
MAX_SHIPS = 30
PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.toml"))}


@dataclass(frozen=True, kw_only=True, eq=False)
class Rules:
    """Checked rules. Use `dataclasses.replace` to vary them.

    `ships` maps names to lengths. Given as a list of lengths, they get names such as `size4` and `size3a`.

    >>> Rules(rows=4, cols=4, ships={"long": 5})
    Traceback (most recent call last):
    battlebayes.support.errors.InputError: the fleet cannot fit on a 4x4 board with touching = 'allowed'
    """

    rows: int = 10
    cols: int = 10
    touching: str = "allowed"
    feedback: str = "sunk"
    turn: str = SINGLE
    """Or `until-miss`, where a hit earns another shot, or `salvo`, a shot for each own ship afloat."""
    letters: str = "rows"
    """What the letter in a cell's name stands for: `rows` or `columns`."""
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
            "turn": one_of("turn rule", self.turn, TURNS),
            "letters": one_of("value of letters", self.letters, LETTERED),
            "ships": _ships(self.ships),
        }
        if self.points is not None:
            if cleaned["turn"] != SINGLE:
                raise InputError("with [points] a turn is one peek, one shot and one block; leave out turn")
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
        """What `from_dict` reads. `turn`, `letters` and `points` appear only where they are not classic."""
        unsaid = {"turn": SINGLE, "letters": "rows", "points": None}
        settings = asdict(self) | {"ships": dict(self.ships) if self.named else list(self.lengths)}
        return {key: value for key, value in settings.items() if (key, value) not in unsaid.items()}

    @classmethod
    def from_line(cls, text: str) -> Rules:
        """The rules that `to_line` wrote. Unlike `load`, this never takes the text for a file's name."""
        if not text.startswith("{"):
            return cls.load(one_of("preset", text, PRESETS))
        try:
            return cls.from_dict(tomllib.loads(f"rules = {text}")["rules"])
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"the rules are not a valid TOML table: {error}") from None

    def to_line(self) -> str:
        """The name of the preset, or else an inline TOML table.

        >>> Rules().to_line(), Rules(cols=5, ships=[3, 2]).to_line()
        ('classic', '{cols = 5, ships = [3, 2]}')
        """
        if preset := next((name for name in PRESETS if _preset(name) == self), None):
            return preset
        classic = _preset("classic").to_dict()
        # Compared as text, because the order of the ships matters.
        return _toml({key: own for key, own in self.to_dict().items() if str(own) != str(classic.get(key))})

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
    def named(self) -> bool:
        """Whether the ships have names of their own, and not just lengths."""
        return self.names != tuple(_by_size(self.lengths))

    @property
    def shots_a_turn(self) -> int:
        """How many cells a player with a whole fleet names at once."""
        return len(self.ships) if self.turn == SALVO else 1

    @property
    def row_labels(self) -> Sequence[str | int]:
        """The letters or numbers down the side of the board."""
        return LETTERS[: self.rows] if self.letters == "rows" else range(1, self.rows + 1)

    @property
    def col_labels(self) -> Sequence[str | int]:
        """The numbers or letters along the top of the board."""
        return range(1, self.cols + 1) if self.letters == "rows" else LETTERS[: self.cols]

    @cached_property
    def cell_names(self) -> tuple[str, ...]:
        """In reading order, each with its letter first."""
        form = "{0}{1}" if self.letters == "rows" else "{1}{0}"
        return tuple(form.format(row, col) for row in self.row_labels for col in self.col_labels)

    @cached_property
    def _cell_numbers(self) -> dict[str, int]:
        return {name: cell for cell, name in enumerate(self.cell_names)}

    def cell(self, name: str) -> int:
        """The number of a cell that is written `E5`, `e-5` or `5E`."""
        if (name := standard_name(name)) not in self._cell_numbers:
            raise InputError(f"{name} is off the board, which runs from A1 to {self.cell_names[-1]}")
        return self._cell_numbers[name]

    def ship(self, name: str, taken: Collection[str] | None = None) -> str:
        """A ship's name as the rules spell it. Its length will do, if no other ship is as long.

        With `taken`, a length stands for the first such ship that is not among those names.
        """
        text = str(name).strip()
        alike = [own for own, length in self.ships.items() if str(length) == text]
        if not alike or text in self.ships or (len(alike) > 1 and taken is None):
            return one_of("ship", name, self.names)
        if not (free := [own for own in alike if own not in (taken or ())]):
            raise InputError(f"the fleet has only {len(alike)} of length {text}")
        return free[0]

    def hides_like(self, other: Rules) -> bool:
        """Whether the same layouts are legal under both rules."""
        return self._hiding == other._hiding

    @cached_property
    def _hiding(self) -> tuple[object, ...]:
        return self.rows, self.cols, self.touching, self.names, self.lengths

    @cached_property
    def _playing(self) -> tuple[object, ...]:
        return self.feedback, self.turn, self.letters, self.reveal, self.points

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Rules):
            return NotImplemented
        return self.hides_like(other) and self._playing == other._playing

    def __hash__(self) -> int:
        return hash(self._hiding)

    def __str__(self) -> str:
        lengths = "-".join(map(str, self.lengths))
        text = f"{self.rows}x{self.cols}, ships {lengths}, touching {self.touching}, feedback {self.feedback}"
        return (
            text
            + f", turn {self.turn}" * (self.turn != SINGLE)
            + ", lettered columns" * (self.letters != "rows")
        )


@cache
def _preset(name: str) -> Rules:
    return Rules.load(name)


def _toml(value: Any) -> str:
    if not isinstance(value, Mapping):
        return json.dumps(value, ensure_ascii=False)
    keys = (key if key.isascii() and key.isidentifier() else _toml(key) for key in value)
    return "{" + ", ".join(map("{} = {}".format, keys, map(_toml, value.values()))) + "}"


def _by_size(lengths: Sequence[Any]) -> dict[str, Any]:
    """Names for ships that were given none."""
    ships = {}
    for index, length in enumerate(lengths):
        letter = LETTERS[lengths[:index].count(length)].lower() if lengths.count(length) > 1 else ""
        ships[f"size{length}{letter}"] = length
    return ships


def _ships(ships: Any) -> dict[str, int]:
    if not isinstance(ships, Mapping | list | tuple) or not 1 <= len(ships) <= MAX_SHIPS:
        raise InputError(
            f"ships must give 1 to {MAX_SHIPS} lengths, as in ships = [4, 3, 2] or under [ships] carrier = 5"
        )
    if not isinstance(ships, Mapping):
        return _by_size([whole_number("a ship's length", length, 1, MAX_SIDE) for length in ships])
    cleaned: dict[str, int] = {}
    for key, length in ships.items():
        name = str(key).strip()
        if name.casefold() in (rule.name for rule in fields(Rules)):
            raise InputError(f"{name} is a rule, not a ship; put it above [ships]")
        if not name or not name.isprintable() or name.casefold() in map(str.casefold, cleaned):
            raise InputError(f"each ship needs a printable name of its own, which {key!r} is not")
        cleaned[name] = whole_number(f"the length of {name}", length, 1, MAX_SIDE)
    return cleaned
