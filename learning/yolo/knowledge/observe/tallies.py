"""The running counts that the kernels keep, and the plain facts that follow from them.

The order of the fields is part of the saved format, so new ones go at the end.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from battlebayes.belief.rates import rate
from battlebayes.support.compiled import helper, inlined
from battlebayes.support.errors import InputError
from learning.yolo.observation import JUMPED, NIL, STEP_X, STEP_Y, STEPPED, UNMOVED, Facts, Row

UNIT = 1000
"""Fractions are tallied in thousandths."""
CONTEXTS, BEARINGS, AGES, LONGEST_WAIT = 16, 5, 128, 64
AWAY, ASIDE, TOWARD, STRAIGHT_AT, ONTO = range(BEARINGS)
"""How a step bears on the avatar. The middle three are toward it along the shorter, longer or only axis."""
AHEAD = NIL + 3 * STEPPED
ABOUT = AHEAD + 1
"""The contexts of going on and of turning about. For an avatar, the second counts orders and those obeyed."""

KIND_TALLY = np.dtype([
    ("seen", int),  # sprite-ticks
    ("born", int), ("born_on_use", int),
    ("oldest", int),  # the greatest age of one that appeared during play
    ("moves", int),  # steps of its own accord
    ("step", int), ("step_cell_size", int), ("step_votes", int),  # the commonest step, in pixels
    ("widest_x", int), ("widest_y", int),  # in millionths of a cell
    ("period", int),
    ("first_move", int, 2),  # the least age at a first step: for sprites of the level, and for later ones
    ("rests", int), ("rest_moves", int),  # ticks out of its period, and steps in them
    ("wraps", int), ("drop", int),  # at the edge: jumps to the far side, and the sideways drop in steps
    ("trod", int), ("shoved", int),  # the avatar took its place; it then gave way
    ("turns_still", int), ("turns_moving", int),  # an avatar's changes of facing
    ("idles", int), ("coasts", int),  # an avatar's ticks without steering, and steps in them
    ("shot", int), ("shot_ahead", int), ("shot_x", int), ("shot_y", int),  # its kind plus one, and where
    ("steered", int, NIL), ("obeyed", int, NIL),  # by way
    ("offered", int, CONTEXTS), ("taken", int, CONTEXTS),  # free ways, and steps along them
    ("waits", int, LONGEST_WAIT),  # steps, by the ticks since the one before
    ("litters", int),  # the ticks in which some were born
])  # fmt: skip
PAIR_TALLY = np.dtype([
    ("met", int),  # the first overlapped the second and lasted
    ("faced", int), ("entered", int),  # expected and real steps of the first onto the second
    ("crossed", int), ("reversed", int),  # steps from on top of the second, and those that turned back
    ("born_at", int), ("born_from", int),  # the first appeared on the second, which lasted or vanished
    ("birth_period", int),  # the greatest common divisor of the ticks of `born_at`
    ("fired", int),  # the second appeared beside the first on USE, and nothing vanished there
    ("born_beside", int),  # the first appeared in a cell next to the second
    ("barred", int), ("slipped", int),  # the second did so as the avatar took its place; nothing came of it
])  # fmt: skip
CHOICE_TALLY = np.dtype([("offered", int), ("taken", int)])


class Tallies(NamedTuple):
    kinds: np.ndarray
    pairs: np.ndarray
    choices: np.ndarray
    """Free ways and steps along them, by kind, age, context and bearing."""

    @classmethod
    def blank(cls, types: int) -> "Tallies":
        choices = np.zeros((types, AGES + 1, CONTEXTS, BEARINGS), CHOICE_TALLY)
        return cls(np.zeros(types + 1, KIND_TALLY), np.zeros((types + 1, types + 1), PAIR_TALLY), choices)

    def check(self) -> None:
        """Kernels index and divide by some tallies unchecked, so those from a file must be sound."""
        kinds, pairs, choices = self
        unsigned = {name for name, *_ in KIND_TALLY.descr} - {"drop", "shot_ahead", "shot_x", "shot_y"}
        if (
            min(pairs.view(int).min(), choices.view(int).min(), *(kinds[name].min() for name in unsigned)) < 0
            or kinds["shot"].max() >= len(kinds)
            or kinds["period"].max() >= LONGEST_WAIT
            or ((kinds["step"] > 0) != (kinds["step_cell_size"] > 0)).any()
            or (choices["taken"] > choices["offered"]).any()
        ):
            raise InputError("the tallies are damaged")


@register_jitable
def is_shot(tally: Row) -> bool:
    """Whether four in five of a kind appeared on USE."""
    return 5 * tally["born_on_use"] > 4 * tally["born"]


@register_jitable
def coasts(tally: Row) -> bool:
    """Whether an avatar mostly goes on when it is not steered."""
    return 2 * tally["coasts"] > tally["idles"] + 2


def keeps_course(tally: Row) -> bool:
    """Whether a kind has nearly always gone on when the way ahead was free."""
    return tally["taken"][AHEAD] > 0.98 * tally["offered"][AHEAD]


@register_jitable
def is_due(sprite: Row, tally: Row, tick: int, ahead: int) -> bool:
    """Whether its period lets a sprite move in the step that ends `ahead` ticks from now."""
    waited = sprite["wait"] + ahead
    if sprite["last_move"] == UNMOVED:
        waited -= tally["first_move"][int(sprite["age"] < tick)]
    return waited >= 0 and waited % max(tally["period"], 1) == 0


@inlined
def usual_step(tally: Row, size: int) -> int:
    """In pixels, where a cell has `size` of them."""
    step, seen_at = tally.step, tally.step_cell_size
    if step == seen_at:
        return size
    # Speeds are cut to whole pixels, so the true one lies half a pixel higher on average.
    return step if seen_at == size else (2 * step + 1) * size // (2 * seen_at)


@inlined
def next_step(sprite: Row, tally: Row, size: int) -> int:
    return abs(sprite.dx) + abs(sprite.dy) if sprite.last_move == STEPPED else usual_step(tally, size)


@inlined
def context_of(sprite: Row, tally: Row, sense: int, way: int) -> int:
    """How a way stands to a sprite's heading, which a `sense` of -1 reverses, and to its last move."""
    # Only a shot takes its first heading from the avatar.
    if (sprite.dx == 0 and sprite.dy == 0) or (sprite.last_move == UNMOVED and not is_shot(tally)):
        return way
    along = sense * (sprite.dx * STEP_X[way] + sprite.dy * STEP_Y[way])
    held_up = sprite.last_move == STEPPED and sprite.wait >= max(tally.period, 1)
    return (
        NIL + 3 * (JUMPED + 1 if held_up else sprite.last_move) + (0 if along > 0 else 1 if along < 0 else 2)
    )


