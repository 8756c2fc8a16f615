"""A problem with its equal ships taken together, as the sweep wants it.

Ships are of one *kind* if they have the same length and the same weights. The sweep has to count the ships
of each kind that it has laid, and its cost grows with the product of those counts. A hit that only one kind
can cover *anchors* a ship of that kind: since the hit is covered exactly once, that ship needs no counting.
"""

from typing import NamedTuple

import numpy as np

from battlebayes.inference.posterior import Problem


class Kinds(NamedTuple):
    ships: list[np.ndarray]
    """The ships of each kind."""
    unanchored: np.ndarray
    """How many of them are left to count."""
    kind: np.ndarray
    """This and the following have an entry for each placement that is still possible."""
    placement: np.ndarray
    boxes: np.ndarray
    weight: np.ndarray
    anchored: np.ndarray


def kinds_of(problem: Problem, order: np.ndarray) -> Kinds:
    """The placements come sorted by where their first cell stands in `order`."""
    board, members = problem.board, dict[tuple[int, bytes], list[int]]()
    for ship, weights in enumerate(problem.weights):
        members.setdefault((board.rules.lengths[ship], weights.tobytes()), []).append(ship)
    ships = [np.array(own) for own in members.values()]
    leader, unanchored = np.array([own[0] for own in ships]), np.array([len(own) for own in ships])
    kind, placement = np.nonzero(problem.weights[leader])
    boxes = board.boxes[leader[kind], placement]

    gaps = board.gaps_to_cells(boxes, np.flatnonzero(problem.hits)).T
    covers = gaps == 0
    possible = ~((gaps <= board.clearance) & ~covers).any(axis=0)
    for own in kind == np.flatnonzero(unanchored == 1)[:, None]:
        # A hit under every placement of one ship is that ship's.
        possible &= own | ~covers[covers[:, own & possible].all(axis=1)].any(axis=0)
    anchored = np.zeros(len(kind), bool)
    for over in covers & possible:
        candidates = set(kind[over].tolist())
        if len(candidates) == 1 and unanchored[only := candidates.pop()] and not anchored[over].any():
            anchored |= over
            unanchored[only] -= 1

    kept = np.flatnonzero(possible & (anchored | (unanchored[kind] > 0)))
    kept = kept[order.argsort()[placement[kept] % board.rules.cells].argsort(kind="stable")]
    weight = problem.weights[leader[kind], placement]
    return Kinds(ships, unanchored, kind[kept], placement[kept], boxes[kept], weight[kept], anchored[kept])
