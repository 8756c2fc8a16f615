"""The probability that a rule is true: its cause is the right one, always acts, and does no more."""

import math
from collections.abc import Iterable

from battlebayes.belief import Belief
from learning.yolo.knowledge.learn.credit import SLIPS, regular_or_by_chance
from learning.yolo.knowledge.learn.effects import Effect

MOVING_SLIPS = 0.03
"""Steps are misread more often where the other sprite moves."""


def credibility(fired: float, spared: float, against: Iterable[float], slips: float = SLIPS) -> Belief:
    """Over the hypotheses that a cause acts every time, that it acts by chance, and each rival one."""
    return Belief([*regular_or_by_chance(fired, spared, slips), *against])


class Doubts:
    """What speaks against the effects that were credited to one source."""

    def __init__(self) -> None:
        self.against: dict[Effect, float] = {}
        """For each result that it was given, the log weight of the other explanations."""
        self.suspicion: dict[Effect, float] = {}
        """For each result that another was given, the probability that it is this one's."""
        self.slips = SLIPS

    def probability(self, effect: Effect, fired: float, spared: float) -> float:
        """That this, and no more, is what the source always does."""
        against = (weight for result, weight in self.against.items() if effect.has(result))
        innocent = math.prod(
            1 - chance for result, chance in self.suspicion.items() if not effect.has(result)
        )
        return credibility(fired, spared, against, self.slips).probability.item(0) * innocent

    def deadliness(self, effect: Effect, fired: float) -> float:
        """That a source which has always had this effect is a cause of death."""
        if not effect.dies:
            return max((chance for result, chance in self.suspicion.items() if result.dies), default=0.0)
        against = [weight for result, weight in self.against.items() if result.dies]
        return float(credibility(fired, 0, against).probability[:2].sum())


def untried_share(least: float, most: float, top: float) -> float:
    """Of the thresholds from 0 to `top`, those outside the range tried. Low ones are likelier."""
    top = max(top, most)
    return 1 - math.log((most + 1) / (least + 1)) / math.log(top + 1) if top > 0 else 0.0
