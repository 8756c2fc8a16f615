"""The geometry of placements, as arrays that the solvers and players share."""

from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from battlebayes.game.rules import TOUCHING, Rules

DIRECTIONS = ("across", "down")


class Board:
    """Arrays indexed `[ship, placement]`. Every ship has `2 * cells` placements, not all of which fit."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.lengths = np.array(rules.lengths)
        self.clearance = TOUCHING.index(rules.touching)
        """The squared distance between two ships must exceed this."""
        self.shape = (rules.rows, rules.cols, self.clearance)
        """Rows, columns and the touching rule, as kernels take them."""
        down, top, left = np.unravel_index(np.arange(2 * rules.cells), (2, rules.rows, rules.cols))
        reach = self.lengths[:, None] - 1
        self.top, self.left, self.bottom, self.right, self.down = np.broadcast_arrays(
            top, left, top + reach * down, left + reach * (1 - down), down
        )
        on_board = (self.bottom < rules.rows) & (self.right < rules.cols)
        self.fits = on_board & ((reach > 0) | (down == 0))  # A ship of one cell only lies across.
        self.boxes = np.stack([self.top, self.left, self.bottom, self.right], axis=-1)
        """The top, left, bottom and right of each placement."""
        self.names = tuple(f"{cell} {direction}" for direction in DIRECTIONS for cell in rules.cell_names)

    def __reduce__(self) -> tuple[object, ...]:
        """A process keeps one board for each set of rules, also for objects that are sent to it."""
        return board_of, (self.rules,)

    def cells(self, ship: int, placement: int) -> range:
        down, first = divmod(placement, self.rules.cells)
        step = self.rules.cols if down else 1
        return range(first, first + step * self.rules.lengths[ship], step)

    @cached_property
    def cover(self) -> sparse.csr_array:
        """Ones at `[cell, flattened (ship, placement)]` where the placement covers the cell."""
        flat = np.flatnonzero(self.fits)
        lengths = self.lengths[flat // self.fits.shape[1]]
        columns = np.repeat(flat, lengths)
        offsets = np.arange(len(columns)) - np.repeat(lengths.cumsum() - lengths, lengths)
        down, first = np.divmod(columns % self.fits.shape[1], self.rules.cells)
        cells = first + offsets * np.where(down, self.rules.cols, 1)
        shape = (self.rules.cells, self.fits.size)
        return sparse.csr_array((np.ones(len(cells)), (cells, columns)), shape=shape)

    @cached_property
    def _cover_transposed(self) -> sparse.csr_array:
        return self.cover.T.tocsr()

    def covering(self, cell: int) -> np.ndarray:
        """The flattened (ship, placement) indices that cover a cell."""
        return self.cover.indices[self.cover.indptr[cell] : self.cover.indptr[cell + 1]]

    def per_cell(self, values: np.ndarray) -> np.ndarray:
        """For each cell, the sum of `values` over the placements that cover it."""
        return self.cover @ values.ravel()

    def per_placement(self, values: np.ndarray) -> np.ndarray:
        """For each placement, the sum of `values` over its cells."""
        return (self._cover_transposed @ values).reshape(self.fits.shape)

    def alongside(self, values: np.ndarray) -> np.ndarray:
        """For each placement, the sum of `values` over the cells that share a side with it."""
        grid = np.pad(values.reshape(self.rules.rows, self.rules.cols), 1)
        around = grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, :-2] + grid[1:-1, 2:]
        last = np.where(self.fits, self.bottom * self.rules.cols + self.right, 0)
        # Each of its own cells is a neighbour of two others, or of one at the ends.
        own = 2 * self.per_placement(values) - values[self.top * self.rules.cols + self.left] - values[last]
        return np.where(self.fits, self.per_placement(around.ravel()) - own, 0)

    def squared_gaps(self, box: Iterable[int]) -> np.ndarray:
        """From a box of cells to each placement."""
        return squared_gap(box, (self.top, self.left, self.bottom, self.right))

    def gaps_to_cells(self, boxes: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """The squared gap from each of an array of boxes to each of `cells`, on a new last axis."""
        row, col = np.divmod(cells, self.rules.cols)
        return squared_gap(np.moveaxis(boxes, -1, 0)[..., None], (row, col, row, col))

    def clashes(self, box: Iterable[int]) -> np.ndarray:
        """The placements that the rules forbid beside a ship that covers this box."""
        return self.squared_gaps(box) <= self.clearance

    @cached_property
    def neighbours(self) -> list[tuple[int, ...]]:
        """For each cell, those that share a side with it."""
        grid = np.arange(self.rules.cells).reshape(self.rules.rows, self.rules.cols)
        grid = np.pad(grid, 1, constant_values=-1)
        sides = np.stack([grid[:-2, 1:-1], grid[2:, 1:-1], grid[1:-1, :-2], grid[1:-1, 2:]], axis=-1)
        return [tuple(cell for cell in own if cell >= 0) for own in sides.reshape(-1, 4).tolist()]

    @cached_property
    def symmetries(self) -> np.ndarray:
        """For each turn or mirror image of the board, the identity first, the image of each cell."""
        grid = np.arange(self.rules.cells).reshape(self.rules.rows, self.rules.cols)
        images = [grid, grid[::-1], grid[:, ::-1], grid[::-1, ::-1]]
        if self.rules.rows == self.rules.cols:
            images += [image.T for image in images]
        return np.array([image.ravel() for image in images])

    @cached_property
    def placement_symmetries(self) -> np.ndarray:
        """`[symmetry, ship, placement]`: the image of each placement. One that does not fit stays put."""
        cols = self.rules.cols
        first = self.symmetries[:, self.top * cols + self.left]
        last = self.symmetries[:, np.where(self.fits, self.bottom * cols + self.right, 0)]
        images = np.minimum(first, last) + self.rules.cells * (first // cols != last // cols)
        return np.where(self.fits, images, np.arange(2 * self.rules.cells))


def squared_gap(box: Iterable[Any], other: Iterable[Any]) -> np.ndarray:
    """0 for an overlap, 1 along a side, 2 at a corner. Each box is a top, left, bottom and right, or many."""
    (top, left, bottom, right), (other_top, other_left, other_bottom, other_right) = box, other
    rows = np.maximum(np.maximum(other_top - bottom, top - other_bottom), 0)
    cols = np.maximum(np.maximum(other_left - right, left - other_right), 0)
    return rows**2 + cols**2


@lru_cache(maxsize=32)
def board_of(rules: Rules) -> Board:
    return Board(rules)
