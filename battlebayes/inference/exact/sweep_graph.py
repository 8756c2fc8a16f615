"""The graph that the `sweep` passes over.

A node is a cell, with the mask of the later cells that earlier ships and their surroundings have closed. An
edge either leaves that cell as water or starts a ship there.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from battlebayes.inference.geometry import cells_of
from battlebayes.inference.posterior import Problem
from battlebayes.support.compiled import integer, kernel
from battlebayes.support.splitmix import GOLDEN_GAMMA

WINDOW = 64
"""A mask is one machine word: bit `i` is the cell `i` steps ahead."""
NONE, ONE = np.uint64(0), np.uint64(1)


class Graph(NamedTuple):
    """Nodes are numbered in the order of the sweep. Every path leads from the first to the last."""

    first: np.ndarray
    """The edges from node `i` are `first[i]` up to `first[i + 1]`."""
    target: np.ndarray
    option: np.ndarray
    """The placement that each edge lays, or one past the last for water."""


class _Steps(NamedTuple):
    """What may be done at each cell. Only cells that some placement covers are numbered."""

    first: np.ndarray
    """The options at cell `i` are `first[i]` up to `first[i + 1]`."""
    hit: np.ndarray
    needs: np.ndarray
    """For each option, the mask of the ship's own cells."""
    closes: np.ndarray
    stops: np.ndarray
    """For each cell, the mask of the later cells at which there is something to decide."""
    matters: np.ndarray
    """For each cell, the mask of the hits and of what the options from here on cover."""


def build_graph(
    problem: Problem, boxes: np.ndarray, order: np.ndarray, most_nodes: int, most_edges: int
) -> Graph | None:
    """For these placements, with the cells swept in `order`. None if it would pass a limit."""
    steps, narrow = _steps(problem.board.shape, boxes, problem.hits, order)
    if not narrow:
        return None
    graph = Graph(np.empty(most_nodes + 2, np.uint32), *np.empty((2, most_edges), np.int32))
    nodes = _connect(steps, graph, np.empty(most_edges, np.uint64), np.empty(most_nodes + 1, np.uint64))
    return graph._replace(first=graph.first[: nodes + 1]) if nodes else None


def _steps(
    shape: tuple[int, int, int], boxes: np.ndarray, hits: np.ndarray, order: np.ndarray
) -> tuple[_Steps, bool]:
    """Also whether every placement fits in the window. Cells that are ruled out get no bit."""
    used = hits.copy()
    _mark(shape[1], boxes, used)
    live = order[used[order] > 0]
    number = np.full(len(hits), -1)
    number[live] = np.arange(len(live))
    steps = _Steps(
        number[boxes[:, 0] * shape[1] + boxes[:, 1]].searchsorted(np.arange(len(live) + 2)),
        np.append(hits[live], np.uint8(0)),
        *np.zeros((2, len(boxes)), np.uint64),
        *np.zeros((2, len(live) + 1), np.uint64),
    )
    return steps, _fill_masks(shape, boxes, number, steps)


@kernel
def _mark(cols: int, boxes: np.ndarray, used: np.ndarray) -> None:
    for option in range(len(boxes)):
        for cell in cells_of(cols, boxes[option]):
            used[cell] = 1


@kernel
def _fill_masks(shape: tuple[int, int, int], boxes: np.ndarray, number: np.ndarray, steps: _Steps) -> bool:
    rows, cols, touching = shape
    end = len(steps.hit) - 1
    for cell in range(end - 1, -1, -1):
        decides = cell + 1 == end or steps.hit[cell + 1] > 0 or steps.first[cell + 2] > steps.first[cell + 1]
        steps.stops[cell] = (steps.stops[cell + 1] | np.uint64(decides)) << ONE
        steps.matters[cell] = steps.matters[cell + 1] << ONE | np.uint64(steps.hit[cell])
        for option in range(steps.first[cell], steps.first[cell + 1]):
            top, left, bottom, right = boxes[option, 0], boxes[option, 1], boxes[option, 2], boxes[option, 3]
            for row in range(top - (top > 0), bottom + 1 + (bottom + 1 < rows)):
                for col in range(left - (left > 0), right + 1 + (right + 1 < cols)):
                    gap = integer(row < top or row > bottom) + integer(col < left or col > right)
                    ahead = number[row * cols + col] - cell
                    if gap <= touching and ahead >= 0:
                        if ahead >= WINDOW - 1:
                            return False
                        steps.closes[option] |= ONE << np.uint64(ahead)
                        steps.needs[option] |= np.uint64(gap == 0) << np.uint64(ahead)
            steps.matters[cell] |= steps.needs[option]
    return True


@kernel
def _connect(steps: _Steps, graph: Graph, edge_mask: np.ndarray, node_mask: np.ndarray) -> int:
    """Fill in the graph and return its number of nodes, or 0 if it does not fit in the arrays.

    An edge leaps to the next open cell with something to decide, and waits in that cell's list, which is
    linked through `target`. When the sweep gets there, waiting edges with equal masks become one node.
    """
    end, water = len(steps.hit) - 1, len(steps.needs)
    latest, waiting = np.zeros(end + 1, np.int64), np.zeros(end + 1, np.int64)
    node_mask[0], nodes, edges, done = NONE, 1, 0, 0
    for cell in range(end + 1):
        bits = 1
        while 1 << bits < 2 * waiting[cell]:
            bits += 1
        table, edge = np.zeros(1 << bits, np.int64), latest[cell]
        for _ in range(waiting[cell]):
            slot = integer(edge_mask[edge] * GOLDEN_GAMMA >> np.uint64(WINDOW - bits))
            while table[slot] and node_mask[table[slot]] != edge_mask[edge]:
                slot = (slot + 1) & (len(table) - 1)
            if not table[slot]:
                if nodes + 1 >= len(node_mask):
                    return 0
                table[slot], node_mask[nodes] = nodes, edge_mask[edge]
                nodes += 1
            graph.target[edge], edge = table[slot], integer(graph.target[edge])
        if cell == end:
            break
        for node in range(done, nodes):
            graph.first[node], mask = edges, node_mask[node]
            for option in range(steps.first[cell] - 1, steps.first[cell + 1]):
                lays = option >= steps.first[cell]
                # No placement touches a hit that it does not cover, so a closed hit is a covered one.
                if mask & steps.needs[option] if lays else np.uint64(steps.hit[cell]) & ~mask:
                    continue
                if edges == len(edge_mask):
                    return 0
                closed = mask | steps.closes[option] if lays else mask
                leap = trailing_zeros(steps.stops[cell] & ~closed | ONE << np.uint64(WINDOW - 1))
                later = cell + integer(leap)
                edge_mask[edges] = closed >> leap & steps.matters[later]
                graph.option[edges], graph.target[edges] = option if lays else water, latest[later]
                latest[later] = edges
                waiting[later] += 1
                edges += 1
        done = nodes
    graph.first[done] = graph.first[done + 1] = edges
    return done + 1
