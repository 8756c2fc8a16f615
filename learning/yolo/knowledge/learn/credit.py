"""Sharing the results of a step among its possible causes, and weighing the rivals of each.

A step may hold several collisions and shows only their joint result. The model is a noisy OR: each suspect
is a cause with some prior probability; a cause acts every time or by chance; and any one result may be a
misreading of the step.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

from battlebayes.belief import Belief
from battlebayes.belief.rates import log_evidence

Cause = TypeVar("Cause", bound=Hashable)
Groups = Mapping[tuple[Cause, ...], int]
"""The times that a result came with each set of suspects."""

REGULAR = 0.9
"""The prior probability that a cause acts every time."""
SLIPS = 0.01
"""The share of those times in which it seems not to, because the step is misread."""
MISREAD = 0.02
"""The weight of a result's having a cause that cannot be seen, beside the priors of the suspects."""
SHELTERS, MOST_SHELTERS = 0.1, 3
"""The prior probability that one more kind keeps a cause from acting, and the most such kinds."""
Companies = Counter[frozenset[int]]
"""The times that each set of kinds was there."""


def regular_or_by_chance(fired: float, spared: float, slips: float = SLIPS) -> tuple[float, float]:
    """The log weight of each hypothesis about a cause."""
    return (
        math.log(REGULAR) + log_evidence(fired, fired + spared, base=1 - slips, strength=1 / slips),
        math.log(1 - REGULAR) + log_evidence(fired, fired + spared, base=0.5, strength=2),
    )


def log_sum(terms: list[float] | tuple[float, ...]) -> float:
    peak = max(terms)
    return peak + math.log(sum(math.exp(term - peak) for term in terms))


@lru_cache(maxsize=65_536)
def _fit(fired: float, spared: float) -> float:
    return log_sum(regular_or_by_chance(fired, spared))


def presence(groups: Groups[Cause] | Mapping[frozenset[Cause], int]) -> Counter[Cause]:
    """The times that each suspect was there."""
    present: Counter[Cause] = Counter()
    for suspects, count in groups.items():
        for suspect in set(suspects):
            present[suspect] += count
    return present


class Shelter(NamedTuple):
    spared: int
    """The times that a cause failed to act with no sheltering kind there."""
    prior: float


def find_shelter(acted: Companies, spared: Companies) -> Shelter:
    """Excuse a cause's failures by the kinds that were there then, and hardly ever when it acted.

    >>> water, log = 0, 1
    >>> find_shelter(Counter({frozenset([water]): 5}), Counter({frozenset([water, log]): 80}))
    Shelter(spared=0, prior=0.1)
    """
    fired, found, exposed = acted.total(), [Shelter(spared.total(), 1.0)], presence(acted)
    for count in range(1, MOST_SHELTERS + 1):
        candidates = [kind for kind, _ in presence(spared).most_common() if exposed[kind] <= fired / 10]
        if not candidates:
            break
        spared = Counter({kinds: times for kinds, times in spared.items() if candidates[0] not in kinds})
        found.append(Shelter(spared.total(), SHELTERS**count))
    return max(found, key=lambda shelter: _fit(fired, shelter.spared) + math.log(shelter.prior))


class Rivals(NamedTuple, Generic[Cause]):
    times: int
    """That the cause acted."""
    against: float
    """The log weight of all other explanations of a cause's cases, over its prior."""
    suspicion: dict[Cause, float]
    """The probability of each other suspect that could explain them all."""
    outweighed: bool
    """Whether other suspects explain them better."""


