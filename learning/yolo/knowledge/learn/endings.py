"""What ends the game: a decision list over how many sprites of each type are left, and a time limit."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from battlebayes.belief.rates import rate
from learning.yolo.knowledge.learn.pair_rule import SETTINGS
from learning.yolo.knowledge.observe.census import CHANGED, Census
from learning.yolo.observation import LAST_TICK, LOSS, OUTCOMES, RUNNING
from learning.yolo.rules.posterior import Leaf, RulePosterior
from learning.yolo.rules.search import Condition

AVATAR = -1
"""In place of a type: the number of living avatars, of whatever type."""


class Endings:
    def __init__(self, censuses: Mapping[Census, int], longest: int, avatars: list[int]) -> None:
        """`longest` is the latest tick at which a game was seen running."""
        self.timeout, self.timeouts = (LAST_TICK + 1, LOSS), 0
        late = [census for census in censuses if census.tick > longest and census.alive]
        if quiet := [census for census in late if max(census.counts) < CHANGED]:
            commonest = max(quiet, key=censuses.__getitem__)
            self.timeout = commonest.tick, commonest.outcome
        timed = {census for census in late if (census.tick, census.outcome) == self.timeout}
        self.timeouts = sum(censuses[census] for census in timed)
        untimed = {census: count for census, count in censuses.items() if census not in timed}

        # Only a count that changed as some game ended can have ended it.
        changed = {
            kind
            for census in untimed
            if census.outcome
            for kind, count in enumerate(census.counts)
            if count >= CHANGED
        }
        self.features = [AVATAR, *sorted(changed - set(avatars) if len(avatars) < 2 else changed)]
        self.survives_death = any(not (census.alive or census.outcome) for census in untimed)
        rows: dict[tuple[int, ...], list[int]] = {} if untimed else {(1,): [1, 0, 0]}
        for census, count in untimed.items():
            rows.setdefault(self._values(census.counts, census.alive), [0] * len(OUTCOMES))[
                census.outcome
            ] += count
        values, counts = zip(*sorted(rows.items()), strict=True)
        self.posterior = RulePosterior(np.array(values, dtype=float), np.array(counts, dtype=float), SETTINGS)
        self.lines: list[Leaf] = self.posterior.best()
        self._verdicts: dict[tuple[int, ...], int] = {}

    def _values(self, counts: bytes, alive: int) -> tuple[int, ...]:
        return alive, *(counts[kind] % CHANGED for kind in self.features[1:])

    def _verdict(self, counts: bytes, alive: int) -> int:
        values = self._values(counts, alive)
        if values not in self._verdicts:
            self._verdicts[values] = int(self.posterior.predict(np.array([values], dtype=float)).argmax())
        return self._verdicts[values]

    def predict(self, now: bytes, then: bytes, alive: int, tick: int) -> int:
        """The outcome when a running game's census goes from `now` to `then`, at `tick`."""
        # A rule that holds already is plainly not what ends this level.
        if (
            (then != now or not alive)
            and self._verdict(now, 1) == RUNNING
            and (verdict := self._verdict(then, alive))
        ):
            return verdict
        if not (alive or self.survives_death):
            return LOSS
        return self.timeout[1] if tick == self.timeout[0] else RUNNING

    def words(self, names: Sequence[str]) -> Iterator[tuple[str, str, float, int]]:
        """Each ending's outcome, condition, probability and support."""
        running: list[str] = []
        for line in self.lines:
            if line.label == RUNNING:
                opposite = (self._words(c._replace(above=not c.above), names) for c in line.conditions)
                running.append(" or ".join(opposite))
            else:
                own = [self._words(condition, names) for condition in line.conditions]
                parts = [
                    f"({part})" if " or " in part and len(running + own) > 1 else part
                    for part in running + own
                ]
                yield (
                    OUTCOMES[line.label],
                    "when " + " and ".join(parts),
                    float(line.probability.max()),
                    int(line.counts.sum()),
                )
        if self.timeouts:
            yield (
                OUTCOMES[self.timeout[1]],
                f"at tick {self.timeout[0]}",
                rate(self.timeouts, self.timeouts, base=0.5, strength=2),
                self.timeouts,
            )

    def _words(self, condition: Condition, names: Sequence[str]) -> str:
        kind = self.features[condition.feature]
        if kind == AVATAR:
            return f"the avatar is {'alive' if condition.above else 'dead'}"
        if condition.low == 0:
            return f"{'some' if condition.above else 'no'} {names[kind]} is left"
        return (
            f"{condition.high:g} or more {names[kind]} are left"
            if condition.above
            else f"at most {condition.low:g} {names[kind]} is left"
        )

    def exhausted(self, outcome: int) -> set[int]:
        """The types whose running out helps to bring an outcome about."""
        kinds = set()
        for position, line in enumerate(self.lines):
            if line.label == outcome:
                # Of a default, the conditions are those of the earlier rules, reversed.
                earlier = [
                    c for other in self.lines[:position] if other.label == RUNNING for c in other.conditions
                ]
                kinds |= {self.features[c.feature] for c in line.conditions if not c.above}
                kinds |= {self.features[c.feature] for c in earlier if c.above}
        return kinds - {AVATAR}
