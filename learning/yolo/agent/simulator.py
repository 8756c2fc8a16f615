"""The agent's access to the game, and its budget for a tick."""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Protocol, TypeVar

from battlebayes.support.errors import InputError, whole_number
from learning.yolo.observation import WIN, Action, Observation

MAX_ADVANCES = 1_000_000
MAX_MILLISECONDS = 60_000
SPARE = 0.9
"""The share of a time budget after which no advance is begun."""
REPAYMENT = 0.6
"""The most of a tick's budget that goes to pay back earlier overruns."""
MAX_DEBT = 1.0
"""In seconds. A longer overrun comes from compiling, and is not the agent's thinking."""

Result = TypeVar("Result")
Working = Generator[None, None, Result]
"""A job that yields when the tick's budget is spent."""


class Observed(Protocol):
    observation: Observation


class ForwardModel(Observed, Protocol):
    def copy(self, seed: int | None = None) -> ForwardModel: ...

    def advance(self, action: Action) -> Observation: ...


@dataclass(frozen=True)
class Budget:
    """For each tick: a number of advances, which is reproducible; or else milliseconds of processor time.

    Time that the `yolo` agent overruns in one tick is taken from the next ones.
    """

    advances: int = 400
    milliseconds: float | None = None

    def __post_init__(self) -> None:
        whole_number("advances", self.advances, 1, MAX_ADVANCES)
        if self.milliseconds is not None and not 0 < self.milliseconds <= MAX_MILLISECONDS:
            raise InputError(
                f"milliseconds must lie above 0, up to {MAX_MILLISECONDS:,}, not {self.milliseconds}"
            )


class Simulator:
    def __init__(
        self, budget: Budget, seed: int, learn: Callable[[Observation, int, Observation], None] | None = None
    ) -> None:
        self.rng, self._learn = random.Random(seed), learn
        self.advances = 0
        """In all ticks so far."""
        self.deadly = False
        """Whether the avatar has died in any of them."""
        self.clock: Callable[[], float] = time.thread_time if budget.milliseconds else lambda: self.advances
        """In the unit of the budget: seconds or advances."""
        self._each = budget.milliseconds / 1000 if budget.milliseconds else budget.advances
        self._usable = SPARE * self._each if budget.milliseconds else self._each
        self._start = self._allowance = self._limit = self._debt = 0.0

    def start_tick(self) -> None:
        self._start, self._allowance = self.clock(), self._usable - min(self._debt, REPAYMENT * self._usable)
        self.allow(1)

    def end_tick(self) -> None:
        self._debt = min(max(self._debt + self.clock() - self._start - self._each, 0), MAX_DEBT)

    def allow(self, share: float) -> None:
        """Let the budget run out when this share of the tick's is spent."""
        self._limit = self._start + share * self._allowance

    def has_budget(self) -> bool:
        return self.clock() < self._limit

    def fork(self, state: ForwardModel) -> ForwardModel:
        """A copy in which chance takes a course of its own."""
        return state.copy(self.rng.getrandbits(62))

    def advance(self, state: ForwardModel, action: int, learns: bool = True) -> Observation:
        """A step that wins is always learned from."""
        before, after = state.observation, state.advance(action)
        self.advances += 1
        self.deadly |= not after.facts.alive
        if self._learn and (learns or after.facts.outcome == WIN):
            self._learn(before, action, after)
        return after

    def step(self, state: ForwardModel, action: int, learns: bool = True) -> Working[Observation]:
        """An advance, in the next tick if need be."""
        while not self.has_budget():
            yield
        return self.advance(state, action, learns)
