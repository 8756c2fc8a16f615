"""What a player sees of a grid game at one tick, and what it remembers of each sprite.

Positions are whole pixels, as in GVGAI. Kernels read the `sprites`, with the avatar in row 0 and the others
by ascending id, and the `facts`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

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

SPRITE = np.dtype([(name, np.int32) for name in (
    "id", "kind", "x", "y",
    "dx", "dy",  # its last ordinary step
    "wait", "age",  # the ticks since it last moved, and since it appeared
    "last_move",
)])  # fmt: skip
UNMOVED, STEPPED, JUMPED = range(3)
SEEN = ["id", "kind", "x", "y"]
"""The fields that are seen. The others are remembered."""

Row = Any
"""One record of a structured array."""
Held = tuple[int, tuple[tuple[str, int], ...]]
"""Health, and the resources that are not zero, by name."""
Action = str | int
Kind = str | int
"""A type of sprite: its name, or its position in the legend."""

_ACTION_CODES: dict[Action, int] = {key: code for code, name in enumerate(ACTIONS) for key in (name, code)}


def action_code(action: Action) -> int:
    code = _ACTION_CODES.get(action)
    return ACTIONS.index(one_of("action", action, ACTIONS)) if code is None else code


class Facts(NamedTuple):
    """All are plain integers, since kernels are compiled anew for any other type."""

    tick: int
    cell_size: int
    width: int
    height: int
    """These two are in cells."""
    facing_x: int
    facing_y: int
    alive: int
    outcome: int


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
    """One tick of a game. `held` is the avatar's health and resources, and `score` the total so far.

    It remembers each sprite's heading, age and last move, so it depends on earlier ticks and never on later
    ones. Cells count from (0, 0) at the top left, and may be fractions.
    """

    __slots__ = ("facts", "held", "score", "sprites")

    def __init__(self, sprites: np.ndarray, facts: Facts, held: Held, score: float) -> None:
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
        rows = sprites_from((seen * (1, 1, block, block)).round())
        if min(*size, block) < 1 or max(*size, block) > MAX_SIDE:
            raise InputError(f"the field's sides and the block must be from 1 to {MAX_SIDE:,}")
        if rows["kind"].min() < 0 or (np.diff(rows["id"][1:]) == 0).any():
            raise InputError("types must not be negative, and ids must differ")
        ending = OUTCOMES.index(one_of("outcome", outcome, OUTCOMES))
        tick = previous.tick + 1 if previous else 0
        facts = Facts._make(map(int, (tick, block, *size, *np.sign(facing), bool(alive), ending)))
        if previous:
            remember(previous.sprites, rows, facts.cell_size, facts.facing_x, facts.facing_y)
        return cls(rows, facts, holding(health, inventory or {}), score)

    @property
    def tick(self) -> int:
        return self.facts.tick

    @property
    def avatar_type(self) -> int:
        return self.sprites["kind"].item(0)

    @property
    def kinds(self) -> np.ndarray:
        """The type of each sprite, as its position in the legend."""
        return self.sprites["kind"]

    @property
    def position(self) -> tuple[float, float]:
        """The avatar's top left corner, in cells."""
        _, _, x, y, *_ = self.sprites.item(0)
        return x / self.facts.cell_size, y / self.facts.cell_size

    @property
    def facing(self) -> tuple[int, int]:
        return self.facts.facing_x, self.facts.facing_y

    @property
    def alive(self) -> bool:
        return bool(self.facts.alive)

    @property
    def outcome(self) -> str:
        return OUTCOMES[self.facts.outcome]

    @property
    def health(self) -> int:
        return self.held[0]

    @property
    def inventory(self) -> dict[str, int]:
        return dict(self.held[1])

    def to_frame(self) -> pd.DataFrame:
        """`id`, `type`, `x` and `y` in cells, for the avatar and then every other sprite."""
        import pandas as pd

        frame = pd.DataFrame(self.sprites[SEEN].tolist(), columns=["id", "type", "x", "y"])
        return frame.assign(x=frame.x / self.facts.cell_size, y=frame.y / self.facts.cell_size)

    def __repr__(self) -> str:
        x, y = self.position
        return (
            f"<Observation: tick {self.tick}, avatar at ({x:g}, {y:g}), score {self.score:g}, {self.outcome}>"
        )


def holding(health: int, inventory: Mapping[str, int]) -> Held:
    return int(health), tuple(sorted((name, int(count)) for name, count in inventory.items() if count))


def sprites_from(seen: np.ndarray) -> np.ndarray:
    """From a table with a column for each of `SEEN`."""
    table = np.zeros((len(seen), SPRITE.itemsize // np.int32().itemsize), dtype=np.int32)
    table[:, : len(SEEN)] = seen
    return table.view(SPRITE)[:, 0]


@kernel
def remember(before: np.ndarray, after: np.ndarray, size: int, facing_x: int, facing_y: int) -> None:
    """Fill the remembered fields of `after` from the sprites of the tick before. A cell has `size` pixels."""
    at = 0
    for row in range(len(after)):
        new = after[row]
        while row > 0 and at < len(before) and (at == 0 or before[at].id < new.id):
            at += 1
        if row > 0 and (at == len(before) or before[at].id != new.id):
            # What appears straight ahead of the avatar may fly on that way.
            dx, dy = new.x - before[0].x, new.y - before[0].y
            aimed = dx * facing_x + dy * facing_y == abs(dx) + abs(dy) <= 2 * size
            new.dx = facing_x * aimed
            new.dy = facing_y * aimed
            new.wait = 0
            new.age = 0
            new.last_move = UNMOVED
            continue
        old = before[at]
        new.dx = old.dx
        new.dy = old.dy
        new.last_move = old.last_move
        new.wait = old.wait + 1
        new.age = old.age + 1
        dx, dy = new.x - old.x, new.y - old.y
        if dx != 0 or dy != 0:
            step, new.wait = abs(dx) + abs(dy), 0
            sudden = old.last_move == STEPPED and 2 * step > 3 * (abs(old.dx) + abs(old.dy))
            if (dx != 0 and dy != 0) or step > 3 * size or sudden:
                new.last_move = JUMPED
            else:
                new.dx, new.dy, new.last_move = dx, dy, STEPPED
