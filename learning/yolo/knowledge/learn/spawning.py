"""Where new sprites come from: a spawner, or something that was removed."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from battlebayes.belief import Belief
from battlebayes.belief.rates import rate
from learning.yolo.knowledge.learn.credit import regular_or_by_chance
from learning.yolo.knowledge.learn.effects import OLD_AGE, Pair
from learning.yolo.knowledge.learn.priors import Priors
from learning.yolo.knowledge.learn.removals import Removals
from learning.yolo.knowledge.observe.evidence import Evidence
from learning.yolo.knowledge.observe.tallies import Tallies
from learning.yolo.observation import Row

RAREST_SPAWN, RAREST_SPREAD = 0.0005, 0.05
"""Births a tick, on a kind and beside it, under which it is taken for a bystander."""
MISCOUNT, COINCIDENCE = 0.1, 0.3
"""The share by which removals and births may differ, and the odds that such a birth is chance."""
BYSTANDER, BY_CHANCE = 0.3, 0.7
"""The prior odds that a kind only stands where the true cause acts, and that it does so again each time."""
MOST_PROOFS = 4
"""A coincidence may recur in every episode, so no more than this many repeats speak against one."""
ONE_BROOD = 0.3
"""Of the kinds that vanish whenever another appears in their place, the share that spawn it. The rest are
changed into it, by a timer, a switch or something hidden."""


class Brood(NamedTuple):
    spawner: int
    kind: int
    rate: float
    """The probability on every `period`th tick."""
    period: int
    support: int
    probability: float
    """That this is the true spawner."""


class Remains(NamedTuple):
    kind: int
    probability: float


def find_remains(
    born: list[int], tallies: Tallies, removals: Removals, priors: Priors
) -> dict[Pair, Remains]:
    """The likeliest thing that a kind leaves behind, by it and its remover."""
    found = (one for kind in born for one in _replaced_by(kind, tallies, removals, priors))
    return dict(sorted(found, key=lambda one: one[1].probability))


def _replaced_by(
    kind: int, tallies: Tallies, removals: Removals, priors: Priors
) -> Iterator[tuple[Pair, Remains]]:
    """The removals, each a kind and its cause, that are about as many as the births that followed them."""
    pairs = tallies.pairs[kind]
    born, litters = tallies.kinds[["born", "litters"]].item(kind)
    unexplained = born
    there = (pairs["born_at"] + pairs["born_from"])[(pairs["born_at"] > born / 2) & ~np.array(priors.scenery)]
    for gone in dict.fromkeys(gone for (gone, _), _ in removals.counts.most_common()):
        counts = {cause: count for (one, cause), count in removals.counts.items() if one == gone}
        # What is left may lie where the remover is.
        at_remover = (
            pairs["born_at"].item(cause)
            for cause, count in counts.items()
            if cause != OLD_AGE and gone != kind and abs(count - born) <= MISCOUNT * born
        )
        left = max([pairs["born_from"].item(gone), *at_remover])
        # A spawner that made the others, and was there for these births too, accounts for them.
        spawned = born > 2 * left and (there > born - left / 2).any()
        if not left or spawned or unexplained <= MISCOUNT * born:
            continue
        # One hypothesis for each cause, one that all of them leave it, and one of coincidence.
        stories = [*([cause] for cause in counts), *[list(counts)] * (len(counts) > 1)]
        errors = np.array([sum(map(counts.__getitem__, story)) - left for story in stories]) / (
            0.5 + MISCOUNT * left
        )
        elsewhere = 1 - min(max(pairs["born_from"].sum(), left) / born, 1)
        coincidence = COINCIDENCE ** min(left, litters, MOST_PROOFS) + COINCIDENCE * elsewhere
        chances = Belief([*-(errors**2) / 2, np.log(coincidence)]).probability
        if (best := int(chances.argmax())) < len(stories):
            for cause in stories[best]:
                if cause != OLD_AGE and removals.rate((gone, cause)) > 0.2:
                    yield (gone, cause), Remains(kind, chances.item(best))
                    unexplained -= counts[cause]


def broods_of(kind: int, evidence: Evidence, avatars: list[int], priors: Priors) -> Iterator[Brood]:
    tallies, ticks = evidence.tallies, evidence.ticks
    pairs = tallies.pairs[kind]
    born, litters = tallies.kinds[["born", "litters"]].item(kind)
    left = born
    for births, least in (
        (pairs["born_at"] + pairs["born_from"], RAREST_SPAWN),
        (pairs["born_beside"], RAREST_SPREAD),
    ):
        # Floor lies under every birth, but a spawner sees far more of them for the time it is there.
        often = births / np.maximum(tallies.kinds["seen"], 1)
        often[[kind, *avatars]] = 0
        for spawner in np.argsort(-births * often).tolist():
            count = births.item(spawner)
            if often[spawner] >= least and left > 0.02 * born and 0.2 * left <= count <= 1.5 * left:
                # A spawner keeps time from its own birth, and a birth at tick 0 fits any period.
                timed = not tallies.kinds["born"][spawner] and min(count, litters) - ticks[0] >= MOST_PROOFS
                period = max(pairs["birth_period"].item(spawner), 1) if timed else 1
                due = sum(steps for tick, steps in ticks.items() if tick % period == 0)
                duty = rate(due, ticks.total(), base=1, strength=1)
                company = (births >= 0.8 * count) & ~np.array(priors.scenery)
                company[[kind, spawner]] = False
                chance = _probability(spawner, births, often, litters, born, company.any())
                each = min(often.item(spawner) / duty, 1)
                yield Brood(spawner, kind, each, period, count, chance * _unchanged(pairs[spawner]))
                left -= count


def is_replaced(kind: int, tallies: Tallies, times: int) -> bool:
    """Whether others mostly appeared in the place of a kind, which vanished this many times."""
    heirs = np.delete(tallies.pairs["born_from"][:, kind], kind)
    return bool(2 * heirs.sum() > times)


def _unchanged(pair: Row) -> float:
    """That a kind made another, and was not itself changed into it. A spawner mostly outlasts its brood."""
    if not pair["born_from"]:
        return 1.0
    always = Belief(regular_or_by_chance(int(pair["born_from"]), int(pair["born_at"]))).probability.item(0)
    return 1 - always * (1 - ONE_BROOD)


def _probability(
    spawner: int, births: np.ndarray, often: np.ndarray, litters: int, born: int, met: bool
) -> float:
    """Against an unseen cause, a meeting, and each kind that was there for some of the same births.

    Births in one tick count once, as one of the `litters`. `met` says that some other thing was
    nearly always there too.
    """
    count = births[spawner]
    proofs = min(count, litters)
    rivals = (births >= count) & (births + count > 1.5 * born - 0.5 * count) & (often > 0)
    rivals[spawner] = False
    # A cause that is not in sight would also account for the births elsewhere.
    unseen = np.log(BYSTANDER * born / count) + proofs * np.log(BY_CHANCE)
    meeting = -min(proofs, MOST_PROOFS) * np.log(BY_CHANCE) if met else -np.inf
    return Belief([0, unseen, meeting, *proofs * np.log(often[rivals] / often[spawner])]).probability.item(0)
