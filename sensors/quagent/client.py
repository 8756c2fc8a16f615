"""An agent on any Quagent server."""

from __future__ import annotations

import contextlib
import math
import socket
import time
from typing import TextIO

from battlebayes.support.errors import InputError, located, whole_number
from sensors.quagent import protocol
from sensors.quagent.protocol import PORT, Message, Pose, Sighting
from sensors.world.agent import Exhausted

MAX_LINE = 1_000_000
POLL = 0.3
"""Seconds to wait for the end of a walk before asking whether the agent still moves."""


class QuagentClient:
    """An agent on any Quagent server. It has the methods that explorers need, and `send` for the rest."""

    def __init__(
        self,
        host: str = "127.0.0.1",
        port: int = PORT,
        *,
        timeout: float = 10.0,
        transcript: TextIO | None = None,
    ) -> None:
        """`transcript` gets every line of both sides, in a form that `read_log` reads."""
        self._name, self._timeout, self.transcript = f"the server at {host}:{port}", timeout, transcript
        self._unread = b""
        self._stopped: float | None = None
        self._pose: Pose | None = None
        """Known since the last walk."""
        try:
            self._socket = socket.create_connection((host, whole_number("the port", port, 1, 65535)), timeout)
        except (OSError, UnicodeError) as error:
            raise InputError(
                f"cannot reach {self._name}: {getattr(error, 'strerror', None) or error}"
            ) from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def send(self, command: str) -> list[str]:
        """The fields of the reply, in lower case. `ERR` raises InputError, and death Exhausted."""
        command = " ".join(command.split())
        if "walk" in command.lower():
            self._pose = None
        self._record(command)
        deadline = time.monotonic() + self._timeout
        with located(self._name):
            # A server that has hung up may still have said why.
            with contextlib.suppress(OSError):
                self._socket.sendall(f"{command}\n".encode())
            while message := self._receive(deadline):
                if message.status == "ok":
                    return message.fields
                if message.status == "err":
                    raise InputError(f"refused `{command}`: {' '.join(message.fields)[:300]!r}")
            raise InputError(f"no reply to `{command}` within {self._timeout:g} s")

    def where(self) -> Pose:
        fields = self.send("do getwhere")
        with located(self._name):
            self._pose = protocol.read_pose(fields)
        return self._pose

    def turn(self, degrees: float) -> None:
        self.send(f"do turnby {degrees:.6f}")

    def walk(self, distance: float) -> float:
        """Waits for `TELL STOPPED`, or else, since some servers are silent, until the agent stands still."""
        first = last = self._pose or self.where()
        self._stopped = None
        self.send(f"do walkby {distance:.6f}")
        while True:
            deadline = time.monotonic() + POLL
            with located(self._name):
                while self._stopped is None and self._receive(deadline):
                    pass
            if self._stopped is not None:
                self._pose = None
                return self._stopped
            before, last = last, self.where()
            if last[:2] == before[:2]:
                return math.copysign(math.dist(first[:2], last[:2]), distance)

    def rays(self, count: int) -> list[Sighting]:
        fields = self.send(f"ask rays {count}")
        with located(self._name):
            if not fields:
                raise InputError("its reply to `ask rays` has no rays")
            return protocol.read_rays(fields)

    def _receive(self, deadline: float) -> Message | None:
        """The next message, or None at the deadline. Other lines, such as a greeting, are passed over."""
        while (line := self._line(deadline)) is not None:
            self._record(line)
            if message := protocol.parse(line):
                if message.tells("dying"):
                    raise Exhausted("was told that it is dying")
                if message.tells("stopped"):
                    self._stopped = protocol.first_number("the distance", message.fields)
                return message
        return None

    def _line(self, deadline: float) -> str | None:
        while b"\n" not in self._unread:
            if len(self._unread) > MAX_LINE:
                raise InputError(f"it sent a line of over {MAX_LINE:,} bytes")
            if (left := deadline - time.monotonic()) <= 0:
                return None
            self._socket.settimeout(left)
            try:
                received = self._socket.recv(2**16)
            except TimeoutError:
                return None
            except OSError:
                received = b""
            if not received:
                raise Exhausted("lost its connection")
            self._unread += received
        line, _, self._unread = self._unread.partition(b"\n")
        return line.decode("ascii", "replace").strip()

    def _record(self, line: str) -> None:
        if self.transcript:
            print(line, file=self.transcript)

    def close(self) -> None:
        self._socket.close()

    def __enter__(self) -> QuagentClient:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
