"""One step of play, boiled down to tallies and a record.

A *record* says what the avatar tried and touched, which sprites vanished and what could have caused that.
It holds no positions, so most steps repeat an earlier record and cost only a count. A *census* says how
many sprites of each type are left.
"""

import numpy as np

from battlebayes.support.compiled import helper, integer, kernel
from learning.yolo.knowledge import tallies as t
from learning.yolo.knowledge.births import is_shot, track_birth
from learning.yolo.knowledge.space import gather, index, outside, overlap, types_at
from learning.yolo.knowledge.tracking import (
    ACTIVE,
    NEXT,
    PUSHED,
    SCENE_COLUMNS,
    STRIDE,
    WAYS,
    track_avatar,
    track_hold_up,
    track_push,
    track_sprite,
)
from learning.yolo.observation import (
    AGE,
    ALIVE,
    BLOCK,
    HEIGHT,
    ID,
    NIL,
    OUTCOME,
    STEP_X,
    STEP_Y,
    TICK,
    TYPE,
    USE,
    WIDTH,
    WIN,
    X,
    Y,
)

# A record starts with these, and goes on with sorted entries. The order is part of the saved format.
LENGTH, AVATAR, BECOMES, MOTION, DIED, USED, SHOTS, HEAD = range(8)
STILL, MOVED, BLOCKED, DISPLACED = range(4)
UNUSED, DUD, FIRED = range(3)
WON = 2
"""In place of 1 for `DIED`, if the step also won."""
RECORD_SIZE = 256
# An entry packs a role, a group, a type and a detail into 16 bits each.
TOUCH, BEHIND, LANDING, MUZZLE, VANISHED, CAUSE = range(6)
# Bits of a touch's detail.
AT_TARGET, AT_ORIGIN, GAVE_WAY, CARRIED = 1, 2, 4, 8
MAX_LIFETIME = 500
MANY = 5
"""A census counts each type up to here. Adding `CHANGED` marks a count that differs from the tick before."""
CHANGED = 8
CENSUS_PERIOD = 32


@helper
def _enter(record: np.ndarray, role: int, group: int, kind: int, detail: int) -> None:
    entry, length = (role << 48) | (group << 32) | (kind << 16) | detail, record[LENGTH]
    at = HEAD
    while at < length and record[at] < entry:
        at += 1
    if length < RECORD_SIZE and (at == length or record[at] != entry):
        for later in range(length, at, -1):
            record[later] = record[later - 1]
        record[at] = entry
        record[LENGTH] += 1


@helper
def _lay_out(
    before: np.ndarray, facts: np.ndarray, after: np.ndarray, scene: np.ndarray, kinds: np.ndarray
) -> None:
    new = 1
    for row in range(len(before)):
        while row > 0 and new < len(after) and after[new, ID] < before[row, ID]:
            new += 1
        kind, late = before[row, TYPE], before[row, AGE] < facts[TICK]
        scene[row, TYPE], scene[row, ACTIVE] = kind, late
        if row > 0 and new < len(after) and after[new, ID] == before[row, ID]:
            scene[row, NEXT], scene[row, X], scene[row, Y] = new, after[new, X], after[new, Y]
        else:
            scene[row, NEXT], scene[row, X], scene[row, Y] = -1, before[row, X], before[row, Y]
        kinds[kind, t.SEEN] += 1
        if late:
            kinds[kind, t.OLDEST] = max(kinds[kind, t.OLDEST], before[row, AGE] + (scene[row, NEXT] >= 0))


@helper
def _may_touch(scene: np.ndarray, row: int, x: int, y: int, block: int) -> bool:
    """Whether any place that the sprite may have gone to overlaps a square."""
    dx, dy, stride = scene[row, X] - x, scene[row, Y] - y, scene[row, STRIDE]
    touches = overlap(dx, dy, block)
    for way in range(NIL):
        if scene[row, WAYS] >> way & 1:
            touches = touches or overlap(dx + STEP_X[way] * stride, dy + STEP_Y[way] * stride, block)
    return touches


