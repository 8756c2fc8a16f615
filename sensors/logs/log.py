"""`read_log`: any log, as a stream of scans."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from battlebayes.support.errors import InputError, between, one_of
from battlebayes.support.files import OPENERS, read_lines
from battlebayes.support.tables import Table, is_file, name_of
from sensors.logs import rays
from sensors.logs.bags import Bag
from sensors.logs.carmen import LASER_LINE, read_carmen
from sensors.logs.codes import Survey
from sensors.logs.notes import Notes, log_lines
from sensors.logs.transcript import read_transcript
from sensors.quagent import protocol
from sensors.scan import NoPoses, Scan

BAG, CARMEN, TABLE, TRANSCRIPT = "ROS bag", "CARMEN log", "table of rays", "Quagent transcript"
BAG_SUFFIXES = (".bag", ".db3", ".mcap", ".active")
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
WILD = 20
"""A pose is wild if it lies this many times farther from those around it than they lie from each other."""
LONG_RANGE = 40.0
"""In metres. Where most returns are longer, they are probably in another unit."""


class _Stated(NamedTuple):
    """What is known of the sensor without a look at its readings."""

    range_max: float | None
    cone: float | None
    has_unit: bool


class Log:
    """The scans of a log, from `read_log`. Iterating reads the file afresh, so they are never all held."""

    def __init__(
        self, path: Path, kind: str, read: Callable[[], Iterable[Scan]], notes: Notes, sensor: _Stated
    ) -> None:
        self.path, self.kind, self._read, self._sensor = path, kind, read, sensor
        self._scans, self.rays, wild, survey = 0, 0, [], Survey()
        for scan, is_wild in _judged(read()):
            if is_wild:
                wild.append(scan.where)
                continue
            self._scans += 1
            self.rays += len(scan.ranges)
            survey.add(scan)
        if not self._scans:
            raise InputError(f"{path}: this {kind} has no scans")
        # A transcript names what each ray met.
        self._codes = (survey if sensor.range_max is None and kind != TRANSCRIPT else Survey()).codes()
        self.doubt = "" if sensor.has_unit else _doubt(survey.median())
        """Why the ranges may not be in metres."""
        wild_note = f"Left out {len(wild):,} with a wild pose, first {wild[0]}." if wild else ""
        self.notes = [*notes, *filter(None, [wild_note, self._codes.describe(), self.doubt])]
        """What was left out or assumed, in words."""

    def __len__(self) -> int:
        return self._scans

    def __iter__(self) -> Iterator[Scan]:
        for number, (scan, is_wild) in enumerate(_judged(self._read())):
            if self._sensor.range_max is not None:
                scan.range_max = np.minimum(scan.range_max, self._sensor.range_max)
            if self._sensor.cone is not None:
                scan.cone = self._sensor.cone
            if not math.isfinite(scan.time):
                scan.time = float(number)
            if not is_wild:
                yield self._codes.clean(scan)

    def __repr__(self) -> str:
        return f"<Log: {len(self):,} scans in the {self.kind} {self.path}>"


def read_log(
    path: Table,
    *,
    range_max: float | None = None,
    topic: str | None = None,
    frame: str | None = None,
    stationary: bool = False,
    unit: str | None = None,
    cone: float | None = None,
) -> Log:
    """Open a CARMEN log, a ROS 1 or ROS 2 bag, a table of rays or a Quagent transcript.

    The result is a stream of `Scan`s with a length, whose `notes` say what was left out or assumed.

    Readings of `range_max` metres or more are no returns; without it, the log's own codes are found. In a
    bag, `topic` picks one sensor and `frame` is the frame to map in. A `stationary` sensor needs no poses.
    A table may be a CSV file, a workbook or a DataFrame, and `unit` (m, cm or mm) is for the lengths whose
    unit it does not state. `cone` is the width of each beam, in degrees, as of a sonar.
    """
    if range_max is not None:
        between("range_max", range_max, 1e-6, math.inf)
    if cone is not None:
        cone = math.radians(between("the cone, in degrees,", cone, 0, 180))
    name, notes = Path(name_of(path)), Notes()
    kind = _kind(name) if is_file(path) else TABLE
    if kind != BAG and (topic or frame):
        raise InputError(f"{name}: topic and frame apply only to ROS bags")
    unit = unit and one_of("unit", unit, rays.LENGTHS)
    if kind != TABLE and unit not in (None, "m"):
        raise InputError(f"{name}: a unit applies only to tables of rays")
    read: Callable[[], Iterable[Scan]]
    has_unit = True
    if kind == BAG:
        folder = name.parent if name.suffix.lower() == ".yaml" else name
        read = Bag(folder, notes, topic, frame, stationary).scans
    elif kind == TABLE:
        table = rays.RayTable(path, notes, unit)
        if stationary and table.placed:
            raise InputError(f"{name}: the table has the columns x and y, so --stationary does not apply")
        if not (stationary or table.placed):
            raise NoPoses(
                f"{name}: the table has no poses, for which it needs the columns x and y. "
                "If the sensor stood still, say --stationary"
            )
        read, has_unit = table.scans, table.states_unit
    elif stationary:
        raise InputError(f"{name}: stationary applies only to ROS bags and tables of rays")
    else:
        read = partial(read_carmen if kind == CARMEN else read_transcript, name, notes)
    return Log(name, kind, read, notes, _Stated(range_max, cone, has_unit))


def read_even_without_poses(path: Table, reading: dict[str, Any]) -> tuple[Log, NoPoses | None]:
    """A log that has no poses comes with all its scans at the origin, and with the error that says so."""
    try:
        return read_log(path, **reading), None
    except NoPoses as lack:
        return read_log(path, **{**reading, "stationary": True}), lack


def _doubt(median: float) -> str:
    if median <= LONG_RANGE:
        return ""
    likely, other = ("mm", "cm") if median > 15 * LONG_RANGE else ("cm", "mm")
    return (
        f"Half of the ranges are over {median:,.0f}, which is far for metres: "
        f"say --unit {likely}, or else {other} or m."
    )


def _kind(path: Path) -> str:
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{path}: {'not a regular file' if path.exists() else 'No such file or directory'}")
    if path.is_dir() or path.suffix.lower() in BAG_SUFFIXES or path.name.lower() == "metadata.yaml":
        return BAG
    if (path.with_suffix("") if path.suffix.lower() in OPENERS else path).suffix.lower() in TABLE_SUFFIXES:
        return TABLE
    for _, line in log_lines(path, Notes()):
        if LASER_LINE.match(line):
            return CARMEN
        if (message := protocol.parse(line)) and message.answers("ask", "rays"):
            return TRANSCRIPT
        if rays.is_header(line):
            return TABLE
    deque(read_lines(path), maxlen=0)  # If it is not UTF-8, that is the cause.
    raise InputError(
        f"{path}: found no scans. Expected a CARMEN log with FLASER or ROBOTLASER1 lines, a ROS bag, "
        "a Quagent transcript with replies to `ask rays`, or a table with the columns x,y,angle,range"
    )


def _judged(scans: Iterable[Scan]) -> Iterator[tuple[Scan, bool]]:
    """Each scan, and whether its pose is wild beside the two before it and the two after."""
    window: deque[Scan | None] = deque([None] * 4, maxlen=5)
    for newest in chain(scans, [None] * 2):
        window.append(newest)
        if (scan := window[2]) is not None:
            others = [other for other in window if other and other is not scan and other.robot == scan.robot]
            yield scan, _is_wild(scan, others)


def _is_wild(scan: Scan, others: list[Scan]) -> bool:
    if len(others) < 2:
        return False
    away = min(math.hypot(scan.x - other.x, scan.y - other.y) for other in others)
    if away <= WILD * max(math.hypot(others[0].x - other.x, others[0].y - other.y) for other in others):
        return False
    # A leap within the sensor's sight is a robot that stood still and then moved, and costs little memory.
    sight = float(np.median([other.ranges[other.returned].max(initial=0) for other in others]))
    return away > max(3 * sight, 20)
