"""Shortest routes over a chart's cells, which are numbered row by row."""

import math
from typing import NamedTuple

import numpy as np

from battlebayes.support.compiled import kernel


class Routes(NamedTuple):
    distance: np.ndarray
    """To each cell, in cells; infinite where there is no way."""
    previous: np.ndarray

    @classmethod
    def over(cls, toll: np.ndarray, start: int) -> "Routes":
        """`toll` is the cost of a unit step into each cell, and zero where closed, as the rim must be."""
        routes = cls(np.full(toll.size, np.inf), np.full(toll.size, -1))
        routes.distance[start] = 0
        _spread(toll.ravel(), toll.shape[1], np.full(toll.size, start), routes.distance == 0, routes)
        return routes

    def to(self, cell: int) -> list[int]:
        """The cells from the start to this one."""
        path = [cell]
        while (cell := int(self.previous[cell])) >= 0:
            path.append(cell)
        return path[::-1]


@kernel
def _spread(toll: np.ndarray, width: int, queue: np.ndarray, queued: np.ndarray, routes: Routes) -> None:
    """Bellman-Ford with a ring of cells to visit. Steps cost much the same, so few cells come twice."""
    distance, previous = routes
    head, tail = 0, 1
    while head != tail:
        cell = queue[head]
        head, queued[cell] = head + 1 if head + 1 < len(queue) else 0, False
        for up in (-width, 0, width):
            for across in (-1, 0, 1):
                other, length = cell + up + across, 1.0
                if up != 0 and across != 0:  # No cutting of corners.
                    length = math.sqrt(2) if toll[cell + up] > 0 and toll[cell + across] > 0 else 0.0
                step = length * toll[other]
                if step > 0 and distance[cell] + step < distance[other] - 1e-9:
                    distance[other], previous[other] = distance[cell] + step, cell
                    if not queued[other]:
                        queue[tail], queued[other] = other, True
                        tail = tail + 1 if tail + 1 < len(queue) else 0
