"""The run folder: `run.json`, `games.jsonl` with a game a line, and `standings.csv`."""

import json
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from battlebayes.errors import InputError
from battlebayes.files import PathLike, parsing, read_document, write_document

VERSION = 1
SETTINGS, GAMES, STANDINGS = "run.json", "games.jsonl", "standings.csv"


def unused_folder(parent: PathLike = "runs") -> Path:
    """The first of `runs/1`, `runs/2` and so on that does not exist."""
    return next(folder for number in count(1) if not (folder := Path(parent, str(number))).exists())


class RunWriter:
    def __init__(self, folder: PathLike, settings: dict[str, Any]) -> None:
        self.folder = Path(folder)
        if self.folder.is_file():
            raise InputError(f"{folder} is a file; a run needs a folder")
        self.folder.mkdir(parents=True, exist_ok=True)
        taken = InputError(f"{folder} already holds a run, which is never overwritten; choose another folder")
        if any((self.folder / name).exists() for name in (SETTINGS, STANDINGS)):
            raise taken
        try:
            self._games = (self.folder / GAMES).open("x", encoding="utf-8", newline="\n")
        except FileExistsError:
            raise taken from None
        write_document(self.folder / SETTINGS, "run", VERSION, settings)

    def append(self, lines: Sequence[str]) -> None:
        self._games.write("".join(f"{line}\n" for line in lines))
        self._games.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._games.close()
        if error:
            error.add_note(f"The games finished so far are in {self.folder}.")


def read_settings(folder: Path) -> dict[str, Any]:
    if not (folder / SETTINGS).is_file():
        raise InputError(f"{folder}: not a run folder, for it has no {SETTINGS}")
    return read_document(folder / SETTINGS, "run", VERSION)


def read_games(folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each saved game with its file and line. A last line that was cut short is not a saved game."""
    with (folder / GAMES).open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            where = f"{folder / GAMES}, line {number}"
            if line.endswith(b"\n") and line.strip():
                with parsing(where, "game"):
                    record = json.loads(line)
                    first, second = record["players"]
                    if record["winner"] not in (0, 1, None) or first == second:
                        raise InputError("names no two players and a winner")
                yield where, record
