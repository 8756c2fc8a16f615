"""A plain CSV of rays, one a row."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from battlebayes.support.errors import InputError, located
from battlebayes.support.tables import read_table
from sensors.scan import Scan

FORMS = {
    "radians": ("x", "y", "angle", "range"),
    "degrees": ("x", "y", "degrees", "range"),
    "end points": ("x", "y", "end_x", "end_y"),
}
MAX_RADIANS = 4 * math.pi + 0.01
_LIMIT = re.compile(r"range.?max|max.?range")


def is_header(line: str) -> bool:
    words = set(re.findall(r"\w+", re.sub(r"\bend[ -]+", "end_", line.lower())))
    return not line.startswith("#") and any(words.issuperset(columns) for columns in FORMS.values())


def read_rays(path: Path) -> Iterator[Scan]:
    """Consecutive rows from one place make a scan, until `scan` changes or a direction comes up again."""
    form, rows = read_table(path, FORMS)
    numbers = _Numbers()
    beams: dict[float, tuple[float, float]] = {}
    place, first = (0.0, 0.0, ""), ""
    for where, values in rows:
        with located(where):
            x, y = numbers.finite(values, "x"), numbers.finite(values, "y")
            heading, reading = _ray(form, values, numbers, x, y)
            limit = next(filter(_LIMIT.fullmatch, values), "")
            range_max = numbers.read(values, limit, blank=math.inf) if limit else math.inf
            if not range_max > 0:
                raise InputError(f"{limit} must be positive, not {values[limit]!r}")
        here = x, y, values.get("scan", "")
        if beams and (here != place or heading in beams):
            yield _scan(place, beams, first)
            beams = {}
        if not beams:
            place, first = here, where
        beams[heading] = reading, range_max
    if beams:
        yield _scan(place, beams, first)


class _Numbers:
    """Numbers with decimal points or decimal commas. A file with both may be marking thousands."""

    def __init__(self) -> None:
        self._marks: set[str] = set()

    def read(self, values: dict[str, str], column: str, blank: float) -> float:
        text = values.get(column, "")
        self._marks.update(mark for mark in ".," if mark in text)
        if len(self._marks) > 1:
            raise InputError(f"{column} is {text[:40]!r}, and the file has both points and commas in numbers")
        try:
            return float(text.replace(",", ".")) if text else blank
        except ValueError:
            raise InputError(f"{column} must be a number, not {text[:40]!r}") from None

    def finite(self, values: dict[str, str], column: str) -> float:
        value = self.read(values, column, blank=math.nan)
        if not math.isfinite(value):
            raise InputError(f"{column} must be a finite number, not {values[column][:40]!r}")
        return value


def _ray(form: str, values: dict[str, str], numbers: _Numbers, x: float, y: float) -> tuple[float, float]:
    """A row's direction in the world, and its range."""
    if form == "end points":
        across, up = numbers.finite(values, "end_x") - x, numbers.finite(values, "end_y") - y
        return math.atan2(up, across), math.hypot(across, up)
    yaw = sum(numbers.finite(values, name) for name in ("yaw", "theta", "heading") if name in values)
    reading = numbers.read(values, "range", blank=math.nan)
    if form == "degrees":
        return math.radians(yaw + numbers.finite(values, "degrees")), reading
    angle = numbers.finite(values, "angle")
    if abs(most := max(angle, yaw, key=abs)) > MAX_RADIANS:
        raise InputError(f"{most:g} radians is over two turns; for degrees, name the column 'degrees'")
    return yaw + angle, reading


def _scan(place: tuple[float, float, str], beams: dict[float, tuple[float, float]], where: str) -> Scan:
    ranges, limits = np.array(list(beams.values())).T
    return Scan(place[0], place[1], 0.0, np.array(list(beams)), ranges, limits, where)
