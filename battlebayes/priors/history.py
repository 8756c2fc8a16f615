"""What is known of earlier fleets: whole layouts, the shots at them, or counts by cell."""

from collections import defaultdict
from dataclasses import dataclass
from functools import reduce
from itertools import product
from pathlib import Path

import numpy as np

from battlebayes.arena import Run
from battlebayes.game import Fleet, Move, Rules, csv_files
from battlebayes.game.move import INVALID
from battlebayes.game.saved_games import SavedGame, SavedRun
from battlebayes.game.shared_board import Entry
from battlebayes.inference import FleetBelief
from battlebayes.inference.evidence import Evidence
from battlebayes.priors.conduct import Conduct, Tallies
from battlebayes.support.errors import InputError, located, one_of
from battlebayes.support.files import PathLike
from battlebayes.support.tables import Row, read_table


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
    conduct: dict[str, Tallies]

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
    *sources: PathLike | Run,
    player: str | None = None,
    rules: Rules | PathLike | None = None,
    as_seen: bool = False,
) -> History:
    """Read run folders and CSV files of layouts, moves or cell counts, in order.

    `player` keeps the fleets that one player hid, in the sources that name players; under 471,
    the games that it played, with its conduct alone. `rules` defaults to
    those of the first source that states any, or else to classic. With `as_seen`, a run gives only what each
    opponent saw of a fleet, not where it truly lay.
    """
    paths = [source.path if isinstance(source, Run) else source for source in sources]
    runs = {source: SavedRun(source) for source in paths if Path(source).is_dir()}
    if player is not None and not runs and not any(map(_names_players, paths)):
        raise InputError(f"cannot pick out {player!r}: no file has a player column")
    files = [] if rules else [path for path in paths if path not in runs]
    stated = {path: run.rules for path, run in runs.items()}
    stated |= {path: own for path in files if (own := csv_files.stated_rules(path))}
    rules = Rules.load(rules or next((stated[path] for path in paths if path in stated), "classic"))
    history: History = []
    for source in paths:
        if not (own := stated.get(source, rules)).hides_like(rules):
            raise InputError(f"{source}: played under other rules ({own}) than the prior's ({rules})")
        found = (
            _from_run(runs[source], player, as_seen) if source in runs else _from_file(source, own, player)
        )
        if not found:
            raise InputError(f"{source}: holds no games")
        history += found
    return history


def _from_run(run: SavedRun, player: str | None, as_seen: bool) -> History:
    with located(run.path):
        name = None if player is None else one_of("player", player, run.players)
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
            conduct[game.record["players"][seat]] = _watched(game.rules, log, seat).tallies(occupancy)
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


def _names_players(path: PathLike) -> bool:
    return any(row.values.get("player") for row in read_table(path, csv_files.COLUMNS)[1])


def _from_file(path: PathLike, rules: Rules, player: str | None) -> History:
    form, rows = csv_files.read_rows(path, rules)
    if form == "cell counts":
        counts = csv_files.parse_cell_counts(rows, rules)
        with located(path):
            return [CellCounts(rules, counts)]
    if form == "layouts":
        return [csv_files.parse_fleet(game, rules) for game in csv_files.by_game(rows, player)]
    return [_sighting(game, rules) for game in csv_files.moves_by_game(rows, rules, player)]


def _sighting(rows: list[Row], rules: Rules) -> Sighting:
    belief = FleetBelief(rules)
    for where, move in csv_files.parse_moves(rows, rules):
        with located(where):
            belief = belief.checked(move)
    return Sighting(rules, belief.moves)
