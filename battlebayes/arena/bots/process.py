"""A bot's process, and the exchange of lines with it under limits.

The arena `tell`s a bot things and `ask`s it questions. A line that does not start with an expected word is
chatter: it is kept with the error output, and does no harm. Any fault kills the process, so that a late
answer can never be taken for the next one; the next game starts a new process.
"""

from __future__ import annotations

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

import psutil

from battlebayes.arena.bots.spec import Bot, Fault, Limits
from battlebayes.arena.game import HostsBots
from battlebayes.support.errors import InputError

PROTOCOL = 1
FLOOD_BYTES = 5_000_000
"""Of output in one game."""
KEPT_BYTES, LONGEST_ANSWER = 2000, 2000
MOST_NOTES = 5
WATCH_SECONDS = 0.1
HUNG_LAUNCHES = 3
"""After this many in a row the bot is not launched again, since each takes long to find out."""
ENVIRONMENT = {
    "PYTHONUNBUFFERED": "1",
    "PYTHONUTF8": "1",
    "PYTHONHASHSEED": "0",
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
}


class BotProcess:
    def __init__(self, bot: Bot, game: HostsBots, limits: Limits, environment: Mapping[str, str]) -> None:
        self.bot, self.game, self.limits = bot, game, limits
        self.environment = {**os.environ, **ENVIRONMENT, **environment}
        self.fault: Fault | None = None
        self.slowest, self.megabytes, self.chatter = 0.0, 0.0, 0
        """The longest answer in seconds, the most memory seen, and the lines ignored."""
        self.notes: list[str] = []
        """What the bot wants `check` to pass on to its author."""
        self._pipes: _Pipes | None = None
        self._hung_launches, self._watched, self._allowed, self._taken = 0, 0.0, 0.0, 0.0
        self._question, self._ignored = "", ""

    def begin_game(self) -> None:
        """Launch the bot unless it is running. A failure is left in `fault`."""
        if self._hung_launches >= HUNG_LAUNCHES:
            return
        self.fault = None
        if self._pipes:
            self._pipes.begin_log()
            return
        with suppress(Fault):
            self._launch()
        self._hung_launches = self._hung_launches + 1 if self.fault and self.fault.kind == "timeout" else 0

    def end_game(self, result: str) -> None:
        """Wait until the bot has taken the game in, so that a failure is not laid on the next one."""
        if self._pipes:
            with suppress(Fault):
                self.tell("end", result)
                self.ask("isready", ["ready"])
                self._check_memory(children=False)

    def tell(self, *words: object) -> None:
        """The line goes out with the next question."""
        if self._pipes:
            self._pipes.unsent += " ".join(map(str, words)).rstrip().encode() + b"\n"

    def ask(self, question: str, answers: Sequence[str], seconds: float | None = None) -> list[str]:
        """The words of the next line that starts with one of `answers`. Raises Fault."""
        self.tell(question)
        self._question, self._ignored = question, ""
        self._allowed, self._taken = seconds or self.limits.seconds, 0.0
        return self.hear(answers)

    def hear(self, answers: Sequence[str]) -> list[str]:
        """A further answer to the last question, on the same clock. Only `answers[0]` is final."""
        assert self._pipes
        while True:
            start, late = time.monotonic(), self._taken >= self._allowed
            self._pipes.exchange(min(max(self._allowed - self._taken, 0), WATCH_SECONDS))
            words = self._answer(answers)
            # A longer wait means that the arena itself stood still, as after Ctrl-Z.
            self._taken += min(time.monotonic() - start, 2 * WATCH_SECONDS)
            if self._pipes.received > FLOOD_BYTES:
                raise self.fail("flood", f"printed more than {FLOOD_BYTES // 10**6} MB in one game")
            if start - self._watched > WATCH_SECONDS:
                self._check_memory(children=True)
            if words and (not late or words[0] == answers[0]):
                self.slowest = max(self.slowest, self._taken)
                return words
            if self._pipes.ended and not self._pipes.exchange(0):
                cause = self._pipes.cause_of_end()
                raise self.fail("crash", f"{cause} before it answered {self._question!r}")
            if late:
                reason = f"did not answer {self._question!r} within {self._allowed:.3g} s"
                ignored = f"; it printed {self._ignored!r}, which is no answer" * bool(self._ignored)
                raise self.fail("timeout", reason + ignored)

    @contextmanager
    def judging(self, words: Sequence[str]) -> Iterator[None]:
        """An InputError about this answer becomes the bot's fault."""
        try:
            yield
        except InputError as error:
            raise self.fail("illegal", f"answered {' '.join(words)[:200]!r}: {str(error)[:300]}") from None

    def fail(self, kind: str, reason: str) -> Fault:
        self.fault = Fault(kind, _printable(reason), self._pipes.log() if self._pipes else "")
        self.close()
        return self.fault

    def close(self) -> None:
        if self._pipes:
            self._pipes.close(patient=self.fault is None)
            self._pipes = None

    def _launch(self) -> None:
        command = self.bot.command(self.game.interpreter)
        try:
            self._pipes = _Pipes(command, self.bot.folder, self.environment)
        except OSError as error:
            if error.filename is None:  # The machine is out of something, which is no fault of the bot.
                raise
            raise self.fail("crash", f"could not be started: {error.strerror}") from None
        self.tell("battlebayes", PROTOCOL)
        for name, value in self.bot.options.items():
            self.tell("option", name, value)
        for line in self.game.greeting():
            self.tell(line)
        slowest = self.slowest
        self.ask("isready", ["ready"], self.limits.launch_seconds)
        self.slowest = slowest

    def _answer(self, answers: Sequence[str]) -> list[str] | None:
        assert self._pipes
        for line in self._pipes.lines():
            text = line[:LONGEST_ANSWER].decode(errors="replace")
            if (words := text.split()) and words[0] in answers:
                return words
            if words[:1] == ["note"]:
                self.notes = [*self.notes, _printable(" ".join(words[1:]))][:MOST_NOTES]
                continue
            self._pipes.keep(line + b"\n")
            self.chatter, self._ignored = self.chatter + 1, text.strip()[:80] or self._ignored
        return None

    def _check_memory(self, children: bool) -> None:
        assert self._pipes
        self._watched = time.monotonic() if children else self._watched
        used = self._pipes.resident_bytes(children) / 2**20
        self.megabytes = max(self.megabytes, used)
        if used > self.limits.megabytes:
            raise self.fail("memory", f"used more than {self.limits.megabytes:,} MB")


