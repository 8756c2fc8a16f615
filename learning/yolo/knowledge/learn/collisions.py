"""From counted records to a classifier for each pair of kinds.

A kind of avatar and another kind have up to three: whether the move is blocked, what follows if it is not,
and what follows if it is. A pushed thing and what lies behind it have one for blocking too.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial

from battlebayes.belief.rates import rate
from learning.yolo.knowledge.learn.cases import Case, add_timers, cases_of
from learning.yolo.knowledge.learn.credit import Rivals, Suspects, share_points
from learning.yolo.knowledge.learn.doubts import MOVING_SLIPS, Doubts
from learning.yolo.knowledge.learn.effects import (
    BLOCKS,
    MOVING,
    NOTHING,
    OLD_AGE,
    REMOVES,
    SCORE,
    SIDES,
    Effect,
    Key,
    Source,
    Stage,
    change_of,
    gained,
)
from learning.yolo.knowledge.learn.pair_rule import PairRule
from learning.yolo.knowledge.learn.priors import STOPS_A_BOX, Priors
from learning.yolo.knowledge.observe.evidence import Evidence
from learning.yolo.knowledge.observe.records import Move, Use, Vanishing
from learning.yolo.knowledge.observe.tallies import UNIT, Tallies, keeps_course
from learning.yolo.observation import NIL, Held

Pair = tuple[int, int]
NO_OTHERS: frozenset[int] = frozenset()
JAMMED_AGAIN = 0.8
"""The probability that a pushable thing is stopped by yet another set of things behind it."""


class Collisions:
    def __init__(self, evidence: Evidence, tallies: Tallies, priors: Priors) -> None:
        self.rules: dict[Key, PairRule] = {}
        self.doubts: dict[Key, Doubts] = defaultdict(Doubts)
        self.removals: Counter[Pair] = Counter()
        """By the kind that vanished and its cause."""
        self.points: dict[Pair, float] = {}
        """What such a removal scores, where the avatar is not its cause."""
        self.exits: dict[int, int] = {}
        self.jams: dict[int, tuple[float, set[int]]] = {}
        """For a kind that has blocked only with something behind it: the probability that it can be pushed,
        and those things."""
        self.unexplained_deaths = 0
        self._kinds, self._pairs, self._edge, self._priors = (
            tallies.kinds,
            tallies.pairs,
            len(tallies.kinds) - 1,
            priors,
        )
        self._moves: list[int] = tallies.kinds["moves"].tolist()

        cases = cases_of(evidence)
        self._find_removers(cases)
        self._find_portals(cases)
        self._learn_blocking(cases)
        self.timers = add_timers(cases, evidence.ticks)
        for case in cases:
            case.sources += self._sources(case)
            case.effects = {source: source.seen for source in case.sources}
        suspected = [self._suspected(case) for case in cases]
        self._blame_results(cases, suspected)
        self._share_amounts(cases)
        self._blame_results(cases, suspected)
        for case in cases:
            self._learn_effects(case)
        for (stage, _, other), doubts in self.doubts.items():
            if stage == Stage.STRIKE or (stage <= Stage.BLOCK and self._moves[other]):
                doubts.slips = MOVING_SLIPS

    def removal_rate(self, kind: int, cause: int) -> float:
        removed = self.removals[kind, cause]
        return rate(removed, removed + self._survived((kind, cause)), base=0, strength=0.5)

    def removal_probability(self, kind: int, cause: int) -> float:
        """That the cause always removes the kind, for the points that it is credited with."""
        effect = Effect(removes=True, score=self.points.get((kind, cause), 0))
        return self.doubts[Stage.STRIKE, kind, cause].probability(
            effect, self.removals[kind, cause], self._survived((kind, cause))
        )

    def _rule(self, *key: int) -> PairRule:
        stage, subject, other = key
        if key not in self.rules:
            self.rules[stage, subject, other] = PairRule(self.doubts[stage, subject, other])
        return self.rules[stage, subject, other]

    def _survived(self, pair: Pair) -> int:
        return 0 if pair[1] == OLD_AGE else self._pairs["met"].item(pair)

    def _turned_back(self, pair: Pair) -> float:
        """The steps of one kind onto another that were expected and did not come.

        One that keeps its course was only expected to turn aside before that was known.
        """
        if keeps_course(self._kinds[pair[0]]):
            return 0
        return (
            0
            if pair[1] == OLD_AGE
            else (self._pairs["faced"].item(pair) - self._pairs["entered"].item(pair)) / UNIT
        )

    def _note(self, key: Key, result: Effect, rivals: Rivals[Source]) -> None:
        self.doubts[key].against[result] = rivals.against
        for rival, chance in rivals.suspicion.items():
            if rival[:3] != key:
                self.doubts[rival.key].suspicion[result] = chance

    def _find_removers(self, cases: list[Case]) -> None:
        def causes(gone: Vanishing) -> tuple[Pair, ...]:
            expired = gone.lifetime == self._kinds["oldest"].item(gone.kind) + 1
            return tuple((gone.kind, cause) for cause in [*gone.causes, *[OLD_AGE] * expired])

        vanishings = [(case, gone, causes(gone)) for case in cases for gone in case.record.vanished]
        groups: Counter[tuple[Pair, ...]] = Counter()
        suspected: Counter[Pair] = Counter()
        for case, _, pairs in vanishings:
            groups[pairs] += case.count
            for pair in pairs:
                suspected[pair] += case.count
        # A wall is never overlapped, but each sprite that it turned back unharmed speaks for it as well.
        suspects = Suspects[Pair](
            lambda pair: self._survived(pair) + max(self._turned_back(pair) - suspected[pair], 0),
            lambda pair: self._priors.removes(*pair),
        )
        blamed = suspects.blame(groups)
        for (kind, cause), rivals in suspects.rivals.items():
            for key in ((Stage.STRIKE, kind, cause), (Stage.TOUCH, cause, kind), (Stage.BUMP, cause, kind)):
                self.doubts[key].against[REMOVES] = rivals.against
        for case, gone, pairs in vanishings:
            if pairs:
                pair = blamed[pairs]
                self.removals[pair] += case.count
                if pair[1] == case.record.avatar:
                    case.touches.append(gone.causes[pair[1]]._replace(removed=True))
                else:
                    case.sources.append(Source(Stage.STRIKE, *pair))

    def _find_portals(self, cases: list[Case]) -> None:
        jumps: Counter[tuple[int, ...]] = Counter()
        spared: Counter[int] = Counter()
        displaced = [case for case in cases if case.move == Move.DISPLACED]
        for case in displaced:
            jumps[case.at_target] += case.count
        for case in cases if displaced else ():
            for kind in case.at_target if case.move in (Move.NONE, Move.MADE) else ():
                spared[kind] += case.count
        suspects = Suspects[int](spared.__getitem__, self._priors.blocks)
        blamed = suspects.blame(jumps)
        for entry, rivals in suspects.rivals.items():
            own = [case for case in displaced if blamed.get(case.at_target) == entry]
            landed = Counter(kind for case in own for kind in case.record.landing)
            usual = [kind for kind, count in landed.items() if count > 0.8 * len(own)]
            if 10 * sum(case.count for case in own) >= spared[entry] and (usual or entry == self._edge):
                # The floor is at every landing too, but it is not the rarest thing there.
                self.exits[entry] = entry if entry == self._edge else min(usual, key=self._kinds["seen"].item)
                for case in own:
                    self.doubts[Stage.TOUCH, case.record.avatar, entry].against[
                        Effect(exit=self.exits[entry])
                    ] = rivals.against
        for case in cases if self.exits else ():
            if case.move == Move.BLOCKED and any(
                self.exits.get(kind) in case.record.landing for kind in case.at_target
            ):
                case.move = Move.DISPLACED

    def _learn_blocking(self, cases: list[Case]) -> None:
        pushed = {touch.kind for case in cases for touch in case.touches if touch.gave_way}
        spared: Counter[Pair] = Counter()
        blocked = []
        for case in (case for case in cases if case.move != Move.NONE):
            behind = [pair for pair in case.record.behind if pair[0] in pushed]
            pairs = (*behind, *((case.record.avatar, kind) for kind in case.at_target))
            if case.move == Move.BLOCKED:
                blocked.append((case, behind, pairs))
                continue
            for pair in pairs:
                spared[pair] += case.count
                self._rule(Stage.BLOCK, *pair).examples[case.held, _side(case, pair), NOTHING] += case.count
        groups: Counter[tuple[Pair, ...]] = Counter()
        for at, (case, behind, pairs) in enumerate(blocked):
            # A box that has never been pushed into what is behind it now is not itself the obstacle.
            jammed = {(case.record.avatar, pair[0]) for pair in behind if not spared[pair]}
            blocked[at] = case, behind, tuple(pair for pair in pairs if pair not in jammed)
            groups[blocked[at][2]] += case.count
        suspects = Suspects[Pair](
            spared.__getitem__,
            lambda pair: STOPS_A_BOX if pair[0] in pushed else self._priors.blocks(pair[1]),
        )
        blamed = suspects.blame(groups)
        backings: dict[int, set[frozenset[int]]] = defaultdict(set)
        for case, _, pairs in blocked:
            if pairs:
                pair = blamed[pairs]
                self._rule(Stage.BLOCK, *pair).examples[case.held, _side(case, pair), BLOCKS] += case.count
                if pair[0] not in pushed and pair[1] not in pushed:
                    backings[pair[1]].add(
                        frozenset(other for kind, other in case.record.behind if kind == pair[1])
                    )
        for pair, rivals in suspects.rivals.items():
            suspicion = {Source(Stage.BLOCK, *rival): chance for rival, chance in rivals.suspicion.items()}
            self._note((Stage.BLOCK, *pair), BLOCKS, Rivals(rivals.against, suspicion, False))
        self._find_jams(backings, {kind for subject, kind in +spared if subject not in pushed})

    def _find_jams(self, backings: dict[int, set[frozenset[int]]], walked_on: set[int]) -> None:
        for kind, behinds in backings.items():
            if all(behinds) and kind not in walked_on:
                prior = self._priors.pushable(kind)
                # Ground that the avatar has walked on is less likely to stop a box.
                odds = prior / (1 - prior)
                for behind in behinds:
                    odds *= 1 - JAMMED_AGAIN if behind <= walked_on else JAMMED_AGAIN
                self.jams[kind] = (
                    odds / (1 + odds),
                    set().union(*(behind - walked_on or behind for behind in behinds)),
                )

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
            unseen = any(self.removal_rate(shot, kind) > 0.5 for kind in record.muzzle)
            struck = any(gone.kind in record.muzzle and shot in gone.causes for gone in record.vanished)
            fires = record.use == Use.FIRED or (unseen and struck and not record.shot_about)
            # With `shot` for its other, whether one was made and spent at once cannot be told.
            yield Source(Stage.USE, record.avatar, -1 if fires or not unseen else shot, Effect(fires=fires))
        yield Source(Stage.TIME, record.avatar, -1)

    def _company(self, case: Case) -> set[int]:
        """The kinds touched together. Those at the target count even if the avatar is then put back."""
        avatar = case.record.avatar
        stopped = case.move == Move.BLOCKED and any(touch.kind == self._edge for touch in case.touches)
        touches = [
            *case.touches,
            *(gone.causes[avatar] for gone in case.record.vanished if avatar in gone.causes),
        ]
        return {touch.kind for touch in touches if (touch.at_origin if stopped else touch.at_target)}

    def _suspected(self, case: Case) -> tuple[Source, ...]:
        if any(self._moves[kind] for kind in self._company(case)):
            return tuple(case.effects)
        return *case.effects, *(
            Source(*source[:4], True) for source in case.effects if source.stage == Stage.TOUCH
        )

    def _blame_results(self, cases: list[Case], suspected: list[tuple[Source, ...]]) -> None:
        """Give each case's open results to one of its sources."""
        exposure: Counter[tuple[Source, ...]] = Counter()
        by_held: dict[Held, Counter[tuple[Source, ...]]] = defaultdict(Counter)
        by_result: dict[Effect, list[tuple[Case, tuple[Source, ...]]]] = defaultdict(list)
        for case, sources in zip(cases, suspected, strict=True):
            exposure[sources] += case.count
            by_held[case.held][sources] += case.count
            while case.results:
                by_result[case.results.pop()].append((case, sources))
        present = _each(exposure)
        for result, having in by_result.items():
            groups: Counter[tuple[Source, ...]] = Counter()
            for case, sources in having:
                groups[sources] += case.count
            suspects = Suspects[Source](
                (present - _each(groups)).__getitem__, partial(self._priors.causes, result=result)
            )
            blamed = suspects.blame(groups)
            for case, sources in having:
                source = blamed[sources]._replace(alone=False)
                case.effects[source] = case.effects[source].plus(result)
                self.unexplained_deaths += case.count * (
                    result.dies and Stage.BUMP < source.stage < Stage.TIMER
                )
            own: dict[Source, Counter[tuple[Source, ...]]] = defaultdict(Counter)
            for group, source in blamed.items():
                own[source][_rivals_in(group, source)] += groups[group]
            fired = {source: counts.total() for source, counts in own.items()}
            for source, counts in own.items():
                court = suspects
                if suspects.spared(source):  # If it needs a threshold, its rivals may have one.
                    helds = {case.held for case, sources in having if blamed[sources] == source}
                    alike = sum((by_held[held] for held in helds), Counter())
                    court = Suspects((_each(alike) - _each(groups)).__getitem__, suspects.prior)
                self._note(source.key, result, court.weigh(source, counts, fired))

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
        groups: Counter[tuple[Source, ...]] = Counter()
        for (present, _), count in sums.items():
            groups[present] += count
        everywhere = _each(groups)
        for cause, value in values.items():
            own: Counter[tuple[Source, ...]] = Counter()
            for present in (present for present in groups if cause in present):
                own[_rivals_in(present, cause)] += groups[present]
            result = change_of(name, value)
            suspects = Suspects[Source](
                (everywhere - _each(own)).__getitem__, partial(self._priors.causes, result=result)
            )
            self._note(cause.key, result, suspects.weigh(cause, own, {}))
            # One that was also blamed for a death or the like is a rare case, not the rule.
            if name is SCORE and cause.stage == Stage.STRIKE and cause.seen == NOTHING:
                self.points[cause.subject, cause.other] = value
        return values

    def _learn_effects(self, case: Case) -> None:
        touched = self._company(case) | ({MOVING} if case.move in (Move.MADE, Move.BLOCKED) else set())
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
            others = _side(case, (subject, other)) if stage <= Stage.BUMP else NO_OTHERS
            if stage == Stage.TOUCH:
                others |= touched - {other}
            elif stage == Stage.USE and case.record.shot_about:
                others = frozenset([self._kinds["shot"].item(subject) - 1])
            self._rule(stage, subject, other).examples[
                case.held if stage == Stage.USE else reloaded, others, effect
            ] += case.count


def _side(case: Case, pair: Pair) -> frozenset[int]:
    for touch in case.touches if pair[0] == case.record.avatar else ():
        if touch.kind == pair[1] and touch.side != NIL:
            return frozenset([SIDES[touch.side]])
    return NO_OTHERS


def _each(groups: Counter[tuple[Source, ...]]) -> Counter[Source]:
    """The times that each source was present."""
    present: Counter[Source] = Counter()
    for sources, count in groups.items():
        for source in set(sources):
            present[source] += count
    return present


def _rivals_in(group: tuple[Source, ...], source: Source) -> tuple[Source, ...]:
    """The source and the others, less those that are the same meeting under another name."""
    same = source.key, (Stage.STRIKE, source.other, source.subject)
    return source, *(other for other in dict.fromkeys(group) if other.key not in same)
