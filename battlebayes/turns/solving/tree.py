"""A game small enough to list, in sequence form (von Stengel, 1996).

information set   the states in which a seat has seen the same things at its turns, and made the same choices
sequence          an action at an information set, with the seat's choices that lead there
strategy          for each sequence, the probability of its last action
plan              for each sequence, the probability of all its actions

The probability of a leaf is that of its chance outcomes, times each seat's plan at its last sequence.
Sequences 0 to `seats - 1` are the seats' empty ones, and every sequence comes after its parent.
"""

from __future__ import annotations

import random
from array import array
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from battlebayes.support.errors import InputError
from battlebayes.turns.definition.rules import CHANCE, OVER, Action, Simulator, State
from battlebayes.turns.definition.trail import Sight, Trail, look
from battlebayes.turns.definition.view import Situation

MAX_STATES = 1_000_000
"""Listing that many takes about ten seconds and 300 MB."""
MAX_TABLE = 4_000_000
"""Of information sets times the most actions at any: the size of a table of habits."""
MAX_DEPTH = 200
SAMPLED_STATES = 500


class SequenceForm(NamedTuple):
    seat: np.ndarray
    """By information set: whose it is."""
    parent: np.ndarray
    """By information set: the sequence that leads to it."""
    first: np.ndarray
    """By information set: its first sequence. One more entry ends the last."""
    chance: np.ndarray
    """By leaf: the probability of its chance outcomes."""
    last: np.ndarray
    """By leaf and seat: its last sequence."""
    payoffs: np.ndarray
    """By leaf and seat."""


class Deals(NamedTuple):
    """A deal is the chance outcomes so far. Deal 0 is the empty one."""

    parent: np.ndarray
    at_leaf: np.ndarray
    at_decision: np.ndarray
    """By state in which a seat acts, as are the next two."""
    information_set: np.ndarray
    chance: np.ndarray


class _TooLarge(Exception):
    pass


