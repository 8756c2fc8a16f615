"""Tracks files: `episode,t,agent,x,y`, with `role`, `state`, `field_width` and `field_height` if known."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import pandas as pd

from battlebayes.support.errors import InputError
from battlebayes.support.files import PathLike
from battlebayes.support.tables import read_table
from learning.tag.game.rules import STATES

REQUIRED = ("episode", "t", "agent", "x", "y")
FIELD = ("field_width", "field_height")
LABELS = ("role", "state")
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none")
MAX_ROWS, MAX_NUMBER = 1_000_000, 1e15
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")

Source: TypeAlias = PathLike | pd.DataFrame


def load_tracks(source: Source) -> pd.DataFrame:
    """From a file or a frame: the rows that have a position, in their order, checked and typed.

    The columns are `episode, t, agent, x, y, role, state, field_width, field_height`. Agents and episodes
    that differ only in letter case are one, spelled as at first.
    """
    if isinstance(source, pd.DataFrame):
        table, name = source.rename(columns=lambda column: str(column).strip().casefold()), "the tracks"
        if not set(REQUIRED) <= set(table) or table.columns.has_duplicates:
            raise InputError(f"tracks need one column each of {', '.join(REQUIRED)}")
        places = [f"row {label}" for label in table.index]
    else:
        (table, places), name = _read(source), str(source)
    table = table.reset_index(drop=True).reindex(columns=[*REQUIRED, *LABELS, *FIELD])

    def refuse(faulty: pd.Series, problem: Callable[[int], str]) -> None:
        if faulty.any():
            row = faulty.idxmax()
            raise InputError(f"{places[row]}: {problem(row)}")

    numbers = _numbers(table[["t", "x", "y", *FIELD]], refuse)
    words = {column: _text(table[column]) for column in ("episode", "agent", *LABELS)}
    words["episode"] = words["episode"].str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True)
    for column in ("episode", "agent"):
        words[column] = words[column].groupby(words[column].str.casefold()).transform("first")
    table = table.assign(**numbers, **words).dropna(subset=["x", "y"])
    refuse(table.t.isna(), lambda row: "t is missing")
    refuse(table.agent == "", lambda row: "the agent is missing")
    refuse(table.episode == "", lambda row: "the episode is missing")
    refuse((table[list(FIELD)] <= 0).any(axis=1), lambda row: "the field's sides must be positive")
    table = table.assign(**{column: table[column].str.casefold() for column in LABELS})
    if table.state.isin(["it", "free"]).any():  # Other kinds of state are the file's own business.
        refuse(
            ~table.state.isin(["", *STATES]),
            lambda row: f"unknown state {table.state[row]!r}; choose from {', '.join(STATES)}",
        )
    table = table.drop_duplicates(list(REQUIRED))
    refuse(
        table.duplicated(["episode", "agent", "t"]),
        lambda row: (
            f"{table.agent[row]} has a second position at t = {table.t[row]} in episode {table.episode[row]}"
        ),
    )
    if table.empty:
        raise InputError(f"{name}: no row has a position")
    if table.episode.str.fullmatch(r"0|-?[1-9][0-9]{0,17}").all():
        table["episode"] = table.episode.astype("int64")
    return table.reset_index(drop=True)


def _read(path: PathLike) -> tuple[pd.DataFrame, list[str]]:
    columns, places = [*REQUIRED, *LABELS, *FIELD], []
    rows: list[list[str]] = []
    for row in read_table(path, {"tracks": REQUIRED})[1]:
        if len(rows) == MAX_ROWS:
            raise InputError(f"{path}: more than the limit of {MAX_ROWS:,} rows")
        places.append(row.where)
        rows.append([row.values.get(column, "") for column in columns])
    return pd.DataFrame(rows, columns=columns, dtype=object), places


def _text(column: pd.Series) -> pd.Series:
    return column.astype(object).where(column.notna(), "").astype(str).str.normalize("NFKC").str.strip()


def _numbers(
    table: pd.DataFrame, refuse: Callable[[pd.Series, Callable[[int], str]], None]
) -> dict[str, pd.Series]:
    """A comma is a decimal mark if no number has a point, and one at least cannot be read as thousands."""
    texts = {name: _text(column) for name, column in table.items() if column.dtype.kind not in "iuf"}
    written = {value for text in texts.values() for value in text.unique()}
    decimal_commas = not any("." in value for value in written) and any(
        "," in value and not _MAYBE_THOUSANDS.fullmatch(value) for value in written
    )

    def parsed(name: str) -> pd.Series:
        if name not in texts:
            values = table[name].astype(float)
            refuse(values.abs() > MAX_NUMBER, lambda row: f"{name} is too large: {values[row]}")
            return values
        text = texts[name]
        refuse(
            text.str.contains(",") & (not decimal_commas),
            lambda row: (
                f"the comma in {name} = {text[row]} could mean thousands or decimals; write as in 1234.5"
            ),
        )
        values = text.map(_number).astype(float)
        unit = " of seconds" if name == "t" else ""
        refuse(
            ~(values.abs() <= MAX_NUMBER) & ~text.str.casefold().isin(MISSING),
            lambda row: f"{name} must be a number{unit} within ±{MAX_NUMBER:g}, not {text[row]!r}",
        )
        return values

    return {name: parsed(name) for name in table}


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return np.nan


def name_key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def agent_named(tracks: pd.DataFrame, name: str) -> str:
    """The agent as the tracks spell it."""
    agents = tracks.agent.unique().tolist()
    for agent in agents:
        if agent.casefold() == name_key(name):
            return str(agent)
    raise InputError(
        f"no agent is named {name!r}; there are {', '.join(agents[:20])}{' and more' * (len(agents) > 20)}"
    )


def track_rows(tracks: pd.DataFrame) -> list[np.ndarray]:
    """For each agent of each episode, its row numbers in order of time."""
    numbers = tracks.groupby(["episode", "agent"], sort=False).ngroup().to_numpy()
    order = np.lexsort((tracks.t, numbers))
    return np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)


def places_at(tracks: pd.DataFrame, offsets: np.ndarray) -> np.ndarray:
    """By row and offset, where the row's agent was that much later, as x + iy, interpolated.

    An offset of zero or less uses no later row.
    """
    times, places = tracks.t.to_numpy(), tracks.x.to_numpy() + 1j * tracks.y.to_numpy()
    result = np.empty((len(tracks), len(offsets)), dtype=complex)
    for rows in track_rows(tracks):
        result[rows] = np.interp(times[rows, None] + offsets, times[rows], places[rows])
    return result


def outcomes(tracks: pd.DataFrame, horizon: float, longest_gap: float) -> np.ndarray:
    """By row, where the agent turned out to be after `horizon`; NaN past its track's end or in a long gap."""
    times, result = tracks.t.to_numpy(), places_at(tracks, np.array([horizon]))[:, 0]
    for rows in track_rows(tracks):
        own = np.append(times[rows], np.inf)
        after = own.searchsorted(own[:-1] + horizon * (1 - 1e-4))
        on_time = own[after] - own[:-1] <= horizon * (1 + 1e-4)
        result[rows[~on_time & (own[after] - own[after - 1] > longest_gap)]] = np.nan
    return result
