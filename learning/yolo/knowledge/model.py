"""The lessons laid out as tables for the kernels, and the predictions made from them."""

from __future__ import annotations

import zlib
from functools import lru_cache

import numpy as np

from battlebayes.support.errors import InputError
from learning.yolo.knowledge import tables as m
from learning.yolo.knowledge import tallies as t
from learning.yolo.knowledge.chances import AT_CELL, OFF_FIELD, assess
from learning.yolo.knowledge.collisions import BLOCK, BUMP, OLD_AGE, TOUCH, USING, WAITING
from learning.yolo.knowledge.evidence import Evidence
from learning.yolo.knowledge.foresight import MAX_EFFECTS, digest, foresee
from learning.yolo.knowledge.lessons import Lessons
from learning.yolo.knowledge.motion import MAX_CYCLE, UNKNOWN_GAIT
from learning.yolo.knowledge.pair_rule import BLOCKS, NOTHING, Effect, gained
from learning.yolo.knowledge.weapon import Weapon
from learning.yolo.observation import (
    ALIVE,
    COLUMNS,
    OUTCOME,
    TYPE,
    USE,
    WIN,
    Held,
    Legend,
    Observation,
    X,
    Y,
    remember,
)


class Model(Lessons):
    def __init__(self, legend: Legend, evidence: Evidence) -> None:
        super().__init__(legend, evidence)
        self.rates = np.zeros((self.edge, MAX_CYCLE, t.CONTEXTS, t.BEARINGS), dtype=np.float32)
        for kind in range(self.edge):
            gait = self.gaits.get(kind, UNKNOWN_GAIT)
            self.rates[kind, : gait.cycle] = gait.rates
        self.fates = self._fates()
        self._tables = self.kinds, self.pairs, self.rates, self.fates
        self.effects: list[Effect] = []
        """Numbered as they are put in tables."""
        self.contacts = lru_cache(maxsize=4096)(self._contacts)
        self._plain_contacts: dict[int, tuple[np.ndarray, list[int]]] = {}
        self.killers = np.zeros(self.edge + 1)
        self.npcs = self.moving & ~np.isin(np.arange(self.edge), list(self.shots.values()))
        self._hashed = {True: np.ones(self.edge, dtype=bool), False: ~self.npcs}
        self.weapons = {avatar: Weapon(self, avatar, shot) for avatar, shot in self.shots.items()}

    def _fates(self) -> np.ndarray:
        fates = np.zeros((self.edge + 1, self.edge + 1, m.FATE_COLUMNS))
        fates[..., m.STOPS] = 0.6  # Most things stop a box.
        for (stage, kind, other), rule in self.rules.items():
            if stage == BLOCK and kind not in self.avatars:
                fates[kind, other, m.STOPS] = (rule.totals[BLOCKS] + 0.006) / (rule.totals.total() + 0.01)
        for pair in self.collisions.removals:
            if pair[1] != OLD_AGE:
                fates[*pair, m.VANISHES] = self.collisions.removal_rate(*pair)
                fates[*pair, m.POINTS] = self.collisions.points.get(pair, 0)
        for kind in np.flatnonzero(self.kinds[:, t.BORN]).tolist():
            for pair in self.replaced(kind) if kind not in self.shots.values() else ():
                fates[*pair, m.LEAVES] = kind + 1
        return fates

    def _contacts(self, avatar: int, held: Held) -> np.ndarray:
        """Only the rows of types with several effects depend on what is held."""
        if avatar not in self._plain_contacts:
            if not 0 <= avatar < self.edge:
                raise self._foreign()
            table = np.array([self._row(avatar, kind, held) for kind in range(self.edge + 1)])
            rules = [
                (kind, self.rule(stage, avatar, kind))
                for kind in range(self.edge + 1)
                for stage in (BLOCK, TOUCH, BUMP)
            ]
            self._plain_contacts[avatar] = (
                table,
                sorted({kind for kind, rule in rules if rule and len(rule.effects) > 1}),
            )
        table, varying = self._plain_contacts[avatar]
        table = table.copy()
        for kind in varying:
            table[kind] = self._row(avatar, kind, held)
        for kind in varying:
            if (touch := self.rule(TOUCH, avatar, kind)) and len(touch.companions) > 1:
                table[touch.companions, m.STANDS_FOR] = touch.companions[0]
        for brood in self.broods:
            table[brood.spawner, m.BROOD_KILLS] += brood.rate * table[brood.kind, m.TOUCHED + m.KILLS]
            table[brood.spawner, m.BROOD_PERIOD] = brood.period
        table[:, m.BROOD_KILLS] = table[:, m.BROOD_KILLS].clip(0, 1)
        table[-1, m.BROOD_KILLS] = (self.collisions.unexplained_deaths + 0.5) / (self.steps + 100)
        acts = table[
            :, [m.BLOCKS, m.TOUCHED + m.ACTS, m.BUMPED + m.ACTS, m.ACCOMPANIED + m.ACTS, m.BROOD_KILLS]
        ]
        table[:, m.MATTERS] = acts.any(axis=1) | np.isin(table[:, m.STANDS_FOR], table[:, m.COMPANION])
        return table

    def _row(self, avatar: int, kind: int, held: Held) -> list[float]:
        touch, gait = self.rule(TOUCH, avatar, kind), self.gaits.get(kind)
        row = [0.0] * m.TRAITS
        row[m.BLOCKS] = self.chances(BLOCK, avatar, kind, held).get(BLOCKS, 0)
        row[m.PUSHABLE] = self.likeliest(TOUCH, avatar, kind, held).pushes
        row[m.COMPANION], row[m.STANDS_FOR] = next(iter(touch.companions if touch else ()), -1), kind
        row[m.CYCLE], row[m.RANDOM] = (gait.cycle, gait.random) if gait else (0, False)
        row[m.LIFETIME], row[m.BROOD_PERIOD] = self.lifetimes.get(kind, 0), 1
        for stage, accompanied in ((TOUCH, False), (BUMP, False), (TOUCH, row[m.COMPANION] >= 0)):
            chances, effect = (
                self.chances(stage, avatar, kind, held, accompanied),
                self.likeliest(stage, avatar, kind, held, accompanied),
            )
            if effect not in self.effects:
                self.effects.append(effect)
            kills = sum(chance for one, chance in chances.items() if one.dies)
            acts = sum(chance for one, chance in chances.items() if one != NOTHING)
            row += [
                kills,
                acts,
                effect.dies,
                effect.removes,
                effect.carries,
                effect.exit,
                self.effects.index(effect),
            ]
        return row

    def _foreign(self) -> InputError:
        return InputError(f"the observation has types that {self.legend.game} does not")

    def assess(
        self,
        state: Observation,
        first: int,
        last: int,
        place: tuple[int, int] | None = None,
        contacts: np.ndarray | None = None,
    ) -> np.ndarray:
        """Rows `first` to `last` of the table that `chances` describes. It leaves `killers` filled."""
        sprites, result = state.sprites, np.empty((AT_CELL + 1, OFF_FIELD + 1))
        x, y = place or (sprites.item(0, X), sprites.item(0, Y))
        contacts = self.contacts(state.avatar_type, state.held) if contacts is None else contacts
        if not assess(sprites, state.facts, *self._tables, contacts, x, y, first, last, result, self.killers):
            raise self._foreign()
        return result

    def use_effect(self, state: Observation) -> Effect:
        avatar = state.avatar_type
        shot = self.shots.get(avatar, -1)
        return (
            self.likeliest(USING, avatar, -1, state.held, shot in state.sprites[:, TYPE])
            if shot >= 0
            else NOTHING
        )

    def predict(self, state: Observation, action: int) -> Observation:
        avatar, held = state.avatar_type, state.held
        use = self.use_effect(state) if action == USE else NOTHING
        held = gained(held, use.gains) if use.gains else held
        sprites = np.zeros((len(state.sprites) + 1, COLUMNS), dtype=np.int32)
        facts, numbers = state.facts.copy(), np.empty(MAX_EFFECTS, dtype=np.int64)
        census = np.empty((2, self.edge), dtype=np.uint8)
        size, listed, alive, points = foresee(
            state.sprites,
            state.facts,
            *self._tables,
            self.contacts(avatar, held),
            action,
            use.fires,
            sprites,
            facts,
            numbers,
            census,
        )
        if not size:
            raise self._foreign()
        sprites = sprites[:size]
        points, won = points + use.score, False
        for effect in (
            self.likeliest(WAITING, avatar, -1, held),
            *(self.effects[at] for at in numbers[:listed].tolist()),
        ):
            if effect is not NOTHING:
                points += effect.score
                alive, won = alive and not effect.dies, won or effect.wins
                held = gained(held, effect.gains) if effect.gains else held
                if effect.becomes >= 0:
                    sprites[0, TYPE] = effect.becomes
                    census[1, avatar], census[1, effect.becomes] = 0, alive
        facts[ALIVE] = alive = alive and state.alive
        counts = census.tobytes()
        facts[OUTCOME] = (
            WIN
            if won
            else self.endings.predict(counts[: self.edge], counts[self.edge :], alive, state.tick + 1)
        )
        remember(state.sprites, sprites, facts)
        return Observation(sprites, facts, held, state.score + points)

    def hash(self, state: Observation, npcs: bool) -> int:
        return (
            digest(state.sprites, state.facts, self._hashed[npcs])
            ^ _held_hash(state.held)
            ^ state.facts.item(ALIVE)
        )


@lru_cache(maxsize=4096)
def _held_hash(held: Held) -> int:
    """Python's own hash of text differs from one process to the next."""
    return zlib.crc32(repr(held).encode()) << 16
