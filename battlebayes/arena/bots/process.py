"""A bot's process, and the exchange of lines with it under limits.

The arena `tell`s a bot things and `ask`s it questions. A line that does not start with an expected word is
chatter: it is kept with the error output, and does no harm. Any fault kills the process, so that a late
answer can never be taken for the next one; the next game starts a new process.
"""

from __future__ import annotations

import os
import time
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Protocol

from battlebayes.arena.bots.clock import TRUSTED_TIMEOUTS, Clock
from battlebayes.arena.bots.faults import excerpt, where_stuck
from battlebayes.arena.bots.pipes import Pipes, printable
from battlebayes.arena.bots.spec import Bot, Console, Fault, Limits
from battlebayes.support.errors import InputError

PROTOCOL = 1
FLOOD_BYTES = 5_000_000
"""Of output in one game."""
LONGEST_ANSWER = 2000
MOST_NOTES = 5
WATCH_SECONDS = 0.1
TICK_SECONDS = 0.01
"""The system counts processor time no finer than this, so a quicker answer is timed by the wall clock."""
ENVIRONMENT = {
    "PYTHONUNBUFFERED": "1",
    "PYTHONUTF8": "1",
    "PYTHONHASHSEED": "0",
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
}


class Greets(Protocol):
    """What a process needs of its game."""

    interpreter: str

    def greeting(self) -> list[str]: ...


@dataclass
class Usage:
    """What a bot has used in a match. Times are seconds of processor time."""

    launch: float = 0.0
    answers: int = 0
    seconds: float = 0.0
    slowest: float = 0.0
    megabytes: float = 0.0
    chatter: int = 0
    """The lines that were ignored."""
    notes: list[str] = field(default_factory=list)
    """What the bot wants `check` to pass on to its author."""


