"""The agent's access to the game, and its budget for a tick."""

from __future__ import annotations

import math
import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from battlebayes.support.errors import InputError, whole_number
from learning.yolo.observation import Action, Observation

MAX_ADVANCES = 1_000_000
MAX_MILLISECONDS = 60_000
SPARE = 0.9
"""The share of a time budget after which no advance is begun."""


class Observed(Protocol):
    observation: Observation


class ForwardModel(Observed, Protocol):
    def copy(self, seed: int | None = None) -> ForwardModel: ...

    def advance(self, action: Action) -> Observation: ...


@dataclass(frozen=True)
class Budget:
    """For each tick: a number of advances, which is reproducible; or else milliseconds of processor time."""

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
        self.budget, self.rng, self._learn = budget, random.Random(seed), learn
        self.advances = 0
        """In all ticks so far."""
        self._last, self._deadline = 0.0, 0.0

    def start_tick(self) -> None:
        if self.budget.milliseconds is None:
            self._last = self.advances + self.budget.advances
        else:
            self._last, self._deadline = (
                math.inf,
                time.thread_time() + SPARE * self.budget.milliseconds / 1000,
            )

    def has_budget(self) -> bool:
        return self.advances < self._last and not (self._deadline and time.thread_time() > self._deadline)

    def fork(self, state: ForwardModel) -> ForwardModel:
        """A copy in which chance takes a course of its own."""
        return state.copy(self.rng.getrandbits(62))

    def advance(self, state: ForwardModel, action: int) -> Observation:
        before, after = state.observation, state.advance(action)
        self.advances += 1
        if self._learn:
            self._learn(before, action, after)
        return after