@inlined
def bearing_of(sprite: Row, aim: tuple[int, int], way: int, step: int, size: int) -> int:
    """The avatar moves first, so a chaser heads for the place at which that aims."""
    dx, dy = aim[0] - sprite.x, aim[1] - sprite.y
    along, across = dx * STEP_X[way] + dy * STEP_Y[way], abs(dx * STEP_Y[way] + dy * STEP_X[way])
    if along <= 0:
        return AWAY if along or across else ASIDE
    if along - step < size and across < size:
        return ONTO
    return STRAIGHT_AT if across == 0 else TOWARD if along >= across else ASIDE


@inlined
def is_barrier(pair: Row) -> bool:
    """Whether fewer than a sixth of the expected steps came."""
    return 6 * pair.entered + UNIT < pair.faced


@inlined
def is_pushable(tally: Row) -> bool:
    """A kind that also moves by itself may give way by chance, so it needs more proof."""
    return 5 * tally.shoved > 3 * tally.trod + 20 * (tally.moves > tally.shoved)


@inlined
def lateness(pair: Row) -> float:
    """The probability that a barred sprite meets the avatar before it is put back, not after."""
    return rate(pair.slipped / UNIT, pair.barred / UNIT, base=0.3, strength=1.0)


@inlined
def usual_rate(tally: Row, context: int) -> float:
    return rate(tally.taken[context], tally.offered[context], base=1 / NIL, strength=1.0)


@inlined
def is_about_turn(facts: Facts, action: int) -> bool:
    return STEP_X[action] * facts.facing_x + STEP_Y[action] * facts.facing_y < 0


@helper
def aim(avatar: Row, tally: Row, facts: Facts, action: int) -> tuple[int, int]:
    """The pixels by which the avatar will try to move. A turn on the spot is no try."""
    step = usual_step(tally, facts.cell_size)
    if avatar.wait + 1 < tally.period:
        return 0, 0
    # One that coasts may be unable to turn about, as a snake is.
    ignored = (
        is_about_turn(facts, action) and coasts(tally) and 10 * tally.taken[ABOUT] < tally.offered[ABOUT]
    )
    if action < NIL and not ignored and 10 * tally.obeyed[action] + 10 > tally.steered[action]:
        dx, dy = STEP_X[action], STEP_Y[action]
        turning = dx != facts.facing_x or dy != facts.facing_y
        return (0, 0) if turning and tally.turns_still > 3 * tally.turns_moving else (dx * step, dy * step)
    return (facts.facing_x * step, facts.facing_y * step) if coasts(tally) else (0, 0)


@helper
def muzzle(avatar: Row, tally: Row, facts: Facts) -> tuple[int, int]:
    """Where USE puts the shot."""
    x = (tally.shot_x + tally.shot_ahead * facts.facing_x) * facts.cell_size
    y = (tally.shot_y + tally.shot_ahead * facts.facing_y) * facts.cell_size
    return avatar.x + (x + UNIT // 2) // UNIT, avatar.y + (y + UNIT // 2) // UNIT
