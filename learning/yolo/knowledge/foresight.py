"""The likeliest next state."""

import numpy as np

from battlebayes.support.compiled import helper, integer, kernel
from learning.yolo.knowledge import tables as m
from learning.yolo.knowledge import tallies as t
from learning.yolo.knowledge.chances import (
    CHANCE,
    MEET_X,
    MEET_Y,
    PUT_BACK,
    block_chance,
    effect_column,
    fill_options,
    find_near,
    may_move,
    meets,
    stay,
)
from learning.yolo.knowledge.space import gather, index, outside, overlap
from learning.yolo.knowledge.watching import take_census, types_fit
from learning.yolo.observation import (
    AGE,
    BLOCK,
    FACING_X,
    FACING_Y,
    HEIGHT,
    ID,
    NIL,
    STEP_X,
    STEP_Y,
    TICK,
    TYPE,
    WIDTH,
    X,
    Y,
)

# Columns of the scene, after id, type, x and y: the option chosen, whether it can start a collision, and
# the type that removes it, plus one.
WAY, ACTIVE, REMOVER = range(4, 7)
STILL = -1
"""In place of an option, for a sprite that does not move by itself."""
MAX_EFFECTS = 32


@helper
def _choose(scene: np.ndarray, options: np.ndarray, row: int, way: int) -> None:
    scene[row, WAY], scene[row, X], scene[row, Y] = way, options[row, way, MEET_X], options[row, way, MEET_Y]


@helper
def _reconsider(
    scene: np.ndarray,
    facts: np.ndarray,
    contacts: np.ndarray,
    fates: np.ndarray,
    options: np.ndarray,
    row: int,
    chains: np.ndarray,
    found: np.ndarray,
) -> int:
    """The likeliest option among those with the likeliest consequence, which several may share."""
    kind, marks = scene[row, TYPE], 0
    for way in range(NIL + 1):
        if options[row, way, CHANCE] > 0.02:
            mark = contacts[kind, m.TOUCHED + m.ACTS] > 0.5 and meets(
                options, row, way, integer(scene[0, X]), integer(scene[0, Y]), facts[BLOCK]
            )
            x, y = int(options[row, way, MEET_X]), int(options[row, way, MEET_Y])
            for at in range(gather(scene, facts, chains, x, y, found)):
                other = scene[found[at], TYPE]
                mark |= (
                    found[at] != row
                    and max(fates[kind, other, m.VANISHES], fates[other, kind, m.VANISHES]) > 0.5
                )
            marks |= mark << way
    eventful = 0.0
    for way in range(NIL + 1):
        eventful += options[row, way, CHANCE] * (marks >> way & 1)
    best, most = integer(NIL), -1.0
    for way in range(NIL + 1):
        if (marks >> way & 1) == (eventful > 0.5) and options[row, way, CHANCE] > most:
            best, most = way, options[row, way, CHANCE]
    return best


@helper
def _strike(
    scene: np.ndarray, facts: np.ndarray, fates: np.ndarray, count: int, chains: np.ndarray, found: np.ndarray
) -> float:
    """Mark the sprites that others remove, and return the points for them."""
    edge, points = len(fates) - 1, 0.0
    for row in range(1, count):
        if scene[row, ACTIVE]:
            x, y = integer(scene[row, X]), integer(scene[row, Y])
            if outside(x, y, facts) and fates[scene[row, TYPE], edge, m.VANISHES] > 0.5:
                scene[row, REMOVER] = edge + 1
                points += fates[scene[row, TYPE], edge, m.POINTS]
            for at in range(gather(scene, facts, chains, x, y, found)):
                for victim, cause in ((row, integer(found[at])), (integer(found[at]), row)):
                    kind, other = scene[victim, TYPE], scene[cause, TYPE]
                    if (
                        victim != cause
                        and not scene[victim, REMOVER]
                        and fates[kind, other, m.VANISHES] > 0.5
                    ):
                        scene[victim, REMOVER] = other + 1
                        points += fates[kind, other, m.POINTS]
    return points


