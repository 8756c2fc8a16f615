"""Finding the value by which a log says "no return", from the ranges alone.

Real ranges vary with pose and angle, so each value is about as common as those beside it. A code stands
out in one of two ways: it piles up, or it lies far beyond everything else.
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
VARIED = 12
"""With fewer distinct values than this, as in a log typed by hand, piles alone prove nothing."""
SHORT_SENSOR = 5.5
"""There, a pile must also be this long, in metres."""
FAR = 20.0
"""A lone reading must be at least this long to count as wild."""
NEIGHBOURS = 12
TOP = 0.95
"""A pile within this share of the longest reading is the top of the sensor's range."""


def _bins(ranges: np.ndarray) -> np.ndarray:
    """Bins a ten-thousandth wide, which tell centimetres apart up to 100 m."""
    return (np.log(np.clip(ranges, SHORTEST, LONGEST) / SHORTEST) * _BINS_PER_E).astype(np.int64)


class Survey:
    """A histogram of the returns of a log, of fixed size."""

    def __init__(self) -> None:
        self._counts = np.zeros(_BINS, np.int64)
        self._moved = np.zeros(_BINS, np.int64)
        """In how many scans each value came up, not counting those taken where the last one was."""
        self._values = np.zeros(_BINS)
        self._position: tuple[float, float] | None = None
        self._range_max = 0.0

    def add(self, scan: Scan) -> None:
        ranges = scan.ranges[scan.returned]
        bins = _bins(ranges)
        np.add.at(self._counts, bins, 1)
        self._values[bins] = ranges
        if self._position is None or math.dist(self._position, (scan.x, scan.y)) > 0.05:
            self._moved[bins] += 1
            self._position = scan.x, scan.y
        self._range_max = max(self._range_max, np.max(scan.range_max, initial=0))

    def codes(self) -> Codes:
        used = np.flatnonzero(self._counts)
        values, counts = self._values[used], self._counts[used]
        real = np.ones(len(used), bool)
        # Codes can come in layers: a wild reading, beyond the code for a fault, beyond that for no return.
        for _ in range(4):
            kept = int(real.sum())
            real[self._ceiling(values[:kept], counts[:kept]) :] = False
        if real.sum() >= VARIED:
            piles = (counts[real] >= 20 * _usual(counts[real]) + 30) & (self._moved[used[real]] >= 5)
            real[np.flatnonzero(piles)] = False
        return Codes(values[~real], counts[~real], float(values[real].max(initial=0)))

    def _ceiling(self, values: np.ndarray, counts: np.ndarray) -> int:
        """The index of the least value that belongs to a code at the top; past the end if there is none."""
        if not len(values):
            return 0
        top = int(values.searchsorted(TOP * values[-1]))
        stated = math.isfinite(self._range_max)
        below = values[top - 1] if top else math.inf
        if not stated and values[top] > max(2 * below, FAR) and len(values) - top <= 3:
            return top
        if len(values) >= VARIED:
            piles = counts[top:] >= 6 * _usual(counts)[top:] + 2
        else:
            plausible = TOP * self._range_max if stated else SHORT_SENSOR
            piles = (counts[top:] >= 8) & (values[top:] >= plausible)
        return top + int(piles.argmax()) if piles.any() else len(values)


def _usual(counts: np.ndarray) -> np.ndarray:
    """For each value, a high count among those beside it, since rounding makes some far commoner."""
    beside = sliding_window_view(np.pad(counts, NEIGHBOURS, mode="reflect"), 2 * NEIGHBOURS + 1)
    return np.sort(beside, axis=1)[:, -6]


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
