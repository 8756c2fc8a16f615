"""What a source can do, and the stages of a step at which it can."""

from __future__ import annotations

from collections import Counter
from enum import IntEnum
from functools import lru_cache
from typing import Any, Final, NamedTuple

from learning.yolo.observation import MAX_TYPES, Held, holding

HEALTH = ""
"""Health among the names of resources."""
SCORE: Final = None
"""The score among those names."""
MOVING = MAX_TYPES + 1
"""Among the kinds touched at once, this stands for the avatar's trying to move."""


class Stage(IntEnum):
    TOUCH = 0
    """The avatar stands on a kind."""
    BUMP = 1
    """It meets a kind in a move that is blocked."""
    BLOCK = 2
    """Whether a kind blocks its move, or that of a thing which it pushes."""
    USE = 3
    TIME = 4
    STRIKE = 5
    """Two others meet."""


class Effect(NamedTuple):
    """What a collision does. `becomes` is the avatar's new type, and `exit` the type that it is sent to.

    `wins` marks a death that is itself the way to win, as when a racer turns into a trophy.
    """

    blocks: bool = False
    dies: bool = False
    removes: bool = False
    wins: bool = False
    pushes: bool = False
    carries: bool = False
    fires: bool = False
    becomes: int = -1
    exit: int = -1
    score: float = 0.0
    gains: tuple[tuple[str, int], ...] = ()

    def amount(self, name: str | None) -> float:
        return self.score if name is SCORE else dict(self.gains).get(name, 0)

    def plus(self, field: str, value: Any) -> Effect:
        """With a field set, or for "amount" with a (name, change) added."""
        if field == "wins":
            return self._replace(wins=True, dies=True)
        if field != "amount":
            return self._replace(**{field: value})
        name, total = value[0], self.amount(value[0]) + value[1]
        if name is SCORE:
            return self._replace(score=round(float(total), 5))
        gains = {**dict(self.gains), name: round(total)}
        return self._replace(gains=tuple(sorted(gain for gain in gains.items() if gain[1])))


NOTHING = Effect()
BLOCKS = Effect(blocks=True)


def amounts_of(held: Held) -> Counter[str]:
    return Counter({HEALTH: held[0], **dict(held[1])})


@lru_cache(maxsize=4096)
def gained(held: Held, gains: tuple[tuple[str, int], ...]) -> Held:
    amounts = amounts_of(held)
    amounts.update(dict(gains))
    return holding(max(amounts.pop(HEALTH), 0), +amounts)
