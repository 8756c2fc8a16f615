"""The belief over decision lists, and what it predicts.

Each leaf stands for one class, and gives the others a share of noise. That share is learned, as `Counts`
that start from the prior noise rate. So a wrong label costs a rule some weight and never rules it out,
and an outcome that really is random gets its frequency.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from battlebayes.belief import Belief, Counts
from learning.yolo.rules.search import STRENGTH, Condition, Search, Settings

CHUNK = 2_000_000


class Leaf(NamedTuple):
    """One line of a decision list. The default has no conditions."""

    conditions: tuple[Condition, ...]
    probability: np.ndarray
    counts: np.ndarray

    @property
    def label(self) -> int:
        return int(self.probability.argmax())


class RulePosterior:
    def __init__(
        self, values: np.ndarray, counts: np.ndarray, settings: Settings, weights: Sequence[float] = ()
    ) -> None:
        """`values` has a row of features for each distinct example, and `counts` its count by class.

        There must be columns for two classes at least.
        """
        search = Search(values, counts, settings, weights)
        found = search.run()
        self.lists = [[tuple(search.conditions[at] for at in rule) for rule in rules] for rules in found]
        self.whole = (values == values.round()).all(axis=0)
        depth, classes = max(map(len, found)) + 1, counts.shape[1]

        self._counts = np.zeros((len(found), depth, classes))
        for row, rules in zip(self._counts, found, strict=True):
            row[: len(rules) + 1] = search.leaf_counts(rules)
        rates = np.where(np.eye(classes), 1 - settings.noise, settings.noise / (classes - 1))
        base = Belief.from_weights(np.broadcast_to(rates, (*self._counts.shape, classes)))
        outcomes = Counts(base, STRENGTH).add(self._counts[:, :, None, :])
        leaf_class = Belief(np.zeros(self._counts.shape)).condition(outcomes.log_evidence())
        self._probability = (leaf_class.probability[..., None] * outcomes.predict().probability).sum(axis=2)
        prior = Belief([search.log_prior(rules) for rules in found])
        self.belief = prior.condition(leaf_class.log_evidence.sum(axis=1))
        self._weight = self.belief.probability

        # Rules are padded with a last condition that always holds, and lists with such rules.
        used = sorted({at for rules in found for rule in rules for at in rule})
        place = {at: position for position, at in enumerate(used)}
        self._table = np.array([search.conditions[at] for at in used], dtype=float).reshape(-1, 4)
        length = max((len(rule) for rules in found for rule in rules), default=1)
        self._slots = np.full((len(found), depth, length), len(used))
        for slots, rules in zip(self._slots, found, strict=True):
            for row, rule in zip(slots, rules, strict=False):
                row[: len(rule)] = [place[at] for at in rule]

    def _by_list(self, values: np.ndarray) -> np.ndarray:
        """Probabilities by list, example and class. A threshold is equally likely anywhere in its gap."""
        feature, above, low, high = self._table.T[:, :, None]
        past = ((values.T[feature[:, 0].astype(int)] - low) / (high - low)).clip(0, 1)
        holds = np.vstack([np.where(above, past, 1 - past), np.ones(len(values))])[self._slots].prod(axis=2)
        reached = np.ones_like(holds)
        np.cumprod(1 - holds[:, :-1], axis=1, out=reached[:, 1:])
        return (holds * reached).transpose(0, 2, 1) @ self._probability

    def predict(self, values: np.ndarray) -> np.ndarray:
        """The probability of each class for each row, averaged over the lists."""
        rows = max(CHUNK // self._slots.size, 1)
        parts = (self._by_list(values[start : start + rows]) for start in range(0, len(values), rows))
        return np.vstack([np.einsum("l,lec->ec", self._weight, part) for part in parts])

    def information_gain(self, values: np.ndarray) -> np.ndarray:
        """For each row, the bits that its label is expected to tell about which list is true."""
        return np.array([self.belief.information_gain(self._by_list(row[None])[:, 0]) for row in values])

    def best(self) -> list[Leaf]:
        """The most probable list. Of equal ones, that which leaves most examples to its default."""
        tied = np.flatnonzero(self._weight > self._weight.max() * (1 - 1e-6))
        chosen = max(tied, key=lambda at: self._counts[at, len(self.lists[at])].sum())
        lines = zip([*self.lists[chosen], ()], self._probability[chosen], self._counts[chosen], strict=False)
        return [Leaf(*line) for line in lines]

    def agreement(self, rules: Sequence[Sequence[Condition]]) -> float:
        """The probability that the true list has every threshold that these rules have."""

        def cuts(rules: Sequence[Sequence[Condition]]) -> set[tuple[int, float]]:
            return {(condition.feature, condition.low) for rule in rules for condition in rule}

        return float(self.belief.expect([cuts(one) >= cuts(rules) for one in self.lists]))

    def words(self, conditions: Sequence[Condition], names: Sequence[str]) -> str:
        """Such as `I1 > 5 and I2 < 10`, with each threshold in the middle of its gap."""
        parts = []
        for feature, above, low, high in conditions:
            middle = (low + high) / 2
            if self.whole[feature]:
                threshold = str(math.ceil(middle) - 1 if above else math.floor(middle) + 1)
            else:
                rounded = (float(f"{middle:.{digits}g}") for digits in range(2, 18))
                threshold = repr(next((value for value in rounded if low < value < high), middle))
            parts.append(f"{names[feature]} {'>' if above else '<'} {threshold}")
        return " and ".join(parts)
