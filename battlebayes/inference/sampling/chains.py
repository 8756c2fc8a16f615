"""Running Markov chains over layouts, and reading the ships' marginals from them.

Counting only where each ship lies would be noisy. A ship that covers no hit is counted instead on every
placement that the other ships leave open to it, in proportion to its weight (Rao-Blackwellisation). On a
roomy board that is worth dozens of draws.
"""

import numpy as np

from battlebayes.inference.geometry import clashing
from battlebayes.inference.sampling.regrowth import Scratch, Tables, step
from battlebayes.support.compiled import helper, integer, kernel

SWEEPS_PER_LOOK = 2
LEAST_OPEN_SHARE = 1e-6
"""The open weight is a difference, which cannot be trusted when it is smaller than this."""


@kernel
def walk(tables: Tables, scratch: Scratch, layouts: np.ndarray, warm_up: int, looks: int) -> np.ndarray:
    """Advance each chain in `layouts`, and return the sum of the marginals over all looks."""
    ships, slots = tables.free.shape
    counted, closed, spread = np.zeros((ships, slots)), np.zeros((ships, slots)), np.zeros(ships)
    every, found = np.arange(slots), np.empty(slots + 1, np.uint32)
    for chain in range(len(layouts)):
        for look in range(-warm_up, looks):
            for _ in range(SWEEPS_PER_LOOK * len(tables.movable)):
                step(tables, scratch, layouts[chain])
            for ship in range(ships * (look >= 0)):
                if not _spread(tables, layouts[chain], ship, every, found, closed[ship], spread):
                    counted[ship, layouts[chain, ship]] += 1
    for ship in range(ships):
        for slot in range(slots):
            opened = spread[ship] - closed[ship, slot]
            counted[ship, slot] += tables.free[ship, slot] * opened * (opened > 1e-12 * spread[ship])
    return counted


@helper
def _spread(
    tables: Tables,
    layout: np.ndarray,
    ship: int,
    every: np.ndarray,
    found: np.ndarray,
    closed: np.ndarray,
    spread: np.ndarray,
) -> bool:
    """Credit all of a ship's free placements, and note the debit of those that other ships close."""
    weights, total = tables.free[ship], tables.running[ship, -1]
    if len(tables.pairs) or weights[layout[ship]] == 0:
        return False
    count = integer(0)
    for other in range(len(layout)):
        if other != ship:
            box, first = tables.boxes[other, layout[other]], count
            count = clashing(
                tables.shape,
                (box[0], box[1], box[2], box[3]),
                tables.boxes[ship, 0, 3] + 1,
                every,
                found,
                count,
            )
            for entry in range(first, count):
                every[found[entry]] = -1  # Listed once.
    open_weight = total
    for entry in range(count):
        every[found[entry]] = found[entry]
        open_weight -= weights[found[entry]]
    if open_weight < LEAST_OPEN_SHARE * total:
        return False
    spread[ship] += 1 / open_weight
    for entry in range(count):
        closed[found[entry]] += 1 / open_weight
    return True
