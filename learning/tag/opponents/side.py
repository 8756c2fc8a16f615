"""The styles of one side in one game.

Each player has a posterior of its own. Team-mates often steer alike, and then all their moves teach one
style several times as fast; a Regime weighs that against their being different. Together they also show
a change of style that the moves of each alone would leave in doubt.
"""

import operator
from collections.abc import Callable, Mapping
from functools import reduce

import numpy as np

from battlebayes.belief import Belief, Regime
from learning.tag.opponents.moves import Moves
from learning.tag.opponents.posterior import CHANGE_RATE, StylePosterior


class SideStyles:
    def __init__(self, posterior: Callable[[], StylePosterior], players: range, pooled: bool) -> None:
        """With `pooled`, the players are taken to be alike, and only their common style is learned."""
        self._apart = {} if pooled or len(players) == 1 else {player: posterior() for player in players}
        self._common = posterior()
        self.players = {player: self._apart.get(player, self._common) for player in players}
        self._kinship = Regime(Belief.uniform(["alike", "apart"]), CHANGE_RATE, memory=0)

    @property
    def alike(self) -> float:
        """The probability that the players share one style."""
        return float(self._kinship.belief.probability[0]) if self._apart else 1.0

    def update(self, tick: int, moves: Mapping[int, Moves]) -> None:
        if not len(together := reduce(operator.add, moves.values())):
            return
        changes = len(self._common.changes)
        alike = self._common.update(tick, together)
        if self._apart:
            apart = sum(self._apart[player].update(tick, own) for player, own in moves.items() if len(own))
            self._kinship = self._kinship.update([alike, apart])
        if len(self._common.changes) > changes:
            for own in self._apart.values():
                own.follow(self._common)

    def best(self, player: int) -> StylePosterior:
        return self._common if self.alike > 0.5 else self.players[player]

    def histogram(self) -> np.ndarray:
        return np.sum([self.best(player).histogram() for player in self.players], axis=0)
