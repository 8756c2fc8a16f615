"""The run folder: `run.json`, `games.jsonl` with a game a line, and what is derived from them."""

import glob
import json
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from battlebayes.arena.game import SEATS, Record
from battlebayes.arena.tally import Outcome, Tally
from battlebayes.support import outputs
from battlebayes.support.errors import InputError
from battlebayes.support.files import PathLike, parsing, read_document, write_document, write_text
from battlebayes.support.outputs import RUN_GAMES, RUN_SETTINGS, RUN_SUMMARIES

VERSION = 3
"""Formats 1 and 2 lack `schedule` and `standings`: see `Schedule.of` and `standings_settings`."""
SETTINGS, GAMES = RUN_SETTINGS, RUN_GAMES
STANDINGS, TOTALS, REPORT = RUN_SUMMARIES
ESTIMATES = ("elo", "elo_low", "elo_high", "score", "score_low", "score_high")
"""The columns that only some games' standings have."""
WAITING, LOCK = "waiting", ".lock"
TOTALS_VERSION = 3


def unused_path(parent: PathLike = "runs", suffix: str = "") -> Path:
    """One past the highest of `runs/1`, `runs/2` and so on."""
    start = max(_numbered(parent), default=0) + 1
    return next(path for number in count(start) if not (path := Path(parent, f"{number}{suffix}")).exists())


def latest_run(parent: PathLike = "runs") -> Path:
    return Path(parent, str(max(_numbered(parent), default=1)))


def _numbered(parent: PathLike) -> list[int]:
    stems = (path.stem for path in Path(parent).glob("*"))
    return [int(stem) for stem in stems if stem.isascii() and stem.isdecimal()]


class RunningCount:
    """The tally of a games file, which can take in the games that are appended later."""

    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self.folder, self.settings, self.tally = folder, settings, Tally(*_counted_for(settings))
        self.size, self._lines, self._checksum = 0, 0, 0

    def catch_up(self, in_order: bool = False) -> None:
        """With `in_order`, no match may lack a game before its last."""
        for where, line in whole_lines(self.folder, self.size, self._lines):
            if not line.isspace():
                with parsing(where, "game"):
                    outcome = Outcome.of(_parse(line), line)
                    if in_order and outcome.game != (expected := self.tally.played(outcome.match)):
                        raise InputError(f"expected game {expected} of this match, so the run cannot go on")
                    self.tally.add(outcome)
            self._passed(line)

    def _passed(self, lines: bytes) -> None:
        self._checksum = zlib.crc32(lines, self._checksum)
        self.size, self._lines = self.size + len(lines), self._lines + lines.count(b"\n")


class RunWriter(RunningCount):
    """Appends games and keeps their tally. Get one from `open_run`."""

    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        super().__init__(folder, settings)
        (folder / GAMES).touch()
        self.catch_up(in_order=True)
        with (folder / GAMES).open("r+b") as games:
            games.truncate(self.size)

    def append(self, lines: bytes, outcomes: list[Outcome]) -> None:
        try:
            with (self.folder / GAMES).open("ab") as games:
                games.write(lines)
        except OSError as error:
            error.filename = str(self.folder / GAMES)
            raise
        self._passed(lines)
        for outcome in outcomes:
            self.tally.add(outcome)

    def hold(self, match: int, numbers: range, lines: bytes) -> None:
        """Keep a batch safe until those before it are done."""
        write_text(self._waiting(match, numbers), lines.decode())

    def holds(self, match: int, numbers: range) -> bool:
        return self._waiting(match, numbers).exists()

    def release(self, match: int, numbers: range) -> None:
        """Append any held games that are not saved yet."""
        if self.holds(match, numbers):
            path = self._waiting(match, numbers)
            lines = path.read_bytes().splitlines(keepends=True)
            outcomes = {line: Outcome.of(parse_game(str(path), line), line) for line in lines}
            new = {line: own for line, own in outcomes.items() if own.game >= self.tally.played(match)}
            self.append(b"".join(new), list(new.values()))
            path.unlink()
            with suppress(OSError):  # Others are still waiting.
                path.parent.rmdir()

    def _waiting(self, match: int, numbers: range) -> Path:
        return self.folder / WAITING / f"{match}-{numbers.start}.jsonl"

    def save_totals(self) -> None:
        totals = {"crc32": self._checksum, "counted_for": _counted_for(self.settings), **self.tally.to_dict()}
        write_document(self.folder / TOTALS, "totals", TOTALS_VERSION, totals)


@contextmanager
def open_run(
    path: PathLike,
    settings: dict[str, Any],
    continued: Callable[[dict[str, Any]], dict[str, Any]] | None = None,
) -> Iterator[RunWriter]:
    """Start a run. Only one writer gets in.

    With `continued`, go on with any run that is there, under the settings that this makes of the saved ones.
    """
    folder = Path(path)
    if folder.is_file():
        raise InputError(f"{folder} is a file; a run needs a folder")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"{folder} is being written by another process") from None
    with lock:
        if continued and (folder / SETTINGS).exists():
            saved = read_settings(folder)
            settings = continued(saved)
            if reason := outputs.unlike(standings_table(None, detail_columns(folder)), folder / STANDINGS):
                raise InputError(
                    f"{folder / STANDINGS} would be written again, but {reason}; first give it another name"
                )
            writer = RunWriter(folder, settings)  # Damage shows here, before anything is changed.
            if settings is not saved:
                write_document(folder / SETTINGS, "run", VERSION, settings)
                for stale in (STANDINGS, REPORT):
                    (folder / stale).unlink(missing_ok=True)
        elif (folder / SETTINGS).exists():
            raise InputError(
                f"{folder} already holds a run, which is never overwritten; choose another folder, "
                "or add --resume or --extend"
            )
        elif taken := [own for own in (GAMES, STANDINGS, TOTALS, REPORT, WAITING) if (folder / own).exists()]:
            raise InputError(f"{folder / taken[0]} would be overwritten by the run; choose another folder")
        else:
            write_document(folder / SETTINGS, "run", VERSION, settings)
            writer = RunWriter(folder, settings)
        yield writer


