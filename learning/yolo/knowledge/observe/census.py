"""How many sprites of each kind are left."""

from typing import NamedTuple

import numpy as np

from battlebayes.support.compiled import helper

MANY = 5
"""A census counts each kind up to here."""
CHANGED = 8
"""Added to a count that differs from that of the tick before."""


class Census(NamedTuple):
    counts: bytes
    alive: int
    outcome: int
    tick: int
    """Of the ending; 0 while the game runs."""


@helper
def take_census(sprites: np.ndarray, alive: int, counts: np.ndarray) -> None:
    for kind in range(len(counts)):
        counts[kind] = 0
    for row in range(1 - alive, len(sprites)):
        counts[sprites[row].kind] = min(counts[sprites[row].kind] + 1, MANY)


@helper
def mark_changes(earlier: np.ndarray, counts: np.ndarray) -> bool:
    changed = False
    for kind in range(len(counts)):
        changed |= counts[kind] != earlier[kind]
        counts[kind] += CHANGED * (counts[kind] != earlier[kind])
    return changed
