"""One classifier: what follows when two types meet, given what the avatar holds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from battlebayes.belief import Belief, Counts
from learning.yolo.knowledge.learn.effects import HEALTH, MOVING, Effect, amounts_of
from learning.yolo.observation import Held
from learning.yolo.rules.posterior import Leaf, RulePosterior
from learning.yolo.rules.search import STRENGTH, Condition, Settings

SETTINGS = Settings(noise=0.01, effort=2)
"""Games are nearly free of noise, and their rules are short."""
LURKING = 0.3
"""The prior probability that a rule starts at an amount of some resource that has not been tried yet."""
_AS_BEFORE = Belief.from_weights([1 - SETTINGS.noise, SETTINGS.noise])

Feature = str | int
"""A resource's name, or a type that is touched as well."""


@lru_cache
def _news(chance: float) -> float:
    """The bits in seeing whether something new happens."""
    return float(Belief.from_weights([1 - chance, chance]).information_gain(np.eye(2)))


class Line(NamedTuple):
    conditions: tuple[Condition, ...]
    effect: Effect
    probability: float
    support: int


class PairRule:
    def __init__(self) -> None:
        self.examples: Counter[tuple[Held, frozenset[int], Effect]] = Counter()
        """By what was held, the other types touched, and the result. Fill it before asking anything."""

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
        amounts = amounts_of(held)
        return tuple(amounts[name] if isinstance(name, str) else name in others for name in self.features)

    @cached_property
    def _table(self) -> tuple[np.ndarray, np.ndarray]:
        rows: dict[tuple[int, ...], list[int]] = {}
        for (held, others, effect), count in self.examples.items():
            rows.setdefault(self._values(held, others), [0] * len(self.effects))[
                self.effects.index(effect)
            ] += count
        values, counts = zip(*sorted(rows.items()), strict=True)
        return np.array(values, dtype=float), np.array(counts, dtype=float)

    @cached_property
    def posterior(self) -> RulePosterior:
        """Only for a rule with several effects."""
        return RulePosterior(*self._table, SETTINGS)

    @cached_property
    def lines(self) -> list[Line]:
        """The most probable decision list."""
        if len(self.effects) == 1:
            support = self.totals.total()
            chance = Counts(_AS_BEFORE, STRENGTH).add([support, 0]).predict().probability[0]
            return [Line((), self.effects[0], float(chance), support)]
        leaves = self.posterior.best()
        # Last lines that differ only in their noise rate say the same thing.
        while len(leaves) > 1 and leaves[-2].label == leaves[-1].label:
            counts = leaves[-2].counts + leaves[-1].counts
            leaves[-2:] = [Leaf((), counts / counts.sum(), counts)]
        return [
            Line(
                leaf.conditions,
                self.effects[leaf.label],
                float(leaf.probability.max()),
                int(leaf.counts.sum()),
            )
            for leaf in leaves
        ]

    @cached_property
    def companions(self) -> list[int]:
        """The types whose touch changes the result, as logs do that of water. They are taken to act alike."""
        named = (self.features[condition.feature] for line in self.lines for condition in line.conditions)
        kinds = list(dict.fromkeys(feature for feature in named if isinstance(feature, int)))
        return [kind for kind in kinds if kind != MOVING] or kinds

    @cached_property
    def _usual_others(self) -> frozenset[int]:
        present: Counter[int] = Counter()
        for (_, others, _), count in self.examples.items():
            present.update(dict.fromkeys(others, count))
        return frozenset(kind for kind, count in present.items() if 2 * count > self.totals.total())

    def predict(self, held: Held, accompanied: bool = False) -> dict[Effect, float]:
        if len(self.effects) == 1:
            return {self.effects[0]: self.lines[0].probability}
        others = self._usual_others.difference(self.companions).union(self.companions[:accompanied])
        probability = self.posterior.predict(np.array([self._values(held, others)], dtype=float))[0]
        return dict(zip(self.effects, probability.tolist(), strict=True))

    @cached_property
    def _tried(self) -> dict[Feature, tuple[float, float]]:
        values = self._table[0]
        return dict(zip(self.features, zip(values.min(axis=0), values.max(axis=0), strict=True), strict=True))

    def _untried(self, held: Held) -> Iterator[bool]:
        amounts = amounts_of(held)
        for name in {*amounts, *(feature for feature in self.features if isinstance(feature, str))}:
            least, most = self._tried.get(name, (0, 0))
            yield not least <= amounts.get(name, 0) <= most

    def information_gain(self, held: Held) -> float:
        """The bits that one more such collision is expected to yield."""
        new = LURKING if any(self._untried(held)) else SETTINGS.noise / self.totals.total()
        gain = _news(round(new, 4))
        if len(self.effects) > 1:
            gain += self.posterior.information_gain(
                np.array([self._values(held, self._usual_others)], dtype=float)
            )[0]
        return gain
