"""A saved run, as DataFrames."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from battlebayes.arena import frames, store
from battlebayes.arena.game import Record
from battlebayes.arena.game_index import GameIndex
from battlebayes.arena.installed import GAMES, RUNS, installed
from battlebayes.arena.schedule import Schedule
from battlebayes.arena.standings import Ranking, anchor_named
from battlebayes.arena.tally import Tally
from battlebayes.support.errors import InputError, whole_number
from battlebayes.support.files import PathLike, parsing

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd


class Run:
    """A tournament's folder, finished or not. Get one from `load_run`.

    It reads the folder when asked, so a large run costs no memory until then. `settings` is its `run.json`.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self._take_settings(store.read_settings(self.path))

    def _take_settings(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        with parsing(self.path / store.SETTINGS, "run file"):
            schedule, shown = Schedule.of(settings), store.standings_settings(settings)
            self.players, self.seats = list(settings["players"]), schedule.seats
            self.games_a_match = whole_number("games", settings["games"], 1)
            if len(self.players) < self.seats:
                raise ValueError("fewer players than seats")
            self.tables = [table for table, _ in schedule.meetings(self.players)]
            """The players of each match, by its number."""
            self.games_planned = self.games_a_match * len(self.tables)
            self.anchor = shown["anchor"] and anchor_named(shown["anchor"], self.players, self.seats)
            self._index, self._count = GameIndex(self.path), store.RunningCount(self.path, settings)
        self._size = self._saved_bytes()

    def records(self) -> Iterator[tuple[str, Record]]:
        """Each game as saved, with its file and line."""
        return store.read_games(self.path)

    def record(self, match: int, game: int) -> Record:
        """One game as saved. Only the first call has to look through the file."""
        return self.located_record(match, game)[1]

    def located_record(self, match: int, game: int) -> tuple[str, Record]:
        """As `record`, with the file and line."""
        match = whole_number("the match", match, 0, len(self.tables) - 1)
        if found := self._index.find(match, whole_number("the game", game, 0, self.games_a_match - 1)):
            return found
        raise InputError(f"{self.path}: game {game} of match {match} has not been played")

    def refresh(self) -> bool:
        """Take in what has been saved since, in a run that is being played. Say whether there was any."""
        settings, size = store.read_settings(self.path), self._saved_bytes()
        if (settings, size) == (self.settings, self._size):
            return False
        if settings != self.settings or size < self._size:
            self._take_settings(settings)
        self._size = size
        for name in list(vars(self)):
            if isinstance(getattr(type(self), name, None), cached_property):
                delattr(self, name)
        return True

    def _saved_bytes(self) -> int:
        return path.stat().st_size if (path := self.path / store.GAMES).exists() else 0

    def anchored(self, player: str) -> Self:
        """The same run with this player's rating at 0, so that ratings compare across runs that it is in."""
        run = type(self)(self.path)
        run.anchor = anchor_named(player, self.players, self.seats)
        return run

    @cached_property
    def game(self) -> Any:
        """The game, rebuilt from the settings. None if that would take a file of the user's."""
        if "rules_file" in self.settings:
            return None
        with parsing(self.path / store.SETTINGS, "run file"):
            point = installed(GAMES).get(self.settings.get("game", ""))
            return point and point.load()(self.settings.get("rules", {}))

    @cached_property
    def tally(self) -> Tally:
        """The sums behind the standings."""
        if not self._count.size and (saved := store.saved_tally(self.path, self.settings)):
            return saved
        self._count.catch_up()
        return self._count.tally

    @cached_property
    def _ranking(self) -> Ranking:
        with parsing(self.path, "run"):
            return Ranking(self.tally, self.settings, self.anchor)

    @property
    def ranked_by(self) -> str:
        """The column that orders the standings: `score` where the game has payoffs, and else `elo`.

        Battleship 471 and freeze tag keep a score but go by `elo`, as does a game that the lower score wins.
        """
        return "score" if self._ranking.by_score else "elo"

    @cached_property
    def standings(self) -> pd.DataFrame:
        """A row for each player, best first. The intervals are 95%.

        The columns are `player, games, wins, draws`; `win_rate, low, high`; with two seats `elo, elo_low,
        elo_high`; `faults`; where games have a score, its mean as `score, score_low, score_high`; and any
        extra columns of the players table, with `given_` before one that is named like a result.

        With other than two seats and no score, `score` is the share of games won, forfeits included.
        """
        return self._ranking.table()

    @cached_property
    def cross_table(self) -> pd.DataFrame:
        """The share of the points that the row's player took in its games with the column's."""
        return self._by_player(self._ranking.against_each(scores=False))

    @cached_property
    def cross_scores(self) -> pd.DataFrame:
        """The mean score of the row's player in its games with the column's."""
        return self._by_player(self._ranking.against_each(scores=True))

    @cached_property
    def superiority(self) -> pd.DataFrame:
        """The probability that the row's player is better than the column's."""
        return self._by_player(self._ranking.superiority())

    def _by_player(self, values: np.ndarray) -> pd.DataFrame:
        import pandas as pd

        ranking = list(self.standings.player)
        return pd.DataFrame(values, self.players, self.players).loc[ranking, ranking]

    @cached_property
    def faults(self) -> pd.DataFrame:
        """A row for each failure of a bot: `match, game, player, opponent, kind, reason, output`."""
        return frames.faults_frame(self.records())

    @cached_property
    def games(self) -> pd.DataFrame:
        """A row for each game: `match, game`, the players as `first, second`, `winner`, and their numbers."""
        return frames.games_frame(self.records(), self.seats)

    @cached_property
    def moves(self) -> pd.DataFrame:
        """A row for each move in the order played: `match, game, turn, player` and the game's columns.

        Past two million rows, the text columns are categorical.
        """
        fields = self.settings.get("move_fields", {"move": "text"})
        return frames.moves_frame(self.records(), self.players, fields)

    def __repr__(self) -> str:
        return f"<Run {self.path}: {', '.join(self.players)}>"


def load_run(path: PathLike) -> Run:
    """Open a run's folder, with any frames that its game adds. This runs none of the user's code."""
    settings = store.read_settings(Path(path))
    with parsing(Path(path, store.SETTINGS), "run file"):
        family = str(settings.get("family") or settings.get("game", "")).replace(" ", "-")
    point = installed(RUNS).get(family.casefold())
    kind: type[Run] = point.load() if point and ("family" in settings or "rules" in settings) else Run
    return kind(path)
