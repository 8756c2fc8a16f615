"""Changing the hidden steps of a history: to spread particles out, and to find one when none is left.

A change puts another action at one step, or relabels the actions of one mover from that step on, which in a
card game deals the unseen cards afresh. Both are symmetric, so Metropolis's rule keeps the posterior exact.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest

from battlebayes.turns.histories import Explainer, History, Step, mentioned, words_of
from battlebayes.turns.rules import CHANCE, Action, draw
from battlebayes.turns.trail import Sight

EVIDENT_WEIGHT = 0.02
"""A step that seemed evident is seldom picked. Never would be too seldom, as it may only have seemed so."""
FIRST_SHARE = 0.25
"""The first hidden step gets this much of the others' weight on top, as it can relabel all that follows."""
SETBACK_CHANCE = 0.02
"""Of accepting a worse history in a repair, which gets the search out of a dead end."""
PATIENCE = 300
"""Changes without progress, after which a repair goes back to its best history, or starts from another."""


class Reviser:
    def __init__(self, explainer: Explainer) -> None:
        self.explainer, self.rng = explainer, explainer.rng
        self._shown: dict[tuple[int, int, int], set[Action]] = {}

    def chain(self, history: History, work: int) -> Iterator[History]:
        """The states of a Markov chain whose stationary distribution is the posterior, for that much work."""
        explainer, goal = self.explainer, history.position
        stop = explainer.work + work
        steps = history.steps()
        weights = self._weights(steps)
        while any(weights) and explainer.work < stop:
            explainer.work += 3  # A proposal costs about that much, even if it takes no step.
            if script := self._changed(steps[draw(weights, self.rng.random) :]):
                reached, log_ratio = explainer.replay(script, goal, stop + 10 * work)
                if reached.position == goal:
                    new_steps = reached.steps()
                    new_weights = self._weights(new_steps)
                    site = len(steps) - len(script)
                    picking = new_weights[site] / sum(new_weights) / (weights[site] / sum(weights))
                    if math.log(picking) + log_ratio > -self.rng.expovariate(1):
                        history, steps, weights = reached, new_steps, new_weights
            yield history

    def repair(self, stuck: Sequence[History], goal: int, work: int) -> History | None:
        """A history that reaches `goal`, by local search from ones that fall short of it.

        The search prefers histories that explain more of the trail, and then those whose next sight is
        nearer to the true one, as text.
        """
        explainer, stop = self.explainer, self.explainer.work + work
        best = history = self.rng.choice(stuck)
        least = shortfall = self._shortfall(history)
        waited = 0
        while explainer.work < stop:
            explainer.work += 3
            if (waited := waited + 1) % PATIENCE == 0:
                history = best if waited // PATIENCE % 4 else self.rng.choice(stuck)
                shortfall = self._shortfall(history)
            steps = history.steps()
            if not any(weights := self._weights(steps)):
                return None
            script = self._hinted(history, steps) if self.rng.random() < 0.5 else None
            if not (script := script or self._changed(steps[draw(weights, self.rng.random) :])):
                continue
            reached = explainer.replay(script, goal, stop, lenient=True).reached
            if reached.position == goal:
                return reached
            lucky = self.rng.random() < SETBACK_CHANCE
            if reached.position >= history.position or lucky:
                found = self._shortfall(reached)
                if found <= shortfall or lucky:
                    history, shortfall = reached, found
                if found <= least:
                    best, least, waited = reached, found, waited * (found == least)
        return None

    def _weights(self, steps: Sequence[Step]) -> list[float]:
        """How often each step is picked for a change."""
        seat, is_evident = self.explainer.trail.seat, self.explainer.is_evident
        weights = [
            0 if step.start.mover == seat else EVIDENT_WEIGHT if is_evident(step) else 1 for step in steps
        ]
        if 1 in weights:
            weights[weights.index(1)] += FIRST_SHARE * sum(weights)
        return weights

    def _changed(self, steps: list[Step]) -> list[Step] | None:
        """A script that differs from the first step on, or None if the change drawn changes nothing."""
        first, rng = steps[0], self.rng
        kind = rng.random()
        if kind < 0.3:
            action = rng.choice(self.explainer.options(first.start)[0])
            return None if action == first.action else [first._replace(action=action), *steps[1:]]
        if len(loose := self._loose(first.start)) < 2:
            return None
        if kind < 0.6:
            other = rng.choice(loose)
            mapping = {first.action: other, other: first.action} if first.action in loose else {}
        else:
            some = rng.sample(loose, min(round(2 * len(loose) ** rng.random()), len(loose)))
            mapping = dict(zip(some, rng.sample(some, len(some)), strict=True))
        return _relabelled(steps, mapping)

    def _loose(self, history: History) -> list[Action]:
        """The actions here, less the outcomes of chance that the trail has shown, such as cards played."""
        explainer = self.explainer
        if history.mover != CHANCE:
            return list(explainer.options(history)[0])
        outcomes = explainer.options(history)[0]
        if (key := (history.position, len(outcomes), len(explainer.evident_words))) not in self._shown:
            self._shown[key] = mentioned(explainer.outcome_words(history), explainer.evident_words)
        return [outcome for outcome in outcomes if outcome not in self._shown[key]]

    def _hinted(self, stuck: History, steps: list[Step]) -> list[Step] | None:
        """Swap two outcomes of chance, guessing from their names which.

        One that the next sight newly mentions is probably wanted. One that a legal action names, though no
        legal action fits, is probably in the way, as is a card that would have had to follow suit.
        """
        explainer, rng, sights = self.explainer, self.rng, self.explainer.trail.sights
        hidden = [
            index
            for index, step in enumerate(steps)
            if step.start.mover == CHANCE and not explainer.is_evident(step)
        ]
        if not hidden:
            return None
        start = steps[hidden[0]].start
        outcomes = explainer.outcome_words(start)
        before, after = (Counter(words_of(sight.seen)) for sight in sights[stuck.position :][:2])
        named = mentioned(outcomes, [frozenset(after - before)])
        legal = mentioned(outcomes, [explainer.words(stuck, own) for own in explainer.options(stuck)[0]])
        loose = self._loose(start)
        dealt = [steps[index].action for index in hidden]
        wanted = [own for own in outcomes if own in named and own not in legal]
        old = rng.choice([own for own in dealt if own in legal and rng.random() < 0.9] or dealt)
        new = rng.choice(wanted if wanted and rng.random() < 0.5 else loose or list(outcomes))
        return _relabelled(steps[hidden[0] :], {old: new, new: old})

    def _shortfall(self, history: History) -> tuple[int, int]:
        explainer = self.explainer
        target = explainer.trail.sights[history.position + 1]
        actions = explainer.options(history)[0]
        sights = (explainer.sight_after(history, action) for action in actions)
        return -history.position, min((_distance(sight, target) for sight in sights), default=0)


def _relabelled(steps: list[Step], mapping: Mapping[Action, Action]) -> list[Step] | None:
    mover = steps[0].start.mover
    script = [
        Step(step.start, mapping[step.action], step.probability)
        if step.start.mover == mover and step.action in mapping
        else step
        for step in steps
    ]
    return None if script == steps else script


def _distance(sight: Sight, target: Sight) -> int:
    """Line by line, the characters that are out of place, and those that are missing or left over."""
    distance = len(set(sight.actions) ^ set(target.actions)) + (sight.payoff != target.payoff)
    for own, other in zip_longest(sight.seen.splitlines(), target.seen.splitlines(), fillvalue=""):
        if own != other:
            surplus = sum(abs(own.count(letter) - other.count(letter)) for letter in {*own, *other})
            distance += 4 * surplus + min(sum(map(str.__ne__, own, other)), 3)
    return distance
