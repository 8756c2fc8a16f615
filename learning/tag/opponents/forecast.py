"""Sampled futures, as a table or a picture."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from learning.tag.game.records import STATE, X, Y
from learning.tag.game.rules import COLOURS, FREE, FROZEN, WHISTLES_A_SECOND

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

PATHS_SHOWN = 30


@dataclass(frozen=True, repr=False)
class Forecast:
    """From `OpponentModel.forecast`."""

    paths: np.ndarray
    """By sample, tick and player: the row of a scene."""
    agents: list[str]
    tick: int
    walls: np.ndarray

    def circles(self) -> tuple[np.ndarray, np.ndarray]:
        """By tick and player: the mean x and y, and the radius round it that holds 90% of the samples."""
        mean = (places := self.paths[..., :STATE]).mean(axis=0)
        return mean, np.quantile(np.linalg.norm(places - mean, axis=-1), 0.9, axis=0)

    def to_frame(self) -> pd.DataFrame:
        """`agent, t, x, y`, the `spread` (a radius that holds 90% of the samples) and the chance `frozen`."""
        import pandas as pd

        mean, spread = self.circles()
        times = (self.tick + np.arange(len(mean))) / WHISTLES_A_SECOND
        return pd.DataFrame(
            {
                "agent": np.repeat(self.agents, len(times)),
                "t": np.tile(times, len(self.agents)),
                "x": mean[..., X].T.ravel(),
                "y": mean[..., Y].T.ravel(),
                "spread": spread.T.ravel(),
                "frozen": (self.paths[..., STATE] == FROZEN).mean(axis=0).T.ravel(),
            }
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """Some of the sampled paths, and each player's spread at the end."""
        from matplotlib.patches import Circle

        from learning.tag.game.pictures import plot_field

        now = self.paths[:, 0].mean(axis=0).round(9)
        ax = plot_field(ax, self.walls, now, self.agents)
        for player, end in enumerate(self.to_frame().groupby("agent", sort=False).last().itertuples()):
            paths, colour = self.paths[:PATHS_SHOWN, :, player].T, COLOURS[min(int(now[player, STATE]), FREE)]
            ax.plot(paths[X], paths[Y], color=colour, lw=0.6, alpha=0.3)
            ax.add_patch(Circle((end.x, end.y), end.spread, fill=False, color=colour))
        ahead = (self.paths.shape[1] - 1) / WHISTLES_A_SECOND
        ax.set_title(f"{ahead:g} s ahead: sampled paths, and circles that hold 90%")
        return ax
