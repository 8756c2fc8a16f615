"""A forecast as a weighted sum of vectors, with weights that depend on the circumstances.

The vectors are complex numbers, such as recent velocities and the way to the nearest opponent. The
circumstances are lengths and angles, so turning or mirroring the tracks turns or mirrors the forecast. One
hidden layer turns them into weights, fitted for the least mean distance from the truth.
"""

from __future__ import annotations

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

HIDDEN, ITERATIONS = 12, 200
SHRINKAGES, BIAS_SHARE = (4.0, 60.0, 1000.0, 1e5), 0.12
"""As these grow, the weights come to ignore the circumstances, and then to stay at the first guess."""
COVERAGE, FOLDS = 0.9, 3
FEWEST_INDEPENDENT = 2 * FOLDS


class Blend(NamedTuple):
    centre: np.ndarray
    scale: np.ndarray
    inner: np.ndarray
    outer: np.ndarray
    bias: np.ndarray
    spread: np.ndarray
    """Weights that give the logarithm of the radius that holds the truth 90% of the time."""

    def _inputs(self, circumstances: np.ndarray) -> np.ndarray:
        standard = ((circumstances - self.centre) / self.scale).clip(-5, 5)
        return np.pad(standard, ((0, 0), (0, 1)), constant_values=1)

    def predict(self, vectors: np.ndarray, circumstances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The forecasts and their spreads."""
        inputs = self._inputs(circumstances)
        weights = np.tanh(inputs @ self.inner) @ self.outer + self.bias
        return (weights * vectors).sum(axis=1), np.exp(inputs @ self.spread)


def fit_blend(
    vectors: np.ndarray,
    circumstances: np.ndarray,
    truth: np.ndarray,
    first_guess: np.ndarray,
    independent: float,
    rng: np.random.Generator,
) -> Blend:
    """Shrinkage and spread come from the misses on each run of examples, under a fit to the others.

    Examples overlap in time, and are worth as much as `independent` ones. With too few, the folds would
    share their outcomes and reward learning them by heart, so the forecast stays at the first guess.
    """
    shrinkages = SHRINKAGES if independent >= FEWEST_INDEPENDENT else SHRINKAGES[-1:]
    inputs, folds = circumstances.shape[1] + 1, np.arange(len(truth)) * FOLDS // len(truth)
    layers = rng.normal(0, 0.1, (inputs, HIDDEN)), rng.normal(0, 0.1, (HIDDEN, len(first_guess)))
    start = Blend(
        circumstances.mean(axis=0), circumstances.std(axis=0) + 0.05, *layers, first_guess, np.zeros(inputs)
    )
    held_out = np.empty((len(shrinkages), len(truth)))
    for (row, shrinkage), fold in product(enumerate(shrinkages), range(FOLDS)):
        seen = folds != fold
        trial = _descend(start, vectors[seen], circumstances[seen], truth[seen], shrinkage, ITERATIONS // 4)
        held_out[row, ~seen] = np.abs(trial.predict(vectors[~seen], circumstances[~seen])[0] - truth[~seen])
    best = held_out.mean(axis=1).argmin()
    misses = held_out[best]
    log_misses, design = np.log(misses + 0.1 * misses.mean() + 1e-9), start._inputs(circumstances)
    spread = np.linalg.solve(
        design.T @ design + 200 * np.eye(inputs), design.T @ (log_misses - log_misses.mean())
    )
    spread[-1] += np.log(np.quantile(misses / np.exp(design @ spread), COVERAGE) + 1e-9)
    return _descend(start, vectors, circumstances, truth, shrinkages[best], ITERATIONS)._replace(
        spread=spread
    )


def _descend(
    blend: Blend,
    vectors: np.ndarray,
    circumstances: np.ndarray,
    truth: np.ndarray,
    strength: float,
    iterations: int,
) -> Blend:
    inputs, cuts = blend._inputs(circumstances), np.cumsum([blend.inner.size, blend.outer.size])
    anchor = np.append(np.zeros(cuts[1]), blend.bias)
    shrinkage = strength * np.where(np.arange(len(anchor)) < cuts[1], 1, BIAS_SHARE)

    def unpacked(flat: np.ndarray) -> Blend:
        inner, outer, bias = np.split(flat, cuts)
        return blend._replace(inner=inner.reshape(-1, HIDDEN), outer=outer.reshape(HIDDEN, -1), bias=bias)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        trial = unpacked(flat)
        hidden = np.tanh(inputs @ trial.inner)
        miss = ((hidden @ trial.outer + trial.bias) * vectors).sum(axis=1) - truth
        distance = np.sqrt(np.abs(miss) ** 2 + 1e-4)
        by_weight = (vectors * (miss / distance).conj()[:, None]).real
        by_inner = inputs.T @ (by_weight @ trial.outer.T * (1 - hidden**2))
        slope = np.concatenate([by_inner.ravel(), (hidden.T @ by_weight).ravel(), by_weight.sum(axis=0)])
        total = distance.sum() + shrinkage @ (flat - anchor) ** 2
        return total / len(truth), (slope + 2 * shrinkage * (flat - anchor)) / len(truth)

    start = np.concatenate([blend.inner.ravel(), blend.outer.ravel(), blend.bias])
    return unpacked(minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": iterations}).x)
