"""One tick: the avatar acts, the others move, the rules apply in order, and the endings are tested."""

import numpy as np

from battlebayes.support.compiled import helper, integer, monomorphic
from learning.yolo.observation import LAST_TICK, LOSS, SPRITE, remember
from learning.yolo.vgdl import endings as e
from learning.yolo.vgdl import world as w
from learning.yolo.vgdl.classes import behave
from learning.yolo.vgdl.effects import apply_effect
from learning.yolo.vgdl.world import ID, TYPE, World, X, Y

# Rows of `lists`, the working space: each type's first and last row, each row's next of its type, and the
# two sides of a rule.
FIRSTS, LASTS, NEXTS, ONES, OTHERS = range(5)


@helper
def _enlist(world: World, lists: np.ndarray, listed: int) -> int:
    """Chain the rows that are new since `listed` to those of their type."""
    for row in range(listed, world.head[w.COUNT]):
        kind = world.sprites[row, TYPE]
        if lists[FIRSTS, kind] < 0:
            lists[FIRSTS, kind] = row
        else:
            lists[NEXTS, lists[LASTS, kind]] = row
        lists[LASTS, kind], lists[NEXTS, row] = row, -1
    return world.head[w.COUNT]


@helper
def _members(kinds: np.ndarray, order: np.ndarray, lists: np.ndarray, group: int, side: int) -> int:
    count = 0
    for kind in order:
        row = lists[FIRSTS, kind] if kinds[group, w.RELATIONS + kind] & w.INCLUDES else -1
        while row >= 0:
            lists[side, count] = row
            count += 1
            row = lists[NEXTS, row]
    return count


@helper
def _update(world: World, row: int, action: int) -> None:
    sprites, kind = world.sprites, integer(world.sprites[row, TYPE])
    sprites[row, w.LAST_X], sprites[row, w.LAST_Y] = sprites[row, X], sprites[row, Y]
    sprites[row, w.RESTED] += 1
    sprites[row, w.FLAGS] &= ~w.PULLED
    if row == world.head[w.AVATAR] or not world.kinds[kind, w.IS_AVATAR]:
        behave(world.kinds[kind, w.BEHAVIOUR], world, row, kind, action)


@helper
def _collide(world: World, order: np.ndarray, lists: np.ndarray, rule: int) -> None:
    sprites, head, kinds, rules = world
    block, alone = head[w.BLOCK], rules[rule, w.SECOND] < 0
    since, timer = head[w.NOW] - rules[rule, w.DUE], rules[rule, w.TIMER]
    if rules[rule, w.SECOND] == w.TIME and (since < 0 or (since % timer if timer else since)):
        return
    ones = _members(kinds, order, lists, rules[rule, w.FIRST], integer(ONES))
    others = 1 if alone or not ones else _members(kinds, order, lists, rules[rule, w.SECOND], integer(OTHERS))
    for first in range(ones):
        one = integer(lists[ONES, first])
        x, y = sprites[one, X], sprites[one, Y]
        inside = 0 <= x <= (head[w.WIDTH] - 1) * block and 0 <= y <= (head[w.HEIGHT] - 1) * block
        if inside and rules[rule, w.SECOND] == w.EDGE:
            continue
        for second in range(others):
            other = -1 if alone else integer(lists[OTHERS, second])
            # They must touch both as the first one's turn begins and after its effects so far.
            if not alone and (
                abs(sprites[other, Y] - y) >= block
                or abs(sprites[other, X] - x) >= block
                or max(abs(sprites[other, X] - sprites[one, X]), abs(sprites[other, Y] - sprites[one, Y]))
                >= block
                or one == other
            ):
                continue
            spared = sprites[one, w.FLAGS] & (w.KILLED | w.DISABLED * alone)
            if not spared and apply_effect(rules[rule, w.EFFECT], world, one, other, rule):
                head[w.SCORE] += rules[rule, w.POINTS]


@helper
def _play(world: World, order: np.ndarray, lists: np.ndarray, action: int) -> None:
    sprites, _, kinds, rules = world
    for kind in range(len(kinds)):
        lists[FIRSTS, kind] = -1
    listed = integer(0)
    if not sprites[0, w.FLAGS] & w.DISABLED:
        _update(world, integer(0), action)
    for at in range(len(order) - 1, -1, -1):
        listed = _enlist(world, lists, listed)
        row = integer(lists[FIRSTS, order[at]]) if kinds[order[at], w.RESTLESS] else -1
        while row >= 0:
            if row > 0:
                _update(world, row, action)
            row = integer(lists[NEXTS, row])
    for rule in range(len(rules)):
        listed = _enlist(world, lists, listed)
        if not rules[rule, w.SHIELDED]:
            _collide(world, order, lists, rule)
    for rule in range(len(rules)):
        rules[rule, w.SHIELDED] = 0


