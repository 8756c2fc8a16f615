"""The state of a learned prior, and the two ways to learn it: all at once, or game by game.

Several habits compete to explain a hider. Each is scored only on games that it was not fitted to, and
the scores set its share of the mixture. So a habit that merely fits noise earns no share.

Ships that were never found are drawn from their game's final posterior (stochastic EM), so the cells that
happened to be shot first gain no weight. Game by game, a `Regime` keeps the probability that the hider has
changed to no habit, or to a fit of its latest games. When that is high, and two habits explain the history
better than one, learning starts again from the change.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import logsumexp

from battlebayes.belief import Belief, Regime
from battlebayes.game import Fleet, Rules
from battlebayes.game.board import board_of
from battlebayes.inference import Effort, Favourites, FleetBelief, Habit, Mixture
from battlebayes.inference.evidence import Evidence
from battlebayes.inference.habit import NO_HABIT
from battlebayes.priors.conduct import ConductCounts
from battlebayes.priors.fields import match_cell_counts
from battlebayes.priors.history import CellCounts, Sighting
from battlebayes.priors.learning import Learned, learn
from battlebayes.priors.shares import estimate_shares, support
from battlebayes.priors.stock import STOCK_SHARES, stock_habits
from battlebayes.support.progress import Progress

COUNTED, LEARNED, EARLIER = "cell counts", "learned habit", "earlier habit"
REPEAT, TURNED, RECENT = "a favourite layout", "a favourite, turned or mirrored", "recent habit"
FIRST_SHARES = {**STOCK_SHARES, COUNTED: 0.0, LEARNED: 0.1, EARLIER: 0.02, REPEAT: 0.02, TURNED: 0.01}
NAMES = list(FIRST_SHARES)
LEAST_SHARE = 0.015
"""A habit with less is left out of the mixture, though it is still scored and can come back."""
CONVINCING_FLEETS = 10
"""Cell counts of this many fleets get half of the first shares."""

FOLDS, EM_ROUNDS = 5, 5
MOST_SCORED, MOST_FAVOURITES = 2000, 2000
"""Bounds on the cost of a long history: the games that `fit` holds out, and the latest that may recur."""
SCORE_MEMORY, SCORE_DISCOUNT = 100, 0.97
"""Game by game, a game's say in the shares fades by this factor, and is 5% of what it was when dropped."""
RECENT_GAMES = 16
"""The rival to the present habit is fitted to this many games: enough to show a firm new one."""
CHANGE_RATE, CHANGE_CONFIDENCE = 0.002, 0.95
"""The chance that a hider changes habit before a game, and how probable a change must be to be examined."""
SPLIT_COST = 9.0
"""In nats: how much better two habits must explain the layouts than one, as the split is chosen to fit."""
CHANGED = Belief.from_weights([[0, 1], [0, 1]], ("unchanged", "changed"), (NO_HABIT, RECENT))
CHANGE_LAGS = (0, 5, 10)
"""The recent habit takes some games to catch on, so the change may lie this far before its lead."""
REFIT_GROWTH = 1.06
"""The habit is fitted again when its games have grown by this factor, so ever more seldom."""
EFFORT = Effort(exact=2e7, moves=20_000)

Observed = np.ndarray | Evidence
"""A whole layout, or what was seen of one."""


def as_observed(record: Fleet | Sighting) -> Observed:
    return np.array(record.layout) if isinstance(record, Fleet) else record.evidence()


def log_likelihood(habit: Habit | Favourites, game: Observed) -> float:
    if isinstance(game, Evidence):
        return habit.posterior(game, EFFORT, (0,)).log_total - habit.log_total[0]
    return float(habit.log_probability(game[None])[0])


