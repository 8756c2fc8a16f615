"""What sprites of the `classes` do by themselves in a tick. Each is a function of the world, the sprite, its
type and the player's action.
"""

from battlebayes.support.compiled import helper, integer
from learning.yolo.observation import DOWN, LEFT, NIL, RIGHT, STEP_X, STEP_Y, UP, USE
from learning.yolo.vgdl import world as w
from learning.yolo.vgdl.records import ANY, NONE, Kind, Sprite, World
from learning.yolo.vgdl.routes import cell_at, first_step


@helper
def _glide(world: World, sprite: Sprite, kind: Kind) -> None:
    """Fly on, except in the first tick of its life."""
    if kind.glides and sprite.oriented and sprite.started:
        w.move(world, sprite, integer(sprite.face_x), integer(sprite.face_y), sprite.speed)
    sprite.started = True


@helper
def _step(world: World, sprite: Sprite, way: int) -> None:
    w.steer(world, sprite, STEP_X[way], STEP_Y[way], sprite.speed)


@helper
def _wander(world: World, sprite: Sprite, kind: Kind) -> None:
    """Draw a direction, and keep it for `cons` more ticks. Until the first draw, stand still."""
    sprite.counter += 1
    if sprite.counter > kind.cons:
        sprite.counter, sprite.memory = 0, w.draw(world, integer(NIL))
    if sprite.memory != NONE:
        _step(world, sprite, integer(sprite.memory))


@helper
def _nearest(world: World, sprite: Sprite, count: int) -> int:
    """Of that many rows in `world.found`, keep the nearest sprites, and return how many they are."""
    least, kept = ANY, 0
    for at in range(count):
        other = world.sprites[world.found[at]]
        distance = abs(other.x - sprite.x) + abs(other.y - sprite.y)
        if distance < least:
            least, kept = distance, 0
        world.found[kept] = world.found[at]
        kept += distance == least
    return kept


@helper
def _in_sight(world: World, sprite: Sprite, count: int) -> int:
    """Likewise keep those straight ahead, in the direction that it last drew."""
    kept = 0
    for at in range(count * (sprite.memory != NONE)):
        other = world.sprites[world.found[at]]
        dx, dy = other.x - sprite.x, other.y - sprite.y
        world.found[kept] = world.found[at]
        kept += dx * STEP_X[sprite.memory] + dy * STEP_Y[sprite.memory] == abs(dx) + abs(dy)
    return kept


@helper
def drift(world: World, sprite: Sprite, kind: Kind, action: int) -> None:
    _glide(world, sprite, kind)
    if sprite.life == 0:
        w.kill(world, sprite)
    sprite.life -= sprite.life > 0


@helper
def stray(world: World, sprite: Sprite, kind: Kind, action: int) -> None:
    """Draw a direction once, and fly that way."""
    if sprite.face_x and sprite.face_y:
        way = w.draw(world, integer(NIL))
        sprite.face_x, sprite.face_y = STEP_X[way], STEP_Y[way]
    _glide(world, sprite, kind)


@helper
def flicker(world: World, sprite: Sprite, kind: Kind, action: int) -> None:
    """Vanish after a while. With a chance of spreading, do that in the second tick."""
    drift(world, sprite, kind, action)
    if sprite.counter > kind.limit:
        w.kill(world, sprite)
    sprite.counter += 1
    for way in (UP, LEFT, DOWN, RIGHT):
        if sprite.counter == 2 and w.happens(world, kind.chance):
            x, y = sprite.last_x + STEP_X[way] * world.block, sprite.last_y + STEP_Y[way] * world.block
            w.add(world, w.any_of(world, kind.stypes), x, y)


@helper
def chase(world: World, sprite: Sprite, kind: Kind, action: int) -> None:
    """Take any direction that leads toward one of the nearest targets, or away. Without one, wander."""
    _glide(world, sprite, kind)
    count = w.gather(world, kind.targets, world.found)
    count = _nearest(world, sprite, _in_sight(world, sprite, count) if kind.by_sight else count)
    if count and kind.by_path:
        target, sprite.counter = world.sprites[world.found[0]], kind.cons
        here = cell_at(world, integer(sprite.x), integer(sprite.y))
        _step(world, sprite, first_step(world, here, cell_at(world, integer(target.x), integer(target.y))))
        return
    seen, chosen = 0, NIL
    for at in range(count):
        target = world.sprites[world.found[at]]
        dx, dy = target.x - sprite.x, target.y - sprite.y
        for way in range(NIL):
            closer = dx * STEP_X[way] + dy * STEP_Y[way] > 0
            if closer != kind.flees or 0 <= kind.sight < abs(dx) + abs(dy):
                seen += 1
                chosen = way if w.draw(world, integer(seen)) == 0 else chosen
    if chosen == NIL:
        _wander(world, sprite, kind)
    else:
        _step(world, sprite, integer(chosen))


