"""What an outside bot is: how a user names it, the limits that it runs under, and how it can fail."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from battlebayes.arena.bots.pickling import Pickled, pickle_class
from battlebayes.arena.bots.sources import source_files
from battlebayes.support.digests import digest
from battlebayes.support.errors import InputError, whole_number

COMMAND = "cmd:"
_CLASS = re.compile(r"(.+\.py)\s*:\s*(\w+)", re.IGNORECASE)
_INTERPRETER = re.compile(r"(python|pypy|node|java|ruby|perl|lua|julia|Rscript|bash|sh)[0-9.]*")
MAX_SECONDS = 3600


@dataclass(frozen=True)
class Limits:
    """What an outside bot may use."""

    seconds: float = 2.0
    """Of processor time, for each answer. Slower ones draw on a reserve of four times this a game."""
    megabytes: int = 1024
    """Resident memory of the bot and its children."""

    def __post_init__(self) -> None:
        if not 0 < self.seconds <= MAX_SECONDS:
            raise InputError(f"the time limit must be above 0 and at most an hour, not {self.seconds} s")
        object.__setattr__(self, "seconds", float(self.seconds))
        whole_number("the memory limit, in MB,", self.megabytes, 1)

    def changed(self, seconds: float | None, megabytes: int | None) -> Limits:
        return Limits(
            self.seconds if seconds is None else seconds, self.megabytes if megabytes is None else megabytes
        )


class Fault(Exception):
    """`kind` is one word, such as `crash`; `output` is the end of what the bot printed."""

    def __init__(self, kind: str, reason: str, output: str = "") -> None:
        super().__init__(kind, reason, output)
        self.kind, self.reason, self.output = kind, reason, output

    def to_dict(self) -> dict[str, str]:
        return {"kind": self.kind, "reason": self.reason, "output": self.output}


class Console(Enum):
    """Where a bot's own output goes."""

    HIDDEN = auto()
    """It is kept in case of a fault."""
    SHOWN = auto()
    FOREGROUND = auto()
    """The bot has the terminal, for a debugger, and no limits."""


@dataclass(frozen=True)
class Bot:
    """A program, or a Python class: as `source:Class` with a file or a module for its source, or pickled."""

    folder: Path
    """Where it runs."""
    python_class: str = ""
    program: tuple[str, ...] = ()
    file: Path | None = None
    options: dict[str, str] = field(default_factory=dict)
    pickled: Pickled | None = None
    console: Console = Console.HIDDEN
    environment: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if sys.platform == "win32":
            raise InputError("outside bots need Linux or macOS; on Windows, use WSL")

    def command(self, interpreter: str) -> list[str]:
        """Made on the machine that runs it, whose Python may lie elsewhere."""
        if not (self.file or self.folder).exists():
            raise InputError(f"{self.file or self.folder}: missing on the machine that is to run this bot")
        for file, before in self._digests.items():
            if not file.exists() or digest(file.read_bytes()) != before:
                raise InputError(
                    f"{file} has changed since play began, and results must not mix two versions of a bot; "
                    "start again, or put it back to resume a tournament"
                )
        if self.python_class:
            return [sys.executable, "-P", "-m", "battlebayes.arena.bots.host", interpreter, self.python_class]
        return [sys.executable, *self.program] if self.program[0].endswith(".py") else list(self.program)

    def settings(self) -> dict[str, Any]:
        """JSON for `run.json`. The digests let `edits` tell two versions of a bot apart."""
        settings: dict[str, Any] = {"options": self.options}
        modules = dict(self._digests)
        if self.pickled:
            settings["class"] = self.pickled.digest
        if self.file:
            settings["sha256"] = modules.pop(self.file.resolve())
        if modules:
            home = self.folder.resolve()
            settings["modules"] = {os.path.relpath(file, home): own for file, own in modules.items()}
        return settings

    @cached_property
    def _digests(self) -> dict[Path, str]:
        """Of the bot's code as it was when first asked for. They travel to the workers with it."""
        source = self.python_class.rpartition(":")[0]
        if self.pickled:
            files = source_files(self.pickled.files, self.folder)
        elif self.file or self.program:
            files = source_files([source] if source else self.program, self.folder)
        else:
            package = find_spec(source.partition(".")[0])
            home = package and next(iter(package.submodule_search_locations or [package.origin or ""]))
            files = source_files([source], Path(home).parent) if home else set()
        if self.file:
            files.add(self.file.resolve())
        return {file: digest(file.read_bytes()) for file in sorted(files)}


def edits(before: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    """What differs between two of a bot's `settings`. A module comes or goes only by an edit to another."""
    parts = {"options": "its options", "sha256": "its file", "class": "its class"}
    modules = before.get("modules", {})
    return [words for key, words in parts.items() if before.get(key) != now.get(key)] + [
        name for name, own in now.get("modules", {}).items() if modules.get(name, own) != own
    ]


def bot_of_class(bot: type) -> Bot:
    """A class that is at hand, as in a notebook. It runs in a process of its own like any other."""
    return Bot(Path.cwd(), f":{bot.__name__}", pickled=pickle_class(bot))


def find_bot(spec: str, folder: Path) -> Bot | None:
    """The bot that `spec` names by a file or a command, or None if it names neither."""
    if not spec.startswith(COMMAND) and (named := _CLASS.fullmatch(spec)):
        if not (file := folder / Path(named[1]).expanduser()).is_file():
            raise InputError(f"{named[1]}: no such file")
        return Bot(file.parent, f"{file}:{named[2]}", file=file)
    try:
        words = [spec] if _is_file(spec, folder) else shlex.split(spec.removeprefix(COMMAND))
    except ValueError as error:
        raise InputError(f"cannot split {spec!r} into words: {error}") from None
    files = {word: folder / word for word in words if _is_file(word, folder)}
    if not spec.startswith(COMMAND) and not files:
        return None
    if not words:
        raise InputError(f"{COMMAND} must be followed by a command")
    if words[0] not in files and not shutil.which(words[0]):
        raise InputError(f"{words[0]}: no such program")
    if words[0] in files and not words[0].endswith(".py") and not os.access(files[words[0]], os.X_OK):
        raise InputError(f"{words[0]} is not executable; put its interpreter first, as in 'node bot.js'")
    # In `./bot log.txt` the bot is the program; in `/usr/bin/node bot.js` it is the script.
    own = [file for word, file in files.items() if word != words[0] or not _INTERPRETER.fullmatch(file.name)]
    main = next(iter(own or files.values()), None)
    home = main.parent if main and not spec.startswith(COMMAND) else folder
    return Bot(home, program=tuple(str(files.get(word, word)) for word in words), file=main)


def _is_file(word: str, folder: Path) -> bool:
    """A bare word is never a file, so that a stray file named `hunt` does not replace that player."""
    return bool({".", "/"} & set(word)) and os.path.isfile(folder / word)  # noqa: PTH113 - any word may come
