"""Changing the hidden steps of a history, to spread particles out again.

A change puts another action at one step, or relabels the actions of one mover from that step on, which in a
card game deals the unseen cards afresh. Both are symmetric, so Metropolis's rule keeps the posterior exact.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence

from battlebayes.turns.definition.rules import CHANCE, Action, draw
from battlebayes.turns.inference.histories import Explainer, History, Step, mentioned

EVIDENT_WEIGHT = 0.02
"""A step that seemed evident is seldom picked. Never would be too seldom, as it may only have seemed so."""
REPLACE, SWAP = 0.3, 0.6
"""Cumulative shares of the kinds of change: another action, a swap of two, and else a shuffle of several."""
FIRST_SHARE = 0.25
"""The first hidden step gets this much of the others' weight on top, as it can relabel all that follows."""


class Reviser:
    def __init__(self, explainer: Explainer) -> None:
        self.explainer, self.rng = explainer, explainer.rng
        self._shown: dict[tuple[int, int, int], set[Action]] = {}

    def chain(self, history: History, work: int) -> Iterator[History]:
        """The states of a Markov chain whose stationary distribution is the posterior, for that much work."""
        explainer, goal = self.explainer, history.position
        stop = explainer.work + work
        steps = history.steps()
        weights = self.weights(steps)
        while any(weights) and explainer.work < stop:
            explainer.work += 3  # A proposal costs about that much, even if it takes no step.
            if script := self.changed(steps[draw(weights, self.rng.random) :]):
                reached, log_ratio = explainer.replay(script, goal, stop + 10 * work)
                if reached.position == goal:
                    new_steps = reached.steps()
                    new_weights = self.weights(new_steps)
                    site = len(steps) - len(script)
                    picking = new_weights[site] / sum(new_weights) / (weights[site] / sum(weights))
                    if math.log(picking) + log_ratio > -self.rng.expovariate(1):
                        history, steps, weights = reached, new_steps, new_weights
            yield history

    def weights(self, steps: Sequence[Step]) -> list[float]:
        """How often each step is picked for a change."""
        seat, is_evident = self.explainer.trail.seat, self.explainer.is_evident
        weights = [
            0 if step.start.mover == seat else EVIDENT_WEIGHT if is_evident(step) else 1 for step in steps
        ]
        if 1 in weights:
            weights[weights.index(1)] += FIRST_SHARE * sum(weights)
        return weights

    def changed(self, steps: list[Step]) -> list[Step] | None:
        """A script that differs from the first step on, or None if the change drawn changes nothing."""
        first, rng = steps[0], self.rng
        kind = rng.random()
        if kind < REPLACE:
            action = rng.choice(self.explainer.options(first.start)[0])
            return None if action == first.action else [first._replace(action=action), *steps[1:]]
        if len(loose := self.loose(first.start)) < 2:
            return None
        if kind < SWAP:
            other = rng.choice(loose)
            mapping = {first.action: other, other: first.action} if first.action in loose else {}
        else:
            some = rng.sample(loose, min(round(2 * len(loose) ** rng.random()), len(loose)))
            mapping = dict(zip(some, rng.sample(some, len(some)), strict=True))
        return relabelled(steps, mapping, everyone=first.start.mover == CHANCE and rng.random() < 0.5)

    def loose(self, history: History) -> list[Action]:
        """The actions here, less the outcomes of chance that the trail has shown, such as cards played."""
        explainer = self.explainer
        outcomes = explainer.options(history)[0]
        if history.mover != CHANCE:
            return list(outcomes)
        if (key := (history.position, len(outcomes), len(explainer.evident_words))) not in self._shown:
            later = (words for at, words in explainer.evident_words.items() if at >= history.position)
            self._shown[key] = mentioned(explainer.outcome_words(history), later)
        return [outcome for outcome in outcomes if outcome not in self._shown[key]]


def relabelled(steps: list[Step], mapping: Mapping[Action, Action], everyone: bool) -> list[Step] | None:
    """For the first step's mover, or for `everyone`, since a seat may pass on a card that it was dealt."""
    mover = steps[0].start.mover
    script = [
        Step(step.start, mapping[step.action], step.probability)
        if step.action in mapping and (everyone or step.start.mover == mover)
        else step
        for step in steps
    ]
    return None if script == steps else script