@helper
def _collide(
    sprites: np.ndarray,
    facts: np.ndarray,
    contacts: np.ndarray,
    scene: np.ndarray,
    options: np.ndarray,
    near: np.ndarray,
    aim_x: int,
    aim_y: int,
    effects: np.ndarray,
) -> tuple[int, bool]:
    """Apply what the avatar touches. List the effects' numbers, and return how many and whether it lives."""
    x, y, block, edge = integer(scene[0, X]), integer(scene[0, Y]), facts[BLOCK], len(contacts) - 1
    count, alive = 0, True
    for row in near:
        kind = scene[row, TYPE]
        if overlap(scene[row, X] - x, scene[row, Y] - y, block):
            column = effect_column(sprites, contacts, options, near, kind, aim_x, aim_y, facts)
        elif overlap(scene[row, X] - aim_x, scene[row, Y] - aim_y, block):
            column = m.BUMPED
        else:
            continue
        dies, removes, number = (
            contacts[kind, column + m.DIES],
            contacts[kind, column + m.REMOVES],
            int(contacts[kind, column + m.EFFECT]),
        )
        repeated = False
        for at in range(count):
            repeated |= effects[at] == number
        if count == MAX_EFFECTS or (dies and not alive) or (scene[row, REMOVER] > 0 if removes else repeated):
            continue
        effects[count] = number
        count += 1
        alive &= not dies
        if removes:
            scene[row, REMOVER] = scene[0, TYPE] + 1
        if contacts[kind, column + m.CARRIES]:
            scene[0, X] += scene[row, X] - sprites[row, X]
            scene[0, Y] += scene[row, Y] - sprites[row, Y]
        if contacts[kind, column + m.EXIT] >= 0:
            for other in range(1, len(sprites)):
                if sprites[other, TYPE] == contacts[kind, column + m.EXIT]:
                    scene[0, X], scene[0, Y] = sprites[other, X], sprites[other, Y]
    if outside(aim_x, aim_y, facts) and count < MAX_EFFECTS:
        column = m.TOUCHED if x == aim_x and y == aim_y else m.BUMPED
        effects[count] = contacts[edge, column + m.EFFECT]
        count += 1
        alive &= not contacts[edge, column + m.DIES]
        if contacts[edge, column + m.EXIT] >= 0:
            scene[0, X], scene[0, Y] = x % (facts[WIDTH] * block), y % (facts[HEIGHT] * block)
    return count, alive


@helper
def _write(
    sprites: np.ndarray,
    scene: np.ndarray,
    options: np.ndarray,
    fates: np.ndarray,
    count: int,
    result: np.ndarray,
) -> int:
    """Those that last, then those left in the place of others."""
    size, last_id = 0, max(sprites[0, ID], sprites[len(sprites) - 1, ID])
    for row in range(count):
        if not scene[row, REMOVER]:
            back = (
                0 < row < len(sprites)
                and scene[row, WAY] != STILL
                and options[row, scene[row, WAY], PUT_BACK]
            )
            result[size, ID], result[size, TYPE] = (
                sprites[row, ID] if row < len(sprites) else last_id + 1,
                scene[row, TYPE],
            )
            result[size, X], result[size, Y] = (
                (sprites[row, X], sprites[row, Y]) if back else (scene[row, X], scene[row, Y])
            )
            size += 1
    for row in range(1, count):
        left = (
            fates[scene[row, TYPE], scene[row, REMOVER] - 1, m.LEAVES] - 1 if scene[row, REMOVER] > 0 else -1
        )
        if left >= 0:
            result[size, ID], result[size, TYPE] = last_id + 2 + row, left
            result[size, X], result[size, Y] = scene[row, X], scene[row, Y]
            size += 1
    return size


