"""Each player's mean score against the field, with errors that do not take games for independent.

A round counts as one result, so whatever luck its rotation of the seats cancels is no noise. With a learner,
whole stretches of a match count as one if they scatter more. Luck that lasts a match is measured between the
matches of one table, and is allowed for where they are too few to show it.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from battlebayes.arena.estimates import Estimates, student
from battlebayes.arena.tally import ScoreTally, Tally

LASTING_SHARE = 0.15
"""The deviation assumed for a match's luck, as a share of the player's lead over the mean score.

Such luck changes how well a player plays, so it scales with the differences in skill, not with the stakes.
"""
ASSUMED_MATCHES = 3
"""The degrees of freedom that this assumption is worth."""


def mean_scores(tally: Tally, learns: np.ndarray) -> Estimates | None:
    """Without scores, the share of games won, or None with two seats. A player without either has NaN."""
    tables: dict[tuple[int, ...], list[ScoreTally]] = defaultdict(list)
    scored = tally.scored
    for _, match in sorted(tally.matches.items()):
        if counted := match.scores if scored else match.shares:
            tables[tuple(match.players)].append(counted)
    if not tables:
        return None
    centre, spread = _pooled([scores for matches in tables.values() for scores in matches])
    games, totals, rounds = np.zeros((3, len(learns)))
    covariance = np.zeros((len(learns),) * 2)
    for table, matches in tables.items():
        players = list(table)
        learning = bool(learns[players].any())
        noise = [_covariance(scores, spread, learning) for scores in matches]
        covariance[np.ix_(players, players)] += sum(noise)
        if learning or len(table) > 2:  # The order round a table lasts a match too.
            covariance[np.ix_(players, players)] += _lasting_luck(matches, noise, centre)
        games[players] += sum(scores.games for scores in matches)
        totals[players] += np.sum([scores.totals for scores in matches], axis=0)
        rounds[players] += sum(scores.rounds for scores in matches)
    games[games == 0] = np.nan
    scale = np.sqrt(student(np.maximum(rounds, 1))) / games
    return Estimates(totals / games, covariance * np.outer(scale, scale))


def _pooled(matches: Sequence[ScoreTally]) -> tuple[float, float]:
    """The mean of all scores, and the variance of one about its player's mean in that match."""
    games = np.array([[scores.games] for scores in matches])
    totals = np.array([scores.totals for scores in matches])
    squares, count = np.sum([scores.squares for scores in matches]), games.sum() * totals.shape[1]
    centre = totals.sum() / count
    within, overall = squares - (totals**2 / games).sum(), squares / count - centre**2
    return centre, max(within + overall, 0) / (count - totals.size + 1)


def _covariance(scores: ScoreTally, spread: float, learning: bool) -> np.ndarray:
    """Of the players' totals. One imagined round of independent games keeps a few equal ones from zero."""
    seats, sums = len(scores.totals), np.array(scores.round_totals)
    scatter = np.array(scores.round_products) - np.outer(sums, sums) / max(scores.rounds, 1)
    independent_games = scores.games - seats * scores.rounds + seats * (scores.rounds > 0)
    covariance = scatter + np.eye(seats) * spread * independent_games
    stages = np.array(scores.stage_games)[:, None]
    if learning and (freedom := np.count_nonzero(stages) - 1):
        surplus = np.array(scores.stage_totals) - stages * np.array(scores.totals) / scores.games
        surplus /= np.sqrt(np.maximum(stages, 1))
        by_stage = surplus.T @ surplus * scores.games / freedom
        if (excess := np.trace(by_stage) - np.trace(covariance)) > 0:  # It is itself uncertain.
            return by_stage * (np.trace(covariance) + excess * student(freedom)) / np.trace(by_stage)
    return covariance


def _lasting_luck(matches: Sequence[ScoreTally], noise: Sequence[np.ndarray], centre: float) -> np.ndarray:
    """Its part in the covariance of the players' totals at one table."""
    games = np.array([scores.games for scores in matches], float)
    means = np.array([scores.totals for scores in matches]) / games[:, None]
    lead, freedom = np.average(means, axis=0, weights=games) - centre, len(matches) - 1
    luck = LASTING_SHARE**2 * np.outer(lead, lead) * ASSUMED_MATCHES / (ASSUMED_MATCHES + freedom)
    if freedom:
        between = np.atleast_2d(np.cov(means.T))
        excess = np.trace(between) - np.mean([np.trace(own) for own in noise] / games**2)
        if (seen := excess * student(freedom + 1)) > np.trace(luck):
            luck = between * seen / np.trace(between)
    return luck * (games**2).sum()
