"""Tables as people keep them: CSV with any common separator, a workbook, or a DataFrame.

Letter case, title rows and empty rows make no difference.
"""

from __future__ import annotations

import csv
import os
import unicodedata
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from operator import eq
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from battlebayes.support.errors import InputError
from battlebayes.support.files import PathLike, check_size, read_lines, replacing, write_text

if TYPE_CHECKING:
    import pandas as pd

Table: TypeAlias = "PathLike | pd.DataFrame"
Forms = Mapping[str, Sequence[str]]
"""For each kind of table that a reader takes, the columns that it must have."""
Naming = Callable[[str], str]
SEPARATORS = ",;\t|"
MAX_TITLE_LINES = 50
OTHER_SPREADSHEETS = (".xls", ".xlsb", ".xlsm", ".ods", ".numbers")


class Row(NamedTuple):
    where: str
    """The file and line, for messages."""
    values: dict[str, str]
    """Stripped text by lower-case column name."""


class Record(NamedTuple):
    where: str
    fields: list[str]


class NoHeader(InputError):
    """No line has the columns that were asked for."""


def is_file(table: object) -> bool:
    return isinstance(table, str | os.PathLike)


def is_workbook(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".xlsx"


def name_of(table: Table) -> str:
    """For messages."""
    return str(table) if is_file(table) else "the DataFrame"


def read_table(table: Table, forms: Forms, naming: Naming = str) -> tuple[str, Iterator[Row]]:
    """Find the header that has the columns of one of `forms`. Return that form's name and the rows.

    `naming` gives the column that a title stands for, as where it ends in a unit. Rows keep whole titles.
    """
    if not is_file(table):
        readings = [_frame_records(table)]
    elif is_workbook(table):
        readings = sheets(table)
    elif Path(table).suffix.lower() in OTHER_SPREADSHEETS:
        raise InputError(f"{table}: this kind of spreadsheet cannot be read; save it as .xlsx or .csv")
    else:
        return _read_text_table(table, forms, naming)
    tops = [list(islice(records, MAX_TITLE_LINES)) for records in readings]
    found = [(sheet, *place) for sheet, top in enumerate(tops) if (place := _find_header(top, forms, naming))]
    if not found:
        raise _no_header(table, chain(*tops), forms, naming)
    if len(found) > 1:
        first, second = (tops[sheet][line].where for sheet, line, _ in found[:2])
        raise InputError(f"{second}: a second table, after {first}; put all rows on one sheet")
    sheet, line, form = found[0]
    return form, _rows(tops[sheet][line], chain(tops[sheet][line + 1 :], readings[sheet]))


def _read_text_table(path: PathLike, forms: Forms, naming: Naming) -> tuple[str, Iterator[Row]]:
    lines, tried = map(partial(unicodedata.normalize, "NFC"), read_lines(path)), []
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES), start=1):
        for separator in SEPARATORS:
            tried.append(
                Record(f"{path}, line {number}", [own.strip().strip('"') for own in line.split(separator)])
            )
            if _find_header(tried[-1:], forms, naming):
                records = _text_records(path, chain([line], lines), separator, number)
                header = next(records)
                if not (place := _find_header([header], forms, naming)):
                    raise InputError(f"{header.where}: the whole header is inside quotation marks")
                return place[1], _rows(header, records)
    raise _no_header(path, tried, forms, naming)


def _find_header(records: Iterable[Record], forms: Forms, naming: Naming) -> tuple[int, str] | None:
    for line, record in enumerate(records):
        titles = {naming(_column(title)) for title in record.fields}
        for form, columns in forms.items():
            if titles.issuperset(columns):
                return line, form
    return None


