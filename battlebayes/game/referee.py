"""Shots, their answers, and the referee who gives them."""

from __future__ import annotations

from typing import NamedTuple

from battlebayes.errors import InputError, one_of
from battlebayes.game.fleet import Fleet
from battlebayes.game.rules import Rules

RESULTS = ("miss", "hit", "sunk")


class Move(NamedTuple):
    cell: int
    result: str
    ship: str = ""
    """Empty where the answer named no ship."""

    @classmethod
    def parse(cls, rules: Rules, cell: str, result: str, ship: str | None = None) -> Move:
        """From text as a person types it."""
        name = rules.ship(ship) if ship else ""
        move = cls(rules.cell(cell), one_of("result", result, RESULTS), name)
        if move.result == "miss" and name:
            raise InputError(f"a miss names no ship, but this one names {name}")
        return move

    def text(self, rules: Rules) -> str:
        """As in `E5 miss` or `F6 sunk carrier`."""
        return f"{rules.cell_names[self.cell]} {self.result} {self.ship}".rstrip()


class Referee:
    """Keeps one fleet and answers shots with no more than the rules reveal.

    >>> rules = Rules(rows=1, cols=3, ships={"tug": 2})
    >>> referee = Referee(Fleet.from_dict(rules, {"tug": "A2 across"}))
    >>> [referee.shoot(cell).text(rules) for cell in range(3)], referee.finished
    (['A1 miss', 'A2 hit', 'A3 sunk tug'], True)
    """

    def __init__(self, fleet: Fleet) -> None:
        self.rules = fleet.rules
        self.moves: list[Move] = []
        self.finished = False
        self._ship_at = fleet.ship_at()
        self._intact = list(self.rules.lengths)
        self._unshot = set(range(self.rules.cells))

    def shoot(self, cell: int) -> Move:
        if cell not in self._unshot:
            raise InputError(f"cell {cell} is off the board or has been shot before")
        self._unshot.remove(cell)
        move = self._damage(cell) if cell in self._ship_at else Move(cell, "miss")
        self.moves.append(move)
        return move

    def _damage(self, cell: int) -> Move:
        ship, feedback = self._ship_at[cell], self.rules.feedback
        self._intact[ship] -= 1
        self.finished = not any(self._intact)
        sunk = self._intact[ship] == 0 and feedback != "hit-miss"
        named = feedback == "named" or (sunk and feedback == "sunk")
        return Move(cell, "sunk" if sunk else "hit", self.rules.names[ship] if named else "")
