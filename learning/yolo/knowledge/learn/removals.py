"""What made each sprite vanish."""

from collections import Counter

from battlebayes.belief.rates import rate
from learning.yolo.knowledge.learn.cases import Case
from learning.yolo.knowledge.learn.credit import Suspects
from learning.yolo.knowledge.learn.effects import OLD_AGE, REMOVES, Pair, Source, Stage
from learning.yolo.knowledge.learn.ledger import Ledger
from learning.yolo.knowledge.learn.priors import Priors
from learning.yolo.knowledge.observe.records import Vanishing
from learning.yolo.knowledge.observe.tallies import UNIT, Tallies, keeps_course


class Removals:
    """Each removal joins its case: as a touch if the avatar is its cause, and else as a source."""

    def __init__(self, cases: list[Case], tallies: Tallies, priors: Priors, ledger: Ledger) -> None:
        self._kinds, self._pairs = tallies.kinds, tallies.pairs
        self.counts: Counter[Pair] = Counter()
        """By the kind that vanished and its cause."""
        vanishings = [(case, gone, self._causes(gone)) for case in cases for gone in case.record.vanished]
        groups: Counter[tuple[Pair, ...]] = Counter()
        suspected: Counter[Pair] = Counter()
        for case, _, pairs in vanishings:
            groups[pairs] += case.count
            suspected.update(dict.fromkeys(pairs, case.count))
        # A wall is never overlapped, but each sprite that it turned back unharmed speaks for it as well.
        suspects = Suspects[Pair](
            lambda pair: self.survivals(pair) + max(self._turned_back(pair) - suspected[pair], 0),
            lambda pair: priors.removes(*pair),
        )
        blamed = suspects.blame(groups)
        for (kind, cause), rivals in suspects.rivals.items():
            for key in ((Stage.STRIKE, kind, cause), (Stage.TOUCH, cause, kind), (Stage.BUMP, cause, kind)):
                ledger.doubts[key].against[REMOVES] = rivals.against
        for case, gone, pairs in (vanishing for vanishing in vanishings if vanishing[2]):
            kind, cause = blamed[pairs]
            self.counts[kind, cause] += case.count
            if cause == case.record.avatar:
                case.touches.append(gone.causes[cause]._replace(removed=True))
            else:
                case.sources.append(Source(Stage.STRIKE, kind, cause))

    def rate(self, pair: Pair) -> float:
        return rate(self.counts[pair], self.counts[pair] + self.survivals(pair), base=0, strength=0.5)

    def survivals(self, pair: Pair) -> int:
        return 0 if pair[1] == OLD_AGE else self._pairs["met"].item(pair)

    def _causes(self, gone: Vanishing) -> tuple[Pair, ...]:
        expired = gone.lifetime == self._kinds["oldest"].item(gone.kind) + 1
        return tuple((gone.kind, cause) for cause in [*gone.causes, *[OLD_AGE] * expired])

    def _turned_back(self, pair: Pair) -> float:
        """The steps of one kind onto another that were expected and did not come.

        One that keeps its course was only expected to turn aside before that was known.
        """
        if pair[1] == OLD_AGE or keeps_course(self._kinds[pair[0]]):
            return 0
        return (self._pairs["faced"].item(pair) - self._pairs["entered"].item(pair)) / UNIT
