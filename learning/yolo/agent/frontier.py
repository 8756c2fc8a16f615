"""The states that the planner has yet to expand."""

from __future__ import annotations

import heapq
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import count

from learning.yolo.agent.simulator import ForwardModel

PER_FEAT = 10.0
PER_TICK = 0.02


@dataclass(slots=True)
class Node:
    state: ForwardModel | None
    """Dropped once the node is expanded."""
    parent: Node | None
    actions: bytes
    feats: int
    """The moves on the way here that scored or gained something."""
    cost: float = 0.0
    stuck: int = 0
    partial: bool = False
    """Whether a free gift has been taken from here, and the other moves not yet tried."""

    def plan(self) -> bytes:
        parts, node = [self.actions], self
        while node.parent:
            node = node.parent
            parts.append(node.actions)
        return b"".join(reversed(parts))


class Frontier:
    """Takes turns between the best node of all and the best of the least tried *stage*.

    A stage holds the nodes with one score and inventory. Greed alone would never leave a dead end that
    scored well, such as a door opened with a key that was needed elsewhere.
    """

    def __init__(self) -> None:
        self._all: list[tuple[float, int, Node]] = []
        self._stages: dict[Hashable, list[tuple[float, int, Node]]] = {}
        self._turns: list[tuple[float, int, Hashable]] = []
        self._effort: dict[Hashable, float] = {}
        self._order, self._greedy = count(), False

    def push(self, node: Node) -> None:
        assert node.state
        seen = node.state.observation
        entry = (
            node.cost - PER_FEAT * node.feats + PER_TICK * seen.tick + 3 * PER_FEAT * node.partial,
            next(self._order),
            node,
        )
        stage = seen.score, seen.held, seen.avatar_type, node.stuck, node.partial
        heapq.heappush(self._all, entry)
        if not self._stages.setdefault(stage, []):
            heapq.heappush(
                self._turns,
                (self._effort.setdefault(stage, 20 * (node.stuck + node.partial)), -node.feats, stage),
            )
        heapq.heappush(self._stages[stage], entry)

    def pop(self) -> Node | None:
        self._greedy = not self._greedy
        while self._turns and not self._greedy:
            _, rank, stage = heapq.heappop(self._turns)
            node = heapq.heappop(self._stages[stage])[2]
            self._effort[stage] += (1 + 10 * (node.stuck + node.partial)) * (node.state is not None)
            if self._stages[stage]:
                heapq.heappush(self._turns, (self._effort[stage], rank, stage))
            if node.state:
                return node
        while self._all:
            if (node := heapq.heappop(self._all)[2]).state:
                return node
        return None
