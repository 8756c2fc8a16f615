"""The exact posterior by dynamic programming over the cells, for fleets of many ships.

Sweep the board cell by cell. At each open cell either leave water, which a hit forbids, or start a ship.
All that the later cells need to know of the earlier ones is a *mask* of the cells that ships and their
surroundings have closed, and how many ships of each kind have been used. The masks are the nodes of a
graph in which every layout is a path, and each node carries a dense vector over the ships used. The
forward-backward algorithm then gives every placement's marginal, and exact samples.

Ships that may not touch close many cells, so they leave few masks. Nothing is subtracted, so extreme
weights lose no precision.
"""

from __future__ import annotations

from math import factorial, prod
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from battlebayes.inference.geometry import cells_of
from battlebayes.inference.kinds import Kinds, kinds_of
from battlebayes.inference.posterior import Problem
from battlebayes.inference.prefetch import prefetch_row
from battlebayes.support.compiled import integer, kernel
from battlebayes.support.splitmix import GOLDEN_GAMMA, uniform

WINDOW = 64
"""A mask is one machine word: bit `i` is the cell `i` steps ahead."""
MOST_PLACEMENTS = 6000
"""With more, the board is too roomy for any budget."""
MOST_ENTRIES, MOST_EDGES = 50_000_000, 8_000_000
"""Limits on memory: 400 MB of vectors, and 130 MB of graph."""
EDGE_COST, ENTRY_COST = 12.0, 1.3
"""Units of work for each edge, and for each entry of the vector that it carries."""
AHEAD = 3
"""The passes wait on memory, not on arithmetic, so they ask for each vector this many edges early."""
NONE, ONE = np.uint64(0), np.uint64(1)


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


class _Graph(NamedTuple):
    """Nodes are numbered in the order of the sweep. Every path leads from the first to the last."""

    first: np.ndarray
    """The edges from node `i` are `first[i]` up to `first[i + 1]`."""
    target: np.ndarray
    option: np.ndarray
    """The placement that each edge lays, or one past the last for water."""


class _Options(NamedTuple):
    """For each placement, and last for water."""

    weight: np.ndarray
    digit: np.ndarray
    """Which row of `room` and entry of `stride` counts it."""
    stride: np.ndarray
    """How far along the vector one more ship of a kind leads."""
    room: np.ndarray
    """1 at the entries of the vector where a ship of that kind is still to be laid."""


