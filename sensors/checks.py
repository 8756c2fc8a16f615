"""Checks on the numbers that users supply."""

import math
from numbers import Real

from battlebayes.errors import InputError


def number(what: str, text: object) -> float:
    """A finite number, from text or otherwise."""
    try:
        value = float(text)  # type: ignore[arg-type]
    except (OverflowError, TypeError, ValueError):
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{what} must be a finite number, not {str(text)[:40]!r}")
    return value


def between(what: str, value: object, least: float, most: float) -> float:
    if isinstance(value, Real) and least <= float(value) <= most:
        return float(value)
    limits = f"of {least:g} or more" if most == math.inf else f"from {least:g} to {most:g}"
    raise InputError(f"{what} must be a number {limits}, not {value!r}")


def cell_size(value: object) -> float:
    return between("the resolution", value, 1e-6, 1e6)