@dataclass
class HabitLearner:
    rules: Rules
    layouts: np.ndarray
    """Every fleet met, with unseen ships filled in by a draw from the posterior."""
    learned: dict[str, Learned] = field(default_factory=dict)
    counted_fleets: float = 0.0
    start: int = 0
    """The first layout of the hider's present habit."""
    fitted: int = 0
    """How many layouts there were at the last fit."""
    scores: np.ndarray = field(default_factory=lambda: np.empty((0, len(NAMES))))
    """For the latest games and each of NAMES, the log-likelihood less that of no habit."""
    shares: np.ndarray = field(default_factory=lambda: np.array(list(FIRST_SHARES.values())))
    alarms: np.ndarray = field(default_factory=lambda: np.zeros((2, 2)))
    """For a change to no habit and to the recent one: its log odds over CHANGE_RATE, and its age in games."""
    opponents: dict[str, ConductCounts] = field(default_factory=dict)
    """Under 471, how each named player behaved."""

    @classmethod
    def empty(cls, rules: Rules) -> HabitLearner:
        return cls(rules, np.empty((0, len(rules.ships)), np.int64))

    def add_counts(self, counts: CellCounts) -> None:
        if COUNTED in self.learned:
            earlier = FleetBelief(self.rules, Mixture.of([self.learned[COUNTED].habit])).probabilities()
            counts = CellCounts(self.rules, counts.counts + self.counted_fleets * earlier)
        self.learned[COUNTED], self.counted_fleets = (
            Learned(match_cell_counts(counts, COUNTED)),
            counts.fleets,
        )
        self.shares = self._shares(self.scores, np.ones(len(self.scores)))

    def add_conduct(self, conduct: Mapping[str, ConductCounts]) -> None:
        for name, counts in conduct.items():
            earlier = self.opponents.get(name)
            self.opponents[name] = counts if earlier is None else ConductCounts(*map(np.add, earlier, counts))

    def habits(self) -> dict[str, Habit | Favourites]:
        habits: dict[str, Habit | Favourites] = {**stock_habits(self.rules)}
        habits |= {
            name: learned.habit for name, learned in self.learned.items() if not learned.habit.is_uniform
        }
        if len(layouts := self.layouts[self.start :][-MOST_FAVOURITES:]):
            images = board_of(self.rules).placement_symmetries[1:, np.arange(layouts.shape[1]), layouts]
            habits[REPEAT] = Favourites(self.rules, REPEAT, layouts)
            habits[TURNED] = Favourites(self.rules, TURNED, images.reshape(-1, layouts.shape[1]))
        return habits

    def mixture(self) -> Mixture:
        """A habit that is absent, or too unlikely to be worth solving for, gives up its share."""
        habits, shares = self.habits(), dict(zip(NAMES, self.shares, strict=True))
        shares[NO_HABIT] += sum(share for name, share in shares.items() if name not in habits)
        kept = [
            name for name in NAMES if name == NO_HABIT or (name in habits and shares[name] >= LEAST_SHARE)
        ]
        return Mixture.of([habits[name] for name in kept], [shares[name] for name in kept])

    def fit(self, games: Sequence[Observed], rng: np.random.Generator, progress: Progress) -> np.ndarray:
        """Learn from games in no order. Return each held-out game's gain over no habit, in nats."""
        folds, scores = np.array_split(rng.permutation(len(games)), min(FOLDS, len(games))), []
        for done, held_out in enumerate(folds, start=1):
            rest = replace(self, learned=dict(self.learned))
            rest._learn([games[game] for game in np.delete(np.arange(len(games)), held_out).tolist()], rng)
            habits = rest.habits()
            scores.append([_score(habits, games[game])[:-1] for game in held_out[: MOST_SCORED // FOLDS]])
            progress(done, len(folds) + 1)
        self._learn(games, rng)
        everything, gains = np.concatenate(scores), []
        for fold, own in enumerate(scores):
            others = np.concatenate([everything[:0], *scores[:fold], *scores[fold + 1 :]])
            gains.append(logsumexp(own, b=self._shares(others, np.ones(len(others))), axis=1))
        self.shares = self._shares(everything, np.ones(len(everything)))
        self.scores = everything[-SCORE_MEMORY:]
        return np.concatenate(gains)

    def update(self, game: Observed, rng: np.random.Generator) -> None:
        """Learn from the next game, watching for a change of habit."""
        *score, recent = _score(self.habits(), game)
        self.layouts = np.vstack([self.layouts, _complete(self.mixture(), game, rng)])
        self.scores = np.vstack([self.scores, score])[-SCORE_MEMORY:]

        changed = self._watch(np.array([0, recent]) - logsumexp(score, b=self.shares))
        games = len(self.layouts) - self.start
        if changed.max() > CHANGE_CONFIDENCE:
            self._consider_change(round(self.alarms[changed.argmax(), 1]))
        elif games >= (self.fitted - self.start) * REFIT_GROWTH:
            self._refit()
        if games > RECENT_GAMES and games % 3 == 0:
            self.learned[RECENT] = learn(self.rules, self.layouts[-RECENT_GAMES:], RECENT)
        self.shares = self._shares(self.scores, SCORE_DISCOUNT ** np.arange(len(self.scores))[::-1])

    def _watch(self, leads: np.ndarray) -> np.ndarray:
        """The probability of a change to each rival, after a game that it foresaw this much better."""
        log_odds, age = self.alarms.T
        before = Belief(np.outer(log_odds + np.log(CHANGE_RATE), [0, 1]))
        regime = Regime(CHANGED, CHANGE_RATE, start=before, memory=1).update(np.outer(leads, [0, 1]))
        unchanged, changed = regime.belief.log_probability.T
        just_now = regime.onset().probability[:, 1] / np.maximum(np.exp(changed), np.finfo(float).tiny)
        self.alarms = np.column_stack([changed - unchanged - np.log(CHANGE_RATE), 1 + (1 - just_now) * age])
        return np.exp(changed)

    def support(self, name: str) -> float:
        """The probability that a habit is real, judged by games that it was not fitted to."""
        return support(FIRST_SHARES[name], self.scores[:, NAMES.index(name)])

    def _learn(self, games: Sequence[Observed], rng: np.random.Generator) -> None:
        """Stochastic EM: complete the unfinished games under the habit so far, and learn it again."""
        uniform = habit = stock_habits(self.rules)[NO_HABIT]
        for _ in range(EM_ROUNDS if any(isinstance(game, Evidence) for game in games) else 1):
            guide = Mixture.of([uniform, habit], [LEAST_SHARE, 1])
            self.layouts = np.array([_complete(guide, game, rng) for game in games], np.int64).reshape(
                -1, len(self.rules.ships)
            )
            self._refit()
            if (habit := self.learned[LEARNED].habit).is_uniform:
                break

    def _refit(self) -> None:
        self.learned[LEARNED] = learn(self.rules, self.layouts[self.start :], LEARNED)
        self.fitted = len(self.layouts)

    def _consider_change(self, games_ago: int) -> None:
        """If two habits explain the layouts better than one, learn afresh, and keep the old in reserve."""
        splits = {}
        for earlier in CHANGE_LAGS:
            change = max(len(self.layouts) - games_ago - earlier, self.start)
            before, after = self.layouts[self.start : change], self.layouts[change:]
            splits[change] = learn(self.rules, before, EARLIER), learn(self.rules, after, LEARNED)
        change = max(splits, key=lambda change: sum(part.log_odds for part in splits[change]))
        old, new = splits[change]
        self._refit()
        self.alarms = np.zeros((2, 2))
        if old.log_odds + new.log_odds > self.learned[LEARNED].log_odds + SPLIT_COST:
            self.learned |= {EARLIER: old, LEARNED: new}
            self.learned.pop(RECENT, None)
            # The old scores are of another hider. The new habit starts with the evidence that proved it.
            games = min(len(self.layouts) - change, RECENT_GAMES)
            gain = new.log_odds / (len(self.layouts) - change)
            self.start, self.scores = change, np.tile(gain * (np.array(NAMES) == LEARNED), (games, 1))

    def _shares(self, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        trust = self.counted_fleets / (self.counted_fleets + CONVINCING_FLEETS)
        first = [trust if name == COUNTED else (1 - trust) * share for name, share in FIRST_SHARES.items()]
        return estimate_shares(Belief.from_weights(first, NAMES), scores, weights).probability


def _score(habits: dict[str, Habit | Favourites], game: Observed) -> np.ndarray:
    """For NAMES and then RECENT. An absent habit, or one too hard to score, ties with no habit."""
    uniform = log_likelihood(habits[NO_HABIT], game)
    rivals = [
        log_likelihood(habits[name], game) if name in habits else uniform for name in (*NAMES[1:], RECENT)
    ]
    with np.errstate(invalid="ignore"):
        gains = np.array([uniform, *rivals]) - uniform
    return np.nan_to_num(gains, nan=0.0, neginf=-1000.0, posinf=0.0)


def _complete(mixture: Mixture, game: Observed, rng: np.random.Generator) -> np.ndarray:
    """Fill in the unseen ships from the final posterior, so that ships found late count as much as any."""
    if isinstance(game, Evidence):
        habit = mixture.habits[mixture.posterior(game, EFFORT, int(rng.integers(2**31))).habits.sample(rng)]
        return habit.draw(game, 1, EFFORT, rng)[0]
    return game
