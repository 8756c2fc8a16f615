"""A line of actions that was found in one course of chance, to be followed in another."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable
from itertools import islice
from typing import NamedTuple

import numpy as np

from learning.yolo.agent.guide import Guide
from learning.yolo.agent.haunts import UNLURED
from learning.yolo.agent.moves import fingerprint, pixels
from learning.yolo.agent.simulator import ForwardModel, Simulator
from learning.yolo.agent.terrain import cells_of
from learning.yolo.observation import LAST_TICK, LOSS, NIL, WIN, Observation

WINDOW, MOST_ASTRAY = 40, 15
"""The steps ahead at which the avatar may rejoin the route, and the ticks for which it may try."""
SAMPLES, HORIZON = 8, 6
"""Where chance has a part, the next few steps are rehearsed several times."""
RISKY = 0.02
"""From this risk of death, a step is left to MCTS."""


class Step(NamedTuple):
    action: int
    before: Observation


class Route:
    def __init__(self, simulator: Simulator, start: ForwardModel, actions: bytes, begins: int) -> None:
        """The avatar stands still until the tick `begins`, and then takes the actions as from `start`."""
        self._simulator, self.begins = simulator, begins
        self._ghost, self._actions = start.copy(), deque(actions)
        """The game as it was planned, played a little ahead."""
        self._steps: deque[Step] = deque()
        self._astray = 0
        self.as_planned = True
        """Whether the whole state has always been as foreseen."""

    @classmethod
    def standing(cls, simulator: Simulator, state: ForwardModel) -> Route:
        return cls(simulator, state, bytes([NIL]), LAST_TICK + 1)

    @property
    def abandoned(self) -> bool:
        return self._astray >= MOST_ASTRAY

    def __bool__(self) -> bool:
        return bool(self._steps or self._actions) and not self.abandoned

    def extend(self, actions: bytes) -> None:
        self._actions.extend(actions)

    def is_open(self, state: ForwardModel, guide: Guide, chancy: bool) -> bool:
        """Whether the avatar is on the route, and its next steps seem safe."""
        seen = state.observation
        if seen.tick < self.begins:
            steps = [Step(NIL, seen)] * min(self.begins - seen.tick, HORIZON)
            return not chancy or self._seems_safe(state, steps, guide)
        self._astray += 1
        if not self._join(seen):
            return False
        steps, doubtful = list(self._steps), chancy or not self.as_planned
        if doubtful and not self._seems_safe(state, steps[:HORIZON], guide):
            return False
        doomed = doubtful and seen.tick % HORIZON == 0 and self._is_doomed(state, steps)
        self._astray = MOST_ASTRAY if doomed else 0
        return True

    def take(self, tick: int) -> int:
        return NIL if tick < self.begins else self._steps.popleft().action

    def bounds(self, seen: Observation) -> np.ndarray | None:
        """Distances for a map that leads back to the route and along it; None while there is none to walk."""
        if seen.tick < self.begins or not self:
            return None
        bounds = np.full(seen.facts.width * seen.facts.height, UNLURED)
        cells = dict.fromkeys(cells_of(step.before).item(0) for step in self._steps)
        for ahead, cell in enumerate(islice(cells, HORIZON)):
            bounds[cell] = -2 * ahead
        return bounds

    def _join(self, seen: Observation) -> bool:
        """Skip to the first step from the avatar's place. Return whether it can take that step as planned."""
        while (
            self._actions and len(self._steps) < WINDOW and (self._simulator.has_budget() or not self._steps)
        ):
            self._steps.append(Step(self._actions.popleft(), self._ghost.observation))
            if self._simulator.advance(self._ghost, self._steps[-1].action).facts.outcome:
                self._actions.clear()
        self.as_planned &= fingerprint(seen) == fingerprint(self._steps[0].before)
        (place, *manner), poses = _pose(seen), [_pose(step.before) for step in self._steps]
        here = [at for at, pose in enumerate(poses) if pose[0] == place]
        alike = [at for at in here if [*poses[at][1:]] == manner and at <= here[0] + HORIZON]
        for _ in range((alike or here or [0])[0]):
            self._steps.popleft()
            self._astray = 0
        return bool(alike)

    def _seems_safe(self, state: ForwardModel, steps: list[Step], guide: Guide) -> bool:
        seen, ends = state.observation, set()
        least_health = seen.health - max(steps[0].before.health - steps[-1].before.health, 0)
        for _ in range(SAMPLES):
            end = self._rehearse(state, steps)
            if end.facts.outcome != WIN and (end.facts.outcome or not end.alive or end.health < least_health):
                return False
            ends.add(fingerprint(end))
        # Samples miss a small risk. Where they are all alike there is none, whatever the rules say.
        return (
            len(ends) == 1
            or not self._simulator.deadly
            or guide.model.risk(seen, steps[0].action)["death"] < RISKY
        )

    def _is_doomed(self, state: ForwardModel, steps: list[Step]) -> bool:
        """Whether a loss comes twice at the same tick. It may lie beyond the sight of MCTS."""
        end = self._rehearse(state, steps)
        return end.facts.outcome == LOSS and self._rehearse(state, steps).facts == end.facts

    def _rehearse(self, state: ForwardModel, steps: list[Step]) -> Observation:
        """Play the steps in a new course of chance, for as long as that keeps to the route."""
        trial = self._simulator.fork(state)
        for action, planned in steps:
            seen = trial.observation
            strays = action != NIL and _pose(seen) != _pose(planned)
            if seen.facts.outcome or strays or not self._simulator.has_budget():
                break
            self._simulator.advance(trial, action, learns=False)
        return trial.observation


def _pose(seen: Observation) -> tuple[Hashable, ...]:
    """Its place to the half cell, its facing and its type."""
    half = seen.facts.cell_size / 2
    return tuple(round(part / half) for part in pixels(seen)), seen.facing, seen.avatar_type
