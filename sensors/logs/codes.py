"""Finding the value by which a log says "no return", from the ranges alone.

A value is such a code when it repeats more than walls can explain. Walls make each value about as common
as those beside it. They repeat one exactly only in the few directions in which the sensor stands before
them or slides along them. Wherever a wall could explain the readings, they stay a wall.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sensors.scan import Scan

SHORTEST, LONGEST = 1e-4, 1e7
_BINS_PER_E = 10_000
_BINS = math.ceil(math.log(LONGEST / SHORTEST) * _BINS_PER_E) + 1
_BATCH = 32
_DIRECTION_BITS = np.uint64(1) << (np.arange(360, dtype=np.uint64) % 61)
DIRECTIONS = 8
"""From the middle of a square room, walls give one range in this many directions."""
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
        self._directions = np.zeros(_BINS, np.uint64)
        """A bit for each whole degree in which the value was read, modulo a prime that fits."""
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
            np.bitwise_or.at(self._directions, bins, _DIRECTION_BITS[degrees])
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
        unexplained = np.bitwise_count(self._directions[used]) + ahead > DIRECTIONS
        kept = len(used)
        while kept > 1:  # Codes come in layers, such as one for a fault beyond that for no return.
            top = int(values.searchsorted(AT_LIMIT * values[kept - 1]))
            if top and kept - top <= 3 and values[top] >= max(2 * values[top - 1], WILD):
                kept = top
                continue
            piles = unexplained[:kept] & (counts[:kept] > PILE_AT_LIMIT * _usual(counts[:kept]))
            if kept < NEIGHBOURS:
                piles &= (values[:kept] >= SHORT_SENSOR) | (ahead[:kept] > DIRECTIONS)
            piles[: max(top, 1)] = False
            if not piles.any():
                break
            kept = int(piles.argmax())
        real = np.arange(len(used)) < kept
        if kept >= NEIGHBOURS:
            real[:kept] = ~(unexplained[:kept] & (counts[:kept] > PILE_WITHIN * _usual(counts[:kept])))
        return Codes(values[~real], counts[~real], float(values[real].max(initial=0)))


def _usual(counts: np.ndarray) -> np.ndarray:
    """For each value, a high count among those beside it, since rounding makes some far commoner."""
    padded = np.pad(counts, NEIGHBOURS, mode="reflect" if len(counts) >= NEIGHBOURS else "constant")
    return np.maximum(np.sort(sliding_window_view(padded, 2 * NEIGHBOURS + 1), axis=1)[:, -6], 1)


class Codes:
    """The readings of a log that are no real ranges."""

    def __init__(self, values: np.ndarray, counts: np.ndarray, longest: float) -> None:
        self.values: Sequence[float] = values[np.argsort(-counts, kind="stable")].tolist()
        """The commonest first."""
        self.readings = int(counts.sum())
        self.longest = longest
        """The longest real return."""
        self._is_code = np.zeros(_BINS, bool)
        self._is_code[_bins(values)] = True

    def clean(self, scan: Scan) -> Scan:
        """A code says nothing: the beam may have met glass or black cloth as well as open space."""
        if self.readings:
            returned = np.flatnonzero(scan.returned)
            scan.ranges[returned[self._is_code[_bins(scan.ranges[returned])]]] = math.nan
        if self.longest:  # Where the log states no limit, +inf clears as far as the sensor is known to see.
            scan.range_max = np.where(np.isinf(scan.range_max), 1.001 * self.longest, scan.range_max)[()]
        return scan
