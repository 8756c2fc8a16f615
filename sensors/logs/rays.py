"""A table of rays, one a row."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import numpy as np

from battlebayes.support.errors import InputError, located
from battlebayes.support.tables import Table, read_table
from sensors.logs.notes import Notes
from sensors.scan import Scan

FORMS = {
    "radians": ("x", "y", "angle", "range"),
    "degrees": ("x", "y", "degrees", "range"),
    "end points": ("x", "y", "end_x", "end_y"),
    "radians, stationary": ("angle", "range"),
    "degrees, stationary": ("degrees", "range"),
}
UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001}
MAX_RADIANS = 4 * math.pi + 0.01
_LIMIT = re.compile(r"range.?max|max.?range")
_TIME = re.compile(r"t|time|(time_?)?stamp")
_HEADING = re.compile(
    r"((robot|sensor|laser|pose|odom)[_.]?)?(yaw|theta|heading)[\W_]*(in_)?(deg|rad)?(rees|ians)?\W*"
)
_POSE = re.compile(
    r"yaw|theta|heading|orient|bearing|azimuth|rot|pos|odom|angle|(^|[\W_])(q?[xyw]|qz|th|phi|psi)($|[\W_])"
)


class _Columns(NamedTuple):
    """The name of the column that holds each thing, or nothing."""

    angle: str
    yaw: str
    limit: str
    time: str
    placed: bool


def is_header(line: str) -> bool:
    words = set(re.findall(r"\w+", re.sub(r"\bend[ -]+", "end_", line.lower())))
    return not line.startswith("#") and any(words.issuperset(columns) for columns in FORMS.values())


def read_rays(table: Table, notes: Notes, unit: str, stationary: bool) -> Iterator[Scan]:
    """Consecutive rows from one place make a scan, until `scan` changes or a direction comes up again."""
    form, rows = read_table(table, FORMS)
    if (top := next(rows, None)) is None:
        return
    with located(top.where):
        columns = _columns(list(top.values), FORMS[form], stationary, notes)
    numbers, scale = _Numbers(), UNITS[unit]
    beams: dict[float, tuple[float, float]] = {}
    place, first = (0.0, 0.0, ""), ("", 0.0, 0.0)
    for where, values in chain([top], rows):
        with located(where):
            x, y = (numbers.finite(values, name) if columns.placed else 0.0 for name in "xy")
            yaw = _radians(values, columns.yaw, columns.angle, numbers) if columns.yaw else 0.0
            if columns.angle:
                heading = yaw + _radians(values, columns.angle, columns.angle, numbers)
                reading = numbers.read(values, "range", blank=math.nan)
            else:
                across, up = numbers.finite(values, "end_x") - x, numbers.finite(values, "end_y") - y
                heading, reading = math.atan2(up, across), math.hypot(across, up)
            range_max = numbers.read(values, columns.limit, blank=math.inf) if columns.limit else math.inf
            if not range_max > 0:
                raise InputError(f"{columns.limit} must be positive, not {values[columns.limit]!r}")
        here = x * scale, y * scale, values.get("scan", "")
        if beams and (here != place or heading in beams or _turned_full_circle(beams, heading, columns)):
            yield _scan(place, beams, *first)
            beams = {}
        if not beams:
            place, first = (
                here,
                (where, yaw, _seconds(values[columns.time], notes) if columns.time else math.nan),
            )
        beams[heading] = reading * scale, range_max * scale
    yield _scan(place, beams, *first)


def _turned_full_circle(beams: dict[float, tuple[float, float]], heading: float, columns: _Columns) -> bool:
    """A spinning lidar seldom repeats an angle exactly, but its angles fall back by a turn."""
    return not columns.placed and abs(heading - next(reversed(beams))) > 1.9 * math.pi


def _columns(names: list[str], form: tuple[str, ...], stationary: bool, notes: Notes) -> _Columns:
    placed = "x" in form
    if stationary and placed:
        raise InputError("the table has the columns x and y, so --stationary does not apply")
    headings = list(filter(_HEADING.fullmatch, names))
    if len(headings) > 1 and "yaw" not in headings:
        raise InputError(
            f"both {headings[0]!r} and {headings[1]!r} look like the heading; name the right one 'yaw'"
        )
    yaw = "yaw" if "yaw" in headings else "".join(headings)
    if yaw not in ("", "yaw"):
        notes.add(f"Took the column {yaw!r} as the sensor's heading, counter-clockwise from the x axis.")
    if unused := [name for name in names if _POSE.search(name) and name not in (*form, yaw)]:
        notes.add(f"Did not use {', '.join(map(repr, unused))}; a pose is read from x, y and yaw.")
    angle = next((name for name in ("angle", "degrees") if name in form), "")
    limit, time = (next(filter(pattern.fullmatch, names), "") for pattern in (_LIMIT, _TIME))
    return _Columns(angle, yaw, limit, time, placed)


def has_poses(table: Table) -> bool:
    return "x" in FORMS[read_table(table, FORMS)[0]]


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
            return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-")) if text else blank
        except ValueError:
            raise InputError(f"{column} must be a number, not {text[:40]!r}") from None

    def finite(self, values: dict[str, str], column: str) -> float:
        value = self.read(values, column, blank=math.nan)
        if not math.isfinite(value):
            raise InputError(f"{column} must be a finite number, not {values[column][:40]!r}")
        return value


def _radians(values: dict[str, str], column: str, angle_column: str, numbers: _Numbers) -> float:
    """A column's unit is in its name, or else is that of the rays' angles."""
    value = numbers.finite(values, column)
    if "deg" in column or ("rad" not in column and angle_column == "degrees"):
        return math.radians(value)
    if abs(value) > MAX_RADIANS and "rad" not in column and angle_column:
        name = "degrees" if column == "angle" else "yaw_deg"
        raise InputError(f"{value:g} radians is over two turns; for degrees, name the column {name!r}")
    return value


def _seconds(text: str, notes: Notes) -> float:
    """A time that is no number, such as a date, is only a remark."""
    with suppress(ValueError):
        if math.isfinite(seconds := float(text.replace(",", "."))):
            return seconds
    notes.add("Some times are not numbers of seconds; such a scan has its own number as its time.")
    return math.nan


def _scan(
    place: tuple[float, float, str],
    beams: dict[float, tuple[float, float]],
    where: str,
    yaw: float,
    time: float,
) -> Scan:
    ranges, limits = np.array(list(beams.values())).T
    return Scan(place[0], place[1], yaw, np.array(list(beams)) - yaw, ranges, limits, where, time)
