"""Where new sprites come from: a spawner, or something that was removed."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from battlebayes.belief.rates import rate
from learning.yolo.knowledge.learn.collisions import OLD_AGE, Collisions
from learning.yolo.knowledge.observe.tallies import Tallies

RAREST_SPAWN, RAREST_SPREAD = 0.0005, 0.05
"""Births a tick, on a kind and beside it, under which it is taken for a bystander."""


class Brood(NamedTuple):
    spawner: int
    kind: int
    rate: float
    """The probability on every `period`th tick."""
    period: int
    support: int


def replaced_by(kind: int, tallies: Tallies, collisions: Collisions) -> Iterator[tuple[int, int]]:
    """The removals, each a kind and its cause, that are about as many as the births that followed them."""
    unexplained = born = tallies.kinds["born"].item(kind)
    for (gone, cause), count in collisions.removals.most_common():
        left = tallies.pairs["born_from"].item(kind, gone)
        struck = cause != OLD_AGE and collisions.removal_rate(gone, cause) > 0.2
        if struck and 0.7 * count <= left <= 1.4 * count and unexplained > 0.1 * born:
            yield gone, cause
            unexplained -= left


def broods_of(kind: int, tallies: Tallies, ticks: Counter[int], avatars: list[int]) -> Iterator[Brood]:
    pairs, born = tallies.pairs[kind], tallies.kinds["born"].item(kind)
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
                period = max(pairs["birth_period"].item(spawner), 1) if count > 4 else 1
                due = sum(steps for tick, steps in ticks.items() if tick % period == 0)
                duty = rate(due, ticks.total(), base=1, strength=1)
                yield Brood(spawner, kind, min(often.item(spawner) / duty, 1), period, count)
                left -= count
