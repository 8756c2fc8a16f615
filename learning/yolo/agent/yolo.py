"""The Yolo agent: a planner while the world is predictable, then guided MCTS, on one knowledge base."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable
from functools import partial

import numpy as np

from learning.yolo.agent.guide import SCORING, WINNING, Guide
from learning.yolo.agent.haunts import PATIENCE, Haunts
from learning.yolo.agent.moves import fingerprint
from learning.yolo.agent.planner import Planner, Unpredictable, Working
from learning.yolo.agent.simulator import Budget, ForwardModel, Simulator
from learning.yolo.agent.uct import LOSING, GuidedSearch
from learning.yolo.knowledge.base import KnowledgeBase
from learning.yolo.observation import ACTIONS, NIL, Legend, Observation

STEPS_PER_RECORD = 8
"""Working out the rules takes time in proportion to the records, so it waits for this many steps for each."""
PUT_OFF_UNTIL = 0.2
"""The share of the time limit for which a win may wait. A game's own limit shows only when it is near."""
TRIAL_PERIOD = 10
"""The ticks between trials of whether waiting is safe."""


class YoloAgent:
    """For one episode. A knowledge base that is passed in grows, unless `learns` is off."""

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
        self.mode = "search"
        """Then "plan" while it follows one, or "mcts"."""
        self._learns, self._guide = learns, Guide(self.knowledge.model)
        self._search: Working[list[tuple[int, Hashable]]] | None = None
        self._plan: deque[tuple[int, Hashable]] = deque()
        self._last: tuple[Observation, int] | None = None
        self._tick = self._next_trial = 0
        self._hurried = False
        self._haunts: Haunts | None = None

    def act(self, state: ForwardModel) -> str:
        self.simulator.start_tick()
        seen = state.observation
        self._notice(seen)
        action = self._think(state) if self.mode == "search" else None
        if self.mode == "plan":
            action = self._follow(seen)
        if action is None:
            self.mode, self._search = "mcts", None
            action = self._sample(state)
        self._last = seen, action
        return ACTIONS[action]

    def _notice(self, seen: Observation) -> None:
        self._tick = seen.tick
        if self._last:
            before, action = self._last
            if self._learns:
                self.knowledge.learn(before, action, seen)
            if self.mode == "search" and fingerprint(seen) != fingerprint(before):
                self.mode = "mcts"
        evidence, model = self.knowledge.evidence, self._guide.model
        due = evidence.steps - model.steps >= min(STEPS_PER_RECORD * model.variety, model.steps)
        if self.mode != "plan" and due and self.knowledge.model is not model:
            self._guide = Guide(self.knowledge.model)

    def _think(self, state: ForwardModel) -> int | None:
        if self._search is None:
            self._search = Planner(self.simulator, lambda: self._guide, state, lambda: self._tick).run()
        try:
            next(self._search)
        except StopIteration as finished:
            self.mode, self._search, self._plan = "plan", None, deque(finished.value)
        except Unpredictable:
            return None
        return NIL

    def _follow(self, seen: Observation) -> int | None:
        if self._plan and self._plan[0][1] == fingerprint(seen):
            return self._plan.popleft()[0]
        return None

    def _sample(self, state: ForwardModel) -> int:
        seen, guide = state.observation, self._guide
        first, self._haunts = not self._haunts, self._haunts or Haunts(seen)
        haunts, known = self._haunts, guide.outlook(seen.avatar_type, seen.held).terrain
        haunts.visit(seen)
        search, terrain = partial(GuidedSearch, self.simulator, guide), known.copy()
        if haunts.restless:  # The rules that led nowhere may be wrong.
            terrain["lure"] = terrain["prey"] = 0
            return search(haunts.survey(guide, terrain), prunes=False).choose(state)
        if haunts.idle < PATIENCE // 2 and self._may_put_off_winning(seen):
            for lures in (terrain["lure"], terrain["prey"]):
                lures[lures >= WINNING] = 0
            grid = haunts.survey(guide, terrain)
            if grid["distance"][haunts.cell] < PATIENCE // 2 - SCORING and self._can_wait(state):
                return search(grid, win=-1).choose(state)
        elif first and self._learns and not guide.model.goals:
            # A win one step away would be taken before anything is known of what else there is.
            return search(haunts.survey(guide, known), win=-LOSING / 2).choose(state)
        return search(haunts.survey(guide, known)).choose(state)

    def _may_put_off_winning(self, seen: Observation) -> bool:
        """If a win is known, other things may score, time is ample, and nothing known could spoil it."""
        guide, model = self._guide, self._guide.model
        ample = seen.tick < PUT_OFF_UNTIL * model.endings.timeout[0]
        if self._hurried or not (model.goals and ample):
            return False
        outlook = guide.outlook(seen.avatar_type, seen.held)
        present = np.unique(seen.kinds[1:]).tolist()
        untried = outlook.curious & ~model.touched
        scoring = any(
            (outlook.effects[kind].score > 0 or untried[kind]) and kind not in model.goals for kind in present
        )
        return scoring and not any(
            outlook.laws.contacts["brood_kills"][kind] > 0
            or (model.npcs[kind] and model.precious)
            or (
                model.npcs[kind]
                and outlook.effects[kind].dies
                and not untried[kind]
                and not guide.walled_off(seen, kind)
            )
            for kind in present
        )

    def _can_wait(self, state: ForwardModel) -> bool:
        """Stand still in simulation now and then: that shows dangers yet unknown, such as a race."""
        if self._tick >= self._next_trial:
            self._next_trial, trial = self._tick + TRIAL_PERIOD, self.simulator.fork(state)
            for _ in range(PATIENCE):
                if trial.observation.facts.outcome or not self.simulator.has_budget():
                    break
                self.simulator.advance(trial, NIL)
            self._hurried = trial.observation.outcome == "loss"
        return not self._hurried
