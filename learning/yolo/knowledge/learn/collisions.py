"""From counted records to a classifier for each pair of types.

Each pair of avatar type and object type has up to three. `BLOCK` says whether the move is blocked, `TOUCH`
what follows if it is not, and `BUMP` what follows if it is. A pushed object and what lies behind it have a
`BLOCK` classifier too.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from battlebayes.belief.rates import rate
from learning.yolo.knowledge.learn.credit import blame, share_points
from learning.yolo.knowledge.learn.effects import (
    BLOCKS,
    MOVING,
    NOTHING,
    SCORE,
    Effect,
    Stage,
    amounts_of,
    gained,
)
from learning.yolo.knowledge.learn.pair_rule import PairRule
from learning.yolo.knowledge.observe.evidence import Experience
from learning.yolo.knowledge.observe.records import Death, Move, Record, Touch, Use, Vanishing, unpack
from learning.yolo.knowledge.observe.tallies import UNIT
from learning.yolo.observation import Held

OLD_AGE = -1
"""In place of the type that removed a sprite."""
NO_OTHERS: frozenset[int] = frozenset()


class Source(NamedTuple):
    """A possible cause of a step's results, with the part of its effect that is plain to see."""

    stage: int
    subject: int
    other: int
    seen: Effect = NOTHING
    alone: bool = False
    """With no moving thing touched as well. Water is a poor suspect until rides on logs are set aside."""


@dataclass
class _Case:
    """A distinct experience, while its results are shared out."""

    record: Record
    held: Held
    amounts: dict[str | None, float]
    """The changes of score, health and resources."""
    count: int
    results: list[tuple[str, Any]]
    """Fields of `Effect` that some source must account for."""
    touches: list[Touch] = field(default_factory=list)
    move: int = Move.NONE
    sources: list[Source] = field(default_factory=list)
    effects: dict[Source, Effect] = field(default_factory=dict)