class Suspects(Generic[Cause]):
    """For one result. `spared` counts the times that a suspect was there without it."""

    def __init__(self, spared: Callable[[Cause], float], prior: Callable[[Cause], float]) -> None:
        self.spared, self.prior = lru_cache(None)(spared), lru_cache(None)(prior)
        self.rivals: dict[Cause, Rivals[Cause]] = {}
        """Of each cause that `blame` named."""

    def blame(self, groups: Groups[Cause]) -> dict[tuple[Cause, ...], Cause]:
        """Name one cause for each set of suspects.

        >>> suspects = Suspects({"floor": 500, "fire": 0, "pit": 0}.get, lambda _: 0.3)
        >>> suspects.blame({("floor", "fire"): 9, ("floor", "pit"): 2})
        {('floor', 'fire'): 'fire', ('floor', 'pit'): 'pit'}
        """
        cleared: set[Cause] = set()
        while True:
            blamed = self._cover(groups, cleared)
            own: dict[Cause, Counter[tuple[Cause, ...]]] = defaultdict(Counter)
            for suspects, cause in blamed.items():
                own[cause][suspects] = groups[suspects]
            fired = {cause: cases.total() for cause, cases in own.items()}
            self.rivals = {cause: self.weigh(cause, cases, fired) for cause, cases in own.items()}
            beaten = [
                cause for cause, rivals in self.rivals.items() if rivals.outweighed and cause not in cleared
            ]
            if not beaten:
                return blamed
            cleared.add(beaten[0])

    def _cover(self, groups: Groups[Cause], cleared: set[Cause]) -> dict[tuple[Cause, ...], Cause]:
        """The suspect that explains most, and most reliably, takes its cases; and so on."""
        open_cases: dict[Cause, list[tuple[Cause, ...]]] = defaultdict(list)
        explains: Counter[Cause] = Counter()
        for suspects, count in groups.items():
            for suspect in suspects:
                open_cases[suspect].append(suspects)
                explains[suspect] += count

        def merit(one: Cause) -> tuple[bool, float]:
            count = explains[one]
            return one not in cleared, count**3 / (count + self.spared(one) + 1) ** 2 * self.prior(one) ** (
                1 / count
            )

        blamed: dict[tuple[Cause, ...], Cause] = {}
        while explains := +explains:
            culprit = max(explains, key=merit)
            for suspects in open_cases[culprit]:
                if suspects not in blamed:
                    blamed[suspects] = culprit
                    for suspect in suspects:
                        explains[suspect] -= groups[suspects]
        return blamed

    def weigh(self, cause: Cause, cases: Groups[Cause], fired: Mapping[Cause, int]) -> Rivals[Cause]:
        """The other explanations of a cause's cases. `fired` counts those of each cause named so far."""

        def taking(rival: Cause, more: int) -> float:
            count, spared = fired.get(rival, 0), self.spared(rival)
            return _fit(count + more, spared) + (
                -_fit(count, spared) if count else math.log(self.prior(rival))
            )

        total, misread, prior = sum(cases.values()), math.log(MISREAD), math.log(self.prior(cause))
        common = [one for one in next(iter(cases)) if one != cause and all(one in group for group in cases)]
        alone = [taking(rival, total) for rival in dict.fromkeys(common)]
        apart = [
            [taking(one, count) for one in group if one not in (cause, *common)]
            for group, count in cases.items()
        ]
        shared = sum(
            log_sum([count * misread, *ways]) for ways, count in zip(apart, cases.values(), strict=True)
        )
        own = prior + _fit(total, self.spared(cause))
        chances = Belief([own, shared, *alone]).probability[2:].tolist() if alone else []
        best = max([sum(map(max, apart)) if all(apart) else -math.inf, *alone])
        suspicion = dict(zip(dict.fromkeys(common), chances, strict=True))
        return Rivals(total, log_sum([shared, *alone]) - prior, suspicion, best > own + 1e-9)


def share_points(
    cases: Mapping[tuple[tuple[Cause, ...], float], int], prior: Callable[[Cause, float], float]
) -> dict[Cause, float]:
    """Give causes values that add up to the score of as many steps as possible. Ties go by the prior.

    >>> steps = {(("gem",), 2): 5, (("gem", "dirt"), 2): 3, (("gem", "rock"), 1): 2, (("dirt",), 0): 9}
    >>> share_points(steps, lambda cause, value: 0.5)
    {'gem': 2.0, 'rock': -1.0}
    """
    counts, left = list(cases.values()), [score for _, score in cases]
    rows: dict[Cause, dict[int, int]] = defaultdict(dict)
    for at, (causes, _) in enumerate(cases):
        for cause in causes:
            rows[cause][at] = rows[cause].get(at, 0) + 1
    values: dict[Cause, float] = {}
    while True:
        gains: dict[tuple[Cause, float], float] = {}
        for cause in (cause for cause in rows if cause not in values):
            spoiled = sum(counts[at] for at in rows[cause] if not left[at])
            for at, times in rows[cause].items():
                if left[at]:
                    change = cause, round(left[at] / times, 6)
                    gains[change] = gains.get(change, -spoiled) + counts[at]
        if max(gains.values(), default=0) <= 0:
            return values
        cause, value = max(
            gains, key=lambda change: gains[change] + prior(*change) if gains[change] > 0 else 0
        )
        values[cause] = value
        for at, times in rows[cause].items():
            left[at] = round(left[at] - value * times, 5)
