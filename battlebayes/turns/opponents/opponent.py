"""What `bayes` makes of one opponent in a listed game: its habits, and whether they can be trusted.

A Regime weighs three accounts of the opponent's conduct. When a habit that was all but certain breaks, the
games before the break are forgotten.
"""

from __future__ import annotations

import numpy as np

from battlebayes.belief import Belief, Regime
from battlebayes.turns.opponents.estimation import Evidence, estimate_habits, first_estimate, habit_counts
from battlebayes.turns.opponents.situations import SLIPS, Explanation, ListedSituations
from battlebayes.turns.solving.equilibrium import equilibrium_of

CONDUCTS = ("equilibrium", "habit", "exploiter")
"""It plays the equilibrium, keeps to the habits learned so far, or plays against our answer to them."""
HABIT = CONDUCTS.index("habit")
CHANGE_RATE = 0.002
"""The prior probability that its conduct changes before any one game."""
FIRST_ODDS = 0.25
"""Of a habit against the equilibrium, before any game."""
SURE = 0.99
EXPLOITER_SLIPS = 0.03
"""The share of an exploiter's choices that are random. It also stands for any unforeseen conduct."""
GROWTH = 0.06
"""The habits are fitted again whenever the games have grown by this share."""
CELLS_A_GAME = 15_000
"""A large table of habits waits for at least a game for that many of its cells, as fitting it is slow."""
REMEMBERED_GAMES = 5000


class Opponent:
    """It holds no tree, so that it is quick to send to a worker."""

    def __init__(self, situations: ListedSituations, prior: np.ndarray | None) -> None:
        """`prior` is a table of habits from earlier games. It serves as one more style, and the favourite."""
        self._prior, self._unfitted = prior, 0
        self._first = first_estimate(
            situations, self._styles(situations), "equilibrium" if prior is None else "prior"
        )
        start = Belief.from_weights([1, FIRST_ODDS, 0] if prior is None else [0.1, 0.9, 0], CONDUCTS)
        self.conduct = Regime(Belief.uniform(CONDUCTS), CHANGE_RATE, start=start)
        self.evidence, self.estimate, self._relied_on = Evidence.of([]), self._first, prior is not None
        self._fit(situations)

    @property
    def has_habit(self) -> bool:
        """Whether the games have raised the odds of a habit, and it is likelier than an exploiter.

        That is enough to answer it. An opponent who is in equilibrium after all gains next to nothing, since
        the habits then shrink toward the equilibrium, and the answer only chooses among equally good actions.
        """
        balanced, habit, exploiter = self.conduct.belief.probability
        return bool(habit > max(FIRST_ODDS * balanced, exploiter) + 1e-9)

    def strategy(self, situations: ListedSituations) -> np.ndarray:
        """What it is expected to play."""
        if self.has_habit:
            return situations.strategy(self.habits)
        return situations.slipping(equilibrium_of(situations.tree))

    def learn(self, situations: ListedSituations, game: list[Explanation], exploiting: np.ndarray) -> bool:
        """Take in a game, and say whether the habits were fitted again.

        `exploiting` is the table of a best response to what we played.
        """
        evidence = Evidence.of([game])
        rows, choices = evidence.row, (np.arange(len(evidence.row)), evidence.column)
        uniform, balanced = situations.styles["random"][rows], situations.styles["equilibrium"][rows]
        # Among the actions that exploit us, an exploiter may well have habits of its own.
        exploiter = exploiting[rows] * (self.habits[rows] + EXPLOITER_SLIPS)
        exploiter /= exploiter.sum(axis=1, keepdims=True)
        predictions = (
            balanced + SLIPS * (uniform - balanced),
            self.habits[rows],
            exploiter + EXPLOITER_SLIPS * (uniform - exploiter),
        )
        self.conduct = self.conduct.update([evidence.weigh(own[choices])[1][0] for own in predictions])
        self.evidence = self.evidence.then(evidence).last(REMEMBERED_GAMES)
        self._unfitted += 1
        trust = self.conduct.belief.probability[HABIT]
        self._relied_on |= bool(trust > SURE)
        if self._relied_on and trust < 1 - SURE:
            self._start_afresh(situations)
        elif self._unfitted < max(GROWTH * self.evidence.games, self.habits.size // CELLS_A_GAME):
            return False
        self._fit(situations)
        return True

    def _start_afresh(self, situations: ListedSituations) -> None:
        """Keep only the games since the habit broke."""
        onset = self.conduct.change_point(confidence=0) or 0
        self.evidence = self.evidence.last(self.conduct.steps - onset)
        self._prior, self._relied_on = None, False
        self.estimate = self._first = first_estimate(situations, situations.styles, "equilibrium")

    def _styles(self, situations: ListedSituations) -> dict[str, np.ndarray]:
        return situations.styles | ({} if self._prior is None else {"prior": self._prior})

    def _fit(self, situations: ListedSituations) -> None:
        styles = self._styles(situations)
        self.estimate = estimate_habits(situations, styles, self.evidence, self._first, self.estimate)
        counts = habit_counts(situations, styles, self.estimate)
        self.habits = counts.predict().probability
        self.doubt = (counts.deviation() ** 2).sum(axis=1, keepdims=True)
        """By situation, the variance of the habits: how much there is to learn there."""
        self._unfitted = 0
