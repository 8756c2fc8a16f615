"""The probability that a rule is true everywhere, and not only where it was tried."""

from collections.abc import Iterator

from battlebayes.belief import Belief
from learning.yolo.knowledge.learn.doubts import untried_share
from learning.yolo.knowledge.learn.effects import HEALTH, OLD_AGE, Key, Stage
from learning.yolo.knowledge.learn.pair_rule import Line, PairRule
from learning.yolo.knowledge.learn.priors import ONE_AT_A_TIME
from learning.yolo.knowledge.learn.rulebook import Rulebook

BEYOND = 3
"""Unless its limit has shown, a resource may matter at up to this many times the most that was held."""
ANOTHER = 0.25
"""A second condition is this much less likely than a first."""
UNSEEN_BROOD = 0.4
"""The probability that what a spawner seems to do is done by a brood that is spent too soon to be seen."""
SAME_JOURNEY, SAME_CLOCK = 1.0, 2.0
"""The odds against a lifetime of two causes that also come at the same age every time: something hidden on
a set course, and a timer or switch that changes one kind into the next."""
NOTABLE = 0.05
"""An untried condition is named if it is this likely to matter."""


class Claims:
    def __init__(self, rulebook: Rulebook) -> None:
        self._book = rulebook
        gains = (
            (rule, *gain)
            for rule in rulebook.rules.values()
            for line in rule.lines
            for gain in line.effect.gains
        )
        self._capped = {name for rule, name, change in gains if change > 0 and name in rule.named}

    def of_line(self, key: Key, line: Line) -> tuple[float, str]:
        """The probability, and the untried condition that weighs most against it."""
        book, (stage, subject, kind), rule = self._book, key, self._book.rules[key]
        chance = rule.probability(line)
        if stage == Stage.TIMER:  # The steps in which it did nothing left no trace of their ticks.
            heard = sum(
                one.totals.total() for other, one in book.rules.items() if other[::2] == (stage, kind)
            )
            chance *= heard / max(book.collisions.timers[kind].steps(book.ticks), heard)
        # A likely jam is stated as a condition, and an unlikely one is a doubt.
        if line.effect.blocks and subject in book.avatars and kind in book.collisions.jams.keys() - book.jams:
            chance *= 1 - book.collisions.jams[kind].pushable
        if line.effect.fires and book.shots.get(subject) not in rule.features:
            return chance * (1 - ONE_AT_A_TIME), "with a shot about"
        untried = list(self._untried(rule, line)) or [(0, "")]
        # Some amounts are likelier to matter than others, and it is not known which.
        share = (max(untried)[0] + sum(share for share, _ in untried) / len(untried)) / 2
        prior = book.priors.lurks(stage, kind, line.effect) * (ANOTHER if len(rule.lines) > 1 else 1)
        lurking = Belief.from_weights([1 - prior, prior * share]).probability.item(1)
        return chance * (1 - lurking), max(untried)[1] * (lurking > NOTABLE)

    def of_removal(self, kind: int, cause: int) -> float:
        """That a cause always removes a kind, with the points and remains that it is given."""
        book, left = self._book, self._book.remains.get((kind, cause))
        if cause == OLD_AGE:
            return self._of_lifetime(kind)
        spawns = cause not in book.gaits and any(brood.spawner == cause for brood in book.broods)
        chance = book.collisions.removal_probability((kind, cause))
        return chance * (1 - UNSEEN_BROOD * spawns) * (left.probability if left else 1)

    def _of_lifetime(self, kind: int) -> float:
        """No number of repeats tells age from a rival that repeats too. Shots start from many places."""
        book, gait = self._book, self._book.gaits.get(kind)
        travels = gait is not None and not gait.random and kind not in book.shots.values()
        causes = Belief.from_weights([1, SAME_JOURNEY * travels, SAME_CLOCK * (kind in book.replaced)])
        return book.collisions.removal_probability((kind, OLD_AGE)) * causes.probability.item(0)

    def _untried(self, rule: PairRule, line: Line) -> Iterator[tuple[float, str]]:
        """For health and each resource, the share of its thresholds that would not have shown yet."""
        maxima = self._book.maxima
        if sum(name != HEALTH for name in maxima) < self._book.legend.categories.count("resource"):
            yield 0.5, "with resources that were never held"
        for name in (name for name in maxima if name not in rule.named):
            least, most = (max(amount, 0) for amount in rule.tried(name, line.effect))
            # It goes without saying that what a rule spends must be there to spend.
            lives, words = name == HEALTH and least > 0, name or "health"
            floor = min(lives + max(-round(line.effect.amount(name)), 0), least)
            top = maxima[name] * (1 if lives or name in self._capped else BEYOND)
            share = untried_share(least - floor, most - floor, top - floor)
            yield share, f"with {words} below {least}" if least > floor else f"with {words} above {most}"
