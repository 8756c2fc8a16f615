"""Cells, boxes of cells, and three-valued maps.

Cell (col, row) spans `col * resolution` to `(col + 1) * resolution` in x, and likewise in y.
Arrays are indexed [row, col], with y rising by row.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from battlebayes.support.errors import InputError

UNKNOWN, FREE, WALL = 0, 1, 2
STATE_NAMES = ("unknown", "free", "wall")
MAX_CELLS = 150_000_000
MAX_SIDE = 100_000
"""A map one cell high still takes whole tiles."""
MAX_INDEX = 2**30
NUDGE = 1e-6
"""In cells. It keeps a point on an edge, such as 0.15 at 0.05, from rounding into the cell below."""


def cell_of(coordinates: ArrayLike, resolution: float) -> np.ndarray:
    """
    >>> cell_of([-0.02, 0.0, 0.15], 0.05).tolist()
    [-1, 0, 3]
    """
    farthest = 2 * MAX_INDEX * resolution
    bounded = np.minimum(np.maximum(coordinates, -farthest), farthest)
    return np.floor(bounded / resolution + NUDGE).astype(np.int64)


class Box(NamedTuple):
    """Columns from `left` up to but excluding `right`; rows likewise."""

    left: int
    bottom: int
    right: int
    top: int

    @classmethod
    def around(cls, cols: np.ndarray, rows: np.ndarray) -> Box:
        return cls(int(cols.min()), int(rows.min()), int(cols.max()) + 1, int(rows.max()) + 1)

    @property
    def shape(self) -> tuple[int, int]:
        return self.top - self.bottom, self.right - self.left

    def grown(self, margin: int) -> Box:
        return Box(self.left - margin, self.bottom - margin, self.right + margin, self.top + margin)

    def joined(self, other: Box | None) -> Box:
        if other is None:
            return self
        lows, highs = map(min, self[:2], other[:2]), map(max, self[2:], other[2:])
        return Box(*lows, *highs)

    def shared(self, other: Box) -> Box:
        """The cells in both, which may be none."""
        left, bottom = max(self.left, other.left), max(self.bottom, other.bottom)
        right, top = min(self.right, other.right), min(self.top, other.top)
        return Box(left, bottom, max(left, right), max(bottom, top))

    def coarse(self, factor: int) -> Box:
        """The blocks of `factor` by `factor` cells that cover this box."""
        return Box(
            self.left // factor, self.bottom // factor, -(-self.right // factor), -(-self.top // factor)
        )

    def scaled(self, factor: int) -> Box:
        return Box(*(edge * factor for edge in self))

    def within(self, outer: Box) -> tuple[slice, slice]:
        """Where this box lies in an array that covers `outer`."""
        rows = slice(self.bottom - outer.bottom, self.top - outer.bottom)
        return rows, slice(self.left - outer.left, self.right - outer.left)

    def extent(self, resolution: float) -> tuple[float, float, float, float]:
        """In world units, in the order that `imshow` takes."""
        left, bottom, right, top = (edge * resolution for edge in self)
        return left, right, bottom, top

    def checked(self, limit: int = MAX_CELLS) -> Box:
        height, width = self.shape
        if height * width > limit or max(height, width) > MAX_SIDE:
            problem = f"span {width:,} by {height:,} cells, and may have {limit:,}, or {MAX_SIDE:,} on a side"
        elif max(map(abs, self)) > MAX_INDEX:
            problem = f"lie over {MAX_INDEX:,} cells from the origin"
        else:
            return self
        raise InputError(
            f"the map would {problem}; look for a wild pose or range, or choose a coarser resolution"
        )


class CellMap(NamedTuple):
    """UNKNOWN, FREE or WALL for each cell of a box."""

    states: np.ndarray
    box: Box
    resolution: float

    def over(self, box: Box) -> np.ndarray:
        """The states in another box, unknown where this map does not reach."""
        states, shared = np.zeros(box.shape, np.uint8), box.shared(self.box)
        states[shared.within(box)] = self.states[shared.within(self.box)]
        return states

    def describe(self) -> str:
        height, width = self.states.shape
        free, walls = ((self.states == state).sum() for state in (FREE, WALL))
        return f"Map: {width:,} x {height:,} cells of {self.resolution:g}; {free:,} free and {walls:,} wall"

    def trimmed(self) -> CellMap:
        """Without the rows and columns at its edges that are all unknown."""
        cols, rows = (np.flatnonzero(self.states.any(axis=axis)) for axis in (0, 1))
        if not len(cols):
            return self
        box = Box.around(cols + self.box.left, rows + self.box.bottom)
        return CellMap(self.states[box.within(self.box)], box, self.resolution)
