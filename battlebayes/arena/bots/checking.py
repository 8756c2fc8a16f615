"""Try a bot as a tournament would, and say what is wrong with it."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import psutil

from battlebayes.arena.batch import seated
from battlebayes.arena.bots.host import WRITTEN
from battlebayes.arena.bots.process import Usage
from battlebayes.arena.bots.spec import Bot, Console, Limits
from battlebayes.arena.field import Entry, number_repeats
from battlebayes.arena.game import GameOptions, Record
from battlebayes.arena.schedule import Match

REPEATED_GAMES = 2
NEAR_LIMIT = 0.5
WATCHED_FILES = 20_000
"""The nearest ones, since a bot may lie in a home folder."""
NAMED_FILES = 5
CACHES = {"__pycache__", ".cache", ".git", "node_modules"}


@dataclass
class Verdict:
    name: str
    games: int = 0
    wins: int = 0
    usage: Usage = field(default_factory=Usage)
    fault: dict[str, str] | None = None
    """The first, which ends the check."""
    warnings: list[str] = field(default_factory=list)


def check_bot(game: Any, entry: Entry, games: int, limits: Limits, seed: int) -> Verdict:
    """Play against the game's `sparring_partner`, and then play the first games again."""
    assert entry.bot
    verdict = Verdict(entry.name)
    with _watching_files(entry.bot) as (bot, written):
        records = _spar(game, entry._replace(bot=bot), games, limits, seed, verdict)
    if verdict.fault:
        verdict.warnings = _hints(bot, verdict.fault)
    else:
        verdict.warnings = verdict.usage.notes + game.remarks(records, entry.name)
    if not verdict.fault and bot.console is not Console.FOREGROUND:
        verdict.warnings += _about_usage(verdict.usage, limits)
        quiet = entry._replace(bot=replace(entry.bot, console=Console.HIDDEN))
        first = records[:REPEATED_GAMES]
        if _spar(game, quiet, len(first), limits, seed, Verdict(entry.name)) != first:
            verdict.warnings.append(
                "It plays differently under the same seed, so its runs cannot be repeated."
            )
    if written:
        names, others = ", ".join(written[:NAMED_FILES]), len(written[NAMED_FILES:])
        more = f" and {others:,} more" if others else ""
        verdict.warnings.append(f"It wrote files, which would carry into a graded run: {names}{more}")
    return verdict


def _spar(game: Any, entry: Entry, games: int, limits: Limits, seed: int, verdict: Verdict) -> list[Record]:
    """Play until the first fault, and fill in the verdict."""
    partners = [Entry(game.sparring_partner, game.sparring_partner)] * (GameOptions.of(game).seats - 1)
    table = tuple(number_repeats([entry, *partners]))
    records: list[Record] = []
    with seated(game, Match(0, table, seed), limits) as sitting:
        process = sitting.processes[0]
        assert process
        while len(records) < games and process.fault is None:
            records.append(record := sitting.play(len(records)))
            verdict.wins += record["winner"] is not None and record["players"][record["winner"]] == entry.name
    verdict.games, verdict.usage = len(records), process.usage
    verdict.fault = process.fault.to_dict() if process.fault else None
    return records


def _hints(bot: Bot, fault: dict[str, str]) -> list[str]:
    hints = []
    if bot.program and "'isready'" in fault["reason"] and not fault["output"]:
        hints.append("A program must answer 'isready' with 'ready'. Name a class as file.py:Class.")
    if bot.program and "of waiting" in fault["reason"]:
        hints.append("End each answer with a newline, and flush the output.")
    return hints


def _about_usage(usage: Usage, limits: Limits) -> list[str]:
    warnings = []
    if usage.chatter:
        warnings.append(f"{usage.chatter:,} lines were not answers; print them on standard error.")
    if usage.slowest > limits.seconds:
        warnings.append("It passed the time limit, and drew on its reserve. Do slow work when it starts.")
    elif usage.slowest > NEAR_LIMIT * limits.seconds:
        warnings.append("It is near the time limit, and may pass it on a slower machine.")
    if usage.megabytes > NEAR_LIMIT * limits.megabytes:
        warnings.append("It is near the memory limit.")
    return warnings


@contextmanager
def _watching_files(bot: Bot) -> Iterator[tuple[Bot, list[str]]]:
    """The bot to run, and a list that afterwards names the files which it wrote and left behind.

    A class reports its own writes, wherever they go. Those of any bot show as changes to its folder.
    """
    folder, names = bot.folder.resolve(), list[str]()
    before = _stamps(folder)
    with NamedTemporaryFile() as listing:
        yield replace(bot, environment={**bot.environment, WRITTEN: listing.name}), names
        written = {Path(os.fsdecode(path)).resolve() for path in listing.read().split(b"\0") if path}
    after = _stamps(folder)
    whole = len(before) < WATCHED_FILES
    written |= {path for path, stamp in after.items() if before.get(path, None if whole else stamp) != stamp}
    written -= {Path(own.path) for own in psutil.Process().open_files()}  # Such as our redirected output.
    left = filter(Path.is_file, written)
    kept = (path.relative_to(folder) if path.is_relative_to(folder) else path for path in left)
    names += sorted(str(path) for path in kept if CACHES.isdisjoint(path.parts))


def _stamps(folder: Path) -> dict[Path, tuple[int, int]]:
    """When each file was last changed, and its size."""
    stamps: dict[Path, tuple[int, int]] = {}
    folders = deque([folder])
    while folders and len(stamps) < WATCHED_FILES:
        with suppress(OSError), os.scandir(folders.popleft()) as items:
            for item in items:
                if not item.is_dir(follow_symlinks=False):
                    status = item.stat(follow_symlinks=False)
                    stamps[Path(item)] = status.st_mtime_ns, status.st_size
                elif item.name not in CACHES:
                    folders.append(Path(item))
    return stamps
