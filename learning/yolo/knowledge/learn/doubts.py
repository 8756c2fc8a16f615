"""The probability that a rule is true: its cause is the right one, always acts, and does no more."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from battlebayes.belief import Belief
from learning.yolo.knowledge.learn.credit import SLIPS, regular_or_by_chance
from learning.yolo.knowledge.learn.effects import Effect

MOVING_SLIPS = 0.03
"""Steps are misread more often where the other sprite moves."""
ODD = 0.1
"""A result that came with less than this share of a source's effects is an odd one."""


def credibility(fired: float, spared: float, against: Iterable[float], slips: float = SLIPS) -> Belief:
    """Over the hypotheses that a cause acts every time, that it acts by chance, and each rival one."""
    return Belief([*regular_or_by_chance(fired, spared, slips), *against])


class Doubt(NamedTuple):
    result: Effect
    times: int
    weight: float


class Doubts:
    """What speaks against the effects that were credited to one source."""

    def __init__(self) -> None:
        self.against: list[Doubt] = []
        """For each result that it was given, the log weight of the other explanations."""
        self.suspicions: list[Doubt] = []
        """For each result that another was given, the probability that it is this one's."""
        self.slips = SLIPS

    def probability(self, effect: Effect, fired: float, spared: float) -> float:
        """That this, and no more, is what the source always does.

        Doubt about a few odd steps is no doubt about an effect that was seen far more often.
        """
        against = (
            weight for result, times, weight in self.against if effect.has(result) and 2 * times >= fired
        )
        innocent = math.prod(
            1 - chance * min(times / (ODD * fired), 1)
            for result, times, chance in self.suspicions
            if fired and not effect.has(result)
        )
        return credibility(fired, spared, against, self.slips).probability.item(0) * innocent

    def deadliness(self, effect: Effect, fired: float) -> float:
        """That a source which has always had this effect kills the next time."""
        if not effect.dies:  # Even if the deaths are its doing, its record says how often.
            shares = (
                chance * times / (times + fired) for result, times, chance in self.suspicions if result.dies
            )
            return max(shares, default=0.0)
        against = [weight for result, _, weight in self.against if result.dies]
        return float(credibility(fired, 0, against).probability[:2].sum())


def untried_share(least: float, most: float, top: float) -> float:
    """Of the thresholds from 0 to `top`, those outside the range tried. Low ones are likelier."""
    top = max(top, most)
    return 1 - math.log((most + 1) / (least + 1)) / math.log(top + 1) if top > 0 else 0.0
