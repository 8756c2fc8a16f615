"""The styles of one side in one game.

Each player has a posterior of its own. Team-mates often steer alike, and then all their moves teach one
style several times as fast; a Regime weighs that against their being different. Together they also show
a change of style that the moves of each alone would leave in doubt.
"""

import operator
from collections.abc import Mapping
from functools import reduce

import numpy as np

from battlebayes.belief import Belief, Regime
from learning.tag.opponents.hypotheses import Hypotheses
from learning.tag.opponents.moves import Moves
from learning.tag.opponents.posterior import CHANGE_RATE, StylePosterior


class SideStyles:
    def __init__(
        self, hypotheses: Hypotheses, players: range, rng: np.random.Generator, size: int, memory: int
    ) -> None:
        self.players = {player: StylePosterior(hypotheses, rng, size, memory) for player in players}
        self._common = StylePosterior(hypotheses, rng, size, memory) if len(players) > 1 else None
        self._kinship = Regime(Belief.uniform(["alike", "apart"]), CHANGE_RATE, memory=0)

    @property
    def alike(self) -> float:
        """The probability that the players share one style."""
        return float(self._kinship.belief.probability[0]) if self._common else 1.0

    def update(self, tick: int, moves: Mapping[int, Moves]) -> None:
        apart = [self.players[player].update(tick, own) for player, own in moves.items() if len(own)]
        if apart and self._common:
            changes = len(self._common.changes)
            alike = self._common.update(tick, reduce(operator.add, moves.values()))
            self._kinship = self._kinship.update([alike, sum(apart)])
            if len(self._common.changes) > changes:
                for own in self.players.values():
                    own.follow(self._common)

    def best(self, player: int) -> StylePosterior:
        return self._common if self._common and self.alike > 0.5 else self.players[player]

    def histogram(self) -> np.ndarray:
        return np.sum([self.best(player).histogram() for player in self.players], axis=0)
