"""Saved games as tidy DataFrames, for any game."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from battlebayes.arena.game import SEATS, Record
from battlebayes.arena.tally import opponents
from battlebayes.support.files import parsing

if TYPE_CHECKING:
    import pandas as pd

Records = Iterable[tuple[str, Record]]
COMPACT_ROWS = 2_000_000
"""A longer frame of moves has categorical text and 32-bit numbers, which take a third of the memory."""
GAMES_AT_ONCE = 2000


def seat_numbers(record: Record) -> dict[str, list[float]]:
    """The keys of a game that hold a number for each seat, such as `"shots": [41, 40]`."""
    return {
        key: values
        for key, values in record.items()
        if isinstance(values, list)
        and len(values) == len(record["players"])
        and all(isinstance(own, int | float) for own in values)
    }


def games_frame(records: Records, seats: int) -> pd.DataFrame:
    import pandas as pd

    columns, rows = ["match", "game", *SEATS[:seats], "winner"], []
    for where, record in records:
        names, winner = record["players"], record["winner"]
        row = [record["match"], record["game"], *names, None if winner is None else names[int(winner)]]
        numbers = {
            f"{seat}_{key}": value
            for key, values in seat_numbers(record).items()
            for seat, value in zip(SEATS, values, strict=False)
        }
        with parsing(where, "game"):
            rows.append(dict(zip(columns, row, strict=True)) | numbers)
    frame = pd.DataFrame(rows, columns=None if rows else columns)
    return frame.sort_values(["match", "game"], ignore_index=True)


def faults_frame(records: Records) -> pd.DataFrame:
    import pandas as pd

    rows = [
        {"match": record["match"], "game": record["game"], **fault}
        | {"player": record["players"][seat], "opponent": opponents(record["players"], seat)}
        for _, record in records
        for seat, fault in enumerate(record.get("faults", ()))
        if fault
    ]
    frame = pd.DataFrame(rows, columns=["match", "game", "player", "opponent", "kind", "reason", "output"])
    return frame.sort_values(["match", "game"], kind="stable", ignore_index=True)


class _CodedGame(NamedTuple):
    match: int
    game: int
    players: list[int]
    lengths: list[int]
    moves: array[int]
    """One seat's after another's, each as the number of its text."""


class _Numbering(dict[object, int]):
    def __missing__(self, key: object) -> int:
        return self.setdefault(key, len(self))


def moves_frame(records: Records, players: Sequence[str], fields: Mapping[str, str]) -> pd.DataFrame:
    """A run repeats few different moves, so each is split once, and a row holds only small numbers."""
    import pandas as pd

    names, texts = sorted(players), _Numbering()
    games = sorted(_coded(records, names, texts), key=lambda own: own[:2])
    rows = sum(len(own.moves) for own in games)
    compact = rows > COMPACT_ROWS
    parts = [str(text).split(" ", len(fields) - 1) + [""] * len(fields) for text in texts]
    by_text = {name: np.array([own[place] for own in parts], object) for place, name in enumerate(fields)}
    turns = by_text.pop("turn").astype(int) if "turn" in fields else None
    categories = {"player": names}
    for name, values in by_text.items():
        if fields[name] == "number":
            numbers = pd.to_numeric(values)
            small = np.abs(np.nan_to_num(numbers)).max(initial=0) < 2**24 and not np.nansum(numbers % 1)
            by_text[name] = numbers.astype(f"{numbers.dtype.kind}4") if compact and small else numbers
        else:
            coded = pd.Categorical(values)
            by_text[name], categories[name] = coded.codes, list(coded.categories)

    kinds = dict.fromkeys(("match", "game", "turn"), np.dtype(np.int32 if compact else np.int64))
    kinds |= {"player": np.dtype(np.int16)} | {name: values.dtype for name, values in by_text.items()}
    columns = {name: np.empty(rows, kind) for name, kind in kinds.items()}
    while games:  # From the end, so that each game's memory is freed as its rows are filled.
        placed, moves = _in_order_played(games[-GAMES_AT_ONCE:], turns)
        del games[-GAMES_AT_ONCE:]
        for name, values in (placed | {name: own[moves] for name, own in by_text.items()}).items():
            columns[name][rows - len(moves) : rows] = values
        rows -= len(moves)
    for name, own in categories.items():
        text = pd.Series(pd.Categorical.from_codes(columns[name], own, validate=False), copy=False)
        columns[name] = text if compact else text.astype(str)
    return pd.DataFrame(columns, copy=False)


def _coded(records: Records, names: Sequence[str], texts: _Numbering) -> Iterable[_CodedGame]:
    index = {name: place for place, name in enumerate(names)}
    for where, record in records:
        with parsing(where, "game"):
            by_seat, moves = record.get("moves", []), array("i")
            for own in by_seat:
                moves.fromlist(list(map(texts.__getitem__, map(str, own))))
            seated = [index[record["players"][seat]] for seat in range(len(by_seat))]
        yield _CodedGame(record["match"], record["game"], seated, list(map(len, by_seat)), moves)


def _in_order_played(
    games: Sequence[_CodedGame], turns: np.ndarray | None
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """`match, game, turn, player` and the moves. Without `turns` by text, each seat's moves count from 1."""
    moves = np.frombuffer(b"".join(own.moves for own in games), np.intc)
    seats = [
        (place, own.match, own.game, *seat)
        for place, own in enumerate(games)
        for seat in zip(own.players, own.lengths, strict=True)
    ]
    *values, lengths = np.array(seats, int).reshape(-1, 5).T
    place, match, game, player = (own.repeat(lengths) for own in values)
    counted = np.arange(len(moves)) - (lengths.cumsum() - lengths).repeat(lengths) + 1
    turn = counted if turns is None else turns[moves]
    order = np.lexsort((turn, place))  # Stable, so the seats keep their order within a turn.
    columns = {"match": match, "game": game, "turn": turn, "player": player}
    return {name: own[order] for name, own in columns.items()}, moves[order]
