"""Everything learned up to one moment, by type number."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from battlebayes.belief import Belief, Counts
from learning.yolo.knowledge import tallies as t
from learning.yolo.knowledge.collisions import BLOCK, BUMP, OLD_AGE, TOUCH, WAITING, Collisions
from learning.yolo.knowledge.endings import Endings
from learning.yolo.knowledge.evidence import Evidence
from learning.yolo.knowledge.motion import Gait, learn_gait
from learning.yolo.knowledge.pair_rule import BLOCKS, NOTHING, Effect, PairRule, amounts_of
from learning.yolo.observation import LOSS, NIL, WIN, Held, Legend

FIRST_GUESS = {"npc": Effect(dies=True), "resource": Effect(removes=True)}
"""For a type never touched. A category can mislead, so one real collision overrules it."""
GUESS_STRENGTH = 1.5
SUREST_GUESS = 0.8
RAREST_SPAWN, RAREST_SPREAD = 0.0005, 0.05
"""Births a tick, on a type and beside it, under which it is taken for a bystander."""
UNTRIED = Belief.uniform(["harmless", "blocks", "kills", "gives"])


class Brood(NamedTuple):
    spawner: int
    kind: int
    rate: float
    """The probability on every `period`th tick."""
    period: int
    support: int


class Lessons:
    def __init__(self, legend: Legend, evidence: Evidence) -> None:
        self.legend, self.steps, self.edge = legend, evidence.steps, len(legend.names)
        self.variety = evidence.variety
        self.kinds, self.pairs = evidence.kinds.copy(), evidence.pairs.copy()
        self.collisions = Collisions(evidence.experiences, self.kinds, self.pairs)
        self.rules = self.collisions.rules
        becoming = {effect.becomes for rule in self.rules.values() for effect in rule.totals}
        self.avatars = sorted(
            {subject for stage, subject, _ in self.rules if stage == WAITING} | becoming - {-1}
        )
        self.endings = Endings(evidence.censuses, evidence.longest, self.avatars)
        self.maxima: Counter[str] = Counter()
        for held in {held for experience in evidence.experiences for held in experience[1:3]}:
            self.maxima |= amounts_of(held)

        # A box shoved by another box has moved, but that is too rare to call it a mover.
        moves, shoves = self.kinds[:-1, t.MOVES], self.kinds[:-1, t.SHOVED]
        self.moving = (moves > shoves) & ~np.isin(np.arange(self.edge), self.avatars)
        self.gaits: dict[int, Gait] = {
            kind: learn_gait(evidence.turns[kind]) for kind in np.flatnonzero(self.moving).tolist()
        }
        self.shots = {avatar: shot for avatar in self.avatars if (shot := self._shot(avatar)) >= 0}
        self.lifetimes = {
            kind: self.kinds.item(kind, t.OLDEST) + 1
            for (kind, cause), count in self.collisions.removals.items()
            if cause == OLD_AGE and count > 1
        }
        self.broods = list(self._broods(evidence.ticks))
        self.chances = lru_cache(maxsize=65_536)(self._chances)
        self.curiosity = lru_cache(maxsize=65_536)(self._curiosity)

    def _shot(self, avatar: int) -> int:
        shot = self.kinds.item(avatar, t.SHOT) - 1
        return (
            shot
            if shot >= 0 and t.only_on_use(self.kinds[shot, t.BORN_ON_USE], self.kinds[shot, t.BORN])
            else -1
        )

    def _broods(self, ticks: Counter[int]) -> Iterator[Brood]:
        for kind in np.flatnonzero(self.kinds[:, t.BORN]).tolist():
            if kind in self.shots.values() or self.replaced(kind):
                continue
            born = left = self.kinds[kind, t.BORN]
            for columns, least in (
                ([t.BORN_AT, t.BORN_FROM], RAREST_SPAWN),
                ([t.BORN_BESIDE], RAREST_SPREAD),
            ):
                at = self.pairs[kind][:, columns].sum(axis=1)
                # Floor lies under every birth, but a spawner sees far more of them for the time it is there.
                rate = at / np.maximum(self.kinds[:, t.SEEN], 1)
                rate[[kind, *self.avatars]] = 0
                for spawner in np.argsort(-at * rate).tolist():
                    if (
                        rate[spawner] < least
                        or left <= 0.02 * born
                        or not 0.2 * left <= at[spawner] <= 1.5 * left
                    ):
                        continue
                    period = max(self.pairs.item(kind, spawner, t.BIRTH_PERIOD), 1) if at[spawner] > 4 else 1
                    duty = (1 + sum(count for tick, count in ticks.items() if tick % period == 0)) / (
                        1 + self.steps
                    )
                    yield Brood(spawner, kind, min(rate.item(spawner) / duty, 1), period, at.item(spawner))
                    left -= at[spawner]

    def replaced(self, kind: int) -> list[tuple[int, int]]:
        """The removals, each a type and its cause, that leave this type behind."""
        found, born = [], self.kinds[kind, t.BORN]
        for (gone, cause), count in sorted(self.collisions.removals.items(), key=lambda item: -item[1]):
            left = self.pairs[kind, gone, t.BORN_FROM]
            struck = self.collisions.removal_rate(gone, cause) > 0.2 and cause != OLD_AGE
            if struck and 0.7 * count <= left <= 1.4 * count and born > 0.1 * self.kinds[kind, t.BORN]:
                found.append((gone, cause))
                born -= left
        return found

    def rule(self, stage: int, avatar: int, kind: int) -> PairRule | None:
        """The pair's own classifier, or else that of another avatar type."""
        known = (self.rules.get((stage, subject, kind)) for subject in (avatar, *self.avatars))
        return next(filter(None, known), None)

    @cached_property
    def _guesses(self) -> dict[tuple[int, str | None], dict[Effect, float]]:
        """For types never touched: each known type of the same category has one vote."""
        votes: dict[tuple[int, str | None], dict[int, Effect]] = defaultdict(dict)
        for (stage, subject, kind), rule in self.rules.items():
            if stage in (BLOCK, TOUCH) and subject in self.avatars and kind < self.edge:
                usual = rule.totals.most_common(1)[0][0]
                votes[stage, self.legend.categories[kind]][kind] = Effect(*usual[:3], score=usual.score)
        guesses = {}
        for category in set(self.legend.categories):
            for stage, first in ((BLOCK, NOTHING), (TOUCH, FIRST_GUESS.get(category or "", NOTHING))):
                cast = Counter(votes[stage, category].values())
                effects = list(
                    dict.fromkeys([first, NOTHING, BLOCKS if stage == BLOCK else Effect(dies=True), *cast])
                )
                base = Belief.from_weights([8, *[1] * (len(effects) - 1)])
                chances = (
                    Counts(base, GUESS_STRENGTH)
                    .add([cast[effect] for effect in effects])
                    .predict()
                    .probability
                )
                guesses[stage, category] = dict(
                    zip(effects, chances.clip(0, SUREST_GUESS).tolist(), strict=True)
                )
        return guesses

    def _chances(
        self, stage: int, avatar: int, kind: int, held: Held, accompanied: bool = False
    ) -> dict[Effect, float]:
        if rule := self.rule(stage, avatar, kind):
            return rule.predict(held, accompanied)
        if stage == BLOCK and kind == self.edge:
            return {BLOCKS: SUREST_GUESS}
        made = kind in self.shots.values()
        if (
            stage in (BLOCK, TOUCH)
            and kind < self.edge
            and not made
            and not (stage == TOUCH and self.rule(BUMP, avatar, kind))
        ):
            return self._guesses[stage, self.legend.categories[kind]]
        return {NOTHING: 1.0}

    def likeliest(self, stage: int, avatar: int, kind: int, held: Held, accompanied: bool = False) -> Effect:
        chances = self.chances(stage, avatar, kind, held, accompanied)
        return max(chances, key=chances.__getitem__)

    def _curiosity(self, avatar: int, kind: int, held: Held) -> float:
        """The bits expected from touching a type."""
        stages = BLOCK, BUMP if self.likeliest(BLOCK, avatar, kind, held).blocks else TOUCH
        rules = [rule for stage in stages if (rule := self.rules.get((stage, avatar, kind)))]
        if rules:
            return max(rule.information_gain(held) for rule in rules)
        return float(UNTRIED.information_gain(np.eye(UNTRIED.shape[0])))

    def steers(self, avatar: int) -> bool:
        row = self.kinds[avatar].tolist()
        obeys = 10 * sum(row[t.OBEYED : t.OBEYED + NIL]) + 10 > sum(row[t.STEERED : t.STEERED + NIL])
        return obeys and 2 * row[t.COASTS] <= row[t.IDLES] + 2

    def _usual(self, stage: int) -> Iterator[tuple[int, Effect]]:
        """Each type, with each effect that it has on some avatar type under some condition."""
        for (at, subject, kind), rule in self.rules.items():
            if at == stage and subject in self.avatars and 0 <= kind < self.edge:
                yield from ((kind, line.effect) for line in rule.lines)

    @cached_property
    def walls(self) -> np.ndarray:
        found = set(self._usual(BLOCK))
        return np.array(
            [(kind, BLOCKS) in found and (kind, NOTHING) not in found for kind in range(self.edge)]
        )

    @cached_property
    def touched(self) -> np.ndarray:
        return np.isin(np.arange(self.edge), [kind for stage, _, kind in self.rules if stage <= BLOCK])

    @cached_property
    def carriers(self) -> np.ndarray:
        return np.isin(np.arange(self.edge), [kind for kind, effect in self._usual(TOUCH) if effect.carries])

    @cached_property
    def pushable(self) -> dict[int, list[int]]:
        """With the types that each has been pushed into."""
        return {
            kind: [
                into
                for into in range(self.edge + 1)
                if (rule := self.rules.get((BLOCK, kind, into)))
                and rule.totals[NOTHING] > rule.totals[BLOCKS]
            ]
            for kind, effect in sorted(self._usual(TOUCH))
            if effect.pushes
        }

    @cached_property
    def familiarity(self) -> dict[int, float]:
        others = set(np.flatnonzero(self.kinds[:, t.SEEN]).tolist()) - {*self.avatars, *self.shots.values()}
        touched = {(subject, kind) for stage, subject, kind in self.rules if stage <= BLOCK}
        return {
            avatar: sum((avatar, kind) in touched for kind in others) / max(len(others), 1)
            for avatar in self.avatars
        }

    @cached_property
    def goals(self) -> set[int]:
        """The types whose running out wins."""
        return self.endings.exhausted(WIN)

    @cached_property
    def costly(self) -> set[int]:
        """The types whose removal costs points."""
        touched = {
            kind
            for stage in (TOUCH, BUMP)
            for kind, effect in self._usual(stage)
            if effect.removes and effect.score < 0
        }
        # A raider that dies on the town that it destroys is no progress, though the last one's end wins.
        precious = self.endings.exhausted(LOSS)
        struck = self.collisions.points.items()
        return touched | {kind for (kind, cause), points in struck if points < 0 and cause not in precious}

    @cached_property
    def ending_words(self) -> list[tuple[str, str]]:
        return [ending[:2] for ending in self.endings.words(self.legend.names)]
