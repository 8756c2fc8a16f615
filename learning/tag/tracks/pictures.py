"""Pictures of tracks and their forecasts."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from learning.tag.game.pictures import axes_or_new, literal
from learning.tag.game.rules import COLOURS, FREE

FORECASTS_SHOWN, MOST_BACKGROUND = 12, 50_000


def plot_agent(tracks: pd.DataFrame, forecasts: pd.DataFrame, ax: Axes | None = None) -> Axes:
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


def plot_scene(tracks: pd.DataFrame, forecasts: pd.DataFrame, horizon: float, ax: Axes | None = None) -> Axes:
    """The moment at which the most forecasts can be checked: everyone's past, forecast and true future."""
    ax = axes_or_new(ax, 8, 7)
    later = forecasts.t >= forecasts.groupby(["episode", "agent"]).t.transform("min") + horizon / 2
    interest = forecasts.error.notna() * (1 + later)
    episode, now = interest.groupby([forecasts.episode, forecasts.t]).sum().idxmax()
    tracks = tracks[tracks.episode == episode].sort_values("t")
    dots = tracks.iloc[:: len(tracks) // MOST_BACKGROUND + 1]
    ax.plot(dots.x, dots.y, ".", ms=1.5, color="0.85", zorder=0, label="all positions")
    made = forecasts[(forecasts.episode == episode) & (forecasts.t == now)]
    made = made.dropna() if made.error.notna().any() else made  # The others are about to leave the scene.
    near = tracks[np.abs(tracks.t - now) <= horizon * (1 + 1e-6)]
    for row in made.itertuples():
        own = near[near.agent == row.agent]
        past, future = own[own.t <= now], own[own.t >= now]
        ax.plot(past.x, past.y, "-o", markevery=[-1], ms=5, color=COLOURS[FREE], label="so far")
        ax.plot(future.x, future.y, ":", color=COLOURS[FREE], label="what followed")
        line = [past.x.iloc[-1], row.x], [past.y.iloc[-1], row.y]
        ax.plot(*line, "-x", markevery=[-1], lw=1, color=COLOURS[0], label="forecast, in its 90% circle")
        ax.add_patch(Circle((row.x, row.y), row.spread, color=COLOURS[0], alpha=0.07))
    ax.set_aspect("equal", adjustable="datalim")
    ax.set(title=f"Episode {literal(episode)} at {now:g} s, and {horizon:g} s ahead", xlabel="x", ylabel="y")
    handles, labels = ax.get_legend_handles_labels()
    ax.legend(
        handles[:4], labels[:4], loc="upper center", bbox_to_anchor=(0.5, -0.08), ncols=4, frameon=False
    )
    return ax
