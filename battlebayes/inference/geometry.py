"""How placements lie to each other, for kernels. A box is a placement's top, left, bottom and right."""

import numpy as np

from battlebayes.support.compiled import helper, inlined, kernel

Box = tuple[int, int, int, int]
CORNERS = 1
GAPS = ("side by side", "corner to corner", "1 apart", "2 apart", "3 or 4 apart", "far apart")
RELATIONS = 2 * len(GAPS)
"""Two ships stand in relation `2 * gap`, plus 1 if they run the same way."""


@helper
def clashing(
    shape: tuple[int, int, int], box: Box, length: int, index: np.ndarray, out: np.ndarray, end: int
) -> int:
    """List the placements of a ship of `length` that clash with `box`, and return the list's new end.

    Each is written to `out` as `index[placement]`, unless that is negative. `out` needs one spare entry.
    """
    rows, cols, touching = shape
    margin = min(touching, 1)
    for down in range(2):
        top, left = box[0] - down * (length - 1), box[1] - (1 - down) * (length - 1)
        for row in range(max(top - margin, 0), min(box[2] + margin + 1, rows)):
            side = 0 if touching == CORNERS and not top <= row <= box[2] else margin
            first = (down * rows + row) * cols
            for slot in range(first + max(left - side, 0), first + min(box[3] + side + 1, cols)):
                found = index[np.uint64(slot)]
                out[np.uint64(end)] = found
                end += found >= 0
    return end


@inlined
def covering(shape: tuple[int, int, int], cell: int, length: int, way: int) -> int:
    """One of the `2 * length` placements over a cell, or -1 if it would start off the board."""
    rows, cols, _ = shape
    if way < length:
        return cell - way if cell % cols >= way else -1
    first = cell - (way - length) * cols
    return rows * cols + first if first >= 0 else -1


@inlined
def cells_of(cols: int, box: np.ndarray) -> range:
    return range(box[0] * cols + box[1], box[2] * cols + box[3] + 1, cols if box[2] > box[0] else 1)


@inlined
def squared_gap(box: np.ndarray, other: np.ndarray) -> int:
    """0 for an overlap, 1 for contact along a side, 2 at a corner. Ships clash up to the touching rule."""
    rows = max(other[0] - box[2], box[0] - other[2], 0)
    cols = max(other[1] - box[3], box[1] - other[3], 0)
    return rows * rows + cols * cols


@inlined
def relation(box: np.ndarray, other: np.ndarray) -> int:
    gap = squared_gap(box, other)
    parallel = (box[0] == box[2]) == (other[0] == other[2])
    return 2 * ((gap > 1) + (gap > 2) + (gap > 8) + (gap > 15) + (gap > 35)) + parallel


@kernel
def pair_counts(shape: tuple[int, int, int], boxes: np.ndarray, layouts: np.ndarray) -> np.ndarray:
    """For each layout, the number of pairs of ships in each relation, and last the number that clash."""
    counts = np.zeros((len(layouts), RELATIONS + 1))
    for row in range(len(layouts)):
        for ship in range(layouts.shape[1]):
            for other in range(ship):
                box, other_box = boxes[ship, layouts[row, ship]], boxes[other, layouts[row, other]]
                clash = squared_gap(box, other_box) <= shape[2]
                counts[row, RELATIONS if clash else relation(box, other_box)] += 1
    return counts
