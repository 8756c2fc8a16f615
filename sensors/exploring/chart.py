"""An explorer's working copy of its grid: a state for each cell, kept up to date as rays come in."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sensors.exploring.routes import Routes
from sensors.mapping.cells import FREE, UNKNOWN, WALL, Box, CellMap, cell_of
from sensors.mapping.grid import OccupancyGrid
from sensors.mapping.tracing import HITS
from sensors.world.world import MAX_MAP_CELLS

Point = tuple[float, float]
SPARE = 12
"""Cells added on each side when the chart grows."""
BESIDE_WALL = 1.3
"""The toll of a cell that touches a wall."""
NEARBY = 100
"""Plans look this many cells to each side before they look farther."""
SWEPT, BLOCKED, STRUCK = 1, 2, 4
"""Marks: the agent has looked around from the cell; it could not walk into it; a ray has ended in it."""


class Change(NamedTuple):
    centres: np.ndarray
    before: np.ndarray
    after: np.ndarray


def touching(mask: np.ndarray, corners: bool = False) -> np.ndarray:
    """The cells of a mask, and those beside them."""
    grown = mask.copy()
    grown[1:] |= mask[:-1]
    grown[:-1] |= mask[1:]
    beside = grown.copy() if corners else mask
    grown[:, 1:] |= beside[:, :-1]
    grown[:, :-1] |= beside[:, 1:]
    return grown


class Chart:
    """No cell of its rim is free. A cell's number holds only until the chart next grows."""

    def __init__(self, grid: OccupancyGrid, position: Point) -> None:
        self.grid, self.resolution = grid, grid.resolution
        self.cells = grid.cell_map()
        self._marks = self.cells._replace(states=np.zeros_like(self.states))
        self._resize(self.box_around([position]).joined(grid.tally.box))
        known = np.flatnonzero(self.states)
        self.totals = np.bincount(self.states.flat[known], minlength=WALL + 1)
        """How many cells are FREE, and how many WALL."""
        self.changes = [Change(self.centres(known), np.zeros(len(known), np.uint8), self.states.flat[known])]
        """All that has been learned, in order."""

    @property
    def states(self) -> np.ndarray:
        return self.cells.states

    def box_around(self, points: np.ndarray | list[Point]) -> Box:
        return Box.around(*cell_of(points, self.resolution).T)

    def refresh(self, points: np.ndarray | list[Point]) -> None:
        """Read the grid again, in the box around some points."""
        box = self.include(points)
        patch = self.grid.patch(box)
        cells = (patch.rows - self.cells.box.bottom) * self.states.shape[1] + patch.cols - self.cells.box.left
        before, after = self.states.flat[cells], patch.states
        changed = before != after
        self.states.flat[cells] = after
        self._marks.states.flat[cells[patch.evidence[HITS] > 0]] |= STRUCK
        self.totals += np.bincount(after, minlength=WALL + 1) - np.bincount(before, minlength=WALL + 1)
        self.changes.append(Change(self.centres(cells[changed]), before[changed], after[changed]))

    def include(self, points: np.ndarray | list[Point]) -> Box:
        """Grow to hold some points, and return the box around them."""
        box = self.box_around(points)
        if box.grown(2).shared(self.cells.box) != box.grown(2):
            self._resize(box.joined(self.cells.box.grown(-SPARE)))
        return box

    def _resize(self, box: Box) -> None:
        self._crop(box.grown(SPARE).checked(2 * MAX_MAP_CELLS))

    def _crop(self, box: Box) -> None:
        self.cells, self._marks = (
            CellMap(part.over(box), box, self.resolution) for part in (self.cells, self._marks)
        )

    def near(self, points: np.ndarray | list[Point], radius: int) -> Chart:
        """The part around some points, walled in, for reading. Work on it does not grow with the world."""
        box = self.box_around(points).grown(radius).shared(self.cells.box)
        if box == self.cells.box:
            return self
        part = copy.copy(self)
        part._crop(box)
        for rim in (part.states[:: box.shape[0] - 1], part.states[:, :: box.shape[1] - 1]):
            rim[rim == FREE] = WALL
        return part

    def widening(self, point: Point) -> Iterator[Chart]:
        """Ever larger parts around a point, and at last the whole chart."""
        radius = NEARBY
        while (part := self.near([point], radius)) is not self:
            yield part
            radius *= 3
        yield self

    def numbers(self, points: np.ndarray | list[Point]) -> np.ndarray:
        """Of the cells under some points. Those off the chart get a cell of its rim."""
        height, width = self.states.shape
        cols, rows = (cell_of(np.reshape(points, (-1, 2)), self.resolution) - self.cells.box[:2]).T
        return rows.clip(0, height - 1) * width + cols.clip(0, width - 1)

    def centres(self, numbers: np.ndarray | list[int]) -> np.ndarray:
        rows, cols = np.divmod(np.asarray(numbers, int), self.states.shape[1])
        return (np.column_stack([cols, rows]) + self.cells.box[:2] + 0.5) * self.resolution

    def mark(self, point: Point, mark: int) -> None:
        self._marks.states.flat[self.numbers([point])] |= mark

    def struck(self) -> np.ndarray:
        """The walls, and the free cells that have stopped some ray."""
        return (self.states == WALL) | (self._marks.states & STRUCK != 0)

    def unvisited(self) -> np.ndarray:
        return self._marks.states & SWEPT == 0

    def frontier(self) -> np.ndarray:
        """The free cells beside unknown ones, except where a sweep has already been tried."""
        return (self.states == FREE) & touching(self.states == UNKNOWN) & self.unvisited()

    def toll(self) -> np.ndarray:
        """The cost of stepping into each cell, and zero where that cannot be done."""
        passable = (self.states == FREE) & (self._marks.states & BLOCKED == 0)
        return np.where(touching(self.states == WALL, corners=True), BESIDE_WALL, 1.0) * passable

    def routes(self, start: Point) -> Routes:
        return Routes.over(self.toll(), self.numbers([start])[0])
