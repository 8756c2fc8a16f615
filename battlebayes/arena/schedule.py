"""Who plays whom, who moves first, and with which seed. None of it depends on the order of play."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np


class Entry(NamedTuple):
    name: str
    """As the standings show it."""
    spec: str
    """As the game knows it."""


class Match(NamedTuple):
    number: int
    entries: tuple[Entry, Entry]
    seed: int

    def game_seed(self, game: int) -> np.random.SeedSequence:
        return np.random.SeedSequence(self.seed, spawn_key=(self.number, game))

    def first_mover(self, game: int) -> int:
        """Games come in pairs with the first move swapped. Matches take turns at starting, for odd counts."""
        return (self.number + game) % 2


def name_entries(specs: Sequence[str]) -> list[Entry]:
    """Names that repeat are numbered.

    >>> [entry.name for entry in name_entries(["hunt", "greedy", "hunt"])]
    ['hunt', 'greedy', 'hunt#2']
    """
    seen: Counter[str] = Counter()
    entries = []
    for spec in specs:
        seen[spec] += 1
        entries.append(Entry(spec if seen[spec] == 1 else f"{spec}#{seen[spec]}", spec))
    return entries


def matches(entries: Sequence[Entry], seed: int) -> list[Match]:
    return [Match(number, pair, seed) for number, pair in enumerate(combinations(entries, 2))]
