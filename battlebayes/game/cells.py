"""Cell names: a letter and a number, as in E5. The letters after Z are AA, AB and so on."""

import re
from string import ascii_uppercase

from battlebayes.support.errors import InputError

MAX_SIDE = 50
LETTERS = (*ascii_uppercase, *(f"A{letter}" for letter in ascii_uppercase))[:MAX_SIDE]
_CELL = re.compile(r"([A-Z]{1,3})[ -]?([0-9]{1,6})|([0-9]{1,6})[ -]?([A-Z]{1,3})")


def is_cell_name(text: str) -> bool:
    """On a large enough board."""
    return bool(_CELL.fullmatch(text.upper()))


def standard_name(text: str) -> str:
    """A cell's name with its letter first, however it was typed.

    >>> standard_name(" b-03"), standard_name("5e")
    ('B3', 'E5')
    """
    match = _CELL.fullmatch(str(text).strip().upper())
    if not match:
        raise InputError(f"{text!r} is not a cell; write a letter and a number, as in A1")
    return f"{match[1] or match[4]}{int(match[2] or match[3])}"
