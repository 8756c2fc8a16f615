"""Pictures of tracks and their forecasts."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from learning.tag.game.pictures import axes_or_new, literal
from learning.tag.game.rules import COLOURS, FREE

FORECASTS_SHOWN = 12


def plot_predictions(tracks: pd.DataFrame, forecasts: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The first forecast episode's tracks, with some of its first agent's forecasts and their spread."""
    ax, (episode, agent) = axes_or_new(ax, 7, 6), forecasts.iloc[0][["episode", "agent"]]
    tracks = tracks[tracks.episode == episode].sort_values("t")
    for number, (_, track) in enumerate(tracks[tracks.agent != agent].groupby("agent")):
        ax.plot(track.x, track.y, color="0.75", lw=0.8, label="" if number else "others")
    own = tracks[tracks.agent == agent]
    ax.plot(own.x, own.y, color=COLOURS[FREE], label=f"track of {literal(agent)}")
    made = own.merge(forecasts, on=["episode", "t", "agent"], suffixes=("", "_ahead"))
    shown = made.iloc[1 :: max(len(made) // FORECASTS_SHOWN, 4)]
    ax.plot([shown.x, shown.x_ahead], [shown.y, shown.y_ahead], color=COLOURS[0], lw=1)
    ax.plot(shown.x, shown.y, "o", ms=4, color=COLOURS[FREE], label="forecast made")
    ax.plot(shown.x_ahead, shown.y_ahead, "x", color=COLOURS[0], label="forecast, in its 90% circle")
    for row in shown.itertuples():
        ax.add_patch(Circle((row.x_ahead, row.y_ahead), row.spread, color=COLOURS[0], alpha=0.1))
    ax.set_aspect("equal", adjustable="datalim")
    ax.set(title=f"Episode {literal(episode)}", xlabel="x", ylabel="y")
    ax.legend()
    return ax
