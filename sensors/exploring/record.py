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
    """The x, y, travel and coverage at each place where the agent stood."""
    returns: list[np.ndarray] = field(default_factory=list)
    """For each step, the points where its rays ended."""
    doorways: list[tuple[int, float, float]] = field(default_factory=list)
    """The step, x and y of each flag."""
    changes: list[tuple[int, Change]] = field(default_factory=list)
    """What the map gained, and in which step."""
    outcome: str = "found nothing more to explore"
    """Why the run ended."""
    bumps: int = 0
    """How many walks a wall stopped."""
    accuracy: float = math.nan
    """The share of the floor's cells and its walls that the map has right.

    A cell is truly a wall if a fifth of it is solid, and unknown counts as wrong."""
    energy_spent: float = math.nan
    seed: int | None = None
    """Repeats the run."""
    notes: list[str] = field(default_factory=list)
    """What was assumed in loading the world and the saved map."""

    @property
    def travel(self) -> float:
        """How far the agent walked, in the world's units."""
        return self.steps[-1].travel

    @property
    def coverage(self) -> float:
        """The share of the floor that the map has as free, or NaN where the world is not known.

        The floor is the cells with nothing solid in them that join the start.
        """
        return self.steps[-1].coverage
