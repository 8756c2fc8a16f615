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

from battlebayes.inference.exact.kinds import Kinds, kinds_of
from battlebayes.inference.exact.prefetch import prefetch_row
from battlebayes.inference.exact.sweep_graph import Graph, build_graph
from battlebayes.inference.posterior import Problem
from battlebayes.support.compiled import integer, kernel
from battlebayes.support.splitmix import uniform

MOST_PLACEMENTS = 6000
"""With more, the board is too roomy for any budget."""
MOST_ENTRIES, MOST_EDGES = 50_000_000, 8_000_000
"""Limits on memory: 400 MB of vectors, and 130 MB of graph."""
EDGE_COST, ENTRY_COST = 12.0, 1.3
"""Units of work for each edge, and for each entry of the vector that it carries."""
AHEAD = 3
"""The passes wait on memory, not on arithmetic, so they ask for each vector this many edges early."""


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

    def __init__(self, problem: Problem, kinds: Kinds, graph: Graph) -> None:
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
        graph = build_graph(problem, kinds.boxes, order, most_nodes, most_edges) if most_nodes > 1 else None
        return cls(problem, kinds, graph) if graph else None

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


@kernel
def _forward(graph: Graph, options: _Options, vectors: np.ndarray) -> None:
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
def _backward(graph: Graph, options: _Options, vectors: np.ndarray) -> np.ndarray:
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
    graph: Graph, options: _Options, completions: np.ndarray, random: np.ndarray, laid: np.ndarray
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
