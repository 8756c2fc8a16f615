"""CSV tables as people save them: any common separator, letter case, title rows and empty rows."""

from __future__ import annotations

import csv
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice, product
from operator import eq
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from battlebayes.support.errors import InputError
from battlebayes.support.files import PathLike, read_lines

if TYPE_CHECKING:
    import pandas as pd

SEPARATORS = ",;\t|"
MAX_TITLE_LINES = 50


class Row(NamedTuple):
    where: str
    """The file and line, for messages."""
    values: dict[str, str]
    """Stripped text by lower-case column name."""


def read_table(path: PathLike, forms: Mapping[str, Sequence[str]]) -> tuple[str, Iterator[Row]]:
    """Find the header that has the columns of one of `forms`. Return that form's name and the rows."""
    lines = read_lines(path)
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES), start=1):
        for separator, (form, columns) in product(SEPARATORS, forms.items()):
            if set(columns) <= {_column(name.strip().strip('"')) for name in line.split(separator)}:
                records = _records(path, chain([line], lines), separator, number)
                header = [_column(name) for name in next(records)[1]]
                if not set(columns) <= set(header):
                    raise InputError(f"{path}, line {number}: the whole header is inside quotation marks")
                if repeated := [name for name in header if name and header.count(name) > 1]:
                    raise InputError(f"{path}, line {number}: two columns are named {repeated[0]!r}")
                return form, _rows(header, records)
    wanted = " or ".join(f"{','.join(columns)} ({form})" for form, columns in forms.items())
    raise InputError(f"{path}: found no header line with the columns {wanted}")


def _column(title: str) -> str:
    """`Field Width` and `field-width` are both `field_width`."""
    return "_".join(title.replace("-", " ").split()).casefold()


def _repeats(header: list[str], fields: list[str]) -> bool:
    return len(fields) == len(header) and all(map(eq, map(_column, fields), header))


def _records(
    path: PathLike, lines: Iterator[str], separator: str, first_line: int
) -> Iterator[tuple[str, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for fields in reader:
            yield f"{path}, line {line}", [field.strip() for field in fields]
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}; check the quotation marks") from None


def _rows(header: list[str], records: Iterator[tuple[str, list[str]]]) -> Iterator[Row]:
    for where, fields in records:
        if any(fields[len(header) :]):
            raise InputError(f"{where}: {len(fields)} values under a header of {len(header)} columns")
        if any(fields) and not _repeats(header, fields):
            yield Row(where, dict(zip(header, fields + [""] * len(header), strict=False)))


def table_text(frame: pd.DataFrame) -> str:
    """A frame as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def as_text(value: object) -> object:
        risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{value}" if risky else value

    texts = {name: column.map(as_text) for name, column in frame.items() if column.dtype.kind == "O"}
    return str(frame.assign(**texts).to_csv(index=False, lineterminator="\n"))


def write_table(frame: pd.DataFrame, path: PathLike) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(table_text(frame), encoding="utf-8", newline="")
