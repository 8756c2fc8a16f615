"""Adding moves that a person gave, and that may be wrong."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import reduce
from typing import NamedTuple

import numpy as np

from battlebayes.game import Move
from battlebayes.inference.copied import Located, Wreckage, as_played
from battlebayes.inference.evidence import Evidence, impossible
from battlebayes.inference.mixture import Mixture
from battlebayes.support.errors import Contradiction, InputError, located


class Checker(NamedTuple):
    """It raises Contradiction unless some fleet that the prior allows agrees with all the moves."""

    prior: Mixture
    seed: int

    def allows(self, evidence: Evidence) -> bool:
        rng = np.random.default_rng(self.seed)
        return any(habit.allows(evidence, rng) for habit in self.prior.habits)

    def add(self, evidence: Evidence, move: Move) -> Evidence:
        after = _taken(evidence, move)
        if after is not evidence and not self.allows(after):
            raise impossible(evidence.board.rules, move)
        return after

    def add_all(self, evidence: Evidence, moves: Iterable[Located]) -> Evidence:
        """Moves that cannot have been played as they stand are tried as a board copied from a screen."""
        entries: list[Located] = []
        try:
            entries.extend(moves)
        except InputError:
            if sum(move.result == "sunk" for _, move in entries) < 2:
                self._add_in_turn(evidence, entries)  # An earlier line may be at fault too.
            raise
        try:
            return self._add_in_turn(evidence, entries)
        except Contradiction:
            if not (played := as_played(evidence.board.rules, entries, evidence.moves)):
                raise
        return self._add_in_turn(evidence, played)

    def _add_in_turn(self, evidence: Evidence, entries: Sequence[Located]) -> Evidence:
        with suppress(Contradiction):  # One search at the end is enough, unless a line is at fault.
            after = reduce(_taken, (move for _, move in entries), evidence)
            if after is evidence or self.allows(after):
                return after
        for where, move in entries:
            with located(where):
                evidence = self.add(evidence, move)
        return evidence


def _taken(evidence: Evidence, move: Move) -> Evidence:
    """With every check but the search for a fleet. A repeated move changes nothing."""
    implied = [cell for cell in move.hull if cell != move.cell and evidence.unshot[cell]]
    if implied and not isinstance(move, Wreckage):
        return _taken(_taken(evidence, Move(implied[0], "hit")), move)
    if not move.fired or evidence.unshot[move.cell]:
        return evidence.after(move)
    earlier = next(own for own in evidence.moves if own.fired and own.cell == move.cell)
    if move in (earlier, earlier.unseen()):
        return evidence
    raise Contradiction(f"that cell was shot before, with the answer '{earlier.text(evidence.board.rules)}'")
