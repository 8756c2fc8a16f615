"""A child process whose pipes never block us, and what it and its own children consume."""

import os
import selectors
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import psutil

from battlebayes.arena.bots.host import TERMINAL, debug
from battlebayes.arena.bots.spec import Console

LOG_BYTES = 200_000
"""Enough to reach back to the error above the longest stack trace."""
LAST_WORDS_SECONDS = 3.0
TIDY_SECONDS = 0.5


class Pipes:
    """Lines go out through `unsent` and come in through `lines`. The error output goes to the log."""

    def __init__(
        self, command: list[str], folder: os.PathLike[str], environment: Mapping[str, str], console: Console
    ) -> None:
        self._console, pipe = console, subprocess.PIPE
        options: dict[str, Any] = {"stderr": pipe, "env": environment, "start_new_session": True}
        if console is Console.FOREGROUND:
            terminal = os.dup(0)
            debugging = {"PYTHONBREAKPOINT": f"{debug.__module__}.debug", **environment}
            options = {"env": debugging | {TERMINAL: str(terminal)}, "pass_fds": [terminal]}
        elif signal.getsignal(signal.SIGINT) is signal.SIG_IGN:  # As in a background job. See `interrupt`.
            options["preexec_fn"] = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        try:
            self._child = psutil.Popen(command, stdin=pipe, stdout=pipe, cwd=folder, **options)
        finally:
            for descriptor in options.get("pass_fds", ()):
                os.close(descriptor)
        self._outputs = [stream for stream in (self._child.stdout, self._child.stderr) if stream]
        self._selector = selectors.PollSelector()
        for stream in self._outputs:
            self._selector.register(stream, selectors.EVENT_READ)
        os.set_blocking(self._child.stdin.fileno(), False)
        self._family = [self._child]
        self.unsent, self._unread, self._hung_up, self._sending = bytearray(), bytearray(), False, False
        self.begin_log()

    def begin_log(self) -> None:
        self.received, self._log = 0, bytearray()

    def keep(self, output: bytes) -> None:
        self._log += output
        del self._log[:-LOG_BYTES]
        if self._console is not Console.HIDDEN:
            print(printable(output.decode(errors="replace")), end="", file=sys.stderr, flush=True)

    def log(self) -> str:
        self.exchange(0)
        return printable(self._log.decode(errors="replace")).strip()

    def exchange(self, seconds: float) -> bool:
        """Send what the bot will take, and wait that long for output. Say whether any came."""
        self._send()
        before = self.received
        for key, _ in self._selector.select(0 if b"\n" in self._unread else seconds):
            if key.fileobj is self._child.stdin:
                continue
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

    def _send(self) -> None:
        """While some is left, the selector wakes as soon as there is room for it."""
        stdin = self._child.stdin
        try:
            del self.unsent[: os.write(stdin.fileno(), self.unsent) if self.unsent else 0]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self.unsent.clear()
        if self.unsent and not self._sending:
            self._selector.register(stdin, selectors.EVENT_WRITE)
        elif self._sending and not self.unsent:
            self._selector.unregister(stdin)
        self._sending = bool(self.unsent)

    def lines(self) -> Iterator[bytes]:
        while (end := self._unread.find(b"\n")) >= 0:
            line = bytes(self._unread[:end])
            del self._unread[: end + 1]
            yield line

    @property
    def ended(self) -> bool:
        return self._hung_up or self._child.poll() is not None

    def cause_of_end(self) -> str:
        self._hear_out()
        if (code := self._child.poll()) is None:
            return "closed its output"
        if code < 0:
            return f"was killed by signal {-code} ({signal.strsignal(-code)})"
        return f"exited with status {code}"

    def interrupt(self) -> str:
        """Press Ctrl-C, and return what the bot prints then. Python says where it was."""
        self.begin_log()
        self._signal(signal.SIGINT)
        self._hear_out()
        return self.log()

    def _hear_out(self) -> None:
        """Read on until the process has gone, or a long traceback would block on a full pipe."""
        deadline, more = time.monotonic() + LAST_WORDS_SECONDS, True
        while (self._child.poll() is None or more) and time.monotonic() < deadline:
            self._unread.clear()
            more = self.exchange(0.01)

    def find_children(self) -> None:
        """This reads the whole table of processes, so the measures below use its last result."""
        with suppress(psutil.Error):
            self._family = [self._child, *self._child.children(recursive=True)]

    def processor_seconds(self) -> float:
        """Of all threads, and of children living or dead."""
        return sum(sum(times[:4]) for times in self._of_family(psutil.Process.cpu_times))

    def megabytes(self) -> float:
        return sum(memory.rss for memory in self._of_family(psutil.Process.memory_info)) / 2**20

    def _of_family(self, measure: Any) -> Iterator[Any]:
        for process in self._family:
            with suppress(psutil.Error):
                yield measure(process)

    def close(self, patient: bool) -> None:
        """A sound bot gets a moment to notice the end of its input and tidy up."""
        self._child.stdin.close()
        with suppress(psutil.TimeoutExpired):
            self._child.wait(TIDY_SECONDS * patient)
        self._signal(signal.SIGKILL)
        self._child.wait()
        for stream in (self._selector, *self._outputs):
            stream.close()

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError, psutil.Error):
            if self._console is Console.FOREGROUND:  # It shares our process group.
                self._child.send_signal(number)
            else:
                os.killpg(self._child.pid, number)


def printable(text: str) -> str:
    """A bot's output is shown in terminals, which obey control characters."""
    return "".join(letter if letter.isprintable() or letter in "\n\t" else " " for letter in text)
