"""Tallying where new sprites come from: USE, a spawner, or something that vanished."""

import numpy as np

from battlebayes.support.compiled import helper, inlined, integer
from learning.yolo.knowledge import tallies as t
from learning.yolo.knowledge.tracking import NEXT, STRIDE
from learning.yolo.observation import BLOCK, FACING_X, FACING_Y, TICK, TYPE, USE, X, Y


@helper
def track_birth(
    before: np.ndarray,
    facts: np.ndarray,
    after: np.ndarray,
    scene: np.ndarray,
    new: int,
    action: int,
    kinds: np.ndarray,
    pairs: np.ndarray,
) -> None:
    kind, x, y, block, avatar = after[new, TYPE], after[new, X], after[new, Y], facts[BLOCK], before[0, TYPE]
    kinds[kind, t.BORN] += 1
    dx, dy = x - before[0, X], y - before[0, Y]
    if action == USE and abs(dx) + abs(dy) <= 2 * block:
        kinds[kind, t.BORN_ON_USE] += 1
        pairs[avatar, kind, t.FIRED] += 1
        rival = kinds[avatar, t.SHOT] - 1
        commoner = rival < 0 or pairs[avatar, kind, t.FIRED] >= pairs[avatar, rival, t.FIRED]
        if is_shot(kinds, kind) and (commoner or not is_shot(kinds, rival)):
            ahead = dx * facts[FACING_X] + dy * facts[FACING_Y]
            kinds[avatar, t.SHOT], kinds[avatar, t.SHOT_AHEAD] = kind + 1, ahead * t.UNIT // block
            kinds[avatar, t.SHOT_X] = (dx - ahead * facts[FACING_X]) * t.UNIT // block
            kinds[avatar, t.SHOT_Y] = (dy - ahead * facts[FACING_Y]) * t.UNIT // block
    # A newcomer may have taken its first step already.
    slack = t.step_size(after, new, facts, kinds) if kinds[kind, t.MOVES] else 0
    for row in range(len(before)):
        other, gone = before[row, TYPE], row > 0 and scene[row, NEXT] < 0
        near = min(
            abs(before[row, X] - x) + abs(before[row, Y] - y), abs(scene[row, X] - x) + abs(scene[row, Y] - y)
        )
        if gone and near <= max(slack, scene[row, STRIDE]):
            pairs[kind, other, t.BORN_FROM] += 1
        elif near == block:
            pairs[kind, other, t.BORN_BESIDE] += 1
        elif near <= slack:
            pairs[kind, other, t.BORN_AT] += 1
            divisor, rest = pairs[kind, other, t.BIRTH_PERIOD], integer(facts[TICK])
            while rest:
                divisor, rest = rest, divisor % rest
            pairs[kind, other, t.BIRTH_PERIOD] = divisor


@inlined
def is_shot(kinds: np.ndarray, kind: int) -> bool:
    return t.only_on_use(kinds[kind, t.BORN_ON_USE], kinds[kind, t.BORN])
