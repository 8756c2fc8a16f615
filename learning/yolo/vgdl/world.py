"""The few things that sprites and effects can do to the world."""

import numpy as np

from battlebayes.support.compiled import helper, inlined, integer
from battlebayes.support.splitmix import GOLDEN_GAMMA, mix
from learning.yolo.vgdl.intrinsics import copy_record
from learning.yolo.vgdl.records import CERTAIN, MAX_SPRITES, NONE, Group, Sprite, World


@helper
def draw(world: World, choices: int) -> int:
    """One of `choices` whole numbers."""
    world.random += integer(GOLDEN_GAMMA)
    return integer(mix(np.uint64(world.random)) >> np.uint64(34)) * choices >> 30


@inlined
def happens(world: World, chance: int) -> bool:
    return draw(world, integer(CERTAIN)) < chance


@helper
def any_of(world: World, group: Group) -> int:
    size = group.stop - group.start
    return integer(world.members[group.start + (draw(world, size) if size > 1 else 0)])


@helper
def census(world: World, group: Group) -> int:
    """Sprites killed in this tick still count."""
    count = 0
    for at in range(group.start, group.stop):
        count += world.kinds[world.members[at]].count
    return count


@helper
def gather(world: World, group: Group, rows: np.ndarray) -> int:
    """List the rows of a group's sprites, and return how many there are."""
    count = 0
    for at in range(group.start, group.stop):
        row = world.kinds[world.members[at]].first
        while row != NONE:
            rows[count] = row
            count += 1
            row = world.sprites[row].next
    return count


@inlined
def enter(world: World, model: Sprite) -> Sprite:
    """Put a copy of a sprite in the next row."""
    row, kind = world.sprite_count, world.kinds[model.kind]
    sprite = world.sprites[row]
    copy_record(sprite, model)
    if kind.count:
        world.sprites[kind.last].next = row
    else:
        kind.first = row
    kind.last, sprite.next = row, NONE
    kind.count += 1
    world.sprite_count += 1
    return sprite


@helper
def force(world: World, kind: int, x: int, y: int) -> Sprite:
    """Make a sprite even if it is a singleton that exists. In a full world it is `nobody`."""
    if world.sprite_count == MAX_SPRITES:
        return world.nobody
    sprite = enter(world, world.kinds[kind].template)
    sprite.id, sprite.x, sprite.y, sprite.last_x, sprite.last_y = world.next_id, x, y, x, y
    world.next_id += 1
    return sprite


@helper
def add(world: World, kind: int, x: int, y: int) -> Sprite:
    return world.nobody if census(world, world.kinds[kind].rivals) else force(world, kind, x, y)


@inlined
def add_at(world: World, kind: int, place: Sprite) -> Sprite:
    return add(world, kind, integer(place.x), integer(place.y))


@helper
def kill(world: World, sprite: Sprite) -> None:
    """It is removed when the tick ends, and until then others still collide with it."""
    if sprite.id == world.sprites[world.avatar].id:
        sprite.disabled = True
    else:
        sprite.killed = True


@helper
def amount(world: World, sprite: Sprite, resource: int) -> int:
    for at in range(world.holding_count * sprite.holds):
        holding = world.holdings[at]
        if holding.owner == sprite.id and holding.resource == resource:
            return integer(holding.amount)
    return 0


@helper
def give(world: World, sprite: Sprite, resource: int, change: int) -> None:
    """No amount falls below zero."""
    for at in range(min(world.holding_count + 1, MAX_SPRITES)):
        holding = world.holdings[at]
        if at == world.holding_count:
            holding.owner, holding.resource, holding.amount, sprite.holds = sprite.id, resource, 0, True
            world.holding_count += 1
        if holding.owner == sprite.id and holding.resource == resource:
            holding.amount = max(holding.amount + change, 0)
            return


@helper
def set_timer(world: World, rule: int, ticks: int) -> None:
    if world.timer_count < MAX_SPRITES:
        timer = world.timers[world.timer_count]
        timer.due, timer.rule = world.now + ticks, rule
        world.timer_count += 1


@helper
def move(world: World, sprite: Sprite, dx: int, dy: int, speed: float) -> None:
    """Shift a sprite by whole pixels along a direction, if its cooldown is over."""
    step = int(speed * world.block)
    if step and (dx or dy) and sprite.rested >= world.kinds[sprite.kind].cooldown:
        sprite.x += dx * step
        sprite.y += dy * step
        sprite.rested = 0


@helper
def steer(world: World, sprite: Sprite, dx: int, dy: int, speed: float) -> None:
    """A move of its own will or by a push. A sprite that turns on the spot spends it on that."""
    kind = world.kinds[sprite.kind]
    if kind.stationary or not (dx or dy):
        return
    if kind.rotates and sprite.oriented and (sprite.face_x != dx or sprite.face_y != dy):
        sprite.face_x, sprite.face_y = dx, dy
    else:
        move(world, sprite, dx, dy, speed if speed else sprite.speed if sprite.speed else 1.0)


@helper
def heading(sprite: Sprite) -> tuple[int, int]:
    """The direction of a sprite's move in this tick."""
    dx, dy = sprite.x - sprite.last_x, sprite.y - sprite.last_y
    return (dx > 0) - (dx < 0), (dy > 0) - (dy < 0)


@helper
def has_left(world: World, sprite: Sprite) -> bool:
    """Whether it no longer overlaps the place where it began the tick."""
    return abs(sprite.x - sprite.last_x) >= world.block or abs(sprite.y - sprite.last_y) >= world.block
