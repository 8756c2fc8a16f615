"""Bradley-Terry ratings on the Elo scale, with errors that do not take games for independent.

A player rated `d` above another expects `1 / (1 + 10 ** (-d / 400))` points a game. The prior is one drawn
game for each player, spread over its opponents, which keeps every rating finite. The covariance is a
sandwich, filled with each match's own variance:

- an identical replay is no new game;
- the two games of a pair are taken together, so an advantage in moving first is not mistaken for noise;
- with a learner, whole stretches of a match are taken together, and a match may have luck of its own, such
  as a good habit learned early. That shows in how far the matches stray from any one ranking.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import expit, log_expit, ndtr, ndtri, stdtrit

from battlebayes.arena.tally import Tally

ELO = 400 / np.log(10)
PRIOR_DRAWS = 1.0
ONE_GAME = 0.25
"""The variance of an even game."""
SHRINKAGE = 8 * ONE_GAME
"""The pull on a match's dispersion toward the run's, and on that toward 1."""
MOST_LUCK = 0.5
"""About 120 Elo, as a deviation. A greater misfit is more likely one player's knack against another."""


class Ratings(NamedTuple):
    elo: np.ndarray
    """The mean is 0 over the players that completed a game, as the others' ratings are mere guesses."""
    covariance: np.ndarray
    effective_games: np.ndarray
    """For each player, the independent games that its record is worth."""

    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        margin = ndtri(0.975) * np.sqrt(np.diag(self.covariance))
        return self.elo - margin, self.elo + margin

    def superiority(self) -> np.ndarray:
        """The probability that the row's player is better than the column's."""
        own = np.diag(self.covariance)
        variance = own[:, None] + own - 2 * self.covariance + np.eye(len(own))
        return ndtr((self.elo[:, None] - self.elo) / np.sqrt(variance))


def rate(tally: Tally, learns: np.ndarray) -> Ratings:
    """`learns` says for each player whether it may carry anything from game to game."""
    count = len(tally.players)
    first, second = np.triu_indices(count, 1)
    rows, ones = np.arange(len(first)), np.ones(len(first))
    design = sparse.csr_array((np.r_[ones, -ones], (np.r_[rows, rows], np.r_[first, second])))
    learning = learns[first] | learns[second]
    games, distinct, share, dispersion = _evidence(tally, learning)

    imagined = PRIOR_DRAWS / (count - 1)
    strength = _fit(design, distinct * share + imagined / 2, distinct + imagined)
    expected = expit(design @ strength)
    noise = expected * (1 - expected)
    inverse = np.linalg.inv(_information(design, (distinct + imagined) * noise)) - 1 / count

    if (learning & (games > 0)).any():
        luck = _luck(design, inverse, distinct, share - expected, noise, dispersion, learning)
        dispersion = dispersion + learning * luck * distinct * noise
    filling = design.T @ sparse.diags_array((distinct * dispersion + imagined) * noise) @ design
    met = abs(design).T
    spread = met @ (games**2 * dispersion / np.maximum(distinct, 1))
    effective = (met @ games) ** 2 / np.maximum(spread, 1e-9)
    sound = np.array([player.completed > 0 for player in tally.players])
    anchored = ELO * (np.eye(count) - (sound / sound.sum() if sound.sum() > 1 else 1 / count))
    bread = anchored @ inverse
    return Ratings(anchored @ strength, bread @ filling.toarray() @ bread.T, effective)


def _evidence(tally: Tally, learning: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each pair of players: games, distinct games, the first's share, and variance over a binomial's."""
    count, matches = len(tally.players), list(tally.matches.values())
    games, distinct, share, dispersion = np.zeros((4, len(learning)))
    if not matches:
        return games, distinct, share, dispersion
    at = [own.first * (2 * count - own.first - 3) // 2 + own.second - 1 for own in matches]
    games[at] = [own.games for own in matches]
    distinct[at] = [own.games - own.replays for own in matches]
    share[at] = [own.points / own.games for own in matches]
    fresh, binomial = distinct[at] / games[at], share[at] * (1 - share[at])
    binomial *= distinct[at] / np.maximum(distinct[at] - 1, 1)

    pairs, totals = np.array([own.pairs for own in matches]), np.arange(5) / 2
    mean = pairs @ totals / np.maximum(pairs.sum(axis=1), 1)
    scatter = fresh * (pairs * (totals - mean[:, None]) ** 2).sum(axis=1) / 2
    expected = binomial * (fresh * pairs.sum(axis=1) - 1).clip(0)
    pooled = (scatter.sum() + SHRINKAGE) / (expected.sum() + SHRINKAGE)
    by_pair = (scatter + SHRINKAGE * pooled) / (expected + SHRINKAGE)

    # Ten stages say too little about one match, so all learners' matches share one factor.
    stages = np.array([own.stage_games for own in matches])
    surplus = np.array([own.stage_points for own in matches]) - stages * share[at][:, None]
    scatter, weight = (surplus**2 / np.maximum(stages, 1)).sum(axis=1), fresh * learning[at]
    freedom = (stages > 0).sum(axis=1) - 1
    factor = (weight @ scatter + ONE_GAME) / (weight @ (freedom * binomial * by_pair) + ONE_GAME)
    if factor > 1:  # The excess is itself uncertain, as in Student's interval.
        factor += (factor - 1) * ((stdtrit(max(weight @ freedom, 3), 0.975) / ndtri(0.975)) ** 2 - 1)
    dispersion[at] = by_pair * np.where(learning[at], max(factor, 1), 1)
    return games, distinct, share, dispersion


def _information(design: sparse.csr_array, weights: np.ndarray) -> np.ndarray:
    """The added constant pins the mean rating, which results say nothing about."""
    return (design.T @ sparse.diags_array(weights) @ design).toarray() + 1 / design.shape[1]


def _fit(design: sparse.csr_array, points: np.ndarray, games: np.ndarray) -> np.ndarray:
    """Newton's method, halving any step that overshoots."""

    def log_likelihood(strength: np.ndarray) -> float:
        lead = design @ strength
        return float(points @ log_expit(lead) + (games - points) @ log_expit(-lead))

    strength = np.zeros(design.shape[1])
    for _ in range(200):
        expected = expit(design @ strength)
        step = np.linalg.solve(
            _information(design, games * expected * (1 - expected)), design.T @ (points - games * expected)
        )
        while log_likelihood(strength + step) < log_likelihood(strength):
            step /= 2
        strength = strength + step
        if abs(step).max() < 1e-9:
            break
    return strength - strength.mean()


def _luck(
    design: sparse.csr_array,
    inverse: np.ndarray,
    games: np.ndarray,
    miss: np.ndarray,
    noise: np.ndarray,
    dispersion: np.ndarray,
    learning: np.ndarray,
) -> float:
    """The variance in log odds, from match to match, that makes the learners' misfit as large as expected."""
    first, second = design.indices.reshape(-1, 2).T
    leverage = games * noise * (inverse[first, first] + inverse[second, second] - 2 * inverse[first, second])
    # In a rout the misfit is all or nothing, and says little.
    telling = learning & (games * noise >= 1)
    freedom = (1 - leverage[telling]).sum()
    if freedom < 0.5:
        return 0.0

    def excess(luck: float) -> float:
        variance = noise[telling] * (dispersion[telling] / games[telling] + luck * noise[telling])
        return float((miss[telling] ** 2 / variance).sum() - freedom)

    return 0.0 if excess(0) <= 0 else MOST_LUCK if excess(MOST_LUCK) > 0 else brentq(excess, 0, MOST_LUCK)
