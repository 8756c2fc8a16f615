"""Everything learned up to one moment, and the questions that it answers about kinds."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

import numpy as np

from battlebayes.belief import Belief
from learning.yolo.knowledge.learn.collisions import Collisions
from learning.yolo.knowledge.learn.effects import (
    BLOCKS,
    HEALTH,
    NOTHING,
    OLD_AGE,
    Chances,
    Effect,
    Stage,
    amounts_of,
)
from learning.yolo.knowledge.learn.endings import Endings
from learning.yolo.knowledge.learn.guesses import guess_effects
from learning.yolo.knowledge.learn.motion import learn_gait
from learning.yolo.knowledge.learn.pair_rule import PairRule, news
from learning.yolo.knowledge.learn.priors import HARMS_ALL, Priors
from learning.yolo.knowledge.learn.spawning import broods_of, find_remains, is_replaced
from learning.yolo.knowledge.observe import tallies as t
from learning.yolo.knowledge.observe.evidence import Evidence
from learning.yolo.knowledge.observe.records import unpack
from learning.yolo.observation import LOSS, NIL, WIN, Held, Legend, Row

EDGE_BLOCKS = 0.8
"""The probability that the edge of the field blocks, before it is tried."""
JAMMED = 0.12
"""A kind that is this likely to give way with room behind it is not taken for a wall."""


@lru_cache(maxsize=1024)
def _entropy(weights: tuple[float, ...]) -> float:
    return float(Belief.from_weights(weights).entropy())


def _fatal_at(health: int, chances: Chances) -> Chances:
    """A hit that takes the last of the health kills, whether or not that has been seen of its cause."""
    fatal: Chances = defaultdict(float)
    for effect, chance in chances.items():
        fatal[effect._replace(dies=True) if 0 < health <= -effect.amount(HEALTH) else effect] += chance
    return dict(fatal)


class Rulebook:
    def __init__(self, legend: Legend, evidence: Evidence) -> None:
        self.legend = legend
        self.edge = len(legend.names)
        self.steps = evidence.steps
        self.variety = evidence.variety
        kinds, pairs, choices = evidence.tallies
        self._kinds, self._pairs = (array.view(int).copy().view(array.dtype) for array in (kinds, pairs))
        self.seen = (kinds["seen"] > 0)[:-1]
        self.priors = Priors(legend, kinds, self.steps)
        self.collisions = Collisions(evidence, t.Tallies(self._kinds, self._pairs, choices), self.priors)
        self.rules = self.collisions.rules
        changes = {effect for rule in self.rules.values() for effect in rule.totals if effect.becomes >= 0}
        corpses = {effect.becomes for effect in changes if effect.dies}
        played = {subject for stage, subject, _ in self.rules if stage == Stage.TIME}
        self.avatars = sorted(played | {effect.becomes for effect in changes if not effect.dies})
        self.endings = Endings(evidence.censuses, evidence.longest, legend, self.avatars, corpses)
        self.jams = {kind: jam for kind, jam in self.collisions.jams.items() if jam.pushable > JAMMED}
        self.ticks = evidence.ticks.copy()
        self.maxima: Counter[str] = Counter()
        for held in {held for experience in evidence.experiences for held in experience[1:3]}:
            self.maxima |= amounts_of(held)
        self._lives_on_health = not any(
            before[0] > 0 >= after[0] and not unpack(record).death
            for record, before, after, _ in evidence.experiences
        )
        # A box may be shoved in ways that go unnoticed, but too rarely to call it a mover.
        self.moving = (kinds["moves"] > kinds["shoved"])[:-1] & ~self.mask(self.avatars)
        caught = {kind for kind, cause in self.collisions.removals.counts if cause in self.avatars}
        self.gaits = {
            kind: learn_gait(kinds[kind], choices[kind], kind in caught)
            for kind in np.flatnonzero(self.moving).tolist()
        }
        made = {avatar: kinds["shot"].item(avatar) - 1 for avatar in self.avatars}
        self.shots = {avatar: shot for avatar, shot in made.items() if shot >= 0 and t.is_shot(kinds[shot])}
        self.lifetimes = {
            kind: kinds["oldest"].item(kind) + 1
            for (kind, cause), count in self.collisions.removals.counts.items()
            if cause == OLD_AGE and count > 1
        }
        self.replaced = {
            kind
            for kind in self.lifetimes
            if is_replaced(kind, evidence.tallies, self.collisions.removals.counts[kind, OLD_AGE])
        }
        """The kinds with a lifetime that give place to others."""
        born = sorted({*np.flatnonzero(kinds["born"]).tolist()} - {*self.shots.values(), *corpses})
        self.remains = find_remains(born, evidence.tallies, self.collisions.removals, self.priors)
        spawned = sorted({*born} - {left.kind for left in self.remains.values()})
        self.broods = [
            one for kind in spawned for one in broods_of(kind, evidence, self.avatars, self.priors)
        ]
        self.chances = lru_cache(maxsize=65_536)(self._chances)
        self.curiosity = lru_cache(maxsize=65_536)(self._curiosity)

    def mask(self, kinds: Iterable[int]) -> np.ndarray:
        mask = np.zeros(self.edge + 1, dtype=bool)
        mask[list(kinds)] = True
        return mask[:-1]

    def rule(self, stage: int, avatar: int, kind: int) -> PairRule | None:
        """The pair's own classifier, or else that of another kind of avatar."""
        known = (self.rules.get((stage, subject, kind)) for subject in (avatar, *self.avatars))
        return next(filter(None, known), None)

    def has_met(self, subject: int, kind: int) -> bool:
        return any((stage, subject, kind) in self.rules for stage in (Stage.BLOCK, Stage.TOUCH, Stage.BUMP))

    @cached_property
    def _guesses(self) -> dict[tuple[int, str], Chances]:
        return guess_effects(self.rules, self.avatars, self.priors, self.maxima[HEALTH] > 1)

    def _chances(
        self, stage: int, avatar: int, kind: int, held: Held, accompanied: bool = False, side: int = NIL
    ) -> Chances:
        if rule := self.rule(stage, avatar, kind):
            chances = rule.predict(held, accompanied, side)
            borrowed = (stage, avatar, kind) not in self.rules
            if borrowed and any(effect.dies for effect in rule.effects):
                chances = {effect: chance * HARMS_ALL for effect, chance in chances.items()}
                chances[NOTHING] = chances.get(NOTHING, 0) + 1 - HARMS_ALL
            return _fatal_at(held[0], chances) if rule.hurts and self._lives_on_health else chances
        if stage == Stage.BLOCK and kind == self.edge:
            return {BLOCKS: EDGE_BLOCKS}
        unknown = stage == Stage.BLOCK or (stage == Stage.TOUCH and not self.rule(Stage.BUMP, avatar, kind))
        if unknown and kind < self.edge and kind not in self.shots.values():
            return _fatal_at(held[0], self._guesses[stage, self.priors.sorts[kind]])
        return {NOTHING: 1.0}

    def likeliest(self, stage: int, avatar: int, kind: int, held: Held, accompanied: bool = False) -> Effect:
        chances = self.chances(stage, avatar, kind, held, accompanied)
        return max(chances, key=chances.__getitem__)

    def _curiosity(self, avatar: int, kind: int, held: Held) -> float:
        """The bits expected from touching a kind. For one never met, that is the entropy of the guesses."""
        stages = (
            Stage.BLOCK,
            Stage.BUMP if self.likeliest(Stage.BLOCK, avatar, kind, held).blocks else Stage.TOUCH,
        )
        if rules := [rule for stage in stages if (rule := self.rules.get((stage, avatar, kind)))]:
            jammed = news(self.jams[kind].pushable) if kind in self.jams else 0
            return max(jammed, *(rule.information_gain(held) for rule in rules))
        guesses = (self._guesses[stage, self.priors.sorts[kind]] for stage in (Stage.BLOCK, Stage.TOUCH))
        return sum(_entropy(tuple(guess.values())) for guess in guesses)

    def steers(self, avatar: int) -> bool:
        tally = self._kinds[avatar]
        obeyed, steered = sum(tally["obeyed"].tolist()), sum(tally["steered"].tolist())
        return 10 * obeyed + 10 > steered and not t.coasts(tally)

    def period(self, kind: int) -> int:
        return max(self._kinds["period"].item(kind), 1)

    def tries(self, avatar: int, kind: int) -> int:
        """The times that the avatar has tried to step onto a kind."""
        rule = self.rules.get((Stage.BLOCK, avatar, kind))
        return rule.totals.total() if rule else 0

    def is_scenery(self, kind: int) -> bool:
        return self.priors.scenery[kind]

    def unmet_by(self, kind: int) -> np.ndarray:
        """The kinds in the game that a box or a shot has not been seen to meet."""
        pairs = [*self.collisions.removals.counts, *(key[1:] for key in self.rules if key[0] == Stage.BLOCK)]
        met = self.mask(sum(pair) - kind for pair in pairs if kind in pair and OLD_AGE not in pair)
        stopped = self._pairs["faced"][kind, :-1] > t.UNIT
        return (
            self.seen
            & (self._pairs["met"][kind, :-1] == 0)
            & ~(met | stopped | self.mask([kind, *self.avatars]))
        )

    def fires(self, avatar: int, held: Held) -> bool:
        return self.likeliest(Stage.USE, avatar, -1, held).fires

    def use_untried(self, avatar: int, held: Held) -> bool:
        """Whether USE has hardly been tried, makes who knows what, or has done nothing and `held` is new."""
        rule = self.rules.get((Stage.USE, avatar, -1))
        if not rule or rule.totals.total() < 2 or (self.fires(avatar, held) and avatar not in self.shots):
            return True
        return rule.effects == [NOTHING] and any(rule.untried(held))

    def is_due(self, sprite: Row, tick: int, ahead: int) -> bool:
        """Whether a sprite may move in the step that ends `ahead` ticks after `tick`."""
        return bool(
            self.moving[sprite["kind"]] and t.is_due(sprite, self._kinds[sprite["kind"]], tick, ahead)
        )

    def greatest_step(self, kind: int) -> tuple[float, float]:
        return self._kinds["widest_x"].item(kind) / t.UNIT**2, self._kinds["widest_y"].item(kind) / t.UNIT**2

    def muzzle(self, avatar: int) -> list[float]:
        """Where its shot appears, in cells: ahead of it, and then along x and y."""
        return [self._kinds[name].item(avatar) / t.UNIT for name in ("shot_ahead", "shot_x", "shot_y")]

    def fleeting(self, ticks: int) -> np.ndarray:
        """The kinds of which none that appeared during play has grown this old."""
        return self._kinds["oldest"] < ticks

    def _usual(self, stage: int) -> Iterator[tuple[int, Effect]]:
        """Each kind, with each effect that it has on some kind of avatar under some condition."""
        for (at, subject, kind), rule in self.rules.items():
            if at == stage and subject in self.avatars and 0 <= kind < self.edge:
                yield from ((kind, line.effect) for line in rule.lines)

    @cached_property
    def walls(self) -> np.ndarray:
        found = set(self._usual(Stage.BLOCK))
        return self.mask(kind for kind, _ in found if (kind, NOTHING) not in found and kind not in self.jams)

    @cached_property
    def lasting_walls(self) -> np.ndarray:
        return self.walls & ~self.mask(kind for kind, _ in self.collisions.removals.counts)

    @cached_property
    def touched(self) -> np.ndarray:
        return self.mask(kind for stage, _, kind in self.rules if stage <= Stage.BLOCK)

    @cached_property
    def npcs(self) -> np.ndarray:
        return self.moving & ~self.mask(self.shots.values())

    @cached_property
    def carriers(self) -> np.ndarray:
        return self.mask(kind for kind, effect in self._usual(Stage.TOUCH) if effect.carries)

    @cached_property
    def pushable(self) -> dict[int, list[int]]:
        """With the kinds that each has been pushed into."""
        found: dict[int, list[int]] = {
            kind: [] for kind, effect in sorted(self._usual(Stage.TOUCH)) if effect.pushes
        }
        for (stage, kind, into), rule in sorted(self.rules.items()):
            if stage == Stage.BLOCK and kind in found and rule.totals[NOTHING] > rule.totals[BLOCKS]:
                found[kind].append(into)
        return found

    def familiarity(self, avatar: int) -> float:
        """The share of the other kinds seen that it has met."""
        others = set(np.flatnonzero(self.seen).tolist()) - {*self.avatars, *self.shots.values()}
        return sum(self.has_met(avatar, kind) for kind in others) / max(len(others), 1)

    @cached_property
    def goals(self) -> set[int]:
        """The kinds whose running out wins."""
        return self.endings.exhausted(WIN)

    @cached_property
    def precious(self) -> set[int]:
        """The kinds whose running out loses."""
        return self.endings.exhausted(LOSS)

    @cached_property
    def costly(self) -> set[int]:
        """The kinds whose removal costs points."""
        met = (*self._usual(Stage.TOUCH), *self._usual(Stage.BUMP))
        # A raider that dies on the town that it destroys is no progress, though the last one's end wins.
        struck = self.collisions.points.items()
        return {kind for kind, effect in met if effect.removes and effect.score < 0} | {
            kind for (kind, cause), points in struck if points < 0 and cause not in self.precious
        }
