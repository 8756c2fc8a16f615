"""Shooters that each play alone against one series of fleets: what `solo` and `compare` share."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from battlebayes.arena.bots.faults import count_fault
from battlebayes.arena.bots.process import BotProcess
from battlebayes.arena.bots.reaper import reaped
from battlebayes.arena.bots.spec import Bot, Fault, Limits
from battlebayes.arena.field import Entry, Field, read_field
from battlebayes.arena.runner import MAX_GAMES
from battlebayes.arena.workers import in_order
from battlebayes.belief.intervals import explained
from battlebayes.contests import luck
from battlebayes.contests.games import Battleship, Battleship471
from battlebayes.game import Fleet, Move, Rules
from battlebayes.game.csv_files import read_layouts
from battlebayes.game.duel import turns_alone
from battlebayes.game.rules import SALVO
from battlebayes.players import Hider, Shooter, battleship471, make_hider, make_player, outside
from battlebayes.players.base import sink
from battlebayes.players.catalogue import split_spec
from battlebayes.priors import FleetPrior
from battlebayes.support.errors import InputError, whole_number
from battlebayes.support.files import PathLike
from battlebayes.support.tables import Table

BATCH = 20
HIDING, SHOOTING = 1, 2
"""The streams of a game's chance. A tournament derives its own otherwise, so it never has these fleets."""
TAKE_PRIORS = ("greedy", "bayes", "peeker")

Layouts: TypeAlias = "Iterable[Fleet] | Table"


@dataclass(frozen=True)
class Series:
    """The fleets of `games` games. They follow from the seed alone, unless the hider learns."""

    rules: Rules
    source: Hider | dict[int, Fleet]
    games: int
    seed: int
    names: list[int | str] | None = None
    """Of the games, if a table gave them."""

    @classmethod
    def of(cls, rules: Rules, games: int, hider: str | None, seed: int) -> Series:
        source = make_hider(hider or (rules.points.generator if rules.points else "uniform"), rules)
        return cls(rules, source, whole_number("games", games, 1, MAX_GAMES), seed)

    @classmethod
    def given(cls, rules: Rules, layouts: Layouts, seed: int) -> Series:
        if isinstance(layouts, str) or not isinstance(layouts, Iterable) or hasattr(layouts, "columns"):
            named = read_layouts(layouts, rules)  # type: ignore[arg-type]
            names = [int(name) if name.isdecimal() else name for name, _ in named]
            return cls(rules, dict(enumerate(fleet for _, fleet in named)), len(named), seed, names)
        fleets: list[Any] = list(layouts)
        if not fleets or not all(isinstance(own, Fleet) and own.rules.hides_like(rules) for own in fleets):
            raise InputError(f"layouts must be one or more fleets for these rules ({rules})")
        return cls(rules, dict(enumerate(Fleet(rules, own.layout) for own in fleets)), len(fleets), seed)

    def fleet(self, number: int) -> Fleet:
        if isinstance(self.source, Hider):
            return self.source.hide(np.random.default_rng([self.seed, number, HIDING]))
        return self.source[number]

    def part(self, numbers: range) -> Series:
        """Only a batch's own fleets need travel with it."""
        if isinstance(self.source, Hider):
            return self
        return replace(self, source={number: self.source[number] for number in numbers}, names=None)

    @property
    def adapts(self) -> bool:
        """Whether the hider learns from the shots. The one that lays 471's boards never sees them."""
        return isinstance(self.source, Hider) and self.source.learns and not self.rules.points

    @property
    def measure(self) -> str:
        """The column by which shooters are judged."""
        return "score" if self.rules.points else "turns" if self.rules.turn == SALVO else "shots"

    @property
    def game(self) -> Battleship | Battleship471:
        return Battleship471(self.rules) if self.rules.points else Battleship(self.rules)


class Entrant(NamedTuple):
    name: str
    player: Shooter | battleship471.Contestant | Bot
    learns: bool
    """An outside bot that may not learn gets a new process for each game."""
    limits: Limits


@dataclass
class Results:
    """One shooter's games, in order."""

    rows: list[dict[str, Any]] = field(default_factory=list)
    controls: list[np.ndarray] = field(default_factory=list)
    """A block for each batch, where the hider allows; see `luck`."""
    faults: list[dict[str, str]] = field(default_factory=list)

    def extend(self, later: Results) -> None:
        self.rows += later.rows
        self.controls += later.controls
        self.faults += later.faults

    def values(self, measure: str) -> np.ndarray:
        return np.array([row[measure] for row in self.rows], float)

    def luck(self, measure: str) -> np.ndarray:
        """The shots or turns that luck saved in each game. Zeros where it cannot be told."""
        values = self.values(measure)
        return 0 - explained(values, np.vstack(self.controls)) if self.controls else np.zeros(len(values))

    def errors(self) -> list[dict[str, Any]]:
        """Each distinct one, with its `kind`, `count` and `summary`."""
        counts: dict[str, dict[str, Any]] = {}
        for fault in self.faults:
            count_fault(counts, fault)
        return list(counts.values())


def enter(
    series: Series, players: Field, prior: FleetPrior | PathLike | None, learn: bool, limits: Limits
) -> list[Entrant]:
    """`prior` goes to those that can use one. Kernels are compiled here, before any worker starts."""
    prior = None if prior is None else FleetPrior.load(prior)
    entries, entrants = read_field(series.game, players), []
    if not entries:
        raise InputError("name a shooter")
    if prior is not None and not any(map(_takes_prior, entries)):
        raise InputError(f"{entries[0].name} cannot use a prior; greedy and bayes can")
    for entry in entries:
        if entry.bot:
            entry.bot.settings()  # From here on, an edit to it is noticed.
            series.game.prepare_for_bots()
            entrants.append(Entrant(entry.name, entry.bot, learn, limits))
        else:
            player = _built_in(entry.spec, series.rules, prior if _takes_prior(entry) else None, learn)
            player.prepare()
            entrants.append(Entrant(entry.name, player, player.learns, limits))
    return entrants


