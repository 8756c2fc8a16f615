"""The numbers of Battleship 471: what actions cost and earn."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from battlebayes.support.errors import InputError, one_of, whole_number

MAX_POINTS, MAX_PEEKS, MAX_ROUNDS_PER_CELL = 1_000_000, 20, 100


@dataclass(frozen=True, kw_only=True)
class Points:
    generator: str = "uniform"
    """The hider that lays the fleet. Players get rules without it."""
    peek_costs: tuple[int, ...] = (1, 2, 3, 4, 5)
    peek_accuracies: tuple[float, ...] = (0.50, 0.65, 0.80, 0.90, 0.98)
    shot_cost: int = 10
    hit_reward: int = 30
    sinking_reward: int = 10
    """For each cell of the ship."""
    rounds_per_cell: int = 2

    def __post_init__(self) -> None:
        costs, accuracies = self.peek_costs, self.peek_accuracies
        listed = isinstance(costs, list | tuple) and isinstance(accuracies, list | tuple)
        if not listed or not 1 <= len(costs) == len(accuracies) <= MAX_PEEKS:
            raise InputError(f"peek_costs and peek_accuracies must be lists of one length, 1 to {MAX_PEEKS}")
        if not all(isinstance(accuracy, float) and 0 < accuracy < 1 for accuracy in accuracies):
            raise InputError("each of peek_accuracies must be above 0 and below 1")
        costs = tuple(whole_number("each of peek_costs", cost, 0, MAX_POINTS) for cost in costs)
        if len(set(costs)) < len(costs):
            raise InputError("peek_costs must all differ")
        object.__setattr__(self, "peek_costs", costs)
        object.__setattr__(self, "peek_accuracies", tuple(accuracies))
        for name in ("shot_cost", "hit_reward", "sinking_reward"):
            whole_number(name, getattr(self, name), 0, MAX_POINTS)
        whole_number("rounds_per_cell", self.rounds_per_cell, 1, MAX_ROUNDS_PER_CELL)

    @classmethod
    def from_dict(cls, settings: Any) -> Points:
        if not isinstance(settings, Mapping):
            raise InputError("points must be a table: [points]")
        keys = [key.name for key in fields(cls)]
        return cls(**{one_of("key of [points]", key, keys): value for key, value in settings.items()})

    def peek_table(self, cost: int, ships: int) -> np.ndarray:
        """The chance of each answer (columns) for each content (rows): the ships, then nothing."""
        accuracy = self.peek_accuracies[self.peek_costs.index(cost)]
        return np.where(np.eye(ships + 1), accuracy, (1 - accuracy) / ships)
