"""Dirichlet pseudo-counts: learning how often each state comes up.

`strength` imaginary observations are spread over the states as `base` says, and real ones are added
to them. With little data the prediction stays near the base; with much it follows the data.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from battlebayes.belief.belief import Belief

if TYPE_CHECKING:
    import pandas as pd


class Counts:
    """Counts of the states of `base`, with its shape and labels. Immutable, like Belief.

    >>> die = Counts(Belief.uniform(["low", "high"]), strength=2).add([6, 0])
    >>> die.predict().probability.round(3).tolist()
    [0.875, 0.125]
    """

    def __init__(self, base: Belief, strength: ArrayLike = 1.0, observed: ArrayLike = 0.0) -> None:
        """`strength` is one number, or one for each variable."""
        self.base = base
        self.strength = np.array(strength, dtype=float)
        self.observed = np.broadcast_to(np.array(observed, dtype=float), base.shape)
        if not (np.isfinite(self.strength) & (self.strength > 0)).all():
            raise ValueError("strength must be positive and finite")
        if not (np.isfinite(self.observed) & (self.observed >= 0)).all():
            raise ValueError("counts must be finite and not negative")

    @property
    def _imagined(self) -> np.ndarray:
        return self.strength[..., None] * self.base.probability

    def add(self, counts: ArrayLike) -> Counts:
        """Add observations. Fractions are welcome: a posterior counts as one spread-out observation."""
        return Counts(self.base, self.strength, self.observed + np.asarray(counts))

    def forget(self, rate: float) -> Counts:
        """Drop that share of everything observed, so that the prediction slides back toward the base."""
        if not 0 <= rate <= 1:
            raise ValueError("rate must be between 0 and 1")
        return Counts(self.base, self.strength, self.observed * (1 - rate))

    def predict(self) -> Belief:
        """The distribution of the next observation."""
        return Belief.from_weights(self._imagined + self.observed, self.base.states, self.base.variables)

    def deviation(self) -> np.ndarray:
        """The standard deviation of each state's rate. It tells "never seen" from "seen both ways"."""
        rate = self.predict().probability
        total = self.strength + self.observed.sum(axis=-1)
        return np.sqrt(rate * (1 - rate) / (total[..., None] + 1))

    def log_evidence(self) -> np.ndarray:
        """For each variable, the log probability of the observations in one given order."""
        seen = self.observed > 0
        imagined = np.where(seen, self._imagined, 1)
        by_state = gammaln(imagined + self.observed) - gammaln(imagined)
        total = self.observed.sum(axis=-1)
        return by_state.sum(axis=-1) + gammaln(self.strength) - gammaln(self.strength + total)

    def log_bayes_factor(self) -> np.ndarray:
        """For each variable, the evidence for rates of its own against rates equal to the base."""
        under_base = self.observed * np.where(self.observed > 0, self.base.log_probability, 0)
        return self.log_evidence() - under_base.sum(axis=-1)

    def to_frame(self) -> pd.DataFrame:
        """The prediction's frame, with columns `count` and `deviation`."""
        frame = self.predict().to_frame()
        return frame.assign(count=self.observed.ravel(), deviation=self.deviation().ravel())

    def __repr__(self) -> str:
        return f"<Counts: {self.observed.sum():g} observations of {len(self.base.states)} states>"
