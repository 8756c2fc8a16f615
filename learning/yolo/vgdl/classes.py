"""The sprite classes: what each does by itself in a tick.

To add one, write a behaviour and give it an entry in `CLASSES`. A behaviour takes the world, the sprite's
row, its type and the player's action. Parameters reach it through `level.py`, as columns of `world.kinds`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from battlebayes.support.compiled import helper, integer
from learning.yolo.observation import DOWN, LEFT, NIL, RIGHT, STEP_X, STEP_Y, UP, USE
from learning.yolo.vgdl import world as w
from learning.yolo.vgdl.world import TYPE, World, X, Y


@helper
def _glide(world: World, row: int, kind: int) -> None:
    """Fly on, except in the first tick of its life."""
    sprites = world.sprites
    if world.kinds[kind, w.GLIDES] and sprites[row, w.FLAGS] & w.STARTED:
        w.move(
            world,
            row,
            integer(sprites[row, w.FACE_X]),
            integer(sprites[row, w.FACE_Y]),
            world.kinds[kind, w.STEP],
        )
    sprites[row, w.FLAGS] |= w.STARTED


@helper
def drift(world: World, row: int, kind: int, action: int) -> None:
    _glide(world, row, kind)
    if world.sprites[row, w.LIFE] == 0:
        w.kill(world, row)
    world.sprites[row, w.LIFE] -= world.sprites[row, w.LIFE] > 0


@helper
def flicker(world: World, row: int, kind: int, action: int) -> None:
    """Vanish after a while. With a chance of spreading, do that in the second tick."""
    sprites, kinds, block = world.sprites, world.kinds, world.head[w.BLOCK]
    drift(world, row, kind, action)
    if sprites[row, w.COUNTER] > kinds[kind, w.LIMIT]:
        w.kill(world, row)
    sprites[row, w.COUNTER] += 1
    for way in (UP, LEFT, DOWN, RIGHT):
        if sprites[row, w.COUNTER] == 2 and w.happens(world.head, kinds[kind, w.CHANCE]):
            x, y = sprites[row, w.LAST_X] + STEP_X[way] * block, sprites[row, w.LAST_Y] + STEP_Y[way] * block
            w.add(world, kinds[kind, w.STYPE] if kinds[kind, w.STYPE] >= 0 else kind, x, y)


@helper
def wander(world: World, row: int, kind: int, action: int) -> None:
    """Draw a direction, and keep it for `cons` more ticks. Until the first draw, stand still."""
    sprites = world.sprites
    sprites[row, w.COUNTER] += 1
    if sprites[row, w.COUNTER] > world.kinds[kind, w.CONS]:
        sprites[row, w.COUNTER], sprites[row, w.MEMORY] = 0, w.draw(world.head, integer(NIL))
    if sprites[row, w.MEMORY] >= 0:
        w.steer(world, row, STEP_X[sprites[row, w.MEMORY]], STEP_Y[sprites[row, w.MEMORY]], integer(0))


@helper
def roam(world: World, row: int, kind: int, action: int) -> None:
    _glide(world, row, kind)
    wander(world, row, kind, action)


@helper
def chase(world: World, row: int, kind: int, action: int) -> None:
    """Take any direction that leads toward one of the nearest targets, or away if it flees."""
    sprites, kinds = world.sprites, world.kinds
    _glide(world, row, kind)
    nearest, seen, chosen = 1 << 40, 0, NIL
    for other in range(world.head[w.COUNT]):
        if kinds[kind, w.RELATIONS + sprites[other, TYPE]] & w.TARGETS:
            dx, dy = sprites[other, X] - sprites[row, X], sprites[other, Y] - sprites[row, Y]
            if abs(dx) + abs(dy) < nearest:
                nearest, seen, chosen = abs(dx) + abs(dy), 0, NIL
            for way in range(NIL * (abs(dx) + abs(dy) == nearest)):
                closer = dx * STEP_X[way] + dy * STEP_Y[way] > 0
                if closer != kinds[kind, w.FLEES] or 0 <= kinds[kind, w.SIGHT] < nearest:
                    seen += 1
                    chosen = way if w.draw(world.head, seen) == 0 else chosen
    if chosen == NIL:
        wander(world, row, kind, action)
    else:
        w.steer(world, row, STEP_X[chosen], STEP_Y[chosen], integer(0))


@helper
def produce(world: World, row: int, kind: int, action: int) -> None:
    sprites, head, kinds, _ = world
    if sprites[row, w.MEMORY] < 0:
        sprites[row, w.MEMORY] = head[w.NOW]
    # The sum is GVGAI's, where a difference might be expected.
    due = (sprites[row, w.MEMORY] + head[w.NOW]) % kinds[kind, w.COOLDOWN] == 0
    new = w.add_at(world, kinds[kind, w.STYPE], row) if due and w.happens(head, kinds[kind, w.CHANCE]) else -1
    if new >= 0:
        sprites[row, w.COUNTER] += 1
        if kinds[kind, w.SPAWN_X] or kinds[kind, w.SPAWN_Y]:
            sprites[new, w.FACE_X], sprites[new, w.FACE_Y] = kinds[kind, w.SPAWN_X], kinds[kind, w.SPAWN_Y]
        elif not (sprites[new, w.FACE_X] or sprites[new, w.FACE_Y]):
            sprites[new, w.FACE_X], sprites[new, w.FACE_Y] = sprites[row, w.FACE_X], sprites[row, w.FACE_Y]
    drift(world, row, kind, action)
    if 0 < kinds[kind, w.TOTAL] <= sprites[row, w.COUNTER]:
        w.kill(world, row)


@helper
def _fire(world: World, row: int, kind: int, dx: int, dy: int) -> int:
    sprites, head, kinds, _ = world
    ammo = kinds[kinds[kind, w.AMMO], w.HELD_AT] if kinds[kind, w.AMMO] >= 0 else 0
    if kinds[kind, w.STYPE] < 0 or (ammo and sprites[row, ammo] <= kinds[kind, w.LEAST_AMMO]):
        return -1
    new = w.add(
        world,
        kinds[kind, w.STYPE],
        sprites[row, X] + dx * head[w.BLOCK],
        sprites[row, Y] + dy * head[w.BLOCK],
    )
    if new >= 0 and ammo:
        sprites[row, ammo] -= kinds[kind, w.AMMO_COST]
    return new


@helper
def walk(world: World, row: int, kind: int, action: int) -> None:
    w.steer(world, row, STEP_X[action], STEP_Y[action], integer(0))


@helper
def face(world: World, row: int, kind: int, action: int) -> None:
    """Walk and face that way; USE fires ahead."""
    sprites = world.sprites
    walk(world, row, kind, action)
    dx, dy = w.heading(sprites, row)
    if dx or dy:
        sprites[row, w.FACE_X], sprites[row, w.FACE_Y] = dx, dy
    dx, dy = integer(sprites[row, w.FACE_X]), integer(sprites[row, w.FACE_Y])
    new = _fire(world, row, kind, dx, dy) if action == USE else -1
    if new >= 0 and world.kinds[sprites[new, TYPE], w.ORIENTED]:
        sprites[new, w.FACE_X], sprites[new, w.FACE_Y] = dx, dy


@helper
def flak(world: World, row: int, kind: int, action: int) -> None:
    if action < UP:
        walk(world, row, kind, action)
    elif action == USE:
        _fire(world, row, kind, integer(0), integer(0))


class SpriteClass(NamedTuple):
    behaviour: Callable[[World, int, int, int], None]
    defaults: dict[str, Any]
    """Beyond `COMMON`. Its keys are the parameters that the class takes; `...` marks one that it needs."""
    actions: tuple[str, ...] = ()
    """Only an avatar has any."""


COMMON: dict[str, Any] = {
    "speed": 0, "cooldown": 1, "orientation": (0, 0), "is_oriented": False, "rotateInPlace": False,
    "is_static": False, "only_active": False, "stationary": False, "singleton": False, "timeToLive": -1,
    "healthPoints": 0, "maxHealthPoints": 0, "limitHealthPoints": 1000, "hidden": False, "invisible": False,
    "portal": False, "is_npc": False, "color": None,
}  # fmt: skip
_WALKS = ("LEFT", "RIGHT", "DOWN", "UP")
_RANDOM = {"speed": 1, "cons": 0, "is_npc": True}
_CHASER = {**_RANDOM, "stype": ..., "fleeing": False, "maxDistance": -1}
_SPAWNER = {"stype": ..., "prob": 1, "total": 0, "spawnorientation": (0, 0), "is_static": True}
_FACING = {"speed": 1, "orientation": (1, 0), "is_oriented": True, "rotateInPlace": True}

CLASSES = {
    "Immovable": SpriteClass(drift, {"is_static": True}),
    "Passive": SpriteClass(drift, {}),
    "Resource": SpriteClass(drift, {"limit": 2, "value": 1}),
    "Door": SpriteClass(drift, {"is_static": True, "portal": True}),
    "Portal": SpriteClass(drift, {"is_static": True, "portal": True, "stype": None}),
    "Flicker": SpriteClass(flicker, {"limit": 1}),
    "OrientedFlicker": SpriteClass(flicker, {"limit": 1, "is_oriented": True}),
    "Spreader": SpriteClass(flicker, {"limit": 1, "spreadprob": 1, "stype": None}),
    "Missile": SpriteClass(drift, {"speed": 1, "is_oriented": True}),
    "RandomNPC": SpriteClass(roam, _RANDOM),
    "Chaser": SpriteClass(chase, _CHASER),
    "Fleeing": SpriteClass(chase, {**_CHASER, "fleeing": True}),
    "SpawnPoint": SpriteClass(produce, _SPAWNER),
    "Bomber": SpriteClass(produce, {**_SPAWNER, "is_static": False, "orientation": (1, 0), "is_npc": True}),
    "MovingAvatar": SpriteClass(walk, {"speed": 1}, _WALKS),
    "OrientedAvatar": SpriteClass(face, _FACING, _WALKS),
    "ShootAvatar": SpriteClass(face, {**_FACING, "stype": ..., "ammo": None}, ("USE", *_WALKS)),
    "HorizontalAvatar": SpriteClass(flak, {"speed": 1}, _WALKS[:2]),
    "FlakAvatar": SpriteClass(
        flak, {"speed": 1, "stype": ..., "ammo": None, "minAmmo": 0, "ammoCost": 1}, ("USE", *_WALKS[:2])
    ),
}
BEHAVIOURS = list(dict.fromkeys(entry.behaviour for entry in CLASSES.values()))
behave = w.switch(BEHAVIOURS)
