"""All that has been seen, as counts. This is what is saved; the rules are worked out from it."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from battlebayes.support.errors import InputError, whole_number
from learning.yolo.knowledge.observe.census import Census
from learning.yolo.knowledge.observe.records import DRAFT, unpack
from learning.yolo.knowledge.observe.tallies import Tallies
from learning.yolo.knowledge.observe.watch import watch
from learning.yolo.observation import LOSS, SEEN, WIN, Held, Observation, holding

MAX_COUNT = 10**15
CENSUS_PERIOD = 32
"""A census in which nothing changed is kept once in this many ticks."""
CROWDED, LAYERS = 500, 3
"""With more sprites than this in all, and to a cell, it pays to look for copies."""
TOTALS = ("steps", "longest", "scored_on_the_way")
SAVED_TALLIES = ("kinds", "pairs", "turns")
GROWN = {"kinds": (131, 132), "turns": (8, 10)}
"""The numbers in a kind's tally, and in that of a context: up to format 2, and since."""

Experience = tuple[bytes, Held, Held, float]
"""A record, what the avatar held before and after, and the change of score."""


class Timing(NamedTuple):
    """Every tick at which an experience came is `first` plus some multiple of `period`."""

    first: int
    period: int


class Evidence:
    def __init__(self, types: int) -> None:
        self.tallies = Tallies.blank(types)
        self.experiences: Counter[Experience] = Counter()
        self.timings: dict[Experience, Timing] = {}
        """For the experiences in which the avatar or the score changed."""
        self.censuses: Counter[Census] = Counter()
        self.ticks: Counter[int] = Counter()
        """The steps taken from each tick."""
        self.steps = 0
        self.longest = 0
        """The latest tick at which a game was still running."""
        self.scored_on_the_way = 0
        """The steps that gained points and did not win."""
        self._novelties: set[Hashable] = set()
        self._drafts, self._counts = np.zeros(1, DRAFT), np.zeros(types, dtype=np.uint8)

    def add(self, before: Observation, action: int, after: Observation) -> None:
        later, tick, score = after.facts, before.facts.tick, after.score - before.score
        eventful = score < 0 or not later.alive or after.held[0] < before.held[0]
        earlier, sprites = before.sprites, after.sprites
        if len(sprites) > CROWDED and len(sprites) > LAYERS * later.width * later.height:
            earlier, sprites = _unstacked(earlier, sprites)
        frames = (earlier, before.facts), (sprites, later)
        length, census_changed, changed = (
            watch(*frames, action, eventful, self.tallies, self._drafts, self._counts)
            if later.tick == tick + 1
            else (0, False, False)
        )
        if not length:
            raise InputError("to learn from a step, give observations of this game at two successive ticks")
        if census_changed or later.outcome or tick % CENSUS_PERIOD == 0:
            self._count_census(
                Census(self._counts.tobytes(), later.alive, later.outcome, later.outcome and later.tick), 1
            )
        if later.tick > self.longest and not later.outcome:
            self.longest = later.tick
        self.steps += 1
        self.ticks[tick] += 1
        self.scored_on_the_way += score > 0 and later.outcome != WIN
        experience = self._drafts.tobytes()[: 8 * length], before.held, after.held, score and round(score, 6)
        self._count_experience(experience, 1)
        if score or not later.alive or before.held != after.held or changed:
            first, period = self.timings.get(experience, (tick, 0))
            self.timings[experience] = Timing(first, math.gcd(period, tick - first))

    def _count_experience(self, experience: Experience, times: int) -> None:
        count = self.experiences[experience] = self.experiences.get(experience, 0) + times
        if count == times:
            *own, vanished = unpack(experience[0])
            self._novelties.add((repr(own), *experience[1:]))
            self._novelties.update((gone.kind, *gone.causes.items()) for gone in vanished)

    def _count_census(self, census: Census, times: int) -> None:
        count = self.censuses[census] = self.censuses.get(census, 0) + times
        if count == times:
            self._novelties.update([census] if census.outcome else enumerate(census.counts))

    @property
    def variety(self) -> int:
        """It grows whenever something happens for the first time, but not when known things coincide."""
        return len(self._novelties)

    def _flat_tallies(self) -> dict[str, np.ndarray]:
        return {
            name: array.reshape(-1).view(int) for name, array in zip(SAVED_TALLIES, self.tallies, strict=True)
        }

    def to_json(self) -> dict[str, Any]:
        return {
            **{name: getattr(self, name) for name in TOTALS},
            "ticks": list(self.ticks.items()),
            "experiences": [
                [np.frombuffer(key[0], dtype=np.int64).tolist(), *key[1:], count, *self.timings.get(key, ())]
                for key, count in self.experiences.items()
            ],
            "censuses": [[list(counts), *rest, count] for (counts, *rest), count in self.censuses.items()],
            **{
                name: {"at": np.flatnonzero(array).tolist(), "counts": array[array != 0].tolist()}
                for name, array in self._flat_tallies().items()
            },
        }

    @classmethod
    def from_json(cls, types: int, body: dict[str, Any]) -> Evidence:
        """Earlier formats differ only in what they lack.

        Format 2 lacks the litters and the last bearing. Format 1 also lacks timings, sides, and what lay
        behind an unmoved thing.
        """
        evidence = cls(types)
        for name in TOTALS:
            setattr(evidence, name, _count(body[name], 0))
        evidence.ticks.update({int(tick): _count(count) for tick, count in body["ticks"]})
        for name, array in evidence._flat_tallies().items():
            at = np.array(body[name]["at"], dtype=int)
            if name in GROWN and body["version"] < 3:
                was, now = GROWN[name]
                at = at // was * now + at % was
            array[at] = body[name]["counts"]
        if body["version"] < 3:
            evidence.tallies.kinds["litters"] = evidence.tallies.kinds["born"]
        evidence.tallies.check()
        for values, before, after, score, count, *timing in body["experiences"]:
            record = np.array(values, dtype=np.int64).tobytes()
            if not unpack(record).kinds <= set(range(types + 1)) or types in unpack(record)[:2]:
                raise InputError("a record names a type that the game does not have")
            held, then_held = (holding(health, dict(resources)) for health, resources in (before, after))
            evidence._count_experience(key := (record, held, then_held, float(score)), _count(count))
            if timing:
                evidence.timings[key] = Timing(*(_count(ticks, 0) for ticks in timing))
        for counts, alive, outcome, tick, count in body["censuses"]:
            if len(counts) != types:
                raise InputError("a census does not match the game's types")
            outcome = whole_number("an outcome", outcome, 0, LOSS)
            evidence._count_census(Census(bytes(counts), int(bool(alive)), outcome, int(tick)), _count(count))
        return evidence


def _unstacked(before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Keep one of the sprites that are alike, in one place, and go to one place.

    Some games pile up thousands of copies, whose meetings would take time by the square of their number.
    """
    ids = np.union1d(before["id"][1:], after["id"][1:])
    stories = np.full((len(ids), 2, 3), -1, dtype=np.int32)
    for frame, sprites in enumerate((before[1:], after[1:])):
        stories[ids.searchsorted(sprites["id"]), frame] = np.column_stack(
            [sprites[name] for name in SEEN[1:]]
        )
    kept = ids[np.unique(stories.reshape(len(ids), -1), axis=0, return_index=True)[1]]
    first, second = (sprites[np.r_[True, np.isin(sprites["id"][1:], kept)]] for sprites in (before, after))
    return first, second


def _count(value: object, least: int = 1) -> int:
    return whole_number("a count", value, least, MAX_COUNT)
