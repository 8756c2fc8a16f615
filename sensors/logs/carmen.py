"""CARMEN logs. Each laser line carries the laser's own pose, so no other line is needed."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np

from battlebayes.support.errors import InputError, located
from sensors.logs.lines import numbered_lines
from sensors.scan import Scan

LASER_LINE = re.compile(r"\s*(FLASER|ROBOTLASER[12])\b", re.IGNORECASE)
SICK_CODES = (81.825, 81.915)
"""A SICK laser reports its faults, no return among them, as ranges of 8,183 to 8,191 cm."""


def read_carmen(path: Path) -> Iterator[Scan]:
    pending: Scan | None = None
    pending_kind = ""
    for number, line in numbered_lines(path):
        if not LASER_LINE.match(line):
            continue
        where, (kind, *fields) = f"{path}, line {number}", line.split()
        kind = kind.upper()
        with located(where):
            pose, angles, ranges, range_max = (_flaser if kind == "FLASER" else _robotlaser)(fields)
        ranges[(ranges > SICK_CODES[0]) & (ranges < SICK_CODES[1])] = math.nan
        scan = Scan(*pose, angles, ranges, range_max, where)
        # Some loggers write each scan in both forms, and ROBOTLASER1 says more.
        if pending and kind != pending_kind and _same(pending, scan):
            yield pending if kind == "FLASER" else scan
            pending = None
            continue
        if pending:
            yield pending
        pending, pending_kind = scan, kind
    if pending:
        yield pending


def _same(first: Scan, second: Scan) -> bool:
    same_pose = np.allclose((first.x, first.y, first.yaw), (second.x, second.y, second.yaw), 0, 0.005)
    same_size = first.ranges.shape == second.ranges.shape
    return same_pose and same_size and np.allclose(first.ranges, second.ranges, 0, 0.011, equal_nan=True)


_Parsed = tuple[tuple[float, float, float], np.ndarray, np.ndarray, float]


def _flaser(fields: list[str]) -> _Parsed:
    beams = _count(fields, 0, "ranges")
    _check_length(fields, 1 + beams, tails=(9, 6))
    values = _numbers(fields[1 : 1 + beams + 6])
    # 181 beams span the half circle. 180 have the same step, and lack the last.
    step = math.pi / (beams if beams % 180 == 0 else beams - 1) if beams > 1 else 0.0
    x, y, yaw = values[beams : beams + 3].tolist()
    return (x, y, yaw), _fan(-math.pi / 2, step, beams), values[:beams], math.inf


def _robotlaser(fields: list[str]) -> _Parsed:
    beams = _count(fields, 7, "ranges")
    tail = 9 + beams + _count(fields, 8 + beams, "remissions")
    _check_length(fields, tail, tails=(14, 13, 11))
    start, _, step, range_max = _numbers(fields[1:5]).tolist()
    if not abs(start) + abs(step) < 100:
        raise InputError("the start angle and the step must be in radians")
    x, y, yaw = _numbers(fields[tail : tail + 6]).tolist()[:3]
    ranges = _numbers(fields[8 : 8 + beams])
    return (x, y, yaw), _fan(start, step, beams), ranges, range_max if range_max > 0 else math.inf


@lru_cache(maxsize=16)
def _fan(start: float, step: float, beams: int) -> np.ndarray:
    angles = start + step * np.arange(beams)
    angles.flags.writeable = False
    return angles


def _count(fields: list[str], position: int, what: str) -> int:
    if position >= len(fields):
        raise InputError(f"the line ends before its number of {what}")
    if not re.fullmatch("[0-9]{1,7}", fields[position]):
        raise InputError(f"expected the number of {what}, not {fields[position][:40]!r}")
    return int(fields[position])


def _check_length(fields: list[str], head: int, tails: tuple[int, ...]) -> None:
    """A wrong count would shift a range into the pose's place. Older loggers write shorter tails."""
    if len(fields) - head not in tails:
        problem = "is cut short" if len(fields) < head + tails[0] else "is too long"
        raise InputError(
            f"the line {problem}: it has {len(fields)} values, and should have {head + tails[0]}"
        )


def _numbers(fields: list[str]) -> np.ndarray:
    try:
        return np.array(fields, dtype=float)
    except ValueError as error:
        raise InputError(str(error)[:100]) from None
