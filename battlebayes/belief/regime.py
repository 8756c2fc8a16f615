"""A belief about something that may change, which says when it did.

This is a hidden Markov model. Before each step, with probability `rate`, the state is drawn afresh from the
prior. The forward algorithm gives the belief about the present state. Beside it, each state keeps the
distribution of its *onset*, the step at which it took over from another state. Given the state, later
evidence says nothing about its onset, so both are exact.
"""

from __future__ import annotations

from copy import copy
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from battlebayes.belief.belief import Belief

if TYPE_CHECKING:
    import pandas as pd


class Regime:
    """Which state of `prior` holds now, and since when. Immutable, and a stack if `prior` is one.

    >>> coin = Regime(Belief.uniform(["tails", "heads"]), rate=0.01)
    >>> for heads in [0] * 20 + [1] * 8:
    ...     coin = coin.update(np.log([0.1, 0.9] if heads else [0.9, 0.1]))
    >>> coin.belief.probability.round(2).tolist(), coin.change_point()
    ([0.0, 1.0], 20)
    """

    def __init__(self, prior: Belief, rate: float, *, start: Belief | None = None, memory: int = 100) -> None:
        """`start` is the belief before the first step, if it is not the prior.

        Onsets are kept for the last `memory` updates. Each update takes time in proportion to that.
        """
        if not 0 <= rate <= 1 or memory < 0:
            raise ValueError("rate must be between 0 and 1, and memory must not be negative")
        self.prior, self.rate, self.memory = prior, rate, memory
        first = start or prior
        self.belief = Belief(first.log_weights, first.states, first.variables)
        """About the state at the last step."""
        self.steps = 0
        self._onset_steps: tuple[int, ...] = ()
        self._onset_given_state = np.ones((1, *first.shape))  # "Earlier", then each of the onset steps.

    @property
    def log_evidence(self) -> np.ndarray:
        """The log probability of all evidence so far."""
        return self.belief.log_evidence

    def predict(self, steps: int = 1) -> Belief:
        """The belief about the state that many steps from now."""
        return self.belief.drift(self.prior, self._rate_over(steps))

    def update(self, log_likelihood: ArrayLike, steps: int = 1) -> Regime:
        """Take in the evidence of the next step, or of several among which no change is looked for."""
        foreseen, updated = self.predict(steps), copy(self)
        updated.belief, updated.steps = foreseen.condition(log_likelihood), self.steps + steps
        if not self.memory:
            return updated
        arriving = self._rate_over(steps) * self.prior.probability * (1 - self.belief.probability)
        fresh = np.minimum(arriving / np.maximum(foreseen.probability, np.finfo(float).tiny), 1)
        onsets = np.concatenate([self._onset_given_state * (1 - fresh), fresh[None]])
        if len(self._onset_steps) == self.memory:
            onsets[1] += onsets[0]
            onsets = onsets[1:]
        updated._onset_given_state = onsets
        updated._onset_steps = (*self._onset_steps, self.steps)[-self.memory :]
        return updated

    def onset(self) -> Belief:
        """How many steps came before the present state took over. None: it has held all through memory."""
        onsets = np.moveaxis(self.belief.expect(self._onset_given_state), 0, -1)
        if not self._onset_steps:
            onsets = np.ones((*self.belief.shape[:-1], 1))
        return Belief.from_weights(onsets, (None, *self._onset_steps), self.belief.variables)

    @property
    def change_probability(self) -> np.ndarray:
        """The probability that the state has changed within memory."""
        return 1 - self.onset().probability[..., 0]

    def change_point(self, confidence: float = 0.95) -> int | None:
        """The likeliest onset, once a change is that probable. A stack has `onset` instead."""
        if len(self.belief.variables) > 1:
            raise ValueError("a stack has no single change point; use onset()")
        onset = self.onset().probability.ravel()
        changed = self._onset_steps and 1 - onset[0] >= confidence
        return self._onset_steps[onset[1:].argmax()] if changed else None

    def to_frame(self) -> pd.DataFrame:
        """The frame of the belief about the present state."""
        return self.belief.to_frame()

    def _rate_over(self, steps: int) -> float:
        return 1 - (1 - self.rate) ** steps

    def __repr__(self) -> str:
        return f"<Regime: {len(self.belief.states)} states, after {self.steps} steps>"
