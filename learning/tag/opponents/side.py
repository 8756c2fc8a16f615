"""The styles of one side in one game.

Each player has a posterior of its own. Team-mates often steer alike, and then all their moves teach one
style several times as fast; a Belief weighs that against their being different. Together they also show
a change of style that the moves of each alone would leave in doubt.
"""

import operator
from collections.abc import Mapping
from functools import reduce

import numpy as np

from battlebayes.belief import Belief
from learning.tag.opponents.hypotheses import Hypotheses
from learning.tag.opponents.moves import Moves
from learning.tag.opponents.posterior import CHANGE_RATE, StylePosterior

_EITHER = Belief.uniform(["alike", "apart"])


class SideStyles:
    def __init__(
        self, hypotheses: Hypotheses, players: range, rng: np.random.Generator, size: int, memory: int
    ) -> None:
        self.players = {player: StylePosterior(hypotheses, rng, size, memory) for player in players}
        self._common = StylePosterior(hypotheses, rng, size, memory) if len(players) > 1 else None
        self._kinship = _EITHER

    @property
    def alike(self) -> float:
        """The probability that the players share one style."""
        return float(self._kinship.probability[0]) if self._common else 1.0

    def update(self, moves: Mapping[int, Moves]) -> None:
        apart = [self.players[player].update(own) for player, own in moves.items() if len(own)]
        if apart and self._common:
            before, changes = self._common.likeliest, len(self._common.changes)
            alike = self._common.update(reduce(operator.add, moves.values()))
            self._kinship = self._kinship.drift(_EITHER, CHANGE_RATE).condition([alike, sum(apart)])
            if len(self._common.changes) > changes:
                for own in self.players.values():
                    own.follow(before, self._common.likeliest)

    def best(self, player: int) -> StylePosterior:
        return self._common if self._common and self.alike > 0.5 else self.players[player]

    def histogram(self) -> np.ndarray:
        return np.sum([self.best(player).histogram() for player in self.players], axis=0)
