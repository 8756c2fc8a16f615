"""What the moves so far say about each ship taken alone."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from battlebayes.belief import Belief
from battlebayes.belief.belief import log_of
from battlebayes.game import Move, Rules
from battlebayes.game.board import Board, board_of
from battlebayes.game.move import PEEK, RESULTS, UNSEEN
from battlebayes.inference.copied import Wreckage
from battlebayes.support.errors import Contradiction


@dataclass(frozen=True, eq=False)
class Evidence:
    """The moves are as likely as the product of a layout's placements' weights, if it covers the hits."""

    board: Board
    placements: Belief
    """Each ship's placements, as if it were alone on the board. Its log weights are log-likelihoods."""
    hits: np.ndarray
    """1 for each cell that some ship must cover."""
    intact: np.ndarray
    """How many cells of each placement have not been shot, leaving aside misses."""
    unshot: np.ndarray
    moves: tuple[Move, ...] = ()
    wrecked: np.ndarray | None = None
    """Under 471, where that is in doubt: placements on which the ships cannot all lie, or play had ended."""

    @staticmethod
    @lru_cache(maxsize=32)
    def empty(rules: Rules) -> Evidence:
        board = board_of(rules)
        placements = Belief.from_weights(board.fits, board.names, rules.names)
        intact = (board.fits * board.lengths[:, None]).astype(np.int8)
        hits, unshot = np.zeros(rules.cells, np.uint8), np.ones(rules.cells, bool)
        return Evidence(board, placements, hits, intact, unshot)

    def after(self, move: Move) -> Evidence:
        """Add a move. A shot must be at a cell that has not been shot."""
        rules, over = self.board.rules, self.board.covering(move.cell)
        wrecked = self.going_on().wrecked if rules.points else None
        hits, intact, placements = self.hits, self.intact, self.placements
        unshot = self.unshot.copy()
        unshot[move.cell] &= not move.fired
        if move.fired and move.result != "miss":
            hits, intact = hits.copy(), intact.copy()
            hits[move.cell] |= move.result != UNSEEN
            intact.ravel()[over] -= 1
        if move.result in RESULTS:
            peeked = move.action == PEEK
            log_likelihood = self._peek(move, over) if peeked else self._shot(move, over, intact)
            try:
                placements = placements.condition(log_likelihood)
            except Contradiction:
                raise impossible(rules, move) from None
        return Evidence(self.board, placements, hits, intact, unshot, (*self.moves, move), wrecked)

    def _shot(self, move: Move, over: np.ndarray, intact: np.ndarray) -> np.ndarray:
        rules, log_likelihood = self.board.rules, np.zeros(intact.shape)
        if move.result == "miss":
            log_likelihood.ravel()[over] = -np.inf
            return log_likelihood
        if move.ship:
            ship = rules.names.index(move.ship)
            log_likelihood[ship] = -np.inf
            log_likelihood.ravel()[over] = np.where(over // intact.shape[1] == ship, 0, -np.inf)
            if move.percent is not None:
                left = round(rules.lengths[ship] * (100 - move.percent) / 100)
                log_likelihood[ship, intact[ship] != left] = -np.inf
        if move.hull:
            shown = self.board.per_placement(np.bincount(move.hull, minlength=rules.cells))
            within = shown == self.board.lengths[:, None]
            if not isinstance(move, Wreckage):
                within &= shown == len(move.hull)
            log_likelihood.ravel()[over[~within.ravel()[over]]] = -np.inf
        # Under hit-miss, "hit" does not say that the ship is still afloat.
        elif move.result == "sunk" or (rules.feedback != "hit-miss" and move.percent != 100):
            sinks = intact.ravel()[over] == 0
            log_likelihood.ravel()[over[sinks != (move.result == "sunk")]] = -np.inf
        return log_likelihood

    def _peek(self, move: Move, over: np.ndarray) -> np.ndarray:
        """At most one ship covers the cell, so each can carry its likelihood relative to open water."""
        rules, log_likelihood = self.board.rules, np.zeros(self.intact.shape)
        assert rules.points
        assert move.cost is not None
        answer = (*rules.names, "").index(move.ship)
        by_content = np.log(rules.points.peek_table(move.cost, len(rules.ships))[:, answer])
        log_likelihood.ravel()[over] = by_content[over // self.intact.shape[1]] - by_content[-1]
        log_likelihood[0] += by_content[-1]
        return log_likelihood

    def weighed(self, log_likelihood: np.ndarray) -> Evidence:
        """Add evidence from elsewhere, as a log-likelihood for each ship's placements."""
        return replace(self, placements=self.placements.condition(log_likelihood))

    def assuming(self, cell: int, occupied: bool) -> Evidence:
        """Add that a cell holds a ship, or none, without shooting at it."""
        if occupied:
            return replace(self, hits=self.hits | (np.arange(len(self.hits)) == cell))
        clear = np.ones(self.intact.shape)
        clear.ravel()[self.board.covering(cell)] = 0
        return self.weighed(log_of(clear))

    def going_on(self) -> Evidence:
        """Add that the fleet is not yet sunk. That is news only if unseen shots might have sunk it."""
        wrecked = (self.intact == 0) & np.isfinite(self.placements.log_weights)
        return replace(self, wrecked=wrecked if wrecked.any(axis=1).all() else None)

    def all_sunk(self) -> Evidence:
        return self.weighed(log_of(self.intact == 0))

    def cases(self) -> list[Evidence]:
        """Plain products of weights that add up to this evidence: one for each ship as the first afloat."""
        if self.wrecked is None:
            return [self]
        cases, possible = [], np.isfinite(self.placements.log_weights)
        for first in range(len(possible)):
            allowed = np.vstack([self.wrecked[:first], ~self.wrecked[first], possible[first + 1 :]])
            if (allowed & possible).any(axis=1).all():
                cases.append(replace(self.weighed(log_of(allowed)), wrecked=None))
        return cases

    @property
    def wounded(self) -> np.ndarray:
        """The placements that have been shot at."""
        return self.intact < self.board.lengths[:, None]

    @property
    def afloat(self) -> int:
        """How many ships have not been reported sunk."""
        return len(self.intact) - sum(move.result == "sunk" for move in self.moves)

    def log_likelihood(self, layouts: np.ndarray) -> np.ndarray:
        """Of each of these legal layouts."""
        ships = np.arange(layouts.shape[1])
        agrees = self.board.per_placement(self.hits)[ships, layouts].sum(axis=1) == self.hits.sum()
        if self.wrecked is not None:
            agrees &= ~self.wrecked[ships, layouts].all(axis=1)
        return np.where(agrees, self.placements.log_weights[ships, layouts].sum(axis=1), -np.inf)


def impossible(rules: Rules, move: Move) -> Contradiction:
    return Contradiction(
        f"'{move.text(rules)}' is impossible: no fleet agrees with it and the moves before it"
    )
