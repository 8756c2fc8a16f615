"""A model of how one player acts, fitted to saved games."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import KFold
from sklearn.utils.validation import check_is_fitted

from battlebayes.belief import Belief, Counts
from battlebayes.belief.rates import rate
from battlebayes.support.digests import digest
from battlebayes.support.errors import InputError, whole_number
from battlebayes.support.files import PathLike, parsing, read_document, write_document
from battlebayes.support.progress import Progress
from battlebayes.turns.definition.loading import load_rules
from battlebayes.turns.definition.rules import Simulator
from battlebayes.turns.definition.spiel import PREFIX
from battlebayes.turns.definition.view import Situation
from battlebayes.turns.inference.histories import Policy
from battlebayes.turns.opponents import habit_views
from battlebayes.turns.opponents.estimation import (
    Estimate,
    Evidence,
    estimate_habits,
    first_estimate,
    habit_counts,
)
from battlebayes.turns.opponents.explaining import PlayedGame, explain
from battlebayes.turns.opponents.situations import SLIPS, Situations, situations_of
from battlebayes.turns.solving.tree import tree_of

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

KIND, VERSION = "habits", 1
FAVOURITES = "favourite actions"
LIKING_STRENGTH = 3.0
PASSES = 4
"""Of the estimation, each going on from the last."""


class _Fit(NamedTuple):
    estimate: Estimate
    counts: Counts


class Habits(BaseEstimator):
    """How a player acts in each situation of a turn-based game. It follows scikit-learn's conventions.

    `rules` is anything that `load_rules` takes. `folds` is for the held-out gain, and 0 leaves that out.
    In a game too large to list, habits carry over to new situations through the names of the actions.

    After `fit`, `counts_` holds the player's `Counts`, a row for each of `situations_` that it may have met.
    `weights_` is the mixture that they shrink toward. `held_out_gain_` maps `random`, and in a listed game
    `equilibrium`, to each game's cross-validated log-likelihood less that under such play, in nats.
    """

    def __init__(self, rules: Any = None, folds: int = 5, seed: int = 0) -> None:
        self.rules, self.folds, self.seed = rules, folds, seed

    def fit(
        self,
        games: Iterable[PlayedGame],
        y: None = None,
        progress: Progress | None = None,
        player: str | None = None,
    ) -> Habits:
        """Learn from games such as `run.games_of(player)` gives.

        In a run that has a `player` of that name, the habits are a model of that player alone.
        """
        rules, games = load_rules(self.rules), list(games)
        if not games:
            raise InputError("there are no finished games to learn from")
        folds = min(whole_number("folds", self.folds, 0), len(games))
        shuffler = np.random.RandomState(np.random.MT19937(self.seed))  # A plain seed must fit in 32 bits.
        splits = list(KFold(folds, shuffle=True, random_state=shuffler).split(games)) if folds > 1 else []
        report = progress or (lambda done, total: None)
        situations, explained = explain(rules, games, self.seed, lambda done, total: report(done, 2 * total))
        self.rules_, self.game_, self.games_, self.player_ = rules, rules.name, len(games), player
        fit = _fit(situations, Evidence.of(explained))
        met = np.flatnonzero(fit.estimate.observed.sum(axis=1))
        known = list(situations.rows)
        self.situations_ = [known[row] for row in met]
        self.weights_, self.twin_strength_ = fit.estimate.weights, fit.estimate.twin_strength
        self._keep(fit.counts.base.probability[met], fit.estimate.own_strength, fit.estimate.observed[met])
        scores = np.zeros(len(games))
        for done, (train, test) in enumerate(splits, start=1):
            table = (
                _fit(situations, Evidence.of(explained[own] for own in train)).counts.predict().probability
            )
            scores[test] = _log_likelihood(table, Evidence.of(explained[own] for own in test))
            report(len(splits) + done, 2 * len(splits))
        uniform = situations.styles["random"]
        self.held_out_gain_ = {
            name: scores - _log_likelihood(table + SLIPS * (uniform - table), Evidence.of(explained))
            for name, table in situations.styles.items()
            if splits and name in ("random", "equilibrium")
        }
        return self

    def predict_proba(self, situations: Iterable[Situation]) -> list[np.ndarray]:
        """For each `(seat, seen, actions)`, the probability of each action."""
        policy = self.policy()
        return [np.array(policy(Situation(seat, seen, tuple(actions)))) for seat, seen, actions in situations]

    def score_samples(self, games: Iterable[PlayedGame]) -> np.ndarray:
        """The log-likelihood of each game, less that under random play, in nats."""
        situations, explained = explain(self._rules(None), list(games), self.seed, None)
        table, evidence = np.zeros(situations.legal.shape), Evidence.of(explained)
        table[situations.legal] = np.concatenate([[], *self.predict_proba(situations.rows)])
        return _log_likelihood(table, evidence) - _log_likelihood(situations.styles["random"], evidence)

    def score(self, games: Iterable[PlayedGame], y: None = None) -> float:
        """The mean of `score_samples`. Higher is better."""
        return float(self.score_samples(games).mean())

    def table(self, rules: Any = None) -> tuple[Situations, np.ndarray]:
        """The probabilities in every situation of a listed game, or in those met of a larger one."""
        rules = self._rules(rules)
        situations = situations_of(tree) if (tree := tree_of(rules)) else Situations(self.situations_)
        observed = np.zeros(situations.legal.shape)
        fits = rules.name == self.game_ and all(own in situations.rows for own in self.situations_)
        if fits:
            for own, counts in zip(self.situations_, self._rows("counts"), strict=True):
                observed[situations.rows[own], : len(counts)] = counts
        styles = _styles(situations, observed)
        if not fits or set(self.weights_) != {*styles, *situations.pools}:
            other = "other rules of that name" if rules.name == self.game_ else rules.name
            raise InputError(f"these habits were learned in {self.game_}, and do not fit {other}")
        estimate = Estimate(observed, self.weights_, self.twin_strength_, float(self.counts_.strength))
        return situations, habit_counts(situations, styles, estimate).predict().probability

    def policy(self, rules: Any = None) -> Policy:
        """A function from a situation to the probabilities of its actions."""
        situations, table = self.table(rules)
        liking = {} if situations.pools else _liking(situations, self.counts_.observed)
        return _TablePolicy(situations.rows, table, self.weights_, liking)

    def to_frame(self) -> pd.DataFrame:
        """A row for each action in a situation met: `seat, seen, action, probability, count, deviation`."""
        check_is_fitted(self)
        return habit_views.frame(self.situations_, self.counts_)

    def to_pgmpy(self) -> Any:
        """A Bayesian network `seat` -> `seen` -> `action`, with `seat` a parent of `action` too.

        Its tables may have up to 20 million entries.
        """
        return habit_views.network(self.to_frame())

    def summary(self) -> str:
        """The mixture, and the habits in the commonest situations, in plain words."""
        return habit_views.summary(self.to_frame(), self.weights_)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Stacked bars of the actions in the commonest situations."""
        return habit_views.plot(self.to_frame(), ax)

    def fingerprint(self) -> str:
        """A hash of what has been learned. A run records it, to say which prior it started from."""
        return digest([self.game_, sorted(self.weights_.items()), self._rows("counts")])

    def save(self, path: PathLike) -> None:
        """As versioned JSON."""
        check_is_fitted(self)
        body = {"game": self.game_, "games": self.games_, "player": self.player_, "weights": self.weights_}
        strengths = {"twin_strength": self.twin_strength_, "strength": float(self.counts_.strength)}
        rows = {"situations": self.situations_, "counts": self._rows("counts"), "base": self._rows("base")}
        write_document(path, KIND, VERSION, body | strengths | rows)

    @classmethod
    def load(cls, source: Habits | PathLike, rules: Any = None) -> Habits:
        """From a file that `save` wrote. To predict, a game of the user's own must be given as `rules`."""
        if isinstance(source, Habits):
            return source
        document, habits = read_document(source, KIND, VERSION), cls(rules)
        with parsing(source, "habits file"):
            habits.game_, habits.games_ = str(document["game"]), int(document["games"])
            habits.player_ = document.get("player")
            habits.weights_ = {name: float(weight) for name, weight in document["weights"].items()}
            habits.twin_strength_ = float(document["twin_strength"])
            if not all(0 < own < math.inf for own in (habits.twin_strength_, *habits.weights_.values())):
                raise ValueError("weights and strengths must be positive")
            habits.situations_ = [
                Situation(int(seat), str(seen), tuple(map(str, actions)))
                for seat, seen, actions in document["situations"]
            ]
            legal = Situations(habits.situations_).legal
            base, counts = np.zeros((2, *legal.shape))
            for table, key in ((base, "base"), (counts, "counts")):
                if list(map(len, document[key])) != legal.sum(axis=1).tolist():
                    raise ValueError(f"{key} does not match the situations")
                table[legal] = [value for row in document[key] for value in row]
            habits._keep(base, document["strength"], counts)
        return habits

    def _keep(self, base: np.ndarray, strength: float, observed: np.ndarray) -> None:
        if not self.situations_:
            raise InputError("that player never had a turn")
        self.counts_ = Counts(Belief.from_weights(base, variables=self.situations_), strength, observed)

    def _rows(self, which: str) -> list[list[float]]:
        table = self.counts_.observed if which == "counts" else self.counts_.base.probability
        return [row[: len(own.actions)].tolist() for row, own in zip(table, self.situations_, strict=True)]

    def _rules(self, given: Any) -> Simulator:
        check_is_fitted(self)
        if given is not None:
            return load_rules(given)
        if not hasattr(self, "rules_"):
            if self.rules is None and not self.game_.startswith(PREFIX):
                raise InputError(f"these habits need the rules of {self.game_}: give load() rules=")
            self.rules_ = load_rules(self.game_ if self.rules is None else self.rules)
        return self.rules_


