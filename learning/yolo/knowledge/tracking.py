"""Tallying how the avatar and the other sprites moved in one step.

The results go into a *scene*: a row for each sprite with the place where it met others. That is not always
where it is seen next, since a blocked sprite is put back and a destroyed one is not seen at all.
"""

import numpy as np

from battlebayes.support.compiled import helper, integer
from learning.yolo.knowledge import tallies as t
from learning.yolo.knowledge.space import barrier_among, overlap, sense_on, shift, types_at, without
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
    TICK,
    TYPE,
    UNMOVED,
    USE,
    WAIT,
    X,
    Y,
)

# Columns of a scene, after id, type, x and y: the row in the next observation or -1, whether it can start a
# collision, whether it was pushed, and for a vanished sprite its possible directions (as bits) and step.
NEXT, ACTIVE, PUSHED, WAYS, STRIDE = range(4, 9)
SCENE_COLUMNS = 9
SURE = 0.9
"""A sprite that takes a direction this often is taken to try it even when it is not seen to move."""


@helper
def _vote_step(kinds: np.ndarray, kind: int, size: int, block: int, waited: int) -> None:
    """Keep the commonest step by a running majority vote, and the commonest wait as the period."""
    if kinds[kind, t.STEP_VOTES] == 0:
        kinds[kind, t.STEP], kinds[kind, t.STEP_BLOCK] = size, block
    agrees = abs(size * kinds[kind, t.STEP_BLOCK] - kinds[kind, t.STEP] * block) < max(
        block, kinds[kind, t.STEP_BLOCK]
    )
    kinds[kind, t.STEP_VOTES] += 1 if agrees else -1
    if 0 < waited < t.LONGEST_WAIT:
        kinds[kind, t.WAITS + waited] += 1
        if kinds[kind, t.WAITS + waited] > kinds[kind, t.WAITS + kinds[kind, t.PERIOD]]:
            kinds[kind, t.PERIOD] = waited


@helper
def track_avatar(
    before: np.ndarray,
    facts: np.ndarray,
    after: np.ndarray,
    later: np.ndarray,
    action: int,
    kinds: np.ndarray,
    pairs: np.ndarray,
    chains: np.ndarray,
    found: np.ndarray,
) -> None:
    kind, block, edge = before[0, TYPE], facts[BLOCK], len(kinds) - 1
    dx, dy = after[0, X] - before[0, X], after[0, Y] - before[0, Y]
    step = t.step_size(before, integer(0), facts, kinds)
    along = dx * STEP_X[action] + dy * STEP_Y[action]
    coasted = dx * facts[FACING_X] + dy * facts[FACING_Y]
    if action >= NIL:
        kinds[kind, t.IDLES] += 1
        kinds[kind, t.COASTS] += 2 * coasted > step
        return
    obeyed = along > 0 and (
        2 * along > step or (along == abs(dx) + abs(dy) and kinds[kind, t.STEP_VOTES] < 2)
    )
    turned = later[FACING_X] != facts[FACING_X] or later[FACING_Y] != facts[FACING_Y]
    if turned:
        kinds[kind, t.TURNS_MOVING if obeyed else t.TURNS_STILL] += 1
    count = types_at(
        before, facts, chains, integer(0), STEP_X[action] * step, STEP_Y[action] * step, edge, found
    )
    free = not turned and before[0, WAIT] + 1 >= kinds[kind, t.PERIOD]
    for at in range(count):
        pairs[kind, found[at], t.ENTERED] += obeyed
        free = free and pairs[kind, found[at], t.ENTERED] > 0
    kinds[kind, t.STEERED + action] += obeyed or free
    if obeyed:
        kinds[kind, t.OBEYED + action] += 1
        _vote_step(kinds, kind, along, block, integer(0))
        # A player may idle, so the avatar's period is its shortest wait, once that has been seen often.
        waited = min(before[0, WAIT] + 1, t.LONGEST_WAIT - 1)
        kinds[kind, t.WAITS + waited] += 1
        shortest = 1
        while kinds[kind, t.WAITS + shortest] == 0:
            shortest += 1
        kinds[kind, t.PERIOD] = shortest if kinds[kind, t.WAITS + shortest] > 30 else 1


