"""All that has been seen, as counts. This is what is saved; the rules are worked out from it."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np

from battlebayes.support.errors import InputError, whole_number
from learning.yolo.knowledge import tallies
from learning.yolo.knowledge.endings import Census
from learning.yolo.knowledge.records import Experience, types_in, unpack
from learning.yolo.knowledge.watching import RECORD_SIZE, watch
from learning.yolo.observation import ALIVE, LOSS, OUTCOME, TICK, WIN, Observation, holding

MAX_COUNT = 10**15
TOTALS = ("steps", "longest", "scored_on_the_way")


class Evidence:
    def __init__(self, types: int) -> None:
        self.kinds, self.pairs, self.turns = tallies.blank(types)
        self.experiences: Counter[Experience] = Counter()
        self.censuses: Counter[Census] = Counter()
        self.ticks: Counter[int] = Counter()
        """The steps taken from each tick."""
        self.steps = 0
        self.longest = 0
        """The latest tick at which a game was still running."""
        self.scored_on_the_way = 0
        """The steps that gained points and did not win."""
        self._record, self._census = np.zeros(RECORD_SIZE, dtype=np.int64), np.zeros(types, dtype=np.uint8)

    def add(self, before: Observation, action: int, after: Observation) -> None:
        facts, score = after.facts, after.score - before.score
        eventful = score < 0 or not facts.item(ALIVE) or after.held[0] < before.held[0]
        length = watch(
            before.sprites,
            before.facts,
            after.sprites,
            facts,
            action,
            eventful,
            self.kinds,
            self.pairs,
            self.turns,
            self._record,
            self._census,
        )
        if not length:
            raise InputError("to learn from a step, give observations of this game at two successive ticks")
        self.steps += 1
        tick, outcome = facts.item(TICK), facts.item(OUTCOME)
        if length < 0:
            self.censuses[
                Census(self._census.tobytes(), facts.item(ALIVE), outcome, tick if outcome else 0)
            ] += 1
        if tick > self.longest and not outcome:
            self.longest = tick
        self.ticks[tick - 1] += 1
        self.scored_on_the_way += score > 0 and outcome != WIN
        experience = self._record[: abs(length)].tobytes(), before.held, after.held, score and round(score, 6)
        self.experiences[experience] += 1

    @property
    def variety(self) -> int:
        """It grows whenever something happens for the first time."""
        return len(self.experiences) + len(self.censuses)

    def _arrays(self) -> dict[str, np.ndarray]:
        return {"kinds": self.kinds, "pairs": self.pairs, "turns": self.turns}

    def to_json(self) -> dict[str, Any]:
        return {
            **{name: getattr(self, name) for name in TOTALS},
            "ticks": list(self.ticks.items()),
            "experiences": [
                [np.frombuffer(record, dtype=np.int64).tolist(), held, then_held, score, count]
                for (record, held, then_held, score), count in self.experiences.items()
            ],
            "censuses": [[list(counts), *rest, count] for (counts, *rest), count in self.censuses.items()],
            **{
                name: {"at": np.flatnonzero(array).tolist(), "counts": array[array != 0].tolist()}
                for name, array in self._arrays().items()
            },
        }

    @classmethod
    def from_json(cls, types: int, body: dict[str, Any]) -> Evidence:
        evidence = cls(types)
        for name in TOTALS:
            setattr(evidence, name, whole_number(name, body[name], 0, MAX_COUNT))
        evidence.ticks.update(
            {int(tick): whole_number("a count", count, 1, MAX_COUNT) for tick, count in body["ticks"]}
        )
        for name, array in evidence._arrays().items():
            array.reshape(-1)[body[name]["at"]] = body[name]["counts"]
        tallies.check(evidence.kinds, evidence.pairs, evidence.turns)
        for values, before, after, score, count in body["experiences"]:
            record = np.array(values, dtype=np.int64).tobytes()
            if not types_in(unpack(record)) <= set(range(types + 1)) or types in unpack(record)[:2]:
                raise InputError("a record names a type that the game does not have")
            held, then_held = (holding(health, dict(resources)) for health, resources in (before, after))
            evidence.experiences[record, held, then_held, float(score)] = whole_number(
                "a count", count, 1, MAX_COUNT
            )
        for counts, alive, outcome, tick, count in body["censuses"]:
            if len(counts) != types:
                raise InputError("a census does not match the game's types")
            census = Census(
                bytes(counts), int(bool(alive)), whole_number("an outcome", outcome, 0, LOSS), int(tick)
            )
            evidence.censuses[census] = whole_number("a count", count, 1, MAX_COUNT)
        return evidence
