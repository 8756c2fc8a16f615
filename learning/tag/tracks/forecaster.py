"""What training leaves behind for forecasting, and how the mixture is put together from it.

The members are constant velocity over each window, steering, the `network`, and two windows corrected by
`precedents`. Their first weights come from cross-validation, and `mixture` then follows their errors. The
spread is a regression on speeds, distances and the members' disagreement. An agent with no opponent in sight
has a mixture of its own.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from battlebayes.belief import Belief, Counts
from learning.tag.tracks.cues import BASELINE, CIRCUMSTANCES, WINDOWS, Cues, windows
from learning.tag.tracks.mixture import COVERAGE, Clock, weigh, widening
from learning.tag.tracks.network import Network, fit_network, stacking_weights
from learning.tag.tracks.precedents import corrections
from learning.tag.tracks.situations import Situations

STEERING, LEARNED = len(WINDOWS), len(WINDOWS) + 1
CORRECTED = (0, 3)
"""The windows that precedents correct: one for smooth tracks, and one for noisy ones."""
MEMBERS = LEARNED + 1 + len(CORRECTED)
FOLDS = 3
OPEN_MIND = 0.25
"""What equal weights count for, in training episodes. A single scene says little about the next."""
YOUNG = 0.49
"""Tracks younger than this share of the horizon miss in their own way, and have their own spread."""
SPREAD_INPUTS, SPREAD_PENALTY = CIRCUMSTANCES + 4, 200


def member_names(tick: float, horizon: float) -> list[str]:
    spans = [f"{span:.3g} s" for span in windows(tick, horizon)]
    precedents = [f"precedents, {spans[window]}" for window in CORRECTED]
    return [*(f"constant velocity, {span}" for span in spans), "steering", "learned", *precedents]


class Mixed(NamedTuple):
    """By row, in strides."""

    members: np.ndarray
    weights: np.ndarray
    spread: np.ndarray

    @property
    def forecast(self) -> np.ndarray:
        return np.asarray((self.weights * self.members).sum(axis=1))


class Forecaster(NamedTuple):
    networks: list[Network]
    """One from each fold of the cross-validation. Their mean is the learned forecaster."""
    prior: np.ndarray
    """The weights before any error is known."""
    spread: np.ndarray
    """Of the linear model for the logarithm of the spread."""

    def mix(
        self, situations: Situations, rows: np.ndarray, cues: Cues, truth: np.ndarray, clock: Clock
    ) -> Mixed:
        episodes = situations.tracks.episode.factorize()[0][rows]
        learned = [network.predict(cues) for network in self.networks] or [cues.forecasts[:, BASELINE]]
        places, bases = situations.places[rows] / clock.overlap, cues.forecasts[:, CORRECTED]
        changes = np.column_stack([corrections(places, base, truth, episodes, clock) for base in bases.T])
        members = np.column_stack([cues.forecasts, np.mean(learned, axis=0), bases + np.nan_to_num(changes)])
        usable = np.ones(members.shape, dtype=bool)
        usable[:, LEARNED], usable[:, LEARNED + 1 :] = bool(self.networks), np.isfinite(changes)

        errors = np.abs(members - truth[:, None])
        belief = weigh(Belief.from_weights(self.prior), errors, episodes, situations.owner[rows], clock)
        weights = belief.condition(np.where(usable, 0, -np.inf)).probability
        mixed = Mixed(members, weights, np.exp(_spread_inputs(cues) @ self.spread))
        young = situations.ages[rows] < YOUNG * situations.gauge.tick * clock.overlap
        ratios = np.abs(mixed.forecast - truth) / mixed.spread
        return mixed._replace(spread=mixed.spread * widening(ratios, 2 * episodes + young, clock))


def fit_forecaster(
    cues: Cues, truth: np.ndarray, episodes: int, learn: bool, rng: np.random.Generator
) -> Forecaster:
    """The first weights and the spread come from each run of examples, under a fit to the others."""
    from sklearn.linear_model import Ridge

    folds = np.arange(len(truth)) * FOLDS // len(truth)
    members, networks = np.column_stack([cues.forecasts, np.zeros(len(truth))]), []
    for fold in range(FOLDS * learn):
        seen = folds != fold
        networks.append(fit_network(cues.select(seen), truth[seen], rng))
        members[~seen, LEARNED] = networks[-1].predict(cues.select(~seen))
    shares = stacking_weights(members, truth) + 1e-9 * (np.arange(LEARNED + 1) == BASELINE)
    shares = np.pad(shares / shares.sum(), (0, len(CORRECTED)))
    prior = Counts(Belief.uniform(range(MEMBERS)), OPEN_MIND).add(episodes * shares).predict().probability

    misses, inputs = np.abs(members @ shares[: LEARNED + 1] - truth), _spread_inputs(cues)
    scale = np.append(inputs[:, :-1].std(axis=0) + 0.05, 1)
    ridge = Ridge(SPREAD_PENALTY).fit(inputs / scale, np.log(misses + 0.1 * misses.mean() + 1e-9))
    spread = ridge.coef_ / scale
    spread[-1] += np.log(np.quantile(misses / np.exp(inputs @ spread), COVERAGE) + 1e-9)
    return Forecaster(networks, prior, spread)


def _spread_inputs(cues: Cues) -> np.ndarray:
    """The circumstances, the speed, how far the forecasters disagree, and a constant."""
    constant = cues.forecasts[:, :STEERING]
    sizes = [np.abs(constant[:, BASELINE]), constant.std(axis=1), np.abs(constant[:, 0] - constant[:, 1])]
    return np.column_stack(
        [cues.circumstances.clip(-5, 5), *np.log(np.add(sizes, 0.02)), np.ones(len(constant))]
    )
