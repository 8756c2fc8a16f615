"""A stack of categorical distributions, updated by Bayes' rule.

The last axis of every array runs over *states*: the hypotheses, one of which is true. Any axes before
it run over *variables*, each with a distribution of its own: ships, map cells, opponents. A domain
supplies the states and arrays of log-likelihoods, and this module does the rest.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from battlebayes.belief.networks import joint_posterior
from battlebayes.support.errors import Contradiction

if TYPE_CHECKING:
    import pandas as pd

Labels = Sequence[Any] | None


def log_of(weights: ArrayLike) -> np.ndarray:
    """The logarithm, with a silent -inf for zero."""
    with np.errstate(divide="ignore"):
        return np.log(np.asarray(weights, dtype=float))


def _bits(probability: np.ndarray) -> np.ndarray:
    return 0.0 - (probability * np.log2(np.where(probability > 0, probability, 1))).sum(axis=-1)


class Belief:
    """Labelled categorical distributions in log space. Immutable: updates return a new belief.

    >>> coin = Belief.uniform(["fair", "two-headed"])
    >>> after_heads = coin.condition(np.log([0.5, 1.0]))
    >>> after_heads.probability.round(3).tolist(), float(np.exp(after_heads.log_evidence).round(2))
    ([0.333, 0.667], 0.75)
    """

    def __init__(self, log_weights: ArrayLike, states: Labels = None, variables: Labels = None) -> None:
        """`log_weights` need not be normalised. `variables` labels the stack, flattened in C order."""
        self.log_weights = np.array(log_weights, dtype=float)
        self.log_weights.flags.writeable = False
        if self.log_weights.ndim == 0 or self.shape[-1] == 0:
            raise ValueError("a belief needs at least one state")
        width = self.shape[-1]
        height = self.log_weights.size // width
        self.states = range(width) if states is None else states
        self.variables = range(height) if variables is None else variables
        if (len(self.variables), len(self.states)) != (height, width):
            raise ValueError(f"the labels do not match weights of shape {self.shape}")
        self._peak = self.log_weights.max(axis=-1, keepdims=True)
        if not np.isfinite(self._peak).all():
            if not (self._peak < np.inf).all():
                raise ValueError("log weights must not be NaN or +inf")
            which = f" of {self.variables[int(self._peak.argmin())]}" if self.log_weights.ndim > 1 else ""
            raise Contradiction(f"the evidence rules out every state{which}")
        self._origin: Belief | None = None

    @classmethod
    def uniform(cls, states: Sequence[Any], variables: Labels = None) -> Belief:
        """Every state equally likely; with `variables`, a stack of such beliefs."""
        stack = () if variables is None else (len(variables),)
        return cls(np.zeros((*stack, len(states))), states, variables)

    @classmethod
    def from_weights(cls, weights: ArrayLike, states: Labels = None, variables: Labels = None) -> Belief:
        """From probabilities, or any non-negative numbers in proportion to them."""
        if (np.asarray(weights) < 0).any():
            raise ValueError("weights must not be negative")
        return cls(log_of(weights), states, variables)

    @classmethod
    def from_pgmpy(
        cls, network: Any, variables: str | Sequence[str], evidence: Mapping[str, Any] | None = None
    ) -> Belief:
        """The posterior of a variable in a discrete Bayesian network, by variable elimination.

        For several variables it is their joint posterior, and each state is a tuple of theirs.
        """
        found = joint_posterior(
            network, [variables] if isinstance(variables, str) else variables, evidence or {}
        )
        return cls.from_weights(found.probability, found.states).condition(found.log_evidence)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.log_weights.shape

    def relative_weights(self) -> tuple[np.ndarray, np.ndarray]:
        """Weights scaled so that each variable's largest is exactly 1, and the log of each scale.

        Kernels work on these. Equal weights come out as ones, so that counting stays exact.
        """
        return np.exp(self.log_weights - self._peak), self._peak[..., 0]

    @cached_property
    def _log_total(self) -> np.ndarray:
        weights, log_scale = self.relative_weights()
        return log_scale + np.log(weights.sum(axis=-1))

    @property
    def log_probability(self) -> np.ndarray:
        return self.log_weights - self._log_total[..., None]

    @property
    def probability(self) -> np.ndarray:
        """Of each state, in an array of the belief's shape."""
        weights, _ = self.relative_weights()
        return weights / weights.sum(axis=-1, keepdims=True)

    @property
    def log_evidence(self) -> np.ndarray:
        """For each variable, the log probability that the first belief gave to all evidence since."""
        return self._log_total - (self._origin or self)._log_total

    def condition(self, log_likelihood: ArrayLike) -> Belief:
        """Bayes' rule. Raises Contradiction if some variable is left with no possible state.

        A stack of likelihoods on a single distribution gives a stack of posteriors.
        """
        return self._with(self.log_weights + np.asarray(log_likelihood))

    def drift(self, toward: Belief, rate: float) -> Belief:
        """One step later, if with probability `rate` the truth is drawn afresh from `toward`."""
        if not 0 <= rate <= 1:
            raise ValueError("rate must be between 0 and 1")
        mixed = np.logaddexp(log_of(1 - rate) + self.log_probability, log_of(rate) + toward.log_probability)
        return self._with(mixed + self._log_total[..., None])

    def redistribute(self, log_weights: ArrayLike, states: Labels = None) -> Belief:
        """A belief over other states that takes this one's place, and carries its evidence on."""
        shift = self._log_total - Belief(log_weights)._log_total
        updated = Belief(log_weights + shift[..., None], states, self.variables)
        updated._origin = self._origin or self
        return updated

    def _with(self, log_weights: np.ndarray) -> Belief:
        variables = self.variables if log_weights.shape == self.shape else None
        updated = Belief(log_weights, self.states, variables)
        updated._origin = self._origin or self
        return updated

    def expect(self, values: ArrayLike) -> np.ndarray:
        """The mean of `values`, whose last axis runs over the states."""
        probability = self.probability
        return (probability * np.where(probability > 0, values, 0)).sum(axis=-1)

    def entropy(self) -> np.ndarray:
        """In bits, for each variable."""
        return _bits(self.probability)

    def information_gain(self, likelihood: ArrayLike) -> np.ndarray:
        """The bits that an experiment is expected to yield.

        `likelihood[..., state, outcome]` is the probability of each outcome in each state.
        Leading axes broadcast against the stack, so one call compares many experiments.
        """
        table = np.asarray(likelihood, dtype=float)
        outcomes = (self.probability[..., None] * table).sum(axis=-2)
        return np.maximum(_bits(outcomes) - self.expect(_bits(table)), 0)

    def sample(self, rng: np.random.Generator | int, size: int | None = None) -> np.ndarray:
        """Indices of states, one for each variable; with `size`, that many draws along a new first axis."""
        draws = () if size is None else (size,)
        cumulative = self.probability.cumsum(axis=-1)
        points = np.random.default_rng(rng).random((*draws, *self.shape[:-1])) * cumulative[..., -1]
        if cumulative.ndim == 1:
            return np.asarray(cumulative.searchsorted(points, side="right"))
        return (cumulative <= points[..., None]).sum(axis=-1)

    def to_frame(self) -> pd.DataFrame:
        """Columns `state` and `probability`, after `variable` if this is a stack."""
        import pandas as pd

        frame = pd.DataFrame(
            {
                "variable": [variable for variable in self.variables for _ in self.states],
                "state": list(self.states) * len(self.variables),
                "probability": self.probability.ravel(),
            }
        )
        return frame if len(self.shape) > 1 else frame.drop(columns="variable")

    def __repr__(self) -> str:
        return f"<Belief: {len(self.variables)} x {len(self.states)} states, {self.entropy().sum():.2f} bits>"