def discard_empty(folder: Path) -> None:
    """Remove what `open_run` made for a run that never had a game."""
    for name in (SETTINGS, GAMES, LOCK):
        (folder / name).unlink(missing_ok=True)
    with suppress(OSError):  # It holds other files too.
        folder.rmdir()


def read_settings(folder: Path) -> dict[str, Any]:
    if not (folder / SETTINGS).is_file():
        raise InputError(f"{folder}: not a run folder, for it has no {SETTINGS}")
    return read_document(folder / SETTINGS, "run", VERSION)


def standings_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """`ranked_by` (None if the run does not say), `steady_learners`, the `anchor` and players' `details`."""
    saved = settings.get("standings", {}) if settings.get("version", VERSION) >= 3 else {}
    return {"ranked_by": None, "steady_learners": False, "anchor": None, "details": {}, **saved}


def standings_table(path: Path | None, details: Iterable[str] = ()) -> outputs.Output:
    """`details` are the columns that the standings carry over from a players table."""
    given = [glob.escape(prefix + column) for column in details for prefix in ("", "given_")]
    header = "player,games,wins,draws,win_rate,low,high"
    return outputs.table(
        path, header, optional=["faults", *ESTIMATES, *(set(given) - set(header.split(",")))]
    )


def detail_columns(folder: Path) -> set[str]:
    """The columns that players tables have added to the standings of the run in `folder`, if there is one."""
    settings = read_settings(folder) if (folder / SETTINGS).exists() else {}
    with parsing(folder / SETTINGS, "run file"):
        return {column for own in standings_settings(settings)["details"].values() for column in own}


def read_games(folder: Path) -> Iterator[tuple[str, Record]]:
    """Each saved game with its file and line."""
    return ((where, parse_game(where, line)) for where, line in whole_lines(folder) if not line.isspace())


def sample_games(folder: Path, size: int, rng: np.random.Generator) -> Iterator[tuple[str, Record]]:
    """Up to `size` games from all over the file, in order, without reading the rest."""
    last = 0
    with (folder / GAMES).open("rb") as lines:
        for offset in np.sort(rng.integers(lines.seek(0, 2), size=size)).tolist():
            # Take the line after the one that was struck, since long lines are struck more often.
            lines.seek(offset)
            lines.readline()
            start, line = lines.tell(), lines.readline()
            if start != last and line.endswith(b"\n") and not line.isspace():
                where, last = f"{folder / GAMES}, byte {start}", start
                yield where, parse_game(where, line)


def saved_tally(folder: Path, settings: dict[str, Any]) -> Tally | None:
    """The saved totals, if they belong to these very games and settings."""
    with suppress(InputError, FileNotFoundError), parsing(folder / TOTALS, "totals"):
        totals, checksum = read_document(folder / TOTALS, "totals", TOTALS_VERSION), 0
        if (totals["version"], totals["counted_for"]) != (TOTALS_VERSION, _counted_for(settings)):
            return None
        with (folder / GAMES).open("rb") as saved:
            while chunk := saved.read(1 << 20):
                checksum = zlib.crc32(chunk, checksum)
        if totals["crc32"] == checksum:
            tally = Tally(*_counted_for(settings))
            tally.restore(totals)
            return tally
    return None


def _counted_for(settings: dict[str, Any]) -> list[Any]:
    """The arguments of the run's Tally."""
    payoffs = standings_settings(settings)["ranked_by"] == "score"
    return [list(settings["players"]), settings["games"], payoffs]


def whole_lines(folder: Path, offset: int = 0, lines_before: int = 0) -> Iterator[tuple[str, bytes]]:
    """A last line that was cut short, or is still being written, is not a saved game."""
    if not (path := folder / GAMES).exists() and not (folder / STANDINGS).exists():
        return  # Stopped before its first game.
    with path.open("rb") as lines:
        lines.seek(offset)
        for number, line in enumerate(lines, start=lines_before + 1):
            if not line.endswith(b"\n"):
                return
            yield f"{path}, line {number}", line


def parse_game(where: str, line: bytes) -> Record:
    with parsing(where, "game"):
        return _parse(line)


def _parse(line: bytes) -> Record:
    record: Record = json.loads(line)
    names = record["players"]
    seated = 0 < len(set(names)) == len(names) <= len(SEATS)
    if not seated or record["winner"] not in (None, *range(len(names))):
        raise InputError("names no players and a winner")
    if not all(isinstance(record[key], int) and record[key] >= 0 for key in ("match", "game")):
        raise InputError("has no numbers for its match and game")
    return record
