"""The record of a run, step by step."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sensors.exploring.chart import Change
from sensors.mapping.grid import OccupancyGrid


class Step(NamedTuple):
    """A place where the agent stood."""

    x: float
    y: float
    travel: float
    coverage: float


@dataclass
class Record:
    explorer: str
    grid: OccupancyGrid
    steps: list[Step] = field(default_factory=list)
    returns: list[np.ndarray] = field(default_factory=list)
    """For each step, the points where its rays ended."""
    doorways: list[tuple[int, float, float]] = field(default_factory=list)
    """The step, x and y of each flag."""
    changes: list[tuple[int, Change]] = field(default_factory=list)
    """What the map gained, and in which step."""
    outcome: str = "found nothing more to explore"
    bumps: int = 0
    accuracy: float = math.nan
    """The share of the floor's cells and its walls that the map has right."""
    energy_spent: float = math.nan
    seed: int | None = None
    """Repeats the run."""
    notes: list[str] = field(default_factory=list)
    """What was assumed in loading the world and the saved map."""

    @property
    def travel(self) -> float:
        return self.steps[-1].travel

    @property
    def coverage(self) -> float:
        """The share of the reachable floor that the map has as free. NaN where the world is not known."""
        return self.steps[-1].coverage
