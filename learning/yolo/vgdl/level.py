"""A game set on a layout, and the states of its play."""

from __future__ import annotations

import re
from functools import lru_cache

import numpy as np

from battlebayes.support.errors import InputError, whole_number
from learning.yolo.observation import SPRITE as SEEN_SPRITE
from learning.yolo.observation import Action, Facts, Held, Observation, action_code, holding
from learning.yolo.vgdl.description import EDGE, NAMING, TIME, Description, listed
from learning.yolo.vgdl.records import HOLDING, MAX_SIDE, MAX_SPRITES
from learning.yolo.vgdl.tables import Tables
from learning.yolo.vgdl.tick import NO_ACTION, Snapshot, advance

SCREEN = 800
MAX_SEED = 2**63 - 1


class Level:
    """A game on one layout, from `Game.level` or `Game.load_level`. `block` is a cell's side in pixels."""

    def __init__(self, game: Description, layout: str, source: str) -> None:
        self.game, self.legend = game, game.legend
        numbered = re.search(r"_lvl([0-9]{1,6})(\.\w+)?$", source, re.IGNORECASE)
        self.number = int(numbered[1]) if numbered else None
        """The N of a file named GAME_lvlN.txt."""
        placed = self._read(layout, source)
        self.block = game.square_size or max(SCREEN // max(self.width, self.height), 2)
        tables = Tables(game, self.block, self.width, self.height)
        self._worlds = tables.worlds
        self._held = lru_cache(maxsize=4096)(self._unpack_held)
        for name, x, y in placed:
            if name in game.obstacles and not game.sprites[name].given["hidden"]:
                self._worlds[0]["obstacles"][y * self.width + x] = True
        self._start = self._sprites(placed, tables.number, source), tables.timers, len(placed)

    def start(self, seed: int = 0, held: Held | None = None) -> State:
        """The first state. `held` gives the avatar another health and other resources."""
        state = State.__new__(State)
        state.level, state.seed = self, whole_number("seed", seed, 0, MAX_SEED)
        sprites, timers, next_id = self._start
        holdings = []
        if held:
            sprites = sprites.copy()
            avatar = sprites[0]
            avatar["health"], avatar["holds"] = held[0], True
            holdings = [(avatar["id"], self.legend.position(name), amount) for name, amount in held[1]]
        snapshot = sprites, np.array(holdings, HOLDING), timers, 0, next_id, 0
        state._enter(*advance(self._worlds, snapshot, np.zeros(0, SEEN_SPRITE), NO_ACTION, 0))
        return state

    def _sprites(self, placed: list[tuple[str, int, int]], number: dict[str, int], source: str) -> np.ndarray:
        """The sprites of the first state, with the avatar first. Of a singleton, only the first is made."""
        kinds, members = self._worlds[0]["kinds"], self._worlds[0]["members"]
        rivals = [members[start:stop].tolist() for start, stop in kinds["rivals"][: len(number)].tolist()]
        idle, present, rows = self._idle_types(), set[int](), []
        for id_, (name, x, y) in enumerate(placed):
            if name not in idle and present.isdisjoint(rivals[number[name]]):
                present.add(number[name])
                rows.append((id_, number[name], x * self.block, y * self.block))
        if len(rows) > MAX_SPRITES:
            raise InputError(f"{source}: a level may have {MAX_SPRITES:,} sprites")
        is_avatar = (kinds["actions"] > 0).tolist()
        if (avatars := sum(is_avatar[number[name]] for name, _, _ in placed)) != 1:
            raise InputError(f"{source}: a level needs one avatar, and this has {avatars}")
        if not any(is_avatar[kind] for kind in present):
            raise InputError(f"{source}: another sprite of the same singleton leaves no room for the avatar")
        ids, types, xs, ys = np.array(sorted(rows, key=lambda row: not is_avatar[row[1]])).T
        sprites = kinds["template"][types]
        sprites["id"], sprites["x"], sprites["y"] = ids, xs, ys
        return sprites

    def _read(self, layout: str, source: str) -> list[tuple[str, int, int]]:
        texts = layout.split("\n")
        # Spaces that end a line are strays, unless the level has others, as empty cells.
        strays = "\r\t" if any(" " in text.rstrip() for text in texts) else "\r\t "
        lines = [(number, text.rstrip(strays)) for number, text in enumerate(texts, start=1)]
        filled = [at for at, (_, line) in enumerate(lines) if line]
        if not layout.strip():
            raise InputError(f"{source}: the level is empty")
        lines = lines[filled[0] : filled[-1] + 1]
        # As in GVGAI, empty cells that end a line widen the field only on the first.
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
        parts = [rule.given for rule in game.rules] + [sprite.given for sprite in game.sprites.values()]
        parts += [given for _, given in game.endings]
        named = {name for given in parts for key in NAMING for name in listed(given.get(key))}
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

    def _unpack_held(self, holdings: bytes, avatar: int, health: int) -> Held:
        rows = np.frombuffer(holdings, HOLDING).tolist()
        return holding(
            health, {self.legend.names[kind]: amount for owner, kind, amount in rows if owner == avatar}
        )


class State:
    """A moment of play. The same seed and actions always give the same states."""

    __slots__ = ("_snapshot", "level", "observation", "seed")
    level: Level
    seed: int
    observation: Observation

    def _enter(
        self, snapshot: Snapshot, seen: np.ndarray, facts: tuple[int, ...], avatar: int, health: int
    ) -> None:
        _, holdings, _, _, _, score = self._snapshot = snapshot
        held = self.level._held(holdings.tobytes(), avatar, health)
        self.observation = Observation(seen, Facts._make(facts), held, score)

    def copy(self, seed: int | None = None) -> State:
        """With a new seed, chance takes another course. Arrays are shared: advancing makes new ones."""
        state = State.__new__(State)
        state._snapshot, state.observation = self._snapshot, self.observation
        state.level, state.seed = self.level, self.seed if seed is None else seed & MAX_SEED
        return state

    def advance(self, action: Action) -> Observation:
        """Play one tick. An action that the avatar lacks does nothing."""
        if self.observation.facts.outcome:
            raise InputError("the game is over")
        seen = self.observation.sprites
        self._enter(*advance(self.level._worlds, self._snapshot, seen, action_code(action), self.seed))
        return self.observation
