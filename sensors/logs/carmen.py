"""CARMEN logs. Each laser line carries the laser's own pose, and PARAM lines may give its geometry."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

from battlebayes.support.errors import InputError, located
from sensors.logs.notes import Notes, log_lines
from sensors.scan import Scan

LASER_LINE = re.compile(r"\s*([FR]LASER|ROBOTLASER[12])\b", re.IGNORECASE)
_KNOWN_LINE = re.compile(r"\s*([FR]LASER|ROBOTLASER[12]|PARAM)\b", re.IGNORECASE)
SIDES = {"FLASER": "front", "ROBOTLASER1": "front", "RLASER": "rear", "ROBOTLASER2": "rear"}
_NUMBERED = {"front": "laser1", "rear": "laser2"}
SICK_CODES = (81.825, 81.915)
"""A SICK laser reports its faults, no return among them, as ranges of 8,183 to 8,191 cm."""
USUAL_STEPS = {180: 1, 181: 1, 360: 0.5, 361: 0.5, 400: 0.25, 401: 0.25, 540: 0.5, 541: 0.5}
USUAL_STEPS |= dict.fromkeys([682, 683, 769], 360 / 1024)
"""Degrees between beams, by their number, as CARMEN's readlog.c and GMapping assume them."""


def read_carmen(path: Path, notes: Notes) -> Iterator[Scan]:
    pending: Scan | None = None
    pending_kind = ""
    for kind, scan in _laser_lines(path, notes):
        # Some loggers write each scan in both forms, and ROBOTLASER says more.
        if pending and kind != pending_kind and _same(pending, scan):
            yield scan if kind.startswith("ROBOT") else pending
            pending = None
            continue
        if pending:
            yield pending
        pending, pending_kind = scan, kind
    if pending:
        yield pending


def _laser_lines(path: Path, notes: Notes) -> Iterator[tuple[str, Scan]]:
    parameters: dict[str, float] = {}
    front: Scan | None = None
    lines, found = log_lines(path, notes), False
    for number, line in lines:
        if not (known := _KNOWN_LINE.match(line)):
            continue
        where, kind, fields = f"{path}, line {number}", known[1].upper(), line.split()[1:]
        if kind == "PARAM":
            with suppress(IndexError, ValueError):  # Devices and switches are not numbers.
                parameters[fields[0].lower()] = float(fields[1])
            continue
        try:
            with located(where):
                newer = kind.startswith("ROBOT")
                pose, beams, time = _robotlaser(fields) if newer else _laser(fields, SIDES[kind], parameters)
        except InputError:
            if not found or any(rest.strip() for _, rest in lines):
                raise
            notes.add(f"Left out the last line, which is cut short: {where}.")
            return
        scan = Scan(*pose, *beams, where, time, sensor=SIDES[kind])
        scan.ranges[(scan.ranges > SICK_CODES[0]) & (scan.ranges < SICK_CODES[1])] = math.nan
        if scan.sensor == "front":
            front = scan
        elif kind == "RLASER" and front and math.cos(scan.yaw - front.yaw) > 0.5:
            scan.yaw += math.pi  # The logger gave the rear laser the robot's heading.
        found = True
        yield kind, scan


def _same(first: Scan, second: Scan) -> bool:
    same_pose = np.allclose((first.x, first.y, first.yaw), (second.x, second.y, second.yaw), 0, 0.005)
    same_size = first.ranges.shape == second.ranges.shape
    return same_pose and same_size and np.allclose(first.ranges, second.ranges, 0, 0.011, equal_nan=True)


_Parsed = tuple[tuple[float, float, float], tuple[np.ndarray, np.ndarray, float], float]
"""The pose; the angles, the ranges and their limit; and the time."""


def _laser(fields: list[str], side: str, parameters: dict[str, float]) -> _Parsed:
    beams = _count(fields, 0, "ranges")
    _check_length(fields, 1 + beams, tails=(9, 6))
    values = _numbers(fields[1 : 1 + beams + 6])
    x, y, yaw = values[beams : beams + 3].tolist()
    ranges = values[:beams]
    if (limit := parameters.get(f"robot_{side}_laser_max", 0)) > 0:
        ranges[ranges >= limit] = math.nan
    fov, step = (
        parameters.get(f"laser_{side}_laser_{name}") or parameters.get(f"laser_{_NUMBERED[side]}_{name}", 0.0)
        for name in ("fov", "resolution")
    )
    return (x, y, yaw), (_centred_fan(beams, fov, step), ranges, math.inf), _time(fields[1 + beams + 6 :])


@lru_cache(maxsize=16)
def _centred_fan(beams: int, fov: float, step: float) -> np.ndarray:
    """The step is in degrees, and the field of view in either unit. Each is zero where not stated."""
    if beams < 2:
        return _fan(-math.pi / 2, 0.0, beams)
    fov = math.degrees(fov) if fov < math.tau + 0.01 else fov
    has_fov, has_step = 0 < fov < 361, 0 < step * (beams - 1) < 361
    if has_fov and not (has_step and abs(fov / step - beams) < 2):
        step = fov / (beams if beams % 10 == 0 else beams - 1)
    elif not has_step:
        step = USUAL_STEPS.get(beams, 180 / (beams if beams % 180 == 0 else beams - 1))
    # 180 beams are the 181 of a half circle, without the last.
    lacks_last = beams % 2 == 0 and round(step * beams, 2) % 10 == 0
    return _fan(-math.radians(step) * (beams - 1 + lacks_last) / 2, math.radians(step), beams)


def _robotlaser(fields: list[str]) -> _Parsed:
    beams = _count(fields, 7, "ranges")
    tail = 9 + beams + _count(fields, 8 + beams, "remissions")
    _check_length(fields, tail, tails=(14, 13, 11))
    start, _, step, range_max = _numbers(fields[1:5]).tolist()
    if not abs(start) + abs(step) < 100:
        raise InputError("the start angle and the step must be in radians")
    x, y, yaw = _numbers(fields[tail : tail + 6]).tolist()[:3]
    readings = (
        _fan(start, step, beams),
        _numbers(fields[8 : 8 + beams]),
        range_max if range_max > 0 else math.inf,
    )
    return (x, y, yaw), readings, _time(fields[tail + 6 :])


def _time(tail: list[str]) -> float:
    """A line ends with the scan's time, the host's name and the logger's time, or lacks all three."""
    with suppress(IndexError, ValueError):
        if not re.fullmatch(r"-?\d*\.?\d*", tail[-2]):
            return float(tail[-3])
    return math.nan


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