class _Pipes:
    """A process whose three pipes never block us."""

    def __init__(self, command: list[str], folder: os.PathLike[str], environment: Mapping[str, str]) -> None:
        pipe = subprocess.PIPE
        self._child = psutil.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, cwd=folder, env=environment, start_new_session=True
        )
        self._selector = selectors.PollSelector()
        for stream in (self._child.stdout, self._child.stderr):
            self._selector.register(stream, selectors.EVENT_READ)
        os.set_blocking(self._child.stdin.fileno(), False)
        self.unsent, self._unread, self._hung_up = bytearray(), bytearray(), False
        self.begin_log()

    def begin_log(self) -> None:
        self.received, self._log = 0, b""

    def keep(self, output: bytes) -> None:
        self._log = (self._log + output[-KEPT_BYTES:])[-KEPT_BYTES:]

    def log(self) -> str:
        self.exchange(0)
        return _printable(self._log.decode(errors="replace")).strip()

    def exchange(self, seconds: float) -> bool:
        """Send what the bot will take, and wait that long for output. Say whether any came."""
        if self.unsent:
            with suppress(BlockingIOError, BrokenPipeError):
                del self.unsent[: os.write(self._child.stdin.fileno(), self.unsent)]
        before = self.received
        for key, _ in self._selector.select(0 if b"\n" in self._unread else seconds):
            chunk = os.read(key.fd, 1 << 16)
            self.received += len(chunk)
            if not chunk:
                self._selector.unregister(key.fileobj)
                self._hung_up |= key.fileobj is self._child.stdout
            elif key.fileobj is self._child.stdout:
                self._unread += chunk
            else:
                self.keep(chunk)
        return self.received > before

    def lines(self) -> Iterator[bytes]:
        while (end := self._unread.find(b"\n")) >= 0:
            line = bytes(self._unread[:end])
            del self._unread[: end + 1]
            yield line

    @property
    def ended(self) -> bool:
        return self._hung_up or self._child.poll() is not None

    def cause_of_end(self) -> str:
        with suppress(psutil.TimeoutExpired):
            code = int(self._child.wait(1))
            return f"exited with status {code}" if code >= 0 else f"was killed by signal {-code}"
        return "closed its output"

    def resident_bytes(self, children: bool) -> int:
        total = 0
        with suppress(psutil.Error):
            for process in [self._child, *(self._child.children(recursive=True) if children else ())]:
                with suppress(psutil.Error):
                    total += process.memory_info().rss
        return total

    def close(self, patient: bool) -> None:
        """A sound bot gets a moment to notice the end of its input and tidy up."""
        self._child.stdin.close()
        with suppress(psutil.TimeoutExpired):
            self._child.wait(0.5 * patient)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.wait()
        for stream in (self._selector, self._child.stdout, self._child.stderr):
            stream.close()


def _printable(text: str) -> str:
    """A bot's output is shown in terminals, which obey control characters."""
    return "".join(letter if letter.isprintable() or letter in "\n\t" else " " for letter in text)
