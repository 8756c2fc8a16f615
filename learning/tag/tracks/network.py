"""The learned forecaster: a correction to a blend of the plain forecasts, by scikit-learn's perceptron.

Each example is turned so that its axis points along x, and is learned mirrored too. Turning or mirroring
the tracks therefore turns or mirrors the forecast.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from learning.tag.tracks.cues import Cues

HIDDEN, BATCH, LEARNING_RATE = 64, 256, 3e-3
FEWEST_EPOCHS, STEPS = 12, 1200
PENALTY = 5000
"""On the squared weights, against the errors of all examples: with few, the correction stays small."""
SOFTNESS = 0.05
"""In strides. Weighting examples by 1 / (error + this) makes the mean error least, not the mean square."""


class Network(NamedTuple):
    blend: np.ndarray
    centre: np.ndarray
    gain: np.ndarray
    """Zero for an input that never varied."""
    inner: np.ndarray
    inner_bias: np.ndarray
    outer: np.ndarray
    outer_bias: np.ndarray

    def predict(self, cues: Cues) -> np.ndarray:
        hidden = np.maximum(
            _standard(_inputs(cues), self.centre, self.gain) @ self.inner + self.inner_bias, 0
        )
        straight, mirrored = (hidden @ self.outer + self.outer_bias) @ [1, 1j]
        return cues.forecasts @ self.blend + cues.axis * (straight + mirrored.conj()) / 2


def _inputs(cues: Cues) -> np.ndarray:
    """As they are, and mirrored."""
    turned = np.hstack([cues.forecasts, cues.vectors]) * cues.axis.conj()[:, None]
    return np.stack([np.hstack([turned.real, sign * turned.imag, cues.circumstances]) for sign in (1, -1)])


def _standard(inputs: np.ndarray, centre: np.ndarray, gain: np.ndarray) -> np.ndarray:
    return ((inputs - centre) * gain).clip(-5, 5)


def stacking_weights(forecasts: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The non-negative blend with the least mean error, by iteratively reweighted least squares."""
    roots = np.ones(len(truth))
    for _ in range(5):
        design, target = forecasts * roots[:, None], truth * roots
        weights = nnls(np.vstack([design.real, design.imag]), np.append(target.real, target.imag))[0]
        roots = (np.abs(forecasts @ weights - truth) + SOFTNESS) ** -0.5
    return np.asarray(weights)


def fit_network(cues: Cues, truth: np.ndarray, rng: np.random.Generator) -> Network:
    from sklearn.neural_network import MLPRegressor

    blend, inputs = stacking_weights(cues.forecasts, truth), np.vstack([*_inputs(cues)])
    centre, deviation = inputs.mean(axis=0), inputs.std(axis=0)
    gain = (deviation > 1e-6) / (deviation + 0.05)
    left = (truth - cues.forecasts @ blend) * cues.axis.conj()
    targets = np.append(left, left.conj()).view(float).reshape(-1, 2).astype(np.float32)
    inputs, batch = _standard(inputs, centre, gain).astype(np.float32), min(BATCH, len(inputs))
    perceptron = MLPRegressor(
        hidden_layer_sizes=(HIDDEN,),
        alpha=PENALTY / len(inputs) * batch / BATCH,
        batch_size=batch,
        learning_rate_init=LEARNING_RATE,
        random_state=np.random.RandomState(rng.integers(2**32)),
    )
    misses = targets
    for _ in range(np.clip(STEPS * batch // len(inputs), FEWEST_EPOCHS, 5 * FEWEST_EPOCHS)):
        weights = 1 / (np.hypot(*misses.T) + SOFTNESS)
        perceptron.partial_fit(inputs, targets, sample_weight=weights / weights.mean())
        misses = perceptron.predict(inputs) - targets
    (inner, outer), (inner_bias, outer_bias) = perceptron.coefs_, perceptron.intercepts_
    layers = (own.astype(float).round(6) for own in (inner, inner_bias, outer, outer_bias))
    return Network(blend, centre, gain, *layers)
