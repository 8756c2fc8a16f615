"""The usual strong baseline: count each ship's placements as if it were alone on the board."""

from collections import Counter

import numpy as np

from battlebayes.game import Move
from battlebayes.inference.evidence import Evidence
from battlebayes.players.base import Shooter, best_cells

HIT_BONUS = 100.0
"""Large enough that any placement over a hit outweighs all those over none."""


class DensityShooter(Shooter):
    """A placement counts 100 times over for each hit under it that no sunk ship explains."""

    def start(self, rng: np.random.Generator) -> None:
        self.rng, self.evidence = rng, Evidence.empty(self.rules)
        self.open = self.evidence.board.fits

    def shoot(self) -> int:
        return self.salvo(1)[0]

    def salvo(self, shots: int) -> list[int]:
        board, possible = self.evidence.board, np.isfinite(self.evidence.placements.log_weights)
        unexplained = board.lengths[:, None] - self.evidence.intact
        weights = np.where(possible & self.open, HIT_BONUS**unexplained, 0)
        return best_cells(board.per_cell(weights), self.evidence.unshot, shots, self.rng)

    def observe(self, move: Move) -> None:
        self.evidence = self.evidence.after(move)
        if move.result == "sunk":
            self._clear_wrecks()

    def _clear_wrecks(self) -> None:
        """Close the placements that clash with what is surely wreckage, and those of ships surely sunk."""
        board, possible = self.evidence.board, np.isfinite(self.evidence.placements.log_weights).ravel()
        self.open = board.fits.copy()
        unnamed: Counter[int] = Counter()
        for move in (move for move in self.evidence.moves if move.result == "sunk"):
            over = board.covering(move.cell)
            ships, placements = np.divmod(over[possible[over]], board.fits.shape[1])
            boxes = board.boxes[ships, placements]
            self.open &= ~board.clashes((*boxes[:, :2].max(axis=0), *boxes[:, 2:].min(axis=0)))
            if not move.ship and np.ptp(board.lengths[ships]) == 0:
                unnamed[board.lengths[ships[0]]] += 1
        for length, sunk in unnamed.items():
            self.open[np.flatnonzero(board.lengths == length)[:sunk]] = False
