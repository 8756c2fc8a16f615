"""The effects of a collision.

To add one, write a function and give it an entry in `EFFECTS`. It takes the world, the rows of the two
sprites (the second is -1 for EOS and TIME) and the rule's row, and returns whether the rule scores.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from battlebayes.support.compiled import helper, inlined, integer
from learning.yolo.vgdl import world as w
from learning.yolo.vgdl.world import TYPE, World, X, Y


@inlined
def _held_at(world: World, rule: int) -> int:
    return world.kinds[world.rules[rule, w.RESOURCE], w.HELD_AT]


@helper
def _kill_if(world: World, row: int, condition: bool) -> bool:
    if condition:
        w.kill(world, row)
    return condition


@helper
def step_back(world: World, one: int, other: int, rule: int) -> bool:
    """With `pixelPerfect`, only as far as the other's side."""
    sprites = world.sprites
    dx, dy = w.heading(sprites, one)
    if not world.rules[rule, w.OPTION] or other < 0 or abs(dx) == abs(dy):
        sprites[one, X], sprites[one, Y] = sprites[one, w.LAST_X], sprites[one, w.LAST_Y]
    else:
        sprites[one, X if dx else Y] = sprites[other, X if dx else Y] - (dx + dy) * world.head[w.BLOCK]
    return True


@helper
def undo_all(world: World, one: int, other: int, rule: int) -> bool:
    sprites = world.sprites
    for row in range(world.head[w.COUNT]):
        sprites[row, X], sprites[row, Y] = sprites[row, w.LAST_X], sprites[row, w.LAST_Y]
    return True


@helper
def bounce_forward(world: World, one: int, other: int, rule: int) -> bool:
    sprites = world.sprites
    dx, dy = w.heading(sprites, other)
    dx, dy = (
        -dx if dx * sprites[other, w.FACE_X] < 0 else dx,
        -dy if dy * sprites[other, w.FACE_Y] < 0 else dy,
    )
    w.steer(world, one, dx, dy, world.kinds[sprites[other, TYPE], w.STEP])
    sprites[one, w.FACE_X], sprites[one, w.FACE_Y] = dx, dy
    return True


@helper
def kill_sprite(world: World, one: int, other: int, rule: int) -> bool:
    w.kill(world, one)
    return True


@helper
def kill_both(world: World, one: int, other: int, rule: int) -> bool:
    w.kill(world, one)
    w.kill(world, other)
    return True


@helper
def kill_if_from_above(world: World, one: int, other: int, rule: int) -> bool:
    sprites = world.sprites
    higher = sprites[one, w.LAST_Y] > sprites[other, w.LAST_Y] + world.head[w.BLOCK] // 2
    return _kill_if(world, one, higher and sprites[other, Y] > sprites[other, w.LAST_Y])


@helper
def kill_if_has_less(world: World, one: int, other: int, rule: int) -> bool:
    return _kill_if(world, one, world.sprites[one, _held_at(world, rule)] <= world.rules[rule, w.RULE_LIMIT])


@helper
def kill_if_has_more(world: World, one: int, other: int, rule: int) -> bool:
    return _kill_if(world, one, world.sprites[one, _held_at(world, rule)] >= world.rules[rule, w.RULE_LIMIT])


@helper
def kill_if_other_has_more(world: World, one: int, other: int, rule: int) -> bool:
    return _kill_if(
        world, one, world.sprites[other, _held_at(world, rule)] >= world.rules[rule, w.RULE_LIMIT]
    )


@helper
def collect_resource(world: World, one: int, other: int, rule: int) -> bool:
    sprites, kinds, kind = world.sprites, world.kinds, world.sprites[one, TYPE]
    column = kinds[kind, w.HELD_AT]
    if not kinds[kind, w.VALUE] or sprites[other, column] >= kinds[kind, w.LIMIT]:
        return False
    sprites[other, column] = max(min(sprites[other, column] + kinds[kind, w.VALUE], kinds[kind, w.LIMIT]), 0)
    _kill_if(world, one, world.rules[rule, w.KILLS] > 0)
    return True


@helper
def change_resource(world: World, one: int, other: int, rule: int) -> bool:
    sprites, _, kinds, rules = world
    amount = sprites[one, _held_at(world, rule)] + rules[rule, w.RULE_VALUE]
    if amount > kinds[rules[rule, w.RESOURCE], w.LIMIT]:
        return False
    sprites[one, _held_at(world, rule)] = max(amount, 0)
    _kill_if(world, other, rules[rule, w.KILLS] > 0)
    return True