@dataclass
class _TablePolicy:
    rows: dict[Situation, int]
    table: np.ndarray
    weights: dict[str, float]
    liking: dict[str, float]

    def __call__(self, situation: Situation) -> Sequence[float]:
        if (row := self.rows.get(situation)) is not None:
            return self.table[row, : len(situation.actions)].tolist()
        if FAVOURITES not in self.weights:
            raise InputError(f"seat {situation.seat} never has those actions after seeing {situation.seen!r}")
        alone = Situations([situation])
        styles = alone.styles | {FAVOURITES: _favourites(alone, self.liking)}
        return np.sum([weight * styles[name][0] for name, weight in self.weights.items()], axis=0).tolist()


def _fit(situations: Situations, evidence: Evidence) -> _Fit:
    styles = _styles(situations, np.zeros(situations.legal.shape))
    estimate = first = first_estimate(situations, styles, "equilibrium" if situations.pools else "random")
    for _ in range(PASSES):
        estimate = estimate_habits(situations, styles, evidence, first, estimate)
        styles = _styles(situations, estimate.observed)
    return _Fit(estimate, habit_counts(situations, styles, estimate))


def _styles(situations: Situations, observed: np.ndarray) -> dict[str, np.ndarray]:
    """Without a tree to say which situations are alike, the names of actions carry habits between them."""
    if situations.pools:
        return situations.styles
    return situations.styles | {FAVOURITES: _favourites(situations, _liking(situations, observed))}


def _liking(situations: Situations, observed: np.ndarray) -> dict[str, float]:
    """For each name, how much more often it was chosen than at random, after a few imagined choices."""
    taken: Counter[str] = Counter()
    expected: Counter[str] = Counter()
    for situation, row in zip(situations.rows, observed.tolist(), strict=True):
        taken.update(dict(zip(situation.actions, row, strict=False)))
        expected.update(dict.fromkeys(situation.actions, sum(row) / len(situation.actions)))
    return {name: rate(taken[name], expected[name], 1.0, LIKING_STRENGTH) for name in expected}


def _favourites(situations: Situations, liking: dict[str, float]) -> np.ndarray:
    table = np.zeros(situations.legal.shape)
    table[situations.legal] = [liking.get(name, 1.0) for own in situations.rows for name in own.actions]
    return table / table.sum(axis=1, keepdims=True)


def _log_likelihood(table: np.ndarray, evidence: Evidence) -> np.ndarray:
    return evidence.weigh(table[evidence.row, evidence.column])[1]
