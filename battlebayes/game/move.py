"""An action with its answer."""

from __future__ import annotations

import math
from typing import NamedTuple

from battlebayes.game.cells import is_cell_name
from battlebayes.game.rules import Rules
from battlebayes.support.errors import InputError, one_of

RESULTS = ("miss", "hit", "sunk")
MARKED = dict(zip("ox#", RESULTS, strict=True))
"""The results by the marks that boards are drawn with."""
UNSEEN, INVALID = "", "invalid"
SHOOT, PEEK, BLOCK = ACTIONS = ("shoot", "peek", "block")


class Move(NamedTuple):
    cell: int
    result: str = UNSEEN
    """One of RESULTS. Under 471 also UNSEEN or INVALID; a peek is a `hit` if it names a ship."""
    ship: str = ""
    """Empty where the answer named no ship."""
    action: str = SHOOT
    cost: int | None = None
    """Of a peek."""
    percent: int | None = None
    """Of the ship that is destroyed, after a hit under 471."""
    hull: tuple[int, ...] = ()
    """The cells of the ship that this shot sank, in reading order, where the answer showed them."""

    @classmethod
    def parse(
        cls,
        rules: Rules,
        cell: str,
        result: str | None,
        ship: str | None = None,
        action: str | None = None,
        cost: str | float | None = None,
        percent: str | float | None = None,
    ) -> Move:
        """From text as a person types it. For a sunk ship that was shown, `ship` is its ends: `E3-E5`."""
        # A DataFrame has NaN where its file had nothing.
        result, ship = (text if isinstance(text, str) else None for text in (result, ship))
        percent = None if isinstance(percent, float) and math.isnan(percent) else percent
        kind = one_of("action", action or SHOOT, (*ACTIONS, "shot")).replace("shot", SHOOT)
        number, answer = rules.cell(cell), (result or "").strip()
        hull = _hull(rules, number, ship) if ship else ()
        name = rules.ship(ship) if ship and not hull else ""
        if rules.points is None and (kind != SHOOT or percent not in (None, "")):
            raise InputError("peeks, blocks and per cent destroyed belong to the rules 471")
        if rules.points and (answer.casefold() == INVALID or kind == BLOCK or not (answer or name)):
            return cls(number, INVALID if answer.casefold() == INVALID else UNSEEN, action=kind)
        if kind == PEEK:
            return _peek(rules, number, answer, name, cost)
        move = cls(number, one_of("result", MARKED.get(answer.casefold(), answer), RESULTS), name, hull=hull)
        if hull and move.result != "sunk":
            raise InputError(f"only a sinking shows a ship's cells, and this is a {move.result}")
        if move.result == "miss":
            if name:
                raise InputError(f"a miss names no ship, but this one names {name}")
            return move
        if percent is None or percent == "":
            return move
        return move._replace(percent=_percent(rules, name, percent))

    @property
    def fired(self) -> bool:
        """Whether it was a shot that landed, by either player."""
        return self.action == SHOOT and self.result != INVALID

    def unseen(self) -> Move:
        """As the other player sees it."""
        return Move(self.cell, action=self.action, cost=self.cost)

    def ship_text(self, rules: Rules) -> str:
        """What the answer said of the ship: its ends if it was shown, or its name, or nothing."""
        ends = dict.fromkeys(self.hull[:1] + self.hull[-1:])
        return "-".join(rules.cell_names[cell] for cell in ends) or self.ship

    def text(self, rules: Rules) -> str:
        """As in `E5 miss`, `F6 sunk carrier` or `F6 sunk F4-F6`."""
        text = f"{rules.cell_names[self.cell]} {self.result} {self.ship_text(rules)}".rstrip()
        return text if self.percent is None else f"{text} {self.percent}%"

    def described(self, rules: Rules, ending: str = "") -> str:
        """As in `shoot E5: miss`, or with an `ending` for the verb, `peeks at F6 for 3: cruiser`."""
        cell, answer = rules.cell_names[self.cell], self.text(rules).partition(" ")[2]
        if self.action == PEEK:
            answer = answer and (INVALID if self.result == INVALID else self.ship or "nothing")
            action = f"peek{ending} at {cell}" + f" for {self.cost}" * (self.cost is not None)
        else:
            action = f"{self.action}{ending} {cell}"
        return f"{action}: {answer}" if answer else action


def percent_destroyed(damage: int, length: int) -> int:
    return round(100 * damage / length)


def cells_between(rules: Rules, first: int, last: int) -> tuple[int, ...]:
    """The straight line of cells from one end to the other, in reading order."""
    first, last = sorted((first, last))
    if first // rules.cols == last // rules.cols:
        return tuple(range(first, last + 1))
    if (last - first) % rules.cols:
        raise InputError(f"{rules.cell_names[first]} and {rules.cell_names[last]} are not in one line")
    return tuple(range(first, last + 1, rules.cols))


def _hull(rules: Rules, shot: int, text: str) -> tuple[int, ...]:
    """The cells that `E3-E5` stands for, or none if the text names a ship."""
    ends = [end.strip() for end in text.split("-", 1)]
    if not all(map(is_cell_name, ends)) or text.strip().casefold() in map(str.casefold, rules.names):
        return ()
    hull = cells_between(rules, rules.cell(ends[0]), rules.cell(ends[-1]))
    if shot not in hull:
        raise InputError(f"the ship at {text} does not cover {rules.cell_names[shot]}")
    if len(hull) not in rules.lengths:
        raise InputError(f"{text} is {len(hull)} long, and no ship is")
    return hull


def _number(what: str, text: str | float | None) -> float:
    try:
        return float(str(text).rstrip("% ").replace(",", "."))
    except ValueError:
        raise InputError(f"{what} must be a number, not {text or ''!r}") from None


def _peek(rules: Rules, cell: int, answer: str, name: str, cost: str | float | None) -> Move:
    assert rules.points
    answer = one_of("answer to a peek", answer or "hit", ("hit", "miss", "nothing", *rules.names))
    name = name or (answer if answer in rules.names else "")
    if (answer in ("miss", "nothing")) == bool(name) or (answer in rules.names and answer != name):
        raise InputError("a peek answers either miss, or hit with one ship's name")
    paid = _number("the cost of a peek", cost)
    if paid not in rules.points.peek_costs:
        raise InputError(f"a peek costs one of {', '.join(map(str, rules.points.peek_costs))}, not {paid:g}")
    return Move(cell, "hit" if name else "miss", name, PEEK, int(paid))


def _percent(rules: Rules, name: str, text: str | float) -> int:
    """Rounded either way, so 66 and 66.7 both mean two cells of three."""
    if not name:
        raise InputError("a per cent destroyed needs its ship's name")
    given, length = _number("percent", text), rules.ships[name]
    for damage in range(1, length + 1):
        if abs(100 * damage / length - given) < 1:
            return percent_destroyed(damage, length)
    raise InputError(f"{name} has {length} cells, so it cannot be {given:g}% destroyed")
