"""Quagent transcripts: what a server said to one agent, with or without the commands in between."""

from collections.abc import Iterator
from pathlib import Path

from battlebayes.support.errors import InputError, located
from sensors.logs.notes import Notes, log_lines
from sensors.quagent import protocol
from sensors.quagent.protocol import Message, Pose, Sighting
from sensors.scan import Scan


class _Tracker:
    """The agent's pose: from `getwhere`, then by the turns confirmed and the distances told."""

    def __init__(self) -> None:
        self.pose: Pose | None = None
        self._set_out: Pose | None = None

    def follow(self, message: Message) -> None:
        if message.answers("do", "getwhere"):
            self.pose = protocol.read_pose(message.fields)
        elif message.answers("do", "turnby"):
            turn = protocol.first_number("the turn", message.subject[2:])
            self.pose, self._set_out = self.pose and self.pose.turned(turn), None
        elif message.answers("do", "walkby"):
            self.pose, self._set_out = None, self.pose
        elif message.tells("stopped") and self._set_out:
            distance = protocol.first_number("the distance", message.fields)
            self.pose, self._set_out = self._set_out.advanced(distance), None


def read_transcript(path: Path, notes: Notes) -> Iterator[Scan]:
    """Rays asked from an unknown place wait for the next `getwhere`, unless the agent walks first."""
    tracker, asked, placed = _Tracker(), 0, 0
    waiting: list[tuple[list[Sighting], str]] = []
    for number, line in log_lines(path, notes):
        if not (message := protocol.parse(line)):
            continue
        with located(where := f"{path}, line {number}"):
            tracker.follow(message)
            if message.answers("ask", "rays"):
                waiting.append((protocol.read_rays(message.fields), where))
                asked += 1
        if message.answers("do", "walkby") or message.tells("stopped"):
            waiting = []
        if tracker.pose:
            yield from (protocol.as_scan(tracker.pose, rays, where) for rays, where in waiting)
            placed, waiting = placed + len(waiting), []
    if asked and not placed:
        raise InputError(
            f"{path}: the transcript has no poses for its rays; it needs a reply to `do getwhere`"
        )
    if placed < asked:
        notes.add(f"Left out {asked - placed:,} of {asked:,} sets of rays, asked from an unknown place.")
