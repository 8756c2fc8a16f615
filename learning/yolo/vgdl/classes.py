"""The sprite classes that a description may name, with their parameters.

To add one, give it an entry in `CLASSES`, and if need be a function in `behaviours`. Parameters reach that
through `tables`, as fields of the type.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from learning.yolo.vgdl.behaviours import chase, coast, drift, face, flicker, hunt, produce, stray, walk
from learning.yolo.vgdl.intrinsics import switch
from learning.yolo.vgdl.records import Kind, Sprite, World


class SpriteClass(NamedTuple):
    behaviour: Callable[[World, Sprite, Kind, int], None]
    defaults: dict[str, Any]
    """Beyond `COMMON`. Its keys are the parameters that the class takes; `...` marks one that it needs."""
    traits: str = ""
    """The flags of a type that the class sets."""
    actions: tuple[str, ...] = ()
    """Only an avatar has any."""


COMMON: dict[str, Any] = {
    "speed": 0, "cooldown": 1, "orientation": (0, 0), "is_oriented": False, "rotateInPlace": False,
    "is_static": False, "only_active": False, "stationary": False, "singleton": False, "timeToLive": -1,
    "healthPoints": 0, "maxHealthPoints": 0, "limitHealthPoints": 1000, "hidden": False, "invisible": False,
    "portal": False, "is_npc": False, "is_resource": False, "is_from_avatar": False, "color": None,
}  # fmt: skip
_WALKS = ("LEFT", "RIGHT", "DOWN", "UP")
_UNDRAWN = (-1, -1)
_RANDOM = {"speed": 1, "cons": 0, "is_npc": True}
_CHASER = {**_RANDOM, "stype": ..., "fleeing": False, "maxDistance": -1}
_HUNTER = {**_RANDOM, "stype1": ..., "stype2": None, "randomTarget": False}
_SPAWNER = {"prob": 1, "total": 0, "spawnorientation": (0, 0), "is_static": True}
_BOMBER = {**_SPAWNER, "is_static": False, "orientation": (1, 0), "is_npc": True}
_FACING = {"speed": 1, "orientation": (1, 0), "is_oriented": True, "rotateInPlace": True}
_SHOOTER = {**_FACING, "stype": ..., "ammo": None}
_FLAK = {"speed": 1, "stype": ..., "ammo": None, "minAmmo": 0, "ammoCost": 1}

CLASSES = {
    "Immovable": SpriteClass(drift, {"is_static": True}),
    "Passive": SpriteClass(drift, {}),
    "Resource": SpriteClass(drift, {"limit": 2, "value": 1, "is_resource": True}, "is_resource"),
    "Door": SpriteClass(drift, {"is_static": True, "portal": True}),
    "Portal": SpriteClass(drift, {"is_static": True, "portal": True, "stype": None}),
    "Flicker": SpriteClass(flicker, {"limit": 1}),
    "OrientedFlicker": SpriteClass(flicker, {"limit": 1, "is_oriented": True}),
    "Spreader": SpriteClass(flicker, {"limit": 1, "spreadprob": 1, "stype": None}),
    "Missile": SpriteClass(drift, {"speed": 1, "is_oriented": True}),
    "RandomMissile": SpriteClass(stray, {"speed": 1, "is_oriented": True, "orientation": _UNDRAWN}),
    "RandomNPC": SpriteClass(chase, _RANDOM),
    "Chaser": SpriteClass(chase, _CHASER),
    "Fleeing": SpriteClass(chase, {**_CHASER, "fleeing": True}),
    "LOSChaser": SpriteClass(chase, _CHASER, "by_sight"),
    "PathChaser": SpriteClass(chase, {**_RANDOM, "stype": ...}, "by_path"),
    "PathAltChaser": SpriteClass(hunt, _HUNTER),
    "RandomPathAltChaser": SpriteClass(hunt, {**_HUNTER, "epsilon": 0}),
    "SpawnPoint": SpriteClass(produce, {**_SPAWNER, "stype": ...}),
    "SpawnPointMultiSprite": SpriteClass(produce, {**_BOMBER, "stypes": ..., "is_static": True}),
    "Bomber": SpriteClass(produce, {**_BOMBER, "stype": ...}),
    "RandomBomber": SpriteClass(produce, {**_BOMBER, "stype": ..., "speed": 1}, "wanders"),
    "BomberRandomMissile": SpriteClass(produce, {**_BOMBER, "stypeMissile": ...}, "picks"),
    "MovingAvatar": SpriteClass(walk, {"speed": 1}, "", _WALKS),
    "HorizontalAvatar": SpriteClass(walk, {"speed": 1}, "", _WALKS[:2]),
    "VerticalAvatar": SpriteClass(walk, {"speed": 1}, "", ("UP", "DOWN")),
    "NullAvatar": SpriteClass(walk, {"speed": 1}, "", ("NIL",)),
    "FlakAvatar": SpriteClass(walk, _FLAK, "", ("USE", *_WALKS[:2])),
    "OrientedAvatar": SpriteClass(face, _FACING, "", _WALKS),
    "ShootAvatar": SpriteClass(face, _SHOOTER, "", ("USE", *_WALKS)),
    "MissileAvatar": SpriteClass(coast, _FACING, "", _WALKS),
    "OngoingAvatar": SpriteClass(coast, _FACING, "steers", _WALKS),
    "OngoingShootAvatar": SpriteClass(coast, _SHOOTER, "steers", ("USE", *_WALKS)),
    "OngoingTurningAvatar": SpriteClass(
        coast, {**_FACING, "spawnBehind": None}, "steers turns_square", _WALKS
    ),
}
BEHAVIOURS = list(dict.fromkeys(entry.behaviour for entry in CLASSES.values()))
HUNT = BEHAVIOURS.index(hunt)
behave = switch(BEHAVIOURS)
