"""What an explorer can ask of a body, simulated here or served from elsewhere."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from battlebayes.support.errors import between, whole_number
from sensors.quagent.protocol import Pose, Sighting

MAX_RAYS = 3600


class Exhausted(Exception):
    """The agent has no energy left, and can do nothing more."""


class Agent(Protocol):
    def where(self) -> Pose: ...

    def turn(self, degrees: float) -> None:
        """Counter-clockwise."""

    def walk(self, distance: float) -> float:
        """Along the yaw, until an obstacle. Returns how far it got."""

    def rays(self, count: int) -> list[Sighting]:
        """The first along the yaw, the rest evenly counter-clockwise. There may be fewer than asked."""


@dataclass(frozen=True)
class Rangefinder:
    """A simulated agent's rays. What is None comes from the world."""

    rays: int = 4
    """The most that one request gets."""
    reach: float | None = None
    noise: float | None = None
    """The standard deviation of a range. By default a sixteenth of the world's cell."""
    dropout: float = 0.01
    """The share of rays that return nothing."""
    spurious: float = 0.005
    """The share that return early, from anywhere on the way."""

    def __post_init__(self) -> None:
        whole_number("rays", self.rays, 1, MAX_RAYS)
        if self.reach is not None:
            between("reach", self.reach, 1e-6, 1e9)
        if self.noise is not None:
            between("noise", self.noise, 0, 1e6)
        between("dropout", self.dropout, 0, 0.5)
        between("spurious", self.spurious, 0, 0.5)

    def deviation(self, cell: float) -> float:
        return cell / 16 if self.noise is None else self.noise
