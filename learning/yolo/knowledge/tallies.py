"""The running counts that the kernels keep, and the plain facts that follow from them.

One row past the game's types stands for the edge of the field. The order of the columns is part of the
saved format.
"""

import numpy as np
from numba.extending import register_jitable

from battlebayes.support.compiled import helper, inlined, integer
from battlebayes.support.errors import InputError
from learning.yolo.observation import (
    AGE,
    BLOCK,
    DX,
    DY,
    FACING_X,
    FACING_Y,
    GAIT,
    JUMPED,
    NIL,
    STEP_X,
    STEP_Y,
    STEPPED,
    TICK,
    TYPE,
    UNMOVED,
    WAIT,
    X,
    Y,
)

UNIT = 1000
"""Fractions are tallied in thousandths."""
CONTEXTS = 16
BEARINGS = 4
AGES = 128
LONGEST_WAIT = 64

# Columns of `kinds`, by type.
SEEN = 0  # sprite-ticks
BORN, BORN_ON_USE = 1, 2
OLDEST = 3  # the greatest age of one that appeared during play
MOVES = 4  # steps of its own accord
STEP, STEP_BLOCK, STEP_VOTES = 5, 6, 7  # the commonest step in pixels, and the cell size it was seen at
WIDEST_X, WIDEST_Y = 8, 9
PERIOD = 10
FIRST_MOVE = 11  # the least age at a first step: for sprites of the level, and (12) for later ones
RESTS, REST_MOVES = 13, 14  # ticks out of its period, and steps in them
WRAPS, DROP = 15, 16  # at the edge: jumps to the far side, and the sideways drop in steps
TROD, SHOVED = 17, 18  # the avatar took its place; it then gave way
TURNS_STILL, TURNS_MOVING = 19, 20  # an avatar's changes of facing
IDLES, COASTS = 21, 22  # an avatar's ticks without steering, and steps in them
SHOT, SHOT_AHEAD, SHOT_X, SHOT_Y = 23, 24, 25, 26  # what USE makes, plus one, and where
STEERED, OBEYED = 27, 31  # by direction
OFFERS, TAKEN = 35, 35 + CONTEXTS  # free directions and steps along them, by context
WAITS = TAKEN + CONTEXTS  # steps by the ticks since the one before
KIND_COLUMNS = WAITS + LONGEST_WAIT

# Columns of `pairs`, by two types.
MET = 0  # the first overlapped the second and lasted
FACED, ENTERED = 1, 2  # expected and real steps of the first onto the second
CROSSED, REVERSED = 3, 4  # steps from on top of the second, and those that turned back
BORN_AT, BORN_FROM = 5, 6  # the first appeared on the second, which lasted or vanished
BIRTH_PERIOD = 7  # the greatest common divisor of the ticks of BORN_AT
FIRED = 8  # the second appeared beside the first on USE
BORN_BESIDE = 9  # the first appeared in a cell next to the second
HELD, SLIPPED = 10, 11  # the second barred the first as the avatar took its place; and nothing came of that
PAIR_COLUMNS = 12