@helper
def _note_touches(
    before: np.ndarray,
    facts: np.ndarray,
    after: np.ndarray,
    scene: np.ndarray,
    kinds: np.ndarray,
    pairs: np.ndarray,
    record: np.ndarray,
) -> None:
    """What the avatar touched among the sprites that lasted, and how its move ended."""
    block, nothing = facts[BLOCK], integer(0)
    aim_x, aim_y = scene[0, X] - before[0, X], scene[0, Y] - before[0, Y]
    dx, dy = after[0, X] - before[0, X], after[0, Y] - before[0, Y]
    tried = aim_x != 0 or aim_y != 0
    arrived, stayed = dx == aim_x and dy == aim_y, dx == 0 and dy == 0
    unexplained = not (arrived or stayed)
    for row in range(1, len(before)):
        x, y, new = scene[row, X], scene[row, Y], scene[row, NEXT]
        detail = AT_TARGET * overlap(x - scene[0, X], y - scene[0, Y], block)
        if not arrived:
            detail += AT_ORIGIN * overlap(x - before[0, X], y - before[0, Y], block)
        if scene[row, PUSHED]:
            detail = AT_TARGET + GAVE_WAY
        elif new < 0 or detail == 0:
            continue
        elif unexplained:
            left_x, left_y = dx - after[new, X] + before[row, X], dy - after[new, Y] + before[row, Y]
            if (left_x == aim_x and left_y == aim_y) or (left_x == 0 and left_y == 0):
                detail += CARRIED
                arrived, stayed = left_x == aim_x and left_y == aim_y, left_x == 0 and left_y == 0
        _enter(record, integer(TOUCH), nothing, before[row, TYPE], detail)
        pairs[before[row, TYPE], before[0, TYPE], t.MET] += new >= 0 and detail & AT_TARGET
    if outside(scene[0, X], scene[0, Y], facts):
        _enter(record, integer(TOUCH), nothing, len(kinds) - 1, integer(AT_TARGET))
    record[MOTION] = (MOVED if tried else STILL) if arrived else BLOCKED if stayed else DISPLACED
    for new in range(1, len(after) if not arrived else 0):
        if after[new, X] == after[0, X] and after[new, Y] == after[0, Y]:
            _enter(record, integer(LANDING), nothing, after[new, TYPE], nothing)


@helper
def _note_vanishing(
    before: np.ndarray,
    facts: np.ndarray,
    scene: np.ndarray,
    count: int,
    row: int,
    group: int,
    kinds: np.ndarray,
    record: np.ndarray,
) -> None:
    block, kind, age, nothing = facts[BLOCK], before[row, TYPE], before[row, AGE], integer(0)
    expired = age < facts[TICK] and kinds[kind, t.OLDEST] <= age < MAX_LIFETIME
    _enter(record, integer(VANISHED), group, kind, (age + 1) * expired)
    detail = AT_TARGET * _may_touch(scene, row, scene[0, X], scene[0, Y], block)
    if record[MOTION] == BLOCKED:
        detail += AT_ORIGIN * _may_touch(scene, row, before[0, X], before[0, Y], block)
    if detail and not scene[row, PUSHED]:
        _enter(record, integer(CAUSE), group, before[0, TYPE], detail)
    for way in range(NIL + 1):
        if way < NIL and not scene[row, WAYS] >> way & 1:
            continue
        x, y = (
            scene[row, X] + STEP_X[way] * scene[row, STRIDE],
            scene[row, Y] + STEP_Y[way] * scene[row, STRIDE],
        )
        if outside(x, y, facts):
            _enter(record, integer(CAUSE), group, len(kinds) - 1, nothing)
        for other in range(1, count):
            if (
                other != row
                and scene[row, ACTIVE] + scene[other, ACTIVE]
                and _may_touch(scene, other, x, y, block)
            ):
                _enter(record, integer(CAUSE), group, scene[other, TYPE], nothing)


@helper
def take_census(sprites: np.ndarray, alive: int, census: np.ndarray) -> None:
    for kind in range(len(census)):
        census[kind] = 0
    for row in range(1 - alive, len(sprites)):
        census[sprites[row, TYPE]] = min(census[sprites[row, TYPE]] + 1, MANY)


@helper
def types_fit(sprites: np.ndarray, types: int) -> bool:
    fit = len(sprites) > 0
    for row in range(len(sprites)):
        fit &= 0 <= sprites[row, TYPE] < types
    return fit


