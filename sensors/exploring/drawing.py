"""Pictures of a run: the dot map of returns and the cell map, each with the path and the doorway flags."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from battlebayes.support.animation import write_gif
from battlebayes.support.files import PathLike
from sensors.exploring.record import Record
from sensors.mapping.cells import Box, CellMap, cell_of
from sensors.mapping.drawing import draw_cells

MAX_DOTS = 60_000
FRAME_MILLISECONDS = 120


class _Picture:
    """The artists of a run, which `show` sets to any of its steps."""

    def __init__(self, run: Record, dots_on: Axes, cells_on: Axes) -> None:
        self._run, self._final = run, run.grid.cell_map()
        self._path = np.array([(step.x, step.y) for step in run.steps])
        resolution, mapped = run.grid.resolution, self._final.box if self._final.states.size else None
        self._box = Box.around(*cell_of(self._path, resolution).T).joined(mapped).grown(2)
        cells = CellMap(self._final.over(self._box), self._box, resolution)
        self._image = draw_cells(cells, cells_on).images[-1]
        (self._dots,) = dots_on.plot([], [], ".", color="#e69f00" if dots_on is cells_on else "#222222", ms=1)
        left, right, bottom, top = self._box.extent(resolution)
        self._overlays = []
        for ax in dict.fromkeys([dots_on, cells_on]):
            ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal", xlabel="x", ylabel="y")
            (path,) = ax.plot([], [], color="#0072b2", linewidth=1, label="path")
            ax.plot(*self._path[0], "o", color="#009e73", label="start")
            (agent,) = ax.plot([], [], "s", color="#0072b2", markersize=5, label="agent")
            (flags,) = ax.plot([], [], ">", color="#d55e00", ms=6, label="doorway" if run.doorways else None)
            self._overlays.append((path, agent, flags))

    def show(self, step: int) -> str:
        """Returns a caption."""
        run, last = self._run, len(self._run.steps) - 1
        self._image.set_data(self._final.over(self._box) if step == last else self._states_at(step))
        stride = max(math.ceil(sum(map(len, run.returns)) / MAX_DOTS), 1)
        self._dots.set_data(*np.vstack(run.returns[: step + 1])[::stride].T)
        flagged = np.array([flag for when, *flag in run.doorways if when <= step]).reshape(-1, 2)
        for path, agent, flags in self._overlays:
            path.set_data(*self._path[: step + 1].T)
            agent.set_data(*self._path[step : step + 1].T)
            flags.set_data(*flagged.T)
        _, _, travel, coverage = run.steps[step]
        caption = f"{run.explorer}: travel {travel:,.0f}"
        return caption if math.isnan(coverage) else f"{caption}, coverage {coverage:.1%}"

    def _states_at(self, step: int) -> np.ndarray:
        box = self._run.grid.box
        states = np.zeros(box.shape, np.uint8)
        centres, _, found = zip(*(change for when, change in self._run.changes if when <= step), strict=True)
        cols, rows = (cell_of(np.vstack(centres), self._run.grid.resolution) - box[:2]).T
        states[rows, cols] = np.concatenate(found)
        return CellMap(states, box, self._run.grid.resolution).over(self._box)


def _size(run: Record) -> tuple[float, float]:
    height, width = run.grid.cell_map().box.grown(2).shape
    return 12, float(np.clip(5.4 * height / width, 2, 8)) + 1.5


def _side_by_side(run: Record, figure: Figure) -> _Picture:
    dots_on, cells_on = figure.subplots(1, 2)
    picture = _Picture(run, dots_on, cells_on)
    dots_on.set_title("returns")
    cells_on.set_title("cells: free, wall and (blue) unknown")
    figure.legend(*cells_on.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return picture


def draw_run(run: Record, ax: Axes | None) -> Axes:
    if ax is not None:
        ax.set_title(_Picture(run, ax, ax).show(len(run.steps) - 1))
        return ax
    figure = pyplot.figure(figsize=_size(run), layout="constrained")
    figure.suptitle(_side_by_side(run, figure).show(len(run.steps) - 1))
    return figure.axes[-1]


def animate(run: Record, path: PathLike, frames: int) -> None:
    figure = Figure(figsize=_size(run), dpi=75, layout="constrained")
    canvas, picture = FigureCanvasAgg(figure), _side_by_side(run, figure)

    def images() -> Iterator[Image.Image]:
        for step in np.unique(np.linspace(0, len(run.steps) - 1, frames).round().astype(int)):
            figure.suptitle(picture.show(step))
            canvas.draw()
            figure.set_layout_engine("none")  # Laid out once, the axes keep still.
            yield Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

    write_gif(images(), path, FRAME_MILLISECONDS)