class Collisions:
    def __init__(self, experiences: Mapping[Experience, int], kinds: np.ndarray, pairs: np.ndarray) -> None:
        self.rules: dict[tuple[int, int, int], PairRule] = defaultdict(PairRule)
        """By stage, subject and other type."""
        self.removals: Counter[tuple[int, int]] = Counter()
        """By the type that vanished and its cause."""
        self.points: dict[tuple[int, int], float] = {}
        """What such a removal scores, where the avatar is not its cause."""
        self.exits: dict[int, int] = {}
        self.unexplained_deaths = 0
        self._kinds, self._pairs, self._edge = kinds, pairs, len(kinds) - 1

        cases = [_case(*experience, count) for experience, count in sorted(experiences.items())]
        self._find_removers(cases)
        self._find_portals(cases)
        self._learn_blocking(cases)
        for case in cases:
            case.sources += self._sources(case)
            case.effects = {source: source.seen for source in case.sources}
        self._blame_results(cases)
        self._share_amounts(cases)
        self._blame_results(cases)
        for case in cases:
            self._learn_effects(case)
        self.rules = dict(self.rules)

    def removal_rate(self, kind: int, cause: int) -> float:
        removed = self.removals[kind, cause]
        return rate(removed, removed + self._spared((kind, cause)), base=0, strength=0.5)

    def _spared(self, pair: tuple[int, int]) -> int:
        return 0 if pair[1] == OLD_AGE else self._pairs["met"].item(*pair)

    def _turned_back(self, pair: tuple[int, int]) -> float:
        """The steps of one type onto another that were expected and did not come."""
        if pair[1] == OLD_AGE:
            return 0
        return (self._pairs["faced"].item(*pair) - self._pairs["entered"].item(*pair)) / UNIT

    def _suspects(self, gone: Vanishing) -> tuple[tuple[int, int], ...]:
        expired = gone.lifetime == self._kinds["oldest"].item(gone.kind) + 1
        return tuple((gone.kind, cause) for cause in [*gone.causes, *[OLD_AGE] * expired])

    def _find_removers(self, cases: list[_Case]) -> None:
        suspects: Counter[tuple[tuple[int, int], ...]] = Counter()
        for case in cases:
            for gone in case.record.vanished:
                suspects[self._suspects(gone)] += case.count
        suspected: Counter[tuple[int, int]] = Counter()
        for pairs, count in suspects.items():
            suspected.update(dict.fromkeys(pairs, count))
        # A wall is never overlapped, but each sprite that it turned back unharmed speaks for it as well.
        blamed = blame(
            suspects, lambda pair: self._spared(pair) + max(self._turned_back(pair) - suspected[pair], 0)
        )
        for case in cases:
            for gone in case.record.vanished:
                if (pair := blamed.get(self._suspects(gone))) is None:
                    continue
                self.removals[pair] += case.count
                if pair[1] == case.record.avatar:
                    case.touches.append(gone.causes[pair[1]]._replace(removed=True))
                else:
                    case.sources.append(Source(Stage.STRIKE, *pair))

    def _find_portals(self, cases: list[_Case]) -> None:
        jumps: Counter[tuple[int, ...]] = Counter()
        spared: Counter[int] = Counter()
        for case in cases:
            if case.move == Move.DISPLACED:
                jumps[_at_target(case)] += case.count
            elif case.move != Move.BLOCKED:
                spared.update(dict.fromkeys(_at_target(case), case.count))
        blamed = blame(jumps, spared.__getitem__)
        landings: dict[int, Counter[int]] = defaultdict(Counter)
        totals: Counter[int] = Counter()
        for case in cases:
            if case.move == Move.DISPLACED and (entry := blamed.get(_at_target(case))) is not None:
                landings[entry].update(dict.fromkeys(case.record.landing, case.count))
                totals[entry] += case.count
        for entry, landed in landings.items():
            usual = [kind for kind, count in landed.items() if count > 0.8 * totals[entry]]
            if 10 * totals[entry] < spared[entry]:
                continue
            if entry == self._edge:
                self.exits[entry] = entry
            elif usual:  # The floor is at every landing too, but it is not the rarest thing there.
                self.exits[entry] = min(usual, key=lambda kind: self._kinds["seen"][kind])
        for case in cases:
            if case.move == Move.BLOCKED and any(
                self.exits.get(kind) in case.record.landing for kind in _at_target(case)
            ):
                case.move = Move.DISPLACED

    def _learn_blocking(self, cases: list[_Case]) -> None:
        pushed = {touch.kind for case in cases for touch in case.touches if touch.gave_way}
        tries = [
            (
                case,
                (
                    *(pair for pair in case.record.behind if pair[0] in pushed),
                    *((case.record.avatar, kind) for kind in _at_target(case)),
                ),
            )
            for case in cases
            if case.move != Move.NONE
        ]
        spared: Counter[tuple[int, int]] = Counter()
        for case, pairs in tries:
            for pair in pairs if case.move != Move.BLOCKED else ():
                spared[pair] += case.count
                self.rules[Stage.BLOCK, *pair].examples[case.held, NO_OTHERS, NOTHING] += case.count
        blocked = []
        suspects: Counter[tuple[tuple[int, int], ...]] = Counter()
        for case, pairs in tries:
            if case.move == Move.BLOCKED:
                # A box that has never been pushed into what is behind it now is not itself the obstacle.
                jammed = {
                    (case.record.avatar, pair[0]) for pair in pairs if pair[0] in pushed and not spared[pair]
                }
                blocked.append((case, tuple(pair for pair in pairs if pair not in jammed)))
                suspects[blocked[-1][1]] += case.count
        blamed = blame(suspects, spared.__getitem__)
        for case, pairs in blocked:
            if pairs:
                self.rules[Stage.BLOCK, *blamed[pairs]].examples[case.held, NO_OTHERS, BLOCKS] += case.count

    def _sources(self, case: _Case) -> Iterator[Source]:
        avatar, met = case.record.avatar, set()
        for touch in case.touches:
            kind = touch.kind
            if case.move == Move.BLOCKED:
                stage = Stage.TOUCH if touch.at_origin else Stage.BUMP
            elif touch.at_target:
                stage = Stage.TOUCH
            else:
                continue
            seen = Effect(
                removes=touch.removed,
                pushes=touch.gave_way,
                carries=touch.carried and stage == Stage.TOUCH,
                exit=self.exits.get(kind, -1) if case.move == Move.DISPLACED else -1,
            )
            if seen.removes or (stage, kind) not in met:
                yield Source(stage, avatar, kind, seen)
            met.add((stage, kind))
        if case.record.use:
            shot = self._kinds["shot"].item(avatar) - 1
            unseen = any(self.removal_rate(shot, kind) > 0.5 for kind in case.record.muzzle)
            struck = any(
                gone.kind in case.record.muzzle and shot in gone.causes for gone in case.record.vanished
            )
            fires = case.record.use == Use.FIRED or (unseen and struck and not case.record.shot_about)
            if fires or not unseen:
                yield Source(Stage.USE, avatar, -1, Effect(fires=fires))
            else:  # Whether a shot was made and spent at once cannot be told.
                yield Source(Stage.USE, avatar, shot)
        yield Source(Stage.TIME, avatar, -1)

    def _company(self, case: _Case) -> set[int]:
        """The types touched together. Those at the target count even if the avatar is then put back."""
        stopped = case.move == Move.BLOCKED and any(touch.kind == self._edge for touch in case.touches)
        gone = (
            one.causes[case.record.avatar] for one in case.record.vanished if case.record.avatar in one.causes
        )
        return {
            touch.kind
            for touch in (*case.touches, *gone)
            if (touch.at_origin if stopped else touch.at_target)
        }

    def _suspected(self, case: _Case) -> tuple[Source, ...]:
        touches = [source for source in case.effects if source.stage == Stage.TOUCH]
        if any(self._kinds["moves"].item(kind) for kind in self._company(case)):
            return tuple(case.effects)
        return *case.effects, *(source._replace(alone=True) for source in touches)

    def _blame_results(self, cases: list[_Case]) -> None:
        """Give each case's open results to one of its sources."""
        exposure: Counter[Source] = Counter()
        by_result: dict[tuple[str, Any], list[_Case]] = defaultdict(list)
        for case in cases:
            for source in self._suspected(case):
                exposure[source] += case.count
            while case.results:
                by_result[case.results.pop()].append(case)
        for result, having in by_result.items():
            suspects: Counter[tuple[Source, ...]] = Counter()
            spared = exposure.copy()
            for case in having:
                suspects[self._suspected(case)] += case.count
                spared.subtract(dict.fromkeys(self._suspected(case), case.count))
            blamed = blame(suspects, spared.__getitem__)
            for case in having:
                source = blamed[self._suspected(case)]._replace(alone=False)
                case.effects[source] = case.effects[source].plus(*result)
                self.unexplained_deaths += case.count * (result[0] == "dies" and source.stage > Stage.BUMP)

    def _share_amounts(self, cases: list[_Case]) -> None:
        """Score, health and resources add up over the sources. Any rest becomes an open result."""
        causes = [
            tuple(Source(*source[:3], case.effects[source]) for source in case.sources) for case in cases
        ]
        for name in sorted({name for case in cases for name in case.amounts}, key=str):
            # A dead avatar's pockets tell nothing.
            telling = [
                pair for pair in zip(cases, causes, strict=True) if name is SCORE or not pair[0].record.death
            ]
            sums: Counter[tuple[tuple[Source, ...], float]] = Counter()
            for case, present in telling:
                sums[present, case.amounts.get(name, 0)] += case.count
            values = share_points(sums)
            if name is SCORE:
                self.points = {
                    (cause.subject, cause.other): value
                    for cause, value in values.items()
                    # One that was also blamed for a death or the like is a rare case, not the rule.
                    if cause.stage == Stage.STRIKE and cause.seen == NOTHING
                }
            for case, present in zip(cases, causes, strict=True):
                rest = case.amounts.get(name, 0)
                for source, cause in zip(case.sources, present, strict=True):
                    if cause in values:
                        rest -= values[cause]
                        if case.effects[source].amount(name) == 0:
                            case.effects[source] = case.effects[source].plus("amount", (name, values[cause]))
                # Among several of one type it is unclear whose the rest is.
                if (
                    round(rest, 5)
                    and len(case.sources) == len(case.effects)
                    and (name is SCORE or not case.record.death)
                ):
                    case.results.append(("amount", (name, round(rest, 5))))

    def _learn_effects(self, case: _Case) -> None:
        touched = self._company(case) | ({MOVING} if case.move in (Move.MADE, Move.BLOCKED) else set())
        spent = next(
            (effect.gains for source, effect in case.effects.items() if source.stage == Stage.USE), ()
        )
        reloaded = gained(case.held, spent)  # USE comes before the collisions.
        for (stage, subject, other, *_), effect in case.effects.items():
            # After one thing has killed the avatar, another's harmlessness shows nothing.
            if (
                stage == Stage.STRIKE
                or (stage == Stage.USE and other >= 0)
                or (case.record.death and stage <= Stage.BUMP and not (effect.dies or effect.removes))
            ):
                continue
            others, held = NO_OTHERS, case.held if stage == Stage.USE else reloaded
            if stage == Stage.TOUCH:
                others = frozenset(touched - {other})
            elif stage == Stage.USE and case.record.shot_about:
                others = frozenset([self._kinds["shot"].item(subject) - 1])
            self.rules[stage, subject, other].examples[held, others, effect] += case.count


def _case(data: bytes, held: Held, then_held: Held, score: float, count: int) -> _Case:
    record = unpack(data)
    results: list[tuple[str, Any]] = []
    if record.death:
        results.append(("wins" if record.death == Death.WINNING and not record.vanished else "dies", True))
    elif record.becomes != record.avatar:
        results.append(("becomes", record.becomes))
    amounts = amounts_of(then_held)
    amounts.subtract(amounts_of(held))
    changes = {name: change for name, change in [*amounts.items(), (SCORE, score)] if change}
    return _Case(record, held, changes, count, results, list(record.touches), record.move)


def _at_target(case: _Case) -> tuple[int, ...]:
    return tuple(dict.fromkeys(touch.kind for touch in case.touches if touch.at_target))
