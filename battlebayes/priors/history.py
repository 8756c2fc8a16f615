"""What is known of earlier fleets: whole layouts, the shots at them, or counts by cell."""

from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import numpy as np

from battlebayes.errors import InputError, located, one_of
from battlebayes.files import PathLike
from battlebayes.game import Fleet, Move, Rules, records
from battlebayes.game.saved_games import SavedRun
from battlebayes.inference import FleetBelief
from battlebayes.inference.evidence import Evidence
from battlebayes.tables import Row, read_table


@dataclass(frozen=True)
class Sighting:
    """The shots at one fleet with their answers, whether or not they sank it."""

    rules: Rules
    moves: tuple[Move, ...]

    def evidence(self) -> Evidence:
        return reduce(Evidence.after, self.moves, Evidence.empty(self.rules))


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


Record = Fleet | Sighting | CellCounts
History = list[Record]


def load_history(
    *sources: PathLike,
    player: str | None = None,
    rules: Rules | PathLike | None = None,
    as_seen: bool = False,
) -> History:
    """Read run folders and CSV files of layouts, moves or cell counts, in order.

    `player` keeps the fleets that one player hid, in the sources that name players. `rules` defaults to
    those of the first run folder, or else to classic. With `as_seen`, a run gives only what each opponent
    saw of a fleet, not where it truly lay.
    """
    runs = {source: SavedRun(source) for source in sources if Path(source).is_dir()}
    rules = Rules.load(rules or next((run.rules for run in runs.values()), "classic"))
    history: History = []
    for source in sources:
        if source in runs:
            found = _from_run(runs[source], rules, player, as_seen)
        else:
            found = _from_file(source, rules, player)
        if not found:
            raise InputError(f"{source}: holds no games")
        history += found
    return history


def _from_run(run: SavedRun, rules: Rules, player: str | None, as_seen: bool) -> History:
    with located(run.path):
        if not run.rules.hides_like(rules):
            raise InputError(f"played under other rules ({run.rules}) than the prior's ({rules})")
        name = None if player is None else one_of("player", player, run.players)
    history: History = []
    for side in run.sides(name):
        history.append(
            Sighting(run.rules, side.incoming()) if as_seen and not run.rules.reveal else side.fleet()
        )
    return history


def _from_file(path: PathLike, rules: Rules, player: str | None) -> History:
    form, rows = read_table(path, records.COLUMNS)
    if form == "cell counts":
        counts = records.parse_cell_counts(rows, rules)
        with located(path):
            return [CellCounts(rules, counts)]
    games = records.by_game(rows, player)
    return [
        records.parse_fleet(game, rules) if form == "layouts" else _sighting(game, rules) for game in games
    ]


def _sighting(rows: list[Row], rules: Rules) -> Sighting:
    belief = FleetBelief(rules)
    for where, move in records.parse_moves(rows, rules):
        with located(where):
            belief = belief.checked(move)
    return Sighting(rules, belief.moves)