def blank(types: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`kinds`, `pairs`, and `turns`: free directions and steps taken, by type, age, context and bearing."""
    return (
        np.zeros((types + 1, KIND_COLUMNS), dtype=np.int64),
        np.zeros((types + 1, types + 1, PAIR_COLUMNS), dtype=np.int64),
        np.zeros((types, AGES + 1, CONTEXTS, BEARINGS, 2), dtype=np.int64),
    )


def check(kinds: np.ndarray, pairs: np.ndarray, turns: np.ndarray) -> None:
    """Kernels index and divide by some tallies unchecked, so those from a file must be sound."""
    unsigned = np.delete(kinds, [DROP, SHOT_AHEAD, SHOT_X, SHOT_Y], axis=1)
    if (
        min(unsigned.min(), pairs.min(), turns.min()) < 0
        or kinds[:, SHOT].max() >= len(kinds)
        or kinds[:, PERIOD].max() >= LONGEST_WAIT
        or ((kinds[:, STEP] > 0) != (kinds[:, STEP_BLOCK] > 0)).any()
        or (turns[..., 1] > turns[..., 0]).any()
    ):
        raise InputError("the tallies are damaged")


@register_jitable
def only_on_use(on_use: int, born: int) -> bool:
    return 5 * on_use > 4 * born


@helper
def step_size(sprites: np.ndarray, row: int, facts: np.ndarray, kinds: np.ndarray) -> int:
    """In pixels: the sprite's own last step, or else its type's."""
    kind, block = sprites[row, TYPE], facts[BLOCK]
    if row > 0 and sprites[row, GAIT] == STEPPED:
        return abs(sprites[row, DX]) + abs(sprites[row, DY])
    step, seen_at = kinds[kind, STEP], kinds[kind, STEP_BLOCK]
    if step == seen_at:
        return block
    # Speeds are cut to whole pixels, so the true one lies half a pixel higher on average.
    return step if seen_at == block else (2 * step + 1) * block // (2 * seen_at)


@register_jitable
def is_due(sprites: np.ndarray, row: int, facts: np.ndarray, kinds: np.ndarray, ahead: int) -> bool:
    """Whether its period lets a sprite move in the step that ends `ahead` ticks from now."""
    kind, waited = sprites[row, TYPE], sprites[row, WAIT] + ahead
    if sprites[row, GAIT] == UNMOVED:
        waited -= kinds[kind, FIRST_MOVE + (sprites[row, AGE] < facts[TICK])]
    return waited >= 0 and waited % max(kinds[kind, PERIOD], 1) == 0


@helper
def context(sprites: np.ndarray, row: int, kinds: np.ndarray, sense: int, way: int) -> int:
    """How a direction stands to a sprite's heading, which a `sense` of -1 reverses, and to its last move."""
    if sprites[row, DX] == 0 and sprites[row, DY] == 0:
        return way
    along = sense * (sprites[row, DX] * STEP_X[way] + sprites[row, DY] * STEP_Y[way])
    history = sprites[row, GAIT]
    if history == STEPPED and sprites[row, WAIT] >= max(kinds[sprites[row, TYPE], PERIOD], 1):
        history = JUMPED + 1  # held up
    return 4 + 3 * history + (0 if along > 0 else 1 if along < 0 else 2)


@inlined
def bearing(sprites: np.ndarray, row: int, way: int) -> int:
    """0 away from the avatar; toward it along the shorter (1), longer (2) or only (3) axis."""
    dx, dy = sprites[0, X] - sprites[row, X], sprites[0, Y] - sprites[row, Y]
    along = dx * STEP_X[way] + dy * STEP_Y[way]
    across = abs(dx) + abs(dy) - along
    return 0 if along <= 0 else 3 if across == 0 else 2 if along >= across else 1


@inlined
def is_barrier(pairs: np.ndarray, kind: int, other: int) -> bool:
    return 6 * pairs[kind, other, ENTERED] + UNIT < pairs[kind, other, FACED]


@inlined
def is_pushable(kinds: np.ndarray, kind: int) -> bool:
    """A type that also moves by itself may give way by chance, so it needs more proof."""
    return 5 * kinds[kind, SHOVED] > 3 * kinds[kind, TROD] + 20 * (kinds[kind, MOVES] > kinds[kind, SHOVED])


@inlined
def lateness(pairs: np.ndarray, kind: int, barrier: int) -> float:
    """The probability that a barred sprite meets the avatar before it is put back, not after."""
    return (pairs[kind, barrier, SLIPPED] + 0.3 * UNIT) / (pairs[kind, barrier, HELD] + UNIT)


@inlined
def usual_rate(kinds: np.ndarray, kind: int, context: int) -> float:
    return (kinds[kind, TAKEN + context] + 0.25) / (kinds[kind, OFFERS + context] + 1)


@helper
def aim(sprites: np.ndarray, facts: np.ndarray, kinds: np.ndarray, action: int) -> tuple[int, int]:
    """The pixels by which the avatar will try to move. A turn on the spot is no try."""
    kind = sprites[0, TYPE]
    step = step_size(sprites, integer(0), facts, kinds)
    if sprites[0, WAIT] + 1 < kinds[kind, PERIOD]:
        return 0, 0
    if action < NIL and 10 * kinds[kind, OBEYED + action] + 10 > kinds[kind, STEERED + action]:
        dx, dy = STEP_X[action], STEP_Y[action]
        turning = dx != facts[FACING_X] or dy != facts[FACING_Y]
        if turning and kinds[kind, TURNS_STILL] > 3 * kinds[kind, TURNS_MOVING]:
            return 0, 0
        return dx * step, dy * step
    if 2 * kinds[kind, COASTS] > kinds[kind, IDLES] + 2:
        return facts[FACING_X] * step, facts[FACING_Y] * step
    return 0, 0


@helper
def muzzle(sprites: np.ndarray, facts: np.ndarray, kinds: np.ndarray) -> tuple[int, int]:
    """Where USE puts what it makes."""
    kind, block = sprites[0, TYPE], facts[BLOCK]
    x = kinds[kind, SHOT_X] + kinds[kind, SHOT_AHEAD] * facts[FACING_X]
    y = kinds[kind, SHOT_Y] + kinds[kind, SHOT_AHEAD] * facts[FACING_Y]
    return sprites[0, X] + (x * block + UNIT // 2) // UNIT, sprites[0, Y] + (y * block + UNIT // 2) // UNIT
