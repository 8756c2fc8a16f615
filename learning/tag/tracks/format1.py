"""The forecaster in a track model of format 1: a network that gives a weight to each of the cues' vectors.

It was fitted within the walls of its training tracks, so it is asked only there.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from learning.tag.tracks.cues import Cues
from learning.tag.tracks.forecaster import LEARNED, MEMBERS, Mixed


class Blend(NamedTuple):
    centre: np.ndarray
    scale: np.ndarray
    inner: np.ndarray
    outer: np.ndarray
    bias: np.ndarray
    spread: np.ndarray

    def take_over(self, mixed: Mixed, cues: Cues, rows: np.ndarray) -> None:
        """Make these rows' forecasts alone, as the learned forecaster."""
        standard = ((cues.circumstances[rows] - self.centre) / self.scale).clip(-5, 5)
        inputs = np.pad(standard, ((0, 0), (0, 1)), constant_values=1)
        weights = np.tanh(inputs @ self.inner) @ self.outer + self.bias
        mixed.members[rows, LEARNED] = (weights * cues.vectors[rows]).sum(axis=1)
        mixed.weights[rows], mixed.spread[rows] = np.arange(MEMBERS) == LEARNED, np.exp(inputs @ self.spread)
