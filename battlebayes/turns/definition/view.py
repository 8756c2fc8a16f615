"""What a player is handed. A Python bot's process imports this, so it imports nothing heavy."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np


class Situation(NamedTuple):
    """What a seat's choice can depend on."""

    seat: int
    seen: str
    actions: tuple[str, ...]


@dataclass(frozen=True)
class View:
    """The argument of a bot's `act`, and of its `finish` if it has one."""

    seat: int
    """From 0."""
    seen: str
    """What the rules let this seat see."""
    actions: tuple[str, ...]
    """The names of the legal actions. `act` returns one of them."""
    rng: np.random.Generator
    """Drawing from this makes a run repeatable."""
    payoff: float | None = None
    """What this seat won, in `finish`."""
