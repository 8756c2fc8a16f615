"""A hider that learns where the opponent looks first."""

from collections.abc import Sequence

import numpy as np

from battlebayes.belief import Belief, Counts
from battlebayes.game import Fleet, Move, Rules
from battlebayes.game.board import board_of
from battlebayes.players.hiders import UniformHider

CANDIDATES = 100
FORGETTING = 0.05
"""For each game, so that it follows an opponent who changes within about twenty."""
STRENGTH = 3.0
"""The first guess at an opponent weighs as much as this many games."""
LEAST_EARLY, EARLY_RANGE = 0.25, 0.5
"""That guess stays away from certainty: a placement is found early with a chance of 1/4 to 3/4."""
BOLDNESS = 30.0
"""The inverse temperature of the choice: one of the few safest candidates, but not surely the safest."""
POWER = 3
"""A game lasts until the last ship is found, so one safe ship is worth more than several middling ones."""
HORIZON = 0.4
"""A placement that survives hunting shots at this share of the board counts as wholly safe."""


class EvasiveHider(UniformHider):
    """Draws uniform fleets, and picks among them with a leaning to those that would have been found late.

    It stays hard to read in two ways. A choice among 100 uniform fleets gives away under 7 bits of the 35 in
    a classic layout. And it forgets, so an opponent who catches on and shoots there drives it elsewhere.
    """

    learns = True

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        board = board_of(rules)
        # Until shown otherwise, the opponent looks first where most placements lie.
        exposure = board.per_placement(board.per_cell(board.fits)) / board.lengths[:, None]
        early = LEAST_EARLY + EARLY_RANGE * exposure / exposure.max()
        self.found = Counts(
            Belief.from_weights(np.stack([early, 1 - early], axis=-1), ("early", "late")), STRENGTH
        )

    def hide(self, rng: np.random.Generator) -> Fleet:
        candidates = self.layouts.draw(CANDIDATES, rng)
        late = self.found.predict().probability[np.arange(candidates.shape[1]), candidates, 1]
        return Fleet(self.rules, candidates[Belief(BOLDNESS * (late**POWER).sum(axis=1)).sample(rng)])

    def finish(self, incoming: Sequence[Move]) -> None:
        board = board_of(self.rules)
        late = np.ones(board.fits.size)
        for turn, cell in reversed(list(enumerate(self._hunting_shots(incoming)))):
            late[board.covering(cell)] = min(turn / (HORIZON * self.rules.cells), 1)
        late = late.reshape(board.fits.shape)
        self.found = self.found.forget(FORGETTING).add(np.stack([1 - late, late], axis=-1))

    def _hunting_shots(self, incoming: Sequence[Move]) -> list[int]:
        """Shots beside a hit show where the ships were, not where the opponent likes to look."""
        beside_hits, cells, neighbours = set[int](), [], board_of(self.rules).neighbours
        for move in incoming:
            if move.cell not in beside_hits:
                cells.append(move.cell)
            if move.result == "hit":
                beside_hits.update(neighbours[move.cell])
        return cells
