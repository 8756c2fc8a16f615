"""The one rule for outputs: a command replaces only a file that it could have written itself.

Before any work, a command names each file that it will write, and how to recognise one of that kind:

    check_outputs(document(out, "prior"), table(csv, "cell,count"), inputs=[moves], force=force)
"""

import csv
import os
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import NamedTuple

from battlebayes.support.errors import InputError, one_of
from battlebayes.support.files import PathLike, read_lines
from battlebayes.support.tables import is_workbook, sheets

MARK = "Made by battlebayes"
"""Stands in the metadata of every page."""
PICTURE_MARK = ContextVar("picture_mark", default=f"{MARK}.")
"""Stands in the metadata of every picture and animation. While a command runs, it names that command."""
PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
RUN_SETTINGS, RUN_GAMES = "run.json", "games.jsonl"
RUN_SUMMARIES = ("standings.csv", "totals.json", "report.html")


class Output(NamedTuple):
    path: Path | None
    """None if the user did not ask for it."""
    kind: str
    """To end the sentence "that file is not ..."."""
    recognises: Callable[[Path], bool]
    """Whether the file that is there now may be replaced. An InputError counts as no."""


class AddedColumn(InputError):
    """A table of the right kind, to which the user has added."""


def table(path: Path | None, *headers: str, optional: Iterable[str] = ()) -> Output:
    """Such a table has one of the `headers`, and no further columns but those that match an `optional`
    pattern. Any other column is the user's work."""
    patterns = list(optional)

    def recognises(path: Path) -> bool:
        if not is_workbook(path):
            columns = next(csv.reader(read_lines(path)), [])
        elif len(book := sheets(path)) == 1:
            columns = next((row.fields for row in book[0]), [])
        else:
            return False
        fixed = [own for own in columns if not any(fnmatchcase(own, pattern) for pattern in patterns)]
        if ",".join(fixed) in headers:
            return True
        for known in (header.split(",") for header in headers):
            if set(fixed) > set(known):
                added = next(own for own in fixed if own not in known)
                raise AddedColumn(f"its column {added!r} would be lost")
        return False

    return Output(path, "this command's kind of table", recognises)


def document(path: Path | None, *kinds: str) -> Output:
    """A file of `write_document`, of one of these kinds."""

    def recognises(path: Path) -> bool:
        start = "".join(line for line, _ in zip(read_lines(path), range(2), strict=False))
        return any(f'"format": "battlebayes {kind}"' in start[:200] for kind in kinds)

    return Output(path, f"a {kinds[0]} file", recognises)


def picture(path: Path | None) -> Output:
    if path:
        one_of("kind of picture", path.suffix, PICTURES)
    return Output(path, "a picture that this command drew", partial(_marked, PICTURE_MARK.get()))


def animation(path: Path | None) -> Output:
    if path:
        one_of("kind of animation", path.suffix, [".gif"])
    return Output(path, "an animation that this command drew", partial(_marked, PICTURE_MARK.get()))


def page(path: Path | None) -> Output:
    return Output(path, "a page that battlebayes wrote", partial(_marked, MARK))


def _marked(mark: str, path: Path) -> bool:
    """The formats keep their metadata at one end or the other."""
    reach = 2**20
    with path.open("rb") as file:
        start = file.read(reach)
        file.seek(max(path.stat().st_size - reach, 0))
        return mark.encode() in start + file.read()


def check_outputs(*outputs: Output, inputs: Iterable[PathLike | None] = (), force: bool = False) -> None:
    """Refuse outputs that cannot be written, and unless forced, those that would destroy something.

    `inputs` are the files that the command reads, or keeps up to date by itself.
    """
    in_use, claimed = {os.path.realpath(path) for path in inputs if path}, set()
    for output in outputs:
        if (path := output.path) is None:
            continue
        _check_writable(path)
        if (real := os.path.realpath(path)) in claimed:
            raise InputError(f"{path} is named for two outputs; choose another name for one")
        claimed.add(real)
        if not force and (
            reason := "this command uses it" if real in in_use else _objection(output, path, in_use)
        ):
            raise InputError(
                f"{path} would be overwritten, but {reason}; choose another name, or add --force"
            )


def _check_writable(path: Path) -> None:
    nearest = next(own for own in (path, *path.absolute().parents) if own.exists())
    if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
        raise InputError(f"{path}: cannot write a file there")


def _objection(output: Output, path: Path, in_use: set[str]) -> str | None:
    in_a_run = path.with_name(RUN_SETTINGS).exists() or os.path.realpath(path.parent) in in_use
    if path.name in (RUN_SETTINGS, RUN_GAMES) or (in_a_run and path.name in RUN_SUMMARIES):
        return "it is part of a run"
    return unlike(output, path)


def unlike(output: Output, path: Path) -> str | None:
    """Why the file that is there is no such output. None if it is one, or if there is nothing to lose."""
    try:
        if not path.is_file() or not path.stat().st_size or output.recognises(path):
            return None
    except AddedColumn as addition:
        return str(addition)
    except (InputError, OSError, csv.Error):
        pass
    return f"it is not {output.kind}"
