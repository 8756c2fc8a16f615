"""A description's text as a tree of lines, and the values of its parameters. Nothing is evaluated."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from battlebayes.support.errors import InputError, one_of

MAX_LINES = 5000
MAX_LINE = 2000
MAX_DEPTH = 20
MAX_NUMBER = 100_000
ORIENTATIONS = {
    "LEFT": (-1, 0),
    "RIGHT": (1, 0),
    "UP": (0, -1),
    "DOWN": (0, 1),
    "NONE": (0, 0),
    "NIL": (0, 0),
}


@dataclass
class Line:
    """`heads > word key=value ...`, or the same without heads and arrow."""

    where: str
    text: str
    indent: int
    children: list["Line"] = field(default_factory=list)

    def parts(self, arrow: bool = True) -> tuple[list[str], str | None, dict[str, str]]:
        heads, found, rest = self.text.partition(">") if arrow else ("", ">", self.text)
        if not (found and (heads.strip() or not arrow)):
            raise InputError(f"expected a name and '>' in {self.text!r}")
        tokens = re.sub(r" ?([=,]) ?", r"\1", " ".join(rest.split())).split()
        words = [token for token in tokens if "=" not in token]
        if len(words) > 1:
            raise InputError(f"expected key=value, not {words[1]!r}")
        pairs = (token.partition("=") for token in tokens if "=" in token)
        return heads.split(), words[0] if words else None, {key: value for key, _, value in pairs}


def read_tree(text: str, source: str) -> list[Line]:
    """A line belongs to the nearest earlier one with less indentation. A tab counts as one space."""
    stack = [Line(source, "", -1)]
    for number, raw in enumerate(text.split("\n"), start=1):
        where, code = f"{source}, line {number}", raw.partition("#")[0].rstrip()
        if number > MAX_LINES or len(code) > MAX_LINE:
            raise InputError(f"{where}: a game may have {MAX_LINES:,} lines of {MAX_LINE:,} characters")
        if code:
            line = Line(where, code.lstrip(), len(code) - len(code.lstrip()))
            while stack[-1].indent >= line.indent:
                stack.pop()
            stack[-1].children.append(line)
            stack.append(line)
            if len(stack) > MAX_DEPTH:
                raise InputError(f"{where}: nested more than {MAX_DEPTH} deep")
    return stack[0].children


def _number(
    convert: Callable[[str], float], least: float, most: float, what: str
) -> Callable[[str, str], float]:
    def read(key: str, text: str) -> float:
        try:
            if least <= (value := convert(text)) <= most:
                return value
        except ValueError:
            pass
        raise InputError(f"{key} must be {what} from {least:,} to {most:,}, not {text!r}")

    return read


def flag(key: str, text: str) -> bool:
    return one_of(f"value of {key}", text, ("True", "False")) == "True"


def direction(key: str, text: str) -> tuple[int, int]:
    return ORIENTATIONS[one_of(key, text, ORIENTATIONS)]


def amount(key: str, text: str) -> float:
    """A whole number, except where it is a speed."""
    return cells(key, text) if "." in text else whole(key, text)


def word(key: str, text: str) -> str:
    return text


Reader = Callable[[str, str], Any]
whole: Reader = _number(int, -MAX_NUMBER, MAX_NUMBER, "a whole number")
repeats: Reader = _number(int, 1, 100, "a whole number")
pixels: Reader = _number(int, 1, 1000, "a whole number")
cells: Reader = _number(float, -10, 10, "a number")
chance: Reader = _number(float, 0, MAX_NUMBER, "a number")
