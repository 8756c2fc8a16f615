"""What `bayes` makes of one opponent in a listed game: its habits, and whether they can be trusted."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from battlebayes.belief import Belief, Regime
from battlebayes.turns.equilibrium import equilibrium_of, normalised, plan_of
from battlebayes.turns.estimation import Evidence, Explanation, estimate_habits, first_estimate, habit_counts
from battlebayes.turns.situations import ListedSituations

CONDUCTS = ("equilibrium", "habit", "exploiter")
"""It plays the equilibrium, keeps to the habits learned so far, or plays against our answer to them."""
HABIT = CONDUCTS.index("habit")
CHANGE_RATE = 0.002
"""The prior probability that its conduct changes before any one game."""
SURE = 0.99
SLIPS = {"equilibrium": 0.01, "exploiter": 0.03}
"""The share of their choices that these are taken to make at random. Another equilibrium may differ a little."""
GROWTH = 0.06
"""The habits are fitted again whenever the games have grown by this share."""
REMEMBERED_GAMES = 5000


class Opponent:
    """It holds no tree, so that it is quick to send to a worker."""

    def __init__(self, situations: ListedSituations, prior: np.ndarray | None) -> None:
        """`prior` is a table of habits from earlier games. It serves as one more style, and the favourite."""
        self._prior = prior
        self._first = first_estimate(situations, self._styles(situations), "equilibrium" if prior is None else "prior")
        start = Belief.from_weights([0.8, 0.2, 0] if prior is None else [0.1, 0.9, 0], CONDUCTS)
        self.conduct = Regime(Belief.uniform(CONDUCTS), CHANGE_RATE, start=start)
        self.evidence, self.estimate, self._relied_on = Evidence.of([]), self._first, prior is not None
        self._fit(situations)

    @property
    def has_habit(self) -> bool:
        return bool(self.conduct.belief.probability[HABIT] > 0.5)

    def strategy(self, situations: ListedSituations) -> np.ndarray:
        """What it is expected to play."""
        return self.habits if self.has_habit else _slipping(situations, equilibrium_of(situations.tree), "equilibrium")

    def learn(self, situations: ListedSituations, reach: dict[int, float], exploiting: np.ndarray) -> bool:
        """Take in a game, and say whether the habits were fitted again.

        `reach` has each last sequence that the opponent may have played, with the probability of the rest of
        such a game. `exploiting` is a best response to what we played.
        """
        tree = situations.tree
        paths = [tree.choices(sequence) for sequence in reach]
        game: list[Explanation] = [
            (weight, [(situations.row_of_set[index], column) for index, column in path])
            for weight, path in zip(reach.values(), paths, strict=True)
        ]
        evidence = Evidence.of([game])
        sequences = [tree.form.first[index] + column for path in paths for index, column in path]
        # Among the actions that exploit us, an exploiter may well have habits of its own.
        exploiter = normalised(tree, exploiting * (self.habits + SLIPS["exploiter"]))
        predictions = _slipping(situations, equilibrium_of(tree), "equilibrium"), self.habits, _slipping(situations, exploiter, "exploiter")
        self.conduct = self.conduct.update([evidence.weigh(own[sequences])[1][0] for own in predictions])
        self.evidence, self._unfitted = self.evidence.then(evidence).last(REMEMBERED_GAMES), self._unfitted + 1
        trust = self.conduct.belief.probability[HABIT]
        if self._relied_on and trust < 1 - SURE:
            self._start_afresh(situations)
        elif self._unfitted < GROWTH * self.evidence.games:
            return False
        self._relied_on |= trust > SURE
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
        self.habits = situations.strategy(counts.predict().probability)
        variance = (counts.deviation() ** 2).sum(axis=1, keepdims=True)
        self.doubt = situations.strategy(variance * situations.legal)
        """By sequence, the variance of the habits in its situation: how much there is to learn there."""
        self._unfitted = 0


def reach_of(
    situations: ListedSituations, leaves: np.ndarray, seat: int, others: dict[int, np.ndarray]
) -> dict[int, float]:
    """For each last sequence of `seat` at these leaves, the probability of chance and of the `others`' moves."""
    form = situations.tree.form
    weights = form.chance[leaves]
    for other, strategy in others.items():
        weights = weights * plan_of(form, strategy)[form.last[leaves, other]]
    reach: dict[int, float] = defaultdict(float)
    for sequence, weight in zip(form.last[leaves, seat].tolist(), weights.tolist(), strict=True):
        reach[sequence] += weight
    return reach


def _slipping(situations: ListedSituations, strategy: np.ndarray, conduct: str) -> np.ndarray:
    return strategy + SLIPS[conduct] * (situations.tree.uniform() - strategy)
