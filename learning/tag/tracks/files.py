"""Tracks as people save them: `t` or `frame`, `agent`, `x` and `y`, with or without a header."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import chain, islice, product

import numpy as np
import pandas as pd

from battlebayes.support.errors import InputError, between
from battlebayes.support.files import read_lines
from battlebayes.support.tables import (
    MAX_TITLE_LINES,
    Forms,
    NoHeader,
    Record,
    Row,
    Table,
    is_file,
    is_workbook,
    name_of,
    read_table,
    sheets,
)
from learning.tag.game.rules import MAX_TRACK_ROWS, STATES

REQUIRED = ("episode", "t", "agent", "x", "y")
FIELD = ("field_width", "field_height")
LABELS = ("role", "state")
TITLES = {
    "t": ("t", "time", "seconds"),
    "frame": ("frame", "frame_id", "frame_number"),
    "agent": ("agent", "agent_id", "track", "track_id", "pedestrian", "pedestrian_id", "ped_id", "id"),
}
"""The other titles that these columns go by, in order of preference."""
BARE, ETH = ("frame", "agent", "x", "y"), ("frame", "agent", "x", "z", "y", "vx", "vz", "vy")
"""The columns of a file without a header, and of one that has eight, with a height of zero."""
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none")
MAX_NUMBER = 1e15
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_FORMS = {"tracks": ("t", "agent", "x", "y"), "tracks by frame": BARE}


def load_tracks(source: Table, fps: float | None = None) -> pd.DataFrame:
    """From a CSV file, a workbook or a DataFrame: the rows that have a position, checked and typed.

    The columns are `episode, t, agent, x, y, role, state, field_width, field_height`, with `t` in seconds.
    Frame numbers need `fps`, the frames a second. Agents and episodes that differ only in letter case are
    one, spelled as at first.
    """
    table, places = _read(source)
    by_frame = "frame" in table and (fps is not None or "t" not in table)
    if by_frame and fps is None:
        raise InputError(
            f"{name_of(source)}: these are rows of frame, agent, x and y; give the frames a second with --fps"
        )
    table = table.assign(t=table["frame" if by_frame else "t"], episode=table.get("episode", "0"))
    table = table.reindex(columns=[*REQUIRED, *LABELS, *FIELD], fill_value="")

    def refuse(faulty: pd.Series, problem: Callable[[int], str]) -> None:
        if faulty.any():
            row = faulty.idxmax()
            raise InputError(f"{places[row]}: {problem(row)}")

    numbers = _numbers(table[["t", "x", "y", *FIELD]], refuse)
    if fps is not None and (by_frame or not (numbers["t"] % 1 > 0).any()):
        numbers["t"] /= between("fps", fps, 1e-6, 1e9)
    words = {column: table[column].str.normalize("NFKC") for column in ("episode", "agent", *LABELS)}
    for column in ("episode", "agent"):
        whole = words[column].str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True)
        words[column] = whole.groupby(whole.str.casefold()).transform("first")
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
        raise InputError(f"{name_of(source)}: no row has a position")
    if table.episode.str.fullmatch(r"0|-?[1-9][0-9]{0,17}").all():
        table["episode"] = table.episode.astype("int64")
    return table.reset_index(drop=True)


def _read(source: Table) -> tuple[pd.DataFrame, list[str]]:
    """The columns that matter, as text, and where each row stands."""
    rows = _rows(source)
    if (first := next(rows, None)) is None:
        raise InputError(f"{name_of(source)}: no row has a position")
    titles = {}
    for column in (*REQUIRED, "frame", *LABELS, *FIELD):
        if found := [title for title in TITLES.get(column, [column]) if title in first.values]:
            titles[column] = found[0]
    kept = [
        (row.where, *(row.values.get(title, "") for title in titles.values()))
        for row in islice(chain([first], rows), MAX_TRACK_ROWS + 1)
    ]
    if len(kept) > MAX_TRACK_ROWS:
        raise InputError(f"{name_of(source)}: more than the limit of {MAX_TRACK_ROWS:,} rows")
    table = pd.DataFrame(kept, columns=["where", *titles], dtype=str)
    return table, table.pop("where").tolist()


def _rows(source: Table) -> Iterator[Row]:
    clocks = TITLES["t"] + TITLES["frame"]
    forms = {f"{t} {agent}": (t, agent, "x", "y") for t, agent in product(clocks, TITLES["agent"])}
    if isinstance(source, pd.DataFrame) and source.columns.tolist() == list(range(source.shape[1])):
        source = source.rename(
            columns=dict(enumerate(_bare_titles([*map(str, source.head(1).to_numpy().flat)])))
        )
    try:
        return read_table(source, forms)[1]
    except NoHeader:
        rows = _rows_of_numbers(source, forms) if is_file(source) else None
    return rows or read_table(source, _FORMS)[1]  # Which says what the header lacks, in the usual titles.


def _rows_of_numbers(path: Table, forms: Forms) -> Iterator[Row] | None:
    """Of a file that has no header, or spaces between its columns."""
    lines = (Record(f"{path}, line {n}", _split(line)) for n, line in enumerate(read_lines(path), start=1))
    records = (own for own in (sheets(path)[0] if is_workbook(path) else lines) if any(own.fields))
    above: list[str] = []
    for first in islice(records, MAX_TITLE_LINES):
        titles = [title.casefold() for title in above if title != "#"]
        headed = any(set(form) <= set(titles) for form in forms.values())
        if headed or _is_bare_row(first.fields):
            break
        above = first.fields
    else:
        return None
    if not headed:
        if len(titles) == len(first.fields) or {"x", "y"} & set(titles):
            return None  # A header that is not understood must not be skipped as a title.
        titles = _bare_titles(first.fields)

    def row(record: Record) -> Row:
        if len(record.fields) < len(titles):
            raise InputError(f"{record.where}: expected {len(titles)} values: {', '.join(titles)}")
        values = dict(zip(titles, record.fields, strict=False))
        if (agent := _number(values.get("agent", ""))).is_integer():
            values["agent"] = f"{agent:.0f}"
        return Row(record.where, values)

    return map(row, (own for own in chain([first], records) if not own.fields[0].startswith("#")))


def _is_bare_row(fields: list[str]) -> bool:
    given = [fields[0], *(own for own in fields[2:4] if own.casefold() not in MISSING)]
    return len(fields) >= len(BARE) and not np.isnan([*map(_number, given)]).any()


def _bare_titles(first: list[str]) -> list[str]:
    return list(ETH if len(first) == len(ETH) and _number(first[3]) == 0 else BARE)


def _split(line: str) -> list[str]:
    """A comma may be a decimal mark, so it separates only where nothing else does."""
    separator = next((mark for mark in ";\t|" if mark in line.strip()), None)
    if separator is None and (len(line.split()) < 4 or ", " in line):
        separator = ","
    return [field.strip().strip('"') for field in line.lstrip().split(separator)]


def _numbers(
    table: pd.DataFrame, refuse: Callable[[pd.Series, Callable[[int], str]], None]
) -> dict[str, pd.Series]:
    """A comma is a decimal mark if no number has a point, and one at least cannot be read as thousands."""
    texts = {name: column.str.normalize("NFKC") for name, column in table.items()}
    written = {value for text in texts.values() for value in text.unique()}
    decimal_commas = not any("." in value for value in written) and any(
        "," in value and not _MAYBE_THOUSANDS.fullmatch(value) for value in written
    )

    def parsed(name: str) -> pd.Series:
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
        return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return np.nan


def name_key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def agent_named(tracks: pd.DataFrame, name: str) -> str:
    """The agent as the tracks spell it."""
    agents = {agent.casefold(): agent for agent in tracks.agent.unique().tolist()}
    if name_key(name) not in agents:
        some = ", ".join(islice(agents.values(), 20)) + " and more" * (len(agents) > 20)
        raise InputError(f"no agent is named {name!r}; there are {some}")
    return agents[name_key(name)]
