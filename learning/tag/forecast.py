"""Sampled futures, as a table or a picture."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from learning.tag.motion import STATE, X, Y
from learning.tag.rules import FROZEN, WHISTLES_A_SECOND

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False)
class Forecast:
    paths: np.ndarray
    """By sample, tick and player: the row of a scene."""
    agents: list[str]
    tick: int
    walls: np.ndarray

    def to_frame(self) -> pd.DataFrame:
        """`agent, t, x, y`, the `spread` (a radius that holds 90% of the samples) and the chance `frozen`."""
        import pandas as pd

        places = self.paths[..., :STATE]
        mean = places.mean(axis=0)
        times = (self.tick + np.arange(len(mean))) / WHISTLES_A_SECOND
        return pd.DataFrame(
            {
                "agent": np.repeat(self.agents, len(times)),
                "t": np.tile(times, len(self.agents)),
                "x": mean[..., X].T.ravel(),
                "y": mean[..., Y].T.ravel(),
                "spread": np.quantile(np.linalg.norm(places - mean, axis=-1), 0.9, axis=0).T.ravel(),
                "frozen": (self.paths[..., STATE] == FROZEN).mean(axis=0).T.ravel(),
            }
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        from learning.tag.pictures import plot_forecast

        return plot_forecast(self, ax)
