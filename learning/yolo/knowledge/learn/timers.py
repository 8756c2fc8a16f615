"""Finding what happens to the avatar or the score at fixed intervals."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from learning.yolo.knowledge.observe.evidence import Timing

CANDIDATES = 5
LEAST_TICKS, LEAST_SHARE, CONTRAST = 3, 0.3, 3
"""A timer has gone off at this many different ticks and on this share of those due, and that is this many
times the share of other ticks with the same result."""


class Timer(NamedTuple):
    period: int
    phase: int

    def is_due(self, tick: int) -> bool:
        return tick % self.period == self.phase

    def covers(self, timing: Timing) -> bool:
        return self.is_due(timing.first) and timing.period % self.period == 0

    def steps(self, ticks: Counter[int]) -> int:
        return sum(count for tick, count in ticks.items() if tick % self.period == self.phase)


def find_timer(timings: Counter[Timing], ticks: Counter[int]) -> Timer | None:
    """From the times that one result came. `ticks` counts the steps taken from each tick."""
    firsts = sorted({timing.first for timing in timings})
    gaps: Iterable[tuple[int, int]] = [
        *timings,
        *((first, later - first) for first, later in pairwise(firsts)),
    ]
    proposed = Counter(Timer(period, first % period) for first, period in gaps if period > 1)
    # Where other causes have the same result, a timer may show only in every second or third of its turns.
    candidates = dict.fromkeys(
        Timer(period // parts, phase % (period // parts))
        for (period, phase), _ in proposed.most_common(CANDIDATES)
        for parts in (1, 2, 3)
        if period % parts == 0 and period > parts
    )
    best, most = None, 0.0
    for timer in candidates:
        covered = {timing: count for timing, count in timings.items() if timer.covers(timing)}
        if (hits := sum(covered.values())) <= max(most, LEAST_TICKS - 1):
            continue
        due = max(timer.steps(ticks), 1)
        different = len({tick for first, period in covered for tick in (first, first + period)})
        recurs = max(different, any(period for _, period in covered) * hits) >= LEAST_TICKS
        others = (timings.total() - hits) / max(ticks.total() - due, 1)
        if recurs and hits / due >= max(LEAST_SHARE, CONTRAST * others) and hits**2 / due > most:
            best, most = timer, hits**2 / due
    return best
