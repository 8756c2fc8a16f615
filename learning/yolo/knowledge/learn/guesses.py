"""What is expected of a kind that was never touched: it is like the others of its sort."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from battlebayes.belief.rates import rate
from learning.yolo.knowledge.learn.effects import (
    BLOCKS,
    HEALTH,
    NOTHING,
    REMOVES,
    Chances,
    Effect,
    Key,
    Stage,
)
from learning.yolo.knowledge.learn.pair_rule import PairRule
from learning.yolo.knowledge.learn.priors import GUESS_STRENGTH, ONLY_WOUNDS, TRAITS, Priors

WOUNDS = Effect(gains=((HEALTH, -1),))
HOPEFUL = {NOTHING: 0.9, BLOCKS: 0.1}
"""More kinds block than this, but a move that is thought to be blocked would never be tried."""


def guess_effects(
    rules: Mapping[Key, PairRule], avatars: list[int], priors: Priors, has_health: bool
) -> dict[tuple[int, str], Chances]:
    """By stage and sort. Each kind that was met has one vote, for its usual effect."""
    votes: dict[tuple[int, str], dict[int, Effect]] = defaultdict(dict)
    for (stage, subject, kind), rule in rules.items():
        if stage in (Stage.BLOCK, Stage.TOUCH) and subject in avatars and kind < len(priors.sorts) - 1:
            usual, sort = rule.totals.most_common(1)[0][0], priors.sorts[kind]
            hurt = WOUNDS.gains * (usual.amount(HEALTH) < 0)
            votes[stage, sort][kind] = Effect(
                usual.blocks, usual.dies, usual.removes, score=usual.score, gains=hurt
            )
            votes[Stage.TOUCH, sort].setdefault(kind, NOTHING)  # A wall does no harm.
    guesses: dict[tuple[int, str], Chances] = {}
    for sort in set(priors.sorts):
        harms, vanishes, *_ = TRAITS[sort]
        wounds = harms * ONLY_WOUNDS * has_health
        touch = {
            Effect(dies=True): harms - wounds,
            WOUNDS: wounds,
            REMOVES: vanishes,
            NOTHING: 1 - harms - vanishes,
        }
        for stage, first in ((Stage.BLOCK, HOPEFUL), (Stage.TOUCH, touch)):
            cast = Counter(votes[stage, sort].values())
            guesses[stage, sort] = {
                effect: rate(cast[effect], cast.total(), first.get(effect, 0), GUESS_STRENGTH)
                for effect in (*first, *cast)
                if first.get(effect) or cast[effect]
            }
    return guesses
