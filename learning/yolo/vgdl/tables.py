"""A game's description, written into the tables of a world."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from battlebayes.support.errors import InputError
from learning.yolo.observation import ACTIONS, LAST_TICK, LOSS, WIN
from learning.yolo.vgdl import records as r
from learning.yolo.vgdl.behaviours import chase, drift, flicker, hunt
from learning.yolo.vgdl.classes import BEHAVIOURS, CLASSES
from learning.yolo.vgdl.collisions import change_speed
from learning.yolo.vgdl.description import EDGE, TIME, Description, Rule, listed
from learning.yolo.vgdl.effects import EFFECTS, FUNCTIONS
from learning.yolo.vgdl.endings import ENDINGS

DELAYED = "DELAYED BY A TIMER"
LONGEST_COOLDOWN = 10 * LAST_TICK
"""No game lasts long enough to tell a longer one from this, and it fits a sprite's 16 bits."""


class Tables:
    """`worlds` is an array of the one world, and `timers` those with which a game begins."""

    def __init__(self, game: Description, block: int, width: int, height: int) -> None:
        self.game, self.block = game, block
        self.number = {name: at for at, name in enumerate(game.sprites)}
        self._seconds = self.number | {EDGE: r.EDGE, TIME: r.TIME, DELAYED: r.DELAYED}
        self._place = {name: at for at, name in enumerate(game.order)}
        self._members: list[int] = []
        self._groups: dict[tuple[str, ...], tuple[int, int]] = {}
        rules = [part for rule in game.rules for part in _with_delayed(rule)]
        self._disturbed = {rule.first for rule in rules if EFFECTS[rule.effect].moves} | {
            rule.given["stype"] for rule in rules if EFFECTS[rule.effect].apply is change_speed
        }
        if len(rules) > r.MAX_RULES or len(game.endings) > r.MAX_ENDINGS:
            raise InputError(
                f"{game.source}: a game may have {r.MAX_RULES:,} rules and {r.MAX_ENDINGS:,} endings"
            )

        self.worlds = np.zeros(1, r.WORLD)
        world = self.worlds[0]
        for at, name in enumerate(game.sprites):
            _fill(world["kinds"][at], self._kind(name))
            _fill(world["kinds"][at]["template"], self._template(name))
        lines = {id(rule.given): at for at, rule in enumerate(rules)}
        for at, rule in enumerate(rules):
            _fill(world["rules"][at], {"row": at, "line": lines[id(rule.given)], **self._rule(rule)})
        for at, ending in enumerate(game.endings):
            _fill(world["endings"][at], self._ending(*ending))
        sizes = {"kind_count": len(game.sprites), "rule_count": len(rules), "ending_count": len(game.endings)}
        field = {"block": block, "width": width, "height": height, "cells_per_pixel": 1 / block}
        _fill(world, {**sizes, **field, "order": self._group(game.order), "route_starts": r.NONE})
        world["nobody"]["id"] = r.NONE
        world["members"][: len(self._members)] = self._members
        # GVGAI asks only whether `nextExecution` is given. Without it, a rule is due at once.
        timers = [
            (max(rule.given["timer"], 0) if rule.given["nextExecution"] != -1 else 0, at)
            for at, rule in enumerate(rules)
            if rule.second == TIME
        ]
        self.timers = np.array(timers, r.TIMER)

    def _type(self, name: str | None) -> int:
        return self.number[name] if name else r.NONE

    def _group(self, names: Iterable[str]) -> tuple[int, int]:
        if (key := tuple(names)) not in self._groups:
            self._groups[key] = len(self._members), len(self._members) + len(key)
            self._members += [self.number[name] for name in key]
            if len(self._members) > r.MAX_MEMBERS:
                raise InputError(f"{self.game.source}: its lists may name {r.MAX_MEMBERS:,} types in all")
        return self._groups[key]

    def _families(self, names: Iterable[str]) -> tuple[int, int]:
        members = {member for name in names for member in self.game.family(name)}
        return self._group(sorted(members, key=self._place.__getitem__))

    def _template(self, name: str) -> dict[str, Any]:
        given = self.game.sprites[name].given
        return {
            "kind": self.number[name],
            "speed": given["speed"],
            "face_x": given["orientation"][0],
            "face_y": given["orientation"][1],
            "oriented": given["is_oriented"] or any(given["orientation"]),
            "life": given["timeToLive"],
            "health": min(given["healthPoints"], given["maxHealthPoints"] or given["healthPoints"]),
            "memory": r.NONE,
            "pulled_by": r.NONE,
        }

    def _kind(self, name: str) -> dict[str, Any]:
        game = self.game
        _, sprite_class, parents, given = game.sprites[name]
        entry, get = CLASSES[sprite_class or "Immovable"], given.get
        glides = not (given["is_static"] or given["only_active"] or given["stationary"])
        restless = entry.behaviour is not drift or (glides and given["speed"]) or given["timeToLive"] >= 0
        restless = restless or not self._disturbed.isdisjoint(game.family(name))
        stypes = listed(
            _either(given, "stype stype1 stypes stypeMissile", name * (entry.behaviour is flicker))
        )
        spawn_x, spawn_y = get("spawnorientation", (0, 0))
        return {
            "behaviour": BEHAVIOURS.index(entry.behaviour),
            "actions": sum(1 << ACTIONS.index(action) for action in entry.actions),
            "restless": bool(restless and game.is_leaf(name) and not entry.actions),
            "glides": glides,
            "family": self._families([name]),
            "rivals": self._families(one for one in (*parents, name) if game.sprites[one].given["singleton"]),
            "stypes": self._group(stypes),
            "targets": self._families(stypes)
            if entry.behaviour in (chase, hunt)
            else self._group(stypes[:1]),
            "ammo": self._group(listed(get("ammo"))),
            "trail": self._type(get("spawnBehind")),
            "cooldown": min(max(given["cooldown"], 1), LONGEST_COOLDOWN),
            "chance": _chance(_either(given, "prob spreadprob epsilon", 0)),
            "sight": get("maxDistance", -1),
            "spawn_x": spawn_x,
            "spawn_y": spawn_y,
            "least_ammo": max(get("minAmmo", 0), 0),
            "ammo_cost": get("ammoCost", 1),
            "health_limit": given["limitHealthPoints"],
            "rotates": given["rotateInPlace"],
            "flees": get("fleeing", False),
            "random_target": get("randomTarget", False),
            **{key: get(key, 0) for key in ("stationary", "hidden", "limit", "value", "total", "cons")},
            **dict.fromkeys(entry.traits.split(), True),
        }

    def _rule(self, rule: Rule) -> dict[str, Any]:
        given, get, effect = rule.given, rule.given.get, EFFECTS[rule.effect]
        stypes = listed(get("stype"))
        if rule.effect == "undoAll":
            stypes = [name for name in self.game.order if name not in listed(get("notStype"))]
        elif rule.effect == "transformToRandomChild":
            stypes = self.game.offspring(given["stype"])
        return {
            "effect": FUNCTIONS.index(effect.apply),
            "name": list(EFFECTS).index(rule.effect),
            "shields": list(EFFECTS).index(get("ftype", rule.effect)),
            "first": self.number[rule.first],
            "second": self._seconds[rule.second],
            "points": get("scoreChange", 0),
            "kill_points": get("scoreChangeIfKilled", 0),
            "chance": _chance(get("prob", 1)),
            "timer": max(get("timer", 0), rule.second in (TIME, DELAYED)),
            "repeating": get("repeating", False),
            "offset": int(get("offset", 0) * self.block),
            "stype": self._type(get("stype")),
            "stypes": self._group(stypes),
            "other_stype": self._type(_either(given, "stypeTo stype_other estype", None)),
            "resource": self._type(_either(given, "resource heldResource", None)),
            "counted": self._type(get("stypeCount")),
            "value": _either(given, "value spend", 0),
            "speed": get("value", 0),
            "limit": get("limit", 0),
            "least": get("geq", 0),
            "most": get("leq", r.ANY),
            "kills": _either(given, "killSecond killResource", False),
            "orients": _either(given, "forceOrientation takeOrientation orient", False),
            "aligns": get("align", False),
            "pixel_perfect": get("pixelPerfect", False),
            "from_last": get("stepBack", False),
            **effect.fields(given),
        }

    def _ending(self, ending: str, given: dict[str, Any]) -> dict[str, Any]:
        names = [name for key, name in given.items() if key.startswith("stype") and name]
        least, most = ENDINGS[ending].span(given)
        return {
            "counted": self._group(member for name in names for member in self.game.family(name)),
            "result": WIN if given["win"] else LOSS,
            "by_score": given["count_score"],
            "least": least,
            "most": most,
            "variety": given.get("subTypesNum", r.NONE),
        }


def _with_delayed(rule: Rule) -> list[Rule]:
    """As in GVGAI, a timer scores both when it is set and when it goes off."""
    delayed = rule.effect == "addTimer"
    return [rule, rule._replace(second=DELAYED, effect=rule.given["ftype"])] if delayed else [rule]


def _either(given: dict[str, Any], keys: str, default: Any) -> Any:
    """No class or effect takes more than one of these parameters."""
    return next((given[key] for key in keys.split() if given.get(key) is not None), default)


def _chance(probability: float) -> int:
    return round(min(probability, 1) * r.CERTAIN)


def _fill(record: np.void, fields: dict[str, Any]) -> None:
    for name, value in fields.items():
        record[name] = value
