"""One tick: the avatar acts, the others move, the timers and rules apply, and the endings are tested."""

import numpy as np

from battlebayes.support.compiled import helper, integer, monomorphic
from learning.yolo.observation import LAST_TICK, LOSS, NIL, RUNNING, WIN, remember
from learning.yolo.observation import SPRITE as SEEN_SPRITE
from learning.yolo.vgdl import world as w
from learning.yolo.vgdl.classes import HUNT, behave
from learning.yolo.vgdl.effects import apply_effect
from learning.yolo.vgdl.intrinsics import copy_record
from learning.yolo.vgdl.records import (
    CERTAIN,
    DELAYED,
    EDGE,
    HOLDING,
    NONE,
    SPRITE,
    TIME,
    TIMER,
    Rule,
    Sprite,
    World,
)

Snapshot = tuple[np.ndarray, np.ndarray, np.ndarray, int, int, int]
"""The sprites with the avatar first, the holdings, the timers, the tick, the next id and the score."""
NO_ACTION = -1


@helper
def _load(world: World, snapshot: Snapshot) -> None:
    sprites, holdings, timers, world.now, world.next_id, world.score = snapshot
    world.sprite_count, world.holding_count, world.timer_count = 0, len(holdings), len(timers)
    world.avatar, world.result = 0, RUNNING
    for at in range(world.kind_count):
        world.kinds[at].count, world.kinds[at].first = 0, NONE
    for at in range(world.rule_count):
        world.rules[at].shielded = False
    for at in range(len(sprites)):
        sprite = w.enter(world, sprites[at])
        sprite.last_x, sprite.last_y, sprite.pulled_by = sprite.x, sprite.y, NONE
    for at in range(len(holdings)):
        copy_record(world.holdings[at], holdings[at])
    for at in range(len(timers)):
        copy_record(world.timers[at], timers[at])


@helper
def _update(world: World, action: int) -> None:
    """The avatar goes first, and then the types in reverse order. A sprite made meanwhile may get a turn."""
    for at in range(world.order.stop, world.order.start - 1, -1):
        if at == world.order.stop:
            kind = world.kinds[world.sprites[0].kind]
            row, left = 0, integer(not world.sprites[0].disabled)
        else:
            kind = world.kinds[world.members[at]]
            row, left = kind.first, kind.count * kind.restless
        for _ in range(left):
            sprite = world.sprites[row]
            sprite.rested += 1
            behave(kind.behaviour, world, sprite, kind, action if kind.actions >> action & 1 else NIL)
            row = sprite.next


@helper
def _take_due(world: World) -> int:
    """The rule of the timer that is due first, if any is. Among equals, as in GVGAI, it is the newest."""
    first, due = NONE, world.now
    for at in range(world.timer_count):
        if world.timers[at].due <= due:
            first, due = at, world.timers[at].due
    if first == NONE:
        return NONE
    rule = world.rules[world.timers[first].rule]
    world.timer_count -= 1
    for at in range(first, world.timer_count):
        copy_record(world.timers[at], world.timers[at + 1])
    if rule.repeating:
        w.set_timer(world, integer(rule.row), integer(rule.timer))
    return integer(rule.row)


@helper
def _touching(world: World, one: Sprite, others: int) -> int:
    """Of that many rows in `world.others`, list those that overlap a sprite."""
    count, x, y, block = 0, one.x, one.y, world.block
    for at in range(others):
        other = world.sprites[world.others[at]]
        if abs(other.y - y) < block and abs(other.x - x) < block and other.id != one.id:
            world.touching[count] = world.others[at]
            count += 1
    return count


@helper
def _is_inside(world: World, sprite: Sprite) -> bool:
    right, bottom = (world.width - 1) * world.block, (world.height - 1) * world.block
    return 0 <= sprite.x <= right and 0 <= sprite.y <= bottom


@helper
def _apply(world: World, rule: Rule) -> None:
    paired, delayed = rule.second >= 0, rule.second == DELAYED
    ones = 1 if delayed else w.gather(world, world.kinds[rule.first].family, world.ones)
    others = w.gather(world, world.kinds[rule.second].family, world.others) if paired and ones else 0
    for first in range(ones):
        one = world.nobody if delayed else world.sprites[world.ones[first]]
        if paired:
            count = _touching(world, one, others)
        else:
            count = integer(not one.disabled and not (rule.second == EDGE and _is_inside(world, one)))
        for second in range(count):
            other = world.sprites[world.touching[second]] if paired else world.nobody
            # They must still touch after the effects so far.
            parted = paired and max(abs(other.x - one.x), abs(other.y - one.y)) >= world.block
            if parted or (one.killed and not delayed):
                continue
            if apply_effect(rule.effect, world, one, other, rule) or rule.second <= TIME:
                world.score += rule.points


