"""How often a hider follows each habit, from how well each foresaw its games."""

import numpy as np
from scipy.special import expit

from battlebayes.belief import Belief, Counts
from battlebayes.belief.belief import log_of

ROUNDS, ROUNDS_WITHOUT = 60, 8
FITTING_COST = 1.0
"""In nats: what a habit gains by chance because its share is fitted to the same games."""
UNNOTICED = 0.01
"""A habit blamed for fewer games than this is not worth testing."""


def estimate_shares(first: Belief, scores: np.ndarray, weights: np.ndarray) -> Belief:
    """`scores[game, habit]` are log-likelihoods, and `first` the shares before any game.

    EM shares each game among the habits that could have made it. That alone would believe any coincidence,
    so each habit but the first then keeps its share only as far as the games need it, given its prior odds.
    """
    shares = _expectation_maximisation(first.probability > 0, scores, weights, ROUNDS)
    log_odds = first.log_probability - first.log_probability[0] - FITTING_COST
    tested = np.zeros(len(shares), bool)
    for habit in 1 + np.argsort(log_odds[1:], kind="stable"):
        tested[habit] = True
        if shares[habit] * weights.sum() > UNNOTICED:
            # Only habits still to be tested may take over its games.
            kept = np.where(np.arange(len(shares)) == habit, 0, shares * tested)
            start = _fill(kept, ~tested * (shares + 1e-3 * first.probability))
            without = _fill(
                kept, ~tested * (_expectation_maximisation(start, scores, weights, ROUNDS_WITHOUT) + 1e-12)
            )
            needed = expit(
                log_odds[habit] + weights @ (_foresight(shares, scores) - _foresight(without, scores))
            )
            shares = needed * shares + (1 - needed) * without
    return Counts(first).add(weights.sum() * shares).predict()


def support(first_share: float, gains: np.ndarray) -> float:
    """The probability that a hider follows a habit at all, given each game's gain over no habit."""
    rates = np.array([0, 0.25, 0.5, 0.75, 0.97])
    prior = Belief.from_weights([1 - first_share, *[first_share / (len(rates) - 1)] * (len(rates) - 1)])
    log_likelihood = np.logaddexp(log_of(1 - rates), log_of(rates) + gains[:, None]).sum(axis=0)
    return float(1 - prior.condition(log_likelihood).probability[0])


def _expectation_maximisation(
    shares: np.ndarray, scores: np.ndarray, weights: np.ndarray, rounds: int
) -> np.ndarray:
    for _ in range(rounds * bool(len(scores))):
        shares = weights @ Belief.from_weights(shares).condition(scores).probability
    return shares / shares.sum()


def _foresight(shares: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return Belief.from_weights(shares).condition(scores).log_evidence


def _fill(kept: np.ndarray, heirs: np.ndarray) -> np.ndarray:
    """Share out among `heirs` what `kept` leaves of 1."""
    return kept + max(1 - kept.sum(), 0) * heirs / heirs.sum()
