"""What a player sees of a grid game at one tick, and what it remembers of each sprite.

Positions are whole pixels, as in GVGAI, and a cell is `block` pixels wide. Kernels read two arrays:
`sprites`, with the avatar in row 0 and the others by ascending id, and `facts`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from battlebayes.support.compiled import kernel
from battlebayes.support.errors import InputError, one_of

if TYPE_CHECKING:
    import pandas as pd

ACTIONS = ("LEFT", "RIGHT", "UP", "DOWN", "NIL", "USE")
LEFT, RIGHT, UP, DOWN, NIL, USE = range(6)
STEP_X = np.array([-1, 1, 0, 0, 0, 0])
STEP_Y = np.array([0, 0, -1, 1, 0, 0])
OUTCOMES = ("running", "win", "loss")
RUNNING, WIN, LOSS = range(3)
LAST_TICK = 2000
"""GVGAI ends every game with the step from this tick, as a loss."""
MAX_TYPES = 1000
MAX_SIDE = 1000

# Columns of `sprites`: what is seen, then the last ordinary step, the ticks since the sprite last moved
# and since it appeared, and how it last moved.
ID, TYPE, X, Y, DX, DY, WAIT, AGE, GAIT = range(9)
COLUMNS = 9
UNMOVED, STEPPED, JUMPED = range(3)
# Entries of `facts`. Width and height are in cells.
TICK, BLOCK, WIDTH, HEIGHT, FACING_X, FACING_Y, ALIVE, OUTCOME = range(8)

Held = tuple[int, tuple[tuple[str, int], ...]]
"""Health, and the resources that are not zero, by name."""
Action = str | int
Kind = str | int
"""A type of sprite: its name, or its position in the legend."""

_ACTION_CODES: dict[Action, int] = {key: code for code, name in enumerate(ACTIONS) for key in (name, code)}


def action_code(action: Action) -> int:
    code = _ACTION_CODES.get(action)
    return ACTIONS.index(one_of("action", action, ACTIONS)) if code is None else code


@dataclass(frozen=True)
class Legend:
    """A game's types and actions. Names are labels for people: nothing is learned from them."""

    game: str
    names: tuple[str, ...]
    categories: tuple[str | None, ...]
    actions: tuple[str, ...]

    def __post_init__(self) -> None:
        if not 0 < len(self.names) <= MAX_TYPES or len(self.categories) != len(self.names):
            raise InputError(f"a game has from 1 to {MAX_TYPES:,} types, each with a category")

    @cached_property
    def _positions(self) -> dict[Kind, int]:
        return {key: at for at, name in enumerate(self.names) for key in (name, at)}

    def position(self, kind: Kind) -> int:
        if kind in self._positions:
            return self._positions[kind]
        if isinstance(kind, Integral):
            raise InputError(f"types are numbered from 0 to {len(self.names) - 1}, not {kind}")
        return self.names.index(one_of("type", kind, self.names))


