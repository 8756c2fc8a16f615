"""Finding the usual mistakes in a game's rules, by playing at random."""

from __future__ import annotations

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from battlebayes.turns.definition.rules import CHANCE, OVER, Action, Simulator, State
from battlebayes.turns.definition.trail import Position
from battlebayes.turns.definition.written import WrittenRules
from battlebayes.turns.solving.tree import tree_of

QUICK_GAMES, QUICK_STEPS = 20, 1000
THOROUGH_GAMES, THOROUGH_STEPS = 500, 30_000
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]{6,}>")


class RulesReport(NamedTuple):
    """What `check_rules` found. An error in the rules is raised instead."""

    name: str
    seats: int
    games: int
    mean_steps: float
    mean_payoffs: list[float]
    """Of each seat, under random play."""
    states: int | None
    """None if there are too many to list."""
    warnings: list[str]


def find_errors(rules: WrittenRules, games: int = QUICK_GAMES, steps: int = QUICK_STEPS) -> None:
    """Raise InputError unless the methods answer properly, change nothing, and leave all luck to chance."""
    rng = random.Random(0)
    for _ in range(games):
        state, path = rules.start(), list[tuple[State, int, Action]]()
        while len(path) < rules.longest and (mover := rules.turn(state)) != OVER:
            actions, shown = _options(rules, state, mover), f"{state!r:.200}"
            outward = _outward(rules, state)
            if _outward(rules, state) != outward:
                problem = "or another method gives different answers for the same state"
                raise rules.mistake("seen", problem, state)
            following = rules.after(state, action := rng.choice(actions))
            if _outward(rules, state) != outward:
                problem = f"changes the state {shown}, or the rules' own fields, but must return a new state"
                raise rules.mistake("after", problem, state)
            path.append((state, outward, action))
            state = following
        if len(path) == rules.longest:
            raise rules.mistake("turn", f"has not returned None after {len(path):,} steps", state)
        _replay(rules, [*path, (state, _outward(rules, state), None)])
        if (steps := steps - len(path)) < 0:
            return


def check_rules(rules: Simulator) -> RulesReport:
    """Look for errors at length, and for what is probably not meant. `rules` come from `load_rules`.

    The errors are an exception, a changed state, hidden randomness, an answer of the wrong kind and a game
    that never ends. It warns when all seats see the same, when a seat forgets its past, when legal actions
    give something away, and when payoffs that mostly add up to zero sometimes do not.
    """
    if isinstance(rules, WrittenRules):
        find_errors(rules, THOROUGH_GAMES, THOROUGH_STEPS // 5)
    rng, games, steps = random.Random(0), list[Sequence[float]](), 0
    observations = _Observations(rules)
    while len(games) < THOROUGH_GAMES and steps < THOROUGH_STEPS:
        position = Position(rules)
        while position.mover != OVER:
            if position.mover == CHANCE:
                position.step(*rules.deal(position.state, rng.random))
            else:
                observations.add(position)
                index = rng.randrange(len(position.actions))
                position.step(position.actions[index], rules.names(position.state, position.actions)[index])
        games.append(rules.payoffs(position.state))
        steps += len(position.history)
    tree, payoffs = tree_of(rules), np.array(games)
    warnings = list(observations.warnings()) if isinstance(rules, WrittenRules) else []
    if np.ptp(payoffs, axis=0).max() == 0:
        warnings.append(f"Every game ended with the payoffs {payoffs[0].tolist()}.")
    totals = Counter(payoffs.sum(axis=1).round(9).tolist())
    if rules.seats > 1 and len(games) / 2 < totals[0] < len(games):
        odd = payoffs[np.abs(payoffs.sum(axis=1)).argmax()].tolist()
        warnings.append(f"The payoffs mostly add up to zero, but not always: {odd}.")
    means, states = payoffs.mean(axis=0).tolist(), tree.states if tree else None
    return RulesReport(rules.name, rules.seats, len(games), steps / len(games), means, states, warnings)


class _Observations:
    """What the seats saw at their turns."""

    def __init__(self, rules: Simulator) -> None:
        self.rules, self.movers = rules, set[int]()
        self.actions: dict[tuple[int, str], set[frozenset[Action]]] = defaultdict(set)
        self.pasts: dict[tuple[int, str], set[int]] = defaultdict(set)
        self.alike, self.dealt = True, False

    def add(self, position: Position) -> None:
        trail = position.trails[position.mover]
        key = position.mover, trail.sights[-1].seen
        self.movers.add(position.mover)
        self.actions[key].add(frozenset(position.actions))
        self.pasts[key].add(hash(tuple((trail.sights[at].seen, own) for at, own in trail.choices.items())))
        self.alike &= len({own.sights[-1].seen for own in position.trails}) == 1
        self.dealt |= CHANCE in position.movers

    def warnings(self) -> Iterator[str]:
        for seat in sorted(set(range(self.rules.seats)) - self.movers):
            yield f"Seat {seat} never had a turn."
        if self.alike and self.dealt and self.rules.seats > 1:
            yield "Every seat sees the same. If each has secrets, seen must depend on its seat."
        for (seat, seen), own in self.actions.items():
            if len(own) > 1:
                first, second, *_ = sorted(sorted(map(str, actions)) for actions in own)
                yield (
                    f"Having seen {seen!r:.200}, seat {seat} is offered {first} or {second}. Either seen "
                    "leaves out something that the seat knows, or the actions give away something hidden."
                )
                break
        for (seat, seen), pasts in self.pasts.items():
            if len(pasts) > 1:
                yield (
                    f"Seat {seat} sees {seen!r:.200} after different earlier turns of its own. "
                    "A bot that reads only seen cannot tell them apart."
                )
                break


def _options(rules: Simulator, state: State, mover: int) -> tuple[Action, ...]:
    return tuple(rules.chances(state)[0] if mover == CHANCE else rules.actions(state))


def _outward(rules: WrittenRules, state: State) -> int:
    """A digest of all that the rules say about a state. States themselves need not be comparable."""
    mover, seen = rules.turn(state), tuple(rules.seen(state, seat) for seat in range(rules.seats))
    options = rules.payoffs(state) if mover == OVER else _options(rules, state, mover)
    for method, texts in (("seen", seen), ("actions", map(str, options))):
        if odd := next(filter(_ADDRESS.search, texts), None):
            raise rules.mistake(method, f"gives {odd!r:.200}; that object needs a __repr__", state)
    return hash((mover, seen, repr(options)))


def _replay(rules: WrittenRules, path: list[tuple[State, int, Action]]) -> None:
    for state, outward, _ in path:
        if _outward(rules, state) != outward:
            raise rules.mistake("after", "changes a part that the next state shares with earlier ones", state)
    state, method = rules.start(), "start"
    for step, (_, outward, action) in enumerate(path, start=1):
        if _outward(rules, state) != outward:
            problem = 'gives another state when asked again; deal and roll through a turn of "chance"'
            raise rules.mistake(method, problem, state)
        if step < len(path):
            state, method = rules.after(state, action), "after"
