"""A short search in the learned model: greedy toward the lures, and backtracking from danger."""

import heapq
import math
import random
from functools import cache
from itertools import count
from typing import NamedTuple

import numpy as np

from learning.yolo.agent.guide import PER_BIT, WINNING
from learning.yolo.agent.imagination import Optimist
from learning.yolo.agent.terrain import FAR, PRUNED
from learning.yolo.observation import NIL, STEP_X, STEP_Y, USE, WIN, Observation

DISCOUNT = 0.9
# Values, in cells of walking.
DYING, SCORING, HURTING = 80.0, 4.0, 20.0
PREPARING = 0.3
"""The share of a step's gain for a turn or a bump that makes way for it."""
MAX_GAIN = 3.0
MAX_NODES = 60


class Branch(NamedTuple):
    state: Observation
    value: float
    depth: int
    first: int
    """The action at the root."""


class Lookahead:
    def __init__(self, guide: Optimist, cells: np.ndarray, root: Observation, rng: random.Random) -> None:
        """`cells` is the map of the root."""
        self._guide, self._root, self._rng = guide, root, rng
        self._distances, self._cells = cells["distance"].tolist(), cells
        self._queue: list[tuple[float, int, Branch, int, float, float]] = []
        self._order, self.distance = count(), cache(self._distance)

    def choose(self, horizon: int, bonuses: dict[int, float]) -> int:
        """The start of the first line to reach the horizon. `bonuses` are for actions at the root."""
        self._open(Branch(self._root, 0, 0, NIL), bonuses)
        best, seen = Branch(self._root, 0, 0, NIL), set()
        for _ in range(MAX_NODES):
            if not self._queue:
                break
            branch, ends = self._take(*heapq.heappop(self._queue)[2:])
            state = branch.state
            if (
                place := (branch.depth, state.position, state.facing, state.held, len(state.sprites))
            ) in seen:
                continue
            seen.add(place)
            if ends or branch.depth == horizon:
                if not self._queue or branch.value >= -self._queue[0][0] - 1:
                    return branch.first
                heapq.heappush(self._queue, (-branch.value, next(self._order), branch, -1, 0, 0))
                seen.remove(place)
            else:
                self._open(branch, {})
                best = max(best, branch, key=lambda one: (one.depth, one.value))
        return best.first

    def _distance(self, x: float, y: float) -> float:
        """By way of the best of the cells that the avatar overlaps."""
        width, height, least = self._root.facts.width, self._root.facts.height, FAR
        for column in {math.floor(x), math.ceil(x)}:
            for line in {math.floor(y), math.ceil(y)}:
                if 0 <= column < width and 0 <= line < height:
                    least = min(
                        least, self._distances[line * width + column] + abs(x - column) + abs(y - line)
                    )
        return least

    def _yields(self, x: float, y: float) -> bool:
        """Whether a blocked step there may still clear the way."""
        return self._cells["yields"][(round(y) * self._root.facts.width + round(x)) % len(self._cells)]

    def _gain(self, start: tuple[float, float], end: tuple[float, float]) -> float:
        return min(max(self.distance(*start) - self.distance(*end), -MAX_GAIN), 1.0)

    def _open(self, branch: Branch, bonuses: dict[int, float]) -> None:
        """Queue each action at its likely value. Its result is foreseen only when its turn comes."""
        state, (x, y) = branch.state, branch.state.position
        outlook = self._guide.outlook(state.avatar_type, state.held)
        for action, (blocked, death, *_) in enumerate(
            self._guide.model.risks(state, laws=outlook.laws).tolist()
        ):
            if outlook.allowed[action] and (action != USE or branch.depth == 0):
                hope = (
                    self._gain((x, y), (x + STEP_X.item(action), y + STEP_Y.item(action)))
                    if action < NIL
                    else 0
                )
                if blocked > PRUNED and not self._yields(x + STEP_X.item(action), y + STEP_Y.item(action)):
                    hope = min(hope, 0) - PREPARING
                sure = bonuses.get(action, 0) - DYING * death + 0.01 * self._rng.random()
                rank = branch.value + DISCOUNT**branch.depth * (sure + hope)
                heapq.heappush(self._queue, (-rank, next(self._order), branch, action, sure, hope))

    def _take(self, parent: Branch, action: int, sure: float, hope: float) -> tuple[Branch, bool]:
        """The branch after an action, and whether there is nothing to foresee beyond it."""
        if action < 0:
            return parent, True
        before, (state, bits) = parent.state, self._guide.imagine(parent.state, action)
        reward = sure + PER_BIT * bits + SCORING * np.sign(state.score - before.score)
        if state.position != before.position:
            reward += self._gain(before.position, state.position)
        elif hope < 0 or state.facing != before.facing or len(state.sprites) < len(before.sprites):
            reward += PREPARING * hope
        if state.health < before.health:
            reward -= HURTING * (before.health - state.health) / before.health
        if state.facts.outcome == WIN:
            reward += WINNING
        elif state.facts.outcome and state.alive:  # A death is charged by its probability.
            reward -= DYING
        value = parent.value + DISCOUNT**parent.depth * reward
        ends = bool(state.facts.outcome or not state.alive or bits)
        return Branch(state, value, parent.depth + 1, parent.first if parent.depth else action), ends
