"""The referee of classic Battleship."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from battlebayes.game.fleet import Fleet
from battlebayes.game.move import Move
from battlebayes.support.errors import InputError


class Referee:
    """Keeps one fleet and answers shots with no more than the rules reveal.

    >>> from battlebayes import Rules
    >>> rules = Rules(rows=1, cols=3, ships={"tug": 2})
    >>> referee = Referee(Fleet.from_dict(rules, {"tug": "A2 across"}))
    >>> [referee.shoot(cell).text(rules) for cell in range(3)], referee.finished
    (['A1 miss', 'A2 hit', 'A3 sunk tug'], True)
    """

    def __init__(self, fleet: Fleet) -> None:
        self.rules = fleet.rules
        self.moves: list[Move] = []
        self.afloat, self.finished = len(self.rules.ships), False
        self._ship_at = fleet.ship_at()
        self._intact = list(self.rules.lengths)
        self._unshot = _misses(self.rules.cells).copy()

    def shoot(self, cell: int) -> Move:
        """Answer one shot, at a cell given by its number."""
        if (move := self._unshot.pop(cell, None)) is None:
            raise self._refusal(cell)
        if cell in self._ship_at:
            move = self._damage(cell)
        self.moves.append(move)
        return move

    def salvo(self, cells: Sequence[int]) -> list[Move]:
        """Answer several shots in their order, or none of them if one is not allowed."""
        for index, cell in enumerate(cells):
            if cell not in self._unshot:
                raise self._refusal(cell)
            if cell in cells[:index]:
                raise InputError(f"{self.rules.cell_names[cell]} is named twice")
        return [self.shoot(cell) for cell in cells]

    def _refusal(self, cell: int) -> InputError:
        if cell in range(self.rules.cells):
            return InputError(f"{self.rules.cell_names[cell]} has been shot before")
        return InputError(f"cell {cell} is off the board")

    def _damage(self, cell: int) -> Move:
        ship, feedback = self._ship_at[cell], self.rules.feedback
        self._intact[ship] -= 1
        self.afloat -= self._intact[ship] == 0
        self.finished = not self.afloat
        sunk = self._intact[ship] == 0 and feedback != "hit-miss"
        if sunk and feedback == "sunk-shown":
            return Move(cell, "sunk", hull=tuple(own for own, its in self._ship_at.items() if its == ship))
        named = feedback == "named" or (sunk and feedback == "sunk")
        return Move(cell, "sunk" if sunk else "hit", self.rules.names[ship] if named else "")


@cache
def _misses(cells: int) -> dict[int, Move]:
    """Made once, since most shots miss and making a Move is most of a shot's cost."""
    return {cell: Move(cell, "miss") for cell in range(cells)}
