"""Where each sprite may be next tick, and what that means for the avatar."""

import numpy as np

from battlebayes.support.compiled import helper, inlined, integer, kernel
from learning.yolo.knowledge import tables as m
from learning.yolo.knowledge import tallies as t
from learning.yolo.knowledge.space import (
    barrier_among,
    index,
    outside,
    overlap,
    sense_on,
    shift,
    types_at,
    without,
)
from learning.yolo.knowledge.watching import types_fit
from learning.yolo.observation import (
    ACTIONS,
    AGE,
    BLOCK,
    GAIT,
    HEIGHT,
    NIL,
    STEPPED,
    TICK,
    TYPE,
    WIDTH,
    X,
    Y,
)

# `options[row, way]`, for four directions and staying: the probability, the place where the sprite meets
# others, and for a barred direction, the probability of meeting them before it is put back (never 0).
CHANCE, MEET_X, MEET_Y, PUT_BACK = range(4)
# Columns of an assessment, with a row for each action and one for a cell. `SURE_DEATH` omits random types.
BLOCKED, DEATH, SURE_DEATH, AIM_X, AIM_Y, OFF_FIELD = range(6)
AT_CELL = len(ACTIONS)


@inlined
def may_move(sprites: np.ndarray, row: int, kinds: np.ndarray, contacts: np.ndarray) -> bool:
    """A sprite of a type never met is judged by itself."""
    kind = sprites[row, TYPE]
    return contacts[kind, m.CYCLE] > 0 or (kinds[kind, t.SEEN] == 0 and sprites[row, GAIT] == STEPPED)


@inlined
def stay(sprites: np.ndarray, row: int, options: np.ndarray) -> None:
    for way in range(NIL + 1):
        options[row, way, CHANCE], options[row, way, PUT_BACK] = way == NIL, 0
        options[row, way, MEET_X], options[row, way, MEET_Y] = sprites[row, X], sprites[row, Y]


@helper
def fill_options(
    sprites: np.ndarray,
    row: int,
    facts: np.ndarray,
    kinds: np.ndarray,
    pairs: np.ndarray,
    rates: np.ndarray,
    contacts: np.ndarray,
    chains: np.ndarray,
    under: np.ndarray,
    found: np.ndarray,
    options: np.ndarray,
) -> None:
    kind, x, y, edge = sprites[row, TYPE], sprites[row, X], sprites[row, Y], len(kinds) - 1
    stay(sprites, row, options)
    cycle = int(contacts[kind, m.CYCLE])
    step, due = t.step_size(sprites, row, facts, kinds), t.is_due(sprites, row, facts, kinds, integer(1))
    beneath = types_at(sprites, facts, chains, row, integer(0), integer(0), edge, under) if due else 0
    sense, total = sense_on(pairs, kind, under, beneath), 0.0
    for way in range(NIL):
        chance = kinds[kind, t.REST_MOVES] / (kinds[kind, t.RESTS] + 1) / NIL
        if due:
            context = t.context(sprites, row, kinds, sense, way)
            chance = rates[kind, sprites[row, AGE] % max(cycle, 1), context, t.bearing(sprites, row, way)]
        options[row, way, CHANCE] = chance
        total += chance
    barred = 0
    for way in range(NIL):
        chance = options[row, way, CHANCE] / max(total, 1)
        options[row, NIL, CHANCE] -= chance
        dx, dy = shift(sprites, row, facts, kinds, way, step)
        if due and (chance > 0.002 or contacts[kind, m.RANDOM]):
            count = without(found, types_at(sprites, facts, chains, row, dx, dy, edge, found), under, beneath)
            barrier = barrier_among(pairs, kind, found, count)
            if barrier >= 0:
                options[row, way, PUT_BACK] = 1e-9 + t.lateness(pairs, kind, barrier) * (
                    pairs[kind, barrier, t.SLIPPED] > 0
                )
                barred += 1
        options[row, way, CHANCE], options[row, way, MEET_X], options[row, way, MEET_Y] = (
            chance,
            x + dx,
            y + dy,
        )
    if barred and contacts[kind, m.RANDOM]:
        # A wanderer that takes no free direction is pressing on a barrier, and may meet the avatar there.
        pressing = options[row, NIL, CHANCE] / barred
        options[row, NIL, CHANCE] = 0
        # If it shares the living avatar's place, that barrier is one that lets it slip by.
        slipping = overlap(x - sprites[0, X], y - sprites[0, Y], facts[BLOCK])
        for way in range(NIL):
            if options[row, way, PUT_BACK]:
                chance, late = options[row, way, CHANCE] + pressing, options[row, way, PUT_BACK]
                options[row, way, CHANCE] = chance * late + slipping * pressing * (1 - late)
                options[row, NIL, CHANCE] += chance - options[row, way, CHANCE]


