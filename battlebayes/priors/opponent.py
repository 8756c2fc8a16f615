"""What an opponent's actions under 471 say about the board, and where it will shoot next.

A small Bayesian network: the opponent's `type`, the cell's `content` and its `context` are the parents of
the `pattern` of actions on that cell. The types are the opponents fitted from saved games, the present one as
learned in play, and one that acts like the present one whatever the cell holds, and so tells nothing.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from battlebayes.belief import Belief, Counts
from battlebayes.game.board import Board
from battlebayes.priors.conduct import CONTENTS, CONTEXTS, LURES, PATTERNS, Conduct, Tallies, contents

if TYPE_CHECKING:
    import pandas as pd

SILENT, PRESENT = "tells nothing", "this opponent"
PATTERN_STRENGTH, LURE_STRENGTH = 5.0, 5.0
FORGETTING, DRIFT = 0.005, 0.01
TEMPERING = 0.5
"""Patterns on neighbouring cells overlap, so each counts for less in judging the type, and as a neighbour."""
LARGEST_LOG_RATIO = 4.0
NO_TALLIES = Tallies(np.zeros((len(CONTEXTS), len(CONTENTS), len(PATTERNS))), np.zeros((len(LURES), 2)))


class OpponentModel:
    """Immutable: `after_game` returns a new model."""

    def __init__(
        self,
        known: Mapping[str, Tallies] | None = None,
        present: Tallies = NO_TALLIES,
        types: Belief | None = None,
    ) -> None:
        self.known, self.present = dict(known or {}), present
        self.types = types or Belief.uniform([SILENT, PRESENT, *self.known])

    @cached_property
    def network(self) -> Any:
        """The pgmpy network that play reads its likelihoods from."""
        from battlebayes.inference.network import NetworkBuilder

        tallies = [self.present, self.present, *self.known.values()]
        tables = np.array([_pattern_counts(own.patterns).predict().probability for own in tallies])
        tables[0] = _pattern_counts(self.present.patterns).base.probability
        met = 1 + sum(own.patterns[..., -1] for own in tallies[1:])
        builder = NetworkBuilder()
        builder.add("type", self.types.states, [], self.types.probability)
        builder.add("context", CONTEXTS, [], Belief.from_weights(np.sum(met, axis=1)).probability)
        builder.add("content", CONTENTS, ["context"], Belief.from_weights(met).probability.T)
        builder.add("pattern", PATTERNS, ["type", "context", "content"], np.moveaxis(tables, -1, 0))
        return builder.network

    def to_pgmpy(self) -> Any:
        return self.network.copy()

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

    def after_game(self, tallies: Tallies) -> OpponentModel:
        foreseen = TEMPERING * (tallies.patterns * np.log(self._tables)).sum(axis=(1, 2, 3))
        types = self.types.condition(foreseen).drift(Belief.uniform(self.types.states), DRIFT)
        patterns = _pattern_counts(self.present.patterns).forget(FORGETTING).add(tallies.patterns)
        lures = _lure_counts(self.present.lures).forget(FORGETTING).add(tallies.lures)
        return OpponentModel(
            self.known,
            Tallies(patterns.observed, lures.observed),
            Belief(types.log_probability, types.states),
        )

    @cached_property
    def _tables(self) -> np.ndarray:
        """`[type, context, content, pattern]`"""
        return np.moveaxis(self.network.get_cpds("pattern").values, 0, -1)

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
        tallies = [self.present, self.present, *self.known.values()]
        return np.array([_lure_counts(own.lures).predict().probability[:, 1] for own in tallies])

    def __getstate__(self) -> dict[str, Any]:
        return {"known": self.known, "present": self.present, "types": self.types}


def _pattern_counts(observed: np.ndarray) -> Counts:
    """They shrink toward the opponent's own mix of patterns, the same for every content."""
    pooled = Counts(Belief.uniform(PATTERNS, CONTEXTS), len(PATTERNS), observed.sum(axis=1)).predict()
    base = Belief(np.broadcast_to(pooled.log_probability[:, None], observed.shape), PATTERNS)
    return Counts(base, PATTERN_STRENGTH, observed)


def _lure_counts(observed: np.ndarray) -> Counts:
    guesses = [(1 - chance, chance) for chance in LURES.values()]
    return Counts(Belief.from_weights(guesses, ("spared", "shot"), list(LURES)), LURE_STRENGTH, observed)
