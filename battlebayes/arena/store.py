"""The run folder: `run.json`, `games.jsonl` with a game a line, and what is derived from them."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from battlebayes.arena.game import Record
from battlebayes.arena.tally import Outcome, Tally
from battlebayes.support.errors import InputError
from battlebayes.support.files import PathLike, parsing, read_document, write_document, write_text

VERSION = 2
"""Format 1 had no bots, and so is format 2 without faults."""
SETTINGS, GAMES, STANDINGS, TOTALS, REPORT = (
    "run.json",
    "games.jsonl",
    "standings.csv",
    "totals.json",
    "report.html",
)
WAITING, LOCK = "waiting", ".lock"
TOTALS_VERSION = 1


def unused_path(parent: PathLike = "runs", suffix: str = "") -> Path:
    """One past the highest of `runs/1`, `runs/2` and so on."""
    start = max(_numbered(parent), default=0) + 1
    return next(path for number in count(start) if not (path := Path(parent, f"{number}{suffix}")).exists())


def latest_run(parent: PathLike = "runs") -> Path:
    return Path(parent, str(max(_numbered(parent), default=1)))


def _numbered(parent: PathLike) -> list[int]:
    return [
        int(path.stem) for path in Path(parent).glob("*") if path.stem.isascii() and path.stem.isdecimal()
    ]


class RunWriter:
    """Appends games and keeps their tally. Get one from `open_run`."""

    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self.folder, self.tally = folder, Tally(settings["players"], settings["games"])
        self._checksum, whole = 0, 0
        (folder / GAMES).touch()
        for where, line, record in _read_lines(folder, blank=True):
            if record:
                with parsing(where, "game"):
                    if record["game"] != (expected := self.tally.played(record["players"])):
                        raise InputError(f"expected game {expected} of this match, so the run cannot go on")
                    self.tally.add(Outcome.of(record, line))
            self._checksum, whole = zlib.crc32(line, self._checksum), whole + len(line)
        with (folder / GAMES).open("r+b") as games:
            games.truncate(whole)

    def append(self, lines: bytes, outcomes: list[Outcome]) -> None:
        try:
            with (self.folder / GAMES).open("ab") as games:
                games.write(lines)
        except OSError as error:
            error.filename = str(self.folder / GAMES)
            raise
        self._checksum = zlib.crc32(lines, self._checksum)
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
            games = [(line, _parse(str(path), line)) for line in path.read_bytes().splitlines(keepends=True)]
            new = [(line, own) for line, own in games if own["game"] >= self.tally.played(own["players"])]
            self.append(b"".join(line for line, _ in new), [Outcome.of(own, line) for line, own in new])
            path.unlink()
            with suppress(OSError):  # Others are still waiting.
                path.parent.rmdir()

    def _waiting(self, match: int, numbers: range) -> Path:
        return self.folder / WAITING / f"{match}-{numbers.start}.jsonl"

    def save_totals(self) -> None:
        totals = {"crc32": self._checksum, **self.tally.to_dict()}
        write_document(self.folder / TOTALS, "totals", TOTALS_VERSION, totals)


@contextmanager
def open_run(path: PathLike, settings: dict[str, Any], resume: bool = False) -> Iterator[RunWriter]:
    """Start a run, or with `resume` go on with the one that is there. Only one writer gets in."""
    folder = Path(path)
    if folder.is_file():
        raise InputError(f"{folder} is a file; a run needs a folder")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"{folder} is being written by another process") from None
    with lock:
        if resume and (folder / SETTINGS).exists():
            _require_same(folder, read_settings(folder), settings)
        elif any((folder / name).exists() for name in (SETTINGS, GAMES, STANDINGS, TOTALS, REPORT, WAITING)):
            raise InputError(
                f"{folder} already holds a run, which is never overwritten; choose another folder"
                + ", or add --resume" * (folder / SETTINGS).exists()
            )
        else:
            write_document(folder / SETTINGS, "run", VERSION, settings)
        yield RunWriter(folder, settings)


def discard_empty(folder: Path) -> None:
    """Remove what `open_run` made for a run that never had a game."""
    for name in (SETTINGS, GAMES, LOCK):
        (folder / name).unlink(missing_ok=True)
    with suppress(OSError):  # It holds other files too.
        folder.rmdir()


def _require_same(folder: Path, saved: dict[str, Any], settings: dict[str, Any]) -> None:
    for key in [*settings, *saved]:
        before, now = saved.get(key), settings.get(key)
        # As text, because the order of players and of ships matters.
        if key not in ("format", "version", "learners") and json.dumps(before) != json.dumps(now):
            if isinstance(before, dict) and isinstance(now, dict):
                changed = [
                    name
                    for name in {**before, **now}
                    if json.dumps(before.get(name)) != json.dumps(now.get(name))
                ]
                detail = f"other {key} ({', '.join(changed[:5]) or 'their order'} changed)"
            else:
                detail = f"{key} {json.dumps(before)}, not {json.dumps(now)}"
            raise InputError(f"cannot resume {folder}: it was started with {detail}")


def read_settings(folder: Path) -> dict[str, Any]:
    if not (folder / SETTINGS).is_file():
        raise InputError(f"{folder}: not a run folder, for it has no {SETTINGS}")
    return read_document(folder / SETTINGS, "run", VERSION)


def read_games(folder: Path) -> Iterator[tuple[str, Record]]:
    """Each saved game with its file and line."""
    return ((where, record) for where, _, record in _read_lines(folder))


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
                yield where, _parse(where, line)


def read_tally(folder: Path, players: list[str], games: int) -> Tally:
    """From the saved totals if they belong to these very games, and otherwise from the games."""
    tally = Tally(players, games)
    with suppress(InputError), parsing(folder / TOTALS, "totals"):
        totals, checksum = read_document(folder / TOTALS, "totals", TOTALS_VERSION), 0
        with (folder / GAMES).open("rb") as saved:
            while chunk := saved.read(1 << 20):
                checksum = zlib.crc32(chunk, checksum)
        if totals["crc32"] == checksum:
            tally.restore(totals)
            return tally
    for where, line, record in _read_lines(folder):
        with parsing(where, "game"):
            tally.add(Outcome.of(record, line))
    return tally


def _read_lines(folder: Path, blank: bool = False) -> Iterator[tuple[str, bytes, Record]]:
    """A last line that was cut short is not a saved game. A `blank` line has an empty record."""
    if not (path := folder / GAMES).exists() and not (folder / STANDINGS).exists():
        return  # Stopped before its first game.
    with path.open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            if line.endswith(b"\n") and (blank or not line.isspace()):
                where = f"{path}, line {number}"
                yield where, line, {} if line.isspace() else _parse(where, line)


def _parse(where: str, line: bytes) -> Record:
    with parsing(where, "game"):
        record = json.loads(line)
        first, second = record["players"]
        if record["winner"] not in (0, 1, None) or first == second:
            raise InputError("names no two players and a winner")
    return record
