"""What an opponent's actions under 471 say about the board, and where it will shoot next.

A small Bayesian network: the opponent's `type`, the cell's `content` and its `context` are the parents of
the `pattern` of actions on that cell. The types are the opponents fitted from saved games, the present one as
learned in play, and one that acts like the present one whatever the cell holds, and so tells nothing.

Each pattern's odds against the cells passed over weigh the placements on and beside its cell. The belief
about the type is updated every turn, and the tables after each game.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from battlebayes.belief import Belief, Counts, Regime
from battlebayes.game.board import Board
from battlebayes.priors.conduct import CONTENTS, CONTEXTS, LURES, PATTERNS, Conduct, ConductCounts, contents

if TYPE_CHECKING:
    import pandas as pd

SILENT, PRESENT = "tells nothing", "this opponent"
PATTERN_STRENGTH, LURE_STRENGTH = 5.0, 5.0
"""In observations: one game's actions outweigh the first guess."""
FORGETTING, DRIFT = 0.005, 0.01
"""For each game, the share of the counts that fades, and the chance that the opponent's type changes."""
TEMPERING = 0.5
"""Patterns on neighbouring cells overlap, so each counts for less in judging the type, and as a neighbour."""
LARGEST_LOG_RATIO = 4.0
"""No one action may outweigh a player's own peeks, in case the opponent has begun to bluff."""
NO_COUNTS = ConductCounts(np.zeros((len(CONTEXTS), len(CONTENTS), len(PATTERNS))), np.zeros((len(LURES), 2)))


class ConductModel:
    """What each type of opponent does, and which type this one is. `after_game` returns a new model."""

    def __init__(
        self,
        known: Mapping[str, ConductCounts] | None = None,
        present: ConductCounts = NO_COUNTS,
        regime: Regime | None = None,
    ) -> None:
        self.known, self.present = dict(known or {}), present
        self.regime = regime or Regime(Belief.uniform([SILENT, PRESENT, *self.known]), DRIFT, memory=0)
        self.types = self.regime.predict()
        """The belief about the opponent's type in the coming game."""

    def to_pgmpy(self) -> Any:
        """The model as a pgmpy network, with the nodes `type`, `context`, `content` and `pattern`.

        `type` is an opponent that `fit` met, the present one, or one whose actions tell nothing. `context`
        says whether a cell is near one's own actions, where a copycat's hits are no news. `content` is a
        ship, the water beside one, or open water. `pattern` is what the opponent did there, such as a peek
        or a shot in a run, and whether it has followed that up since.
        """
        from battlebayes.inference.network import NetworkBuilder

        met = 1 + sum(own.patterns[..., -1] for own in (self.present, *self.known.values()))
        builder = NetworkBuilder()
        builder.add("type", self.types.states, [], self.types.probability)
        builder.add("context", CONTEXTS, [], Belief.from_weights(np.sum(met, axis=1)).probability)
        builder.add("content", CONTENTS, ["context"], Belief.from_weights(met).probability.T)
        builder.add("pattern", PATTERNS, ["type", "context", "content"], np.moveaxis(self._tables, -1, 0))
        return builder.network

    def to_frame(self) -> pd.DataFrame:
        """The network's main table. `ratio` is what a pattern does to a content's odds against open water."""
        import pandas as pd

        rows = product(self.types.states, CONTEXTS, CONTENTS, PATTERNS)
        frame = pd.DataFrame(rows, columns=["type", "context", "content", "pattern"])
        return frame.assign(probability=self._tables.ravel(), ratio=np.exp(self._log_ratios).ravel())

    def hazard_frame(self) -> pd.DataFrame:
        """For each type and place, the chance that the opponent shoots a ship's cell there next turn."""
        import pandas as pd

        frame = pd.DataFrame(product(self.types.states, LURES), columns=["type", "place"])
        return frame.assign(probability=self._hazards.ravel())

    def read(self, conduct: Conduct, board: Board, occupancy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Log-likelihoods for each ship's placements, and the hazard of each of LURES.

        `occupancy` is the latest belief, against which the game so far sharpens the belief about the type.
        """
        cells, contexts, patterns = conduct.patterns()
        chances = contents(occupancy, conduct.shape)[cells]
        foreseen = np.einsum("kc,ktc->kt", chances, self._choices[:, contexts, :, patterns])
        types = self.types.condition(TEMPERING * np.log(foreseen).sum(axis=0))
        on_ship, beside = np.zeros((2, len(occupancy)))
        _, beside[cells], on_ship[cells] = types.expect(
            self._log_ratios[:, contexts, :, patterns].T.swapaxes(1, 2)
        )
        return board.per_placement(on_ship) + TEMPERING * board.alongside(beside), types.expect(
            self._hazards.T
        )

    def after_game(self, counts: ConductCounts) -> ConductModel:
        """Judge the type by a finished game, and add that game to what is known of the present opponent."""
        foreseen = TEMPERING * (counts.patterns * np.log(self._tables)).sum(axis=(1, 2, 3))
        patterns = _pattern_counts(self.present.patterns).forget(FORGETTING).add(counts.patterns)
        lures = _lure_counts(self.present.lures).forget(FORGETTING).add(counts.lures)
        return ConductModel(
            self.known, ConductCounts(patterns.observed, lures.observed), self.regime.update(foreseen)
        )

    @cached_property
    def _tables(self) -> np.ndarray:
        """`[type, context, content, pattern]`"""
        present = _pattern_counts(self.present.patterns)
        studied = [_pattern_counts(own.patterns).predict() for own in self.known.values()]
        return np.array([own.probability for own in (present.base, present.predict(), *studied)])

    @cached_property
    def _choices(self) -> np.ndarray:
        """The same, given that the opponent acted on the cell."""
        return self._tables / (1 - self._tables[..., -1:])

    @cached_property
    def _log_ratios(self) -> np.ndarray:
        """Each pattern against the cells passed over, and each content against open water."""
        log_odds = np.log(self._tables / self._tables[..., -1:])
        return np.clip(log_odds - log_odds[:, :, :1], -LARGEST_LOG_RATIO, LARGEST_LOG_RATIO)

    @cached_property
    def _hazards(self) -> np.ndarray:
        counts = [self.present, self.present, *self.known.values()]
        return np.array([_lure_counts(own.lures).predict().probability[:, 1] for own in counts])


def _pattern_counts(observed: np.ndarray) -> Counts:
    """They shrink toward the opponent's own mix of patterns, the same for every content."""
    pooled = Counts(Belief.uniform(PATTERNS, CONTEXTS), len(PATTERNS), observed.sum(axis=1)).predict()
    base = Belief(np.broadcast_to(pooled.log_probability[:, None], observed.shape), PATTERNS)
    return Counts(base, PATTERN_STRENGTH, observed)


def _lure_counts(observed: np.ndarray) -> Counts:
    guesses = [(1 - chance, chance) for chance in LURES.values()]
    return Counts(Belief.from_weights(guesses, ("spared", "shot"), list(LURES)), LURE_STRENGTH, observed)
