"""A picture of styles and their intervals."""

import pandas as pd
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from learning.tag.game.pictures import axes_or_new, literal
from learning.tag.game.styles import PARAMETERS


def plot_coefficients(frame: pd.DataFrame, ax: Axes | None) -> Axes:
    """A band for each parameter, in which each agent has a line. Dotted ones are the prior's."""
    rows = [name for name in PARAMETERS if name in set(frame.parameter[frame.low < frame.high])]
    agents = frame.groupby("agent", sort=False)
    ax = axes_or_new(ax, 8, 1.5 + len(rows) * (0.25 + 0.05 * min(agents.ngroups, 12)))
    palette, keys = pyplot.colormaps["tab10" if agents.ngroups <= 10 else "tab20"], {}
    for number, (agent, own) in enumerate(agents):
        colour, offset = palette(number % palette.N), 0.8 * (number + 0.5) / agents.ngroups - 0.4
        for row in own[own.parameter.isin(rows)].itertuples():
            level = rows.index(row.parameter) + offset
            ax.plot([row.low, row.high], [level] * 2, color=colour, ls="-" if row.shown else ":")
            ax.plot(row.median, level, "o", ms=4, color=colour, mfc=colour if row.shown else "white")
        label = literal(agent) + " (no style fits)" * bool(own.fit.iloc[0] < 0.5)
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