@helper
def track_push(
    before: np.ndarray, after: np.ndarray, scene: np.ndarray, row: int, kinds: np.ndarray, block: int
) -> None:
    """For a sprite that stood where the avatar tried to go."""
    kind, new = before[row, TYPE], scene[row, NEXT]
    aim_x, aim_y = scene[0, X] - before[0, X], scene[0, Y] - before[0, Y]
    if new < 0:
        x = before[row, X] + aim_x * block // (abs(aim_x) + abs(aim_y))
        y = before[row, Y] + aim_y * block // (abs(aim_x) + abs(aim_y))
        # A box may turn into another as it is pushed.
        reborn = False
        for other in range(1, len(after)):
            reborn |= after[other, AGE] == 0 and after[other, X] == x and after[other, Y] == y
        if reborn or not t.is_pushable(kinds, kind):
            kinds[kind, t.TROD] += 1
            kinds[kind, t.SHOVED] += reborn
        if t.is_pushable(kinds, kind):
            scene[row, X], scene[row, Y], scene[row, PUSHED], scene[row, ACTIVE] = x, y, 1, 1
    elif after[0, X] == scene[0, X] and after[0, Y] == scene[0, Y]:
        dx, dy = after[new, X] - before[row, X], after[new, Y] - before[row, Y]
        gave_way = dx * aim_x + dy * aim_y > 0 and not overlap(
            after[new, X] - after[0, X], after[new, Y] - after[0, Y], block
        )
        if (
            kinds[kind, t.MOVES] >= kinds[kind, t.SHOVED]
            and before[row, DX] * aim_x + before[row, DY] * aim_y > 0
        ):
            return  # It was going that way already.
        kinds[kind, t.TROD] += 1
        kinds[kind, t.SHOVED] += gave_way
        if gave_way and t.is_pushable(kinds, kind):
            scene[row, PUSHED], scene[row, ACTIVE] = 1, 1


