"""One classifier: what follows when two kinds meet, given what the avatar holds and how they meet."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from battlebayes.belief import Belief
from battlebayes.belief.rates import rate
from learning.yolo.knowledge.learn.doubts import Doubts
from learning.yolo.knowledge.learn.effects import HEALTH, MOVING, SIDES, Effect, amounts_of
from learning.yolo.observation import NIL, Held
from learning.yolo.rules.posterior import Leaf, RulePosterior
from learning.yolo.rules.search import STRENGTH, Condition, Settings

SETTINGS = Settings(noise=0.01, effort=2)
"""Games are nearly free of noise, and their rules are short."""
LURKING = 0.3
"""The prior probability that a rule starts at an amount of some resource that has not been tried yet."""
MOST_AT_ONCE = 4
"""An effect that comes up to this many times over is that of as many sprites, and no exception."""
BY_SIDE = 0.05
"""A condition on a side is this much less likely than one on a resource."""

Feature = str | int
"""A resource's name, a kind that is touched as well, `MOVING`, or one of `SIDES`."""


@lru_cache(maxsize=4096)
def news(chance: float) -> float:
    """The bits in seeing whether something of this probability happens."""
    return float(Belief.from_weights([1 - chance, chance]).entropy())


@lru_cache(maxsize=256)
def _posterior(
    rows: tuple[tuple[tuple[int, ...], tuple[int, ...]], ...], weights: tuple[float, ...]
) -> RulePosterior:
    """Most rules have no new example when the rules are worked out afresh, and need no new search."""
    values, counts = (np.array(part, dtype=float) for part in zip(*rows, strict=True))
    return RulePosterior(values, counts, SETTINGS, weights)


class Line(NamedTuple):
    conditions: tuple[Condition, ...]
    effect: Effect
    support: int
    """The times that this effect was seen under these conditions."""
    exceptions: int