class BotProcess:
    """A bot over one match, in however many processes its faults make that take."""

    def __init__(self, bot: Bot, game: Greets, limits: Limits, environment: Mapping[str, str]) -> None:
        self.bot, self.game, self.limits = bot, game, limits
        self.environment = {**os.environ, **ENVIRONMENT, **bot.environment, **environment}
        self.fault: Fault | None = None
        self.usage, self._clock = Usage(), Clock(limits.seconds)
        self._pipes: Pipes | None = None
        self._hung_launches, self._watched, self._processor_before = 0, 0.0, 0.0
        self._question, self._ignored = "", ""

    def begin_game(self) -> None:
        """Launch the bot unless it is running. A failure is left in `fault`."""
        if self._hung_launches >= TRUSTED_TIMEOUTS:
            return
        self._clock.timeouts_in_a_row = self._clock.timeouts_in_a_row + 1 if self._timed_out else 0
        self.fault = None
        if self._pipes:
            self._pipes.begin_log()
        else:
            with suppress(Fault):
                self._launch()
            self._hung_launches = self._hung_launches + 1 if self._timed_out else 0
        self._clock.begin_game()

    def end_game(self, result: str) -> None:
        """Wait until the bot has taken the game in, so that a failure is not laid on the next one."""
        if self._pipes:
            with suppress(Fault):
                self.tell("end", result)
                self.ask("isready", ["ready"])
                self._charge()
                self._check_memory()

    def tell(self, *words: object) -> None:
        """The line goes out with the next question."""
        if self._pipes:
            self._pipes.unsent += " ".join(map(str, words)).rstrip().encode() + b"\n"

    def ask(self, question: str, answers: Sequence[str]) -> list[str]:
        """The words of the next line that starts with one of `answers`. Raises Fault."""
        assert self._pipes
        self._charge()
        self.tell(question)
        self._question, self._ignored = question, ""
        self._processor_before = self._pipes.processor_seconds()
        return self.hear(answers)

    def hear(self, answers: Sequence[str]) -> list[str]:
        """A further answer to the last question, on the same clock."""
        assert self._pipes
        clock = self._clock
        while True:
            start = time.monotonic()
            self._pipes.exchange(WATCH_SECONDS)
            words = self._answer(answers)
            # A longer wait means that the arena itself stood still, as after Ctrl-Z.
            clock.waited += min(time.monotonic() - start, 2 * WATCH_SECONDS)
            if start - self._watched > WATCH_SECONDS:
                self._watched = start
                self._pipes.find_children()
                self._check_memory()
            if clock.waited < min(TICK_SECONDS, clock.limit):
                clock.used = clock.waited
            else:
                clock.used = max(self._pipes.processor_seconds() - self._processor_before, 0)
            if self.bot.console is not Console.FOREGROUND:
                self._check_time_and_output()
            if words:
                return words
            if self._pipes.ended and not self._pipes.exchange(0):
                cause = self._pipes.cause_of_end()
                raise self.fail("crash", f"{cause} before it answered {self._question!r}")

    @contextmanager
    def judging(self, words: Sequence[str]) -> Iterator[None]:
        """An InputError about this answer becomes the bot's fault."""
        try:
            yield
        except InputError as error:
            raise self.fail("illegal", f"answered {' '.join(words)[:200]!r}: {str(error)[:300]}") from None

    def fail(self, kind: str, reason: str) -> Fault:
        """Record a fault and stop the process. The caller raises what this returns."""
        output = self._pipes.log() if self._pipes else ""
        if self._pipes and kind == "timeout":
            where, stack = where_stuck(self._pipes.interrupt())
            reason, output = reason + where, printable(output + stack).strip()
        self.fault = Fault(kind, printable(reason), excerpt(Fault(kind, reason, output).to_dict()))
        self._clock.used = self._clock.waited = 0.0
        self._question = ""
        self.close()
        return self.fault

    def close(self) -> None:
        """The next game will start a new process."""
        if self._pipes:
            self._pipes.close(patient=self.fault is None)
            self._pipes = None

    @property
    def _timed_out(self) -> bool:
        return self.fault is not None and self.fault.kind == "timeout"

    def _launch(self) -> None:
        command = self.bot.command(self.game.interpreter)
        try:
            self._pipes = Pipes(command, self.bot.folder, self.environment, self.bot.console)
        except OSError as error:
            if error.filename is None:  # The machine is out of something, which is no fault of the bot.
                raise
            raise self.fail("crash", f"could not be started: {error.strerror}") from None
        self._clock.begin_process()
        self.tell("battlebayes", PROTOCOL)
        if self.bot.pickled:
            self.tell("pickle", b64encode(self.bot.pickled.contents).decode())
        for name, value in self.bot.options.items():
            self.tell("option", name, value)
        for line in self.game.greeting():
            self.tell(line)
        self.ask("isready", ["ready"])
        self._pipes.find_children()
        self.usage.launch, self._question = self._clock.used, ""
        self._charge()

    def _charge(self) -> None:
        """Put the last answer on the bot's account."""
        if self._question:
            self.usage.answers += 1
            self.usage.seconds += self._clock.used
            self.usage.slowest = max(self.usage.slowest, self._clock.used)
        self._question = ""
        self._clock.charge()

    def _answer(self, answers: Sequence[str]) -> list[str] | None:
        assert self._pipes
        for line in self._pipes.lines():
            text = line[:LONGEST_ANSWER].decode(errors="replace")
            if (words := text.split()) and words[0] in answers:
                return words
            if words[:1] == ["note"]:
                self.usage.notes = [*self.usage.notes, printable(" ".join(words[1:]))][:MOST_NOTES]
                continue
            self._pipes.keep(line + b"\n")
            self.usage.chatter += 1
            self._ignored = text.strip()[:80] or self._ignored
        return None

    def _check_time_and_output(self) -> None:
        assert self._pipes
        if self._pipes.received > FLOOD_BYTES:
            raise self.fail("flood", f"printed more than {FLOOD_BYTES // 10**6} MB in one game")
        if overdue := self._clock.overdue():
            ignored = f"; it printed {self._ignored!r}, which is no answer" if self._ignored else ""
            raise self.fail("timeout", f"did not answer {self._question!r} {overdue}{ignored}")

    def _check_memory(self) -> None:
        assert self._pipes
        used = self._pipes.megabytes()
        self.usage.megabytes = max(self.usage.megabytes, used)
        if used > self.limits.megabytes and self.bot.console is not Console.FOREGROUND:
            raise self.fail("memory", f"used more than {self.limits.megabytes:,} MB")
