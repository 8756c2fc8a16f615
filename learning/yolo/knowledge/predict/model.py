"""The rulebook laid out as tables for the kernels, and the predictions made from them."""

from __future__ import annotations

import zlib
from functools import lru_cache

import numpy as np

from battlebayes.belief.rates import rate
from battlebayes.support.errors import InputError
from learning.yolo.knowledge.learn.credit import SLIPS
from learning.yolo.knowledge.learn.effects import BLOCKS, NOTHING, OLD_AGE, Chances, Effect, Stage, gained
from learning.yolo.knowledge.learn.motion import MAX_CYCLE, UNKNOWN_GAIT
from learning.yolo.knowledge.learn.priors import GUESS_STRENGTH
from learning.yolo.knowledge.learn.rulebook import Rulebook
from learning.yolo.knowledge.observe.evidence import Evidence
from learning.yolo.knowledge.observe.tallies import BEARINGS, CONTEXTS
from learning.yolo.knowledge.predict.next_state import MAX_EFFECTS, Foreseen, digest, foresee
from learning.yolo.knowledge.predict.risks import RISK, STAND, assess
from learning.yolo.knowledge.predict.tables import ACCOMPANIED, BUMPED, CONTACT, FATE, TOUCHED, Laws
from learning.yolo.knowledge.predict.weapon import Weapon
from learning.yolo.observation import NIL, USE, WIN, Facts, Held, Legend, Observation, Row

UNFORESEEN_DEATHS, SAFE_STEPS = 0.001, 100
"""The probability of a death with no cause in sight, before any steps, and how many steps that is worth."""
_NO_KILLERS = np.zeros(0)