class PairRule:
    def __init__(self, doubts: Doubts) -> None:
        self.examples: Counter[tuple[Held, frozenset[int], Effect]] = Counter()
        """By what was held, the other features that held, and the result. Fill it before asking anything."""
        self.doubts = doubts

    @cached_property
    def totals(self) -> Counter[Effect]:
        totals: Counter[Effect] = Counter()
        for (_, _, effect), count in self.examples.items():
            totals[effect] += count
        return totals

    @cached_property
    def effects(self) -> list[Effect]:
        return sorted(self.totals)

    @cached_property
    def features(self) -> list[Feature]:
        names = {name for (_, resources), _, _ in self.examples for name, _ in resources}
        return [HEALTH, *sorted(names), *sorted({kind for _, others, _ in self.examples for kind in others})]

    def _values(self, held: Held, others: frozenset[int]) -> tuple[int, ...]:
        amounts = {HEALTH: held[0], **dict(held[1])}
        return tuple(
            amounts.get(name, 0) if isinstance(name, str) else name in others for name in self.features
        )

    @cached_property
    def posterior(self) -> RulePosterior:
        """Only for a rule with several effects."""
        rows: dict[tuple[int, ...], list[int]] = {}
        for (held, others, effect), count in self.examples.items():
            rows.setdefault(self._values(held, others), [0] * len(self.effects))[
                self.effects.index(effect)
            ] += count
        weights = tuple(BY_SIDE if feature in SIDES else 1.0 for feature in self.features)
        return _posterior(tuple((values, tuple(counts)) for values, counts in sorted(rows.items())), weights)

    @cached_property
    def lines(self) -> list[Line]:
        """The most probable decision list."""
        if len(self.effects) == 1:
            return [Line((), self.effects[0], self.totals.total(), 0)]
        leaves = self.posterior.best()
        # Last lines that differ only in their noise rate say the same thing.
        while len(leaves) > 1 and leaves[-2].label == leaves[-1].label:
            counts = leaves[-2].counts + leaves[-1].counts
            leaves[-2:] = [Leaf((), counts / counts.sum(), counts)]
        lines = []
        for leaf in leaves:
            effect = self.effects[leaf.label]
            counts = dict(zip(self.effects, leaf.counts.tolist(), strict=True))
            alike = {effect.times(count) for count in range(1, MOST_AT_ONCE + 1)}
            if support := int(sum(counts.get(one, 0) for one in alike)):
                lines.append(Line(leaf.conditions, effect, support, int(leaf.counts.sum()) - support))
        return lines

    def probability(self, line: Line) -> float:
        """That a line is true wherever it was tried: in its cause, its conditions and its thresholds."""
        chance = self.doubts.probability(line.effect, line.support, line.exceptions)
        if len(self.effects) == 1:
            return chance
        deciding = (
            condition for one in self.lines[: self.lines.index(line) + 1] for condition in one.conditions
        )
        # A threshold is equally likely anywhere in its gap.
        gaps = math.prod(high - low for _, _, low, high in set(deciding))
        return chance * self.posterior.agreement([one.conditions for one in self.lines]) / gaps

    @cached_property
    def named(self) -> list[Feature]:
        """The features in its conditions."""
        return list(
            dict.fromkeys(self.features[one.feature] for line in self.lines for one in line.conditions)
        )

    @cached_property
    def companions(self) -> list[int]:
        """The kinds whose touch changes the result, as logs do that of water. They are taken to act alike."""
        kinds = [feature for feature in self.named if isinstance(feature, int) and feature not in SIDES]
        kinds.sort(key=self._presence.__getitem__, reverse=True)
        return [kind for kind in kinds if kind != MOVING] or kinds

    @cached_property
    def hurts(self) -> bool:
        return any(effect.amount(HEALTH) < 0 for effect in self.effects)

    @cached_property
    def sided(self) -> bool:
        return any(feature in SIDES for feature in self.named)

    @cached_property
    def _presence(self) -> Counter[int]:
        present: Counter[int] = Counter()
        for (_, others, _), count in self.examples.items():
            for other in others:
                present[other] += count
        return present

    @cached_property
    def _usual_others(self) -> frozenset[int]:
        usual = frozenset(kind for kind, count in self._presence.items() if 2 * count > self.totals.total())
        return usual.difference(self.companions, SIDES * self.sided)

    @cached_property
    def _only_effect(self) -> dict[Effect, float]:
        (effect, count), *_ = self.totals.items()
        again = rate(count, count, base=1 - SETTINGS.noise, strength=STRENGTH)
        deadly = self.doubts.deadliness(effect, count)
        shares = {effect._replace(dies=True): deadly, effect._replace(dies=False, wins=False): 1 - deadly}
        return {one: again * share for one, share in shares.items() if share > SETTINGS.noise / 100}

    def predict(self, held: Held, accompanied: bool = False, side: int = NIL) -> dict[Effect, float]:
        if len(self.effects) == 1:
            return self._only_effect
        others = self._usual_others.union(self.companions[:accompanied], SIDES[side : side + self.sided])
        return dict(zip(self.effects, self._predict(self._values(held, others)), strict=True))

    @cached_property
    def _predict(self) -> Callable[[tuple[int, ...]], list[float]]:
        return lru_cache(None)(
            lambda values: self.posterior.predict(np.array([values], dtype=float))[0].tolist()
        )

    def tried(self, name: str, effect: Effect | None = None) -> tuple[int, int]:
        """The least and greatest amount that was held: at all, or when an effect followed."""
        amounts = [amounts[name] for amounts, one in self._amounts if effect in (None, one)]
        return min(amounts), max(amounts)

    @cached_property
    def _amounts(self) -> list[tuple[Counter[str], Effect]]:
        return [
            (amounts_of(held), effect)
            for held, effect in {(held, effect) for held, _, effect in self.examples}
        ]

    @cached_property
    def _ranges(self) -> dict[str, tuple[int, int]]:
        return {name: self.tried(name) for name in self.features if isinstance(name, str)}

    def untried(self, held: Held) -> Iterator[bool]:
        amounts = amounts_of(held)
        for name in {*amounts, *self._ranges}:
            least, most = self._ranges.get(name, (0, 0))
            yield not least <= amounts[name] <= most

    @cached_property
    def _surprise(self) -> float:
        """That one more try shows some line to be false. Each try that did not has made that less likely."""
        return max(
            (1 - self.doubts.probability(*line[1:])) / (line.support + line.exceptions) for line in self.lines
        )

    def information_gain(self, held: Held) -> float:
        """The bits that one more such collision is expected to yield."""
        gain = news(round(min(max(LURKING * any(self.untried(held)), self._surprise), 0.5), 3))
        if len(self.effects) > 1:
            gain += self.posterior.information_gain(
                np.array([self._values(held, self._usual_others)], dtype=float)
            )[0]
        return gain
