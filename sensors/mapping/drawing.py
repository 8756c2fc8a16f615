"""Pictures of maps."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np
from matplotlib import colormaps, pyplot
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, PowerNorm

from sensors.mapping.cells import WALL, Box, CellMap

UNSEEN_COLOUR = "#c5d0da"
MAX_PIXELS = 1000
"""Along the longer side. Larger maps show the highest probability in each pixel, so walls stay visible."""


def draw_cells(cells: CellMap, ax: Axes | None) -> Axes:
    ax = ax or pyplot.subplots(figsize=(7, 7), layout="constrained")[1]
    colours = ListedColormap([UNSEEN_COLOUR, "white", "#222222"])
    extent = cells.box.extent(cells.resolution)
    ax.imshow(cells.states, cmap=colours, vmin=0, vmax=WALL, origin="lower", extent=extent)
    ax.set(xlabel="x", ylabel="y")
    return ax


def draw_probability(
    pieces: Iterable[tuple[np.ndarray, ...]], cells: Box, resolution: float, ax: Axes | None
) -> Axes:
    """Each piece has the columns, rows and probabilities of some cells."""
    height, width = cells.shape
    if ax is None:
        tall = float(np.clip(8 * (height + 1) / (width + 1), 3, 9))
        ax = pyplot.subplots(figsize=(10, tall + 1), layout="constrained")[1]
    factor = max(math.ceil(max(height, width) / MAX_PIXELS), 1)
    box = cells.coarse(factor) if height else cells.grown(1)
    image = np.full(box.shape, -1.0)
    for cols, rows, probability in pieces:
        np.maximum.at(image, (rows // factor - box.bottom, cols // factor - box.left), probability)
    shown = ax.imshow(
        np.ma.masked_less(image, 0),
        cmap=colormaps["gray_r"].with_extremes(bad=UNSEEN_COLOUR),
        norm=PowerNorm(0.7, 0, 1),
        origin="lower",
        extent=box.extent(resolution * factor),
    )
    ax.figure.colorbar(shown, ax=ax, shrink=0.7, label="chance that a ray stops (blue: never seen)")
    ax.set(xlabel="x", ylabel="y")
    return ax
