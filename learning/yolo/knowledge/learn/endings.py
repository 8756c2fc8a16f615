"""What ends the game: the avatar's death, a count of sprites, or the time."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from learning.yolo.knowledge.learn.credit import Suspects
from learning.yolo.knowledge.learn.doubts import credibility
from learning.yolo.knowledge.observe.census import CHANGED, MANY, Census
from learning.yolo.observation import LAST_TICK, LOSS, OUTCOMES, RUNNING, WIN, Legend

EXACT = 0.001
"""Counts are hardly ever misread."""
ROUND = 50
"""Time limits are mostly multiples of this."""


class Ending(NamedTuple):
    """With no kinds and no tick, the avatar's death."""

    outcome: int
    kinds: tuple[int, ...] = ()
    least: int = 0
    most: int = 0
    """The range in which each kind's count lies."""
    tick: int = 0

    def holds(self, counts: bytes, alive: int) -> bool:
        if not self.kinds:
            return not (alive or self.tick)
        return all(self.least <= counts[kind] % CHANGED <= self.most for kind in self.kinds)

    def words(self, names: Sequence[str]) -> str:
        if not self.kinds:
            return f"at tick {self.tick}" if self.tick else "when the avatar is dead"
        if self.least:
            amount = "some {} is" if self.least == 1 else f"{self.least} or more {{}} are"
        else:
            amount = f"at most {self.most} {{}} is" if self.most else "no {} is"
        return "when " + " and ".join(f"{amount.format(names[kind])} left" for kind in self.kinds)


class Known(NamedTuple):
    ending: Ending
    probability: float
    support: int


class Endings:
    def __init__(
        self,
        censuses: Mapping[Census, int],
        longest: int,
        legend: Legend,
        avatars: list[int],
        remains: set[int],
    ) -> None:
        """`longest` is the latest tick at which a game was seen running, and `remains` are corpses."""
        self._legend, self._longest, self._avatars, self._remains = legend, longest, avatars, remains
        self._running = {census: count for census, count in censuses.items() if not census.outcome}
        self._occur = {
            kind
            for counts in {census.counts for census in censuses}
            for kind, count in enumerate(counts)
            if count
        }
        self._priors: dict[Ending, float] = {}
        ended = {census: count for census, count in sorted(censuses.items()) if census.outcome}
        groups: Counter[tuple[Ending, ...]] = Counter()
        for census, count in ended.items():
            self._priors |= (found := dict(self._suspects(census)))
            groups[tuple(found)] += count
        suspects = Suspects[Ending](self._spared, self._priors.__getitem__)
        support: Counter[Ending] = Counter()
        for group, ending in suspects.blame(groups).items():
            support[ending] += groups[group]

        def overruled(ending: Ending) -> int:
            return sum(census.outcome != ending.outcome and ending.holds(*census[:2]) for census in ended)

        self.known = []
        """The first that holds decides."""
        for ending in sorted(support, key=lambda ending: (bool(ending.tick), overruled(ending), ending)):
            if support[ending] >= suspects.spared(ending) - 1:
                held = sum(count for census, count in self._running.items() if ending.holds(*census[:2]))
                chances = credibility(support[ending], held, [suspects.rivals[ending].against], EXACT)
                self.known.append(Known(ending, chances.probability.item(0), support[ending]))
        timed = [
            (ending.tick, ending.outcome) for ending, chance, _ in self.known if ending.tick and chance > 0.5
        ]
        self.timeout = min(timed, default=(LAST_TICK + 1, LOSS))
        self._death = RUNNING if any(not census.alive for census in self._running) else LOSS
        self._verdict = lru_cache(maxsize=4096)(self._decide)

    def _suspects(self, census: Census) -> Iterator[tuple[Ending, float]]:
        """What came to hold as a game ended, each with its prior probability of being an ending."""
        outcome, categories = census.outcome, self._legend.categories
        if not census.alive:
            yield Ending(outcome), 0.9 if outcome == LOSS else 0.01
        if census.tick > self._longest:
            yield Ending(outcome, tick=census.tick), 0.3 if census.tick % ROUND <= 1 else 0.003
        kinds = [
            kind
            for kind in sorted(self._occur)
            if kind not in self._avatars or (census.alive and census.counts[kind])
        ]
        exhausted = [
            kind for kind in kinds if census.counts[kind] % CHANGED == 0 and kind not in self._avatars
        ]
        for kind in (kind for kind in kinds if census.counts[kind] >= CHANGED):
            if count := census.counts[kind] % CHANGED:
                some = 0.5 if kind in self._remains else 0.05 if count == 1 else 0.01
                yield Ending(outcome, (kind,), count, MANY), some
                if count < MANY:
                    yield Ending(outcome, (kind,), 0, count), 0.01
                continue
            # The last of several kinds may have run out.
            alike = [other for other in exhausted if categories[other] == categories[kind]]
            for group in (exhausted, *([kind, other] for other in exhausted), alike):
                yield Ending(outcome, tuple(sorted({*group}))), 0.04 if {*group} <= {*alike} else 0.004
            yield Ending(outcome, (kind,)), 0.3 if outcome == WIN else 0.1

    def _spared(self, ending: Ending) -> int:
        """The times that it came to hold and the game went on.

        That a kind was lacking for a long time counts once, since a hidden spawner may have had more to give.
        """
        held = [(census, count) for census, count in self._running.items() if ending.holds(*census[:2])]
        if ending.most or not ending.kinds:
            return sum(count for _, count in held)
        return bool(held) + sum(
            count for census, count in held if any(census.counts[kind] for kind in ending.kinds)
        )

    def _decide(self, now: bytes, then: bytes, alive: int) -> int:
        # A rule that holds already is plainly not what ends this level.
        fresh = (
            ending for ending, _, _ in self.known if ending.holds(then, alive) and not ending.holds(now, 1)
        )
        return next((ending.outcome for ending in fresh), RUNNING if alive else self._death)

    def predict(self, now: bytes, then: bytes, alive: int, tick: int) -> int:
        """The outcome when a running game's census goes from `now` to `then`, at `tick`."""
        return self._verdict(now, then, alive) or (self.timeout[1] if tick == self.timeout[0] else RUNNING)

    def words(self) -> list[tuple[str, str, float, int]]:
        """Each ending's outcome, condition, probability and support."""
        names = self._legend.names
        return [(OUTCOMES[one.outcome], one.words(names), chance, times) for one, chance, times in self.known]

    def exhausted(self, outcome: int) -> set[int]:
        """The kinds whose running out helps to bring an outcome about."""
        endings = (ending for ending, _, _ in self.known if ending.outcome == outcome and not ending.least)
        return {kind for ending in endings for kind in ending.kinds}
