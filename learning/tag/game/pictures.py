"""Pictures of the field."""

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes

from learning.tag.game.records import STATE, X, Y
from learning.tag.game.rules import COLOURS, FREE, STATES, WHISTLES_A_SECOND

TRAIL = 100


def axes_or_new(ax: Axes | None, width: float, height: float) -> Axes:
    return ax or pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def plot_field(ax: Axes | None, walls: np.ndarray, scene: np.ndarray, names: list[str]) -> Axes:
    ax = axes_or_new(ax, 6, 6.3)
    ax.set(xlim=walls[0::2], ylim=walls[1::2], aspect="equal")
    for state, (label, colour) in enumerate(zip(STATES, COLOURS, strict=True)):
        if len(own := scene[scene[:, STATE] == state]):
            ax.scatter(own[:, X], own[:, Y], s=70, color=colour, edgecolor="white", zorder=3, label=label)
    for name, row in zip(names, scene, strict=True):
        ax.annotate(name, (row[X], row[Y]), (5, 5), textcoords="offset points", fontsize=8)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.05), ncols=3, frameon=False)
    return ax


def plot_scenes(scenes: np.ndarray, walls: np.ndarray, names: list[str], ax: Axes | None) -> Axes:
    """The last scene of a game, with trails."""
    ax, tick = plot_field(ax, walls, scenes[-1], names), len(scenes) - 1
    for trail in scenes[-TRAIL - 1 :].swapaxes(0, 1):
        ax.plot(trail[:, X], trail[:, Y], color=COLOURS[min(int(trail[0, STATE]), FREE)], lw=1, alpha=0.6)
    trails = f", with trails of the last {TRAIL / WHISTLES_A_SECOND:g} s" * (tick > TRAIL)
    ax.set_title(f"After {tick / WHISTLES_A_SECOND:g} s{trails}", pad=14)  # Clear of names at the top wall.
    return ax


def literal(name: object) -> str:
    """A dollar sign would start a formula."""
    return str(name).replace("$", r"\$")
