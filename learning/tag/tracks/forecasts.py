"""The forecasts for some tracks, and what each forecaster had to do with them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes

KEYS = ["episode", "t", "agent"]
SETTLED = 8
"""The rows that the usual test of pedestrian forecasts has seen. First rows show no velocity."""


@dataclass(frozen=True, repr=False)
class TrackForecasts:
    """From `TrackModel.forecast`. Each frame has a row for each forecast, made at `t` for `t` + horizon."""

    tracks: pd.DataFrame
    horizon: float
    table: pd.DataFrame
    """`episode, t, agent, x, y, spread` and, where the outcome is known, `error, constant_velocity_error`."""
    weights: pd.DataFrame
    """`episode, t, agent`, and each forecaster's share in the forecast."""
    errors: pd.DataFrame
    """`episode, t, agent`, and the error that each forecaster would have made alone."""

    def to_frame(self) -> pd.DataFrame:
        """`episode, t, agent, x, y, spread`. The spread is a radius that holds the truth 90% of the time."""
        return self.table[[*KEYS, "x", "y", "spread"]]

    def forecasters(self) -> pd.DataFrame:
        """`forecaster`, its mean `weight`, and its mean `error` alone."""
        means = {
            "weight": self.weights.drop(columns=KEYS).mean(),
            "error": self.errors.drop(columns=KEYS).mean(),
        }
        return pd.DataFrame(means).rename_axis("forecaster").reset_index()

    def summary(self) -> str:
        """How the forecasts did, in a few sentences."""
        checked = self.table.dropna()
        made = f"Made {len(self.table):,} forecasts {self.horizon:g} s ahead"
        made += f"; {len(checked):,} have a known outcome."
        if checked.empty:
            return made
        rows_seen = self.table.groupby(["episode", "agent"]).t.rank()[checked.index]
        lines = [f"Mean error {self._against_constant_velocity(checked)}."]
        if len(settled := checked[rows_seen >= SETTLED]):
            lines.append(f"From an agent's row {SETTLED} on: {self._against_constant_velocity(settled)}.")
        held = f"The 90% spread held {(checked.error <= checked.spread).mean():.0%} of the outcomes."
        return "\n".join([*lines, held, made])

    def _against_constant_velocity(self, rows: pd.DataFrame) -> str:
        constant = self.errors.loc[rows.index].filter(like="constant velocity").mean()
        best = f"{constant.min():.4g} for constant velocity over its best window"
        return f"{rows.error.mean():.4g}, against {best} ({constant.idxmin().partition(', ')[2]})"

    def plot(self, ax: Axes | None = None) -> Axes:
        """One agent's track with some of its forecasts or, for several, the scene at its busiest."""
        from learning.tag.tracks.pictures import plot_agent, plot_scene

        if self.table.agent.nunique() == 1:
            return plot_agent(self.tracks, self.to_frame(), ax)
        return plot_scene(self.tracks, self.table, self.horizon, ax)

    def __repr__(self) -> str:
        return f"<TrackForecasts: {len(self.table):,}, {self.horizon:g} s ahead>"
