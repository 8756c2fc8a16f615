"""What the moves so far say about each ship taken alone."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from battlebayes.belief import Belief
from battlebayes.errors import Contradiction
from battlebayes.game import Move, Rules
from battlebayes.game.board import Board, board_of


@dataclass(frozen=True, eq=False)
class Evidence:
    """A layout agrees with the moves if each placement is possible and together they cover the hits."""

    board: Board
    placements: Belief
    """Each ship's placements, as if it were alone on the board."""
    hits: np.ndarray
    """1 for each cell that some ship must cover."""
    intact: np.ndarray
    """How many cells of each placement have not been hit."""
    moves: tuple[Move, ...] = ()

    @staticmethod
    @lru_cache(maxsize=32)
    def empty(rules: Rules) -> Evidence:
        board = board_of(rules)
        placements = Belief.from_weights(board.fits, board.names, rules.names)
        intact = (board.fits * board.lengths[:, None]).astype(np.int8)
        return Evidence(board, placements, np.zeros(rules.cells, np.uint8), intact)

    def after(self, move: Move) -> Evidence:
        """Add a move at a cell that has not been shot."""
        rules, over = self.board.rules, self.board.covering(move.cell)
        log_likelihood = np.zeros(self.intact.shape)
        hits, intact = self.hits, self.intact
        if move.result == "miss":
            log_likelihood.ravel()[over] = -np.inf
        else:
            hits, intact = hits.copy(), intact.copy()
            hits[move.cell] = 1
            intact.ravel()[over] -= 1
            if move.ship:
                ship = rules.names.index(move.ship)
                log_likelihood[ship] = -np.inf
                log_likelihood.ravel()[over] = np.where(over // intact.shape[1] == ship, 0, -np.inf)
            # Under hit-miss, "hit" does not say that the ship is still afloat.
            if move.result == "sunk" or rules.feedback != "hit-miss":
                sinks = intact.ravel()[over] == 0
                log_likelihood.ravel()[over[sinks != (move.result == "sunk")]] = -np.inf
        try:
            placements = self.placements.condition(log_likelihood)
        except Contradiction:
            raise impossible(rules, move) from None
        return Evidence(self.board, placements, hits, intact, (*self.moves, move))

    @property
    def afloat(self) -> int:
        """How many ships have not been reported sunk."""
        return len(self.intact) - sum(move.result == "sunk" for move in self.moves)

    def admits(self, layouts: np.ndarray) -> np.ndarray:
        """Which of these legal layouts agree with the moves."""
        ships = np.arange(layouts.shape[1])
        possible = np.isfinite(self.placements.log_weights[ships, layouts]).all(axis=1)
        covered = (self.board.lengths - self.intact[ships, layouts]).sum(axis=1)
        return possible & (covered == np.count_nonzero(self.hits))


def impossible(rules: Rules, move: Move) -> Contradiction:
    return Contradiction(
        f"'{move.text(rules)}' is impossible: no fleet agrees with it and the moves before it"
    )