@kernel
def watch(
    before: np.ndarray,
    facts: np.ndarray,
    after: np.ndarray,
    later: np.ndarray,
    action: int,
    eventful: bool,
    kinds: np.ndarray,
    pairs: np.ndarray,
    turns: np.ndarray,
    record: np.ndarray,
    census: np.ndarray,
) -> int:
    """Update the tallies and write the step's record and census.

    `eventful` says that the avatar died or lost something.
    Return the record's length, negated if the census is worth keeping, or 0 if the two
    observations are not successive ones of this game.
    """
    count, block, edge, avatar, nothing = (
        len(before),
        facts[BLOCK],
        len(kinds) - 1,
        before[0, TYPE],
        integer(0),
    )
    if later[TICK] != facts[TICK] + 1 or not (types_fit(before, edge) and types_fit(after, edge)):
        return 0
    scene = np.zeros((count + 1, SCENE_COLUMNS), dtype=np.int32)
    chains = np.empty(facts[WIDTH] * facts[HEIGHT] + count + 1, dtype=np.int32)
    under, found = np.empty(count + edge + 2, dtype=np.int32), np.empty(count + 2, dtype=np.int32)
    record[LENGTH], record[AVATAR], record[BECOMES] = HEAD, avatar, after[0, TYPE]
    record[DIED], record[USED], record[SHOTS] = (
        facts[ALIVE] > later[ALIVE],
        DUD if action == USE else UNUSED,
        0,
    )

    record[DIED] *= WON if later[OUTCOME] == WIN else 1

    _lay_out(before, facts, after, scene, kinds)
    index(before, count, facts, chains)
    track_avatar(before, facts, after, later, action, kinds, pairs, chains, found)
    aim_x, aim_y = t.aim(before, facts, kinds, action)
    scene[0, X], scene[0, Y] = before[0, X] + aim_x, before[0, Y] + aim_y
    if aim_x != 0 or aim_y != 0:
        for at in range(gather(before, facts, chains, integer(scene[0, X]), integer(scene[0, Y]), under)):
            row = integer(under[at])
            track_push(before, after, scene, row, kinds, block)
            if t.is_pushable(kinds, before[row, TYPE]):
                stride = abs(aim_x) + abs(aim_y)
                for beyond in range(
                    types_at(
                        before,
                        facts,
                        chains,
                        row,
                        aim_x * block // stride,
                        aim_y * block // stride,
                        edge,
                        found,
                    )
                ):
                    _enter(record, integer(BEHIND), integer(before[row, TYPE]), found[beyond], nothing)
    for row in range(1, count):
        moved = scene[row, X] != before[row, X] or scene[row, Y] != before[row, Y]
        if (moved or kinds[before[row, TYPE], t.MOVES]) and not scene[row, PUSHED]:
            track_sprite(before, facts, after, scene, row, kinds, pairs, turns, chains, under, found)
            stayed = (
                scene[row, NEXT] >= 0 and scene[row, X] == before[row, X] and scene[row, Y] == before[row, Y]
            )
            beside = overlap(before[row, X] - after[0, X], before[row, Y] - after[0, Y], 2 * block)
            if stayed and beside and t.is_due(before, row, facts, kinds, integer(1)):
                track_hold_up(before, facts, after, scene, row, eventful, kinds, pairs, chains, under, found)
    for new in range(1, len(after)):
        if after[new, AGE] == 0:
            track_birth(before, facts, after, scene, new, action, kinds, pairs)
            # A harmless touch of a newcomer may only mean that it came too late in the tick.
            moves = kinds[after[new, TYPE], t.MOVES] > 0
            if (
                record[DIED]
                and moves
                and overlap(after[new, X] - after[0, X], after[new, Y] - after[0, Y], block)
            ):
                _enter(record, integer(TOUCH), nothing, after[new, TYPE], integer(AT_TARGET + AT_ORIGIN))

    # A shot that is spent in the tick of its making is never seen, so USE always puts one in the scene.
    shot = kinds[avatar, t.SHOT] - 1
    if action == USE and shot >= 0 and is_shot(kinds, shot):
        x, y = t.muzzle(before, facts, kinds)
        scene[count, TYPE], scene[count, X], scene[count, Y], scene[count, ACTIVE] = shot, x, y, 1
        scene[count, NEXT] = -1
        for row in range(1, count):
            record[SHOTS] |= before[row, TYPE] == shot
            if overlap(scene[row, X] - x, scene[row, Y] - y, block):
                _enter(record, integer(MUZZLE), nothing, before[row, TYPE], nothing)
        if outside(x, y, facts):
            _enter(record, integer(MUZZLE), nothing, edge, nothing)
        for new in range(1, len(after)):
            if after[new, AGE] == 0 and after[new, TYPE] == shot:
                record[USED], scene[count, NEXT] = FIRED, new
        count += 1

    _note_touches(before, facts, after, scene, kinds, pairs, record)
    index(scene, len(before), facts, chains)
    groups = 0
    for row in range(1, count):
        kind, lasted = scene[row, TYPE], scene[row, NEXT] >= 0
        if not lasted and row < len(before):
            _note_vanishing(before, facts, scene, count, row, groups, kinds, record)
            groups += 1
        if scene[row, ACTIVE] and (lasted or (row < len(before) and scene[row, WAYS] == 0)):
            pairs[kind, edge, t.MET] += lasted and outside(scene[row, X], scene[row, Y], facts)
            for at in range(
                gather(scene, facts, chains, integer(scene[row, X]), integer(scene[row, Y]), found)
            ):
                other = found[at]
                pairs[kind, scene[other, TYPE], t.MET] += lasted and other != row
                if scene[other, NEXT] >= 0 and not scene[other, ACTIVE]:
                    pairs[scene[other, TYPE], kind, t.MET] += 1

    take_census(before, integer(facts[ALIVE]), census)
    for kind in range(edge):
        under[kind] = census[kind]
    take_census(after, integer(later[ALIVE]), census)
    notable = later[OUTCOME] != 0 or facts[TICK] % CENSUS_PERIOD == 0
    for kind in range(edge):
        if census[kind] != under[kind]:
            census[kind] += CHANGED
            notable = True
    return -record[LENGTH] if notable else record[LENGTH]
