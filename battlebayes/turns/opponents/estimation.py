"""Learning how a player acts from games in which its situations may have stayed hidden.

Each situation has Counts of the actions taken in it. They shrink toward the Counts of its twins, and those
toward a mixture: of the stock styles, and of what the player did in each pool of similar situations.

A game has one or more *explanations*, such as the hands that the player may have folded, and counts toward
each by its posterior (expectation-maximisation). Every game is judged by the counts of the other games. The
mixture's weights and the two strengths are fitted to those held-out predictions, so they do not overfit.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from battlebayes.belief import Belief, Counts
from battlebayes.belief.rates import rate
from battlebayes.turns.opponents.situations import Explanation, Situations

STRENGTHS = np.geomspace(0.25, 1024, 13)
USUAL_STRENGTH, STRENGTH_SPREAD = 8.0, 2.0
"""The prior of a strength is log-normal, with that median and that deviation of its logarithm."""
POOL_STRENGTH = 1.0
MIXTURE_STRENGTH = 2.0
"""The prior of the mixture's weights counts as this many choices, half of them as in the equilibrium."""
ROUNDS, MIXTURE_ROUNDS = 3, 8


class Evidence(NamedTuple):
    game: np.ndarray
    """By explanation, in ascending order."""
    log_weight: np.ndarray
    explanation: np.ndarray
    """By choice, as are the next two."""
    row: np.ndarray
    column: np.ndarray

    @classmethod
    def of(cls, games: Iterable[Sequence[Explanation]]) -> Evidence:
        flat = [(game, *own) for game, explanations in enumerate(games) for own in explanations]
        choices = [(index, *choice) for index, (_, _, own) in enumerate(flat) for choice in own]
        return cls(
            np.array([own[0] for own in flat], dtype=int),
            np.array([own[1] for own in flat], dtype=float),
            *np.array(choices, dtype=int).reshape(-1, 3).T,
        )

    @property
    def games(self) -> int:
        return int(self.game[-1]) + 1 if len(self.game) else 0

    def then(self, later: Evidence) -> Evidence:
        later = later._replace(game=later.game + self.games, explanation=later.explanation + len(self.game))
        return Evidence(*map(np.concatenate, zip(self, later, strict=True)))

    def last(self, games: int) -> Evidence:
        skipped = max(self.games - games, 0)
        start = np.searchsorted(self.game, skipped)
        kept = self.explanation >= start
        choices = self.explanation[kept] - start, self.row[kept], self.column[kept]
        return Evidence(self.game[start:] - skipped, self.log_weight[start:], *choices)

    def weigh(self, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From each choice's probability: each explanation's posterior, and each game's log-likelihood."""
        logs = self.log_weight + np.bincount(self.explanation, np.log(probabilities), len(self.game))
        starts = np.searchsorted(self.game, np.arange(self.games))
        peaks = np.maximum.reduceat(logs, starts)
        relative = np.exp(logs - peaks[self.game])
        totals = np.add.reduceat(relative, starts)
        return relative / totals[self.game], peaks + np.log(totals)


class Estimate(NamedTuple):
    observed: np.ndarray
    """The expected count of each action in each situation."""
    weights: dict[str, float]
    """Of the mixture, by the name of the style or pool."""
    twin_strength: float = USUAL_STRENGTH
    own_strength: float = USUAL_STRENGTH


def first_estimate(situations: Situations, styles: dict[str, np.ndarray], favourite: str) -> Estimate:
    """Before any game, with half the weight on one style."""
    names = [*styles, *situations.pools]
    weights = {name: 0.5 / len(names) + 0.5 * (name == favourite) for name in names}
    return Estimate(np.zeros(situations.legal.shape), weights)


def habit_counts(situations: Situations, styles: dict[str, np.ndarray], estimate: Estimate) -> Counts:
    """A row for each situation."""
    uniform, observed = Belief.from_weights(situations.legal), estimate.observed
    pooled = {
        name: Counts(uniform, POOL_STRENGTH, _pooled(observed, groups)).predict().probability
        for name, groups in situations.pools.items()
    }
    mixture = sum(estimate.weights[name] * table for name, table in (styles | pooled).items())
    others = np.maximum(_pooled(observed, situations.twins) - observed, 0)
    twins = Counts(Belief.from_weights(mixture), estimate.twin_strength, others)
    return Counts(twins.predict(), estimate.own_strength, observed)


def estimate_habits(
    situations: Situations,
    styles: dict[str, np.ndarray],
    evidence: Evidence,
    first: Estimate,
    start: Estimate,
) -> Estimate:
    """`first` gives the prior of the weights, and the iteration begins at `start`."""
    if not len(evidence.row):
        return first
    cells = evidence.row, evidence.column
    own, twins = _HeldOut(evidence, np.arange(len(situations.twins))), _HeldOut(evidence, situations.twins)
    pools = [_HeldOut(evidence, groups) for groups in situations.pools.values()]
    uniform, stock = situations.styles["random"][cells], [table[cells] for table in styles.values()]
    usage = Counts(Belief.from_weights(list(first.weights.values())), MIXTURE_STRENGTH)
    weights, strengths = np.array(list(start.weights.values())), [start.twin_strength, start.own_strength]
    predicted = habit_counts(situations, styles, start).predict().probability[cells]
    for _ in range(ROUNDS):
        mass = evidence.weigh(predicted)[0][evidence.explanation]
        parts = np.array(stock + [rate(*pool.counts(mass), uniform, POOL_STRENGTH) for pool in pools])
        here = own.counts(mass)
        levels = _Levels(np.maximum(twins.counts(mass) - here, 0), here)
        for _ in range(MIXTURE_ROUNDS):
            through_mixture = mass * levels.share(*strengths) / levels.predict(weights @ parts, *strengths)
            weights = usage.add(weights * (parts @ through_mixture)).predict().probability
        mixture = weights @ parts
        strengths[0] = _strength(evidence, [levels.predict(mixture, one, strengths[1]) for one in STRENGTHS])
        strengths[1] = _strength(evidence, [levels.predict(mixture, strengths[0], one) for one in STRENGTHS])
        predicted = levels.predict(mixture, *strengths)
    observed = np.zeros(situations.legal.shape)
    np.add.at(observed, cells, evidence.weigh(predicted)[0][evidence.explanation])
    return Estimate(observed, dict(zip(first.weights, weights.tolist(), strict=True)), *strengths)


class _HeldOut:
    """For each choice, what the other games show of its group of situations."""

    def __init__(self, evidence: Evidence, groups: np.ndarray) -> None:
        group, game = groups[evidence.row], evidence.game[evidence.explanation]
        self._keys = []
        for key in (group * (evidence.column.max() + 1) + evidence.column, group):
            self._keys.append((key, np.unique(key * evidence.games + game, return_inverse=True)[1]))

    def counts(self, mass: np.ndarray) -> np.ndarray:
        """How often the same action was taken, and how often any."""
        counts = [np.bincount(key, mass)[key] - np.bincount(own, mass)[own] for key, own in self._keys]
        return np.maximum(counts, 0)


class _Levels(NamedTuple):
    twins: np.ndarray
    own: np.ndarray

    def predict(self, mixture: np.ndarray, twin_strength: float, own_strength: float) -> np.ndarray:
        return np.asarray(rate(*self.own, rate(*self.twins, mixture, twin_strength), own_strength))

    def share(self, twin_strength: float, own_strength: float) -> np.ndarray:
        """Of the mixture in the prediction."""
        return twin_strength / (self.twins[1] + twin_strength) * own_strength / (self.own[1] + own_strength)


def _strength(evidence: Evidence, predictions: Sequence[np.ndarray]) -> float:
    prior = Belief(-0.5 * (np.log(STRENGTHS / USUAL_STRENGTH) / STRENGTH_SPREAD) ** 2)
    posterior = prior.condition([evidence.weigh(own)[1].sum() for own in predictions])
    return float(np.exp(posterior.expect(np.log(STRENGTHS))))


def _pooled(observed: np.ndarray, groups: np.ndarray) -> np.ndarray:
    sums = np.zeros(observed.shape)
    np.add.at(sums, groups, observed)
    return sums[groups]
