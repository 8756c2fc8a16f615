"""What a source can do, and the stages of a step at which it can."""

from __future__ import annotations

from collections import Counter
from enum import IntEnum
from functools import lru_cache
from typing import Final, NamedTuple

from learning.yolo.observation import MAX_TYPES, NIL, Held, holding

HEALTH = ""
"""Health among the names of resources."""
SCORE: Final = None
"""The score among those names."""
MOVING = MAX_TYPES + 1
"""Among the kinds touched at once, this stands for the avatar's trying to move."""
SIDES = tuple(range(MOVING + 1, MOVING + 1 + NIL))
"""And these for the side on which the other was."""
OLD_AGE = -1
"""In place of the kind that removed a sprite."""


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
    TIMER = 6
    """The other is the timer's number."""


Pair = tuple[int, int]
Key = tuple[int, int, int]
"""A stage, the kind that it is about, and the other kind or -1."""


class Effect(NamedTuple):
    """What a collision does. `becomes` is the avatar's new type, and `exit` the type that it is sent to.

    `wins` marks a death that is itself the way to win, as when a racer turns into a trophy. With `dies`,
    `becomes` is what the avatar leaves behind.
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

    @property
    def costs(self) -> bool:
        return self.score < 0 or any(change < 0 for _, change in self.gains)

    def plus(self, result: Effect) -> Effect:
        """With a further result: a change of some amounts, or the avatar's fate."""
        if not (result.score or result.gains):
            return self._replace(dies=result.dies, wins=result.wins, becomes=result.becomes)
        gains = Counter(dict(self.gains))
        gains.update(dict(result.gains))
        return self._replace(
            score=round(self.score + result.score, 5),
            gains=tuple(sorted(gain for gain in gains.items() if gain[1])),
        )

    def times(self, count: int) -> Effect:
        """The effect of meeting several sprites of one kind at once."""
        gains = tuple((name, change * count) for name, change in self.gains)
        return self._replace(score=round(self.score * count, 5), gains=gains)

    def has(self, result: Effect) -> bool:
        """A gain counts by its sign, since it may have been added to another."""
        plain = all(part in (own, none) for own, part, none in zip(self[:-1], result, NOTHING, strict=False))
        return plain and all(self.amount(name) * change > 0 for name, change in result.gains)


NOTHING, BLOCKS, REMOVES = Effect(), Effect(blocks=True), Effect(removes=True)
Chances = dict[Effect, float]


class Source(NamedTuple):
    """A possible cause of a step's results, with the part of its effect that is plain to see."""

    stage: int
    subject: int
    other: int
    seen: Effect = NOTHING

    @property
    def key(self) -> Key:
        return self.stage, self.subject, self.other


def change_of(name: str | None, amount: float) -> Effect:
    return Effect(score=round(float(amount), 5)) if name is SCORE else Effect(gains=((name, round(amount)),))


def amounts_of(held: Held) -> Counter[str]:
    return Counter({HEALTH: held[0], **dict(held[1])})


@lru_cache(maxsize=4096)
def gained(held: Held, gains: tuple[tuple[str, int], ...]) -> Held:
    amounts = amounts_of(held)
    amounts.update(dict(gains))
    return holding(max(amounts.pop(HEALTH), 0), +amounts)
