"""Sharing the results of a step among its possible causes.

A step may hold several collisions and shows only their joint result. Both methods here look for the few
causes that explain the most.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping
from typing import TypeVar

Cause = TypeVar("Cause", bound=Hashable)


def blame(
    cases: Mapping[tuple[Cause, ...], int], spared: Callable[[Cause], float]
) -> dict[tuple[Cause, ...], Cause]:
    """Name one cause for each set of suspects.

    `cases` counts the times that a result came with each set, and `spared` the times that a suspect was
    there without it. The suspect that explains most, and most reliably, takes its cases; and so on.

    >>> blame({("floor", "fire"): 9, ("floor", "pit"): 2}, {"floor": 500, "fire": 0, "pit": 0}.get)
    {('floor', 'fire'): 'fire', ('floor', 'pit'): 'pit'}
    """
    open_cases: dict[Cause, list[tuple[Cause, ...]]] = defaultdict(list)
    explains: Counter[Cause] = Counter()
    for suspects, count in cases.items():
        for suspect in suspects:
            open_cases[suspect].append(suspects)
            explains[suspect] += count
    doubt = {suspect: spared(suspect) + 1 for suspect in explains}
    blamed: dict[tuple[Cause, ...], Cause] = {}
    while explains := +explains:
        culprit = max(explains, key=lambda one: explains[one] ** 3 / (explains[one] + doubt[one]) ** 2)
        for suspects in open_cases[culprit]:
            if suspects not in blamed:
                blamed[suspects] = culprit
                explains.subtract(dict.fromkeys(suspects, cases[suspects]))
    return blamed


def share_points(cases: Mapping[tuple[tuple[Cause, ...], float], int]) -> dict[Cause, float]:
    """Give causes values that add up to the score of as many steps as possible. Ties go to the first.

    >>> share_points({(("gem",), 2): 5, (("gem", "dirt"), 2): 3, (("gem", "rock"), 1): 2, (("dirt",), 0): 9})
    {'gem': 2.0, 'rock': -1.0}
    """
    rows = [(Counter(causes), count) for (causes, _), count in cases.items()]
    left = [score for _, score in cases]
    values: dict[Cause, float] = {}
    while True:
        mended: Counter[tuple[Cause, float]] = Counter()
        spoiled: Counter[Cause] = Counter()
        for (causes, count), rest in zip(rows, left, strict=True):
            for cause, times in causes.items():
                if rest:
                    mended[cause, round(rest / times, 6)] += count
                else:
                    spoiled[cause] += count
        gains = {
            change: count - spoiled[change[0]] for change, count in mended.items() if change[0] not in values
        }
        if max(gains.values(), default=0) <= 0:
            return values
        cause, value = max(gains, key=gains.__getitem__)
        values[cause] = value
        left = [round(rest - value * causes[cause], 5) for (causes, _), rest in zip(rows, left, strict=True)]
