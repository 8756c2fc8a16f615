"""A board of probabilities as text, as HTML and as a heat map."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING

import numpy as np

from battlebayes.game import Move
from battlebayes.game.move import UNSEEN

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

MARKS = {"miss": "o", "hit": "X", "sunk": "#", UNSEEN: "?"}
SHOT_COLOURS = {"miss": "#d9dee3", "hit": "#3b6ea5", "sunk": "#16324f", UNSEEN: "#8f7fb0"}
COLOUR_MAP = "YlOrRd"
MOST_LABELLED = 20
"""On boards with a longer side, the plot leaves out the numbers."""


def per_cent(probability: float) -> str:
    """Only certainty shows as 0 or 100."""
    if 0 < probability < 0.01:
        return "<1"
    return ">99" if 0.99 < probability < 1 else f"{100 * probability:.0f}"


def legend(moves: Sequence[Move]) -> str:
    shown = {move.result for move in moves}
    marks = "   ".join(
        f"{mark} {result or 'shot unseen'}" for result, mark in MARKS.items() if result in shown
    )
    return "chance of a ship, in per cent" + f";  {marks}" * bool(moves)


def labels(grid: pd.DataFrame, moves: Sequence[Move]) -> np.ndarray:
    shown = np.array([per_cent(value) for value in grid.to_numpy().ravel()], dtype=object)
    for move in moves:
        shown[move.cell] = MARKS[move.result]
    return shown.reshape(grid.shape)


def hottest(grid: pd.DataFrame, moves: Sequence[Move]) -> float:
    """The top of the colour scale: the likeliest cell that has not been shot."""
    return float(np.delete(grid.to_numpy(), [move.cell for move in moves]).max(initial=0)) or 1.0


def colours(grid: pd.DataFrame, moves: Sequence[Move]) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's background, and a text colour that reads on it, as `#rrggbb`."""
    from matplotlib import colormaps
    from matplotlib.colors import to_hex, to_rgba

    shades = colormaps[COLOUR_MAP](grid.to_numpy().ravel() / hottest(grid, moves))
    for move in moves:
        shades[move.cell] = to_rgba(SHOT_COLOURS[move.result])
    dark = shades[:, :3] @ [0.299, 0.587, 0.114] < 0.5
    paper = np.array([to_hex(shade) for shade in shades])
    return paper.reshape(grid.shape), np.where(dark, "#ffffff", "#000000").reshape(grid.shape)


def text(grid: pd.DataFrame, moves: Sequence[Move]) -> str:
    rows = [("", grid.columns), *zip(grid.index, labels(grid, moves), strict=True)]
    return "\n".join(f"{name:<2}" + "".join(f"{label:>4}" for label in row) for name, row in rows)


def html(grid: pd.DataFrame, moves: Sequence[Move], title: str) -> str:
    box = "width:2.4em;height:2.2em;padding:0;text-align:center"
    lines = ["<tr><th></th>" + "".join(f'<th style="{box}">{col}</th>' for col in grid.columns) + "</tr>"]
    for name, *row in zip(grid.index, labels(grid, moves), *colours(grid, moves), strict=True):
        cells = [
            f'<td style="{box};background:{paper};color:{ink}">{escape(label)}</td>'
            for label, paper, ink in zip(*row, strict=True)
        ]
        lines.append(f"<tr><th>{name}</th>{''.join(cells)}</tr>")
    table = f'<table style="border-collapse:collapse">{"".join(lines)}</table>'
    return f"<div><p>{escape(title)}</p>{table}<p><small>{legend(moves)}</small></p></div>"


def plot(grid: pd.DataFrame, moves: Sequence[Move], title: str, ax: Axes | None = None) -> Axes:
    from matplotlib import pyplot
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import Normalize
    from matplotlib.ticker import PercentFormatter

    rows, cols = grid.shape
    if ax is None:
        inches = min(0.48, 9 / max(rows, cols))
        size = (max(cols * inches + 1.8, 5.5), max(rows * inches + 1.1, 2.5))
        ax = pyplot.figure(figsize=size, layout="constrained").add_subplot()
    draw_board(grid, moves, title, ax)
    scale = ScalarMappable(Normalize(0, hottest(grid, moves)), COLOUR_MAP)
    ax.figure.colorbar(scale, ax=ax, format=PercentFormatter(1), shrink=0.8)
    return ax


def draw_board(grid: pd.DataFrame, moves: Sequence[Move], title: str, ax: Axes) -> None:
    from matplotlib.colors import to_rgba_array

    rows, cols = grid.shape
    large = max(rows, cols) > MOST_LABELLED
    paper, ink = colours(grid, moves)
    ax.imshow(to_rgba_array(paper.ravel()).reshape(rows, cols, 4))
    for (row, col), label in np.ndenumerate(labels(grid, moves)):
        if not large or label in MARKS.values():
            ax.text(col, row, label, color=ink[row, col], ha="center", va="center", size=6 if large else 9)
    ax.set_xticks(range(cols), [str(col) for col in grid.columns])
    ax.set_yticks(range(rows), [str(row) for row in grid.index])
    ax.tick_params(length=0, labeltop=True, labelbottom=False, labelsize=6 if large else 10)
    ax.set_title(title, size=11, parse_math=False)
    ax.set_xlabel(legend(moves), size=9)
