"""What an outside bot is: how a user names it, the limits that it runs under, and how it can fail."""

from __future__ import annotations

import hashlib
import os
import re
import shlex
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from battlebayes.support.errors import InputError, whole_number

COMMAND = "cmd:"
_CLASS = re.compile(r"(.+\.py)\s*:\s*(\w+)", re.IGNORECASE)
_INTERPRETER = re.compile(r"(python|pypy|node|java|ruby|perl|lua|julia|Rscript|bash|sh)[0-9.]*")
MAX_SECONDS = 3600


@dataclass(frozen=True)
class Limits:
    seconds: float = 2.0
    """For each answer, by the clock on the wall."""
    megabytes: int = 1024
    """Resident memory of the bot and its children."""

    def __post_init__(self) -> None:
        if not 0 < self.seconds <= MAX_SECONDS:
            raise InputError(
                f"the time limit must be above 0 and at most {MAX_SECONDS} s, not {self.seconds}"
            )
        object.__setattr__(self, "seconds", float(self.seconds))
        whole_number("the memory limit, in MB,", self.megabytes, 1)

    def changed(self, seconds: float | None, megabytes: int | None) -> Limits:
        return Limits(
            self.seconds if seconds is None else seconds, self.megabytes if megabytes is None else megabytes
        )

    @property
    def launch_seconds(self) -> float:
        """For starting up, which may mean importing large libraries."""
        return 10 + 5 * self.seconds


class Fault(Exception):
    """`kind` is one word, such as `crash`; `output` is the end of what the bot printed."""

    def __init__(self, kind: str, reason: str, output: str = "") -> None:
        super().__init__(kind, reason, output)
        self.kind, self.reason, self.output = kind, reason, output

    def to_dict(self) -> dict[str, str]:
        return {"kind": self.kind, "reason": self.reason, "output": self.output}


@dataclass(frozen=True)
class Bot:
    """Either a Python class, as `source:Class` with a file or a module for its source, or a program."""

    folder: Path
    """Where it runs."""
    python_class: str = ""
    program: tuple[str, ...] = ()
    file: Path | None = None
    options: dict[str, str] = field(default_factory=dict)

    def command(self, interpreter: str) -> list[str]:
        """Made on the machine that runs it, whose Python may lie elsewhere."""
        if not (self.file or self.folder).exists():
            raise InputError(f"{self.file or self.folder}: missing on the machine that is to run this bot")
        if self.python_class:
            return [sys.executable, "-P", "-m", "battlebayes.arena.bots.host", interpreter, self.python_class]
        return [sys.executable] * self.program[0].endswith(".py") + list(self.program)

    def settings(self) -> dict[str, Any]:
        """The digest keeps a resumed run from mixing two versions of a bot."""
        if self.file is None:
            return {"options": self.options}
        with self.file.open("rb") as contents:
            return {"options": self.options, "sha256": hashlib.file_digest(contents, "sha256").hexdigest()}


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
