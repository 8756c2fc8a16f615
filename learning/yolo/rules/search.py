"""Finding the decision lists that carry the posterior's weight.

A *condition* compares one feature with a threshold, a *rule* is a conjunction of conditions, and a *list*
gives an example to its first rule that holds, or else to a default. Each of those places is a *leaf*.

There are far too many lists to score them all. The search takes the best list not yet tried, opens one
*hole* in it at a time, and scores every condition in that hole at once from cumulative counts.
"""

import heapq
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln

Rule = tuple[int, ...]
"""Positions in `Search.conditions`, ascending."""
Rules = tuple[Rule, ...]

MAX_CUTS = 255
MAX_TRIED = 400
KEPT = 500
NEGLIGIBLE = 9.0
"""Lists whose log posterior is this far under the best are dropped."""
STRENGTH = 4.0
"""How many examples the prior noise rate of a leaf is worth."""


class Condition(NamedTuple):
    """The threshold lies somewhere between `low` and `high`, two neighbouring values in the data."""

    feature: int
    above: bool
    low: float
    high: float


class Settings(NamedTuple):
    noise: float = 0.05
    brevity: float = 0.5
    max_conditions: int = 4
    max_rules: int = 12
    effort: int = 30


class Search:
    def __init__(
        self, values: np.ndarray, counts: np.ndarray, settings: Settings, weights: Sequence[float] = ()
    ) -> None:
        """`values` has a row of features for each distinct example, and `counts` its count by class.

        `weights` are in proportion to each feature's prior probability of being in a condition.
        """
        self.values, self.counts, self.settings = values, counts, settings
        self.conditions: list[Condition] = []
        bins, first, last, shares = [], [], [], []
        width, total = 0, 0.0
        for feature, column in enumerate(values.T):
            low, high = _cuts(column, counts)
            bins.append(width + np.searchsorted(low, column))
            for cut in range(len(low)):
                self.conditions += [Condition(feature, above, low[cut], high[cut]) for above in (False, True)]
                first += [width, width + cut + 1]
                last += [width + cut + 1, width + len(low) + 1]
            if len(low):
                # Half by width and half by rank, so that one outlier does not take all the prior.
                weight = weights[feature] if weights else 1.0
                shares.append(weight * np.repeat((high - low) / (high - low).sum() + 1 / len(low), 2) / 4)
                total += weight
            width += len(low) + 1
        self._first, self._last = np.array(first, dtype=int), np.array(last, dtype=int)
        self._log_share = np.log(np.concatenate(shares) / max(total, 1)) if shares else np.zeros(0)
        self._side = np.array([2 * condition.feature + condition.above for condition in self.conditions])
        self._bins = np.array(bins, dtype=int).reshape(values.shape[::-1])
        examples = np.tile(np.arange(len(values)), len(bins))
        self._binned = csr_array(
            (np.ones(self._bins.size), (self._bins.ravel(), examples)), shape=(width, len(values))
        )
        self._covers: dict[Rule, np.ndarray] = {}

    def run(self) -> list[Rules]:
        """The lists worth keeping, best first."""
        scores: dict[Rules, float] = {(): self.score(())}
        if not self.conditions or np.count_nonzero(self.counts.sum(axis=0)) < 2:
            return [()]
        best, idle = scores[()], 0
        queue: list[tuple[float, Rules]] = [(-best, ())]
        opened: set[tuple[Rules, int]] = set()
        for _ in range(MAX_TRIED):
            if not queue or idle > self.settings.effort:
                break
            _, rules = heapq.heappop(queue)
            found = [(shorter, self.score(shorter)) for shorter in _shortened(rules) if shorter not in scores]
            for hole in self._holes(rules):
                if hole not in opened:
                    opened.add(hole)
                    found += self._fill(*hole)
            idle += 1
            for candidate, score in found:
                if candidate not in scores:
                    scores[candidate] = score
                    heapq.heappush(queue, (-score, candidate))
                    if score > best + 1e-9:
                        best, idle = score, 0
        kept = heapq.nlargest(KEPT, scores, key=scores.__getitem__)
        return [rules for rules in kept if scores[rules] > best - NEGLIGIBLE]

    def log_prior(self, rules: Rules) -> float:
        """A list stops after each rule, and a rule after each condition, with probability `brevity`."""
        stop, go_on = math.log(self.settings.brevity), math.log1p(-self.settings.brevity)
        return stop + sum(
            stop + len(rule) * go_on + math.lgamma(len(rule) + 1) + sum(self._log_share[at] for at in rule)
            for rule in rules
        )

    def leaf_counts(self, rules: Rules) -> np.ndarray:
        return np.eye(len(rules) + 1)[self._leaves(rules)].T @ self.counts

    def score(self, rules: Rules) -> float:
        return self.log_prior(rules) + float(self._log_evidence(self.leaf_counts(rules)).sum())

    def _log_evidence(self, counts: np.ndarray) -> np.ndarray:
        """Of each leaf. This is the sum over classes in `RulePosterior`, with shared terms taken out."""
        classes = counts.shape[-1]
        right, wrong = STRENGTH * (1 - self.settings.noise), STRENGTH * self.settings.noise / (classes - 1)
        as_wrong = gammaln(wrong + counts) - math.lgamma(wrong)
        bonus = gammaln(right + counts) - math.lgamma(right) - as_wrong
        total = math.lgamma(STRENGTH) - gammaln(STRENGTH + counts.sum(axis=-1)) - math.log(classes)
        return total + as_wrong.sum(axis=-1) + np.logaddexp.reduce(bonus, axis=-1)

    def _cover(self, rule: Rule) -> np.ndarray:
        if rule not in self._covers:
            covered = np.ones(len(self.values), dtype=bool)
            for at in rule:
                bins = self._bins[self.conditions[at].feature]
                covered &= (self._first[at] <= bins) & (bins < self._last[at])
            self._covers[rule] = covered
        return self._covers[rule]

    def _leaves(self, rules: Rules, skip: int = -1) -> np.ndarray:
        leaves = np.full(len(self.values), len(rules))
        for position in reversed(range(len(rules))):
            if position != skip:
                leaves[self._cover(rules[position])] = position
        return leaves

    def _holes(self, rules: Rules) -> Iterator[tuple[Rules, int]]:
        """Lists in which the rule at a position awaits one more condition."""
        for position, rule in enumerate(rules):
            if len(rule) < self.settings.max_conditions:
                yield rules, position
            for at in rule:
                yield _with(rules, position, tuple(other for other in rule if other != at)), position
        if len(rules) < self.settings.max_rules:
            for position in range(len(rules) + 1):
                yield (*rules[:position], (), *rules[position:]), position

    def _fill(self, rules: Rules, position: int) -> list[tuple[Rules, float]]:
        """The best ways to fill a hole, with their scores."""
        rule, otherwise = rules[position], self._leaves(rules, skip=position)
        by_leaf = np.eye(len(rules) + 1)[otherwise][:, :, None] * self.counts[:, None, :]
        without = by_leaf.sum(axis=0)
        by_leaf[(otherwise < position) | ~self._cover(rule)] = 0
        running = np.zeros((self._binned.shape[0] + 1, without.size))
        np.cumsum(self._binned @ by_leaf.reshape(len(by_leaf), -1), axis=0, out=running[1:])
        taken = (running[self._last] - running[self._first]).reshape(-1, *without.shape)
        counts = np.maximum(without - taken, 0)
        counts[:, position] = taken.sum(axis=1)
        longer = math.log1p(-self.settings.brevity) + math.log(len(rule) + 1) + self._log_share
        scores = self.log_prior(rules) + longer + self._log_evidence(counts).sum(axis=1)
        useful = (counts.sum(axis=2) > 1e-9).all(axis=1)
        for at in rule:
            useful &= self._side != self._side[at]
        ranked = [at for at in np.argsort(-scores, kind="stable").tolist() if useful[at]]
        return [
            (_with(rules, position, tuple(sorted((*rule, at)))), float(scores[at]))
            for at in ranked[: self.settings.effort + 2]
        ]


def _cuts(column: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The gaps between values. Of too many, each stretch keeps the one that best parts the classes."""
    distinct, ranks = np.unique(column, return_inverse=True)
    places = np.arange(max(len(distinct) - 1, 0))
    if len(places) > MAX_CUTS:
        by_value = np.zeros((len(distinct), counts.shape[1]))
        np.add.at(by_value, ranks, counts)
        below = by_value.cumsum(axis=0)[:-1]
        sides = np.stack([below, counts.sum(axis=0) - below])
        purity = ((sides**2).sum(axis=2) / sides.sum(axis=2)).sum(axis=0)
        places = np.array([part[purity[part].argmax()] for part in np.array_split(places, MAX_CUTS)])
    return distinct[places], distinct[places + 1]


def _with(rules: Rules, position: int, rule: Rule) -> Rules:
    return (*rules[:position], rule, *rules[position + 1 :])


def _shortened(rules: Rules) -> Iterator[Rules]:
    for position, rule in enumerate(rules):
        yield (*rules[:position], *rules[position + 1 :])
        for at in rule if len(rule) > 1 else ():
            yield _with(rules, position, tuple(other for other in rule if other != at))
