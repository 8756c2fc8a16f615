"""From a tally to the standings: who is best, and how sure that is."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from battlebayes.arena import store
from battlebayes.arena.estimates import Estimates
from battlebayes.arena.payoffs import mean_scores
from battlebayes.arena.ratings import rate, unrated_effective_games
from battlebayes.arena.schedule import Schedule
from battlebayes.arena.tally import Tally
from battlebayes.belief.intervals import rate_interval
from battlebayes.support.errors import InputError, one_of

if TYPE_CHECKING:
    import pandas as pd


def anchor_named(name: str, players: Iterable[str], seats: int) -> str:
    if seats != 2:
        raise InputError("only games of two seats have ratings to anchor; mean scores need no anchor")
    return one_of("player for the anchor", name, players)


class Ranking:
    def __init__(self, tally: Tally, settings: dict[str, Any], anchor: str | None) -> None:
        self.tally, self.players = tally, list(tally.index)
        self._settings = store.standings_settings(settings)
        learns = np.isin(self.players, settings.get("learners", self.players))
        steady = self._settings["steady_learners"] & ~np.isin(self.players, list(settings.get("bots", ())))
        seats = Schedule.of(settings).seats
        self.scores, self.elo = mean_scores(tally, learns, steady), None
        if seats == 2:
            self.elo, self._effective_games = rate(tally, learns)
            if anchor is not None:
                self.elo = self.elo.relative_to(np.array([name == anchor for name in self.players]))
        else:
            self._effective_games = unrated_effective_games(tally, learns)
            self.scores = self.scores or Estimates(np.full(len(learns), np.nan), np.diag(learns * np.nan))
            if not tally.scored:  # The shares' own variance knows of luck that was seen to last a match.
                share, variance = self.scores.mean, np.diag(self.scores.covariance)
                worth = share * (1 - share) / np.maximum(variance, 1e-18)
                self._effective_games = np.fmin(self._effective_games, np.where(worth > 0, worth, np.inf))

    @cached_property
    def by_score(self) -> bool:
        """Whether the scores are payoffs. They are not where the lower one wins, as in golf."""
        if self.scores is None or self.elo is None:
            return self.elo is None
        if 2 * sum(own.outscored for own in self.tally.players) > sum(own.wins for own in self.tally.players):
            return False
        if self._settings["ranked_by"] is None:  # The run does not say, but what one gains the other loses.
            scored = [match.scores for match in self.tally.matches.values() if match.scores]
            return all(np.isclose(own.totals[0], -own.totals[1]) for own in scored)
        return bool(self._settings["ranked_by"] == "score")

    def table(self) -> pd.DataFrame:
        import pandas as pd

        totals = pd.DataFrame(map(vars, self.tally.players))
        table = totals[["games", "wins", "draws"]].copy()
        table.insert(0, "player", self.players)
        table["win_rate"] = totals.stage_points.map(sum) / table.games
        effective = self._effective_games
        table["low"], table["high"] = rate_interval(table.win_rate.fillna(0) * effective, effective)
        if self.elo:
            table["elo"], table["elo_low"], table["elo_high"] = (
                np.round([self.elo.mean, *self.elo.interval()], 1) + 0
            )
        table["faults"] = [sum(own["count"] for own in faults.values()) for faults in totals.faults]
        if self.scores:
            table["score"] = self.scores.mean
            table["score_low"], table["score_high"] = (
                self.scores.interval() if self.tally.scored else (table.low, table.high)
            )
        order = ["score" if self.by_score else "elo", "win_rate", "player"]
        table = table.round(4).sort_values(order, ascending=[False, False, True], ignore_index=True)
        return _with_details(table, self._settings["details"])

    def superiority(self) -> np.ndarray:
        estimates = self.scores if self.by_score else self.elo
        assert estimates
        return estimates.superiority()

    def against_each(self, scores: bool) -> np.ndarray:
        """The row's mean score or points, in the games that the column played in too."""
        totals, games = np.zeros((2, len(self.players), len(self.players)))
        scores = scores and (self.tally.scored or self.elo is not None)
        for match in self.tally.matches.values():
            own, count = match.points, match.games
            if scores:
                own, count = (match.scores.totals, match.scores.games) if match.scores else ([0.0], 0)
            together = np.ix_(match.players, match.players)
            totals[together] += np.array(own)[:, None]
            games[together] += count
        np.fill_diagonal(games, 0)
        return totals / np.where(games, games, np.nan)


def _with_details(table: pd.DataFrame, details: Mapping[str, Mapping[str, str]]) -> pd.DataFrame:
    """A column of the players table never takes the place of a result."""
    results = {*table.columns, *store.ESTIMATES}
    for column in dict.fromkeys(column for own in details.values() for column in own):
        texts = [details.get(name, {}).get(column, "") for name in table.player]
        table[f"given_{column}" if column in results else column] = texts
    return table
