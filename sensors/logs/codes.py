"""Finding the value by which a log says "no return", from the ranges alone.

A value is such a code when it repeats more than walls can explain. Walls make each value about as common
as those beside it. A flat wall repeats one exactly only while the sensor stands before it or slides along
it, and only across the narrow arc in which its range rounds to the same. Wherever a few such walls could
explain the readings, they stay walls, since that is the safe error.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sensors.scan import Scan

SHORTEST, LONGEST = 1e-4, 1e7
_BINS_PER_E = 10_000
_BINS = math.ceil(math.log(LONGEST / SHORTEST) * _BINS_PER_E) + 1
_BATCH = 32
MOST_WALLS = 8
"""From the middle of a square room, walls give one range in this many directions."""
COARSEST = 0.1
"""In metres, the coarsest step to which a sensor rounds its ranges."""
NEIGHBOURS = 12
"""A value is compared with this many to either side."""
PILE_AT_LIMIT, PILE_WITHIN = 6, 30
"""How many times commoner than its neighbours a code is. One is expected at the limit, and not below."""
AT_LIMIT = 0.95
"""The share of the longest reading from which a value may be the sensor's limit."""
SHORT_SENSOR = 5.5
"""In metres. A log of a few values, as typed by hand, has no limit below this."""
MOVED, ASIDE = 0.05, 0.1
"""In metres: the least move of the sensor, and the least distance from its path to a wall beside it."""
WILD = 50.0
"""In metres. A value is wild if it lies beyond this, and twice as far as the rest."""


def _bins(ranges: np.ndarray) -> np.ndarray:
    """Bins a ten-thousandth wide, which tell centimetres apart up to 100 m."""
    return (np.log(np.clip(ranges, SHORTEST, LONGEST) / SHORTEST) * _BINS_PER_E).astype(np.int64)


