"""Plain open-loop Monte Carlo tree search, with the settings of GVGAI's sample agent.

A node stands for a sequence of actions, and each visit plays that sequence afresh. Rollouts are random and
end ten ticks from the root. A state is worth its score, and a win or loss far more.
"""

from __future__ import annotations

import math

from learning.yolo.agent.simulator import Budget, ForwardModel, Simulator
from learning.yolo.observation import ACTIONS, LOSS, WIN, Legend, action_code

DEPTH = 10
EXPLORATION = math.sqrt(2)
ENDING = {WIN: 1e7, LOSS: -1e7}


class _Node:
    __slots__ = ("children", "total", "visits")

    def __init__(self) -> None:
        self.children: dict[int, _Node] = {}
        self.total, self.visits = 0.0, 0


class MctsAgent:
    """The baseline: UCT with a constant of √2, and random rollouts to ten ticks from the root."""

    def __init__(self, legend: Legend, budget: Budget | None = None, seed: int = 0) -> None:
        self.simulator = Simulator(budget or Budget(), seed)
        self._actions = [action_code(action) for action in legend.actions]

    def act(self, state: ForwardModel) -> str:
        simulator, root, rng = self.simulator, _Node(), self.simulator.rng
        simulator.start_tick()
        low, high = math.inf, -math.inf
        while simulator.has_budget():
            trial, path, in_tree = simulator.fork(state), [root], True
            for _ in range(DEPTH):
                if in_tree:
                    action = self._select(path[-1], low, high)
                    in_tree = action in path[-1].children
                    path.append(path[-1].children.setdefault(action, _Node()))
                else:
                    action = rng.choice(self._actions)
                result = simulator.advance(trial, action)
                if (outcome := result.facts.outcome) or not simulator.has_budget():
                    break
            value = result.score + ENDING.get(outcome, 0)
            low, high = min(low, value), max(high, value)
            for node in path:
                node.total += value
                node.visits += 1
        ranks = {action: (node.visits, node.total, rng.random()) for action, node in root.children.items()}
        return ACTIONS[max(ranks, key=ranks.__getitem__)] if ranks else "NIL"

    def _select(self, node: _Node, low: float, high: float) -> int:
        rng = self.simulator.rng
        if len(node.children) < len(self._actions):
            return rng.choice([action for action in self._actions if action not in node.children])
        span, log_visits = high - low or 1, math.log(node.visits + 1)

        def bound(action: int) -> float:
            child = node.children[action]
            mean = (child.total / child.visits - low) / span
            return mean + EXPLORATION * math.sqrt(log_visits / child.visits) + 1e-6 * rng.random()

        return max(node.children, key=bound)