@helper
def _bury(world: World, dead: Sprite) -> None:
    world.kinds[dead.kind].count -= 1
    for at in range(world.holding_count * dead.holds):
        world.holdings[at].amount *= world.holdings[at].owner != dead.id
    for row in range(world.sprite_count * dead.hunted):
        hunter = world.sprites[row]
        if hunter.memory == dead.id and world.kinds[hunter.kind].behaviour == HUNT:
            hunter.goal_x, hunter.goal_y = dead.x, dead.y


@helper
def _conclude(world: World) -> None:
    for row in range(world.sprite_count):
        if world.sprites[row].killed:
            _bury(world, world.sprites[row])
    kept, avatar = 0, world.sprites[world.avatar]
    for at in range(world.holding_count):
        if world.holdings[at].amount:
            copy_record(world.holdings[kept], world.holdings[at])
            kept += 1
    world.holding_count = kept
    for row in range(world.ending_count):
        ending, variety = world.endings[row], 0
        count = world.now if ending.counted.start == ending.counted.stop else 0
        for at in range(ending.counted.start, ending.counted.stop):
            kind = world.members[at]
            alive = world.kinds[kind].count - (avatar.disabled and avatar.kind == kind)
            count, variety = count + alive, variety + (alive > 0)
        if ending.least <= count <= ending.most and (ending.variety == NONE or ending.variety == variety):
            world.result = (WIN if world.score else LOSS) if ending.by_score else ending.result
            break
    if world.result == RUNNING and world.now >= LAST_TICK:
        world.result = LOSS
    world.now += 1


@helper
def _count(world: World) -> tuple[int, int]:
    """How many sprites last, and how many of them a player sees."""
    count, visible = 0, integer(world.kinds[world.sprites[world.avatar].kind].hidden)
    for at in range(world.kind_count):
        count += world.kinds[at].count
        visible += world.kinds[at].count * (not world.kinds[at].hidden)
    return count, visible


@helper
def _save(world: World, snapshot: Snapshot, seen: np.ndarray) -> None:
    """Copy out what lasts, with the avatar first, and what a player sees of it."""
    sprites, holdings, timers, _, _, _ = snapshot
    count, visible = 0, 0
    for at in range(-1, world.sprite_count):
        sprite = world.sprites[world.avatar if at < 0 else at]
        if at != world.avatar and not sprite.killed:
            copy_record(sprites[count], sprite)
            count += 1
            if at < 0 or not world.kinds[sprite.kind].hidden:
                shown = seen[visible]
                shown.id, shown.kind, shown.x, shown.y = sprite.id, sprite.kind, sprite.x, sprite.y
                visible += 1
    for at in range(len(holdings)):
        copy_record(holdings[at], world.holdings[at])
    for at in range(len(timers)):
        copy_record(timers[at], world.timers[at])


@monomorphic
def advance(
    worlds: np.ndarray, snapshot: Snapshot, before: np.ndarray, action: int, seed: int
) -> tuple[Snapshot, np.ndarray, tuple[int, ...], int, int]:
    """The next snapshot, its observation's sprites and facts, and the avatar's id and health.

    `worlds` has the one world in which the tick is worked out, and `before` is the last observation's
    sprites. The snapshot stays as it is. With `NO_ACTION` it is only observed.
    """
    world = worlds[0]
    _load(world, snapshot)
    if action != NO_ACTION:
        world.random = seed
        world.random = w.draw(world, integer(CERTAIN)) * CERTAIN + seed + (world.now << 20)
        _update(world, action)
        due = _take_due(world)
        while due != NONE:
            _apply(world, world.rules[due])
            due = _take_due(world)
        for row in range(world.rule_count):
            if world.rules[row].second > TIME and not world.rules[row].shielded:
                _apply(world, world.rules[row])
        _conclude(world)
    count, visible = _count(world)
    holdings, timers = np.empty(world.holding_count, HOLDING), np.empty(world.timer_count, TIMER)
    snapshot = np.empty(count, SPRITE), holdings, timers, world.now, world.next_id, world.score
    seen, avatar = np.zeros(visible, SEEN_SPRITE), world.sprites[world.avatar]
    _save(world, snapshot, seen)
    facing_x, facing_y = integer(avatar.face_x), integer(avatar.face_y)
    if action != NO_ACTION:
        remember(before, seen, world.block, facing_x, facing_y)
    alive = integer(not avatar.disabled)
    facts = world.now, world.block, world.width, world.height, facing_x, facing_y, alive, world.result
    return snapshot, seen, facts, avatar.id, avatar.health
