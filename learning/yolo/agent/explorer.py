"""The agent without a simulator: it learns from its real steps alone, and plans in what it has learned."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator

import numpy as np

from learning.yolo.agent.guide import SCORING, WINNING
from learning.yolo.agent.haunts import PATIENCE, UNLURED, Haunts
from learning.yolo.agent.imagination import Daring, Daydream, Imagined, Optimist
from learning.yolo.agent.lookahead import Lookahead
from learning.yolo.agent.moves import fingerprint, scenery, unstacked
from learning.yolo.agent.planner import Unpredictable
from learning.yolo.agent.simulator import Budget, Observed, Simulator, Working
from learning.yolo.agent.terrain import FAR, cells_of
from learning.yolo.knowledge.base import KnowledgeBase
from learning.yolo.observation import ACTIONS, NIL, STEP_X, STEP_Y, USE, Legend, Observation

CALM, LIVELY = 2, 6
"""The ticks to look ahead, where nothing moves and where something does."""
CROWD, SIGHT = 8, 8
"""Of a kind with more sprites than the first, only those within so many cells are foreseen."""
FIRING = 3.0
"""The worth of a shot that is likely to hit, in cells of walking."""
RECORDS_PER_STEP, RETHINKS_PER_STEP = 40, 10
"""After a surprise, working out the rules waits a step for this many records, and earlier workings."""
STALE = 1.25
"""Without one, it waits until the steps have grown by this factor."""
SHIFT = 100
"""Every third stretch of this many ticks goes to experiments, lest endless points prevent them."""
TRIES, PER_REPEAT, MOST_WEARY = 3, 1.0, 20.0
"""What is taken off an action that keeps coming to nothing at one place: the model errs there."""
MAX_FAILURES = 2
"""The searches of one episode that may come to nothing."""


class Explorer:
    """Plays one episode from observations alone, and adds them to `knowledge` if it `learns`.

    It goes for what is known to win or score, and else for the experiment that is expected to teach most.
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
        self._thinking, self._learns = Simulator(budget or Budget(), seed), learns
        self._haunts: Haunts | None = None
        self._last: tuple[Observation, int] | None = None
        self._search: Working[list[tuple[int, Hashable]]] | None = None
        self._plan: deque[tuple[int, Hashable]] = deque()
        self._repeats: dict[Hashable, float] = defaultdict(float)
        self._failures: list[Hashable] = []
        self._surprised, self._rethinks = False, 0
        # Episodes that all began alike could all end alike.
        self._shift = self._thinking.rng.randrange(3) if self.knowledge.steps else 0
        self._rethink()

    def act(self, state: Observed) -> str:
        seen = unstacked(state.observation)
        self.observe(seen)
        self._haunts = haunts = self._haunts or Haunts(seen)
        haunts.visit(seen)
        action = self._follow(seen)
        self._last = seen, self._choose(seen, haunts) if action is None else action
        return ACTIONS[self._last[1]]

    def observe(self, seen: Observation) -> None:
        """Learn from the result of the last action. `act` does so itself, so only the end needs a call."""
        if not (self._last and self._learns):
            return
        (before, action), self._last, evidence, model = self._last, None, self.knowledge.evidence, self._model
        seen, records = unstacked(seen), len(evidence.experiences)
        if seen.position == before.position and seen.facing == before.facing:
            self._repeats[seen.position, action] += 1 / model.period(seen.avatar_type)
        self.knowledge.learn(before, action, seen)
        expected, bits = self._guides[-1].imagine(before, action)
        wrong = _gist(expected) != _gist(seen) or (
            scenery(expected) != scenery(seen) and not model.npcs.any()
        )
        self._surprised |= bool(bits) or (
            wrong and (len(evidence.experiences) > records or not model.npcs.any())
        )
        waited = evidence.steps - model.steps
        if (
            self._surprised and waited >= records / RECORDS_PER_STEP + self._rethinks // RETHINKS_PER_STEP
        ) or evidence.steps > STALE * model.steps:
            self._rethink()

    def _rethink(self) -> None:
        self._model, self._surprised = self.knowledge.current(), False
        self._rethinks += 1
        self._guides = [Optimist(self._model, daring) for daring in Daring]

    def _follow(self, seen: Observation) -> int | None:
        """The next action of a plan, or NIL while one is being sought."""
        if self._search:
            self._thinking.start_tick()
            try:
                next(self._search)
                return NIL
            except StopIteration as finished:
                self._plan = deque(finished.value)
            except Unpredictable:
                pass
            self._search = None
            if self._plan:
                self._failures.pop()
        if self._plan and self._plan[0][1] == fingerprint(seen):
            return self._plan.popleft()[0]
        self._plan.clear()
        return None

    def _choose(self, seen: Observation, haunts: Haunts) -> int:
        """Head for the least daring lure in reach. Where that takes pushing, search for a plan."""
        model = self._model
        lively, boxes = model.npcs[seen.kinds].any(), model.mask(model.pushable)
        for guide, terrain in self._interests(seen, haunts):
            if not lively and boxes[seen.kinds].any():
                if guide is not self._guides[-1]:
                    terrain["cost"][boxes] = FAR
                elif self._start_search(seen):
                    return NIL
            if haunts.restless:
                terrain["lure"] = terrain["prey"] = 0
            cells = haunts.survey(guide, terrain)
            if cells["distance"][haunts.cell] < UNLURED / 2 or haunts.restless:
                break
        bonuses = self._shots(seen, guide, terrain, cells)
        if not haunts.idle:
            self._repeats.clear()
        for action in (*range(NIL), USE):
            weary = min(PER_REPEAT * max(self._repeats[seen.position, action] - TRIES, 0), MOST_WEARY)
            bonuses[action] = bonuses.get(action, 0) - weary
        bonuses[NIL] = -min(self._repeats[seen.position, NIL] / PATIENCE, FIRING)
        horizon = (LIVELY if lively else CALM) + model.period(seen.avatar_type) - 1
        return Lookahead(guide, cells, self._vicinity(seen), self._thinking.rng).choose(horizon, bonuses)

    def _vicinity(self, seen: Observation) -> Observation:
        """Without the crowds that move too far away to matter, and would take most of the time to foresee."""
        model, sprites = self._model, seen.sprites
        gaps = sum(abs(sprites[axis] - sprites[axis][0]) for axis in "xy")
        crowds = model.npcs & (np.bincount(seen.kinds, minlength=model.edge) > CROWD)
        crowds &= ~model.mask(model.goals | model.precious)
        kept = ~crowds[seen.kinds] | (gaps <= SIGHT * seen.facts.cell_size)
        return Observation(sprites.compress(kept), seen.facts, seen.held, seen.score)

    def _interests(self, seen: Observation, haunts: Haunts) -> Iterator[tuple[Optimist, np.ndarray]]:
        """Guides with their terrains, in the order in which to look for a lure."""
        if (seen.tick // SHIFT + self._shift) % 3 == 2:
            outlook = self._guides[Daring.AGAIN].outlook(seen.avatar_type, seen.held)
            terrain = outlook.terrain.copy()
            terrain["lure"] *= outlook.curious | (terrain["lure"] >= WINNING)
            terrain["prey"] *= terrain["prey"] != SCORING
            yield self._guides[Daring.AGAIN], terrain
        for guide in self._guides[min(haunts.idle // (2 * PATIENCE), Daring.DEADLY) :]:
            yield guide, guide.outlook(seen.avatar_type, seen.held).terrain.copy()

    def _start_search(self, seen: Observation) -> bool:
        if len(self._failures) >= MAX_FAILURES or scenery(seen) in self._failures:
            return False
        self._failures.append(scenery(seen))
        guide = self._guides[Daring.AGAIN]
        self._search = Daydream(self._thinking, lambda: guide, Imagined(guide, seen), lambda: 0).run()
        return True

    def _shots(
        self, seen: Observation, guide: Optimist, terrain: np.ndarray, cells: np.ndarray
    ) -> dict[int, float]:
        """The worth of USE, and of each turn that would bring something into the line of fire."""
        model, bonuses = self._model, {USE: -0.1}
        if USE in map(ACTIONS.index, model.legend.actions) and model.use_untried(seen.avatar_type, seen.held):
            return {USE: FIRING}
        if not ((weapon := model.weapons.get(seen.avatar_type)) and guide.fires(seen.avatar_type, seen.held)):
            return bonuses
        prey, here = terrain["prey"] > 0, cells_of(seen).item(0)
        for way in range(NIL) if any(seen.facing) and not weapon.way else [NIL]:
            facing = STEP_X.item(way), STEP_Y.item(way)
            ahead = cells[(here + facing[0] + facing[1] * seen.facts.width) % len(cells)]
            in_the_way = (
                ahead["breaks"] and ahead["entry"] > 2 and ahead["distance"] < cells["distance"][here]
            )
            if in_the_way or (prey.any() and weapon.hits(seen, facing, prey)):
                bonuses[USE if way == NIL or facing == seen.facing else way] = FIRING / (
                    1 + (way != NIL and facing != seen.facing)
                )
        return bonuses


def _gist(state: Observation) -> Hashable:
    return state.position, state.held, state.score, state.avatar_type, state.alive
