"""Pictures of games, coefficients and forecasts."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Circle

from learning.tag.animation import COLOURS
from learning.tag.motion import BOTTOM, LEFT, RIGHT, STATE, TOP, X, Y
from learning.tag.rules import FREE, STATES, WHISTLES_A_SECOND
from learning.tag.styles import PARAMETERS

if TYPE_CHECKING:
    import pandas as pd

    from learning.tag.forecast import Forecast
    from learning.tag.game import Game

TRAIL, PATHS_SHOWN, FORECASTS_SHOWN = 100, 30, 12


def _axes(ax: Axes | None, width: float, height: float) -> Axes:
    return ax or pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def _field(ax: Axes | None, walls: np.ndarray, scene: np.ndarray, names: list[str]) -> Axes:
    ax = _axes(ax, 6, 6.3)
    ax.set(xlim=walls[[LEFT, RIGHT]], ylim=walls[[BOTTOM, TOP]], aspect="equal")
    for state, (label, colour) in enumerate(zip(STATES, COLOURS, strict=True)):
        if len(own := scene[scene[:, STATE] == state]):
            ax.scatter(own[:, X], own[:, Y], s=70, color=colour, edgecolor="white", zorder=3, label=label)
    for name, row in zip(names, scene, strict=True):
        ax.annotate(name, (row[X], row[Y]), (5, 5), textcoords="offset points", fontsize=8)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.05), ncols=3, frameon=False)
    return ax


def plot_game(game: Game, ax: Axes | None) -> Axes:
    ax = _field(ax, game.walls, game.scenes[-1], game.briefing.names)
    for trail in game.scenes[-TRAIL - 1 :].swapaxes(0, 1):
        ax.plot(trail[:, X], trail[:, Y], color=COLOURS[min(int(trail[0, STATE]), FREE)], lw=1, alpha=0.6)
    trails = f", with trails of the last {TRAIL / WHISTLES_A_SECOND:g} s" * (game.tick > TRAIL)
    ax.set_title(f"After {game.seconds:g} s{trails}", pad=14)  # Clear of names at the top wall.
    return ax


def plot_forecast(forecast: Forecast, ax: Axes | None) -> Axes:
    now = forecast.paths[:, 0].mean(axis=0).round(9)
    ax = _field(ax, forecast.walls, now, forecast.agents)
    ends = forecast.to_frame().groupby("agent", sort=False).last()
    for player, end in enumerate(ends.itertuples()):
        paths, colour = forecast.paths[:PATHS_SHOWN, :, player].T, COLOURS[min(int(now[player, STATE]), FREE)]
        ax.plot(paths[X], paths[Y], color=colour, lw=0.6, alpha=0.3)
        ax.add_patch(Circle((end.x, end.y), end.spread, fill=False, color=colour))
    ahead = (forecast.paths.shape[1] - 1) / WHISTLES_A_SECOND
    ax.set_title(f"{ahead:g} s ahead: sampled paths, and circles that hold 90%")
    return ax


def plot_coefficients(frame: pd.DataFrame, ax: Axes | None) -> Axes:
    """A band for each parameter, in which each agent has a line. Dotted ones are the prior's."""
    rows = [name for name in PARAMETERS if name in set(frame.parameter[frame.low < frame.high])]
    agents = frame.groupby("agent", sort=False)
    ax = _axes(ax, 8, 1.5 + len(rows) * (0.25 + 0.05 * min(agents.ngroups, 12)))
    palette, keys = pyplot.colormaps["tab10" if agents.ngroups <= 10 else "tab20"], {}
    for number, (agent, own) in enumerate(agents):
        colour, offset = palette(number % palette.N), 0.8 * (number + 0.5) / agents.ngroups - 0.4
        for row in own[own.parameter.isin(rows)].itertuples():
            level = rows.index(row.parameter) + offset
            ax.plot([row.low, row.high], [level] * 2, color=colour, ls="-" if row.shown else ":")
            ax.plot(row.median, level, "o", ms=4, color=colour, mfc=colour if row.shown else "white")
        label = _literal(agent) + " (no style fits)" * bool(own.fit.iloc[0] < 0.5)
        keys[label] = Line2D([], [], color=colour, marker="o", ms=4)
    if not frame.shown.all():
        keys["the prior"] = Line2D([], [], color="grey", ls=":", marker="o", ms=4, mfc="white")
    for band in range(0, len(rows), 2):
        ax.axhspan(band - 0.5, band + 0.5, color="0.95", zorder=0)
    ax.set_yticks(range(len(rows)), rows)
    ax.set(xscale="log", ylim=(len(rows) - 0.5, -0.5), title="Medians and 90% intervals")
    ax.set(
        xlabel="value (weights are ratios to flight or pursuit)", xlim=(max(ax.get_xlim()[0], 0.003), None)
    )
    ax.legend(keys.values(), keys, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax


def plot_predictions(tracks: pd.DataFrame, forecasts: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The first forecast episode's tracks, with some of its first agent's forecasts and their spread."""
    ax, (episode, agent) = _axes(ax, 7, 6), forecasts.iloc[0][["episode", "agent"]]
    tracks = tracks[tracks.episode == episode].sort_values("t")
    for number, (_, track) in enumerate(tracks[tracks.agent != agent].groupby("agent")):
        ax.plot(track.x, track.y, color="0.75", lw=0.8, label="" if number else "others")
    own = tracks[tracks.agent == agent]
    ax.plot(own.x, own.y, color=COLOURS[FREE], label=f"track of {_literal(agent)}")
    made = own.merge(forecasts, on=["episode", "t", "agent"], suffixes=("", "_ahead"))
    shown = made.iloc[1 :: max(len(made) // FORECASTS_SHOWN, 4)]
    ax.plot([shown.x, shown.x_ahead], [shown.y, shown.y_ahead], color=COLOURS[0], lw=1)
    ax.plot(shown.x, shown.y, "o", ms=4, color=COLOURS[FREE], label="forecast made")
    ax.plot(shown.x_ahead, shown.y_ahead, "x", color=COLOURS[0], label="forecast, in its 90% circle")
    for row in shown.itertuples():
        ax.add_patch(Circle((row.x_ahead, row.y_ahead), row.spread, color=COLOURS[0], alpha=0.1))
    ax.set_aspect("equal", adjustable="datalim")
    ax.set(title=f"Episode {_literal(episode)}", xlabel="x", ylabel="y")
    ax.legend()
    return ax


def _literal(name: object) -> str:
    """A dollar sign would start a formula."""
    return str(name).replace("$", r"\$")