@inlined
def meets(options: np.ndarray, row: int, way: int, x: int, y: int, block: int) -> bool:
    return overlap(options[row, way, MEET_X] - x, options[row, way, MEET_Y] - y, block)


@helper
def touch_chance(options: np.ndarray, row: int, x: int, y: int, block: int) -> float:
    chance = 0.0
    for way in range(NIL + 1):
        chance += options[row, way, CHANCE] * meets(options, row, way, x, y, block)
    return chance


@helper
def effect_column(
    sprites: np.ndarray,
    contacts: np.ndarray,
    options: np.ndarray,
    near: np.ndarray,
    kind: int,
    x: int,
    y: int,
    facts: np.ndarray,
) -> int:
    """Where `contacts` holds what touching a type does, for an avatar that aims at a place."""
    block, moving = facts[BLOCK], x != sprites[0, X] or y != sprites[0, Y]
    if contacts[kind, m.COMPANION] == m.MOVING:
        return m.ACCOMPANIED if moving else m.TOUCHED
    if contacts[kind, m.COMPANION] >= 0:
        if outside(x, y, facts):
            x, y = sprites[0, X], sprites[0, Y]
        for row in near:
            if (
                contacts[sprites[row, TYPE], m.STANDS_FOR] == contacts[kind, m.COMPANION]
                and touch_chance(options, row, x, y, block) > 0.5
            ):
                return m.ACCOMPANIED
    return m.TOUCHED


@kernel
def find_near(sprites: np.ndarray, facts: np.ndarray, contacts: np.ndarray, x: int, y: int) -> np.ndarray:
    """The rows that can bear on an avatar which starts at a place. Far ones can, if they wrap round."""
    near, count, reach = np.empty(len(sprites), dtype=np.int64), 0, 4 * facts[BLOCK]
    for row in range(1, len(sprites)):
        dx, dy = abs(sprites[row, X] - x), abs(sprites[row, Y] - y)
        if min(dx, dy) < reach and contacts[sprites[row, TYPE], m.MATTERS]:
            moves = contacts[sprites[row, TYPE], m.CYCLE] > 0 or sprites[row, GAIT] == STEPPED
            opposite = dx >= (facts[WIDTH] - 4) * facts[BLOCK] or dy >= (facts[HEIGHT] - 4) * facts[BLOCK]
            if 4 * max(dx, dy) < (4 if moves else 3) * reach or (
                moves and opposite and 2 * min(dx, dy) < reach
            ):
                near[count] = row
                count += 1
    return near[:count]