@kernel
def foresee(
    sprites: np.ndarray,
    facts: np.ndarray,
    kinds: np.ndarray,
    pairs: np.ndarray,
    rates: np.ndarray,
    fates: np.ndarray,
    contacts: np.ndarray,
    action: int,
    fires: bool,
    result: np.ndarray,
    later: np.ndarray,
    effects: np.ndarray,
    census: np.ndarray,
) -> tuple[int, int, bool, float]:
    """Write the next sprites and facts, the numbers of the avatar's effects, and the census before and after.

    Return the number of sprites (0 for an observation of another game), that of effects, whether the avatar
    lives, and the points from collisions of others.
    """
    count, block, avatar = len(sprites), facts[BLOCK], sprites[0, TYPE]
    if not types_fit(sprites, len(kinds) - 1):
        return 0, 0, True, 0.0
    chains = np.empty(facts[WIDTH] * facts[HEIGHT] + count + 1, dtype=np.int32)
    under, found = np.empty(count + 2, dtype=np.int32), np.empty(count + 2, dtype=np.int32)
    options = np.empty((count, NIL + 1, 4))
    scene = np.zeros((count + 1, REMOVER + 1), dtype=np.int32)
    x, y = integer(sprites[0, X]), integer(sprites[0, Y])
    index(sprites, count, facts, chains)
    near = find_near(sprites, facts, contacts, x, y)
    for row in near:
        stay(sprites, row, options)
    for row in range(1, count):
        kind, best = sprites[row, TYPE], integer(NIL)
        scene[row, TYPE], scene[row, X], scene[row, Y], scene[row, WAY] = (
            kind,
            sprites[row, X],
            sprites[row, Y],
            STILL,
        )
        scene[row, ACTIVE] = sprites[row, AGE] < facts[TICK]
        if may_move(sprites, row, kinds, contacts):
            fill_options(sprites, row, facts, kinds, pairs, rates, contacts, chains, under, found, options)
            for way in range(NIL):
                best = way if options[row, way, CHANCE] > options[row, best, CHANCE] else best
            _choose(scene, options, row, best)
            scene[row, ACTIVE] = 1
        if sprites[row, AGE] < facts[TICK] and sprites[row, AGE] + 1 == contacts[kind, m.LIFETIME]:
            scene[row, REMOVER] = -1

    dx, dy = t.aim(sprites, facts, kinds, action)
    moves = block_chance(sprites, facts, contacts, fates, options, near, chains, found, dx, dy) < 0.5
    scene[0, TYPE], scene[0, X], scene[0, Y] = avatar, x + dx * moves, y + dy * moves
    for row in near:
        pushed = contacts[sprites[row, TYPE], m.PUSHABLE] and overlap(
            sprites[row, X] - x - dx, sprites[row, Y] - y - dy, block
        )
        if pushed and moves and abs(dx) + abs(dy) > 0:
            scene[row, X] = sprites[row, X] + dx * block // (abs(dx) + abs(dy))
            scene[row, Y] = sprites[row, Y] + dy * block // (abs(dx) + abs(dy))
            scene[row, ACTIVE], scene[row, WAY] = 1, STILL
    if fires:
        scene[count, X], scene[count, Y] = t.muzzle(sprites, facts, kinds)
        scene[count, TYPE], scene[count, ACTIVE] = kinds[avatar, t.SHOT] - 1, 1
    index(scene, count + fires, facts, chains)
    for row in range(1, count):
        under[row] = scene[row, WAY]
        if under[row] != STILL and options[row, under[row], CHANCE] < 0.9:
            under[row] = _reconsider(scene, facts, contacts, fates, options, row, chains, found)
    for row in range(1, count):
        if under[row] != scene[row, WAY]:
            _choose(scene, options, row, integer(under[row]))
    index(scene, count + fires, facts, chains)
    points = _strike(scene, facts, fates, count + fires, chains, found)
    listed, alive = _collide(sprites, facts, contacts, scene, options, near, x + dx, y + dy, effects)

    size = _write(sprites, scene, options, fates, count + fires, result)
    later[TICK] += 1
    if action < NIL and kinds[avatar, t.TURNS_STILL] + kinds[avatar, t.TURNS_MOVING]:
        later[FACING_X], later[FACING_Y] = STEP_X[action], STEP_Y[action]
    take_census(sprites, integer(1), census[0])
    take_census(result[:size], integer(alive), census[1])
    return size, listed, alive, points


@kernel
def digest(sprites: np.ndarray, facts: np.ndarray, counted: np.ndarray) -> int:
    """A hash of the avatar's type, place and facing, and of the places of the types counted."""
    total = np.uint64(3 * facts[FACING_X] + facts[FACING_Y] + 4)
    for row in range(len(sprites)):
        kind = sprites[row, TYPE]
        if row == 0 or kind >= len(counted) or counted[kind]:
            mixed = np.uint64((kind + 1) * 2**44 + sprites[row, X] * 2**22 + sprites[row, Y]) * np.uint64(
                0x9E3779B97F4A7C15
            )
            mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
            total += mixed ^ mixed >> np.uint64(32)
    return np.int64(total >> np.uint64(1))  # type: ignore[return-value]
