"""The built-in players. Each is handed its own trail, and never a state."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from battlebayes.turns.definition.referee import Player
from battlebayes.turns.definition.rules import Simulator, draw
from battlebayes.turns.definition.trail import Trail
from battlebayes.turns.definition.view import View
from battlebayes.turns.inference.histories import LostBelief, Policy
from battlebayes.turns.inference.tracking import FOR_PLAY, Tracker
from battlebayes.turns.opponents.opponent import Opponent
from battlebayes.turns.opponents.situations import ListedSituations, situations_of
from battlebayes.turns.playing.search import SEARCH_WORK, Search
from battlebayes.turns.solving.equilibrium import (
    best_response,
    equilibrium_of,
    restricted_response,
    seat_of_sequences,
)
from battlebayes.turns.solving.tree import Tree, listed

TRUST = 0.99
"""The probability with which a response assumes that a habit holds."""
CURIOSITY = 10.0
"""A response earns a bonus for each situation that it steers an opponent into, so that it keeps learning.

That is this, times the variance of the habits there and the spread of the payoffs, over the root of the
number of situations: the more there are, the less often a lesson is used again."""
SLACK = 0.005
"""An exploiter may take actions that fall short of its best by this share of the payoffs' spread."""


class RandomPlayer(Player):
    def choose(self, view: View, trail: Trail) -> int:
        return int(view.rng.random() * len(view.actions))


class EquilibriumPlayer(Player):
    def __init__(self, rules: Simulator) -> None:
        self.rules = rules
        equilibrium_of(self.tree)

    @property
    def tree(self) -> Tree:
        return listed(self.rules, "equilibrium")

    def strategy(self, seat: int) -> np.ndarray:
        """What it plays in its next game in that seat."""
        return equilibrium_of(self.tree)

    def choose(self, view: View, trail: Trail) -> int:
        return draw(self.strategy(view.seat)[self.tree.sequences(trail)].tolist(), view.rng.random)


class _Play(NamedTuple):
    """What `bayes` plays, and the table of a best response to that."""

    strategy: np.ndarray
    exploiting: np.ndarray

    @classmethod
    def of(cls, tree: Tree, strategy: np.ndarray) -> _Play:
        exploiting = best_response(tree, strategy, SLACK * tree.form.payoffs.std())[0]
        return cls(strategy, situations_of(tree).table(exploiting))


@lru_cache(maxsize=4)
def _balanced(tree: Tree) -> _Play:
    return _Play.of(tree, equilibrium_of(tree))


class RespondingPlayer(EquilibriumPlayer):
    """`bayes` in a listed game. It answers habits with a restricted Nash response.

    It knows each opponent by how many seats after its own that one sits.
    """

    def __init__(self, rules: Simulator, prior: np.ndarray | None = None) -> None:
        super().__init__(rules)
        self.opponents = [Opponent(self.situations, prior) for _ in range(rules.seats - 1)]
        self._plays: dict[int, _Play] = {}

    @property
    def situations(self) -> ListedSituations:
        return situations_of(self.tree)

    def strategy(self, seat: int) -> np.ndarray:
        return self._play(seat).strategy if self._responds else equilibrium_of(self.tree)

    def finish(self, trail: Trail) -> None:
        situations, seated = self.situations, self._seated(trail.seat)
        before = [opponent.has_habit for opponent in self.opponents]
        play = self._play(trail.seat) if self._responds else _balanced(self.tree)
        expected = {seat: own.strategy(situations) for seat, own in seated.items()} if len(seated) > 1 else {}
        for seat, opponent in seated.items():
            others = {other: strategy for other, strategy in expected.items() if other != seat}
            if opponent.learn(situations, situations.explanations(trail, seat, others), play.exploiting):
                self._plays.clear()
        if before != [opponent.has_habit for opponent in self.opponents]:
            self._plays.clear()

    @property
    def _responds(self) -> bool:
        return any(opponent.has_habit for opponent in self.opponents)

    def _play(self, seat: int) -> _Play:
        if seat not in self._plays:
            tree, situations = self.tree, self.situations
            seats, expected, doubt = seat_of_sequences(tree), tree.uniform(), np.zeros(len(tree.owner))
            for other, opponent in self._seated(seat).items():
                own = seats == other
                expected[own] = opponent.strategy(situations)[own]
                doubt[own] = situations.strategy(opponent.doubt * situations.legal)[own]
            bonus = CURIOSITY * tree.form.payoffs.std() * doubt / len(situations.rows) ** 0.5
            response = restricted_response(tree, seat, expected, TRUST, bonus)
            self._plays[seat] = _Play.of(tree, np.where(seats == seat, response, expected))
        return self._plays[seat]

    def _seated(self, seat: int) -> dict[int, Opponent]:
        return {(seat + gap) % self.rules.seats: own for gap, own in enumerate(self.opponents, start=1)}


class SearchingPlayer(Player):
    """`bayes` in a game too large to list."""

    def __init__(self, rules: Simulator, policy: Policy | None = None, work: int = SEARCH_WORK) -> None:
        self.rules, self.policy, self.work = rules, policy, work
        self._tracker: Tracker | None = None

    def choose(self, view: View, trail: Trail) -> int:
        if len(view.actions) == 1:
            return 0
        if self._tracker is None or self._tracker.trail is not trail:
            self._tracker = Tracker(self.rules, trail, self.policy, view.rng, FOR_PLAY)
        try:
            particles = self._tracker.posterior()
        except LostBelief:
            self.guesses += 1
            return int(view.rng.integers(len(view.actions)))
        search = Search(self.rules, view.seat, self.policy, view.rng)
        return search.best(particles, trail.sights[-1].actions, self.work)

    def finish(self, trail: Trail) -> None:
        self._tracker = None
