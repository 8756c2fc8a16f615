"""Checks on the numbers that users supply."""

import math

from battlebayes.support.errors import InputError, between


def number(what: str, text: object) -> float:
    """A finite number, from text or otherwise."""
    try:
        value = float(text)  # type: ignore[arg-type]
    except (OverflowError, TypeError, ValueError):
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{what} must be a finite number, not {str(text)[:40]!r}")
    return value


def cell_size(value: object) -> float:
    return between("the resolution", value, 1e-6, 1e6)
