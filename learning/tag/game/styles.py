"""A style is the numbers that make a steering player, on either side."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace

import numpy as np

from battlebayes.support.errors import InputError, between, one_of
from learning.tag.game.records import record

_LIMITS = {
    "scale": (0.001, 1000),
    "shift": (0, 1000),
    "exponent": (0, 3),
    "inertia": (0, 1),
    "noise": (0, 10),
}


@dataclass(frozen=True)
class Style:
    """Six weights, of which only the ratios matter, and five numbers that shape the impulses."""

    flight: float = 1.0
    pursuit: float = 1.0
    rescue: float = 0.5
    guard: float = 0.3
    spacing: float = 0.3
    wall: float = 0.3
    shift: float = 2.0
    """The distance at which a guard likes to stand."""
    scale: float = 1.0
    """How gradually the guard's push turns into a pull at that distance."""
    exponent: float = 1.0
    """An impulse has strength 1 / distance ** exponent."""
    inertia: float = 0.0
    """The share of the last move in the next heading."""
    noise: float = 0.1
    """The standard deviation of the heading, in radians."""

    def __post_init__(self) -> None:
        for name in PARAMETERS:
            between(name, getattr(self, name), *_LIMITS.get(name, (0, 1000)))

    def to_array(self) -> np.ndarray:
        return np.array([getattr(self, name) for name in PARAMETERS], dtype=float)


PARAMETERS = tuple(field.name for field in fields(Style))
STYLE = record(*PARAMETERS)


def restyled(style: Style, changes: Iterable[str]) -> Style:
    """With changes that are written as in `rescue=2`."""
    for change in changes:
        name, _, value = change.partition("=")
        name = one_of("parameter", name, PARAMETERS)
        try:
            number = float(value)
        except ValueError:
            raise InputError(f"{name} needs a number, as in {name}=0.5") from None
        style = replace(style, **{name: number})
    return style