@helper
def _note_move(
    before: np.ndarray, after: np.ndarray, row: int, new: int, facts: np.ndarray, kinds: np.ndarray
) -> int:
    """Tally the size and timing of a sprite's move. Return its direction, NIL for none or USE for a jump."""
    kind, block = before[row, TYPE], facts[BLOCK]
    dx, dy = after[new, X] - before[row, X], after[new, Y] - before[row, Y]
    size, waited = abs(dx) + abs(dy), before[row, WAIT] + 1
    if size == 0:
        return NIL
    if after[new, GAIT] == JUMPED:
        along = dx * before[row, DX] + dy * before[row, DY]
        if along < 0:
            kinds[kind, t.WRAPS] += 1
        elif along == 0 and dx == 0 and before[row, DX] != 0:
            kinds[kind, t.DROP] = dy * t.UNIT // abs(before[row, DX])
        return USE
    if before[row, GAIT] == UNMOVED:
        column = t.FIRST_MOVE + (before[row, AGE] < facts[TICK])
        kinds[kind, column] = min(kinds[kind, column], waited) if kinds[kind, column] else waited
        waited = 0
    _vote_step(kinds, kind, size, block, waited)
    kinds[kind, t.MOVES] += 1
    kinds[kind, t.WIDEST_X] = max(kinds[kind, t.WIDEST_X], (abs(dx) * t.UNIT * t.UNIT + block - 1) // block)
    kinds[kind, t.WIDEST_Y] = max(kinds[kind, t.WIDEST_Y], (abs(dy) * t.UNIT * t.UNIT + block - 1) // block)
    return (dx > 0) + 2 * (dy != 0) + (dy > 0)


@helper
def track_sprite(
    before: np.ndarray,
    facts: np.ndarray,
    after: np.ndarray,
    scene: np.ndarray,
    row: int,
    kinds: np.ndarray,
    pairs: np.ndarray,
    turns: np.ndarray,
    chains: np.ndarray,
    under: np.ndarray,
    found: np.ndarray,
) -> None:
    """For a sprite that moved, or whose type does."""
    kind, new, edge = before[row, TYPE], scene[row, NEXT], len(kinds) - 1
    scene[row, ACTIVE] = 1
    taken = NIL if new < 0 else _note_move(before, after, row, new, facts, kinds)
    if taken == USE:
        return
    if not t.is_due(before, row, facts, kinds, integer(1)):
        kinds[kind, t.RESTS] += 1
        kinds[kind, t.REST_MOVES] += taken != NIL
        return
    step = t.step_size(before, row, facts, kinds)
    beneath = types_at(before, facts, chains, row, integer(0), integer(0), edge, under)
    if taken != NIL and before[row, GAIT] != UNMOVED:
        back = before[row, DX] * STEP_X[taken] + before[row, DY] * STEP_Y[taken] < 0
        for at in range(beneath):
            pairs[kind, under[at], t.CROSSED] += 1
            pairs[kind, under[at], t.REVERSED] += back
    sense = sense_on(pairs, kind, under, beneath)
    age = min(before[row, AGE], t.AGES)
    for way in range(NIL):
        context = t.context(before, row, kinds, sense, way)
        rate = t.usual_rate(kinds, kind, context)
        dx, dy = shift(before, row, facts, kinds, way, step)
        if taken == NIL and rate > SURE:
            scene[row, X], scene[row, Y] = before[row, X] + dx, before[row, Y] + dy
            scene[row, STRIDE] = -1
        if new < 0:
            if scene[row, STRIDE] >= 0 and rate > 0.02:
                scene[row, WAYS] |= 1 << way
                scene[row, STRIDE] = step
            continue
        if way == taken or rate > 0.002:  # The look ahead is spared for directions that are never taken.
            count = without(found, types_at(before, facts, chains, row, dx, dy, edge, found), under, beneath)
            free = True
            for at in range(count):
                pairs[kind, found[at], t.FACED] += int(rate * t.UNIT)
                pairs[kind, found[at], t.ENTERED] += t.UNIT * (way == taken)
                free = free and pairs[kind, found[at], t.ENTERED] > 0
            if not free or barrier_among(pairs, kind, found, count) >= 0:
                continue
        bearing = t.bearing(before, row, way)
        kinds[kind, t.OFFERS + context] += 1
        kinds[kind, t.TAKEN + context] += way == taken
        turns[kind, age, context, bearing, 0] += 1
        turns[kind, age, context, bearing, 1] += way == taken
    if scene[row, STRIDE] < 0:
        scene[row, WAYS], scene[row, STRIDE] = 0, 0


@helper
def track_hold_up(
    before: np.ndarray,
    facts: np.ndarray,
    after: np.ndarray,
    scene: np.ndarray,
    row: int,
    eventful: bool,
    kinds: np.ndarray,
    pairs: np.ndarray,
    chains: np.ndarray,
    under: np.ndarray,
    found: np.ndarray,
) -> None:
    """For a wanderer beside the avatar that was due to move and did not, so that some barrier put it back.

    Whether it met the avatar before or after that depends on the barrier. It shows when the avatar takes the
    wanderer's place and nothing happens. Each barrier around gets its share of that evidence.
    """
    kind, block, edge, nothing = before[row, TYPE], facts[BLOCK], len(kinds) - 1, integer(0)
    gap_x, gap_y = before[row, X] - after[0, X], before[row, Y] - after[0, Y]
    together, step = overlap(gap_x, gap_y, block), t.step_size(before, row, facts, kinds)
    beneath, total = types_at(before, facts, chains, row, nothing, nothing, edge, under), 0.0
    for turn in range(2 * NIL):  # Once round to add up the weights, and once to share them out.
        way = turn % NIL
        dx, dy = STEP_X[way] * step, STEP_Y[way] * step
        count = without(found, types_at(before, facts, chains, row, dx, dy, edge, found), under, beneath)
        barrier = barrier_among(pairs, kind, found, count)
        if barrier < 0:
            continue
        late, there = t.lateness(pairs, kind, barrier), overlap(gap_x + dx, gap_y + dy, block)
        weight = (0.1 + t.usual_rate(kinds, kind, t.context(before, row, kinds, integer(1), way))) * (
            1 - late if eventful else late
        )
        if turn < NIL:
            total += weight
        elif together and not there:
            pairs[kind, barrier, t.HELD] += int(t.UNIT * weight / total)
            pairs[kind, barrier, t.SLIPPED] += int(t.UNIT * weight / total) * (not eventful)
        if (together and not there and not eventful) or (there and eventful and late > 0.5):
            scene[row, X], scene[row, Y] = before[row, X] + dx, before[row, Y] + dy
