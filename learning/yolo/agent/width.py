"""Best-first width search: in one course of chance, for a line of actions that wins.

It needs no knowledge and prunes nothing, so it suits worlds that move, and rules that the knowledge base
cannot express. An edge is one action, held until the avatar has gone a cell, and then a wait for whatever it
set in motion. Several queues take turns. Three rank states by their `novelty`, one is greedy for what the
guide values, and one has the returns to a place, which are what it takes to wait for a gap in traffic.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from heapq import heappop, heappush
from itertools import cycle
from typing import NamedTuple

import numpy as np

from learning.yolo.agent.guide import Guide
from learning.yolo.agent.moves import pixels
from learning.yolo.agent.novelty import YOUNG, Novelty, Sketch
from learning.yolo.agent.simulator import ForwardModel, Simulator, Working
from learning.yolo.agent.terrain import FAR
from learning.yolo.observation import NIL, USE, WIN, Observation, action_code

MAX_NODES = 500_000
STATE_BYTES, BYTES_PER_SPRITE, BYTES_PER_STATE = 150_000_000, 100, 1000
"""Past the first, the oldest states are dropped, and played again if they are needed."""
MAX_STRIDE, MAX_EDGE = 20, 40
"""The most ticks for which an action is held, and for that and the wait."""
AFTERTHOUGHT = 2000
"""The nodes that are spent on finding a richer win."""
MARGIN = 20
"""A line that does not win is trusted only as far as it goes on for this many more ticks."""
PER_FEAT, PER_TICK, PER_VISIT, HURTING, UNLURED = 30.0, 0.1, 2.0, 60.0, 40.0
"""The greedy rank, in cells of walking. `HURTING` is for all health, `UNLURED` for no lure in reach."""
SINGLE, STAGED, PAIRED, GREEDY, RETURNS = range(5)
FIELD = 1 << 24
"""An entry of a queue is one number with three fields: a count, a rank and the node."""


class Parent(NamedTuple):
    node: int
    seen: Observation
    sketch: Sketch
    distances: np.ndarray
    learns: bool
    """Only steps from the newest states teach the knowledge base, since that takes as long as the step."""


class Leg(NamedTuple):
    actions: bytes
    end: ForwardModel
    sequel: list[bytes]
    """The edges of the rest of the line."""


class WidthSearch:
    def __init__(
        self,
        simulator: Simulator,
        guide: Callable[[], Guide],
        root: ForwardModel,
        ambient: np.ndarray,
        hint: Sequence[bytes] = (),
    ) -> None:
        """`ambient` marks the kinds that change whatever the avatar does. `hint` has edges to try first."""
        self._hint = hint
        self._simulator, self._guide, self.root = simulator, guide, root
        self._novelty, self._lively = Novelty(root.observation, ambient), bool(ambient.any())
        self._actions = [action_code(name) for name in guide().model.legend.actions]
        # Nodes are numbers, so that the garbage collector has nothing to visit.
        self._parents, self._edges, self._feats, self._expanded = [0], [b""], [0], bytearray(1)
        self._queues: list[list[int]] = [[0], [], [], [], []]
        self._seen: set[int] = set()
        self._states: dict[int, ForwardModel] = {}
        self._kept: deque[int] = deque()
        self._room = STATE_BYTES // (BYTES_PER_STATE + BYTES_PER_SPRITE * len(root.observation.sprites))
        self._maps: dict[Hashable, np.ndarray] = {}
        self._best = 0
        self._rank: tuple[float, ...] = ()
        """A win comes first, and then a line that lasts, one that gains, and one that ends near a lure."""
        self.won = False

    def run(self, chancy: bool) -> Working[None]:
        """After a first win it looks for one with more points, unless chance could kill it meanwhile."""
        yield from self._take_hint()
        queues, turns = self._queues, cycle([SINGLE, GREEDY, STAGED, PAIRED] + [RETURNS] * self._lively)
        last_node, first_win = MAX_NODES, 0
        while len(self._parents) < last_node and any(queues):
            turn = next(turns) if any(queues[:RETURNS]) else RETURNS
            while queues[turn]:
                entry = heappop(queues[turn])
                if not self._expanded[entry % FIELD]:
                    yield from self._expand(entry % FIELD, learns=turn == SINGLE and entry < FIELD**2)
                    break
            if self.won and not first_win:
                last_node, first_win = len(self._parents) + AFTERTHOUGHT, self._best
            if first_win and chancy and self._simulator.deadly:
                self._best = first_win
                return

    @property
    def gains(self) -> bool:
        return self._feats[self._best] > 0

    def line(self) -> bytes:
        """The actions to the best win, or else to the most promising state."""
        return b"".join(self._edges[node] for node in self._path())

    def leg(self) -> Working[Leg | None]:
        """The start of the line that can be trusted, if any can."""
        path, length, actions = self._path(), len(self.line()), b""
        for at, node in enumerate(path if length >= MARGIN // 2 else ()):
            actions += self._edges[node]
            if len(actions) >= max(length - MARGIN, length // 4):
                sequel = [self._edges[later] for later in path[at + 1 :]]
                return Leg(actions, (yield from self._restore(node)), sequel)
        return None

    def _path(self) -> list[int]:
        path = [self._best]
        while path[-1]:
            path.append(self._parents[path[-1]])
        return path[::-1]

    def _take_hint(self) -> Working[None]:
        node = 0
        for edge in self._hint:
            first = len(self._edges)
            yield from self._expand(node, learns=False)
            if edge not in self._edges[first:] or self.won:
                return
            node = self._edges.index(edge, first)

    def _keep(self, node: int, state: ForwardModel) -> None:
        self._states[node] = state
        self._kept.append(node)
        if len(self._kept) > self._room:
            del self._states[self._kept.popleft()]

    def _restore(self, node: int) -> Working[ForwardModel]:
        path = []
        while node and node not in self._states:
            path.append(node)
            node = self._parents[node]
        state = self._states[node] if node else self.root
        for node in reversed(path):
            state = state.copy()
            for action in self._edges[node]:
                yield from self._simulator.step(state, action, learns=False)
            if node not in self._states:
                self._keep(node, state)
        return state

    def _distances(self, seen: Observation, sketch: Sketch) -> np.ndarray:
        """Lures that move are taken to stay where they are for some ticks."""
        guide = self._guide()
        key = sketch.scenery, seen.held, seen.avatar_type, guide, self._lively and seen.tick // 16
        if key not in self._maps:
            if len(self._maps) > 256:
                self._maps.clear()
            self._novelty.roles["fleeting"] = guide.model.fleeting(YOUNG)[:-1]
            terrain = guide.outlook(seen.avatar_type, seen.held).terrain
            distances = guide.survey(seen, terrain, FAR)["distance"]
            self._maps[key] = np.where(distances < FAR / 2, distances, UNLURED)
        return self._maps[key]

    def _expand(self, node: int, learns: bool) -> Working[None]:
        self._expanded[node] = True
        start = yield from self._restore(node)
        sketch = self._novelty.sketch(start.observation)
        parent = Parent(node, start.observation, sketch, self._distances(start.observation, sketch), learns)
        for action in self._actions:
            state = start.copy()
            edge = yield from self._stride(state, action, learns)
            sketch = self._novelty.sketch(state.observation)
            if sketch.astir and not state.observation.facts.outcome:
                self._add(parent, state.copy(), edge, sketch)
                edge, sketch = yield from self._settle(state, edge, learns)
            self._add(parent, state, edge, sketch)

    def _stride(self, state: ForwardModel, action: int, learns: bool) -> Working[bytes]:
        """Hold a direction until the avatar is a cell on, or stuck. One that can aim may stop at a turn."""
        before = state.observation
        start = last = pixels(before)
        size, ticks, stood = before.facts.cell_size, 0, 0
        while True:
            seen = yield from self._simulator.step(state, action, learns)
            (x, y), ticks = pixels(seen), ticks + 1
            stood, last = stood + 1 if (x, y) == last else 0, (x, y)
            gone = abs(x - start[0]) + abs(y - start[1])
            if action >= NIL or gone >= size or seen.facts.outcome or ticks == MAX_STRIDE:
                break
            if ticks == 1 and not gone and seen.facing != before.facing:
                stood = MAX_STRIDE * (USE in self._actions)
            aligned = gone and not (x if x != start[0] else y) % size
            if aligned or stood >= self._guide().model.period(before.avatar_type):
                break
        return bytes([action]) * ticks

    def _settle(self, state: ForwardModel, edge: bytes, learns: bool) -> Working[tuple[bytes, Sketch]]:
        """Wait until the scenery is at rest, or the avatar is not. What never rests becomes ambient."""
        place = pixels(state.observation)
        while True:
            seen = yield from self._simulator.step(state, NIL, learns)
            edge, sketch = edge + bytes([NIL]), self._novelty.sketch(seen)
            if len(edge) >= MAX_EDGE:
                self._novelty.roles["ambient"][seen.kinds[seen.sprites["wait"] == 0]] = True
            if not sketch.astir or seen.facts.outcome or pixels(seen) != place or len(edge) >= MAX_EDGE:
                return edge, sketch

    def _add(self, parent: Parent, state: ForwardModel, edge: bytes, sketch: Sketch) -> None:
        seen, root = state.observation, self.root.observation
        won, ticks = seen.facts.outcome == WIN, seen.facts.tick - root.facts.tick
        key = hash((sketch.whole, seen.held, seen.score, ticks))
        if not won and (seen.facts.outcome or not seen.facts.alive or key in self._seen):
            return
        node, feats = len(self._parents), self._feats[parent.node] + _feat(parent, seen, sketch)
        self._seen.add(key)
        self._parents.append(parent.node)
        self._edges.append(edge)
        self._feats.append(feats)
        self._expanded.append(won)
        cost = parent.distances.item(sketch.cell) - PER_FEAT * feats + PER_TICK * ticks
        if seen.held[0] < root.held[0]:
            cost += HURTING * (1 - seen.held[0] / root.held[0])
        rank = (MARGIN + 1, seen.score, -ticks) if won else (min(ticks, MARGIN), feats, -cost)
        if rank > self._rank:
            self._best, self._rank, self.won = node, rank, won
        if not won and self._queue(node, ticks, cost, self._novelty.count(seen, sketch, feats)):
            self._keep(node, state)

    def _queue(self, node: int, ticks: int, cost: float, counts: tuple[int, int, int, int]) -> bool:
        """Whether it may soon be expanded. Where nothing moves, a return is a last resort."""
        (visits, single, staged, paired), queues = counts, self._queues
        greedy = FIELD // 2 + int(10 * (cost + PER_VISIT * visits))
        heappush(queues[RETURNS if visits else STAGED], (staged * FIELD + greedy) * FIELD + node)
        if not visits:
            heappush(queues[SINGLE], (single * FIELD + ticks) * FIELD + node)
            heappush(queues[PAIRED], (paired * FIELD + ticks) * FIELD + node)
        if soon := self._lively or not visits:
            heappush(queues[GREEDY], greedy * FIELD + node)
        return soon


def _feat(parent: Parent, seen: Observation, sketch: Sketch) -> int:
    """1 for a gain and -1 for a loss of points. What leaves the world as it was could go on for ever: 0."""
    before = parent.seen
    if (seen.score == before.score and seen.held[1] == before.held[1]) or (
        sketch.scenery == parent.sketch.scenery and len(seen.sprites) >= len(before.sprites)
    ):
        return 0
    richer = sum(seen.inventory.values()) > sum(before.inventory.values())
    return (seen.score > before.score or richer) - (seen.score < before.score)