@helper
def add_health_points(world: World, one: int, other: int, rule: int) -> bool:
    health = world.sprites[one, w.HEALTH] + world.rules[rule, w.RULE_VALUE]
    if health >= world.kinds[world.sprites[one, TYPE], w.HEALTH_LIMIT]:
        return False
    world.sprites[one, w.HEALTH] = health
    _kill_if(world, other, world.rules[rule, w.KILLS] > 0 and other >= 0)
    return True


@helper
def subtract_health_points(world: World, one: int, other: int, rule: int) -> bool:
    """With `stype`, from the first sprite of that type instead. A kill scores `scoreChangeIfKilled`."""
    sprites, head, kinds, rules = world
    for row in range(head[w.COUNT] - 1 if rules[rule, w.RULE_STYPE] >= 0 else -1, -1, -1):
        one = row if kinds[rules[rule, w.RULE_STYPE], w.RELATIONS + sprites[row, TYPE]] & w.INCLUDES else one
    sprites[one, w.HEALTH] -= rules[rule, w.RULE_VALUE]
    killed = _kill_if(world, one, sprites[one, w.HEALTH] <= rules[rule, w.RULE_LIMIT])
    head[w.SCORE] += killed * rules[rule, w.OPTION]
    return not killed


@helper
def transform_to(world: World, one: int, other: int, rule: int) -> bool:
    sprites, head, kinds, rules = world
    kind = rules[rule, w.RULE_STYPE]
    new = -1 if sprites[one, w.FLAGS] & w.DISABLED else w.add_at(world, kind, one)
    if new < 0:
        return True
    unaimed = kinds[kind, w.ORIENTED] and not (sprites[new, w.FACE_X] or sprites[new, w.FACE_Y])
    if rules[rule, w.OPTION] or (unaimed and kinds[sprites[one, TYPE], w.ORIENTED]):
        sprites[new, w.FACE_X], sprites[new, w.FACE_Y] = sprites[one, w.FACE_X], sprites[one, w.FACE_Y]
    sprites[new, w.LAST_X], sprites[new, w.LAST_Y] = sprites[one, w.LAST_X], sprites[one, w.LAST_Y]
    for column in range(w.HEALTH, sprites.shape[1]):
        sprites[new, column] = sprites[one, column]
    if one == head[w.AVATAR] and kinds[kind, w.IS_AVATAR]:
        head[w.AVATAR] = new
    w.kill(world, one)
    _kill_if(world, other, rules[rule, w.KILLS] > 0 and other >= 0)
    return True


@helper
def clone_sprite(world: World, one: int, other: int, rule: int) -> bool:
    w.add_at(world, integer(world.sprites[one, TYPE]), one)
    return True


@helper
def spawn(world: World, one: int, other: int, rule: int) -> bool:
    if w.happens(world.head, world.rules[rule, w.RULE_CHANCE]):
        w.add_at(world, world.rules[rule, w.RULE_STYPE], one)
    return True


@helper
def spawn_if_has_more(world: World, one: int, other: int, rule: int) -> bool:
    sprites, head, _, rules = world
    column = _held_at(world, rule)
    if sprites[one, column] < rules[rule, w.RULE_LIMIT] or not w.happens(head, rules[rule, w.RULE_CHANCE]):
        return False
    w.add_at(world, rules[rule, w.RULE_STYPE], one)
    sprites[one, column] = max(sprites[one, column] - rules[rule, w.RULE_VALUE], 0)
    return True


@helper
def teleport_to_exit(world: World, one: int, other: int, rule: int) -> bool:
    """To any sprite of the portal's `stype`. Where there is none, it kills."""
    sprites, head, kinds, _ = world
    kind, exits, chosen = kinds[sprites[other, TYPE], w.STYPE], 0, -1
    for row in range(head[w.COUNT]):
        if sprites[row, TYPE] == kind:
            exits += 1
            chosen = row if w.draw(head, exits) == 0 else chosen
    if not _kill_if(world, one, chosen < 0):
        sprites[one, X], sprites[one, Y], sprites[one, w.RESTED] = sprites[chosen, X], sprites[chosen, Y], 0
        if kinds[kind, w.ORIENTED]:
            sprites[one, w.FACE_X], sprites[one, w.FACE_Y] = (
                sprites[chosen, w.FACE_X],
                sprites[chosen, w.FACE_Y],
            )
    return True


@helper
def reverse_direction(world: World, one: int, other: int, rule: int) -> bool:
    world.sprites[one, w.FACE_X] *= -1
    world.sprites[one, w.FACE_Y] *= -1
    return True


