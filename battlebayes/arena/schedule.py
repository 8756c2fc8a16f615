"""Who plays whom, in which seats, with which seeds, and in what order the games are saved."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, combinations, islice, permutations
from typing import Any, NamedTuple

import numpy as np

from battlebayes.arena.field import Entry
from battlebayes.arena.game import SEATS, GameOptions
from battlebayes.support.errors import InputError, whole_number
from battlebayes.support.seeds import derived_seed

BOT_BATCH = 1000
"""A bot's memory lives in its process and cannot travel, so its batch is all but a huge match."""
MAX_MATCHES = 250_000


class Match(NamedTuple):
    number: int
    entries: tuple[Entry, ...]
    """In the seats of the first game. They keep this order round the table."""
    seed: int
    same_deals: bool = False
    by_number: bool = False
    """Run formats 1 and 2 drew a match's chance from the run's seed and the match's number."""

    def game_seed(self, game: int) -> np.random.SeedSequence:
        """Hashed, so that what a bot learns of one game's seed says nothing of the next."""
        if self.by_number:
            return np.random.SeedSequence(self.seed, spawn_key=(self.number, game))
        deal = game // len(self.entries) if self.same_deals else game
        return np.random.SeedSequence(derived_seed(self.seed, deal), spawn_key=(deal,))

    def seats(self, game: int) -> list[int]:
        """The entry in each seat."""
        count = len(self.entries)
        # Each deal starts one seat further on, or a sitting would keep its seats for the whole match.
        shift = game + self.by_number * self.number + self.same_deals * (game // count)
        return [(seat + shift) % count for seat in range(count)]

    @property
    def has_bot(self) -> bool:
        return any(entry.bot for entry in self.entries)

    @property
    def sittings(self) -> int:
        """The processes of each bot, which take the games in turn so that none meets a deal twice."""
        return len(self.entries) if self.same_deals and self.has_bot else 1


Batch = tuple[Match, range]


def match_seed(seed: int, names: Collection[str], prior: Any = None, repeat: int = 0) -> int:
    """With the `prior`'s fingerprint in it, no game that a prior learned from is played again with it."""
    return derived_seed(seed, repeat, prior, *sorted(names))


class Enrolment(NamedTuple):
    """The matches that were asked for when a run was started, or when it was extended."""

    players: int
    """How many of the run's players had entered by then."""
    matches: int = 1
    """For each table."""
    gauntlet: str | None = None
    """Only the tables of this player."""
    by_number: bool = False

    def tables(self, names: Sequence[str], seats: int) -> list[tuple[str, ...]]:
        """By their last entry, so that a late entry's tables come after the others."""
        entered = range(self.players)
        fixed = [] if self.gauntlet is None else [names.index(self.gauntlet)]
        others = [index for index in entered if index not in fixed]
        if (count := self.matches * math.comb(len(others), seats - len(fixed))) > MAX_MATCHES:
            raise InputError(f"that makes {count:,} matches, and the limit is {MAX_MATCHES:,}")
        tables = [sorted([*fixed, *own]) for own in combinations(others, seats - len(fixed))]
        if not self.by_number:
            tables.sort(key=lambda table: table[::-1])
        return [tuple(names[index] for index in table) for table in tables]


class Schedule(NamedTuple):
    seats: int
    same_deals: bool
    enrolments: tuple[Enrolment, ...]

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Schedule:
        """From a run's settings. Without one of their own, every pair meets once."""
        by_number = settings.get("version", math.inf) < 3
        if by_number or "schedule" not in settings:
            return cls(2, False, (Enrolment(len(settings["players"]), by_number=by_number),))
        saved = settings["schedule"]
        seats = whole_number("seats", saved["seats"], 1, len(SEATS))
        return cls(seats, saved["same_deals"], tuple(Enrolment(**own) for own in saved["enrolments"]))

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"enrolments": [own._asdict() for own in self.enrolments]}

    def meetings(self, names: Sequence[str]) -> dict[tuple[tuple[str, ...], int], Enrolment]:
        """Each match in the order of its number, as its table and the matches that it has had before."""
        found: dict[tuple[tuple[str, ...], int], Enrolment] = {}
        for enrolment in self.enrolments:
            for table in enrolment.tables(names, self.seats):
                for repeat in range(enrolment.matches):
                    found.setdefault((table, repeat), enrolment)
        return found

    def matches(self, entries: Mapping[str, Entry], seed: int, prior: object) -> list[Match]:
        """A match's games follow from its players' names, and not from who else has entered."""
        matches = []
        for number, ((table, repeat), enrolment) in enumerate(self.meetings(list(entries)).items()):
            if enrolment.by_number:
                matches.append(Match(number, tuple(map(entries.__getitem__, table)), seed, by_number=True))
            else:
                seated = tuple(map(entries.__getitem__, _order(table, seed, repeat)))
                names = () if self.same_deals and self.seats == 1 else table
                matches.append(Match(number, seated, match_seed(seed, names, prior, repeat), self.same_deals))
        return matches


def _order(table: Sequence[str], seed: int, repeat: int) -> Sequence[str]:
    """Drawn by lot. Further matches go through every order round the table, and then every opener."""
    names = sorted(table)
    opener, *others = sorted(names, key=lambda name: derived_seed(seed, *names, name))
    shift, turn = divmod(repeat % math.factorial(len(names)), math.factorial(len(others)))
    order = [opener, *next(islice(permutations(others), turn, None))]
    return order[shift:] + order[:shift]


def waves(
    schedule: Sequence[Match], games: int, chained: Collection[int], options: GameOptions
) -> Iterator[Iterator[Batch]]:
    """Sets of batches without bots that can run side by side. Use up each before taking the next.

    The `chained` matches have a learner, so a wave holds one batch of each. Other batches fill the gaps.
    """
    learning = [match for match in schedule if match.number in chained]
    plain = [match for match in schedule if match.number not in chained and not match.has_bot]
    chain_batch, plain_batch = options.batch_games, max(options.plain_batch_games, options.batch_games)
    filling = _batches(plain, games, plain_batch)
    share = -(-len(plain) * chain_batch // plain_batch)
    for first in range(0, games if learning else 0, chain_batch):
        numbers = range(first, min(first + chain_batch, games))
        yield chain([(match, numbers) for match in learning], islice(filling, share))
    yield filling


def bot_batches(schedule: Sequence[Match], games: int) -> Iterator[Batch]:
    with_bots = [match for match in schedule if match.has_bot]
    return _batches(with_bots, games, BOT_BATCH * max((match.sittings for match in with_bots), default=1))


def _batches(schedule: Sequence[Match], games: int, size: int) -> Iterator[Batch]:
    for first in range(0, games if schedule else 0, size):
        for match in schedule:
            yield match, range(first, min(first + size, games))
