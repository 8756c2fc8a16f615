"""Finding the value by which a log says "no return", from the ranges alone.

Real ranges vary with pose and angle, so each value is about as common as those beside it. A code stands
out: it piles up, lies far beyond everything else, or is the longest and a round number. But an exact sensor
that moves along a wall piles up real ranges too, so each reading is also compared with the one before it.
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
MOVED, ASIDE = 0.05, 0.1
"""In metres: the least move of the sensor, and the least distance from its path to a wall beside it."""
DENSE = math.radians(3)
"""Beams this close together mostly meet the same wall."""
MOSTLY = 0.75


def _bins(ranges: np.ndarray) -> np.ndarray:
    """Bins a ten-thousandth wide, which tell centimetres apart up to 100 m."""
    return (np.log(np.clip(ranges, SHORTEST, LONGEST) / SHORTEST) * _BINS_PER_E).astype(np.int64)


def _behaviour(before: Scan, scan: Scan) -> np.ndarray:
    """For each beam of a sensor that has moved without turning, whether it did each of three things.

    It ended where it did before, as only a real range can. It kept its length as if sliding along a wall.
    It kept its length straight ahead or behind, as only a code can.
    """
    headings, ranges = scan.yaw + scan.angles, np.where(scan.returned, scan.ranges, np.nan)
    move = complex(scan.x - before.x, scan.y - before.y) * np.exp(-1j * headings)
    anchored = np.abs(move + ranges - before.ranges) < MOVED / 2
    kept, aside = ranges == before.ranges, ranges * np.abs(move.imag / move) >= ASIDE
    sliding = kept & aside
    if len(ranges) > 1 and abs(headings[1] - headings[0]) < DENSE:  # Codes come in arcs, or stick out.
        steps = np.abs(np.diff(ranges, prepend=ranges[1], append=ranges[-2]))
        sliding &= (np.minimum(steps[1:], steps[:-1]) > 0) & (np.maximum(steps[1:], steps[:-1]) < ranges / 4)
    return np.array([anchored, sliding, kept & ~aside])


def _same_beams(first: Scan, second: Scan) -> bool:
    """Whether the beams have turned by no more than a small part of the angle between them."""
    if not 0 < len(first.angles) == len(second.angles):
        return False
    turns = (first.yaw + first.angles[end] - second.yaw - second.angles[end] for end in (0, -1))
    return all(abs(turn) < 0.1 * math.tau / len(first.angles) for turn in turns)


def _is_round(values: np.ndarray) -> np.ndarray:
    """Whole metres, or a counter of millimetres with all its bits set."""
    millimetres = np.round(np.minimum(values, LONGEST) * 1000).astype(np.int64)
    return (millimetres % 1000 == 0) | (millimetres & (millimetres + 1) == 0)


class Survey:
    """A histogram of the returns of a log, of fixed size."""

    def __init__(self) -> None:
        self._counts = np.zeros(_BINS, np.int64)
        self._moved = np.zeros(_BINS, np.int64)
        """In how many scans each value came up, not counting those taken where the last one was."""
        self._values = np.zeros(_BINS)
        self._still = np.zeros(_BINS, np.int64)
        """The readings of those other scans, and of the first."""
        self._behaviours = np.zeros((3, _BINS), np.int64)
        self._last: Scan | None = None
        self._range_max = 0.0
        self._has_gaps = False

    def add(self, scan: Scan) -> None:
        ranges = scan.ranges[scan.returned]
        self._has_gaps |= len(ranges) < len(scan.ranges)
        bins = _bins(ranges)
        np.add.at(self._counts, bins, 1)
        self._values[bins] = ranges
        last = self._last
        moved = last is not None and math.hypot(scan.x - last.x, scan.y - last.y) > MOVED
        if moved or last is None:
            self._moved[bins] += 1
            self._last = scan
        if not moved:
            np.add.at(self._still, bins, 1)
        elif last and _same_beams(last, scan):
            with np.errstate(all="ignore"):  # A wild pose or range may overflow.
                kinds, beams = _behaviour(last, scan)[:, scan.returned].nonzero()
            np.add.at(self._behaviours, (kinds, bins[beams]), 1)
        self._range_max = max(self._range_max, np.max(scan.range_max, initial=0))

    def codes(self) -> Codes:
        used = np.flatnonzero(self._counts)
        values, counts = self._values[used], self._counts[used]
        moved, kept = self._moved[used] >= 5, self._below_outliers(values, counts)
        anchored, sliding, ahead = self._behaviours[:, used]
        most = MOSTLY * np.maximum(counts - self._still[used], 1)
        proven, likely = (anchored >= most) & (ahead < 2), (anchored + sliding >= most) & (ahead < 2)
        for _ in range(3):  # Codes come in layers, such as one for a fault beyond that for no return.
            least = LONG_SENSOR if self._has_gaps or counts[kept:].sum() >= PILE else SHORT_SENSOR
            kept = self._below_pile(
                values[:kept], counts[:kept], moved[:kept], proven[:kept], ahead[:kept], least
            )
        if VARIED <= kept == len(used) and not math.isfinite(self._range_max) and not proven[-1]:
            rounded = _is_round(values)  # A code that is too rare to pile up.
            kept -= bool(rounded[-1] and rounded.mean() < 0.1 and values[-1] >= least)
        real = np.arange(len(used)) < kept
        if real.sum() >= VARIED:
            piles = (counts[real] >= 20 * _usual(counts[real]) + 30) & moved[real] & ~likely[real]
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

    def _below_pile(
        self,
        values: np.ndarray,
        counts: np.ndarray,
        moved: np.ndarray,
        proven: np.ndarray,
        ahead: np.ndarray,
        least: float,
    ) -> int:
        """How many values are left, without a pile at the top and whatever lies beyond it."""
        if not len(values):
            return 0
        stated = math.isfinite(self._range_max)
        at_limit = values >= (TOP * self._range_max if stated else least)
        if len(values) < VARIED:
            piles = (counts >= PILE) & at_limit
        else:  # A laser that stands still piles up its farthest wall.
            piles = (counts >= 6 * _usual(counts) + 2) & (moved | at_limit | (not stated))
        piles |= (ahead >= PILE) & (values > values[0])
        # Open space beside the path looks like a wall there, so sliding does not spare the longest value.
        piles &= (values >= TOP * values[-1]) & ~proven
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