class Tree:
    def __init__(self, rules: Simulator) -> None:
        self.rules = rules
        self.situations: list[Situation] = []
        """By information set."""
        self._index: dict[tuple[int, str, tuple[Action, ...]], int] = {}
        self._parent, self._first, self._line = array("q"), array("q", [rules.seats]), array("q")
        self._chance, self._last, self._payoffs = array("d"), array("q"), array("d")
        self._endings, self._leaf_deals = array("q"), array("q")
        self._decisions, self._decision_chance = array("q"), array("d")
        self._deal_ids: dict[tuple[int, Action], int] = {}
        self._line_ids: dict[tuple[int, Action], int] = {}
        self.states = 0
        self._visit(rules.start(), tuple(range(rules.seats)), 1.0, (0, 0), 0)
        self.form = SequenceForm(
            np.array([situation.seat for situation in self.situations], dtype=np.int64),
            np.array(self._parent),
            np.array(self._first),
            np.array(self._chance),
            np.array(self._last).reshape(-1, rules.seats),
            np.array(self._payoffs).reshape(-1, rules.seats),
        )
        self.widths = np.diff(self.form.first)
        if len(self.widths) * self.widths.max(initial=1) > MAX_TABLE:
            raise _TooLarge
        self.owner = np.r_[np.full(rules.seats, -1), np.repeat(np.arange(len(self.widths)), self.widths)]
        """By sequence: its information set."""
        self.endings = np.array(self._endings).reshape(-1, rules.seats)
        """By leaf and seat: equal for leaves that the seat cannot tell apart."""
        self.lines = np.array(self._line)
        """By information set: a number for the seats' actions on one way there."""
        sets, deals = np.array(self._decisions, dtype=np.int64).reshape(-1, 2).T
        parents = np.array([0, *(parent for parent, _ in self._deal_ids)])
        self.deals = Deals(parents, np.array(self._leaf_deals), deals, sets, np.array(self._decision_chance))
        del self._deal_ids, self._line_ids

    def sequences(self, trail: Trail) -> slice:
        """Of the information set at which the seat is now to act."""
        sight = trail.sights[-1]
        index = self._index[self._sequence(trail), sight.seen, sight.actions]
        return slice(self._first[index], self._first[index + 1])

    def leaves(self, trail: Trail) -> np.ndarray:
        """Those that the seat cannot tell from the one in which its game ended."""
        return np.flatnonzero(self.endings[:, trail.seat] == _ending(self._sequence(trail), trail.sights[-1]))

    def choices(self, sequence: int) -> list[tuple[int, int]]:
        """Each information set on the way, with the index of the action taken there."""
        path = []
        while (index := int(self.owner[sequence])) >= 0:
            path.append((index, sequence - self._first[index]))
            sequence = self._parent[index]
        return path[::-1]

    def uniform(self) -> np.ndarray:
        """The strategy of playing at random."""
        return np.r_[np.ones(self.rules.seats), 1 / np.repeat(self.widths, self.widths)]

    def _sequence(self, trail: Trail) -> int:
        sequence = trail.seat
        for position, action in trail.choices.items():
            seen, actions, _ = trail.sights[position]
            sequence = self._first[self._index[sequence, seen, actions]] + actions.index(action)
        return sequence

    def _visit(
        self, state: State, last: tuple[int, ...], chance: float, path: tuple[int, int], depth: int
    ) -> None:
        rules, (deal, line) = self.rules, path
        self.states += 1
        if self.states > MAX_STATES or depth > MAX_DEPTH:
            raise _TooLarge
        if (mover := rules.turn(state)) == OVER:
            self._chance.append(chance)
            self._last.extend(last)
            self._payoffs.extend(rules.payoffs(state))
            self._leaf_deals.append(deal)
            self._endings.extend(
                _ending(own, look(rules, state, OVER, seat)) for seat, own in enumerate(last)
            )
        elif mover == CHANCE:
            for outcome, probability in zip(*rules.chances(state), strict=True):
                dealt = self._deal_ids.setdefault((deal, outcome), len(self._deal_ids) + 1)
                self._visit(rules.after(state, outcome), last, chance * probability, (dealt, line), depth + 1)
        else:
            seen, actions, _ = look(rules, state, mover, mover)
            index = self._index.setdefault((last[mover], seen, actions), len(self._index))
            if index == len(self.situations):
                self.situations.append(Situation(mover, seen, rules.names(state, actions)))
                self._parent.append(last[mover])
                self._first.append(self._first[-1] + len(actions))
                self._line.append(line)
            self._decisions.extend((index, deal))
            self._decision_chance.append(chance)
            for sequence, action in enumerate(actions, start=self._first[index]):
                played = self._line_ids.setdefault((line, action), len(self._line_ids) + 1)
                chosen = (*last[:mover], sequence, *last[mover + 1 :])
                self._visit(rules.after(state, action), chosen, chance, (deal, played), depth + 1)


@lru_cache(maxsize=4)
def tree_of(rules: Simulator) -> Tree | None:
    """None if the game is too large to list."""
    if rules.opaque or _is_surely_large(rules):
        return None
    try:
        return Tree(rules)
    except _TooLarge:
        return None


def listed(rules: Simulator, what: str) -> Tree:
    """The tree, which `what` cannot do without."""
    if (tree := tree_of(rules)) is None:
        raise InputError(f"{what} needs a game of up to {MAX_STATES:,} states, and {rules.name} has more")
    return tree


def _ending(sequence: int, sight: Sight) -> int:
    return hash((sequence, sight.seen, repr(0.0 + (sight.payoff or 0.0))))


def _is_surely_large(rules: Simulator) -> bool:
    """By stochastic enumeration: a sample of each level's states says how much larger the next level is."""
    rng, states, level, total = random.Random(0), [rules.start()], 1.0, 1.0
    for _ in range(MAX_DEPTH):
        steps = [
            (state, action)
            for state in states
            if (mover := rules.turn(state)) != OVER
            for action in (rules.chances(state)[0] if mover == CHANCE else rules.actions(state))
        ]
        level *= len(steps) / len(states)
        if not steps or (total := total + level) > 1.5 * MAX_STATES:
            return bool(steps)
        states = [rules.after(*step) for step in rng.sample(steps, min(len(steps), SAMPLED_STATES))]
    return True
