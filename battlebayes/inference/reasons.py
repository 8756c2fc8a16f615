"""Why a cell is as likely as it is, in a few words."""

import numpy as np

from battlebayes.game import Rules
from battlebayes.inference.evidence import Evidence

CERTAIN = 1 - 1e-9
MOST_NAMED_HITS = 3


def why(evidence: Evidence, marginals: np.ndarray, cell: int) -> str:
    """Say what the placements over a cell mostly are: a wounded ship's, or an unfound one's."""
    board = evidence.board
    ship, placement = np.divmod(board.covering(cell), marginals.shape[1])
    chance = marginals[ship, placement]
    if not chance.any():
        return "no ship can lie there"
    wounded = chance * evidence.wounded[ship, placement]
    if wounded.sum() > chance.sum() / 2:
        likeliest = board.cells(ship[wounded.argmax()], placement[wounded.argmax()])
        hits = [board.rules.cell_names[own] for own in likeliest if evidence.hits[own] and own != cell]
        if hits:
            listed = " and ".join(hits) if len(hits) < MOST_NAMED_HITS else f"{hits[0]} to {hits[-1]}"
            return f"{'must be' if wounded.sum() > CERTAIN else 'may be'} the ship that was hit at {listed}"
    if chance.sum() > CERTAIN:
        return "every fleet that is still possible has a ship there"
    length = int(np.bincount(board.lengths[ship], chance - wounded).argmax())
    return f"room for a ship not yet found, most likely {ship_of_length(board.rules, length)}"


def ship_of_length(rules: Rules, length: int) -> str:
    """By name, if it has one and no other ship is as long."""
    if rules.named and rules.lengths.count(length) == 1:
        return f"the {rules.names[rules.lengths.index(length)]}"
    return f"one of length {length}"
