"""Searching over many ticks for a route that wins, and choosing when to do so.

A puzzle in which nothing moves goes to the `planner` first. Otherwise, or if that fails, an *attempt* begins
by standing still in simulation, which shows for how long that is harmless and whether chance has a part.

- While standing is harmless, the avatar does so, and a `width` search starts from the state at the end of the
  wait. Each wait is longer than the last.
- Without chance, it then follows the best line so far, a leg at a time, and searches on from the leg's end.
- With chance, only a line that wins is followed. Between attempts the agent is left to MCTS.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from learning.yolo.agent.guide import Guide
from learning.yolo.agent.haunts import PATIENCE, Haunts
from learning.yolo.agent.planner import Planner, Unpredictable
from learning.yolo.agent.route import Route
from learning.yolo.agent.simulator import ForwardModel, Simulator, Working
from learning.yolo.agent.standstill import Standstill, after_standing, try_standing
from learning.yolo.agent.width import WidthSearch
from learning.yolo.observation import LAST_TICK, WIN

HEAD_START = 30
"""The ticks that the planner has to itself. Its wins are usually the richer ones."""
LEAST_WAIT, FIRST_WAIT, GROWTH = 8, 32, 3
CAUTION = 3
"""Standing must be harmless for this many times as long as the wait."""
LONGEST_TURN = 300
"""MCTS is interrupted after this many ticks even if it scores, since points may never lead to a win."""
REHEARSING, ALONE, SHARED = 0.4, 0.9, 0.5
"""The shares of a tick at which rehearsals end, and the search: if the route decides, and if MCTS may."""


class Scout:
    def __init__(
        self, simulator: Simulator, guide: Callable[[], Guide], haunts: Haunts, state: ForwardModel
    ) -> None:
        self._simulator, self._guide, self._haunts, self._state = simulator, guide, haunts, state
        self.route: Route | None = None
        self._chancy, self._wait, self._rolled = True, FIRST_WAIT, False
        """Once it has followed a line that did not win, the time for long waits is over."""
        self._job = self._work()

    def act(self, state: ForwardModel) -> int | None:
        """None leaves this tick, and the rest of its budget, to MCTS."""
        self._state, route = state, self.route
        self._simulator.allow(REHEARSING)
        is_open = self._is_open()
        if is_open or not route or self._now() < route.begins:
            self._simulator.allow(ALONE if is_open else SHARED)
            next(self._job)
            self._simulator.allow(1)
            is_open = (is_open and self.route is route) or self._is_open()
        self._simulator.allow(1)
        return self.route.take(self._now()) if self.route and is_open else None

    def _is_open(self) -> bool:
        return bool(self.route and self.route.is_open(self._state, self._guide(), self._chancy))

    def _now(self) -> int:
        return self._state.observation.tick

    def _stand(self) -> None:
        self.route = Route.standing(self._simulator, self._state)

    def _follow(self, start: ForwardModel, actions: bytes) -> Route:
        self.route = Route(self._simulator, start, actions, start.observation.tick)
        return self.route

    def _work(self) -> Working[None]:
        self._stand()
        with suppress(Unpredictable):
            yield from self._solve_puzzle()
        while True:
            promising = yield from self._attempt()
            yield
            while self.route:
                yield
            if not promising:
                yield from self._leave_to_mcts()

    def _leave_to_mcts(self) -> Working[None]:
        """Until it gets nowhere, or chance is over in a game that had none before."""
        since = self._now()
        while min(self._haunts.idle, turn := self._now() - since) < PATIENCE and turn < LONGEST_TURN:
            due = self._rolled and self._chancy and (turn + 1) % FIRST_WAIT == 0
            if due and not (yield from self._try_standing(CAUTION * FIRST_WAIT)).chancy:
                return
            yield

    def _solve_puzzle(self) -> Working[None]:
        """After a head start for the planner, the two searches have a tick each in turn."""
        planner = Planner(self._simulator, self._guide, self._state, self._now)
        search = WidthSearch(self._simulator, self._guide, planner.root, self._guide().model.mask(()))
        planning, widening = planner.run(), search.run(chancy=False)
        while next(planning, True) is None:
            yield
            if self._now() > HEAD_START and not planner.won:
                if next(widening, True) and search.won:
                    break
                yield
        while not (planner.won or search.won) and planner.has_time() and next(widening, True) is None:
            yield
        if line := search.line() if search.won and not planner.won else planner.line():
            self._follow(planner.root, line)
            while self.route:
                yield

    def _attempt(self) -> Working[bool]:
        """Set a route if one is found. Return whether to try again as soon as it ends."""
        while True:
            self._stand()
            still = yield from self._try_standing(CAUTION * (FIRST_WAIT if self._rolled else self._wait))
            self._chancy, wait = still.chancy, still.harmless // CAUTION
            if self._rolled and not still.chancy:
                wait = min(wait, LEAST_WAIT)
            if still.chancy and wait < LEAST_WAIT:
                return (yield from self._search_on_the_move(still.ambient))
            root = yield from after_standing(self._simulator, self._state, wait)
            search = WidthSearch(self._simulator, self._guide, root, still.ambient)
            ended = yield from self._search(search, root.observation.tick - 1)
            if search.won:
                return (yield from self._set_out(search))
            last, self._wait = ended or wait < self._wait, min(GROWTH * max(wait, FIRST_WAIT), LAST_TICK)
            if still.chancy:
                self.route = None
                return False
            if last:
                return (yield from self._roll(search, still.ambient))

    def _search_on_the_move(self, ambient: np.ndarray) -> Working[bool]:
        """Share the ticks with MCTS, if that is getting nowhere."""
        self.route = None
        if self._haunts.idle >= PATIENCE:
            search = WidthSearch(self._simulator, self._guide, self._simulator.fork(self._state), ambient)
            yield from self._search(search, self._now() + PATIENCE)
            if search.won:
                self._follow(search.root, search.line())
        return False

    def _try_standing(self, ticks: int) -> Working[Standstill]:
        return try_standing(self._simulator, self._state, ticks, self._guide().model.edge)

    def _search(self, search: WidthSearch, until: int) -> Working[bool]:
        """Whether it came to its end before that tick."""
        for _ in search.run(self._chancy):
            if self._now() >= until or (self.route is not None and self.route.abandoned):
                return False
            yield
        return True

    def _set_out(self, search: WidthSearch) -> Working[bool]:
        """Follow a winning line: at once if it wins from here too, or else from the tick of its root."""
        line, start, lead = search.line(), search.root, 1
        while self._now() + 2 * lead < start.observation.tick:
            began, sooner = self._now(), (yield from after_standing(self._simulator, self._state, lead))
            trial = sooner.copy()
            for action in line:
                if (yield from self._simulator.step(trial, action, learns=False)).facts.outcome:
                    break
            if trial.observation.facts.outcome == WIN and self._now() <= sooner.observation.tick:
                start = sooner
                break
            lead = self._now() - began + 1
            yield
        self._follow(start, line)
        return not self._chancy

    def _roll(self, search: WidthSearch, ambient: np.ndarray) -> Working[bool]:
        """Follow the best line a leg at a time, for as long as the game goes as foreseen and gains."""
        route, began, self._rolled = self._follow(search.root, b""), self._now(), True
        while route.as_planned and not route.abandoned:
            self._simulator.allow(1)
            leg = yield from search.leg()
            if not leg or (not search.gains and min(self._haunts.idle, self._now() - began) > 2 * PATIENCE):
                return False
            route.extend(leg.actions)
            search = WidthSearch(self._simulator, self._guide, leg.end, ambient, leg.sequel)
            yield from self._search(search, leg.end.observation.tick - 1)
            if search.won:
                route.extend(search.line())
                break
        return True
