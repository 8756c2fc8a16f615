"""A table of rays, one a row. A column's unit may stand in its title, or in a row under the header."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from battlebayes.support.errors import InputError, located
from battlebayes.support.tables import Row, Table, read_table
from sensors.logs.notes import Notes
from sensors.scan import Scan

FORMS = {
    "radians": ("x", "y", "angle", "range"),
    "degrees": ("x", "y", "degrees", "range"),
    "end points": ("x", "y", "end_x", "end_y"),
    "radians, stationary": ("angle", "range"),
    "degrees, stationary": ("degrees", "range"),
}
LENGTHS = {"m": 1.0, "cm": 0.01, "mm": 0.001}
ANGLES = {"rad": 1.0, "deg": math.pi / 180}
TIMES = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
MAX_RADIANS = 4 * math.pi + 0.01
_SPELLINGS = {
    "m": "m|met(?:er|re)s?",
    "cm": "cm|centimet(?:er|re)s?",
    "mm": "mm|millimet(?:er|re)s?",
    "rad": "rad(?:s|ians?)?",
    "deg": "deg(?:s|rees?)?|°",
    "s": "s|sec(?:s|onds?)?",
    "ms": "ms|milliseconds?",
    "us": "[uμ]s|microseconds?",
    "ns": "ns|nanoseconds?",
}
_TITLE = re.compile(
    rf"(.+?)(?:_?[(\[](?:in_)?([^()\[\]]*)[)\]]|[_/]+(?:in_)?({'|'.join(_SPELLINGS.values())}))?"
)
_LIMIT = re.compile(r"range.?max|max.?range")
_TIME = re.compile(r"t|time|(time_?)?stamp")
_HEADING = re.compile(r"((robot|sensor|laser|pose|odom)[_.]?)?(yaw|theta|heading)")
_POSE = re.compile(
    r"yaw|theta|heading|orient|bearing|azimuth|rot|pos|odom|angle|(^|[\W_])(q?[xyw]|qz|th|phi|psi)($|[\W_])"
)


class _Column(NamedTuple):
    title: str
    scale: float
    """To metres, radians or seconds."""
    guessed: bool
    """Whether neither the table nor the user has stated its unit."""


class _Ray(NamedTuple):
    row: Row
    x: float
    y: float
    yaw: float
    heading: float
    range: float
    limit: float


def _split(title: str) -> tuple[str, str]:
    """
    >>> _split("range_(mm)"), _split("yaw_in_degrees"), _split("end_x")
    (('range', 'mm'), ('yaw', 'deg'), ('end_x', ''))
    """
    name, bracketed, suffix = found.groups("") if (found := _TITLE.fullmatch(title)) else (title, "", "")
    return name, _unit(bracketed or suffix)


def _name(title: str) -> str:
    return _split(title)[0]


def _unit(text: str) -> str:
    text = text.casefold().strip("()[]- ")
    return next((unit for unit, spellings in _SPELLINGS.items() if re.fullmatch(spellings, text)), text)


def is_header(line: str) -> bool:
    words = set(map(_name, re.findall(r"\w+", re.sub(r"\bend[ -]+", "end_", line.lower()))))
    return not line.startswith("#") and any(words.issuperset(columns) for columns in FORMS.values())


class RayTable:
    """Reads the header at once, and the rows whenever asked."""

    def __init__(self, table: Table, notes: Notes, unit: str | None) -> None:
        self._table, self._notes = table, notes
        form, rows = read_table(table, FORMS, _name)
        self.placed = "x" in FORMS[form]
        self._columns: dict[str, _Column] = {}
        """By what they hold: x, y, yaw, angle, range, end_x, end_y, range_max and t."""
        if top := next(rows, None):
            with located(top.where):
                titles = _titles(list(top.values), FORMS[form], notes)
                self._has_units_row = _is_units_row([top.values[title] for title in titles.values()])
                self._columns = _columns(titles, top.values if self._has_units_row else {}, unit)

    @property
    def states_unit(self) -> bool:
        return not any(column.guessed for name, column in self._columns.items() if name in ("range", "end_x"))

    def scans(self) -> Iterator[Scan]:
        """Consecutive rows from one place make a scan, until `scan` changes or a direction comes up again."""
        if not self._columns:
            return
        rows, numbers = read_table(self._table, FORMS, _name)[1], _Numbers(self._columns)
        units = next(rows).values if self._has_units_row else None
        sweep: dict[float, _Ray] = {}
        for row in (row for row in rows if row.values != units):
            with located(row.where):
                ray = numbers.ray(row)
            if sweep and self._starts_a_scan(ray, sweep):
                yield self._scan(list(sweep.values()))
                sweep = {}
            sweep[ray.heading] = ray
        if sweep:
            yield self._scan(list(sweep.values()))

    def _starts_a_scan(self, ray: _Ray, sweep: dict[float, _Ray]) -> bool:
        last = sweep[next(reversed(sweep))]
        # A spinning lidar seldom repeats an angle exactly, but its angles fall back by a turn.
        turned = not self.placed and abs(ray.heading - last.heading) > 1.9 * math.pi
        moved = (ray.x, ray.y, ray.row.values.get("scan")) != (last.x, last.y, last.row.values.get("scan"))
        return moved or turned or ray.heading in sweep

    def _scan(self, rays: list[_Ray]) -> Scan:
        row, x, y, yaw, *_ = rays[0]
        headings, ranges, limits = np.array([(ray.heading, ray.range, ray.limit) for ray in rays]).T
        return Scan(x, y, yaw, headings - yaw, ranges, limits, row.where, self._seconds(row))

    def _seconds(self, row: Row) -> float:
        """A time that is no number, such as a date, is only a remark."""
        if column := self._columns.get("t"):
            with suppress(ValueError):
                if math.isfinite(time := float(row.values[column.title].replace(",", "."))):
                    return time * column.scale
            self._notes.add("Some times are not numbers; such a scan has its own number as its time.")
        return math.nan


def _titles(titles: list[str], form: tuple[str, ...], notes: Notes) -> dict[str, str]:
    """The title of the column that holds each thing."""
    named = {_name(title): title for title in sorted(titles, key=len, reverse=True)}
    found = {"angle" if name == "degrees" else name: named[name] for name in form}
    headings = ["yaw"] if "yaw" in named else sorted(filter(_HEADING.fullmatch, named))
    if len(headings) > 1:
        raise InputError(
            f"both {headings[0]!r} and {headings[1]!r} look like the heading; name the right one 'yaw'"
        )
    for name, pattern in (("yaw", headings[0] if headings else "yaw"), ("range_max", _LIMIT), ("t", _TIME)):
        if like := [
            title for title in titles if title in named.values() and re.fullmatch(pattern, _name(title))
        ]:
            found[name] = like[0]
    if "t" in found and _split(found["t"])[1] not in ("", *TIMES):  # Such as a time zone.
        del found["t"]
    if headings not in ([], ["yaw"]):
        notes.add(f"Took the column {found['yaw']!r} as the heading, counter-clockwise from the x axis.")
    if unused := [title for title in titles if _POSE.search(title) and title not in found.values()]:
        notes.add(f"Did not use {', '.join(map(repr, unused))}; a pose is read from x, y and yaw.")
    return found


def _is_units_row(cells: list[str]) -> bool:
    return any(_unit(cell) in _SPELLINGS for cell in cells) and not re.search(r"\d", "".join(cells))


def _columns(titles: dict[str, str], units_row: dict[str, str], unit: str | None) -> dict[str, _Column]:
    """A length of no stated unit is in `unit`, and a heading is in that of the angles."""
    scales = {
        name: TIMES if name == "t" else ANGLES if name in ("yaw", "angle") else LENGTHS for name in titles
    }
    stated = {name: _stated(title, units_row.get(title, ""), scales[name]) for name, title in titles.items()}
    lengths = {titles[name]: stated[name] for name in titles if scales[name] is LENGTHS}
    if bare := [title for title, own in lengths.items() if not own]:
        if not unit and set(lengths.values()) - {"", "m"}:
            raise InputError(f"some lengths state their unit, but {bare[0]} does not; add it, or say --unit")
    elif unit and unit not in lengths.values():
        raise InputError(f"the table states other units than {unit}; leave out --unit")
    columns = {}
    for name, title in titles.items():
        given = stated[name] or {"yaw": stated.get("angle"), "angle": None, "t": None}.get(name, unit)
        columns[name] = _Column(title, scales[name][given] if given else 1.0, guessed=not given)
    return columns


def _stated(title: str, below: str, scales: dict[str, float]) -> str:
    name, own = _split(title)
    units = sorted({own, _unit(below), "deg" if name == "degrees" else ""} - {""})
    if len(units) > 1:
        raise InputError(f"the column {title!r} is said to be in both {units[0]} and {units[1]}")
    if units and units[0] not in scales:
        raise InputError(f"the column {title!r} is in {units[0][:40]!r}; use one of {', '.join(scales)}")
    return "".join(units)


class _Numbers:
    """Reads decimal points or decimal commas. A file with both may be marking thousands."""

    def __init__(self, columns: dict[str, _Column]) -> None:
        self._columns = columns
        self._marks: set[str] = set()

    def ray(self, row: Row) -> _Ray:
        x, y, yaw = (self._read(row, name) if name in self._columns else 0.0 for name in ("x", "y", "yaw"))
        if "angle" in self._columns:
            heading, reading = yaw + self._read(row, "angle"), self._read(row, "range", blank=math.nan)
        else:
            across, up = self._read(row, "end_x") - x, self._read(row, "end_y") - y
            heading, reading = math.atan2(up, across), math.hypot(across, up)
        limit = self._read(row, "range_max", blank=math.inf) if "range_max" in self._columns else math.inf
        if not limit > 0:
            raise InputError(f"{self._columns['range_max'].title} must be positive, not {limit:g}")
        return _Ray(row, x, y, yaw, heading, reading, limit)

    def _read(self, row: Row, name: str, blank: float | None = None) -> float:
        """Unless there is a value for a `blank`, the number must be finite."""
        title, scale, guessed = self._columns[name]
        if not (text := row.values[title]) and blank is not None:
            return blank
        self._marks.update(mark for mark in ".," if mark in text)
        if len(self._marks) > 1:
            raise InputError(f"{title} is {text[:40]!r}, and the file has both points and commas in numbers")
        try:
            value = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            raise InputError(f"{title} must be a number, not {text[:40]!r}") from None
        if blank is None and not math.isfinite(value):
            raise InputError(f"{title} must be a finite number, not {text[:40]!r}")
        if guessed and name in ("yaw", "angle") and "angle" in self._columns and abs(value) > MAX_RADIANS:
            raise InputError(
                f"{value:g} radians is over two turns; for degrees, name the column '{name}_deg'"
            )
        return value * scale
