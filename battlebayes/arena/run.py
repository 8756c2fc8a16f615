"""A saved run, as DataFrames."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from battlebayes.arena import store
from battlebayes.files import PathLike, parsing
from battlebayes.intervals import rate_interval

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

    def records(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each game as saved, with its file and line."""
        return store.read_games(self.path)

    @cached_property
    def standings(self) -> pd.DataFrame:
        """Best first: `player, games, wins, draws, win_rate`, and the rate's 95% interval `low, high`.

        If the game keeps a `score`, its mean follows.
        """
        import pandas as pd

        games: Counter[str] = Counter()
        wins: Counter[str] = Counter()
        draws: Counter[str] = Counter()
        scores: Counter[str] = Counter()
        for _, record in self.records():
            games.update(record["players"])
            scores.update(dict(zip(record["players"], record.get("score", ()), strict=False)))
            if record["winner"] is None:
                draws.update(record["players"])
            else:
                wins[record["players"][record["winner"]]] += 1
        rows = [(name, games[name], wins[name], draws[name]) for name in self.players]
        table = pd.DataFrame(rows, columns=["player", "games", "wins", "draws"])
        points = table.wins + table.draws / 2
        low, high = rate_interval(points, table.games)
        table = table.assign(win_rate=points / table.games, low=low, high=high)
        if scores:
            table["score"] = [scores[name] for name in self.players] / table.games
        return table.round(4).sort_values("win_rate", ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def games(self) -> pd.DataFrame:
        """A row for each game: `match, game, first, second, winner`, and each seat's numbers."""
        import pandas as pd

        columns = ["match", "game", *SEATS, "winner"]
        rows = []
        for _, record in self.records():
            names, winner = record["players"], record["winner"]
            row = [record["match"], record["game"], *names, None if winner is None else names[winner]]
            rows.append(dict(zip(columns, row, strict=True)) | _seat_numbers(record))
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


def _seat_numbers(record: dict[str, Any]) -> dict[str, float]:
    """`"shots": [41, 40]` becomes `first_shots` and `second_shots`."""
    return {
        f"{seat}_{key}": value
        for key, values in record.items()
        if isinstance(values, list) and len(values) == 2 and isinstance(values[0], int | float)
        for seat, value in zip(SEATS, values, strict=True)
    }


def load_run(path: PathLike) -> Run:
    return Run(path)
