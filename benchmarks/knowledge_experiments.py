"""Experiments on a game's sprites, in the engine that reads its description. `knowledge_judge.py` runs them.

Each is made on a small field of its own, where the sprites other than the avatar are held still.
"""

from copy import copy
from functools import cache, lru_cache

from learning.yolo.observation import STEP_X, STEP_Y, holding

WAYS = ("LEFT", "RIGHT", "UP", "DOWN")
EDGE = "the edge"
STILL = ("Immovable", "Resource", "Portal", "Door", "Passive")
SIDE, MIDDLE = 7, 3
NO_LIMIT = 1000


class Experiments:
    def __init__(self, level):
        self.game, self.names, self.start = level.game, level.legend.names, level.start().observation
        self.avatar, self._block = self.names[self.start.avatar_type], level.block
        self._level, self.ways = lru_cache(16)(self._build), cache(self._ways)
        parts = (*self.game.rules, *self.game.sprites.values())
        named = {part.given.get(key) for part in parts for key in ("resource", "ammo")} - {"wall"}
        self.limits = {
            name: sprite.given.get("limit") or 2
            for name, sprite in self.game.sprites.items()
            if self.game.is_leaf(name) and (sprite.sprite_class == "Resource" or name in named)
        }
        self.health_limit = self.game.sprites[self.avatar].given["limitHealthPoints"]

    def _build(self, cells, alive=(), period=None):
        """A level from (x, y, name), in which only the `alive` types act by themselves.

        The only timers left are those that repeat with the `period`.
        """
        game = copy(self.game)
        game.square_size, game.endings, game.faults, game.mapping = self._block, [], {}, {".": []}
        game.rules = [
            rule
            for rule in game.rules
            if rule.second != "TIME" or (rule.given["repeating"] and max(rule.given["timer"], 1) == period)
        ]
        game.sprites = {}
        for (name, sprite), category in zip(self.game.sprites.items(), game.legend.categories, strict=True):
            sprite = sprite._replace(given=sprite.given | {"hidden": False})
            if category not in ("avatar", None) and name not in alive:
                still = sprite.sprite_class if sprite.sprite_class in STILL else "Passive"
                sprite = sprite._replace(
                    sprite_class=still, given=sprite.given | {"speed": 0, "timeToLive": -1, "cooldown": 1}
                )
            game.sprites[name] = sprite
        rows = [["."] * SIDE for _ in range(SIDE)]
        for x, y, name in cells:
            rows[y][x] = chr(0x100 + SIDE * y + x)
            game.mapping.setdefault(rows[y][x], []).append(name)
        return game.level("\n".join(map("".join, rows)))

    def holdings(self):
        """No resources, all at their limits, and a range of each one and of health."""
        health = self.start.health
        yield health, {}
        yield health, dict(self.limits)
        for name, limit in self.limits.items():
            for amount in {*range(1, min(limit, 20) + 1), limit}:
                yield health, {name: amount}
        most = (
            max(health, self.health_limit) if self.health_limit < NO_LIMIT else 2 * health + 2 * bool(health)
        )
        for amount in {*range(1, min(most, 25) + 1), health // 2} - {0}:
            yield amount, {}

    def _ways(self, avatar):
        """Those in which a type of avatar goes when it is told to. One that slides has only one."""

        def goes(way):
            before, after, _ = self.press([[avatar]], way, (self.start.health, {}))
            (x, y), (later_x, later_y) = before.position, after.position
            return (later_x - x) * STEP_X[way] + (later_y - y) * STEP_Y[way] > 0

        return [way for way in range(len(WAYS)) if goes(way)]

    def press(self, chain, way, held):
        """Set the avatar and then other cells' types in a row, and step along it.

        Return the observations before and after the step, and whether it was blocked.
        """
        dx, dy = int(STEP_X[way]), int(STEP_Y[way])
        edge = next((at for at, names in enumerate(chain) if EDGE in names), None)
        first = -1 if edge is None else MIDDLE + 1 - edge
        cells = [
            (MIDDLE + (first + at) * dx, MIDDLE + (first + at) * dy, name)
            for at, names in enumerate(chain[:edge])
            for name in names
        ]
        sprites = (self.game.sprites[name] for _, _, name in cells)
        exits = {sprite.given["stype"] for sprite in sprites if sprite.sprite_class == "Portal"} - {None}
        state = self._level((*cells, *((0, 0, name) for name in exits))).start(held=holding(*held))
        start, watched = state.observation, [name for names in chain[1:] for name in names]
        # It may have to turn first, or wait out its cooldown.
        for _ in range(max(self.game.sprites[chain[0][0]].given["cooldown"], 1) + 1):
            before, after = state.observation, state.advance(WAYS[way])
            if after.position != start.position or self.changes(before, after, *watched):
                break
        return before, after, after.position == start.position

    def alone(self, avatar, held, company, period):
        """A state with the `company` out of the avatar's reach."""
        cells = (MIDDLE, MIDDLE, avatar), *((0, 0, name) for name in company)
        return self._level(cells, (), period).start(held=holding(*held))

    def together(self, *names, alive=()):
        """A state with these types in one cell, out of the avatar's reach."""
        return self._level(
            ((0, SIDE - 1, self.avatar), *((MIDDLE, MIDDLE, name) for name in names)), alive
        ).start()

    def sprites(self, observation, name):
        """The place of each sprite of a type, by id."""
        rows = observation.sprites[["id", "kind", "x", "y"]][1:].tolist()
        return {id_: (x, y) for id_, kind, x, y in rows if self.names[kind] == name}

    def changes(self, before, after, *watched):
        """What happened to the avatar and the `watched` types, in the words of a stated result."""
        parts = {f"score {after.score - before.score:+g}"} - {"score +0"}
        if after.alive:
            was, now = ({"health": one.health, **one.inventory} for one in (before, after))
            gains = {name: now.get(name, 0) - was.get(name, 0) for name in {*was, *now}}
            parts |= {f"{name} {gain:+}" for name, gain in gains.items() if gain}
            if after.avatar_type != before.avatar_type:
                parts.add(f"turns into {self.names[after.avatar_type]}")
        else:
            parts.add("dies")
        gone = (name for name in watched if self.sprites(before, name).keys() - self.sprites(after, name))
        return parts | {f"{name} vanishes" for name in gone}
