"""How promising a state of a puzzle is: how far its boxes are from where they count, and it from a target."""

from __future__ import annotations

from collections import deque
from functools import lru_cache

import numpy as np

from learning.yolo.agent.guide import Guide
from learning.yolo.agent.terrain import FAR, cells_of
from learning.yolo.knowledge.learn.effects import Stage
from learning.yolo.observation import Held, Observation

OBSTACLE = 6.0
"""The cost of a cell that is closed now, but is no wall."""
NO_TARGET = 20.0
STUCK = 40


@lru_cache(maxsize=256)
def _pushes(walls: bytes, sinks: bytes, width: int, height: int) -> np.ndarray:
    """The pushes that take a lone box from each cell to a sink; `STUCK` where none do."""
    closed = set(np.frombuffer(walls, dtype=np.int32).tolist())
    pushes = dict.fromkeys(np.frombuffer(sinks, dtype=np.int32).tolist(), 0)
    queue = deque(pushes)
    while queue:
        y, x = divmod(cell := queue.popleft(), width)
        for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            box, pusher = cell + dy * width + dx, cell + 2 * (dy * width + dx)
            if (
                0 <= x + 2 * dx < width
                and 0 <= y + 2 * dy < height
                and box not in pushes
                and not closed & {box, pusher}
            ):
                pushes[box] = min(pushes[cell] + 1, STUCK - 1)
                queue.append(box)
    return np.array([pushes.get(cell, STUCK) for cell in range(width * height)])


class Prospects:
    def __init__(self, guide: Guide) -> None:
        self.guide, model = guide, guide.model
        self._walls, self._sinks = model.lasting_walls, {}
        for box in model.pushable:
            tried = model.mask(kind for kind in range(model.edge) if model.has_met(box, kind))
            untried = ~(tried | model.mask([box, *model.avatars]) | self._walls)
            self._sinks[box] = model.sinks(box) if model.sinks(box).any() else untried
        self._relaxed = lru_cache(maxsize=1024)(self._relax)

    def _relax(self, avatar: int, held: Held) -> np.ndarray:
        """A terrain in which only walls bar the way, and only what is untried or known to pay lures."""
        outlook = self.guide.outlook(avatar, held)
        terrain, model = outlook.terrain.copy(), self.guide.model
        terrain["cost"] = np.where(self._walls, FAR, terrain["cost"].clip(0, OBSTACLE))
        known = [model.rule(Stage.BLOCK, avatar, kind) is not None for kind in range(model.edge)]
        terrain["lure"] = [
            not met or self.guide.worth(kind, outlook.effects[kind]) > 0 for kind, met in enumerate(known)
        ]
        return terrain

    def estimate(self, state: Observation) -> tuple[float, int]:
        """A cost to go, and the number of boxes that can never reach a sink."""
        cells, kinds, avatar = cells_of(state).astype(np.int32), state.kinds, state.avatar_type
        grid = self.guide.survey(state, self._relaxed(avatar, state.held), NO_TARGET)
        cost, stuck = 0.5 * min(grid["distance"].item(cells[0]), NO_TARGET), 0
        for box, sinks in self._sinks.items():
            if (targets := cells[sinks[kinds]]).size:
                table = _pushes(
                    cells[self._walls[kinds]].tobytes(),
                    targets.tobytes(),
                    state.facts.width,
                    state.facts.height,
                )
                pushes = table[cells[kinds == box]].tolist()
                cost, stuck = cost + sum(pushes), stuck + pushes.count(STUCK)
        return cost, stuck
