"""The posterior over histories, given one seat's trail and a model of the other seats.

Every history is extended by every action, and those that do not fit the trail are dropped. That is exact.
Once there are too many, the extensions are thinned to a fixed number, which makes this a particle filter.
Metropolis steps then deal the unseen cards afresh (`revision`), and if no particle is left, a local search
finds a new one (`repair`).
"""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from typing import NamedTuple

import numpy as np

from battlebayes.belief import Particles
from battlebayes.belief.belief import log_of
from battlebayes.support.errors import Contradiction, InputError
from battlebayes.turns.definition.rules import OVER, Action, Simulator
from battlebayes.turns.definition.trail import Trail
from battlebayes.turns.inference.deadline import Deadline
from battlebayes.turns.inference.histories import Explainer, History, LostBelief, Policy
from battlebayes.turns.inference.repair import repair
from battlebayes.turns.inference.revision import Reviser

SCOUTS = 3
"""Each action is tried after this many histories, to guess whether it is worth trying after the rest."""
LONG_SHOT = 0.003
"""The guess for the other actions when only one fits, as when the action is played in the open."""
CHAINS, CHAIN_WORTH = 8, 4
"""A chain's states hang together, so together they count for no more than that many particles."""
STEP_WORK = 200
"""Hidden steps between two sights may take this many times the particles' number."""

_Weighted = list[tuple[History, float]]
"""Histories, with their log weights."""


class Effort(NamedTuple):
    """`listed`, `spreading` and `repair` count steps of the game."""

    listed: int
    """The posterior is exact for as long as no step has more extensions than this."""
    particles: int
    spreading: int
    repair: int
    seconds: float = 10.0
    """A backstop for one update, which only a game with very slow steps reaches."""


FOR_PLAY = Effort(listed=1500, particles=128, spreading=2500, repair=300_000)
FOR_REVIEW = Effort(listed=10_000, particles=300, spreading=3000, repair=300_000)
FOR_STUDY = Effort(listed=100_000, particles=4000, spreading=30_000, repair=2_000_000, seconds=60.0)


