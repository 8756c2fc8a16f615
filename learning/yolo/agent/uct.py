"""Open-loop Monte Carlo tree search, led by the knowledge base.

The same weights over actions bias the choice in the tree and draw the rollouts. They leave out cancelled and
deadly moves and favour those that shorten the distance to a target. A step's value counts the *probability*
of death, which the knowledge base knows far better than fifty samples would.
"""

from __future__ import annotations

import math

import numpy as np

from learning.yolo.agent.guide import Guide
from learning.yolo.agent.simulator import ForwardModel, Simulator
from learning.yolo.agent.terrain import FAR, weigh
from learning.yolo.knowledge.learn.effects import HEALTH, amounts_of
from learning.yolo.observation import ACTIONS, NIL, WIN, Observation

DEPTH = 10
DISCOUNT = 0.9
# Values, with a point of score at about 1.
LOSING, WINNING, PER_CELL, GAINING, SPENDING, THRIFT = 40.0, 40.0, 0.3, 0.5, 0.3, 1.5
HURTING = 6.0
"""For the loss of all health."""
EXPLORATION = 4.0
OPTIMISM = 0.7
"""The weight of a node's best child, against the mean of its visits."""
DOUBTING = 0.05
"""The weight that a pruned action keeps in the tree when the rules are doubted."""
FORESEEN = 0.1
"""A death that was given less probability than this counts in full."""
NOVICE, LEARNING_PERIOD = 3000, 3
"""Learning from a step takes longer than the step. After so many steps, only every third visit teaches."""


class _Node:
    __slots__ = ("children", "rest", "reward", "value", "visits")

    def __init__(self) -> None:
        self.children: dict[int, _Node] = {}
        self.reward = self.rest = self.value = 0.0
        """The sums of its own step's reward and of all that followed, and the estimate made from them."""
        self.visits = 0


class GuidedSearch:
    def __init__(self, simulator: Simulator, guide: Guide, grid: np.ndarray, prunes: bool = True) -> None:
        """`grid` is the map of the root."""
        self.simulator, self.guide, self.grid = simulator, guide, grid
        self._weights, self._least = (
            np.empty(len(ACTIONS)),
            [DOUBTING * (not prunes and name in guide.model.legend.actions) for name in ACTIONS],
        )

    def choose(self, state: ForwardModel) -> int:
        root = _Node()
        while self.simulator.has_budget():
            self._visit(root, self.simulator.fork(state))
        values = {action: child.value for action, child in root.children.items()}
        if len(values) < 2 and max(values.values(), default=-LOSING) < -LOSING / 2:
            return self._unsampled(state.observation)
        return max(values, key=values.__getitem__)

    def _unsampled(self, state: Observation) -> int:
        """For a tick whose budget went on something else. Hope is free only in simulation, so it has none."""
        guide = self.guide
        allowed = guide.outlook(state.avatar_type, state.held).allowed
        weigh(state.sprites, state.facts, guide.model.risks(state), self.grid, allowed, 0.0, self._weights)
        return int(self._weights.argmax())

    def _weigh(self, state: Observation) -> tuple[np.ndarray, int, float]:
        """Set the weights for a state. Return its risks, an action drawn by them, and its distance."""
        outlook, draw = (
            self.guide.outlook(state.avatar_type, state.held),
            self.simulator.rng.random(),
        )
        risks = self.guide.model.risks(state, laws=outlook.laws)
        return risks, *weigh(
            state.sprites, state.facts, risks, self.grid, outlook.allowed, draw, self._weights
        )

    def _visit(self, root: _Node, trial: ForwardModel) -> None:
        simulator = self.simulator
        path, rewards, state, nearest = [root], [], trial.observation, None
        in_tree, turned = True, NIL
        learns = self.guide.model.steps < NOVICE or root.visits % LEARNING_PERIOD == 0
        for depth in range(DEPTH + 1):
            risks, action, distance = self._weigh(state)
            # Only a new least distance counts, so that leaving a target that was reached costs nothing.
            if nearest is None or nearest >= FAR:
                nearest = distance
            elif distance < nearest:
                rewards[-1] += PER_CELL * min(nearest - distance, 30)
                nearest = distance
            if depth == DEPTH or (depth and not simulator.has_budget()):
                break
            if in_tree:
                action = self._select(path[-1])
                in_tree = action in path[-1].children
                path.append(path[-1].children.setdefault(action, _Node()))
            elif turned < NIL and self._weights[turned] > 0.15:
                action = turned  # A turn on the spot is only worth the step that follows it.
            result = simulator.advance(trial, action, learns)
            rewards.append(self._reward(state, result, risks["death"].item(action)))
            if result.facts.outcome or not result.facts.alive:
                break
            turned = action if result.facing != state.facing and result.position == state.position else NIL
            state = result
        self._back_up(path, rewards)

    def _select(self, node: _Node) -> int:
        best, most, scale = NIL, -math.inf, EXPLORATION * math.sqrt(node.visits + 1)
        for action, weight in enumerate(map(max, self._weights.tolist(), self._least)):
            if weight:
                child = node.children.get(action)
                bound = (
                    (child.value + scale * weight / (1 + child.visits))
                    if child
                    else node.value + 1 + scale * weight
                )
                if bound > most:
                    best, most = action, bound
        return best

    def _reward(self, state: Observation, result: Observation, risk: float) -> float:
        outcome, alive = result.facts.outcome, result.facts.alive
        if outcome == WIN:
            return WINNING
        if outcome or not alive:
            return -LOSING * (1 if alive or risk < FORESEEN else risk + (1 - risk) * FORESEEN)
        reward = -LOSING * risk
        if points := result.score - state.score:
            reward += math.copysign(1 + math.log10(max(abs(points), 0.2)), points)
        if result.held != state.held:
            changes = amounts_of(result.held)
            changes.subtract(amounts_of(state.held))
            hurt = changes.pop(HEALTH) if result.health < state.health else 0
            spending = THRIFT if self.guide.thrifty else SPENDING
            reward += sum(GAINING if change > 0 else -spending for change in changes.values() if change)
            reward += HURTING * hurt / max(state.health, 1)
        return reward

    @staticmethod
    def _back_up(path: list[_Node], rewards: list[float]) -> None:
        rest = 0.0
        for depth in reversed(range(len(rewards))):
            if depth + 1 < len(path):
                node = path[depth + 1]
                node.visits += 1
                node.reward += rewards[depth]
                node.rest += rest
                later = node.rest / node.visits
                if node.children:
                    later += OPTIMISM * max(max(child.value for child in node.children.values()) - later, 0)
                node.value = node.reward / node.visits + DISCOUNT * later
            rest = rewards[depth] + DISCOUNT * rest
        path[0].visits += 1
        path[0].value = max(child.value for child in path[0].children.values())
