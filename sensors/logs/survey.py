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
PILE = 8
"""There, a code has this many readings."""
SHORT_SENSOR, LONG_SENSOR = 5.5, 50.0
"""And it is at least this many metres: usually, and where the log has some other code."""
FAR, VERY_FAR = 20.0, 100.0
"""How long a lone reading must be to count as a code: usually, and where the log has some other one."""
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
        self._has_gaps = False

    def add(self, scan: Scan) -> None:
        ranges = scan.ranges[scan.returned]
        self._has_gaps |= len(ranges) < len(scan.ranges)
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
        moved, kept = self._moved[used] >= 5, self._below_outliers(values, counts)
        for _ in range(3):  # Codes come in layers, such as one for a fault beyond that for no return.
            least = LONG_SENSOR if self._has_gaps or counts[kept:].sum() >= PILE else SHORT_SENSOR
            kept = self._below_pile(values[:kept], counts[:kept], moved[:kept], least)
        real = np.arange(len(used)) < kept
        if real.sum() >= VARIED:
            piles = (counts[real] >= 20 * _usual(counts[real]) + 30) & moved[real]
            real[np.flatnonzero(piles)] = False
        return Codes(values[~real], counts[~real], float(values[real].max(initial=0)))

    def _below_outliers(self, values: np.ndarray, counts: np.ndarray) -> int:
        """How many values are left, without those few that lie far beyond the rest."""
        kept, far = len(values), VERY_FAR if self._has_gaps else FAR
        while kept and not math.isfinite(self._range_max):
            top = int(values.searchsorted(TOP * values[kept - 1]))
            if not top or kept - top > 3 or values[top] <= max(2 * values[top - 1], far):
                break
            far = VERY_FAR if counts[top:kept].sum() >= PILE else far
            kept = top
        return kept

    def _below_pile(self, values: np.ndarray, counts: np.ndarray, moved: np.ndarray, least: float) -> int:
        """How many values are left, without a pile at the top and whatever lies beyond it."""
        if not len(values):
            return 0
        stated = math.isfinite(self._range_max)
        at_limit = values >= (TOP * self._range_max if stated else least)
        if len(values) < VARIED:
            piles = (counts >= PILE) & at_limit
        else:  # A laser that stands still piles up its farthest wall.
            piles = (counts >= 6 * _usual(counts) + 2) & (moved | at_limit | (not stated))
        piles &= values >= TOP * values[-1]
        return int(piles.argmax()) if piles.any() else len(values)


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