@helper
def block_chance(
    sprites: np.ndarray,
    facts: np.ndarray,
    contacts: np.ndarray,
    fates: np.ndarray,
    options: np.ndarray,
    near: np.ndarray,
    chains: np.ndarray,
    found: np.ndarray,
    dx: int,
    dy: int,
) -> float:
    """That the avatar's try to shift is blocked."""
    x, y, block, edge = sprites[0, X] + dx, sprites[0, Y] + dy, facts[BLOCK], len(contacts) - 1
    if dx == 0 and dy == 0:
        return 0.0
    free = 1 - contacts[edge, m.BLOCKS] * outside(x, y, facts)
    for row in near:
        kind = sprites[row, TYPE]
        chance = contacts[kind, m.BLOCKS] * touch_chance(options, row, x, y, block)
        if contacts[kind, m.PUSHABLE] and overlap(sprites[row, X] - x, sprites[row, Y] - y, block):
            stride = abs(dx) + abs(dy)
            for at in range(
                types_at(sprites, facts, chains, row, dx * block // stride, dy * block // stride, edge, found)
            ):
                chance = max(chance, fates[kind, found[at], m.STOPS])
        free *= 1 - chance
    return 1 - free


@helper
def death_chance(
    sprites: np.ndarray,
    facts: np.ndarray,
    contacts: np.ndarray,
    options: np.ndarray,
    near: np.ndarray,
    x: int,
    y: int,
    aim_x: int,
    aim_y: int,
    killers: np.ndarray,
) -> tuple[float, float]:
    """With and without random types, for an avatar that aims at one place and ends at another or the same.

    `killers` is left with each type's own probability of killing.
    """
    block, edge, bumped = facts[BLOCK], len(contacts) - 1, x != aim_x or y != aim_y
    for kind in range(edge):
        killers[kind] = 0
    fall = contacts[edge, (m.BUMPED if bumped else m.TOUCHED) + m.KILLS] * outside(aim_x, aim_y, facts)
    killers[edge] = max(contacts[edge, m.BROOD_KILLS], fall)
    for row in near:
        kind, touch, bump = sprites[row, TYPE], 0.0, 0.0
        for way in range(NIL + 1):
            if meets(options, row, way, x, y, block):
                touch += options[row, way, CHANCE]
            elif bumped and meets(options, row, way, aim_x, aim_y, block):
                bump += options[row, way, CHANCE]
        if touch + bump > 0:
            column = effect_column(sprites, contacts, options, near, kind, aim_x, aim_y, facts)
            chance = touch * contacts[kind, column + m.KILLS] + bump * contacts[kind, m.BUMPED + m.KILLS]
            if contacts[kind, m.CYCLE] == 0 and facts[TICK] % int(contacts[kind, m.BROOD_PERIOD]) == 0:
                chance += (1 - chance) * touch * contacts[kind, m.BROOD_KILLS]
            killers[kind] += (1 - killers[kind]) * chance
    safe, safe_from_sure = 1.0, 1.0
    for kind in range(edge + 1):
        safe *= 1 - killers[kind]
        safe_from_sure *= 1 - killers[kind] * (1 - contacts[kind, m.RANDOM])
    return 1 - safe, 1 - safe_from_sure


@kernel
def assess(
    sprites: np.ndarray,
    facts: np.ndarray,
    kinds: np.ndarray,
    pairs: np.ndarray,
    rates: np.ndarray,
    fates: np.ndarray,
    contacts: np.ndarray,
    x: int,
    y: int,
    first: int,
    last: int,
    result: np.ndarray,
    killers: np.ndarray,
) -> bool:
    """Fill rows `first` to `last` of `result`. (x, y) is the avatar's place, or for `AT_CELL` any other."""
    count = len(sprites)
    if not types_fit(sprites, len(kinds) - 1):
        return False
    chains = np.empty(facts[WIDTH] * facts[HEIGHT] + count, dtype=np.int32)
    under, found = np.empty(count + 1, dtype=np.int32), np.empty(count + 1, dtype=np.int32)
    options = np.empty((count, NIL + 1, 4))
    index(sprites, count, facts, chains)
    near = find_near(sprites, facts, contacts, x, y)
    for row in near:
        if may_move(sprites, row, kinds, contacts):
            fill_options(sprites, row, facts, kinds, pairs, rates, contacts, chains, under, found, options)
        else:
            stay(sprites, row, options)
    for action in range(first, last + 1):
        dx, dy = t.aim(sprites, facts, kinds, action) if action < AT_CELL else (0, 0)
        blocked = block_chance(sprites, facts, contacts, fates, options, near, chains, found, dx, dy)
        death, sure = death_chance(
            sprites, facts, contacts, options, near, x + dx, y + dy, x + dx, y + dy, killers
        )
        if blocked > 0.001:
            there, sure_there = death_chance(
                sprites, facts, contacts, options, near, x, y, x + dx, y + dy, killers
            )
            death, sure = death + blocked * (there - death), sure + blocked * (sure_there - sure)
        result[action, BLOCKED], result[action, DEATH], result[action, SURE_DEATH] = blocked, death, sure
        result[action, AIM_X], result[action, AIM_Y] = x + dx, y + dy
        result[action, OFF_FIELD] = outside(x + dx, y + dy, facts)
    return True
