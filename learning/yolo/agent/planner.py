"""Best-first search for a world that is predictable and waits for the player.

The agent stands still while this runs, over as many ticks as it needs. Each move is followed by a wait
until all is at rest again. States that differ only in where the avatar has walked count as one.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import replace

import numpy as np

from learning.yolo.agent.frontier import Frontier, Node
from learning.yolo.agent.guide import Guide
from learning.yolo.agent.moves import Move, Reach, fingerprint, scenery
from learning.yolo.agent.novelty import YOUNG
from learning.yolo.agent.prospects import Prospects
from learning.yolo.agent.simulator import ForwardModel, Simulator, Working
from learning.yolo.agent.terrain import cells_of
from learning.yolo.knowledge.learn.effects import amounts_of
from learning.yolo.observation import LAST_TICK, NIL, STEP_X, STEP_Y, USE, WIN, Observation

SHARE_OF_TIME = 0.75
"""The rest of the game's ticks are left to other searches."""
MAX_WAIT = 60
CHECKS = 20
"""How often each kind of move is played twice to see whether chance has a part in it."""


class Unpredictable(Exception):
    """The world moves by itself or by chance, so that a plan is of no use."""


class Planner:
    max_nodes = 22_500
    """It bounds the memory."""
    afterthought = 200
    """A win can wait while the world does, so some more nodes are spent on finding one with more points."""
    doubts_its_rules = True
    """Whether a search that runs dry is repeated without pruning."""

    def __init__(
        self, simulator: Simulator, guide: Callable[[], Guide], root: ForwardModel, now: Callable[[], int]
    ) -> None:
        """`guide` and `now` give the latest guide and the tick of the real game."""
        self.simulator, self._guide, self._now = simulator, guide, now
        self.root = simulator.fork(root)
        self._prospects = Prospects(guide())
        self.deadline = LAST_TICK
        self._checked: Counter[tuple[int, bool]] = Counter()
        self._restless, self._nodes = False, 0
        self._best: tuple[tuple[bool, float, int], Node] | None = None
        """Ranked by winning, score and earliness."""
        self._frontier = Frontier()
        self._seen: set[Hashable] = set()

    def run(self) -> Working[list[tuple[int, Hashable]]]:
        """The actions to a win, or else to the best score, each with the state that it expects."""
        yield from self._wait_out()
        variety = -1
        # A search that ran dry may have pruned by rules that have been corrected since.
        while variety < (variety := self._guide().model.variety) and not self.won and not self._spent():
            yield from self._search(prunes=True)
            yield
        if self.doubts_its_rules and not self.won:
            yield from self._search(prunes=False)
        plan, state = [], self.simulator.fork(self.root)
        for action in self.line():
            plan.append((action, fingerprint(state.observation)))
            if (yield from self.simulator.step(state, action)).facts.outcome:
                break
        if self.won and state.observation.facts.outcome != WIN:
            raise Unpredictable
        return plan

    @property
    def won(self) -> bool:
        return bool(self._best and self._best[0][0])

    def line(self) -> bytes:
        return self._best[1].plan() if self._best else b""

    def has_time(self) -> bool:
        needed = -self._best[0][2] if self._best else 0
        return self._now() < min(SHARE_OF_TIME * self.deadline, self.deadline - needed - YOUNG)

    def _spent(self) -> bool:
        return not self.has_time() or self._nodes >= self.max_nodes

    def _wait_out(self) -> Working[None]:
        """Stand still to the end of the game, to see that nothing happens and when that is."""
        state, start = self.root.copy(), self.root.observation
        if any(part % 1 for part in start.position):
            raise Unpredictable
        while not state.observation.facts.outcome and self._now() < start.tick + MAX_WAIT:
            if fingerprint((yield from self.simulator.step(state, NIL))) != fingerprint(start):
                raise Unpredictable
        if state.observation.facts.outcome:
            self.deadline = state.observation.tick - 1

    def _search(self, prunes: bool) -> Working[None]:
        self._frontier, self._seen = Frontier(), set()
        self._frontier.push(Node(self.root, None, b"", 0))
        expanded, first_win = 0, None
        while (node := self._frontier.pop()) and not self._spent():
            yield from self._expand(node, prunes)
            expanded += 1
            first_win = first_win or (expanded if self.won else None)
            if first_win and expanded > 1.25 * first_win + self.afterthought:
                return

    def _expand(self, node: Node, prunes: bool) -> Working[None]:
        start, node.state = node.state, None
        assert start
        seen = start.observation
        reach = Reach(seen, self._guide())
        moves = list(reach.moves(self._checked) if prunes else reach.all_moves())
        if not node.partial and (gift := next(filter(reach.is_gift, moves), None)):
            self._frontier.push(replace(node, state=start, partial=True))
            moves = [gift]
        reached: dict[int, tuple[ForwardModel, bytes] | None] = {cells_of(seen).item(0): (start, b"")}
        for move in moves:
            if prunes and reach.is_futile(move, self._seen):
                continue
            if there := (yield from self._walk(node, move.cell, reach.ways, reached)):
                state, actions = there[0].copy(), there[1]
                actions += yield from self._play(state, move)
                self._consider(node, seen, state, actions)

    def _walk(
        self, node: Node, cell: int, ways: np.ndarray, reached: dict[int, tuple[ForwardModel, bytes] | None]
    ) -> Working[tuple[ForwardModel, bytes] | None]:
        """The state at a cell and the actions to it; None if the walk was not as plain as expected."""
        start = next(iter(reached.values()))
        assert start
        seen, route = start[0].observation, []
        while cell not in reached:
            route.append(cell)
            cell -= STEP_X.item(ways[cell]) + STEP_Y.item(ways[cell]) * seen.facts.width
        there, unchanged = reached[cell], scenery(seen)
        for cell in reversed(route):
            if there:
                state, (line, column) = there[0].copy(), divmod(cell, seen.facts.width)
                actions, now = there[1] + (yield from self._stride(state, ways.item(cell))), state.observation
                plain = now.position == (column, line) and (now.held, now.score) == (seen.held, seen.score)
                there = (
                    (state, actions)
                    if plain and not now.facts.outcome and scenery(now) == unchanged
                    else None
                )
                if not there:
                    self._consider(node, seen, state, actions + (yield from self._settle(state)))
            reached[cell] = there
        return there

    def _stride(self, state: ForwardModel, way: int) -> Working[bytes]:
        """One step, after a turn if the avatar needs one."""
        before = state.observation
        after = yield from self.simulator.step(state, way)
        if after.position == before.position and after.facing != before.facing and not after.facts.outcome:
            yield from self.simulator.step(state, way)
            return bytes([way, way])
        if 0 < np.abs(np.subtract(after.position, before.position)).sum() < 1:
            raise Unpredictable
        return bytes([way])

    def _play(self, state: ForwardModel, move: Move) -> Working[bytes]:
        before, key = state.copy(), (move.kind, move.action == USE)
        if move.action == USE:
            facing = state.observation.facing
            actions = bytes(
                [move.way, USE] if any(facing) and facing != (STEP_X[move.way], STEP_Y[move.way]) else [USE]
            )
            for action in actions:
                if not state.observation.facts.outcome:
                    yield from self.simulator.step(state, action)
        else:
            actions = yield from self._stride(state, move.way)
        self._checked[key] += 1
        if self._restless or self._checked[key] <= CHECKS:
            actions += yield from self._settle(state)
        if self._checked[key] <= CHECKS:
            again = self.simulator.fork(before)
            for action in actions:
                if not again.observation.facts.outcome:
                    yield from self.simulator.step(again, action)
            if fingerprint(again.observation) != fingerprint(state.observation):
                raise Unpredictable
        return actions

    def _settle(self, state: ForwardModel) -> Working[bytes]:
        """Wait until nothing changes and nothing short-lived is about."""
        model, waits = self._guide().model, b""
        fleeting = model.fleeting(YOUNG)
        while not (before := state.observation).facts.outcome:
            ages = before.sprites["age"][1:]
            young = ((ages < min(YOUNG, before.tick)) & fleeting[before.kinds[1:]]).any()
            waits += bytes([NIL])
            if fingerprint((yield from self.simulator.step(state, NIL))) != fingerprint(before):
                self._restless = True
            elif not young:
                break
            if len(waits) > MAX_WAIT:
                raise Unpredictable
        return waits

    def _consider(self, parent: Node, before: Observation, state: ForwardModel, actions: bytes) -> None:
        seen, guide = state.observation, self._guide()
        won, in_time = seen.facts.outcome == WIN, self._now() + seen.tick + YOUNG < self.deadline
        if not in_time or not (won or (seen.alive and not seen.facts.outcome)):
            return
        feat = seen.score > before.score or (
            seen.held != before.held and bool(amounts_of(seen.held) - amounts_of(before.held))
        )
        node = Node(None, parent, actions, parent.feats + feat - (seen.score < before.score))
        rank = bool(won), seen.score, -seen.tick
        if (won or seen.score > self.root.observation.score) and (not self._best or rank > self._best[0]):
            self._best = rank, node
        if won or fingerprint(seen) in self._seen:
            return
        place = scenery(seen), Reach(seen, guide).region, seen.avatar_type, seen.held
        self._seen.add(fingerprint(seen))
        if place not in self._seen:
            self._seen.add(place)
            if self._prospects.guide is not guide:
                self._prospects = Prospects(guide)
            node.state, (node.cost, node.stuck) = state, self._prospects.estimate(seen)
            self._frontier.push(node)
            self._nodes += 1
