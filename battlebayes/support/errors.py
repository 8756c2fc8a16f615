"""The errors that a user can cause. The command line shows them without a traceback."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral, Real


class InputError(ValueError):
    """A file, name or value that cannot be used. The message names the cause."""


class Contradiction(InputError):
    """Evidence that no hypothesis allows."""


@contextmanager
def located(where: object) -> Iterator[None]:
    """Put a place, such as a file and line, in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{where}: {error}" if where else str(error)) from None


def one_of(what: str, text: object, choices: Iterable[str]) -> str:
    """The choice that `text` names, whatever its letter case and surrounding spaces."""
    by_key = {choice.casefold(): choice for choice in choices}
    try:
        return by_key[str(text).strip().casefold()]
    except KeyError:
        raise InputError(f"unknown {what} {text!r}; choose from {', '.join(by_key.values())}") from None


def whole_number(what: str, value: object, least: int, most: int | None = None) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= least and (most is None or number <= most):
            return number
    limits = f"of {least} or more" if most is None else f"from {least} to {most:,}"
    raise InputError(f"{what} must be a whole number {limits}, not {value!r}")


def between(what: str, value: object, least: float, most: float) -> float:
    if isinstance(value, Real) and not isinstance(value, bool) and value <= most and not value < least:
        return float(value)
    limits = f"of {least:g} or more" if most == math.inf else f"from {least:g} to {most:g}"
    raise InputError(f"{what} must be a number {limits}, not {value!r}")