def _takes_prior(entry: Entry) -> bool:
    return entry.bot is None and entry.spec.partition("+")[0] in TAKE_PRIORS


def _built_in(
    spec: str, rules: Rules, prior: FleetPrior | None, learn: bool
) -> Shooter | battleship471.Contestant:
    if rules.points:
        return battleship471.make_contestant(spec, rules, prior, learn)
    if "+" in spec:
        raise InputError(f"name a shooter alone, not {spec!r}; the hider that it faces is set apart")
    return make_player(split_spec(spec)[0], rules, prior, learn).shooter


def play(
    series: Series, entrants: Sequence[Entrant], jobs: int, tick: Callable[[int], None] | None = None
) -> Generator[list[Results], None, None]:
    """Batch by batch, the results of each entrant. They do not depend on `jobs`. Close it to stop early.

    `tick` hears how many games have been played.
    """
    batches = (range(start, min(start + BATCH, series.games)) for start in range(0, series.games, BATCH))
    if jobs == 1 or series.games <= BATCH or series.adapts or any(entrant.learns for entrant in entrants):
        with _seated(series, entrants) as seats:
            yield from in_order(_play_batch, ((seats, numbers, tick) for numbers in batches), 1)
        return
    tasks = ((series.part(numbers), entrants, numbers) for numbers in batches)
    with closing(in_order(_play_apart, tasks, jobs)) as results:  # type: ignore[type-var]
        for count, batch in enumerate(results):
            if tick:
                tick(BATCH * count + len(batch[0].rows))
            yield batch


class _Seat:
    """An entrant at play, with a hider of its own if that learns."""

    def __init__(self, series: Series, entrant: Entrant, process: BotProcess | None) -> None:
        self.series = replace(series, source=deepcopy(series.source)) if series.adapts else series
        self.entrant, self.process = entrant, process
        self.player: Any = entrant.player
        if process:
            kind = outside.OutsideContestant if series.rules.points else _RecordedShooter
            self.player = kind(series.rules, process)

    def play(self, number: int, fleet: Fleet, results: Results) -> list[Move]:
        """Add the game to the results, and return its shots. A forfeit counts as a shot at every cell."""
        rules, process = self.series.rules, self.process
        if process:
            process.begin_game()
        moves, score = self._shoot(fleet, np.random.SeedSequence([self.series.seed, number, SHOOTING]))
        forfeit = process is not None and process.fault is not None
        row: dict[str, Any] = {"game": number + 1, "shots": len(moves)}
        if rules.points:
            row["score"] = min(score, 0) if forfeit else score
        else:
            counted = _every_cell(fleet) if forfeit else moves
            row["shots"] = len(counted)
            if rules.turn != "single":
                row["turns"] = turns_alone(rules, counted)
            if isinstance(self.series.source, Hider):
                self.series.source.finish(moves)
        if process:
            process.end_game("win")
            row["fault"] = process.fault.kind if process.fault else ""
            results.faults += [process.fault.to_dict()] if process.fault else []
            if not self.entrant.learns:
                process.close()
        results.rows.append(row)
        return moves

    def _shoot(self, fleet: Fleet, seed: np.random.SeedSequence) -> tuple[list[Move], int]:
        """The shots up to any fault, and under 471 the score."""
        if self.process and self.process.fault:
            return [], 0
        if self.series.rules.points:
            referee = battleship471.play(fleet, [self.player], seed)
            return [entry.move for entry in referee.log if entry.move.fired], referee.scores[0]
        with suppress(Fault):
            return sink(self.player, fleet, np.random.default_rng(seed)), 0
        return self.player.moves, 0


def _every_cell(fleet: Fleet) -> list[Move]:
    return [Move(cell, "hit" if ship else "miss") for cell, ship in enumerate(fleet.occupancy())]


class _RecordedShooter(outside.OutsideShooter):
    """Luck up to a fault must count too, or it would no longer average zero."""

    def start(self, rng: np.random.Generator) -> None:
        self.moves: list[Move] = []
        super().start(rng)

    def observe(self, move: Move) -> None:
        self.moves.append(move)
        super().observe(move)


@contextmanager
def _seated(series: Series, entrants: Sequence[Entrant]) -> Iterator[list[_Seat]]:
    """No bot's process outlives this block."""
    with ExitStack() as stack:
        seats = []
        for entrant in entrants:
            process = None
            if isinstance(entrant.player, Bot):
                process = BotProcess(
                    entrant.player, series.game, entrant.limits, stack.enter_context(reaped())
                )
                stack.callback(process.close)
            seats.append(_Seat(series, entrant, process))
        yield seats


def _play_apart(series: Series, entrants: Sequence[Entrant], numbers: range) -> list[Results]:
    with _seated(series, entrants) as seats:
        return _play_batch(seats, numbers, None)


def _play_batch(seats: Sequence[_Seat], numbers: range, tick: Callable[[int], None] | None) -> list[Results]:
    results = [Results() for _ in seats]
    played: list[list[luck.Game]] = [[] for _ in seats]
    for number in numbers:
        for seat, own, games in zip(seats, results, played, strict=True):
            fleet = seat.series.fleet(number)
            games.append(luck.Game(fleet, [move.cell for move in seat.play(number, fleet, own)]))
        if tick:
            tick(number + 1)
    if layouts := luck.known_layouts(seats[0].series.source):
        for own, games in zip(results, played, strict=True):
            own.controls.append(luck.controls(layouts, games))
    return results