@helper
def turn_around(world: World, one: int, other: int, rule: int) -> bool:
    """Step back, drop two steps, and reverse."""
    step_back(world, one, other, rule)
    for _ in range(2):
        world.sprites[one, w.RESTED] = world.kinds[world.sprites[one, TYPE], w.COOLDOWN]
        w.steer(world, one, integer(0), integer(1), integer(0))
    return reverse_direction(world, one, other, rule)


@helper
def wrap_around(world: World, one: int, other: int, rule: int) -> bool:
    sprites, head, _, rules = world
    dx, dy, offset = sprites[one, w.FACE_X], sprites[one, w.FACE_Y], rules[rule, w.OPTION]
    if dx or dy:
        far = (head[w.WIDTH if dx else w.HEIGHT] - 1) * head[w.BLOCK]
        sprites[one, X if dx else Y] = offset if (dx if dx else dy) > 0 else far - offset
    sprites[one, w.RESTED] = 0
    return True


@helper
def pull_with_it(world: World, one: int, other: int, rule: int) -> bool:
    """Once a tick, and not if it has moved already."""
    sprites = world.sprites
    if not sprites[one, w.FLAGS] & w.PULLED:
        sprites[one, w.FLAGS] |= w.PULLED
        dx, dy = w.heading(sprites, other)
        w.move(world, one, dx, dy, world.kinds[sprites[other, TYPE], w.STEP])
        if world.rules[rule, w.OPTION]:
            sprites[one, X], sprites[one, Y] = sprites[other, X], sprites[other, Y]
    return True


@helper
def shield_from(world: World, one: int, other: int, rule: int) -> bool:
    """For the rest of the tick, turn off the effect `ftype` between this type and `stype`."""
    rules = world.rules
    for later in range(len(rules)):
        pair = (
            rules[later, w.FIRST] == world.sprites[one, TYPE]
            and rules[later, w.SECOND] == rules[rule, w.RULE_STYPE]
        )
        rules[later, w.SHIELDED] |= pair and rules[later, w.EFFECT] == rules[rule, w.OPTION]
    return True


class Effect(NamedTuple):
    apply: Callable[[World, int, int, int], bool]
    defaults: dict[str, Any]
    """Its keys are the parameters that the effect takes; `...` marks one that it needs."""
    alone: bool = True
    """False if it needs a second sprite."""


_HAS = {"resource": ..., "limit": 0}

EFFECTS = {
    "stepBack": Effect(step_back, {"pixelPerfect": False}),
    "undoAll": Effect(undo_all, {}),
    "bounceForward": Effect(bounce_forward, {}, alone=False),
    "killSprite": Effect(kill_sprite, {}),
    "killBoth": Effect(kill_both, {}, alone=False),
    "killIfFromAbove": Effect(kill_if_from_above, {}, alone=False),
    "killIfHasLess": Effect(kill_if_has_less, _HAS),
    "killIfHasMore": Effect(kill_if_has_more, _HAS),
    "killIfOtherHasMore": Effect(kill_if_other_has_more, _HAS, alone=False),
    "collectResource": Effect(collect_resource, {"killResource": True}, alone=False),
    "changeResource": Effect(
        change_resource, {"resource": ..., "value": 1, "killResource": False}, alone=False
    ),
    "addHealthPoints": Effect(add_health_points, {"value": 1, "killSecond": False}),
    "subtractHealthPoints": Effect(
        subtract_health_points, {"value": 1, "limit": 0, "stype": None, "scoreChangeIfKilled": 0}
    ),
    "transformTo": Effect(transform_to, {"stype": ..., "killSecond": False, "forceOrientation": False}),
    "cloneSprite": Effect(clone_sprite, {}),
    "spawn": Effect(spawn, {"stype": ..., "prob": 1}),
    "spawnIfHasMore": Effect(spawn_if_has_more, {**_HAS, "stype": ..., "prob": 1, "spend": 0}),
    "teleportToExit": Effect(teleport_to_exit, {}, alone=False),
    "reverseDirection": Effect(reverse_direction, {}),
    "turnAround": Effect(turn_around, {}),
    "wrapAround": Effect(wrap_around, {"offset": 0}),
    "pullWithIt": Effect(pull_with_it, {"pixelPerfect": False}, alone=False),
    "shieldFrom": Effect(shield_from, {"stype": ..., "ftype": ...}),
}
apply_effect = w.switch([effect.apply for effect in EFFECTS.values()])
