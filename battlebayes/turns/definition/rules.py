"""What a user writes to define a game, and the form in which the algorithms see any game's rules."""

from __future__ import annotations

from abc import ABC, abstractmethod
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any, Protocol

State = Any
Action = Hashable
Uniform = Callable[[], float]
"""Draws a number from 0 up to 1."""

CHANCE, OVER = -1, -4
"""What `Simulator.turn` gives when no seat is to act. The numbers are OpenSpiel's."""
MAX_SEATS = 6
MAX_PLAYOUT = 2000
"""A playout is cut off here, as random play all but never ends some games."""


class TurnRules(Protocol):
    """The rules of a turn-based game. A class needs these members, and inherits from nothing.

    A state is any value, and is never changed. An action is any hashable value, and `str` gives its name.
    """

    seats: int
    """How many play, from 1 to 6."""

    def start(self) -> State:
        """The state before anything is dealt."""

    def turn(self, state: State) -> int | str | None:
        """Who acts: a seat from 0 up, `"chance"`, or None once the game is over."""

    def actions(self, state: State) -> Iterable[Action] | Mapping[Action, float]:
        """The legal actions. Those of chance are equally likely, unless they come as a dict of weights."""

    def after(self, state: State, action: Action) -> State:
        """The next state."""

    def seen(self, state: State, seat: int) -> str:
        """All that this seat has seen so far, as text. In a final state that includes any showdown."""

    def payoffs(self, state: State) -> Sequence[float]:
        """What each seat wins, in a final state."""


class Simulator(ABC):
    """A game's rules, from a user's class or from OpenSpiel. `load_rules` makes one."""

    name: str
    seats: int
    key: object
    """Equal for copies, so that a worker lists a game once however often it is sent the rules."""
    longest = 5000
    """A game that goes on for more steps is taken to be endless."""
    opaque = False
    """Whether the game draws its own chance, so that other deals cannot be weighed."""

    @abstractmethod
    def start(self) -> State: ...

    @abstractmethod
    def turn(self, state: State) -> int:
        """A seat, CHANCE or OVER."""

    @abstractmethod
    def actions(self, state: State) -> Sequence[Action]:
        """Of the seat that is to act."""

    @abstractmethod
    def chances(self, state: State) -> tuple[Sequence[Action], Sequence[float]]:
        """The outcomes of chance, and their probabilities."""

    @abstractmethod
    def after(self, state: State, action: Action) -> State: ...

    @abstractmethod
    def seen(self, state: State, seat: int) -> str: ...

    @abstractmethod
    def payoffs(self, state: State) -> Sequence[float]: ...

    def label(self, state: State, action: Action) -> str:
        """The action's name."""
        return str(action)

    def names(self, state: State, actions: Sequence[Action]) -> tuple[str, ...]:
        """A name for each action. No two differ only in their spaces."""
        names = tuple(self.label(state, action) for action in actions)
        plain = [" ".join(name.split()) for name in names]
        if len(set(plain)) == len(plain) and all(plain):
            return names
        uses = Counter(plain)
        return tuple(
            name if own and uses[own] == 1 else f"{own} #{number}".strip()
            for number, (name, own) in enumerate(zip(names, plain, strict=True), start=1)
        )

    def deal(self, state: State, uniform: Uniform) -> tuple[Action, str]:
        """An outcome of chance, and its name."""
        outcomes, probabilities = self.chances(state)
        index = draw(probabilities, uniform)
        return outcomes[index], self.names(state, outcomes)[index]

    def named(self, state: State, name: str) -> Action:
        """The legal action with this name. Raises KeyError."""
        actions = self.chances(state)[0] if self.turn(state) == CHANCE else self.actions(state)
        return dict(zip(self.names(state, actions), actions, strict=True))[name]

    def playout(self, state: State, uniform: Uniform) -> tuple[Sequence[float], int]:
        """The payoffs of playing on at random, and the steps that it took."""
        for steps in range(MAX_PLAYOUT):
            if (mover := self.turn(state)) == OVER:
                return self.payoffs(state), steps
            if mover == CHANCE:
                outcomes, probabilities = self.chances(state)
                state = self.after(state, outcomes[draw(probabilities, uniform)])
            else:
                actions = self.actions(state)
                state = self.after(state, actions[int(uniform() * len(actions))])
        return [0.0] * self.seats, MAX_PLAYOUT

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Simulator) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return f"<Rules of {self.name}: {self.seats} seat{'s' * (self.seats > 1)}>"


def draw(weights: Iterable[float], uniform: Uniform) -> int:
    """An index, in proportion to the weights.

    >>> draw([0.2, 0.0, 0.8], lambda: 0.2)
    2
    """
    cumulative = list(accumulate(weights))
    return bisect(cumulative, uniform() * cumulative[-1], hi=len(cumulative) - 1)