class Observation:
    __slots__ = ("facts", "held", "score", "sprites")

    def __init__(self, sprites: np.ndarray, facts: np.ndarray, held: Held, score: float) -> None:
        self.sprites, self.facts, self.held, self.score = sprites, facts, held, score

    @classmethod
    def from_cells(
        cls,
        size: tuple[int, int],
        avatar: tuple[int, float, float],
        sprites: Iterable[tuple[int, int, float, float]],
        *,
        previous: Observation | None = None,
        facing: Sequence[int] = (0, 0),
        inventory: Mapping[str, int] | None = None,
        health: int = 0,
        score: float = 0,
        alive: bool = True,
        outcome: str = "running",
        block: int = 60,
    ) -> Observation:
        """From any source: the field's (width, height), the avatar's (type, x, y), each (id, type, x, y).

        `previous` is the observation of the tick before, from which motion is remembered.
        """
        seen = np.array([(-1, *avatar), *sorted(sprites)], dtype=float)
        rows = np.zeros((len(seen), COLUMNS), dtype=np.int32)
        rows[:, :DX] = (seen * (1, 1, block, block)).round()
        if min(*size, block) < 1 or max(*size, block) > MAX_SIDE:
            raise InputError(f"the field's sides and the block must be from 1 to {MAX_SIDE:,}")
        if rows[:, TYPE].min() < 0 or (np.diff(rows[1:, ID]) == 0).any():
            raise InputError("types must not be negative, and ids must differ")
        ending = OUTCOMES.index(one_of("outcome", outcome, OUTCOMES))
        tick = previous.tick + 1 if previous else 0
        facts = np.array([tick, block, *size, *np.sign(facing), alive, ending], dtype=np.int32)
        if previous:
            remember(previous.sprites, rows, facts)
        return cls(rows, facts, holding(health, inventory or {}), score)

    @property
    def tick(self) -> int:
        return self.facts.item(TICK)

    @property
    def avatar_type(self) -> int:
        return self.sprites.item(0, TYPE)

    @property
    def position(self) -> tuple[float, float]:
        """The avatar's top left corner, in cells."""
        block = self.facts.item(BLOCK)
        return self.sprites.item(0, X) / block, self.sprites.item(0, Y) / block

    @property
    def facing(self) -> tuple[int, int]:
        return self.facts.item(FACING_X), self.facts.item(FACING_Y)

    @property
    def alive(self) -> bool:
        return bool(self.facts.item(ALIVE))

    @property
    def outcome(self) -> str:
        return OUTCOMES[self.facts.item(OUTCOME)]

    @property
    def health(self) -> int:
        return self.held[0]

    @property
    def inventory(self) -> dict[str, int]:
        return dict(self.held[1])

    def to_frame(self) -> pd.DataFrame:
        """`id`, `type`, `x` and `y` in cells, for the avatar and then every other sprite."""
        import pandas as pd

        frame = pd.DataFrame(self.sprites[:, :DX], columns=["id", "type", "x", "y"])
        return frame.assign(x=frame.x / self.facts[BLOCK], y=frame.y / self.facts[BLOCK])

    def __repr__(self) -> str:
        x, y = self.position
        return (
            f"<Observation: tick {self.tick}, avatar at ({x:g}, {y:g}), score {self.score:g}, {self.outcome}>"
        )


def holding(health: int, inventory: Mapping[str, int]) -> Held:
    return int(health), tuple(sorted((name, int(count)) for name, count in inventory.items() if count))


@kernel
def remember(before: np.ndarray, after: np.ndarray, facts: np.ndarray) -> None:
    """Fill the memory columns of `after` from the sprites of the tick before."""
    block, old = facts[BLOCK], 0
    for row in range(len(after)):
        if row > 0:
            old = max(old, 1)
            while old < len(before) and before[old, ID] < after[row, ID]:
                old += 1
            if old == len(before) or before[old, ID] != after[row, ID]:
                # What appears straight ahead of the avatar may fly on that way.
                dx, dy = after[row, X] - before[0, X], after[row, Y] - before[0, Y]
                ahead = dx * facts[FACING_X] + dy * facts[FACING_Y]
                aimed = ahead == abs(dx) + abs(dy) and ahead <= 2 * block
                after[row, DX], after[row, DY] = facts[FACING_X] * aimed, facts[FACING_Y] * aimed
                after[row, WAIT], after[row, AGE], after[row, GAIT] = 0, 0, UNMOVED
                continue
        after[row, DX], after[row, DY], after[row, GAIT] = before[old, DX], before[old, DY], before[old, GAIT]
        after[row, WAIT], after[row, AGE] = before[old, WAIT] + 1, before[old, AGE] + 1
        dx, dy = after[row, X] - before[old, X], after[row, Y] - before[old, Y]
        if dx != 0 or dy != 0:
            size, usual = abs(dx) + abs(dy), abs(before[old, DX]) + abs(before[old, DY])
            sudden = before[old, GAIT] == STEPPED and 2 * size > 3 * usual
            after[row, WAIT] = 0
            if (dx != 0 and dy != 0) or size > 3 * block or sudden:
                after[row, GAIT] = JUMPED
            else:
                after[row, DX], after[row, DY], after[row, GAIT] = dx, dy, STEPPED
