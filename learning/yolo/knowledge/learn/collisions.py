"""From counted records to a classifier for each pair of kinds.

A kind of avatar and another kind have up to three: whether the move is blocked, what follows if it is not,
and what follows if it is. A pushed thing and what lies behind it have one for blocking too.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial

from learning.yolo.knowledge.learn.blocking import find_portals, learn_blocking
from learning.yolo.knowledge.learn.cases import Case, add_timers, cases_of
from learning.yolo.knowledge.learn.credit import Companies, Suspects, find_shelter, presence, share_points
from learning.yolo.knowledge.learn.doubts import MOVING_SLIPS
from learning.yolo.knowledge.learn.effects import (
    MOVING,
    NOTHING,
    SCORE,
    Effect,
    Pair,
    Source,
    Stage,
    change_of,
    gained,
)
from learning.yolo.knowledge.learn.ledger import Ledger
from learning.yolo.knowledge.learn.priors import Priors
from learning.yolo.knowledge.learn.removals import Removals
from learning.yolo.knowledge.observe.evidence import Evidence
from learning.yolo.knowledge.observe.records import Move, Use
from learning.yolo.knowledge.observe.tallies import Tallies
from learning.yolo.observation import Held

Presence = Counter[tuple[Source, ...]]
"""The steps with each set of sources."""


class Collisions:
    def __init__(self, evidence: Evidence, tallies: Tallies, priors: Priors) -> None:
        self._kinds, self._edge, self._priors = tallies.kinds, len(tallies.kinds) - 1, priors
        self._moves: list[int] = tallies.kinds["moves"].tolist()
        self._ledger, cases = Ledger(), cases_of(evidence)
        self.rules = self._ledger.rules
        self.points: dict[Pair, float] = {}
        """What a removal scores, where the avatar is not its cause."""
        self.unexplained_deaths = 0
        self.removals = Removals(cases, tallies, priors, self._ledger)
        self.exits = find_portals(cases, tallies.kinds["seen"], priors, self._ledger)
        self.jams = learn_blocking(cases, priors, self._ledger)
        self.timers = add_timers(cases, evidence.ticks)
        for case in cases:
            case.sources += self._sources(case)
            case.effects = {source: source.seen for source in case.sources}
        self._companies: dict[Source, Companies] = defaultdict(Counter)
        self.touches: Counter[tuple[int, bool]] = Counter()
        """By the kind touched, and whether the avatar then died, of whatever cause."""
        for case in cases:
            case.company = self._company(case)
            for kind in case.company:
                self.touches[kind, bool(case.record.death)] += case.count
            for source in (source for source in case.effects if source.stage == Stage.TOUCH):
                self._companies[source][case.company] += case.count
        self._blame_results(cases)
        self._share_amounts(cases)
        self._blame_results(cases)
        for case in cases:
            self._learn_effects(case)
        for (stage, _, other), doubts in self._ledger.doubts.items():
            if stage == Stage.STRIKE or (stage <= Stage.BLOCK and self._moves[other]):
                doubts.slips = MOVING_SLIPS

    def removal_probability(self, pair: Pair) -> float:
        """That the second kind always removes the first, for the points that it is credited with."""
        effect = Effect(removes=True, score=self.points.get(pair, 0))
        doubts = self._ledger.doubts[Stage.STRIKE, *pair]
        return doubts.probability(effect, self.removals.steps[pair], self.removals.spared(pair))

    def _sources(self, case: Case) -> Iterator[Source]:
        record, met = case.record, set()
        for touch in case.touches:
            if case.move != Move.BLOCKED and not touch.at_target:
                continue
            stage = Stage.BUMP if case.move == Move.BLOCKED and not touch.at_origin else Stage.TOUCH
            seen = Effect(
                removes=touch.removed,
                pushes=touch.gave_way,
                carries=touch.carried and stage == Stage.TOUCH,
                exit=self.exits.get(touch.kind, -1) if case.move == Move.DISPLACED else -1,
            )
            if seen.removes or (stage, touch.kind) not in met:
                yield Source(stage, record.avatar, touch.kind, seen)
            met.add((stage, touch.kind))
        if record.use:
            shot = self._kinds["shot"].item(record.avatar) - 1
            unseen = any(self.removals.rate((shot, kind)) > 0.5 for kind in record.muzzle)
            untried = any(not self.removals.survivals((shot, kind)) for kind in record.muzzle)
            struck = any(gone.kind in record.muzzle and shot in gone.causes for gone in record.vanished)
            fires = record.use == Use.FIRED or (unseen and struck and not record.shot_about)
            # With `shot` for its other, whether one was made and spent at once cannot be told.
            yield Source(
                Stage.USE,
                record.avatar,
                -1 if fires or not (unseen or untried) else shot,
                Effect(fires=fires),
            )
        yield Source(Stage.TIME, record.avatar, -1)

    def _company(self, case: Case) -> frozenset[int]:
        """The kinds touched together. Those at the target count even if the avatar is then put back."""
        avatar = case.record.avatar
        stopped = case.move == Move.BLOCKED and any(touch.kind == self._edge for touch in case.touches)
        touches = [
            *case.touches,
            *(gone.causes[avatar] for gone in case.record.vanished if avatar in gone.causes),
        ]
        return frozenset(touch.kind for touch in touches if (touch.at_origin if stopped else touch.at_target))

    def _suspects(self, result: Effect, having: list[Case], spared: Counter[Source]) -> Suspects[Source]:
        """Water is a poor suspect until the rides on logs are set aside."""
        acted: dict[Source, Companies] = defaultdict(Counter)
        for case in having:
            for source in case.effects:
                acted[source][case.company] += case.count
        shelters = {
            source: find_shelter(acted[source], self._companies[source] - acted[source])
            for source in acted
            if source.stage == Stage.TOUCH and spared[source]
        }
        return Suspects[Source](
            lambda one: shelters[one].spared if one in shelters else spared[one],
            lambda one: self._priors.causes(one, result) * (shelters[one].prior if one in shelters else 1),
        )

    def _blame_results(self, cases: list[Case]) -> None:
        """Give each case's open results to one of its sources."""
        by_result: dict[Effect, list[Case]] = defaultdict(list)
        for case in cases:
            while case.results:
                by_result[case.results.pop()].append(case)
        present = presence(_groups(cases)) if by_result else Counter()
        for result, having in by_result.items():
            groups = _groups(having)
            suspects = self._suspects(result, having, present - presence(groups))
            blamed = suspects.blame(groups)
            helds: dict[Source, set[Held]] = defaultdict(set)
            for case in having:
                source = blamed[tuple(case.effects)]
                case.effects[source] = case.effects[source].plus(result)
                helds[source].add(case.held)
                self.unexplained_deaths += case.count * (
                    result.dies and Stage.BUMP < source.stage < Stage.TIMER
                )
            own: dict[Source, Presence] = defaultdict(Counter)
            for group, source in blamed.items():
                own[source][_rivals_in(group, source)] += groups[group]
            fired = {source: counts.total() for source, counts in own.items()}
            for source, counts in own.items():
                court = suspects
                if suspects.spared(source):  # If it needs a threshold, its rivals may have one.
                    alike = presence(_groups([case for case in cases if case.held in helds[source]]))
                    court = Suspects((alike - presence(groups)).__getitem__, suspects.prior)
                self._ledger.note(source, result, court.weigh(source, counts, fired))

    def _share_amounts(self, cases: list[Case]) -> None:
        """Score, health and resources add up over the sources. Any rest becomes an open result."""
        causes = [
            tuple(Source(*source[:3], case.effects[source]) for source in case.sources) for case in cases
        ]
        for name in sorted({name for case in cases for name in case.amounts}, key=str):
            telling = [name is SCORE or name in case.amounts or not case.record.death for case in cases]
            sums: Counter[tuple[tuple[Source, ...], float]] = Counter()
            for case, present, tells in zip(cases, causes, telling, strict=True):
                if tells:
                    sums[present, case.amounts.get(name, 0)] += case.count
            values = self._values(name, sums)
            for case, present, tells in zip(cases, causes, telling, strict=True):
                rest = case.amounts.get(name, 0)
                for source, cause in zip(case.sources, present, strict=True):
                    if cause in values:
                        rest -= values[cause]
                        if case.effects[source].amount(name) == 0:
                            case.effects[source] = case.effects[source].plus(change_of(name, values[cause]))
                # Among several of one kind it is unclear whose the rest is.
                if tells and round(rest, 5) and len(case.sources) == len(case.effects):
                    case.results.append(change_of(name, rest))

    def _values(
        self, name: str | None, sums: Counter[tuple[tuple[Source, ...], float]]
    ) -> dict[Source, float]:
        values = share_points(sums, lambda cause, value: self._priors.causes(cause, change_of(name, value)))
        groups: Presence = Counter()
        for (present, _), count in sums.items():
            groups[present] += count
        everywhere = presence(groups)
        for cause, value in values.items():
            own: Presence = Counter()
            for present in (present for present in groups if cause in present):
                own[_rivals_in(present, cause)] += groups[present]
            result = change_of(name, value)
            suspects = Suspects[Source](
                (everywhere - presence(own)).__getitem__, partial(self._priors.causes, result=result)
            )
            self._ledger.note(cause, result, suspects.weigh(cause, own, {}))
            # One that was also blamed for a death or the like is a rare case, not the rule.
            if name is SCORE and cause.stage == Stage.STRIKE and cause.seen == NOTHING:
                self.points[cause.subject, cause.other] = value
        return values

    def _learn_effects(self, case: Case) -> None:
        touched = {*case.company, *[MOVING] * (case.move in (Move.MADE, Move.BLOCKED))}
        spent = next(
            (effect.gains for source, effect in case.effects.items() if source.stage == Stage.USE), ()
        )
        reloaded = gained(case.held, spent)  # USE comes before the collisions.
        for (stage, subject, other, *_), effect in case.effects.items():
            # After one thing has killed the avatar, another's harmlessness shows nothing.
            masked = (
                case.record.death
                and stage not in (Stage.USE, Stage.TIME)
                and not (effect.dies or effect.removes)
            )
            if masked or stage == Stage.STRIKE or (stage == Stage.USE and other >= 0):
                continue
            others = touched - {other} if stage == Stage.TOUCH else set()
            if stage == Stage.USE and case.record.shot_about:
                others = {self._kinds["shot"].item(subject) - 1}
            self._ledger.add(
                (stage, subject, other), case, effect, case.held if stage == Stage.USE else reloaded, others
            )


def _groups(cases: list[Case]) -> Presence:
    groups: Presence = Counter()
    for case in cases:
        groups[tuple(case.effects)] += case.count
    return groups


def _rivals_in(group: tuple[Source, ...], source: Source) -> tuple[Source, ...]:
    """The source and the others, less those that are the same meeting under another name."""
    same = source.key, (Stage.STRIKE, source.other, source.subject)
    return source, *(other for other in dict.fromkeys(group) if other.key not in same)
