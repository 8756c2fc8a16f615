"""Histories that fit a seat's trail, and how to replay one with changes.

A step is *evident* if no other action was found to fit in its place, as when a card is played in the open.
"""

from __future__ import annotations

import math
import random
import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from battlebayes.support.errors import InputError
from battlebayes.turns.definition.rules import CHANCE, OVER, Action, Simulator, State, draw
from battlebayes.turns.definition.trail import Sight, Trail, look
from battlebayes.turns.definition.view import Situation
from battlebayes.turns.inference.deadline import Deadline

Policy = Callable[[Situation], Sequence[float]]
"""A model of the other seats: the probability of each of a situation's actions."""

Words = frozenset[str]


class LostBelief(InputError):
    """No history that fits what the seat saw was found within the budget."""


class History:
    """One way in which the game may have gone. Histories share their beginnings."""

    __slots__ = ("action", "before", "mover", "options", "position", "probability", "state")

    def __init__(self, state: State, mover: int, position: int) -> None:
        self.state, self.mover = state, mover
        self.position = position
        """Of the last sight of the trail that it explains."""
        self.before: History | None = None
        self.action: Action = None
        self.probability = 1.0
        """Of that last action. The seat's own count as certain."""
        self.options: tuple[Sequence[Action], Sequence[float]] | None = None

    def steps(self) -> list[Step]:
        steps, history = [], self
        while history.before:
            steps.append(Step(history.before, history.action, history.probability))
            history = history.before
        return steps[::-1]


class Step(NamedTuple):
    start: History
    action: Action
    probability: float


class Replay(NamedTuple):
    reached: History
    log_ratio: float
    """Of the probabilities of the scripted steps that were taken, now to before."""


class Explainer:
    """Extends histories along a trail, which may grow meanwhile."""

    def __init__(self, rules: Simulator, trail: Trail, policy: Policy | None, rng: random.Random) -> None:
        self.rules, self.trail, self.policy, self.rng = rules, trail, policy, rng
        self.work = 0
        """The steps taken so far. Budgets are in steps, so that results do not depend on the clock."""
        self.evident: set[tuple[int, Action]] = set()
        """Each position, with the only action that was found to lead on from it."""
        self.evident_words: dict[int, Words] = {}
        self.deadline = Deadline(math.inf)
        """Past it, a step raises LostBelief."""
        self._outcome_words: dict[tuple[int, int], dict[Action, Words]] = {}

    def root(self) -> History:
        state = self.rules.start()
        return History(state, self.rules.turn(state), 0)

    def options(self, history: History) -> tuple[Sequence[Action], Sequence[float]]:
        """The actions that may follow, and their probabilities."""
        if history.options is None:
            history.options = self._options(history.state, history.mover, history.position)
        return history.options

    def child(self, history: History, action: Action, probability: float) -> History | None:
        """None if the seat would then have seen something that it did not."""
        rules, sights, position = self.rules, self.trail.sights, history.position
        state = self._after(history, action)
        mover = rules.turn(state)
        sight = look(rules, state, mover, self.trail.seat)
        if sight.actions or sight != sights[position]:
            position += 1
            if position == len(sights) or sight != sights[position]:
                return None
        child = History(state, mover, position)
        child.before, child.action, child.probability = history, action, probability
        return child

    def sight_after(self, history: History, action: Action) -> Sight:
        state = self._after(history, action)
        return look(self.rules, state, self.rules.turn(state), self.trail.seat)

    def replay(self, script: Sequence[Step], goal: int, limit: int, lenient: bool = False) -> Replay:
        """From the start of the script toward position `goal`, as far as fits the trail.

        Chance and the other seats each take their scripted actions in order, and then random ones. If
        `lenient`, an action that does not fit gives way to any that does. It stops when `work` is `limit`.
        """
        scripts: dict[int, deque[Step]] = defaultdict(deque)
        for step in script:
            scripts[step.start.mover].append(step)
        history, log_ratio = script[0].start, 0.0
        while history.position < goal and self.work < limit:
            actions, probabilities = self.options(history)
            child, scripted = None, bool(scripts[history.mover])
            if history.mover == self.trail.seat:
                child = self.child(history, actions[0], 1.0)
            elif not (own := scripts[history.mover]):
                index = draw(probabilities, self.rng.random)
                child = self.child(history, actions[index], probabilities[index])
            elif (step := own.popleft()).action in actions:
                probability = probabilities[actions.index(step.action)]
                if probability > 0:
                    child = self.child(history, step.action, probability)
                    log_ratio += math.log(probability / step.probability)
            if child is None and lenient and history.mover != self.trail.seat:
                child = self._any_child(history, scripted)
            if child is None:
                break
            history = child
        return Replay(history, log_ratio)

    def is_evident(self, step: Step) -> bool:
        return (step.start.position, step.action) in self.evident

    def note_evident(self, history: History, action: Action) -> None:
        self.evident.add((history.position, action))
        self.evident_words[history.position] = self.words(history, action)

    def words(self, history: History, action: Action) -> Words:
        return frozenset(words_of(self.rules.label(history.state, action)))

    def outcome_words(self, history: History) -> dict[Action, Words]:
        """For each outcome of chance here, the words that set it apart: `QS` of `Deal QS`."""
        outcomes = self.options(history)[0]
        known = self._outcome_words.setdefault((history.position, len(outcomes)), {})
        if any(outcome not in known for outcome in outcomes):
            words = {outcome: self.words(history, outcome) for outcome in outcomes}
            common = frozenset.intersection(*words.values()) if len(words) > 1 else frozenset()
            known |= {outcome: own - common or own for outcome, own in words.items() if outcome not in known}
        return {outcome: known[outcome] for outcome in outcomes}

    def _after(self, history: History, action: Action) -> State:
        self.work += 1
        if self.deadline.passed():
            raise LostBelief(f"ran out of time in seeking histories that fit what seat {self.trail.seat} saw")
        return self.rules.after(history.state, action)

    def _any_child(self, history: History, may_stay: bool) -> History | None:
        """Past the script's end only a new sight will do, or a hidden step might be repeated for ever."""
        options = [option for option in zip(*self.options(history), strict=True) if option[1] > 0]
        self.rng.shuffle(options)
        options.sort(key=lambda option: (history.position, option[0]) not in self.evident)
        children = filter(None, (self.child(history, *option) for option in options))
        return next((own for own in children if may_stay or own.position > history.position), None)

    def _options(self, state: State, mover: int, position: int) -> tuple[Sequence[Action], Sequence[float]]:
        if mover == self.trail.seat:
            return [self.trail.choices[position]], [1.0]
        if mover == CHANCE:
            return self.rules.chances(state)
        actions = () if mover == OVER else self.rules.actions(state)
        if self.policy is None or len(actions) < 2:
            return actions, [1 / max(len(actions), 1)] * len(actions)
        situation = Situation(mover, self.rules.seen(state, mover), self.rules.names(state, actions))
        return actions, self.policy(situation)


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\s,;:()\[\]{}'\"|=]+", text)


def mentioned(outcomes: dict[Action, Words], names: Iterable[Words]) -> set[Action]:
    """The outcomes that any of the names contains, as `play QS` does the deal of that card."""
    containing: dict[str, list[Words]] = defaultdict(list)
    for name in names:
        for word in name:
            containing[word].append(name)
    return {
        outcome
        for outcome, words in outcomes.items()
        if words and any(words <= name for name in containing.get(min(words), ()))
    }
