"""What a habit expects of each ship, given where the rest of its fleet lay.

Matching these expectations to what was seen maximises the pseudo-likelihood. Unlike the likelihood it
needs no sum over all layouts, and it too finds the true weights as the games grow many.
"""

import numpy as np

from battlebayes.inference.geometry import RELATIONS, relation, squared_gap
from battlebayes.support.compiled import kernel


@kernel
def expected_counts(
    touching: int, boxes: np.ndarray, weights: np.ndarray, pairs: np.ndarray, layouts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The expected uses of each placement, and the expected number of pairs in each relation."""
    n_ships, slots = weights.shape
    placements, relations = np.zeros((n_ships, slots)), np.zeros(RELATIONS)
    chance, related = np.empty(slots), np.zeros((slots, n_ships), np.uint8)
    for game in range(len(layouts)):
        for ship in range(n_ships):
            total = 0.0
            for slot in range(slots):
                weight = weights[ship, slot]
                for other in range(n_ships):
                    if other != ship and weight > 0:
                        box, other_box = boxes[ship, slot], boxes[other, layouts[game, other]]
                        related[slot, other] = relation(box, other_box)
                        weight *= pairs[related[slot, other]] * (squared_gap(box, other_box) > touching)
                chance[slot] = weight
                total += weight
            for slot in range(slots):
                if chance[slot] > 0:
                    share = chance[slot] / total
                    placements[ship, slot] += share
                    for other in range(n_ships):
                        # Each pair is met from both of its ships.
                        relations[related[slot, other]] += share / 2 * (other != ship)
    return placements, relations
