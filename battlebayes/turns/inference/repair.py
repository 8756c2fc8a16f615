"""Finding a history that fits a trail when no particle does, by local search.

The search prefers histories that explain more of the trail, and then those whose next sight is nearer to the
true one, as text. Half of its changes swap two outcomes of chance, guessing from their names which.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from battlebayes.turns.definition.rules import CHANCE, draw
from battlebayes.turns.definition.trail import Sight
from battlebayes.turns.inference.histories import History, Step, Words, mentioned, words_of
from battlebayes.turns.inference.revision import Reviser, relabelled

FARTHER_CHANCE, SHORTER_CHANCE = 0.02, 0.003
"""Of accepting a history that is farther off, or explains less. That gets the search out of dead ends."""
TRIED_STARTS, KEPT_STARTS = 200, 3
PATIENCE = 300
"""Changes without progress, after which the search goes back to its best history, or starts from another."""


class _Attempt(NamedTuple):
    """A history that cannot be extended."""

    history: History
    shortfall: tuple[int, int]
    wanted: Words
    """The words of the true sight that its nearest one lacks."""
    in_the_way: list[Words]
    """Its nearest sight's other words, and the names of its legal actions, such as cards of a suit led."""


def repair(reviser: Reviser, stuck: Sequence[History], goal: int, work: int) -> History | None:
    """A history that reaches position `goal`, from some that fall short of it."""
    explainer, rng = reviser.explainer, reviser.rng
    stop, waited = explainer.work + work, 0
    starts = [_attempt(reviser, history) for history in rng.sample(stuck, min(len(stuck), TRIED_STARTS))]
    starts = sorted(starts, key=lambda own: own.shortfall)[:KEPT_STARTS]
    best = attempt = starts[0]
    while explainer.work < stop:
        explainer.work += 3
        if (waited := waited + 1) % PATIENCE == 0:
            attempt = best if waited // PATIENCE % 4 else rng.choice(starts)
        steps = attempt.history.steps()
        if not any(weights := reviser.weights(steps)):
            return None
        script = _hinted(reviser, attempt, steps) if rng.random() < 0.5 else None
        if not (script := script or reviser.changed(steps[draw(weights, rng.random) :])):
            continue
        reached, luck = explainer.replay(script, goal, stop, lenient=True).reached, rng.random()
        if reached.position == goal:
            return reached
        if reached.position >= attempt.history.position or luck < SHORTER_CHANCE:
            found = _attempt(reviser, reached)
            if found.shortfall <= attempt.shortfall or luck < FARTHER_CHANCE:
                attempt = found
            if found.shortfall <= best.shortfall:
                best, waited = found, waited * (found.shortfall == best.shortfall)
    return None


def _attempt(reviser: Reviser, history: History) -> _Attempt:
    explainer = reviser.explainer
    target, actions = explainer.trail.sights[history.position + 1], explainer.options(history)[0]
    sights = [explainer.sight_after(history, action) for action in actions] or [Sight("")]
    distances = {sight: _distance(sight, target) for sight in dict.fromkeys(sights)}
    nearest = min(distances, key=distances.__getitem__)
    own, true = Counter(words_of(nearest.seen)), Counter(words_of(target.seen))
    legal = [explainer.words(history, action) for action in actions if history.mover != CHANCE]
    shortfall = -history.position, distances[nearest]
    return _Attempt(history, shortfall, frozenset(true - own), [frozenset(own - true), *legal])


def _hinted(reviser: Reviser, attempt: _Attempt, steps: list[Step]) -> list[Step] | None:
    explainer, rng = reviser.explainer, reviser.rng
    hidden = {
        step.action: index
        for index, step in enumerate(steps)
        if step.start.mover == CHANCE and not explainer.is_evident(step)
    }
    if not hidden:
        return None
    # Where cards are dealt again and again, only the last deal of each matters.
    first = steps[min(hidden.values())].start
    outcomes = explainer.outcome_words(first)
    surplus, blocking = (mentioned(outcomes, own) for own in (attempt.in_the_way[:1], attempt.in_the_way))
    named = mentioned(outcomes, [attempt.wanted])
    wanted = [own for own in outcomes if own in named and own not in blocking]
    suspects = surplus if surplus and rng.random() < 0.5 else blocking
    old = rng.choice([own for own in hidden if own in suspects and rng.random() < 0.9] or list(hidden))
    new = rng.choice(wanted if wanted and rng.random() < 0.5 else reviser.loose(first) or list(outcomes))
    site = hidden[old]
    if new not in explainer.options(steps[site].start)[0]:
        site = min(site, hidden.get(new, site))
    return relabelled(steps[site:], {old: new, new: old}, everyone=rng.random() < 0.5)


def _distance(sight: Sight, target: Sight) -> int:
    """Line by line, the characters that are missing or left over, and a little for those out of place."""
    distance = len(set(sight.actions) ^ set(target.actions)) + (sight.payoff != target.payoff)
    lines = zip_longest(sight.seen.splitlines(), target.seen.splitlines(), fillvalue="")
    return distance + sum(_line_distance(own, other) for own, other in lines if own != other)


@lru_cache(maxsize=4096)
def _line_distance(own: str, other: str) -> int:
    surplus = sum(abs(own.count(letter) - other.count(letter)) for letter in {*own, *other})
    return 4 * surplus + min(sum(map(str.__ne__, own, other)), 3)
