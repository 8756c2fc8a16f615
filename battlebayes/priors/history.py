"""What is known of earlier fleets: whole layouts, the shots at them, or counts by cell."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import reduce
from itertools import product
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from battlebayes.arena import Run, store
from battlebayes.game import Fleet, Move, Rules, csv_files
from battlebayes.game.move import INVALID
from battlebayes.game.saved_games import MOVE_FIELDS, SavedGame, SavedRun
from battlebayes.game.shared_board import Entry
from battlebayes.inference import FleetBelief
from battlebayes.inference.evidence import Evidence
from battlebayes.priors.conduct import Conduct, ConductCounts
from battlebayes.support.errors import InputError, located, one_of
from battlebayes.support.files import PathLike
from battlebayes.support.tables import NoHeader, Row, Table, is_file, name_of, read_table

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")


@dataclass(frozen=True)
class Sighting:
    """The shots at one fleet with their answers, whether or not they sank it."""

    rules: Rules
    moves: tuple[Move, ...]
    sunk: bool | None = None
    """Under 471, whether the fleet ended up sunk, which unseen shots can leave in doubt."""

    def evidence(self) -> Evidence:
        evidence = reduce(Evidence.after, self.moves, Evidence.empty(self.rules))
        return evidence if self.sunk is None else evidence.all_sunk() if self.sunk else evidence.going_on()


@dataclass(frozen=True, eq=False)
class SharedGame:
    """A game of 471: its board, and how each player that was watched behaved."""

    board: Fleet | Sighting
    conduct: dict[str, ConductCounts]

    @property
    def rules(self) -> Rules:
        return self.board.rules


@dataclass(frozen=True, eq=False)
class CellCounts:
    """How often each cell held a ship, in reading order."""

    rules: Rules
    counts: np.ndarray

    def __post_init__(self) -> None:
        if np.shape(self.counts) != (self.rules.cells,) or np.min(self.counts) < 0 or not self.fleets > 0:
            raise InputError(
                f"cell counts must be {self.rules.cells} numbers, none negative and not all zero"
            )
        if self.counts.max() > 1.05 * self.fleets:
            raise InputError(
                f"{self.rules.cell_names[self.counts.argmax()]} counts {self.counts.max():.0f}, but "
                f"the counts add up to only {self.fleets:.1f} fleets of {sum(self.rules.lengths)} cells"
            )

    @property
    def fleets(self) -> float:
        return float(self.counts.sum() / sum(self.rules.lengths))


Record = Fleet | Sighting | SharedGame | CellCounts
History = list[Record]


def load_history(
    *sources: Table | Run,
    player: str | None = None,
    rules: Rules | PathLike | None = None,
    as_seen: bool = False,
) -> History:
    """Read runs, and tables of layouts, moves or cell counts, in order.

    A table is a CSV file, a workbook or a DataFrame, such as a slice of `run.fleets` or `run.moves`.
    A folder that is not a run stands for the tables and runs in it; with `rules`, for those of them that
    have that board and fleet. Its other files are passed over.

    `player` keeps the fleets that one player hid, in the sources that name players; under 471,
    the games that it played, with its conduct alone. In a person's games against `bayes` it defaults to that
    person. `rules` defaults to those of the first source that states any, or else to classic. With `as_seen`,
    a run gives only what each opponent saw of a fleet, not where it truly lay.

    A source without games, such as one left before its first move, is passed over if another has some.
    """
    rules = None if rules is None else Rules.load(rules)
    opened = [own for source in sources for own in _opened(source, rules)]
    opened = [own for own in opened if _has_games(own.games)] or opened
    if player is not None and not any(_names_players(own.games) for own in opened):
        raise InputError(f"cannot pick out {player!r}: no file has a player column")
    rules = rules or next((own.rules for own in opened if own.rules), None) or Rules()
    history: History = []
    for source, own in opened:
        name = source.path if isinstance(source, SavedRun) else name_of(source)
        if own and not own.hides_like(rules):
            raise InputError(
                f"{name}: played under other rules ({own}) than the prior's ({rules}); "
                "to choose among the games in a folder, name the rules"
            )
        if isinstance(source, SavedRun):
            found = _from_run(source, player, as_seen)
        else:
            found = _from_table(source, own or rules, player)
        if not found:
            raise InputError(f"{name}: holds no games")
        history += found
    return history


def games_in(folder: PathLike) -> list[Path]:
    """The tables and runs of Battleship that lie directly in a folder, with `2` before `10`."""
    return list(filter(_is_battleship, _listing(Path(folder))))


def strays_in(folder: Path) -> list[Path]:
    """What `load_history` passes over there. A mistyped header makes a stray, so people should be told."""
    return [] if is_run(folder) else [path for path in _listing(folder) if not _is_battleship(path)]


def _listing(folder: Path) -> list[Path]:
    visible = folder.glob("[!.~]*")  # Not hidden files, nor the locks of spreadsheets.
    return sorted(visible, key=lambda path: (len(path.stem), path.name))


def _is_battleship(path: Path) -> bool:
    if path.is_dir():
        return is_run(path) and Run(path).settings["game"] in MOVE_FIELDS
    try:
        return path.suffix.lower() in TABLE_SUFFIXES and bool(read_table(path, csv_files.COLUMNS))
    except NoHeader:
        return False


class _Source(NamedTuple):
    games: Table | SavedRun
    rules: Rules | None
    """Those that it states, if they are to be used."""


def _opened(source: Table | Run, rules: Rules | None) -> list[_Source]:
    source = source.path if isinstance(source, Run) else source
    if not (is_file(source) and Path(source).is_dir()):
        return [_Source(source, None if rules else csv_files.stated_rules(source))]
    if is_run(Path(source)):
        return [_Source(run := SavedRun(source), run.rules)]
    found = [own for path in games_in(source) for own in _opened(path, None)]
    alike = [own for own in found if not rules or not own.rules or own.rules.hides_like(rules)]
    if not alike:
        raise InputError(
            f"{source}: holds no games " + (f"for these rules ({rules})" if found else "directly")
        )
    return alike


def is_run(folder: Path) -> bool:
    return (folder / store.SETTINGS).exists() or (folder / store.GAMES).exists()


def _has_games(source: Table | SavedRun) -> bool:
    if isinstance(source, SavedRun):
        return any(source.saved_games())
    form, rows = read_table(source, csv_files.COLUMNS)
    return any(row.values[column] for row in rows for column in csv_files.COLUMNS[form])


def _from_run(run: SavedRun, player: str | None, as_seen: bool) -> History:
    person = next((name for name, spec in run.settings["players"].items() if spec == "person"), None)
    with located(run.path):
        name = person if player is None else one_of("player", player, run.players)
    hidden = as_seen and not run.rules.reveal
    if run.rules.points:
        return [_shared_game(game, seats, hidden) for game, seats in run.saved_games(name)]
    return [
        Sighting(run.rules, game.shots(1 - seat)) if hidden else game.fleet(seat)
        for game, seats in run.saved_games(name)
        for seat in seats
    ]


def _shared_game(game: SavedGame, seats: list[int], hidden: bool) -> SharedGame:
    log, fleet = [entry for entry in game.log() if entry.move.result != INVALID], game.fleet()
    conduct = {}
    for seat in seats:
        occupancy = game.belief(1 - seat) if hidden else fleet.occupancy()
        if occupancy is not None:
            conduct[game.record["players"][seat]] = _watched(game.rules, log, seat).counts(occupancy)
    if not hidden:
        return SharedGame(fleet, conduct)
    witness = 1 - seats[-1]
    moves = tuple(move if seat == witness else move.unseen() for _, seat, move in log)
    return SharedGame(Sighting(game.rules, moves, bool(game.record.get("sunk"))), conduct)


def _watched(rules: Rules, log: list[Entry], watched: int) -> Conduct:
    conduct, turns = Conduct(rules), defaultdict(list)
    for turn, seat, move in log:
        turns[turn, seat].append(move)
    for turn, seat in product(range(1, log[-1].round + 1 if log else 0), (0, 1)):
        if seat == watched and (turn, seat) <= log[-1][:2]:
            conduct.theirs(turns[turn, seat])
        elif seat != watched:
            for move in turns[turn, seat]:
                conduct.mine(move)
    return conduct


def _names_players(source: Table | SavedRun) -> bool:
    if isinstance(source, SavedRun):
        return True
    return any(row.values.get("player") for row in read_table(source, csv_files.COLUMNS)[1])


def _from_table(table: Table, rules: Rules, player: str | None) -> History:
    form, rows = csv_files.read_rows(table, rules)
    if form == "cell counts":
        counts = csv_files.parse_cell_counts(rows, rules)
        with located(name_of(table)):
            return [CellCounts(rules, counts)]
    if form == "layouts":
        return [csv_files.parse_fleet(game, rules) for game in csv_files.by_game(rows, player)]
    of_a_run = bool(rows) and {"match", "game", "turn"} <= rows[0].values.keys()
    if of_a_run and player is not None and not rules.points:
        rows, player = _shots_at(player, rows), None
    return [_sighting(game, rules) for game in csv_files.moves_by_game(rows, rules, player)]


def _shots_at(player: str, rows: list[Row]) -> list[Row]:
    """In `run.moves` the player is the one who shoots, so its own fleet is in its opponents' rows."""
    player = one_of("player", player, (row.values.get("player", "") for row in rows))
    game_of = itemgetter("match", "game")
    played = {game_of(values) for _, values in rows if values["player"] == player}
    return [row for row in rows if game_of(row.values) in played and row.values["player"] != player]


def _sighting(rows: list[Row], rules: Rules) -> Sighting:
    return Sighting(rules, FleetBelief(rules).checked_all(csv_files.parse_moves(rows, rules)).moves)
