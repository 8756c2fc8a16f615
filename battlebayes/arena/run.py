"""A saved run, as DataFrames."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from battlebayes.arena import store
from battlebayes.arena.ratings import Ratings, rate
from battlebayes.arena.tally import Tally
from battlebayes.belief.intervals import rate_interval
from battlebayes.support.files import PathLike, parsing

if TYPE_CHECKING:
    import pandas as pd

SEATS = ("first", "second")


class Run:
    """Reads its folder when asked, so a large run costs no memory until then."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.settings = store.read_settings(self.path)
        with parsing(self.path / store.SETTINGS, "run file"):
            self.players = list(self.settings["players"])
            self.games_a_pair = int(self.settings["games"])
            if len(self.players) < 2:
                raise ValueError("fewer than two players")
        self.games_planned = self.games_a_pair * math.comb(len(self.players), 2)

    def records(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each game as saved, with its file and line."""
        return store.read_games(self.path)

    @cached_property
    def tally(self) -> Tally:
        return store.read_tally(self.path, self.players, self.games_a_pair)

    @cached_property
    def _ratings(self) -> Ratings:
        return rate(self.tally, np.isin(self.players, self.settings.get("learners", self.players)))

    @cached_property
    def standings(self) -> pd.DataFrame:
        """Best first: `player, games, wins, draws`, `win_rate, low, high`, `elo, elo_low, elo_high, faults`.

        The intervals are 95%. If the game keeps a `score`, its mean follows.
        """
        import pandas as pd

        totals, ratings = pd.DataFrame(map(vars, self.tally.players)), self._ratings
        table = totals[["games", "wins", "draws"]].copy()
        table.insert(0, "player", self.players)
        table["win_rate"] = (table.wins + table.draws / 2) / table.games
        table["low"], table["high"] = rate_interval(
            table.win_rate.fillna(0) * ratings.effective_games, ratings.effective_games
        )
        table["elo"], table["elo_low"], table["elo_high"] = (
            np.round([ratings.elo, *ratings.interval()], 1) + 0
        )
        table["faults"] = [sum(own["count"] for own in faults.values()) for faults in totals.faults]
        if totals.scored.any():
            table["score"] = totals.score / totals.scored
        order = ["elo", "win_rate"]
        return table.round(4).sort_values(order, ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def cross_table(self) -> pd.DataFrame:
        """The share of the points that the row's player took from the column's."""
        shares = np.full((len(self.players),) * 2, np.nan)
        for (first, second), match in self.tally.matches.items():
            shares[first, second] = match.points / match.games
            shares[second, first] = 1 - shares[first, second]
        return self._by_player(shares)

    @cached_property
    def superiority(self) -> pd.DataFrame:
        """The probability that the row's player is better than the column's."""
        return self._by_player(self._ratings.superiority())

    def _by_player(self, values: np.ndarray) -> pd.DataFrame:
        import pandas as pd

        ranking = list(self.standings.player)
        return pd.DataFrame(values, self.players, self.players).loc[ranking, ranking]

    @cached_property
    def faults(self) -> pd.DataFrame:
        """A row for each failure of a bot: `match, game, player, opponent, kind, reason, output`."""
        import pandas as pd

        rows = [
            {**record, **fault, "player": record["players"][seat], "opponent": record["players"][1 - seat]}
            for _, record in self.records()
            for seat, fault in enumerate(record.get("faults", ()))
            if fault
        ]
        return pd.DataFrame(rows, columns=["match", "game", "player", "opponent", "kind", "reason", "output"])

    @cached_property
    def games(self) -> pd.DataFrame:
        """A row for each game: `match, game, first, second, winner`, and each seat's numbers."""
        import pandas as pd

        columns = ["match", "game", *SEATS, "winner"]
        rows = []
        for _, record in self.records():
            names, winner = record["players"], record["winner"]
            row = [record["match"], record["game"], *names, None if winner is None else names[winner]]
            numbers = {
                f"{seat}_{key}": value
                for key, values in seat_numbers(record).items()
                for seat, value in zip(SEATS, values, strict=True)
            }
            rows.append(dict(zip(columns, row, strict=True)) | numbers)
        frame = pd.DataFrame(rows, columns=None if rows else columns)
        return frame.sort_values(["match", "game"], ignore_index=True)

    @cached_property
    def moves(self) -> pd.DataFrame:
        """A row for each move in the order played: `match, game, turn, player` and the game's columns."""
        import pandas as pd

        fields, rows = self.settings.get("move_fields", {"move": "text"}), []
        for _, record in self.records():
            for seat, moves in enumerate(record.get("moves", [])):
                for count, move in enumerate(moves, start=1):
                    values = dict(
                        zip(fields, move.split(" ", len(fields) - 1) + [""] * len(fields), strict=False)
                    )
                    turn = int(values.pop("turn", count))
                    rows.append(
                        [
                            record["match"],
                            record["game"],
                            turn,
                            seat,
                            record["players"][seat],
                            *values.values(),
                        ]
                    )
        order, own = ["match", "game", "turn", "seat"], [name for name in fields if name != "turn"]
        frame = pd.DataFrame(rows, columns=[*order, "player", *own])
        frame = frame.assign(**{name: pd.to_numeric(frame[name]) for name in own if fields[name] == "number"})
        return frame.sort_values(order, kind="stable", ignore_index=True).drop(columns="seat")

    def __repr__(self) -> str:
        return f"<Run {self.path}: {', '.join(self.players)}>"


def seat_numbers(record: dict[str, Any]) -> dict[str, list[float]]:
    """The keys of a game that hold a number for each seat, such as `"shots": [41, 40]`."""
    return {
        key: values
        for key, values in record.items()
        if isinstance(values, list)
        and len(values) == 2
        and all(isinstance(own, int | float) for own in values)
    }


def load_run(path: PathLike) -> Run:
    return Run(path)
