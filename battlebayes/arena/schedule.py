"""Who plays whom, who moves first, with which seed, and in what order the games are saved."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain, combinations, islice
from typing import NamedTuple

import numpy as np

from battlebayes.arena.field import Entry

LEARNER_BATCH, PLAIN_BATCH, BOT_BATCH = 10, 100, 1000
"""A bot's memory lives in its process and cannot travel, so its batch is all but a huge match."""


class Match(NamedTuple):
    number: int
    entries: tuple[Entry, Entry]
    seed: int

    def game_seed(self, game: int) -> np.random.SeedSequence:
        return np.random.SeedSequence(self.seed, spawn_key=(self.number, game))

    def seats(self, game: int) -> tuple[int, int]:
        """The entries, first mover first. Matches take turns at starting, for odd counts of games."""
        return (1, 0) if (self.number + game) % 2 else (0, 1)

    @property
    def has_bot(self) -> bool:
        return any(entry.bot for entry in self.entries)


Batch = tuple[Match, range]


def matches(entries: Sequence[Entry], seed: int) -> list[Match]:
    return [Match(number, pair, seed) for number, pair in enumerate(combinations(entries, 2))]


def waves(schedule: Sequence[Match], games: int, chained: Collection[int]) -> Iterator[Iterator[Batch]]:
    """Sets of batches without bots that can run side by side. Use up each before taking the next.

    The `chained` matches have a learner, so a wave holds one batch of each. Other batches fill the gaps.
    """
    learning = [match for match in schedule if match.number in chained]
    plain = [match for match in schedule if match.number not in chained and not match.has_bot]
    filling = _batches(plain, games, PLAIN_BATCH)
    share = -(-len(plain) * LEARNER_BATCH // PLAIN_BATCH)
    for first in range(0, games if learning else 0, LEARNER_BATCH):
        numbers = range(first, min(first + LEARNER_BATCH, games))
        yield chain([(match, numbers) for match in learning], islice(filling, share))
    yield filling


def bot_batches(schedule: Sequence[Match], games: int) -> Iterator[Batch]:
    return _batches([match for match in schedule if match.has_bot], games, BOT_BATCH)


def _batches(schedule: Sequence[Match], games: int, size: int) -> Iterator[Batch]:
    for first in range(0, games if schedule else 0, size):
        for match in schedule:
            yield match, range(first, min(first + size, games))
