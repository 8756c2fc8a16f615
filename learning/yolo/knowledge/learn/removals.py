"""What made each sprite vanish."""

import math
from collections import Counter, defaultdict

from battlebayes.belief.rates import rate
from learning.yolo.knowledge.learn.cases import Case
from learning.yolo.knowledge.learn.credit import Suspects, presence
from learning.yolo.knowledge.learn.doubts import Doubt
from learning.yolo.knowledge.learn.effects import OLD_AGE, REMOVES, Pair, Source, Stage
from learning.yolo.knowledge.learn.ledger import Ledger
from learning.yolo.knowledge.learn.priors import Priors
from learning.yolo.knowledge.observe.records import Vanishing
from learning.yolo.knowledge.observe.tallies import UNIT, Tallies, keeps_course

AGES = 50
"""A lifetime could as well have been any of about this many."""
Causes = tuple[Pair, ...]


class Removals:
    """Each removal joins its case: as a touch if the avatar is its cause, and else as a source."""

    def __init__(self, cases: list[Case], tallies: Tallies, priors: Priors, ledger: Ledger) -> None:
        self._kinds, self._pairs = tallies.kinds, tallies.pairs
        self.counts: Counter[Pair] = Counter()
        """By the kind that vanished and its cause."""
        self._lifetimes = (tallies.kinds["oldest"] + 1).tolist()
        causes = [[self._causes(gone) for gone in case.record.vanished] for case in cases]
        groups: Counter[Causes] = Counter()
        for case, found in zip(cases, causes, strict=True):
            for pairs in found:
                groups[pairs] += case.count
        self._suspected = presence(groups)
        suspects = Suspects[Pair](self.spared, lambda pair: priors.removes(*pair))
        blamed = suspects.blame(groups)
        occasions = _occasions(cases, causes, blamed)
        self.steps = Counter({pair: own.total() for pair, own in occasions.items()})
        """Those that speak for each cause."""
        for (kind, cause), (times, *_) in suspects.rivals.items():
            if own := occasions.get((kind, cause)):
                against = suspects.weigh((kind, cause), own, self.steps).against
            else:
                against = -math.log(priors.removes(kind, cause))
            against += math.log(AGES) * (cause == OLD_AGE)
            for key in ((Stage.STRIKE, kind, cause), (Stage.TOUCH, cause, kind), (Stage.BUMP, cause, kind)):
                ledger.doubts[key].against.append(Doubt(REMOVES, times, against))
        for case, found in zip(cases, causes, strict=True):
            for gone, pairs in zip(case.record.vanished, found, strict=True):
                if pairs:
                    kind, cause = pair = blamed[pairs]
                    self.counts[pair] += case.count
                    if cause == case.record.avatar:
                        case.touches.append(gone.causes[cause]._replace(removed=True))
                    else:
                        case.sources.append(Source(Stage.STRIKE, kind, cause))

    def rate(self, pair: Pair) -> float:
        return rate(self.counts[pair], self.counts[pair] + self.survivals(pair), base=0, strength=0.5)

    def survivals(self, pair: Pair) -> int:
        return 0 if pair[1] == OLD_AGE else self._pairs["met"].item(pair)

    def spared(self, pair: Pair) -> float:
        """A wall is never overlapped, but each sprite that it turned back unharmed speaks for it as well."""
        return self.survivals(pair) + max(self._turned_back(pair) - self._suspected[pair], 0)

    def _causes(self, gone: Vanishing) -> Causes:
        expired = gone.lifetime == self._lifetimes[gone.kind]
        return tuple((gone.kind, cause) for cause in [*gone.causes, *[OLD_AGE] * expired])

    def _turned_back(self, pair: Pair) -> float:
        """The steps of one kind onto another that were expected and did not come.

        One that keeps its course was only expected to turn aside before that was known.
        """
        if pair[1] == OLD_AGE or keeps_course(self._kinds[pair[0]]):
            return 0
        return (self._pairs["faced"].item(pair) - self._pairs["entered"].item(pair)) / UNIT


def _occasions(
    cases: list[Case], causes: list[list[Causes]], blamed: dict[Causes, Pair]
) -> dict[Pair, Counter[Causes]]:
    """Sprites that vanish together may share one unseen cause, so only a step's clearest case counts.

    None does if one of the same kind vanished with no cause in sight, as when a switch takes them all.
    """
    occasions: dict[Pair, Counter[Causes]] = defaultdict(Counter)
    for case, found in zip(cases, causes, strict=True):
        swept = {gone.kind for gone, group in zip(case.record.vanished, found, strict=True) if not group}
        groups = sorted(
            (group for group in found if group and group[0][0] not in swept), key=len, reverse=True
        )
        for pair, clearest in {blamed[group]: group for group in groups}.items():
            occasions[pair][clearest] += case.count
    return occasions
