"""The effects that a rule may name, with their parameters.

To add one, give it an entry in `EFFECTS`, and if need be a function in `collisions`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from learning.yolo.vgdl import collisions as c
from learning.yolo.vgdl.intrinsics import switch
from learning.yolo.vgdl.records import ANY, Rule, Sprite, World


class Effect(NamedTuple):
    apply: Callable[[World, Sprite, Sprite, Rule], bool]
    defaults: dict[str, Any]
    """Its keys are the parameters that the effect takes; `...` marks one that it needs."""
    sprites: int = 1
    """How many of the two it needs."""
    fields: Callable[[dict[str, Any]], dict[str, Any]] = lambda given: {}
    """The fields of a rule that it sets in a way of its own."""
    moves: bool = False
    """Whether it can move its first sprite."""


def _at_least(given: dict[str, Any]) -> dict[str, Any]:
    return {"least": given["limit"]}


def _at_most(given: dict[str, Any]) -> dict[str, Any]:
    return {"most": given["limit"]}


def _fixed(**fields: int) -> Callable[[dict[str, Any]], dict[str, Any]]:
    return lambda given: fields


def _speed(default: float, sign: int) -> Effect:
    return Effect(c.change_speed, {"stype": ..., "value": default}, 0, _fixed(dx=sign))


_HAS = {"resource": ..., "limit": 0}
_SPAWN = {"stype": ..., "prob": 1}
_BESIDE = {**_SPAWN, "stepBack": False}
_HEAL = {"value": 1, "killSecond": False}
_TRANSFORM = {"stype": ..., "killSecond": False, "forceOrientation": False}
_COUNT = {"stypeCount": ..., "geq": 0, "leq": ANY, "estype": None}

EFFECTS = {
    "stepBack": Effect(c.step_back, {"pixelPerfect": False}),
    "undoAll": Effect(c.undo_all, {"notStype": None}, 0),
    "bounceForward": Effect(c.bounce_forward, {}, 2, moves=True),
    "teleportToExit": Effect(c.teleport_to_exit, {}, 2, moves=True),
    "reverseDirection": Effect(c.reverse_direction, {}),
    "flipDirection": Effect(c.flip_direction, {}),
    "turnAround": Effect(c.turn_around, {}, moves=True),
    "wrapAround": Effect(c.wrap_around, {"offset": 0}, moves=True),
    "pullWithIt": Effect(c.pull_with_it, {"pixelPerfect": False}, 2, moves=True),
    "attractGaze": Effect(c.attract_gaze, {"prob": 1, "align": False}, 2, moves=True),
    "align": Effect(c.align, {"orient": True}, 2, moves=True),
    "setSpeedForAll": _speed(0, 0),
    "increaseSpeedToAll": _speed(0.1, 1),
    "decreaseSpeedToAll": _speed(0.1, -1),
    "killSprite": Effect(c.kill_sprite, {}),
    "killBoth": Effect(c.kill_sprite, {}, 2, _fixed(kills=True)),
    "killAll": Effect(c.kill_all, {"stype": ...}, 0),
    "killIfFromAbove": Effect(c.kill_if_from_above, {}, 2),
    "killIfFrontal": Effect(c.kill_by_heading, {}, 2, _fixed(frontal=True)),
    "killIfNotFrontal": Effect(c.kill_by_heading, {}, 2),
    "killIfHasLess": Effect(c.kill_sprite, _HAS, 1, _at_most),
    "killIfHasMore": Effect(c.kill_sprite, _HAS, 1, _at_least),
    "killIfOtherHasMore": Effect(
        c.kill_sprite, _HAS, 2, lambda given: {"of_other": True, **_at_least(given)}
    ),
    "killIfScoreNegative": Effect(
        c.do_nothing, {}
    ),  # GVGAI's game `invest` names it, but its engine lacks it.
    "collectResource": Effect(c.collect_resource, {"killResource": True}, 2),
    "collectResourceIfHeld": Effect(
        c.collect_resource_if_held,
        {"heldResource": ..., "value": 1, "killResource": True},
        2,
        lambda given: {"least": given["value"]},
    ),
    "changeResource": Effect(c.change_resource, {"resource": ..., "value": 1, "killResource": False}),
    "addHealthPoints": Effect(c.add_health_points, _HEAL),
    "addHealthPointsToMax": Effect(c.add_health_points, _HEAL, 1, _fixed(capped=True)),
    "subtractHealthPoints": Effect(
        c.subtract_health_points, {"value": 1, "limit": 0, "stype": None, "scoreChangeIfKilled": 0}
    ),
    "transformTo": Effect(c.transform_to, _TRANSFORM),
    "transformToRandomChild": Effect(c.transform_to, _TRANSFORM),
    "transformToAll": Effect(c.transform_to_all, {**_TRANSFORM, "stypeTo": ...}, 0),
    "transformIfCount": Effect(c.transform_if_count, _TRANSFORM | _COUNT, 2),
    "transformToSingleton": Effect(
        c.transform_to_singleton, {"stype": ..., "stype_other": ..., "takeOrientation": False}, 2
    ),
    "cloneSprite": Effect(c.clone_sprite, {}),
    "spawn": Effect(c.spawn, _SPAWN),
    "spawnIfHasMore": Effect(c.spawn, {**_HAS, **_SPAWN, "spend": 0}, 1, _at_least),
    "spawnIfHasLess": Effect(c.spawn, _HAS | _SPAWN, 1, _at_most),
    "spawnBehind": Effect(c.spawn_beside, _SPAWN, 2, _fixed(from_last=True)),
    "spawnLeft": Effect(c.spawn_beside, _BESIDE, 2, _fixed(dx=-1)),
    "spawnRight": Effect(c.spawn_beside, _BESIDE, 2, _fixed(dx=1)),
    "spawnAbove": Effect(c.spawn_beside, _BESIDE, 2, _fixed(dy=-1)),
    "spawnBelow": Effect(c.spawn_beside, _BESIDE, 2, _fixed(dy=1)),
    "shieldFrom": Effect(c.shield_from, {"stype": ..., "ftype": ...}),
    "addTimer": Effect(c.add_timer, {"ftype": ...}),
}
FUNCTIONS = list(dict.fromkeys(effect.apply for effect in EFFECTS.values()))
apply_effect = switch(FUNCTIONS)
