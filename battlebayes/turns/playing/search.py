"""Choosing an action in a game too large to list, by Monte Carlo tree search from a seat's particles.

At the root, sequential halving (Karnin, Koren and Somekh, 2013) tries every remaining action on the same
particle and the same random numbers, so that luck cancels. Below it, every seat learns by UCB1 what to do
given only what it has seen (information set search: Cowling, Powley and Whitehouse, 2012).
"""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from itertools import chain

import numpy as np

from battlebayes.belief import Particles
from battlebayes.turns.definition.rules import (
    CHANCE,
    MAX_PLAYOUT,
    OVER,
    Action,
    Simulator,
    State,
    Uniform,
    draw,
)
from battlebayes.turns.definition.view import Situation
from battlebayes.turns.inference.deadline import Deadline
from battlebayes.turns.inference.histories import Policy

SEARCH_WORK = 30_000
"""Steps of the game for a move: about a twentieth of a second."""
SEARCH_SECONDS = 2.0
"""A backstop, in processor time, which only a game with very slow steps reaches."""
TREE_STEP_WORK = 5
"""A step inside the tree takes as long as this many in a playout."""
EXPLORATION = 0.5
"""UCB1's constant, for payoffs that span 1."""
SHARED_NUMBERS = 128


class _Node:
    __slots__ = ("totals", "visits")

    def __init__(self, actions: int) -> None:
        self.visits, self.totals = [0] * actions, [0.0] * actions

    def choose(self, exploration: float, uniform: Uniform) -> int:
        if 0 in self.visits:
            untried = [index for index, visits in enumerate(self.visits) if not visits]
            return untried[int(uniform() * len(untried))]
        bonus = exploration * math.sqrt(math.log(sum(self.visits)))
        scores = [total / n + bonus / math.sqrt(n) for total, n in zip(self.totals, self.visits, strict=True)]
        return scores.index(max(scores))


class Search:
    def __init__(self, rules: Simulator, seat: int, policy: Policy | None, rng: np.random.Generator) -> None:
        """With a `policy`, the other seats follow it inside the tree."""
        self.rules, self.seat, self.policy, self.rng = rules, seat, policy, rng
        self.work = 0
        self._nodes: dict[tuple[int, str, int], _Node] = {}
        self._least, self._most = math.inf, -math.inf

    def best(self, particles: Particles, actions: Sequence[Action], work: int) -> int:
        """The index of the action that does best."""
        running = self.rng.permutation(len(actions)).tolist()
        totals, stages = [0.0] * len(actions), math.ceil(math.log2(len(actions)))
        more = iter(random.Random(int(self.rng.integers(2**63))).random, None)
        for stage in range(1, stages + 1):
            histories = chain.from_iterable(iter(lambda: list(particles.sample(self.rng, 64)), None))
            deadline = Deadline(SEARCH_SECONDS / stages)
            while self.work < work * stage / stages and not deadline.passed():
                state, shared = next(histories).state, self.rng.random(SHARED_NUMBERS).tolist()
                for index in running:
                    totals[index] += self._simulate(state, actions[index], chain(shared, more).__next__)
            running = sorted(running, key=lambda index: -totals[index])[: (len(running) + 1) // 2]
            # The tree has learned since, so what follows says more.
            totals = [total / 2 for total in totals]
        return running[0]

    def _simulate(self, state: State, action: Action, uniform: Uniform) -> float:
        rules, exploration = self.rules, EXPLORATION * max(self._most - self._least, 0)
        path: list[tuple[_Node, int, int]] = []
        state = rules.after(state, action)
        for _ in range(MAX_PLAYOUT):
            self.work += TREE_STEP_WORK
            if (mover := rules.turn(state)) == OVER:
                break
            if mover == CHANCE:
                outcomes, probabilities = rules.chances(state)
                state = rules.after(state, outcomes[draw(probabilities, uniform)])
                continue
            actions, seen = rules.actions(state), rules.seen(state, mover)
            if (node := self._nodes.get(key := (mover, seen, len(actions)))) is None:
                self._nodes[key] = _Node(len(actions))
                break
            if self.policy and mover != self.seat:
                index = draw(self.policy(Situation(mover, seen, rules.names(state, actions))), uniform)
            elif any(node is own for own, _, _ in path):
                break
            else:
                index = node.choose(exploration, uniform)
                path.append((node, index, mover))
            state = rules.after(state, actions[index])
        payoffs, steps = rules.playout(state, uniform)
        self.work += steps
        self._least, self._most = min(self._least, *payoffs), max(self._most, *payoffs)
        for node, index, mover in path:
            node.visits[index] += 1
            node.totals[index] += payoffs[mover]
        return payoffs[self.seat]
