"""Weighted samples of a state too large to list: a particle filter, or a sequential Monte Carlo sampler.

A domain supplies the first samples, a transition and log-likelihoods. For a state that moves, repeat
`predict`, `condition` and `resample`. For one that stands still, resampling alone would leave ever fewer
distinct samples, so give `condition` a `move`: the evidence is then taken in by degrees (tempering), and
between them Metropolis steps spread the samples out again (resample-move).

The weights are a Belief whose states are the samples. Like it, they may be a stack of separate filters.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from battlebayes.belief.belief import Belief, log_of

if TYPE_CHECKING:
    import pandas as pd

Generator = np.random.Generator
LogDensity = Callable[[np.ndarray], np.ndarray]
Transition = Callable[[np.ndarray, Generator], np.ndarray]

LEAST_EFFECTIVE = 0.5
"""Tempering keeps this share of the samples effective."""
MOST_STAGES = 200
"""After that many, the rest of the evidence is taken at once, so that a move that is stuck cannot hang."""
WIDENING = 1.2
"""Proposals have this much more variance than the samples, to reach into the tails."""
_SHARES = np.geomspace(1, 1e-9, 90)


class Particles:
    """Samples with weights. Immutable: updates return new particles.

    >>> rng = np.random.default_rng(1)
    >>> place = Particles(rng.normal(0, 1, 20_000), names=["x"])
    >>> place = place.predict(lambda x, rng: x + rng.normal(0, 1, x.shape), rng)
    >>> place = place.condition(lambda x: -0.5 * (x - 3) ** 2).resample(rng)
    >>> float(place.mean().round(1))
    2.0
    """

    def __init__(
        self, samples: ArrayLike, log_weights: ArrayLike | None = None, names: Sequence[str] | None = None
    ) -> None:
        """`samples[i]` is a number, an array, a record or any object; `names` labels its parts in frames.

        For a stack, `log_weights[..., i]` weighs `samples[..., i]`: its shape begins that of `samples`.
        """
        self.samples, self.names = np.asarray(samples), names
        weights = Belief(np.zeros(len(self.samples)) if log_weights is None else log_weights)
        if self.samples.shape[: len(weights.shape)] != weights.shape:
            raise ValueError(f"weights of shape {weights.shape} do not fit samples of {self.samples.shape}")
        self.belief = weights
        """The weights, as a belief about which sample is the truth."""

    def __len__(self) -> int:
        return self.belief.shape[-1]

    @property
    def probability(self) -> np.ndarray:
        """The weight of each sample. They sum to one."""
        return self.belief.probability

    @property
    def log_evidence(self) -> np.ndarray:
        """An estimate of the log probability that the first particles gave to all evidence since."""
        return self.belief.log_evidence

    @property
    def effective_size(self) -> np.ndarray:
        """How many samples of equal weight would tell as much as these (Kish's formula)."""
        return _effective_size(self.belief)

    def predict(self, transition: Transition, rng: Generator) -> Particles:
        """One step later. `transition(samples, rng)` returns a draw of what becomes of each sample."""
        return self._with(transition(self.samples, rng), self.belief)

    def drift(self, toward: Particles, rate: float) -> Particles:
        """If with probability `rate` the truth is drawn afresh from `toward`, whose samples join these."""
        if not 0 <= rate <= 1:
            raise ValueError("rate must be between 0 and 1")
        kept = log_of(1 - rate) + self.belief.log_probability
        fresh = log_of(rate) + toward.belief.log_probability
        samples = np.concatenate([self.samples, toward.samples], axis=kept.ndim - 1)
        return self._with(samples, self.belief.redistribute(np.concatenate([kept, fresh], axis=-1)))

    def condition(
        self,
        log_likelihood: ArrayLike | LogDensity,
        *,
        move: Callable[[Particles, float], Particles] | None = None,
        rng: Generator | None = None,
    ) -> Particles:
        """Bayes' rule, with a log-likelihood for each sample, or a function that gives them for `samples`.

        With `move`, only as large a power of the likelihood is taken at a time as keeps half of the samples
        effective. They are then resampled, and `move(particles, power)` spreads them over the posterior
        under that power, usually by calling `particles.move`. Raises Contradiction if no sample is possible.
        """
        if move is None:
            found = log_likelihood(self.samples) if callable(log_likelihood) else log_likelihood
            return self._with(self.samples, self.belief.condition(found))
        if rng is None or not callable(log_likelihood):
            raise ValueError("tempering needs rng, and the log-likelihood as a function of the samples")
        particles, left = self, 1.0
        for _ in range(MOST_STAGES):
            remaining = left * np.asarray(log_likelihood(particles.samples))
            share = _largest_share(particles.belief, remaining)
            particles, left = particles.condition(share * remaining), left * (1 - share)
            if not left:
                return particles
            particles = move(particles.resample(rng), 1 - left)
        return particles.condition(left * np.asarray(log_likelihood(particles.samples)))

    def resample(self, rng: Generator, size: int | None = None, *, below: float | None = None) -> Particles:
        """Samples of equal weight, by systematic resampling.

        With `below`, only if less than that share of the samples is effective.
        """
        size = len(self) if size is None else size
        if below is not None and size == len(self) and (self.effective_size >= below * size).all():
            return self
        stack = self.belief.shape[:-1]
        cumulative = self.probability.cumsum(axis=-1)
        reached = np.ceil(size * (cumulative / cumulative[..., -1:]) - rng.random((*stack, 1)))
        copies = np.diff(reached.astype(int), axis=-1, prepend=0)
        flat = self.samples.reshape(copies.size, *self._sample_shape)
        samples = flat.repeat(copies.ravel(), axis=0).reshape(*stack, size, *self._sample_shape)
        return self._with(samples, self.belief.redistribute(np.zeros((*stack, size))))

    def thin(self, rng: Generator, size: int) -> Particles:
        """At most `size` of the samples, none of them twice (Fearnhead and Clifford, 2003).

        Heavy samples keep their weights, and light ones are resampled. This suits discrete states, where a
        copy of a sample adds nothing. It takes a single filter, not a stack.
        """
        probability = self.probability
        ranked = np.sort(probability[probability > 0])[::-1]
        least = ranked[-1]
        if len(ranked) > size:
            shares = ranked[::-1].cumsum()[::-1][:size] / np.arange(size, 0, -1)
            least = shares[np.argmax(ranked[:size] <= shares)]
        order = rng.permutation(len(self))  # Samples in a regular order would be kept in step with it.
        reached = np.ceil(np.minimum(probability[order] / least, 1).cumsum() - rng.random())
        kept = np.sort(order[np.diff(reached, prepend=0) > 0])
        weights = np.log(np.maximum(probability[kept], least))
        return self._with(self.samples[kept], self.belief.redistribute(weights))

    def move(
        self, log_density: LogDensity, rng: Generator, sweeps: int = 3, propose: Transition | None = None
    ) -> Particles:
        """Metropolis steps that leave the distribution with this log density, up to a constant, as it is.

        `propose(samples, rng)` must be symmetric. Without it the samples must be numbers, and proposals lie
        between a sample and a draw from the Gaussian fitted to them all (preconditioned Crank-Nicolson).
        """
        samples, target = self.samples, log_density
        if propose is None:
            gaussian = _Gaussian(self)
            propose, target = gaussian.propose, lambda own: log_density(own) - gaussian.log_density(own)
        current = target(samples)
        for _ in range(sweeps):
            proposed = propose(samples, rng)
            score = target(proposed)
            taken = score > current - rng.exponential(size=self.belief.shape)
            samples = np.where(self._spread(taken), proposed, samples)
            current = np.where(taken, score, current)
        return self._with(samples, self.belief)

    def expect(self, values: ArrayLike) -> np.ndarray:
        """The mean of `values`, whose last axis runs over the samples."""
        return self.belief.expect(values)

    def mean(self) -> np.ndarray:
        """The weighted mean of the samples."""
        return np.asarray((self._spread(self.probability) * self.samples).sum(axis=self._axis))

    def covariance(self) -> np.ndarray:
        """The weighted covariance of the parts of a sample, flattened."""
        centred = (self.samples - np.expand_dims(self.mean(), self._axis)).reshape(*self.belief.shape, -1)
        return np.swapaxes(centred * self.probability[..., None], -1, -2) @ centred

    def quantile(self, levels: ArrayLike) -> np.ndarray:
        """Weighted quantiles of each part of the samples, with the levels first."""
        weights = np.broadcast_to(self._spread(self.probability), self.samples.shape)
        return np.quantile(
            self.samples, np.asarray(levels, float), self._axis, weights=weights, method="inverted_cdf"
        )

    def sample(self, rng: Generator | int, size: int | None = None) -> np.ndarray:
        """A draw for each variable; with `size`, that many independent ones along a new first axis."""
        return self.samples[(*np.indices(self.belief.shape[:-1]), self.belief.sample(rng, size))]

    def to_frame(self) -> pd.DataFrame:
        """A row for each sample: its parts and `probability`, after `variable` if this is a stack."""
        import pandas as pd

        rows = self.probability.size
        frame = pd.DataFrame(self.samples.reshape(rows, -1) if self._sample_shape else self.samples.ravel())
        if self.names or not self.samples.dtype.names:
            frame.columns = self.names or (frame.columns if self._sample_shape else ["state"])
        if self._axis:
            frame.insert(0, "variable", np.arange(rows) // len(self))
        return frame.assign(probability=self.probability.ravel())

    def __repr__(self) -> str:
        return f"<Particles: {len(self)} samples, {self.effective_size.min():.0f} effective>"

    @property
    def _axis(self) -> int:
        return len(self.belief.shape) - 1

    @property
    def _sample_shape(self) -> tuple[int, ...]:
        return self.samples.shape[self._axis + 1 :]

    def _spread(self, by_sample: np.ndarray) -> np.ndarray:
        """A value for each sample, shaped to broadcast against the samples."""
        return by_sample.reshape(by_sample.shape + (1,) * len(self._sample_shape))

    def _with(self, samples: np.ndarray, belief: Belief) -> Particles:
        updated = Particles(samples, belief.log_weights, self.names)
        updated.belief = belief
        return updated


def _effective_size(belief: Belief) -> np.ndarray:
    return 1 / (belief.probability**2).sum(axis=-1)


def _largest_share(weights: Belief, log_likelihood: np.ndarray) -> float:
    """Of the log-likelihood, that leaves enough samples effective; failing that, a mere trace of it."""
    least = LEAST_EFFECTIVE * weights.shape[-1]
    if (_effective_size(weights.condition(log_likelihood)) >= least).all():
        return 1.0
    sizes = _effective_size(weights.condition(np.multiply.outer(_SHARES, log_likelihood)))
    enough = (sizes >= least).reshape(len(_SHARES), -1).all(axis=1)
    return float(_SHARES[enough.argmax() if enough.any() else -1])


class _Gaussian:
    """Fitted to particles. Its proposals leave it invariant, and suit any scale and correlation."""

    def __init__(self, particles: Particles) -> None:
        self.shape = (*particles.belief.shape, -1)
        self.mean = particles.mean().reshape(*self.shape[:-2], 1, -1)
        covariance = WIDENING * particles.covariance()
        floor = 1e-9 * covariance.diagonal(axis1=-2, axis2=-1)[..., None] + 1e-24
        self.root = np.swapaxes(np.linalg.cholesky(covariance + floor * np.eye(floor.shape[-2])), -1, -2)
        self.whitening = np.linalg.inv(self.root)

    def log_density(self, samples: np.ndarray) -> np.ndarray:
        return -0.5 * (((samples.reshape(self.shape) - self.mean) @ self.whitening) ** 2).sum(axis=-1)

    def propose(self, samples: np.ndarray, rng: Generator) -> np.ndarray:
        centred = samples.reshape(self.shape) - self.mean
        # From a small step to an independent draw, so that some proposals suit whatever the target is.
        angle = rng.uniform(0.15, np.pi / 2, (*self.shape[:-1], 1))
        fresh = rng.standard_normal(centred.shape) @ self.root
        return np.reshape(self.mean + centred * np.cos(angle) + fresh * np.sin(angle), samples.shape)
