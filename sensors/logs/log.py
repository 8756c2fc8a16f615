"""`read_log`: any log, as a stream of scans."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from battlebayes.support.errors import InputError, between
from battlebayes.support.files import PathLike
from sensors.logs.carmen import LASER_LINE, read_carmen
from sensors.logs.lines import OPENERS, numbered_lines
from sensors.logs.rays import is_header, read_rays
from sensors.logs.survey import Survey
from sensors.logs.transcript import read_transcript
from sensors.quagent import protocol
from sensors.scan import Scan

BAG_SUFFIXES = (".bag", ".db3", ".mcap")
WILD = 20
"""A pose is wild if it lies this many times farther from those around it than they lie from each other."""


class Log:
    """Scans that are read afresh from the file each time they are wanted, and never held together.

    Making a Log reads the file once, to check it, count it and find its codes for "no return".
    """

    def __init__(
        self,
        path: Path,
        kind: str,
        read: Callable[[], Iterable[Scan]],
        notes: list[str],
        range_max: float | None,
    ) -> None:
        self.path, self.kind, self._read, self._range_max = path, kind, read, range_max
        self._scans, self.rays, wild, survey = 0, 0, [], Survey()
        for scan, is_wild in _judged(read()):
            if is_wild:
                wild.append(scan.where)
                continue
            self._scans += 1
            self.rays += len(scan.ranges)
            if range_max is None and kind != "Quagent transcript":  # A transcript names what each ray met.
                survey.add(scan)
        if not self._scans:
            raise InputError(f"{path}: this {kind} has no scans")
        self._codes = survey.codes()
        self.notes = list(notes)
        """What was left out or assumed, in words."""
        if wild:
            self.notes.append(f"Left out {len(wild):,} with a wild pose, first {wild[0]}.")
        if self._codes.readings:
            shown = ", ".join(f"{value:g}" for value in self._codes.values[:3])
            more = " and others" * (len(self._codes.values) > 3)
            self.notes.append(
                f"Took {self._codes.readings:,} readings of {shown}{more} to mean no return; "
                "--range-max sets the limit instead."
            )

    def __len__(self) -> int:
        return self._scans

    def __iter__(self) -> Iterator[Scan]:
        for scan, is_wild in _judged(self._read()):
            if self._range_max is not None:
                scan.range_max = np.minimum(scan.range_max, self._range_max)
            if not is_wild:
                yield self._codes.clean(scan)

    def __repr__(self) -> str:
        return f"<Log: {len(self):,} scans in the {self.kind} {self.path}>"


def read_log(
    path: PathLike,
    *,
    range_max: float | None = None,
    topic: str | None = None,
    frame: str | None = None,
    stationary: bool = False,
) -> Log:
    """Open a CARMEN log, a ROS 1 or ROS 2 bag, a CSV file of rays or a Quagent transcript.

    Readings of `range_max` or more are no returns; without it, the log's own codes are found. In a bag,
    `topic` picks one laser, `frame` is the frame to map in, and a `stationary` laser needs no poses.
    """
    path = Path(path)
    if range_max is not None:
        between("range_max", range_max, 1e-6, math.inf)
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{path}: {'not a regular file' if path.exists() else 'No such file or directory'}")
    if path.is_dir() or path.suffix.lower() in BAG_SUFFIXES or path.name == "metadata.yaml":
        from sensors.logs.bags import Bag

        bag = Bag(path.parent if path.name == "metadata.yaml" else path, topic, frame, stationary)
        return Log(path, "ROS bag", bag.scans, bag.notes, range_max)
    if topic or frame or stationary:
        raise InputError(f"{path}: topic, frame and stationary apply only to ROS bags")
    notes: list[str] = []
    if path.suffix.lower() not in (".csv", ".tsv"):
        for _, line in numbered_lines(path):
            if LASER_LINE.match(line):
                return Log(path, "CARMEN log", partial(read_carmen, path), notes, range_max)
            if (message := protocol.parse(line)) and message.answers("ask", "rays"):
                return Log(
                    path, "Quagent transcript", partial(read_transcript, path, notes), notes, range_max
                )
            if is_header(line):
                break
        else:
            raise InputError(
                f"{path}: found no scans. Expected a CARMEN log with FLASER or ROBOTLASER1 lines, a ROS bag, "
                "a Quagent transcript with replies to `ask rays`, or a table with the columns x,y,angle,range"
            )
    if path.suffix.lower() in OPENERS:
        raise InputError(f"{path}: a table of rays cannot be compressed; unpack it first")
    return Log(path, "table of rays", partial(read_rays, path), notes, range_max)


def _judged(scans: Iterable[Scan]) -> Iterator[tuple[Scan, bool]]:
    """Each scan, and whether its pose is wild beside the two before it and the two after."""
    window: deque[Scan | None] = deque([None] * 4, maxlen=5)
    for newest in chain(scans, [None] * 2):
        window.append(newest)
        if (scan := window[2]) is not None:
            yield scan, _is_wild(scan, [other for other in window if other is not None and other is not scan])


def _is_wild(scan: Scan, others: list[Scan]) -> bool:
    if len(others) < 2:
        return False
    away = min(math.hypot(scan.x - other.x, scan.y - other.y) for other in others)
    if away <= WILD * max(math.hypot(others[0].x - other.x, others[0].y - other.y) for other in others):
        return False
    # A leap within the sensor's sight is a robot that stood still and then moved, and costs little memory.
    sight = float(np.median([other.ranges[other.returned].max(initial=0) for other in others]))
    return away > max(3 * sight, 20)
