"""A node of the search in `branching`, and what follows in it when a ship is settled."""

from typing import NamedTuple

import numpy as np

from battlebayes.inference.geometry import cells_of, clashing, covering
from battlebayes.support.compiled import helper, integer

OPEN, CLAIMED, FIXED = range(3)
"""A ship is free, or known to cover certain hits and no others, or on one placement."""


class Node(NamedTuple):
    alive: np.ndarray
    """For each ship, the placements that are left."""
    status: np.ndarray
    unexplained: np.ndarray
    """The hits that no ship has claimed."""


class Grid(NamedTuple):
    shape: tuple[int, int, int]
    boxes: np.ndarray
    hits: np.ndarray
    every: np.ndarray
    """All placements in order, for `clashing`."""
    found: np.ndarray
    """Room for what it lists."""


@helper
def descend(alive: np.ndarray, status: np.ndarray, unexplained: np.ndarray, level: int) -> None:
    """Start the node at this level as a copy of its parent."""
    for ship in range(alive.shape[1]):
        status[level, ship] = status[level - 1, ship]
        source, target = alive[level - 1, ship], alive[level, ship]
        for slot in range(len(source)):
            target[slot] = source[slot]
    for cell in range(unexplained.shape[1]):
        unexplained[level, cell] = unexplained[level - 1, cell]


@helper
def hit_span(cols: int, box: np.ndarray, hits: np.ndarray) -> tuple[int, int]:
    """The first and last hit under a placement, or -1."""
    first = last = -1
    for cell in cells_of(cols, box):
        if hits[cell]:
            first, last = cell if first < 0 else first, cell
    return first, last


@helper
def settle(grid: Grid, node: Node, ship: int, chosen: int, change: int) -> None:
    """Fix a ship on a placement, or let it claim that placement's hits. The others must keep clear."""
    alive, status, unexplained = node
    shape, boxes, hits, every, found = grid
    cols, box = shape[1], boxes[ship, chosen]
    first, last = span = hit_span(cols, box, hits)
    for slot in range(alive.shape[1]):
        if alive[ship, slot] and slot != chosen:
            alive[ship, slot] = change == CLAIMED and hit_span(cols, boxes[ship, slot], hits) == span
    status[ship] = change
    taken = (box[0], box[1], box[2], box[3])
    if change == CLAIMED:
        taken = (first // cols, first % cols, last // cols, last % cols)
    for row in range(taken[0], taken[2] + 1):
        for col in range(taken[1], taken[3] + 1):
            unexplained[row * cols + col] = 0
    for other in range(len(alive)):
        if other != ship and status[other] != FIXED:
            for entry in range(clashing(shape, taken, boxes[other, 0, 3] + 1, every, found, integer(0))):
                alive[other, found[entry]] = 0


@helper
def propagate(grid: Grid, node: Node, size: np.ndarray) -> bool:
    """Fix each ship that has one placement left, and count the others'. False if one has none."""
    alive, status, _ = node
    changed = True
    while changed:
        changed = False
        for ship in range(len(alive)):
            if status[ship] == FIXED:
                continue
            count = last = np.int32(0)
            for slot in range(alive.shape[1]):
                count += alive[ship, slot]
                last += alive[ship, slot] * np.int32(slot)
            size[ship] = count
            if count == 0:
                return False
            if count == 1:
                settle(grid, node, ship, integer(last), integer(FIXED))
                changed = True
    return True


@helper
def hardest_hit(shape: tuple[int, int, int], boxes: np.ndarray, node: Node) -> int:
    """The unexplained hit that the fewest placements cover, or -1."""
    alive, status, unexplained = node
    hardest, fewest = -1, alive.size + 1
    for cell in range(len(unexplained)):
        if unexplained[cell]:
            options = 0
            for ship in range(len(alive)):
                length = boxes[ship, 0, 3] + 1
                for way in range(2 * length * (status[ship] == OPEN)):
                    slot = covering(shape, cell, length, way)
                    options += slot >= 0 and alive[ship, slot] > 0
            if options < fewest:
                hardest, fewest = cell, options
    return hardest
