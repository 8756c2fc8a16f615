"""The estimator that users fit, inspect, save and hand to a belief or a player."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from battlebayes.arena import Run
from battlebayes.game import Rules, csv_files
from battlebayes.inference import FleetBelief, Mixture, display
from battlebayes.priors import model as models
from battlebayes.priors.history import CellCounts, Record, SharedGame, load_history
from battlebayes.priors.learning import Finding
from battlebayes.priors.model import HabitLearner
from battlebayes.priors.opponent import ConductModel
from battlebayes.priors.storage import fingerprint, load_model, save_model
from battlebayes.support.errors import InputError
from battlebayes.support.files import PathLike
from battlebayes.support.progress import Progress
from battlebayes.support.tables import Table, is_file

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Games: TypeAlias = "Iterable[Record] | Table | Run"
UNIFORM = "uniform"
BUILT_IN = {"human": Path(__file__).with_name("human.json")}


class FleetPrior(BaseEstimator):
    """A hider's habits, as a Bayesian mixture that includes having none.

    A history is a list of fleets, sightings and cell counts, as `load_history` returns, or a DataFrame,
    run, file or folder that it reads. `rules` defaults to the history's own, and the prior then suits any
    rules with the same board, ships and `touching`. `seed` drives the folds, and the draws that complete
    unfinished games.
    """

    def __init__(self, rules: Rules | PathLike | None = None, seed: int = 0) -> None:
        self.rules = rules
        self.seed = seed

    def fit(self, history: Games, y: None = None, *, progress: Progress | None = None) -> FleetPrior:
        """Learn from games in no particular order. `progress` is told the rounds done and due.

        Sets `held_out_gain_`: for cross-validated games, the log-likelihood over uniform, in nats.
        """
        records = as_records(history, self.rules)
        model = self._new_model(records)
        games = _take(model, records)
        self.held_out_gain_ = (
            model.fit(games, np.random.default_rng(self.seed), progress or (lambda done, total: None))
            if games
            else np.empty(0)
        )
        self.model_, self.credit_ = model, ""
        return self

    def partial_fit(self, history: Games, y: None = None) -> FleetPrior:
        """Learn from further games in the order played, following any change of habit."""
        fitted = hasattr(self, "model_") and not self.is_uniform
        records = as_records(history, self.rules, self.model_.rules if fitted else None)
        if not fitted and (records or not self.is_uniform):
            self.model_, self.credit_ = self._new_model(records), ""
        for game in _take(self.model_, records):
            self.model_.update(game, np.random.default_rng([self.seed, len(self.model_.layouts)]))
        return self

    def score_samples(self, history: Games) -> np.ndarray:
        """The log-likelihood of each fleet, or of the answers in each sighting, in nats."""
        check_is_fitted(self)
        records = as_records(history, None, None if self.is_uniform else self.model_.rules)
        model = HabitLearner.empty(records[0].rules) if self.is_uniform and records else self.model_
        mixture = self.mixture(model.rules)
        if any(isinstance(record, CellCounts) for record in records):
            raise InputError("cell counts hold no single games to score")
        games = _games(model, records)
        by_habit = [[models.log_likelihood(habit, game) for game in games] for habit in mixture.habits]
        return np.logaddexp.reduce(by_habit + mixture.shares.log_probability[:, None], axis=0)

    def score(self, history: Games, y: None = None) -> float:
        """The mean log-likelihood of a game. Higher is better."""
        return float(self.score_samples(history).mean())

    def mixture(self, rules: Rules) -> Mixture:
        """The habits with their shares, for a belief under these rules."""
        check_is_fitted(self)
        if self.is_uniform:
            return Mixture.uniform(rules)
        if not rules.hides_like(self.model_.rules):
            raise InputError(_other_rules("the prior", self.model_.rules, rules))
        return self.model_.mixture()

    @property
    def is_uniform(self) -> bool:
        """Whether it is `FleetPrior.load("uniform")`, which has learned nothing and suits any rules."""
        return hasattr(self, "model_") and self.model_.shares[0] == 1 and not len(self.model_.layouts)

    def belief(self) -> FleetBelief:
        """The belief before the first shot."""
        check_is_fitted(self)
        return FleetBelief(self.model_.rules, self, seed=self.seed)

    def to_frame(self) -> pd.DataFrame:
        """A row for each cell: `cell, row, col, probability`, and the probability under `uniform` fleets."""
        belief = self.belief()
        return belief.to_frame().assign(uniform=FleetBelief(belief.rules).probabilities())

    def habits(self) -> pd.DataFrame:
        """A row for each habit in the mixture: the probability that the next fleet follows it."""
        shares = self.belief().prior.shares.to_frame().rename(columns={"state": "habit"})
        return shares.sort_values("probability", ascending=False, ignore_index=True)

    def findings(self) -> pd.DataFrame:
        """A row for each trait of those habits, with the probability that it is real."""
        rows = [(name, *finding) for name in self.habits().habit for finding in self._findings(name)]
        return pd.DataFrame(rows, columns=["habit", *Finding._fields])

    def opponent_model(self) -> ConductModel:
        """For 471: what the actions of each player in the history say about the board."""
        check_is_fitted(self)
        return ConductModel(self.model_.opponents)

    def summary(self) -> str:
        """The habits and findings in plain words."""
        habits, lines = self.habits(), ["The next fleet will follow:"]
        for name, share in habits.itertuples(index=False):
            lines.append(f"{display.per_cent(share):>5}%  {name}")
            lines += [f"{'':10}{_in_words(finding)}" for finding in self._findings(name)]
        if self.model_.opponents:
            lines.append(f"Opponents studied: {', '.join(self.model_.opponents)}")
        return "\n".join([*lines, self.credit_]).rstrip()

    def plot(self, ship: str | None = None, ax: Axes | None = None) -> Axes:
        """A heat map of where the next fleet, or one of its ships, will lie."""
        belief = self.belief()
        title = (
            "Where the next fleet will lie"
            if ship is None
            else f"Where the {belief.rules.ship(ship)} will lie"
        )
        return display.plot(belief.grid(ship), (), title, ax)

    def save(self, path: PathLike) -> None:
        """Write it as JSON, with all that it needs to go on learning."""
        check_is_fitted(self)
        save_model(path, self.model_, self.credit_)

    def fingerprint(self) -> str:
        """A hash of all that has been learned. A run records it, to say which prior it started from."""
        check_is_fitted(self)
        return fingerprint(self.model_)

    @classmethod
    def load(cls, source: FleetPrior | PathLike) -> FleetPrior:
        """A saved prior, `"uniform"`, or `"human"`: fitted to 56,837 classic fleets that people placed."""
        if isinstance(source, FleetPrior):
            return source
        if isinstance(source, str) and source.casefold() == UNIFORM:
            prior = cls()
            prior.model_, prior.credit_ = (
                replace(HabitLearner.empty(Rules()), shares=np.eye(len(models.NAMES))[0]),
                "",
            )
            return prior
        model, credit = load_model(
            BUILT_IN.get(source.casefold(), source) if isinstance(source, str) else source
        )
        prior = cls(model.rules)
        prior.model_, prior.credit_ = model, credit
        return prior

    def _findings(self, name: str) -> list[Finding]:
        """A finding is real only if its habit is."""
        learned, support = self.model_.learned.get(name), self.model_.support(name)
        findings = [
            own._replace(probability=own.probability * support)
            for own in (learned.findings if learned else ())
        ]
        return [finding for finding in findings if finding.probability > 0.5]

    def _new_model(self, records: list[Record]) -> HabitLearner:
        if self.rules is None and not records:
            raise InputError("the history is empty, and no rules were given")
        return HabitLearner.empty(Rules.load(self.rules or records[0].rules))


def as_records(
    history: Games, rules: Rules | PathLike | None = None, fitted: Rules | None = None
) -> list[Record]:
    """A table that states no rules is read under `rules`, or else under those of a `fitted` prior."""
    if isinstance(history, Run) or (isinstance(history, str | os.PathLike) and Path(history).is_dir()):
        return load_history(history, rules=rules or fitted)
    if isinstance(history, pd.DataFrame) or is_file(history):
        return load_history(history, rules=csv_files.stated_rules(history) or rules or fitted)
    if not isinstance(history, Iterable):
        raise InputError(f"a history is a list of games, a table or a run, not {history!r}")
    return [_checked(record) for record in history]


def _take(model: HabitLearner, records: list[Record]) -> list[models.Observed]:
    """Give any cell counts and conduct to the model, and return the games."""
    games = _games(model, records)
    if counts := [record.counts for record in records if isinstance(record, CellCounts)]:
        model.add_counts(CellCounts(model.rules, np.sum(counts, axis=0)))
    for record in records:
        if isinstance(record, SharedGame):
            model.add_conduct(record.conduct)
    return games


def _games(model: HabitLearner, records: list[Record]) -> list[models.Observed]:
    for record in records:
        if not record.rules.hides_like(model.rules):
            raise InputError(_other_rules("the history", record.rules, model.rules))
    boards = [record.board if isinstance(record, SharedGame) else record for record in records]
    return [models.as_observed(board) for board in boards if not isinstance(board, CellCounts)]


def _checked(record: object) -> Record:
    if not isinstance(record, Record):
        raise InputError(f"a history is a list such as load_history returns; it cannot hold {record!r}")
    return record


def _other_rules(what: str, theirs: Rules, ours: Rules) -> str:
    if str(theirs).partition(", feedback")[0] == str(ours).partition(", feedback")[0]:
        return f"{what} is for the ships {', '.join(theirs.names)}, not {', '.join(ours.names)}"
    return f"{what} is for other rules ({theirs}) than these ({ours})"


def _in_words(finding: Finding) -> str:
    rates = ""
    if finding.seen is not None and finding.expected is not None:
        seen, expected = display.per_cent(finding.seen), display.per_cent(finding.expected)
        rates = f": {seen}% of the time, against {expected}% by chance"
    return f"{finding.who} {finding.what}{rates} ({display.per_cent(min(finding.probability, 0.999))}% sure)"
