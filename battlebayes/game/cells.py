"""Cell names: a row letter and a column number. Rows after Z are AA, AB and so on."""

import re
from string import ascii_uppercase

from battlebayes.support.errors import InputError

MAX_SIDE = 50
ROW_NAMES = (*ascii_uppercase, *(f"A{letter}" for letter in ascii_uppercase))[:MAX_SIDE]
_CELL = re.compile(r"([A-Z]{1,3})[ -]?([0-9]{1,6})")


def cell_name(row: int, col: int) -> str:
    return f"{ROW_NAMES[row]}{col + 1}"


def is_cell_name(text: str) -> bool:
    """On a large enough board."""
    return bool(_CELL.fullmatch(text.upper()))


def parse_cell(text: str, rows: int, cols: int) -> int:
    """The number of a named cell.

    >>> parse_cell(" b3", rows=10, cols=10)
    12
    """
    match = _CELL.fullmatch(str(text).strip().upper())
    if not match:
        raise InputError(f"{text!r} is not a cell; write a row letter and a column number, as in A1")
    letters, col = match[1], int(match[2]) - 1
    if letters not in ROW_NAMES[:rows] or not 0 <= col < cols:
        raise InputError(
            f"{match[0]} is off the board, which runs from A1 to {cell_name(rows - 1, cols - 1)}"
        )
    return ROW_NAMES.index(letters) * cols + col