class Model(Rulebook):
    def __init__(self, legend: Legend, evidence: Evidence) -> None:
        super().__init__(legend, evidence)
        self._rates = np.zeros((self.edge, MAX_CYCLE, CONTEXTS, BEARINGS), dtype=np.float32)
        for kind in range(self.edge):
            gait = self.gaits.get(kind, UNKNOWN_GAIT)
            self._rates[kind, : gait.cycle] = gait.rates
        self.fates = self._lay_out_fates()
        self._numbers: dict[Effect, int] = {}
        self._effects: list[Effect] = []
        self._first_contacts: dict[tuple[int, bool], tuple[np.ndarray, list[int]]] = {}
        self._killers, self._met = np.zeros(self.edge + 1), np.zeros(MAX_EFFECTS, dtype=np.int64)
        self._risks = np.zeros(STAND, RISK)
        self._counts = np.zeros((2, self.edge), dtype=np.uint8)
        self._hashed = {True: np.ones(self.edge, dtype=bool), False: ~self.npcs}
        ticking = (rule for (stage, _, _), rule in self.rules.items() if stage == Stage.TIME)
        self._clocked = bool(self.collisions.timers) or any(
            line.effect != NOTHING for rule in ticking for line in rule.lines
        )
        self.laws = lru_cache(maxsize=1024)(self._laws)
        self.weapons = {avatar: Weapon(self, self.fates, avatar) for avatar in self.shots}

    def _lay_out_fates(self) -> np.ndarray:
        fates = np.zeros((self.edge + 1, self.edge + 1), FATE)
        fates["leaves"] = -1
        tried = {
            key[1:]: rule.totals[BLOCKS] / rule.totals.total()
            for key, rule in self.rules.items()
            if key[0] == Stage.BLOCK and key[1] not in self.avatars
        }
        # A game in which most things stop a box has more such things.
        usual = np.array([traits.stops for traits in self.priors.traits])
        fates["stops"] = rate(sum(tried.values()), len(tried), usual, GUESS_STRENGTH)
        for pair, share in tried.items():
            fates["stops"][pair] = min(max(share, SLIPS / 2), 1 - SLIPS / 2)
        for kind, (_, behind) in self.jams.items():
            fates["stops"][kind, list(behind)] = 1 - SLIPS
        for pair in self.collisions.removals.counts:
            if pair[1] != OLD_AGE:
                fate = fates[pair]
                fate["vanishes"] = self.collisions.removals.rate(pair)
                fate["points"] = self.collisions.points.get(pair, 0)
                fate["leaves"] = self.remains.get(pair, [-1])[0]
        return fates

    def _laws(self, avatar: int, held: Held) -> Laws:
        """Only the contacts that have several effects, or that hurt, depend on what is held."""
        if not 0 <= avatar < self.edge:
            raise self._foreign()
        # A kind never touched may be guessed to wound, and so to kill at the last point of health.
        if (key := (avatar, held[0] == 1)) not in self._first_contacts:
            table, kinds = np.zeros(self.edge + 1, CONTACT), range(self.edge + 1)
            for kind in kinds:
                self._fill_contact(table[kind], avatar, kind, held)
            rules = ((kind, self.rule(stage, avatar, kind)) for kind in kinds for stage in list(Stage)[:3])
            self._first_contacts[key] = (
                table,
                sorted({kind for kind, rule in rules if rule and (len(rule.effects) > 1 or rule.hurts)}),
            )
        first, varying = self._first_contacts[key]
        table = first.copy()
        for kind in varying:
            self._fill_contact(table[kind], avatar, kind, held)
        for kind in varying:
            if (touch := self.rule(Stage.TOUCH, avatar, kind)) and len(touch.companions) > 1:
                table["stands_for"][touch.companions] = touch.companions[0]
        for brood in self.broods:
            spawner, kills = table[brood.spawner], brood.rate * table["kills"][brood.kind, TOUCHED, NIL]
            # A spawner may shelter from its own brood, so fewer deaths there than expected lower the risk.
            lived, died = (self.collisions.touches[brood.spawner, fatal] for fatal in (False, True))
            kills *= min(rate(died, (lived + died) * kills / brood.period, base=1, strength=2), 1)
            spawner["brood_kills"] = min(spawner["brood_kills"] + kills, 1)
            spawner["brood_period"] = brood.period
        table["brood_kills"][-1] = rate(
            self.collisions.unexplained_deaths, self.steps, UNFORESEEN_DEATHS, SAFE_STEPS
        )
        table["solid"] = table["blocks"].any(axis=1)
        acts = table["solid"] | table["acts"].any(axis=(1, 2)) | (table["brood_kills"] > 0)
        table["matters"] = acts | (table["stands_for"][:, None] == table["companion"]).any(axis=1)
        return Laws(self._kinds, self._pairs, self._rates, self.fates, table)

    def _fill_contact(self, contact: Row, avatar: int, kind: int, held: Held) -> None:
        touch, gait = self.rule(Stage.TOUCH, avatar, kind), self.gaits.get(kind)
        companion = next(iter(touch.companions if touch else ()), -1)
        if gait:
            contact["cycle"], contact["random"], contact["heeds"] = gait.cycle, gait.random, gait.heeds
        contact["lifetime"], contact["brood_period"] = self.lifetimes.get(kind, 0), 1
        contact["companion"], contact["stands_for"] = companion, kind
        contact["pushable"] = kind in self.jams or self.likeliest(Stage.TOUCH, avatar, kind, held).pushes
        solid = 1 - self.jams[kind].pushable if kind in self.jams else 1
        for at, side in self._sides(Stage.BLOCK, avatar, kind):
            contact["blocks"][at] = solid * self.chances(Stage.BLOCK, avatar, kind, held, False, side).get(
                BLOCKS, 0
            )
        for manner in (TOUCHED, BUMPED, ACCOMPANIED):
            stage = Stage.BUMP if manner == BUMPED else Stage.TOUCH
            accompanied = manner == ACCOMPANIED and companion >= 0
            for at, side in self._sides(stage, avatar, kind):
                self._fill_effect(
                    contact, (manner, at), self.chances(stage, avatar, kind, held, accompanied, side)
                )

    def _sides(self, stage: int, avatar: int, kind: int) -> list[tuple[int | slice, int]]:
        """Each place in a contact's row, and the side that it is for."""
        rule = self.rule(stage, avatar, kind)
        return [(side, side) for side in range(NIL + 1)] if rule and rule.sided else [(slice(None), NIL)]

    def _fill_effect(self, contact: Row, at: tuple[int, int | slice], chances: Chances) -> None:
        effect = max(chances, key=chances.__getitem__)
        if self._numbers.setdefault(effect, len(self._effects)) == len(self._effects):
            self._effects.append(effect)
        contact["effect"][at] = self._numbers[effect]
        contact["kills"][at] = sum(chance for one, chance in chances.items() if one.dies)
        contact["acts"][at] = sum(chance for one, chance in chances.items() if one != NOTHING)
        for name in ("dies", "removes", "carries", "exit"):
            contact[name][at] = getattr(effect, name)

    def _foreign(self) -> InputError:
        return InputError(f"the observation has types that {self.legend.game} does not")

    def step_onto(self, contact: Row) -> Effect:
        """The likeliest effect, with `blocks` set if the step is likely blocked.

        Where the side matters, it is that of the most hopeful one.
        """
        sides = zip(contact["blocks"].tolist(), *contact["effect"][[TOUCHED, BUMPED]].tolist(), strict=True)
        effects = [
            self._effects[bump]._replace(blocks=True) if blocks > 0.5 else self._effects[touch]
            for blocks, touch, bump in dict.fromkeys(list(sides)[:NIL])
        ]
        return max(
            effects, key=lambda one: (one.wins or not one.dies, one not in (NOTHING, BLOCKS), not one.blocks)
        )

    def stop_chance(self, box: int, behind: int) -> float:
        return self.fates["stops"].item(box, behind)

    def sinks(self, box: int) -> np.ndarray:
        """The kinds that remove a box, or that it removes."""
        return np.maximum(self.fates["vanishes"][box], self.fates["vanishes"][:, box])[:-1] > 0.5

    def risks(
        self, state: Observation, actions: tuple[int, int] = (0, STAND), laws: Laws | None = None
    ) -> np.ndarray:
        """A `RISK` for each action, of which a range is filled in."""
        risks, laws = np.empty(STAND, RISK), laws or self.laws(state.avatar_type, state.held)
        if not assess(state.sprites, state.facts, laws, (0, 0), actions, risks, self._killers):
            raise self._foreign()
        for chances in self._timed(state) if self._clocked else ():
            fatal = sum(chance for effect, chance in chances.items() if effect.dies)
            for name in ("death", "sure_death"):
                risks[name][slice(*actions)] += (1 - risks[name][slice(*actions)]) * fatal
        return risks

    def _timed(self, state: Observation) -> list[Chances]:
        """The effects of each tick, and of the timers that are due."""
        due = (
            (Stage.TIMER, at) for at, timer in enumerate(self.collisions.timers) if timer.is_due(state.tick)
        )
        return [
            self.chances(stage, state.avatar_type, at, state.held) for stage, at in ((Stage.TIME, -1), *due)
        ]

    def risk(self, state: Observation, action: int, laws: Laws | None = None) -> Row:
        return self.risks(state, (action, action + 1), laws)[action]

    def block_chance(self, state: Observation, action: int) -> float:
        """Quicker than `risk`."""
        return self._assess(state, action, _NO_KILLERS)[0]

    def perils(self, state: Observation, action: int) -> tuple[float, ...]:
        """The first three fields of `risk`, more quickly."""
        if self._clocked:
            return self.risk(state, action).item()[:3]
        return self._assess(state, action, self._killers)[:3]

    def _assess(self, state: Observation, action: int, killers: np.ndarray) -> tuple[float, ...]:
        laws = self.laws(state.avatar_type, state.held)
        if not assess(state.sprites, state.facts, laws, (0, 0), (action, action + 1), self._risks, killers):
            raise self._foreign()
        return tuple(self._risks.item(action))

    def killers(self, state: Observation, x: float, y: float) -> list[float]:
        """Each kind's probability of killing an avatar at a cell. The edge's is of an unseen cause."""
        size, laws = state.facts.cell_size, self.laws(state.avatar_type, state.held)
        place, risks = (round(x * size), round(y * size)), np.empty(STAND + 1, RISK)
        if not assess(state.sprites, state.facts, laws, place, (STAND, STAND + 1), risks, self._killers):
            raise self._foreign()
        return self._killers.tolist()

    def use_effect(self, state: Observation) -> Effect:
        shot = self.shots.get(state.avatar_type, -1)
        if shot < 0:
            return NOTHING
        return self.likeliest(Stage.USE, state.avatar_type, -1, state.held, shot in state.kinds)

    def predict(self, state: Observation, action: int) -> Observation:
        return self.foresee(state, action)[0]

    def foresee(self, state: Observation, action: int, laws: Laws | None = None) -> tuple[Observation, float]:
        """The likeliest next state, and the greatest novelty that `laws` give to anything met on the way."""
        avatar, facts = state.avatar_type, state.facts
        use = self.use_effect(state) if action == USE else NOTHING
        held = gained(state.held, use.gains) if use.gains else state.held
        laws = laws or self.laws(avatar, held)
        seen = Foreseen._make(foresee(state.sprites, facts, laws, action, use.fires, self._met, self._counts))
        if not len(seen.sprites):
            raise self._foreign()
        points, alive, won = seen.points + use.score, seen.alive and state.alive, False
        met = (self._effects[number] for number in self._met[: seen.effects].tolist())
        timed = [max(one, key=one.__getitem__) for one in self._timed(state)] if self._clocked else ()
        for effect in (*timed, *met):
            if effect != NOTHING:
                points, alive, won = points + effect.score, alive and not effect.dies, won or effect.wins
                held = gained(held, effect.gains) if effect.gains else held
                if effect.becomes >= 0:
                    seen.sprites["kind"][0] = avatar if effect.dies else effect.becomes
                    self._counts[1, avatar], self._counts[1, effect.becomes] = 0, 1
        counts, tick = self._counts.tobytes(), facts.tick + 1
        outcome = WIN if won else self.endings.predict(counts[: self.edge], counts[self.edge :], alive, tick)
        later = Facts(tick, *facts[1:4], seen.facing_x, seen.facing_y, int(alive), outcome)
        return Observation(seen.sprites, later, held, state.score + points), seen.novelty

    def hash(self, state: Observation, npcs: bool) -> int:
        return digest(state.sprites, self._hashed[npcs]) ^ _text_hash(state.held, state.facing, state.alive)


@lru_cache(maxsize=4096)
def _text_hash(*parts: object) -> int:
    """Python's own hash of text differs from one process to the next."""
    return zlib.crc32(repr(parts).encode()) << 16