class Survey:
    """A histogram of the returns of a log, of fixed size."""

    def __init__(self) -> None:
        self._counts = np.zeros(_BINS, np.int64)
        self._values = np.zeros(_BINS)
        self._directions = np.zeros((_BINS, 360 // 8), np.uint8)
        """A bit for each whole degree in which the value was read."""
        self._ahead = np.zeros(_BINS, np.int64)
        """How often a beam kept the value while the sensor moved along that beam."""
        self._last: dict[str, Scan] = {}
        self._waiting: list[tuple[np.ndarray, np.ndarray]] = []
        self._waiting_ahead: list[np.ndarray] = []

    def add(self, scan: Scan) -> None:
        returned, last = scan.returned, self._last.get(scan.sensor)
        ranges, headings = scan.ranges[returned], scan.yaw % math.tau + scan.angles[returned]
        if last is not None and last.ranges.shape == scan.ranges.shape:
            kept, across, up = ranges == last.ranges[returned], scan.x - last.x, scan.y - last.y
            if math.hypot(across, up) > MOVED:
                same = ranges[kept]
                self._waiting_ahead.append(
                    same[same * np.abs(np.sin(headings[kept] - math.atan2(up, across))) < ASIDE]
                )
            elif not (across or up) and scan.yaw == last.yaw and kept.all():  # A copy is no new evidence.
                return
            else:
                scan = last
        self._last[scan.sensor] = scan
        self._waiting.append((ranges, headings))
        if len(self._waiting) >= _BATCH:
            self._count()

    def _count(self) -> None:
        if self._waiting:
            ranges, headings = map(np.concatenate, zip(*self._waiting, strict=True))
            bins, degrees = _bins(ranges), np.rint(np.degrees(headings)).astype(np.int64) % 360
            self._values[bins] = ranges
            np.add.at(self._counts, bins, 1)
            bits = (128 >> degrees % 8).astype(np.uint8)
            np.bitwise_or.at(self._directions.ravel(), bins * (360 // 8) + degrees // 8, bits)
            np.add.at(self._ahead, _bins(np.concatenate([[], *self._waiting_ahead])), 1)
            self._waiting, self._waiting_ahead = [], []

    def median(self) -> float:
        self._count()
        below = self._counts.cumsum()
        return float(self._values[below.searchsorted(below[-1] / 2)])

    def codes(self) -> Codes:
        self._count()
        used = np.flatnonzero(self._counts)
        values, counts, ahead = self._values[used], self._counts[used], self._ahead[used]
        step = np.diff(values).min(initial=COARSEST)

        def is_code(index: int) -> bool:
            directions = np.flatnonzero(np.unpackbits(self._directions[used[index]]))
            return _walls_needed(directions, values[index], step) + ahead[index] > MOST_WALLS

        kept = len(used)
        while kept > 1:  # Codes come in layers, such as one for a fault beyond that for no return.
            top = int(values.searchsorted(AT_LIMIT * values[kept - 1]))
            if top and kept - top <= 3 and values[top] >= max(2 * values[top - 1], WILD):
                kept = top
                continue
            piles = counts[:kept] > PILE_AT_LIMIT * _usual(counts[:kept])
            if kept < NEIGHBOURS:
                piles &= (values[:kept] >= SHORT_SENSOR) | (ahead[:kept] > MOST_WALLS)
            piles[: max(top, 1)] = False
            if (limit := next(filter(is_code, np.flatnonzero(piles).tolist()), None)) is None:
                break
            kept = limit
        real = np.arange(len(used)) < kept
        if kept >= NEIGHBOURS:
            for index in np.flatnonzero(counts[:kept] > PILE_WITHIN * _usual(counts[:kept])).tolist():
                real[index] = not is_code(index)
        return Codes(values[~real], counts[~real], float(values[real].max(initial=0)))


def _walls_needed(directions: np.ndarray, value: float, step: float) -> float:
    """How many flat walls give a range that rounds to `value` in these whole degrees. Infinite for an arc."""
    width = 2 * math.degrees(math.acos(value / (value + step))) + 1
    directions = np.roll(directions, -np.diff(directions, prepend=directions[-1] - 360).argmax())
    directions = (directions - directions[0]) % 360
    runs = np.split(directions, np.flatnonzero(np.diff(directions) > 1) + 1)
    if max(map(len, runs)) > max(width + 1, MOST_WALLS):
        return math.inf
    walls = 0
    while len(directions):
        walls, directions = walls + 1, directions[directions > directions[0] + width]
    return walls


def _usual(counts: np.ndarray) -> np.ndarray:
    """For each value, a high count among those beside it, since rounding makes some far commoner."""
    padded = np.pad(counts, NEIGHBOURS, mode="reflect" if len(counts) >= NEIGHBOURS else "constant")
    return np.maximum(np.sort(sliding_window_view(padded, 2 * NEIGHBOURS + 1), axis=1)[:, -6], 1)


class Codes:
    """The readings of a log that are no real ranges."""

    def __init__(self, values: np.ndarray, counts: np.ndarray, longest: float) -> None:
        self.values: list[float] = values[np.argsort(-counts, kind="stable")].tolist()
        """The commonest first."""
        self.longest = longest
        """The longest real return."""
        self._is_code = np.zeros(_BINS, bool)
        self._is_code[_bins(values)] = True

    def describe(self) -> str:
        shown = ", ".join(f"{value:g}" for value in self.values[:3]) + " and others" * (len(self.values) > 3)
        return (
            shown and f"Took the readings of {shown} to mean no return; --range-max sets the limit instead."
        )

    def clean(self, scan: Scan) -> Scan:
        """A code says nothing: the beam may have met glass or black cloth as well as open space."""
        if self.values:
            returned = np.flatnonzero(scan.returned)
            scan.ranges[returned[self._is_code[_bins(scan.ranges[returned])]]] = math.nan
        if self.longest:  # Where the log states no limit, +inf clears as far as the sensor is known to see.
            scan.range_max = np.where(np.isinf(scan.range_max), 1.001 * self.longest, scan.range_max)[()]
        return scan