@helper
def _conclude(world: World, endings: np.ndarray) -> None:
    sprites, head, kinds, _ = world
    for row in range(head[w.COUNT]):
        head[w.CENSUS + sprites[row, TYPE]] -= sprites[row, w.FLAGS] & w.KILLED
    avatar, dead = sprites[head[w.AVATAR], TYPE], sprites[head[w.AVATAR], w.FLAGS] & w.DISABLED > 0
    for ending in range(len(endings)):
        count = endings[ending, e.TICKS] * head[w.NOW] - dead * endings[ending, e.WEIGHTS + avatar]
        for kind in range(len(kinds)):
            count += endings[ending, e.WEIGHTS + kind] * head[w.CENSUS + kind]
        if not head[w.RESULT] and endings[ending, e.LEAST] <= count <= endings[ending, e.MOST]:
            head[w.RESULT] = endings[ending, e.RESULT]
    if not head[w.RESULT] and head[w.NOW] >= LAST_TICK:
        head[w.RESULT] = LOSS
    head[w.NOW] += 1


@helper
def _keep(world: World, kept: np.ndarray, seen: np.ndarray) -> None:
    """Copy out the sprites that last, with the avatar first, and what a player sees of them."""
    sprites, head, kinds, _ = world
    avatar, count, visible = head[w.AVATAR], 0, 0
    for at in range(-1, head[w.COUNT]):
        row = avatar if at < 0 else at
        if at != avatar and not sprites[row, w.FLAGS] & w.KILLED:
            for column in range(sprites.shape[1]):
                kept[count, column] = sprites[row, column]
            count += 1
            if at < 0 or not kinds[sprites[row, TYPE], w.HIDDEN]:
                sprite = seen[visible]
                sprite.id, sprite.kind = sprites[row, ID], sprites[row, TYPE]
                sprite.x, sprite.y = sprites[row, X], sprites[row, Y]
                visible += 1
    head[w.COUNT], head[w.AVATAR] = count, 0


@monomorphic
def advance(
    sprites: np.ndarray,
    head: np.ndarray,
    before: np.ndarray,
    action: int,
    seed: int,
    tables: tuple[np.ndarray, ...],
) -> tuple[np.ndarray, np.ndarray, np.ndarray, tuple[int, ...]]:
    """The next sprites and head, and their observation's sprites and facts. The old ones stay as they are.

    `before` is the last observation's sprites, and `room` is where the tick is worked out. An action of -1
    only builds the level, from rows of id, type, x and y.
    """
    kinds, rules, endings, order, room, lists = tables
    world = World(room, head.copy(), kinds, rules)
    for row in range(len(sprites)):
        if action < 0:
            world.head[w.NEXT_ID] = sprites[row, ID]
            new = w.add(
                world, integer(sprites[row, TYPE]), integer(sprites[row, X]), integer(sprites[row, Y])
            )
            if new >= 0 and kinds[sprites[row, TYPE], w.IS_AVATAR]:
                world.head[w.AVATAR] = new
        for column in range(sprites.shape[1] * (action >= 0)):
            room[row, column] = sprites[row, column]
    if action >= 0:
        world.head[w.RANDOM] = seed
        world.head[w.RANDOM] = w.draw(world.head, integer(w.CERTAIN)) * w.CERTAIN + seed + (head[w.NOW] << 20)
        _play(world, order, lists, action)
        _conclude(world, endings)
    else:
        world.head[w.NEXT_ID] = head[w.NEXT_ID]
    count, visible = 0, kinds[room[world.head[w.AVATAR], TYPE], w.HIDDEN]
    for kind in range(len(kinds)):
        count += world.head[w.CENSUS + kind]
        visible += world.head[w.CENSUS + kind] * (1 - kinds[kind, w.HIDDEN])
    kept = np.empty((count, room.shape[1]), dtype=np.int32)
    seen = np.zeros(visible, dtype=SPRITE)
    _keep(world, kept, seen)
    head, facing_x, facing_y = world.head, integer(kept[0, w.FACE_X]), integer(kept[0, w.FACE_Y])
    if action >= 0:
        remember(before, seen, head[w.BLOCK], facing_x, facing_y)
    alive = integer(not kept[0, w.FLAGS] & w.DISABLED)
    field = head[w.NOW], head[w.BLOCK], head[w.WIDTH], head[w.HEIGHT]
    return kept, head, seen, (*field, facing_x, facing_y, alive, head[w.RESULT])
