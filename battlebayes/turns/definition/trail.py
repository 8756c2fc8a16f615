"""What one seat knows of a game. Players are given this, and never a state."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from battlebayes.support.errors import InputError
from battlebayes.turns.definition.rules import OVER, Action, Simulator, State


class Sight(NamedTuple):
    """What a seat can tell about one state."""

    seen: str
    actions: tuple[Action, ...] = ()
    """Its legal actions, on its own turn."""
    payoff: float | None = None
    """Its own, once the game is over."""


def look(rules: Simulator, state: State, mover: int, seat: int) -> Sight:
    if mover == seat:
        return Sight(rules.seen(state, seat), tuple(rules.actions(state)))
    return Sight(rules.seen(state, seat), (), rules.payoffs(state)[seat] if mover == OVER else None)


@dataclass
class Trail:
    """A seat's sights and choices, in order. A step that changes nothing in its sight leaves no trace."""

    seat: int
    sights: list[Sight] = field(default_factory=list)
    choices: dict[int, Action] = field(default_factory=dict)
    """By the position of the sight at which each was made."""

    def see(self, sight: Sight) -> None:
        if not self.sights or sight.actions or sight != self.sights[-1]:
            self.sights.append(sight)


class Position:
    """A game in progress: the true state, and the trail that it has left with each seat."""

    def __init__(self, rules: Simulator) -> None:
        self.rules, self.trails = rules, [Trail(seat) for seat in range(rules.seats)]
        self.history: list[str] = []
        """The name of every action so far, chance's too."""
        self.movers: list[int] = []
        self._enter(rules.start())

    def step(self, action: Action, name: str) -> None:
        if len(self.history) == self.rules.longest:
            raise InputError(f"a game of {self.rules.name} has not ended after {len(self.history):,} steps")
        if self.mover >= 0:
            trail = self.trails[self.mover]
            trail.choices[len(trail.sights) - 1] = action
        self.history.append(name)
        self.movers.append(self.mover)
        self._enter(self.rules.after(self.state, action))

    def replay(self, history: Iterable[str]) -> Iterator[str]:
        """Take these steps, yielding each one's name before it is taken."""
        for name in map(str, history):
            try:
                if self.mover == OVER:
                    raise KeyError(name)
                action = self.rules.named(self.state, name)
            except KeyError:
                step = len(self.history) + 1
                raise InputError(f"{name!r} is not legal at step {step} of {self.rules.name}") from None
            yield name
            self.step(action, name)

    @classmethod
    def after(cls, rules: Simulator, history: Iterable[str]) -> Position:
        position = cls(rules)
        for _ in position.replay(history):
            pass
        return position

    @property
    def actions(self) -> tuple[Action, ...]:
        """Of the seat that is to act."""
        return self.trails[self.mover].sights[-1].actions

    def _enter(self, state: State) -> None:
        self.state, self.mover = state, self.rules.turn(state)
        for trail in self.trails:
            trail.see(look(self.rules, state, self.mover, trail.seat))