@helper
def hunt(world: World, sprite: Sprite, kind: Kind, action: int) -> None:
    """Follow the path to one target, or to where it vanished, and choose anew only on reaching it.

    `memory` is the target's id. `counter` is one more than its last cell to which a path led.
    """
    _glide(world, sprite, kind)
    for at in range(w.gather(world, kind.targets, world.found)):
        target = world.sprites[world.found[at]]
        if target.id == sprite.memory:
            sprite.goal_x, sprite.goal_y = target.x, target.y
    aimless = w.happens(world, kind.chance)
    if not aimless and (sprite.memory == NONE or (sprite.x == sprite.goal_x and sprite.y == sprite.goal_y)):
        count = w.gather(world, world.kinds[w.any_of(world, kind.stypes)].family, world.found)
        aimless = not count
        if count:
            if not kind.random_target:
                count = min(_nearest(world, sprite, count), 1)
            target = world.sprites[world.found[w.draw(world, count)]]
            sprite.memory, sprite.goal_x, sprite.goal_y, target.hunted = target.id, target.x, target.y, True
    if aimless:
        _step(world, sprite, w.draw(world, integer(NIL)))
        return
    here = cell_at(world, integer(sprite.x), integer(sprite.y))
    goal = cell_at(world, integer(sprite.goal_x), integer(sprite.goal_y))
    if first_step(world, here, goal) != NIL or not sprite.counter:
        sprite.counter = goal + 1
    _step(world, sprite, first_step(world, here, sprite.counter - 1))


@helper
def produce(world: World, sprite: Sprite, kind: Kind, action: int) -> None:
    """Make each of its types or, if it `picks`, one of them."""
    if kind.wanders:
        _step(world, sprite, w.draw(world, integer(NIL)))
    if sprite.memory == NONE:
        sprite.memory = world.now
    # The sum is GVGAI's, where a difference might be expected.
    if (sprite.memory + world.now) % kind.cooldown == 0 and w.happens(world, kind.chance):
        for at in range(kind.stypes.start, kind.stypes.start + 1 if kind.picks else kind.stypes.stop):
            new = w.add_at(world, w.any_of(world, kind.stypes) if kind.picks else world.members[at], sprite)
            sprite.counter += new.id != NONE
            if kind.spawn_x or kind.spawn_y:
                new.face_x, new.face_y = kind.spawn_x, kind.spawn_y
            elif not (new.face_x or new.face_y):
                new.face_x, new.face_y = sprite.face_x, sprite.face_y
    drift(world, sprite, kind, action)
    if 0 < kind.total <= sprite.counter:
        w.kill(world, sprite)


@helper
def _fire(world: World, sprite: Sprite, kind: Kind, ahead: int) -> None:
    """Fire the first weapon that has ammunition: that many cells ahead, and if ahead then that way."""
    for weapon in range(kind.stypes.stop - kind.stypes.start):
        at = kind.ammo.start + weapon
        ammo = integer(world.members[at]) if at < kind.ammo.stop else NONE
        if ammo == NONE or w.amount(world, sprite, ammo) > kind.least_ammo:
            reach = ahead * world.block
            x, y = sprite.x + sprite.face_x * reach, sprite.y + sprite.face_y * reach
            new = w.add(world, integer(world.members[kind.stypes.start + weapon]), x, y)
            if new.id != NONE and ammo != NONE:
                w.give(world, sprite, ammo, -kind.ammo_cost)
            if ahead and new.oriented:
                new.face_x, new.face_y = sprite.face_x, sprite.face_y
            return


@helper
def walk(world: World, sprite: Sprite, kind: Kind, action: int) -> None:
    _step(world, sprite, action)
    if action == USE:
        _fire(world, sprite, kind, integer(0))


@helper
def face(world: World, sprite: Sprite, kind: Kind, action: int) -> None:
    """Walk and face that way; USE fires ahead."""
    _step(world, sprite, action)
    dx, dy = w.heading(sprite)
    if dx or dy:
        sprite.face_x, sprite.face_y = dx, dy
    if action == USE:
        _fire(world, sprite, kind, integer(1))


@helper
def coast(world: World, sprite: Sprite, kind: Kind, action: int) -> None:
    """Never stop. The player may turn it, if it `steers`: with `turns_square`, only by right angles."""
    dx, dy = STEP_X[action], STEP_Y[action]
    if kind.steers and (dx or dy) and not (kind.turns_square and dx * sprite.face_x + dy * sprite.face_y):
        sprite.face_x, sprite.face_y = dx, dy
    _glide(world, sprite, kind)
    if kind.trail != NONE and w.has_left(world, sprite):
        w.add(world, kind.trail, integer(sprite.last_x), integer(sprite.last_y))
    if action == USE:
        _fire(world, sprite, kind, integer(1))
