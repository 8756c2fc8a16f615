"""A game set on a layout, as arrays; and the states of its play."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

import numpy as np

from battlebayes.support.errors import InputError, whole_number
from learning.yolo.observation import (
    LOSS,
    SPRITE,
    WIN,
    Action,
    Facts,
    Held,
    Observation,
    action_code,
    holding,
)
from learning.yolo.vgdl import endings as e
from learning.yolo.vgdl import world as w
from learning.yolo.vgdl.classes import BEHAVIOURS, CLASSES, chase, drift
from learning.yolo.vgdl.description import EDGE, TIME, Description, Rule
from learning.yolo.vgdl.effects import EFFECTS
from learning.yolo.vgdl.tick import OTHERS, advance

SCREEN = 800
MAX_SIDE = 200
MAX_SEED = 2**63 - 1
MOVING_EFFECTS = {"bounceForward", "teleportToExit", "turnAround", "wrapAround", "pullWithIt"}


class Level:
    def __init__(self, game: Description, layout: str, source: str) -> None:
        self.game, self.legend = game, game.legend
        numbered = re.search(r"_lvl([0-9]{1,6})(\.\w+)?$", source, re.IGNORECASE)
        self.number = int(numbered[1]) if numbered else None
        """The N of a file named GAME_lvlN.txt."""
        self._number = {name: at for at, name in enumerate(game.sprites)} | {EDGE: w.EDGE, TIME: w.TIME}
        self._parameters = [rule.given for rule in game.rules] + [
            sprite.given for sprite in game.sprites.values()
        ]
        placed = self._read(layout, source)
        self.block = game.square_size or max(SCREEN // max(self.width, self.height), 2)
        named = {given.get(key) for given in self._parameters for key in ("resource", "ammo")}
        self._resources = [
            name
            for name, sprite in game.sprites.items()
            if sprite.sprite_class == "Resource" or name in named
        ]
        kinds = np.array([self._kind(name) for name in game.sprites], dtype=np.int64)
        rules = np.array([self._rule(rule) for rule in game.rules], dtype=np.int64).reshape(
            -1, w.SHIELDED + 1
        )
        endings = np.array([self._ending(*ending) for ending in game.endings], dtype=np.int64)
        self._tables = (
            kinds,
            rules,
            endings.reshape(-1, e.WEIGHTS + len(kinds)),
            np.array([self._number[name] for name in game.order]),
            np.zeros((w.MAX_SPRITES, w.HEALTH + 1 + len(self._resources)), dtype=np.int32),
            np.zeros((OTHERS + 1, w.MAX_SPRITES), dtype=np.int32),
        )
        self._held = lru_cache(maxsize=4096)(self._unpack_held)

        idle = self._idle_types()
        rows = [
            (id_, self._number[name], x * self.block, y * self.block)
            for id_, (name, x, y) in enumerate(placed)
            if name not in idle
        ]
        if len(rows) > w.MAX_SPRITES:
            raise InputError(f"{source}: a level may have {w.MAX_SPRITES:,} sprites")
        if (avatars := sum(kinds[row[1], w.IS_AVATAR] for row in rows)) != 1:
            raise InputError(f"{source}: a level needs one avatar, and this has {avatars}")
        head = np.zeros(w.CENSUS + len(kinds), dtype=np.int64)
        head[[w.NEXT_ID, w.BLOCK, w.WIDTH, w.HEIGHT]] = len(placed), self.block, self.width, self.height
        self._start = advance(np.array(rows, dtype=np.int32), head, np.zeros(0, SPRITE), -1, 0, self._tables)
        if not kinds[self._start[0][0, w.TYPE], w.IS_AVATAR]:
            raise InputError(f"{source}: another sprite of the same singleton leaves no room for the avatar")

    def start(self, seed: int = 0, held: Held | None = None) -> State:
        """The first state. `held` gives the avatar another health and other resources."""
        state = State.__new__(State)
        state.level, state.seed = self, whole_number("seed", seed, 0, MAX_SEED)
        sprites = self._start[0].copy()
        if held:
            sprites[0, w.HEALTH :] = held[0], *(dict(held[1]).get(name, 0) for name in self._resources)
        state._enter(sprites, *self._start[1:])
        return state

    def _read(self, layout: str, source: str) -> list[tuple[str, int, int]]:
        lines = [(number, line.rstrip("\r\t")) for number, line in enumerate(layout.split("\n"), start=1)]
        filled = [at for at, (_, line) in enumerate(lines) if line]
        if not layout.strip():
            raise InputError(f"{source}: the level is empty")
        lines = lines[filled[0] : filled[-1] + 1]
        # Spaces are empty cells. As in GVGAI, those that end a line widen the field only on the first.
        self.width = max(len(lines[0][1]), *(len(line.rstrip()) for _, line in lines))
        self.height = len(lines)
        if max(self.width, self.height) > MAX_SIDE:
            raise InputError(f"{source}: a level may be {MAX_SIDE} cells a side")
        placed = []
        for y, (number, line) in enumerate(lines):
            if not line:
                raise InputError(f"{source}, line {number}: an empty line inside the level")
            for x, symbol in enumerate(line):
                if symbol in self.game.faults:
                    raise InputError(self.game.faults[symbol])
                names = self.game.mapping.get(symbol, [] if symbol == " " else None)
                if names is None or not all(self.game.sprites[name].sprite_class for name in names):
                    raise InputError(f"{source}, line {number}: {symbol!r} is not in the game's LevelMapping")
                placed += [(name, x, y) for name in names]
        return placed

    def _idle_types(self) -> set[str]:
        """Hidden scenery that nothing refers to, which states need not carry."""
        game = self.game
        parts = self._parameters + [given for _, given in game.endings]
        named = {
            name
            for given in parts
            for key, value in given.items()
            if key.startswith("stype") and value
            for name in value.split(",")
        }
        used = {
            member
            for name in named.union(*(rule[:2] for rule in game.rules)) - {EDGE, TIME}
            for member in game.family(name)
        }
        return {
            name
            for name, sprite in game.sprites.items()
            if sprite.given["hidden"]
            and sprite.sprite_class == "Immovable"
            and name not in used
            and not sprite.given["singleton"]
        }

    def _type(self, name: str | None) -> int:
        return self._number.get(name or EDGE, -1)

    def _kind(self, name: str) -> np.ndarray:
        game = self.game
        _, sprite_class, parents, given = game.sprites[name]
        entry, get = CLASSES[sprite_class or "Immovable"], given.get
        oriented, step = given["is_oriented"] or any(given["orientation"]), int(given["speed"] * self.block)
        glides = oriented and step and not (given["is_static"] or given["only_active"] or given["stationary"])
        moved = any(rule.effect in MOVING_EFFECTS and rule.first in (name, *parents) for rule in game.rules)
        restless = entry.behaviour is not drift or glides or moved or given["timeToLive"] >= 0
        singletons = [member for member in (*parents, name) if game.sprites[member].given["singleton"]]
        columns = {
            w.BEHAVIOUR: BEHAVIOURS.index(entry.behaviour),
            w.STEP: step,
            w.COOLDOWN: max(given["cooldown"], 1),
            w.ORIENTED: oriented,
            w.GLIDES: bool(glides),
            w.STATIONARY: given["stationary"],
            w.ROTATES: given["rotateInPlace"],
            w.IS_AVATAR: bool(entry.actions),
            w.HIDDEN: given["hidden"],
            w.RESTLESS: bool(restless and game.is_leaf(name)),
            w.FIRST_X: given["orientation"][0],
            w.FIRST_Y: given["orientation"][1],
            w.FIRST_LIFE: given["timeToLive"],
            w.FIRST_HEALTH: min(given["healthPoints"], given["maxHealthPoints"] or given["healthPoints"]),
            w.HEALTH_LIMIT: given["limitHealthPoints"],
            w.SINGLETON: bool(singletons),
            w.HELD_AT: w.HEALTH + 1 + self._resources.index(name) if name in self._resources else 0,
            w.LIMIT: get("limit", 0),
            w.VALUE: get("value", 0),
            w.STYPE: self._type(get("stype")),
            w.CHANCE: _chance(get("prob", get("spreadprob", 0))),
            w.TOTAL: get("total", 0),
            w.CONS: get("cons", 0),
            w.SPAWN_X: get("spawnorientation", (0, 0))[0],
            w.SPAWN_Y: get("spawnorientation", (0, 0))[1],
            w.FLEES: get("fleeing", False),
            w.SIGHT: get("maxDistance", -1),
            w.AMMO: self._type(get("ammo")),
            w.LEAST_AMMO: max(get("minAmmo", 0), 0),
            w.AMMO_COST: get("ammoCost", 1),
        }
        row = np.zeros(w.RELATIONS + len(game.sprites), dtype=np.int64)
        row[list(columns)] = list(columns.values())
        targets = given["stype"].split(",") if entry.behaviour is chase and given["stype"] else []
        for bit, groups in ((w.INCLUDES, [name]), (w.TARGETS, targets), (w.RIVALS, singletons)):
            row[
                [w.RELATIONS + self._number[member] for group in groups for member in game.family(group)]
            ] |= bit
        return row

    def _rule(self, rule: Rule) -> list[int]:
        get = rule.given.get
        # No effect takes more than one of these.
        options = [get(key, 0) for key in ("pixelPerfect", "forceOrientation", "scoreChangeIfKilled")]
        options += [int(get("offset", 0) * self.block), list(EFFECTS).index(get("ftype", "stepBack"))]
        columns = {
            w.EFFECT: list(EFFECTS).index(rule.effect),
            w.FIRST: self._number[rule.first],
            w.SECOND: self._number[rule.second],
            w.POINTS: get("scoreChange", 0),
            w.RULE_STYPE: self._type(get("stype")),
            w.RESOURCE: self._type(get("resource")),
            w.RULE_LIMIT: get("limit", 0),
            w.RULE_VALUE: get("value", get("spend", 0)),
            w.RULE_CHANCE: _chance(get("prob", 1)),
            w.OPTION: sum(options),
            w.DUE: max(get("timer", 0), 0)
            * (get("nextExecution", -1) != -1),  # GVGAI does not use its value.
            w.TIMER: get("timer", 0) * get("repeating", False),
            w.KILLS: get("killSecond", get("killResource", False)),
        }
        return [columns.get(column, 0) for column in range(w.SHIELDED + 1)]

    def _ending(self, ending: str, given: dict[str, Any]) -> list[int]:
        counted = [
            member
            for key, name in given.items()
            if key.startswith("stype") and name
            for member in self.game.family(name)
        ]
        weights = [counted.count(name) for name in self.game.sprites]
        return [WIN if given["win"] else LOSS, *e.ENDINGS[ending].span(given), not counted, *weights]

    def _unpack_held(self, data: bytes) -> Held:
        health, *amounts = np.frombuffer(data, dtype=np.int32).tolist()
        return holding(health, dict(zip(self._resources, amounts, strict=True)))


def _chance(probability: float) -> int:
    return round(min(probability, 1) * w.CERTAIN)


class State:
    """A moment of play. The same seed and actions always give the same states."""

    __slots__ = ("_head", "_sprites", "level", "observation", "seed")
    level: Level
    seed: int
    observation: Observation

    def _enter(self, sprites: np.ndarray, head: np.ndarray, seen: np.ndarray, facts: tuple[int, ...]) -> None:
        self._sprites, self._head = sprites, head
        held = self.level._held(sprites[0, w.HEALTH :].tobytes())
        self.observation = Observation(seen, Facts._make(facts), held, head.item(w.SCORE))

    def copy(self, seed: int | None = None) -> State:
        """With a new seed, chance takes another course. Arrays are shared: advancing makes new ones."""
        state = State.__new__(State)
        state._sprites, state._head, state.observation = self._sprites, self._head, self.observation
        state.level, state.seed = self.level, self.seed if seed is None else seed & MAX_SEED
        return state

    def advance(self, action: Action) -> Observation:
        """Play one tick. An action that the avatar lacks does nothing."""
        if self._head.item(w.RESULT):
            raise InputError("the game is over")
        seen = self.observation.sprites
        self._enter(
            *advance(self._sprites, self._head, seen, action_code(action), self.seed, self.level._tables)
        )
        return self.observation