def _no_header(table: Table, records: Iterable[Record], forms: Forms, naming: Naming) -> NoHeader:
    """If some line has half of a form's columns, say what the nearest one lacks."""
    near = []
    for record in records:
        titles = {naming(_column(title)) for title in record.fields}
        for form, columns in forms.items():
            missing = [column for column in columns if column not in titles]
            if 2 * len(missing) <= len(columns):
                near.append((len(missing) / len(columns), record.where, form, missing))
    wanted = " or ".join(f"{','.join(columns)} ({form})" for form, columns in forms.items())
    if not near:
        return NoHeader(f"{name_of(table)}: found no header line with the columns {wanted}")
    _, where, form, missing = min(near, key=lambda miss: miss[0])
    lacking = f"the column{'s' * (len(missing) > 1)} {' and '.join(map(repr, missing))}"
    return NoHeader(f"{where}: for {form}, the header lacks {lacking}; it needs {wanted}")


def _column(title: str) -> str:
    """`Field Width` and `field-width` are both `field_width`."""
    return "_".join(title.replace("-", " ").split()).casefold()


def _text_records(path: PathLike, lines: Iterator[str], separator: str, first_line: int) -> Iterator[Record]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for fields in reader:
            yield Record(f"{path}, line {line}", [field.strip() for field in fields])
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}; check the quotation marks") from None


def sheets(path: PathLike) -> list[Iterator[Record]]:
    """The rows of each sheet of a workbook. A formula gives the value that it was saved with."""
    import pandas as pd

    try:
        with zipfile.ZipFile(path) as archive, warnings.catch_warnings(action="ignore"):
            check_size(path, sum(part.file_size for part in archive.infolist()))
            book = pd.read_excel(path, None, header=None, dtype=object, na_filter=False, engine="openpyxl")
    except InputError:
        raise
    except Exception as error:  # The parsers of the archive and its XML have no common error.
        cause = getattr(error, "strerror", None) or f"not a readable workbook ({error})"
        raise InputError(f"{path}: {cause}") from None
    return [
        _records(f"{path}, sheet {name}" if len(book) > 1 else str(path), sheet.set_axis(sheet.index + 1))
        for name, sheet in book.items()
    ]


def _frame_records(frame: pd.DataFrame) -> Iterator[Record]:
    if not hasattr(frame, "columns"):
        raise InputError(f"a table is a file's name or a DataFrame, not {type(frame).__name__}")
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels).set_axis(frame.index)
    return chain([Record(name_of(frame), [*map(str, frame.columns)])], _records(name_of(frame), frame))


def _records(source: str, frame: pd.DataFrame) -> Iterator[Record]:
    def text(value: object) -> str:
        """pandas turns whole numbers into floats wherever one is missing."""
        return str(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()

    for label, *values in frame.astype(object).where(frame.notna(), "").itertuples(name=None):
        yield Record(f"{source}, row {label}", [*map(text, values)])


def _rows(header: Record, records: Iterator[Record]) -> Iterator[Row]:
    names = [*map(_column, header.fields)]
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"{header.where}: two columns are named {repeated[0]!r}")
    for where, fields in records:
        if any(fields[len(names) :]):
            raise InputError(f"{where}: {len(fields)} values under a header of {len(names)} columns")
        repeats_header = len(fields) == len(names) and all(map(eq, map(_column, fields), names))
        if any(fields) and not repeats_header:
            yield Row(where, dict(zip(names, fields + [""] * len(names), strict=False)))


def _without_formulas(frame: pd.DataFrame) -> pd.DataFrame:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def as_text(value: object) -> object:
        risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{value}" if risky else value

    safe = frame.copy(deep=False)
    for name, column in frame.items():
        if column.dtype.kind == "O":
            safe[name] = column.map(as_text)
    return safe.rename(columns=as_text)


def table_text(frame: pd.DataFrame) -> str:
    """A frame as CSV."""
    return str(_without_formulas(frame).to_csv(index=False, lineterminator="\n"))


def write_table(frame: pd.DataFrame, path: PathLike) -> None:
    """As CSV, or as a workbook if the name ends in .xlsx."""
    if not is_workbook(path):
        return write_text(path, table_text(frame))
    with replacing(path) as draft, draft.open("wb") as file:
        return _without_formulas(frame).to_excel(file, index=False, engine="openpyxl")
