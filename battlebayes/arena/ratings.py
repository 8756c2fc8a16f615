"""Bradley-Terry ratings on the Elo scale, with errors that do not take games for independent.

A player rated `d` above another expects `1 / (1 + 10 ** (-d / 400))` points a game. The prior is one drawn
game for each player, spread over its opponents, which keeps every rating finite. The covariance is a
sandwich, filled with each match's own variance:

- a replay is no new game (see `replays`);
- the two games of a round are taken together, so an advantage in moving first is not mistaken for noise;
- with a learner, the tenths of a match are taken whole if they scatter more than rounds do, and a match has
  luck of its own, such as a good habit learned early. That shows in how far the matches of a pair stray from
  each other, or without such repeats from any one ranking. Where there are few matches to show it, a usual
  amount is assumed.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import expit, log_expit

from battlebayes.arena.estimates import MOST_MISFIT, ONE_GAME, USUAL_LUCK, Estimates, shrunk_luck, student
from battlebayes.arena.tally import STAGES, MatchTally, Tally

ELO = 400 / np.log(10)
PRIOR_DRAWS = 1.0
SHRINKAGE = 8 * ONE_GAME
"""The pull on a match's dispersion toward the run's, and on that toward 1."""
MOST_LUCK = 25.0
"""Between the matches of one pair there is no knack, and this only bounds the search."""


class Ratings(NamedTuple):
    elo: Estimates
    """The mean is 0 over the players that completed a game, as the others' ratings are mere guesses."""
    effective_games: np.ndarray
    """For each player, the independent games that its record is worth."""


class _Evidence(NamedTuple):
    """Each has a value for each match."""

    games: np.ndarray
    distinct: np.ndarray
    """The games that are no replays."""
    share: np.ndarray
    """Of the points, the first player's."""
    dispersion: np.ndarray
    """The variance over a binomial's."""
    learning: np.ndarray
    pair: np.ndarray
    """The match's row in the design matrix."""


def rate(tally: Tally, learns: np.ndarray) -> Ratings:
    """For games of two seats. `learns` says for each player whether it may carry anything between games."""
    count = len(tally.players)
    first, second = np.triu_indices(count, 1)
    rows, ones = np.arange(len(first)), np.ones(len(first))
    design = sparse.csr_array((np.r_[ones, -ones], (np.r_[rows, rows], np.r_[first, second])))
    matches = _evidence([match for _, match in sorted(tally.matches.items())], learns)

    def by_pair(values: np.ndarray) -> np.ndarray:
        return np.bincount(matches.pair, values, len(rows))

    imagined, distinct = PRIOR_DRAWS / (count - 1), by_pair(matches.distinct)
    strength = _fit(design, by_pair(matches.distinct * matches.share) + imagined / 2, distinct + imagined)
    expected = expit(design @ strength)
    noise = expected * (1 - expected)
    inverse = np.linalg.inv(_information(design, (distinct + imagined) * noise)) - 1 / count

    leverage = noise * (inverse[first, first] + inverse[second, second] - 2 * inverse[first, second])
    luck = _luck(matches, expected[matches.pair], matches.distinct * leverage[matches.pair])
    dispersion = matches.dispersion + matches.learning * luck * matches.distinct * noise[matches.pair]
    filling = _gram(design, (by_pair(matches.distinct * dispersion) + imagined) * noise)
    elo = Estimates(ELO * strength, ELO**2 * inverse @ filling @ inverse)
    met = abs(design).T
    spread = met @ by_pair(matches.games**2 * dispersion / matches.distinct)
    effective = (met @ by_pair(matches.games)) ** 2 / np.maximum(spread, 1e-9)
    sound = np.array([player.completed > 0 for player in tally.players])
    return Ratings(elo.relative_to(sound if sound.sum() > 1 else np.ones(count)), effective)


