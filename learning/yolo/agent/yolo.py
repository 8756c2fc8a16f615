"""The Yolo agent: the scout's route where it has a safe one, and else guided MCTS, on one knowledge base."""

from __future__ import annotations

from learning.yolo.agent.guide import Guide
from learning.yolo.agent.haunts import Haunts
from learning.yolo.agent.scout import Scout
from learning.yolo.agent.simulator import Budget, ForwardModel, Simulator
from learning.yolo.agent.uct import GuidedSearch
from learning.yolo.knowledge.base import KnowledgeBase
from learning.yolo.observation import ACTIONS, Legend, Observation

STEPS_PER_RECORD = 8
"""Working out the rules takes time in proportion to the records, so it waits for this many steps for each."""
RETHINKING = 0.12
"""Under a time budget it also takes at most this share of the time."""


class YoloAgent:
    """Plays one episode with the simulator: call `act` with the state at each tick.

    A knowledge base that is passed in grows, unless `learns` is off.
    """

    def __init__(
        self,
        legend: Legend,
        budget: Budget | None = None,
        seed: int = 0,
        knowledge: KnowledgeBase | None = None,
        learns: bool = True,
    ) -> None:
        self.knowledge = knowledge or KnowledgeBase(legend)
        self.knowledge.check(legend)
        self.simulator = Simulator(budget or Budget(), seed, self.knowledge.evidence.add if learns else None)
        self._learns, self._guide = learns, Guide(self.knowledge.model)
        self._last: tuple[Observation, int] | None = None
        self._haunts: Haunts
        self._scout: Scout
        self._next_rethink = 0.0

    def act(self, state: ForwardModel) -> str:
        self.simulator.start_tick()
        seen = state.observation
        if not self._last:
            self._haunts = Haunts(seen)
            self._scout = Scout(self.simulator, lambda: self._guide, self._haunts, state)
        elif self._learns:
            self.knowledge.learn(*self._last, seen)
        self._haunts.visit(seen, seeking=not self._scout.route)
        self._rethink()
        action = self._scout.act(state)
        self._last = seen, self._sample(state) if action is None else action
        self.simulator.end_tick()
        return ACTIONS[self._last[1]]

    def _rethink(self) -> None:
        evidence, model, began = self.knowledge.evidence, self._guide.model, self.simulator.clock()
        due = evidence.steps - model.steps >= min(STEPS_PER_RECORD * len(evidence.experiences), model.steps)
        if due and began >= self._next_rethink and self.knowledge.model is not model:
            self._guide = Guide(self.knowledge.model)
            self._next_rethink = began + (self.simulator.clock() - began) / RETHINKING

    def _sample(self, state: ForwardModel) -> int:
        """MCTS, on a map that leads along the route if there is one, and else to the lures."""
        seen, guide, haunts, route = state.observation, self._guide, self._haunts, self._scout.route
        terrain = guide.outlook(seen.avatar_type, seen.held).terrain.copy()
        bounds = route.bounds(seen) if route else None
        doubts = bounds is None and haunts.restless  # The rules that led nowhere may be wrong.
        if doubts or bounds is not None:
            terrain["lure"] = terrain["prey"] = 0
        grid = haunts.survey(guide, terrain) if bounds is None else guide.survey(seen, terrain, bounds)
        return GuidedSearch(self.simulator, guide, grid, prunes=not doubts).choose(state)