class Tracker:
    def __init__(
        self, rules: Simulator, trail: Trail, policy: Policy | None, rng: np.random.Generator, effort: Effort
    ) -> None:
        """Without a `policy` the other seats are taken to play at random."""
        if rules.opaque:
            raise InputError(f"{rules.name} draws its own chance, so other deals cannot be weighed")
        self.trail, self.rng, self.effort = trail, rng, effort
        self.explainer = Explainer(rules, trail, policy, random.Random(int(rng.integers(2**63))))
        self.reviser = Reviser(self.explainer)
        self.particles = _particles([self.explainer.root()], [0.0])
        self.position, self.exact = 0, True

    @property
    def is_behind(self) -> bool:
        """Whether the trail has sights that the particles do not explain yet."""
        return self.position < len(self.trail.sights) - 1

    def posterior(self) -> Particles:
        """Over the histories that end as the last sight appears. After LostBelief, a call tries again."""
        self.explainer.deadline = Deadline(self.effort.seconds)
        start = self.position
        try:
            while self.is_behind:
                self._advance()
        except LostBelief:
            self.effort = self.effort._replace(
                repair=self.effort.repair // 2, seconds=self.effort.seconds / 2
            )
            raise
        if self.position > start and not self.exact:
            self.explainer.deadline = Deadline(self.effort.seconds / 10)
            with suppress(LostBelief):
                self._spread(self.effort.spreading)
        return self.particles

    def while_waiting(self, mover: int) -> Tracker:
        """A copy whose posterior takes in any steps since the last sight, given that `mover` is now to act.

        Those steps left no trace, so the seat cannot count them. If `mover` may be to act at several moments,
        each counts in proportion to the probability of reaching it.
        """
        self.posterior()
        if mover in (self.trail.seat, OVER):  # Both come with a new sight.
            return self
        later = copy(self)
        self.explainer.deadline = Deadline(self.effort.seconds)
        moments = [own for waiting, _ in later._unseen_steps() for own in waiting if own[0].mover == mover]
        if not moments:
            raise (Contradiction if later.exact else LostBelief)(
                f"found no history that fits what seat {self.trail.seat} saw, and whose turn it is"
            )
        later.particles = _particles(*zip(*moments, strict=True))
        return later

    def _unseen_steps(self) -> Iterator[tuple[_Weighted, _Weighted]]:
        """Step by step: the histories that stay at the present sight, and their children with the next."""
        explainer, effort = self.explainer, self.effort
        stop = explainer.work + STEP_WORK * effort.particles + 10 * effort.listed * self.exact
        waiting = list(zip(self.particles.samples, self.particles.belief.log_probability, strict=True))
        while waiting and explainer.work < stop:
            children = self._extend(waiting)
            yield waiting, [child for child in children if child[0].position > self.position]
            waiting = [child for child in children if child[0].position == self.position]
        self.exact &= not waiting

    def _advance(self) -> None:
        explainer, goal = self.explainer, self.position + 1
        arrived: _Weighted = []
        stuck: list[History] = []
        for waiting, children in self._unseen_steps():
            stuck += [history for history, _ in waiting[:: len(waiting) // SCOUTS + 1]]
            arrived += children
        if arrived:
            self.particles = _particles(*zip(*arrived, strict=True))
            if len(actions := {history.action: history.before for history, _ in arrived}) == 1:
                explainer.note_evident(*next((start, own) for own, start in actions.items() if start))
        elif self.exact:
            raise Contradiction("the model of the other seats gives no chance to what this seat saw")
        else:
            self._repair(stuck, goal)
        self.position = goal

    def _extend(self, waiting: _Weighted) -> _Weighted:
        """The histories one step longer that fit the trail."""
        explainer = self.explainer
        options = [explainer.options(history) for history, _ in waiting]
        owners = np.repeat(np.arange(len(waiting)), [len(actions) for actions, _ in options])
        actions = [action for own, _ in options for action in own]
        chances = [chance for _, own in options for chance in own]
        weights = np.array([weight for _, weight in waiting])[owners] + log_of(chances)
        tried: dict[int, History | None] = {}

        def child(index: int) -> History | None:
            if index not in tried:
                tried[index] = explainer.child(waiting[owners[index]][0], actions[index], chances[index])
            return tried[index]

        chosen = np.flatnonzero(weights > -np.inf)
        if len(chosen) > (self.effort.listed if self.exact else self.effort.particles):
            self.exact = False
            scouts: dict[Action, list[bool]] = defaultdict(list)
            for index in self.rng.permutation(chosen).tolist():
                if len(found := scouts[actions[index]]) < SCOUTS:
                    found.append(child(index) is not None)
            promise = _promise(scouts)
            guess = np.array([promise.get(action, 0.0) for action in actions])
            guess[list(tried)] = [own is not None for own in tried.values()]
            if not guess.any():
                return []
            guided = Particles(np.arange(len(actions)), weights + log_of(guess))
            kept = guided.thin(self.rng, self.effort.particles)
            chosen, total = kept.samples, np.logaddexp.reduce(guided.belief.log_weights)
            weights[chosen] = total + kept.belief.log_probability - np.log(guess[chosen])
        return [(own, weights[index]) for index in chosen.tolist() if (own := child(index))]

    def _repair(self, stuck: list[History], goal: int) -> None:
        if (found := repair(self.reviser, stuck, goal, self.effort.repair)) is None:
            raise LostBelief(f"found no history that fits what seat {self.trail.seat} saw")
        before = found.steps()[-1].start
        options = zip(*self.explainer.options(before), strict=True)
        if sum(self.explainer.child(before, *option) is not None for option in options) == 1:
            self.explainer.note_evident(before, found.action)
        self.particles = _particles([found], [0.0])

    def _spread(self, work: int) -> None:
        """Run chains from a few of the particles, and add all their states (Dau and Chopin, 2022)."""
        size = float(self.particles.effective_size)
        starts = self.particles.resample(self.rng, min(CHAINS, round(size))).samples
        visits: Counter[History] = Counter()
        for start in starts:
            states = list(self.reviser.chain(start, work // len(starts)))
            visits.update({state: count / len(states) for state, count in Counter(states).items()})
        if fresh := len(visits.keys() - set(starts)):
            worth = min(fresh / 2, CHAIN_WORTH * CHAINS)
            share = worth / (worth + size)
            weights = Counter({state: share * count / visits.total() for state, count in visits.items()})
            for history, probability in zip(self.particles.samples, self.particles.probability, strict=True):
                weights[history] += (1 - share) * probability
            spread = _particles(list(weights), log_of(list(weights.values())))
            self.particles = spread.thin(self.rng, self.effort.particles)


def _promise(scouts: dict[Action, list[bool]]) -> dict[Action, float]:
    if sum(map(any, scouts.values())) == 1:
        return {action: 1.0 if any(found) else LONG_SHOT for action, found in scouts.items()}
    return {action: (sum(found) + 0.5) / (len(found) + 0.5) for action, found in scouts.items()}


def _particles(histories: Sequence[History], log_weights: Sequence[float] | np.ndarray) -> Particles:
    return Particles(np.fromiter(histories, object, len(histories)), log_weights)
