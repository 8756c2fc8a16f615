"""The arrays that a tick works on, and the few things that sprites and effects can do to them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from battlebayes.support.compiled import helper, inlined, integer
from battlebayes.support.splitmix import GOLDEN_GAMMA, mix

MAX_SPRITES = 10_000
CERTAIN = 1 << 30
"""Probabilities are whole numbers, out of this."""

# Columns of `sprites`. `COUNTER` belongs to the sprite's class, as do `MEMORY` and its first value of -1.
# The amounts of the game's resources follow `HEALTH`.
ID, TYPE, X, Y, LAST_X, LAST_Y, FACE_X, FACE_Y, RESTED, FLAGS, COUNTER, MEMORY, LIFE, HEALTH = range(14)
# Bits of `FLAGS`. A killed avatar is only `DISABLED`: it stays, and goes on colliding.
KILLED, DISABLED, STARTED, PULLED = 1, 2, 4, 8

# Entries of `head`. The number of sprites of each type follows, from `CENSUS` on.
COUNT, NOW, NEXT_ID, SCORE, RESULT, AVATAR, RANDOM, BLOCK, WIDTH, HEIGHT, CENSUS = range(11)

# Columns of `kinds`, by type. Steps are in pixels; `HELD_AT` is a resource's column in `sprites`.
(
    BEHAVIOUR, STEP, COOLDOWN, ORIENTED, GLIDES, STATIONARY, ROTATES, IS_AVATAR, HIDDEN, RESTLESS,
    FIRST_X, FIRST_Y, FIRST_LIFE, FIRST_HEALTH, HEALTH_LIMIT, SINGLETON, HELD_AT, LIMIT, VALUE,
    STYPE, CHANCE, TOTAL, CONS, SPAWN_X, SPAWN_Y, FLEES, SIGHT, AMMO, LEAST_AMMO, AMMO_COST, RELATIONS,
) = range(31)  # fmt: skip
# Bits of `kinds[type, RELATIONS + other]`: the other is the type or a subtype; is chased or fled by it; and
# keeps it from being made, as part of the same singleton.
INCLUDES, TARGETS, RIVALS = 1, 2, 4

# Columns of `rules`. `SECOND` may be `EDGE`, or `TIME` with the tick at which it is `DUE` and its `TIMER`.
(
    EFFECT, FIRST, SECOND, POINTS, RULE_STYPE, RESOURCE, RULE_LIMIT, RULE_VALUE, RULE_CHANCE, OPTION, KILLS,
    DUE, TIMER, SHIELDED,
) = range(14)  # fmt: skip
EDGE, TIME = -1, -2


class World(NamedTuple):
    sprites: np.ndarray
    head: np.ndarray
    kinds: np.ndarray
    rules: np.ndarray


def switch(functions: Sequence[Callable[..., Any]], start: int = 0) -> Callable[..., Any]:
    """A compiled `call(number, world, a, b, c)` that calls the function at that place in a table."""
    middle = len(functions) // 2
    if len(functions) <= 3:
        first, second, third = (functions[min(at, len(functions) - 1)] for at in range(3))

        def call(number: int, world: World, a: int, b: int, c: int) -> Any:
            if number == start:
                return first(world, a, b, c)
            return second(world, a, b, c) if number == start + 1 else third(world, a, b, c)

    else:
        low, high = switch(functions[:middle], start), switch(functions[middle:], start + middle)

        def call(number: int, world: World, a: int, b: int, c: int) -> Any:
            return low(number, world, a, b, c) if number < start + middle else high(number, world, a, b, c)

    return helper(call)


@helper
def draw(head: np.ndarray, choices: int) -> int:
    """One of `choices` whole numbers."""
    head[RANDOM] += integer(GOLDEN_GAMMA)
    return integer(mix(np.uint64(head[RANDOM])) >> np.uint64(34)) * choices >> 30


@inlined
def happens(head: np.ndarray, chance: int) -> bool:
    return draw(head, integer(CERTAIN)) < chance


@helper
def add(world: World, kind: int, x: int, y: int) -> int:
    """Make a sprite and return its row, or -1 if it is a singleton that exists or the world is full."""
    sprites, head, kinds, _ = world
    row = head[COUNT]
    for other in range(len(kinds) * kinds[kind, SINGLETON]):
        if kinds[kind, RELATIONS + other] & RIVALS and head[CENSUS + other]:
            return -1
    if row == len(sprites):
        return -1
    for column in range(sprites.shape[1]):
        sprites[row, column] = 0
    sprites[row, ID], sprites[row, TYPE], sprites[row, MEMORY] = head[NEXT_ID], kind, -1
    sprites[row, X], sprites[row, Y], sprites[row, LAST_X], sprites[row, LAST_Y] = x, y, x, y
    sprites[row, FACE_X], sprites[row, FACE_Y] = kinds[kind, FIRST_X], kinds[kind, FIRST_Y]
    sprites[row, LIFE], sprites[row, HEALTH] = kinds[kind, FIRST_LIFE], kinds[kind, FIRST_HEALTH]
    head[COUNT] += 1
    head[NEXT_ID] += 1
    head[CENSUS + kind] += 1
    return row


@helper
def add_at(world: World, kind: int, row: int) -> int:
    return add(world, kind, integer(world.sprites[row, X]), integer(world.sprites[row, Y]))


@helper
def kill(world: World, row: int) -> None:
    """It is removed when the tick ends, and until then others still collide with it."""
    world.sprites[row, FLAGS] |= DISABLED if row == world.head[AVATAR] else KILLED


@helper
def move(world: World, row: int, dx: int, dy: int, step: int) -> None:
    """Shift a sprite by a step along a direction, if its cooldown is over."""
    sprites = world.sprites
    if step and (dx or dy) and sprites[row, RESTED] >= world.kinds[sprites[row, TYPE], COOLDOWN]:
        sprites[row, X] += dx * step
        sprites[row, Y] += dy * step
        sprites[row, RESTED] = 0


@helper
def steer(world: World, row: int, dx: int, dy: int, step: int) -> None:
    """A move of its own will or by a push. A sprite that turns on the spot spends it on that."""
    sprites, kinds, kind = world.sprites, world.kinds, world.sprites[row, TYPE]
    if kinds[kind, STATIONARY] or not (dx or dy):
        return
    if (
        kinds[kind, ROTATES]
        and kinds[kind, ORIENTED]
        and (sprites[row, FACE_X] != dx or sprites[row, FACE_Y] != dy)
    ):
        sprites[row, FACE_X], sprites[row, FACE_Y] = dx, dy
    else:
        move(
            world,
            row,
            dx,
            dy,
            step if step else kinds[kind, STEP] if kinds[kind, STEP] else world.head[BLOCK],
        )


@helper
def heading(sprites: np.ndarray, row: int) -> tuple[int, int]:
    """The direction of a sprite's move in this tick."""
    dx, dy = sprites[row, X] - sprites[row, LAST_X], sprites[row, Y] - sprites[row, LAST_Y]
    return (dx > 0) - (dx < 0), (dy > 0) - (dy < 0)
