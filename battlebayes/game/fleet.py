"""Where one player's ships lie."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from string import ascii_letters

import numpy as np

from battlebayes.game.board import DIRECTIONS, board_of
from battlebayes.game.rules import Rules
from battlebayes.support.errors import InputError, one_of


@dataclass(frozen=True, init=False, repr=False)
class Fleet:
    """A legal layout.

    >>> rules = Rules(rows=2, cols=4, ships={"tug": 2, "ferry": 3})
    >>> print(Fleet.from_dict(rules, {"tug": "A1 down", "ferry": "B2 across"}))
    t . . .
    t f f f
    """

    rules: Rules
    layout: tuple[int, ...]

    def __init__(self, rules: Rules, layout: Iterable[int]) -> None:
        object.__setattr__(self, "rules", rules)
        object.__setattr__(self, "layout", tuple(map(int, layout)))
        if len(self.layout) != len(rules.ships):
            raise InputError(f"a fleet has {len(rules.ships)} ships, not {len(self.layout)}")
        placed: dict[int, int] = {}
        for ship, placement in enumerate(self.layout):
            add_ship(rules, placed, ship, placement)

    @classmethod
    def drawn(cls, rules: Rules, layout: np.ndarray) -> Fleet:
        """From a layout that a solver drew, and that needs no check."""
        fleet = object.__new__(cls)
        vars(fleet).update(rules=rules, layout=tuple(layout.tolist()))
        return fleet

    @classmethod
    def from_dict(cls, rules: Rules, ships: Mapping[str, str]) -> Fleet:
        """From each ship's top or left cell and direction, as in `{"carrier": "A1 across"}`."""
        placed: dict[int, int] = {}
        for name, text in ships.items():
            cell, _, direction = text.strip().partition(" ")
            add_ship(rules, placed, *parse_placement(rules, name, cell, direction))
        return cls.from_placed(rules, placed)

    @classmethod
    def from_placed(cls, rules: Rules, placed: Mapping[int, int]) -> Fleet:
        if missing := [name for ship, name in enumerate(rules.names) if ship not in placed]:
            raise InputError(f"the fleet has no {', '.join(missing)}")
        return cls(rules, (placed[ship] for ship in range(len(placed))))

    def to_dict(self) -> dict[str, str]:
        names = board_of(self.rules).names
        return {ship: names[placement] for ship, placement in zip(self.rules.names, self.layout, strict=True)}

    def ship_at(self) -> dict[int, int]:
        """The index of the ship on each occupied cell."""
        board = board_of(self.rules)
        return {cell: ship for ship, place in enumerate(self.layout) for cell in board.cells(ship, place)}

    def occupancy(self) -> np.ndarray:
        """1 for each cell that holds a ship, in reading order."""
        return np.isin(np.arange(self.rules.cells), list(self.ship_at())).astype(float)

    def __str__(self) -> str:
        """Each ship as the first of its letters that no earlier ship has taken."""
        marks: list[str] = []
        for name in self.rules.names:
            marks.append(next(mark for mark in name + ascii_letters if mark.isalnum() and mark not in marks))
        initials = {cell: marks[ship] for cell, ship in self.ship_at().items()}
        rows, cols = range(self.rules.rows), range(self.rules.cols)
        return "\n".join(" ".join(initials.get(row * len(cols) + col, ".") for col in cols) for row in rows)

    def __repr__(self) -> str:
        return f"<Fleet {self.to_dict()}>"


def parse_placement(
    rules: Rules, name: str, cell: str, direction: str, placed: Iterable[int] = ()
) -> tuple[int, int]:
    """The ship's index and its placement. A ship of one cell needs no direction.

    A length in place of the name stands for the first such ship that is not yet `placed`.
    """
    ship = rules.names.index(rules.ship(name, [rules.names[own] for own in placed]))
    single = rules.lengths[ship] == 1
    down = one_of("direction", direction or ("across" if single else ""), DIRECTIONS) == "down"
    return ship, rules.cell(cell) + rules.cells * (down and not single)


def add_ship(rules: Rules, placed: dict[int, int], ship: int, placement: int) -> None:
    """Add a ship to the placements so far, or say why it cannot lie there."""
    board, name = board_of(rules), rules.names[ship]
    if ship in placed:
        raise InputError(f"{name} is placed twice")
    if not 0 <= placement < len(board.names):
        raise InputError(f"{placement} is not a placement")
    if not board.fits[ship, placement]:
        raise InputError(f"{name} at {board.names[placement]} runs off the board")
    top, left, bottom, right = board.boxes[ship, placement].tolist()
    for other, place in placed.items():
        other_top, other_left, other_bottom, other_right = board.boxes[other, place].tolist()
        rows = max(other_top - bottom, top - other_bottom, 0)
        cols = max(other_left - right, left - other_right, 0)
        if rows**2 + cols**2 <= board.clearance:
            verb = "touches" if rows or cols else "overlaps"
            raise InputError(f"{name} at {board.names[placement]} {verb} {rules.names[other]}")
    placed[ship] = placement
