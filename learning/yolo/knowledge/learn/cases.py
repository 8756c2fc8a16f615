"""Each distinct experience, while its results are shared out among its sources."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from learning.yolo.knowledge.learn.effects import SCORE, Effect, Source, Stage, amounts_of
from learning.yolo.knowledge.learn.timers import Timer, find_timer
from learning.yolo.knowledge.observe.evidence import Evidence, Timing
from learning.yolo.knowledge.observe.records import Death, Record, Touch, unpack
from learning.yolo.observation import Held


@dataclass(slots=True)
class Case:
    record: Record
    held: Held
    count: int
    timing: Timing | None
    amounts: dict[str | None, float]
    """The changes of score, health and resources."""
    results: list[Effect]
    """Those that some source has yet to account for."""
    touches: list[Touch]
    move: int
    sources: list[Source] = field(default_factory=list)
    company: frozenset[int] = frozenset()
    """The kinds that the avatar touched together."""
    effects: dict[Source, Effect] = field(default_factory=dict)

    @property
    def at_target(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(touch.kind for touch in self.touches if touch.at_target))


def cases_of(evidence: Evidence) -> list[Case]:
    left_behind: Counter[int] = Counter()
    for (data, *_), count in evidence.experiences.items():
        for kind in unpack(data).remains:
            left_behind[kind] += count
    # What the avatar turns into appears in no other way, unlike something that was spawned on top of it.
    remains = {
        kind for kind, count in left_behind.items() if 2 * count > evidence.tallies.kinds["born"][kind]
    }
    cases = []
    for experience, count in sorted(evidence.experiences.items()):
        data, held, then_held, score = experience
        record = unpack(data)
        amounts: dict[str | None, float] = {SCORE: score} if score else {}
        if held != then_held:
            changes = amounts_of(then_held)
            changes.subtract(amounts_of(held))
            # Some games empty a dead avatar's pockets.
            amounts |= {
                name: gain for name, gain in changes.items() if gain > 0 or (gain and not record.death)
            }
        timing, fate = evidence.timings.get(experience), _fate(record, remains)
        cases.append(Case(record, held, count, timing, amounts, fate, list(record.touches), record.move))
    return cases


def _fate(record: Record, remains: set[int]) -> list[Effect]:
    if record.death:
        left = next((kind for kind in record.remains if kind in remains), -1)
        wins = record.death == Death.WINNING and (left >= 0 or not record.vanished)
        return [Effect(dies=True, becomes=left, wins=wins)]
    return [Effect(becomes=record.becomes)] if record.becomes != record.avatar else []


def add_timers(cases: list[Case], ticks: Counter[int]) -> list[Timer]:
    """Find the timers, and make each a source of the cases in which it was due."""
    timings: dict[object, Counter[Timing]] = defaultdict(Counter)
    timed = [(case, case.timing) for case in cases if case.timing]
    for case, timing in timed:
        for result in (*case.amounts.items(), *case.results):
            timings[result][timing] += case.count
    # An amount that changes only at one or two values is better explained by a threshold.
    values: dict[object, set[int]] = defaultdict(set)
    for case, _ in timed:
        for name, change in case.amounts.items():
            if name is not SCORE:
                values[name, change].add(amounts_of(case.held)[name])
    timings = {result: times for result, times in timings.items() if not 0 < len(values[result]) <= 2}
    timers = sorted({timer for times in timings.values() if (timer := find_timer(times, ticks))})
    for case, timing in timed:
        case.sources += [
            Source(Stage.TIMER, case.record.avatar, at)
            for at, timer in enumerate(timers)
            if timer.covers(timing)
        ]
    return timers
