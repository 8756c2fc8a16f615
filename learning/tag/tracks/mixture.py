"""Weighing forecasters, and widening or narrowing the spread, by the errors that are known so far.

A forecast is judged once its horizon has passed. Its error is then evidence, with a Laplace likelihood, for
two Regimes over the forecasters: one of its episode, and one of its agent. Episodes share nothing.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from battlebayes.belief import Belief, Regime

COVERAGE = 0.9
SCENE_POWER, SCENE_RATE = 2.0, 0.04
AGENT_POWER, AGENT_RATE = 5.0, 0.7
"""The power of the likelihood, and the chance of a change, for a horizon's worth of overlapping forecasts.

An agent's own errors count for more, and are soon forgotten. Chosen on pedestrians, between flat optima.
"""
SPREAD_POWER = 6.0
_WIDENINGS = np.linspace(-2.5, 2.5, 41)
_USUAL_WIDENING = Belief(-0.5 * (_WIDENINGS / 0.5) ** 2)
"""About the logarithm of the factor by which a scene's spread differs from that of training."""


class Clock(NamedTuple):
    """By row, in whole ticks since its episode began."""

    made: np.ndarray
    """When the forecast is made, rounded down."""
    judged: np.ndarray
    """When its error is known, rounded up. Infinite if it never is."""
    overlap: float
    """The ticks in a horizon."""

    def select(self, rows: np.ndarray) -> Clock:
        return Clock(self.made[rows], self.judged[rows], self.overlap)

    def each(self, rate: float) -> float:
        """For one tick, from a chance for a horizon."""
        return float(1 - (1 - rate) ** (1 / self.overlap))


def weigh(
    prior: Belief, errors: np.ndarray, episodes: np.ndarray, agents: np.ndarray, clock: Clock
) -> Belief:
    """For each row, the belief about which forecaster suits it. `errors` are by row and forecaster."""
    typical = pd.Series(np.median(errors, axis=1)).groupby([episodes, clock.judged]).agg(["sum", "count"])
    so_far = typical.groupby(level=0).cumsum()
    scale = (so_far["sum"] / so_far["count"]).reindex(pd.MultiIndex.from_arrays([episodes, clock.judged]))
    scores = -errors / (scale.to_numpy()[:, None] + 1e-6) / clock.overlap
    anything = Belief.uniform(prior.states)
    scene = _follow(
        Regime(anything, clock.each(SCENE_RATE), start=prior), episodes, clock, SCENE_POWER * scores
    )
    agent = _follow(Regime(anything, clock.each(AGENT_RATE)), agents, clock, AGENT_POWER * scores)
    return scene.condition(agent.log_probability)


def widening(ratios: np.ndarray, groups: np.ndarray, clock: Clock) -> np.ndarray:
    """For each row, the factor that makes the spread hold, given its group's `ratios` of error to spread.

    The likelihood is the asymmetric Laplace one of Bayesian quantile regression.
    """
    beyond = np.log(ratios.clip(1e-3, 1e3))[:, None] - _WIDENINGS
    scores = -np.maximum(COVERAGE * beyond, (COVERAGE - 1) * beyond) * SPREAD_POWER / clock.overlap
    regime = Regime(_USUAL_WIDENING, clock.each(SCENE_RATE))
    return np.asarray(np.exp(_follow(regime, groups, clock, scores).expect(_WIDENINGS)))


def _follow(first: Regime, groups: np.ndarray, clock: Clock, scores: np.ndarray) -> Belief:
    """For each row, the belief of its group's Regime, given the log-likelihoods `scores` of the rows that
    had been judged when it was made. All groups run as one stack, in which the shorter ones drop out."""
    known = np.isfinite(clock.judged)
    steps = pd.DataFrame(scores[known]).groupby([groups[known], clock.judged[known]]).sum()
    owners, ticks, evidence = *(steps.index.get_level_values(n).to_numpy() for n in (0, 1)), steps.to_numpy()
    _, firsts, lengths = np.unique(owners, return_index=True, return_counts=True)
    firsts, lengths = firsts[np.argsort(-lengths, kind="stable")], -np.sort(-lengths)
    after = np.tile(first.belief.log_probability, (len(steps) + 1, 1))  # The last row stays as at first.
    done = 0
    for length in np.unique(lengths):
        going = firsts[: np.count_nonzero(lengths >= length)]
        start = Belief(after[going + done - 1 if done else np.full(len(going), -1)])
        regime = Regime(first.prior, first.rate, start=start, memory=0)
        for step in range(done, length):
            regime = regime.update(evidence[going + step])
            after[going + step] = regime.belief.log_probability
        done = length
    span = max(clock.made.max(), ticks.max(initial=0)) + 1
    keys = np.append(owners * span + ticks, -1)
    latest = keys[:-1].searchsorted(groups * span + clock.made, side="right") - 1
    return Belief(after[np.where(keys[latest] // span == groups, latest, -1)], first.prior.states)