class Sweep:
    """The graph of one problem. Equal ships are not told apart in it."""

    def __init__(self, problem: Problem, kinds: Kinds, graph: _Graph) -> None:
        self.shape, self.kinds, self.graph = problem.weights.shape, kinds, graph
        radix = kinds.unanchored + 1
        stride = radix.cumprod() // radix
        used = np.arange(radix.prod()) // stride[:, None] % radix[:, None]
        self.options = _Options(
            weight=np.append(kinds.weight, 1.0),
            digit=np.append(np.where(kinds.anchored, len(radix), kinds.kind), len(radix)),
            stride=np.append(stride, 0).astype(np.uint64),
            room=np.vstack([used < kinds.unanchored[:, None], np.ones(radix.prod())]),
        )
        self.orderings = prod(factorial(len(ships)) for ships in kinds.ships)
        """How many layouts each path stands for."""

    @classmethod
    def within(cls, problem: Problem, budget: float) -> Sweep | None:
        """None if it would take more work than `budget`, or too much memory."""
        if np.count_nonzero(problem.weights) > MOST_PLACEMENTS:
            return None
        rows, cols, _ = problem.board.shape
        # Along the shorter side, so that the masks are narrow.
        numbers = np.arange(rows * cols)
        order = numbers if cols <= rows else numbers.reshape(rows, cols).T.ravel()
        kinds = kinds_of(problem, order)
        width = prod((kinds.unanchored + 1).tolist())
        most_edges = int(min(budget / (EDGE_COST + ENTRY_COST * width), MOST_EDGES))
        most_nodes = min(most_edges, MOST_ENTRIES // width)
        if most_nodes < 2:
            return None
        steps, narrow = _steps(problem.board.shape, kinds.boxes, problem.hits, order)
        if not narrow:
            return None
        graph = _Graph(
            np.empty(most_nodes + 2, np.uint32),
            np.empty(most_edges, np.int32),
            np.empty(most_edges, np.int32),
        )
        nodes = _connect(steps, graph, np.empty(most_edges, np.uint64), np.empty(most_nodes + 1, np.uint64))
        return cls(problem, kinds, graph._replace(first=graph.first[: nodes + 1])) if nodes else None

    def paths(self) -> float:
        """The total weight of the layouts, if equal ships are not told apart."""
        return float(self._completions()[0])

    def marginals(self) -> tuple[float, np.ndarray]:
        """The total weight of the layouts, and the weight of those that use each placement."""
        vectors = self._vectors()
        _forward(self.graph, self.options, vectors)
        flow = _backward(self.graph, self.options, vectors)[:-1] * float(self.orderings)
        marginals = np.zeros(self.shape)
        for kind, ships in enumerate(self.kinds.ships):
            own = self.kinds.kind == kind
            marginals[ships[:, None], self.kinds.placement[own]] = flow[own] / len(ships)
        return vectors[0] * float(self.orderings), marginals

    def draw(self, size: int, rng: np.random.Generator) -> np.ndarray:
        """`size` independent layouts in proportion to their weight, or none if there is none."""
        vectors, random = self._completions(), rng.integers(2**63, size=1, dtype=np.uint64)
        layouts = self._follow(vectors, size if vectors[0] else 0, random)
        for ships in self.kinds.ships:
            layouts[:, ships] = rng.permuted(layouts[:, ships], axis=1)
        return layouts

    def listing(self, most: int) -> np.ndarray | None:
        """A layout for each path, or None if there are more than `most`. All weights must be 0 or 1."""
        vectors = self._completions()
        return None if vectors[0] > most else self._follow(vectors, int(vectors[0]), np.empty(0, np.uint64))

    def _vectors(self) -> np.ndarray:
        """A row for each node and a spare one, since a shifted row reaches into the next."""
        return np.zeros(len(self.graph.first) * self.options.room.shape[1])

    def _completions(self) -> np.ndarray:
        vectors = self._vectors()
        _backward(self.graph, self.options, vectors)
        return vectors

    def _follow(self, completions: np.ndarray, size: int, random: np.ndarray) -> np.ndarray:
        laid = np.empty((size, self.shape[0]), np.int64)
        _follow(self.graph, self.options, completions, random, laid)
        by_kind = np.take_along_axis(laid, self.kinds.kind[laid].argsort(axis=1, kind="stable"), axis=1)
        layouts = np.empty_like(laid)
        layouts[:, np.concatenate(self.kinds.ships)] = self.kinds.placement[by_kind]
        return layouts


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
def _connect(steps: _Steps, graph: _Graph, edge_mask: np.ndarray, node_mask: np.ndarray) -> int:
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


@kernel
def _forward(graph: _Graph, options: _Options, vectors: np.ndarray) -> None:
    """Give each node the weight of the paths to it, for each number of ships used."""
    width = np.uint64(options.room.shape[1])
    vectors[0] = 1.0
    for node in range(len(graph.first) - 1):
        here = np.uint64(node) * width
        for edge in range(graph.first[node], graph.first[node + 1]):
            prefetch_row(vectors, graph.target[min(edge + AHEAD, graph.first[-1] - 1)], width)
            option = graph.option[edge]
            digit, weight = np.uint64(options.digit[option]), options.weight[option]
            there = np.uint64(graph.target[edge]) * width + options.stride[digit]
            for entry in range(width):
                vectors[there + entry] += weight * options.room[digit, entry] * vectors[here + entry]


@kernel
def _backward(graph: _Graph, options: _Options, vectors: np.ndarray) -> np.ndarray:
    """Overwrite each node's vector with the weight of the paths from it. Return each option's flow."""
    width, last = np.uint64(options.room.shape[1]), len(graph.first) - 2
    flow, onward = np.zeros(len(options.weight)), np.zeros(options.room.shape[1])
    onward[-1] = 1.0
    for node in range(last, -1, -1):
        here = np.uint64(node) * width
        for edge in range(integer(graph.first[node + 1]) - 1, integer(graph.first[node]) - 1, -1):
            prefetch_row(vectors, graph.target[max(edge - AHEAD, 0)], width)
            option = graph.option[edge]
            digit, weight = np.uint64(options.digit[option]), options.weight[option]
            there, through = np.uint64(graph.target[edge]) * width + options.stride[digit], 0.0
            for entry in range(width):
                rest = weight * options.room[digit, entry] * vectors[there + entry]
                onward[entry] += rest
                through += rest * vectors[here + entry]
            flow[option] += through
        for entry in range(width):
            vectors[here + entry], onward[entry] = onward[entry], 0.0
    return flow


@kernel
def _follow(
    graph: _Graph, options: _Options, completions: np.ndarray, random: np.ndarray, laid: np.ndarray
) -> None:
    """Write a path's options in each row: a random path, or with no generator the path of that rank."""
    width, water = options.room.shape[1], len(options.weight) - 1
    for row in range(len(laid)):
        node, used, ships, point = integer(0), integer(0), 0, row + 0.5
        while node < len(graph.first) - 2:
            if len(random):
                point = uniform(random) * completions[node * width + used]
            chosen = 0
            for edge in range(integer(graph.first[node]), integer(graph.first[node + 1])):
                option = graph.option[edge]
                digit = options.digit[option]
                there = graph.target[edge] * width + used + integer(options.stride[digit])
                share = options.weight[option] * options.room[digit, used] * completions[there]
                if share > 0:
                    chosen = edge
                    if point < share:
                        break
                    point -= share
            node, option = integer(graph.target[chosen]), graph.option[chosen]
            used += integer(options.stride[options.digit[option]])
            if option != water:
                laid[row, ships] = option
                ships += 1
