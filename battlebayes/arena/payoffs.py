"""Each player's mean score against the field, with errors that do not take games for independent.

A round counts as one result, so whatever luck its rotation of the seats cancels is no noise. With a learner,
whole stretches of a match count as one if they scatter more.

Luck that lasts a match is measured between the matches of one table. Where they are too few to show it, two
kinds are assumed. Any learner may learn a little better or worse, which scales with its lead. One that is not
known to be steady may also settle on another tactic, which scales with the stakes: the ratings' usual luck is
assumed, or less if the player's results fit one ranking closely.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from battlebayes.arena.estimates import (
    ASSUMED_MATCHES,
    MOST_MISFIT,
    ONE_GAME,
    Estimates,
    shrunk_luck,
    student,
)
from battlebayes.arena.tally import ScoreTally, Tally

LEAD_SHARE = 0.15
"""The deviation assumed for how well a match goes, as a share of the player's lead over the mean score."""
LEAD_WEIGHT = 2
"""Of a squared lead in the stakes. A rout's games vary little, yet another tactic could undo most of it."""


class _Table(NamedTuple):
    """The matches of one set of players. Arrays go by its `players`."""

    players: list[int]
    matches: Sequence[ScoreTally]
    games: np.ndarray
    """For each match."""
    lead: np.ndarray
    """The mean score, less that of the whole run."""
    noise: list[np.ndarray]
    """For each match, the covariance of its totals."""
    stakes: np.ndarray
    """What a change of tactic is measured by: the covariance of one game's scores, and the lead."""


def mean_scores(tally: Tally, learns: np.ndarray, steady: np.ndarray | bool = False) -> Estimates | None:
    """Without scores, the share of games won, or None with two seats. A player without either has NaN.

    `steady` marks the players that, if they learn, come to the same play in every match.
    """
    by_players: dict[tuple[int, ...], list[ScoreTally]] = defaultdict(list)
    scored = tally.scored
    for _, match in sorted(tally.matches.items()):
        if counted := match.scores if scored else match.shares:
            by_players[tuple(match.players)].append(counted)
    if not by_players:
        return None
    centre, spread = _pooled([scores for matches in by_players.values() for scores in matches])
    tables = [
        _table(list(players), matches, centre, spread, bool(learns[list(players)].any()))
        for players, matches in by_players.items()
    ]
    erratic = learns & np.logical_not(steady)
    luck = erratic * _luck_by_player([own for own in tables if erratic[own.players].any()], len(learns))
    games, totals, rounds = np.zeros((3, len(learns)))
    covariance = np.zeros((len(learns),) * 2)
    for table in tables:
        players, together = table.players, np.ix_(table.players, table.players)
        covariance[together] += sum(table.noise)
        if learns[players].any() or len(players) > 2:  # The order round a table lasts a match too.
            covariance[together] += _lasting_luck(table, luck[players].max())
        games[players] += table.games.sum()
        totals[players] += np.sum([scores.totals for scores in table.matches], axis=0)
        rounds[players] += sum(scores.rounds for scores in table.matches)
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


def _table(
    players: list[int], matches: Sequence[ScoreTally], centre: float, spread: float, learning: bool
) -> _Table:
    games = np.array([scores.games for scores in matches], float)
    mean, square = np.sum([(scores.totals, scores.squares) for scores in matches], axis=0) / games.sum()
    noise = [_covariance(scores, spread, learning) for scores in matches]
    # Rounds show how the players' scores go together, but the stakes are as large as single games are.
    stakes = sum(noise) * max((square - mean**2).sum() / (np.trace(sum(noise)) or 1), 1 / games.sum())
    lead = mean - centre
    return _Table(players, matches, games, lead, noise, stakes + LEAD_WEIGHT * np.outer(lead, lead))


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


def _luck_by_player(tables: Sequence[_Table], count: int) -> np.ndarray:
    """The variance of a match's luck as a share of the stakes, by how far each one's tables defy a ranking.

    The ranking is the least-squares fit of one skill for each player, with a lead being its skill less the
    table's mean.
    """
    normal, leads = np.zeros((count, count)), np.zeros(count)
    for table in tables:
        normal[np.ix_(table.players, table.players)] += np.eye(len(table.players)) - 1 / len(table.players)
        leads[table.players] += table.lead - table.lead.mean()
    inverse = np.linalg.pinv(normal, rcond=1e-9, hermitian=True)
    skills, (excess, stakes, freedom) = inverse @ leads, np.zeros((3, count))
    for players, _, games, lead, noise, own_stakes in tables:
        if len(players) > 1:
            fitted = inverse[np.ix_(players, players)]
            free = 1 - (np.trace(fitted) - fitted.sum() / len(players)) / (len(players) - 1)
            miss = lead - skills[players] + skills[players].mean()
            excess[players] += miss @ miss - free * np.trace(sum(noise)) / games.sum() ** 2
            stakes[players] += free * np.trace(own_stakes) * (games @ games) / games.sum() ** 2
            freedom[players] += free
    seen = np.where(freedom < 0.5, 0, excess / np.maximum(stakes, 1e-18) / ONE_GAME)
    return ONE_GAME * shrunk_luck(seen.clip(0, MOST_MISFIT), freedom)


def _lasting_luck(table: _Table, share: float) -> np.ndarray:
    """Its part in the covariance of the players' totals. `share` of the stakes is assumed."""
    games, freedom = table.games, len(table.matches) - 1
    assumed = LEAD_SHARE**2 * np.outer(table.lead, table.lead) + share * table.stakes
    luck = assumed * ASSUMED_MATCHES / (ASSUMED_MATCHES + freedom)
    if freedom:
        between = np.atleast_2d(np.cov(np.transpose([scores.totals for scores in table.matches]) / games))
        excess = np.trace(between) - np.mean([np.trace(own) for own in table.noise] / games**2)
        if (seen := excess * student(freedom + 1)) > np.trace(luck):
            luck = between * seen / np.trace(between)
    return luck * (games @ games)