def unrated_effective_games(tally: Tally, learns: np.ndarray) -> np.ndarray:
    """As `Ratings.effective_games`, for other numbers of seats. It allows for replays and the usual luck."""
    games, spread = np.zeros((2, len(learns)))
    for match in tally.matches.values():
        share = np.array(match.points) / match.games
        luck = USUAL_LUCK * share * (1 - share) * learns[match.players].any()
        games[match.players] += match.games
        spread[match.players] += match.games**2 * (1 / (match.games - match.replays) + luck)
    return games**2 / np.maximum(spread, 1e-9)


def _evidence(matches: Sequence[MatchTally], learns: np.ndarray) -> _Evidence:
    def table(name: str, width: int) -> np.ndarray:
        return np.array([getattr(own, name) for own in matches], float).reshape(len(matches), width)

    first, second = table("players", 2).astype(int).T
    learning, games = learns[first] | learns[second], table("games", 1)[:, 0]
    distinct, share = games - table("replays", 1)[:, 0], table("points", 2)[:, 0] / games
    fresh, binomial = distinct / games, share * (1 - share) * distinct / np.maximum(distinct - 1, 1)

    pairs, totals = table("pairs", 5), np.arange(5) / 2
    mean = pairs @ totals / np.maximum(pairs.sum(axis=1), 1)
    scatter = fresh * (pairs * (totals - mean[:, None]) ** 2).sum(axis=1) / 2
    expected = binomial * (fresh * pairs.sum(axis=1) - 1).clip(0)
    pooled = (scatter.sum() + SHRINKAGE) / (expected.sum() + SHRINKAGE)
    by_round = (scatter + SHRINKAGE * pooled) / (expected + SHRINKAGE)

    # Ten stages say too little about one match, so all learners' matches share one factor.
    stages = table("stage_games", STAGES)
    surplus = table("stage_points", STAGES) - stages * share[:, None]
    scatter, weight = (surplus**2 / np.maximum(stages, 1)).sum(axis=1), fresh * learning
    freedom = (stages > 0).sum(axis=1) - 1
    factor = (weight @ scatter + ONE_GAME) / (weight @ (freedom * binomial * by_round) + ONE_GAME)
    if factor > 1:  # The excess is itself uncertain.
        factor = 1 + (factor - 1) * student(max(weight @ freedom, 3))
    dispersion = by_round * np.where(learning, max(factor, 1), 1)
    pair = first * (2 * len(learns) - first - 3) // 2 + second - 1
    return _Evidence(games, distinct, share, dispersion, learning, pair)


def _gram(design: sparse.csr_array, weights: np.ndarray) -> np.ndarray:
    return (design.T @ sparse.diags_array(weights) @ design).toarray()


def _information(design: sparse.csr_array, weights: np.ndarray) -> np.ndarray:
    """The added constant pins the mean rating, which results say nothing about."""
    return _gram(design, weights) + 1 / design.shape[1]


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


def _luck(matches: _Evidence, expected: np.ndarray, leverage: np.ndarray) -> float:
    """The variance in log odds from match to match: that of the learners' misfit, shrunk toward the usual."""
    games, most = matches.distinct, MOST_MISFIT
    if len(np.unique(matches.pair[matches.learning])) < matches.learning.sum():
        pooled = np.bincount(matches.pair, games)[matches.pair]
        expected = np.bincount(matches.pair, games * matches.share)[matches.pair] / pooled
        leverage, most = games / pooled, MOST_LUCK
    noise = expected * (1 - expected)
    telling = matches.learning & (games * noise >= 1)  # In a rout the misfit is all or nothing.
    freedom = (1 - leverage[telling]).sum()
    if freedom < 0.5:
        return USUAL_LUCK
    miss, noise = (matches.share - expected)[telling], noise[telling]
    sampling = (matches.dispersion / games)[telling]

    def excess(luck: float) -> float:
        return float((miss**2 / (noise * (sampling + luck * noise))).sum() - freedom)

    seen = 0.0 if excess(0) <= 0 else most if excess(most) > 0 else brentq(excess, 0, most)
    return float(shrunk_luck(seen, freedom))
