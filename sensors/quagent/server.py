"""A world served over TCP: one agent for each connection, all in the same level."""

from __future__ import annotations

import contextlib
import re
import socketserver
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from battlebayes.support.errors import InputError, whole_number
from battlebayes.support.files import PathLike
from sensors.quagent.protocol import PORT, Pose
from sensors.quagent.session import MAX_COMMAND, Session
from sensors.world.agent import Rangefinder
from sensors.world.body import Body, Scene
from sensors.world.world import World

MAX_AGENTS = 64
EXACT = Rangefinder(noise=0, dropout=0, spurious=0)
_TELNET_OPTION = re.compile(rb"\xff[\xfb-\xfe].", re.DOTALL)


class QuagentServer(socketserver.ThreadingTCPServer):
    """Listens at once. `serve_forever()` answers in this thread, and a `with` block answers in another."""

    allow_reuse_address = daemon_threads = True
    request_queue_size = MAX_AGENTS

    def __init__(
        self,
        world: World | PathLike,
        host: str = "127.0.0.1",
        port: int = PORT,
        *,
        rangefinder: Rangefinder = EXACT,
        start: Sequence[float] | None = None,
        energy: float | None = None,
        seed: int = 0,
    ) -> None:
        """Port 0 takes any free one; `port` then tells which."""
        self.world, self.lock = World.load(world), threading.Lock()
        self._scene, self._rng = Scene(list(self.world.items)), np.random.default_rng(seed)
        first = Pose(*start) if start else self.world.default_start()
        self._settings: dict[str, Any] = {"rangefinder": rangefinder, "start": first, "energy": energy}
        Body(self.world, **self._settings)  # A bad start or energy is refused now.
        self.world.distances(first.x, first.y, np.zeros(1))  # So that no client waits for the compiler.
        if not host.strip():
            raise InputError("the host is empty; 0.0.0.0 serves every network")
        try:
            super().__init__((host, whole_number("the port", port, 0, 65535)), _Connection)
        except OSError as error:
            raise InputError(f"cannot listen on {host}:{port}: {error.strerror}") from None
        self.port = self.socket.getsockname()[1]

    @contextlib.contextmanager
    def session(self) -> Iterator[Session | None]:
        """A new agent for as long as the block lasts, or None if the world is full."""
        body = None
        with self.lock:
            if len(self._scene.bodies) < MAX_AGENTS:
                body = Body(self.world, seed=self._rng.spawn(1)[0], scene=self._scene, **self._settings)
        try:
            yield Session(body) if body else None
        finally:
            if body:
                with self.lock:
                    body.leave()

    def __enter__(self) -> QuagentServer:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _Connection(socketserver.StreamRequestHandler):
    server: QuagentServer
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with contextlib.suppress(OSError), self.server.session() as session:
            if session is None:
                self._send([f"TELL DYING the world already has {MAX_AGENTS} agents"])
                return
            for line in self._lines():
                with self.server.lock:
                    answer = session.answer(line)
                self._send(answer)
                if answer and session.over:
                    return

    def _lines(self) -> Iterator[str]:
        """Only the start of an overlong line is kept."""
        while line := self.rfile.readline(2 * MAX_COMMAND):
            rest = line
            while rest and not rest.endswith(b"\n"):
                rest = self.rfile.readline(2**16)
            yield _TELNET_OPTION.sub(b"", line).decode("ascii", "replace").rstrip("\r\n\0")

    def _send(self, lines: list[str]) -> None:
        self.wfile.write("".join(f"{line}\n" for line in lines).encode("ascii", "replace"))
