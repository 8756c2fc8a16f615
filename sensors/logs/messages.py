"""The messages of a ROS 1 or ROS 2 bag, through `rosbags`."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from battlebayes.support.errors import InputError
from battlebayes.support.extras import require
from sensors.logs.notes import Notes
from sensors.logs.salvage import Raw, salvage


class Message(NamedTuple):
    topic: str
    kind: str
    recorded: float
    content: Any


class Recording:
    """A bag's messages, read afresh whenever asked."""

    def __init__(self, path: Path, notes: Notes) -> None:
        self._path, self._notes = path, notes
        self._any_reader = require("rosbags.highlevel", "ros").AnyReader
        self._typesys = require("rosbags.typesys", "ros")
        # Older ROS 2 bags do not define their types.
        self._ros2_types = self._typesys.get_typestore(self._typesys.Stores.LATEST)
        self._ros1_types = self._typesys.get_typestore(self._typesys.Stores.ROS1_NOETIC)
        self._indexed = True
        self.topics: dict[str, str] = {}
        """The type of each topic that has messages."""
        try:
            with self._open() as reader:
                self.topics = {each.topic: each.msgtype for each in reader.connections if each.msgcount}
        except Exception as error:  # On a damaged bag, rosbags raises anything, even a bare AssertionError.
            self._indexed = False
            self.topics = {raw.topic: raw.kind for raw in self._salvaged()}
            if not self.topics:
                raise InputError(
                    f"{path}: cannot read this bag ({str(error) or type(error).__name__}). "
                    "It may be damaged or very old; `rosbag reindex` or `ros2 bag reindex` may help"
                ) from None

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        try:
            if not self._indexed:
                for raw in self._salvaged():
                    if raw.topic in topics:
                        yield Message(raw.topic, raw.kind, raw.nanoseconds / 1e9, self._decode(raw))
            elif topics:
                with self._open() as reader:
                    chosen = [each for each in reader.connections if each.topic in topics]
                    for each, nanoseconds, data in reader.messages(chosen):
                        content = reader.deserialize(data, each.msgtype)
                        yield Message(each.topic, each.msgtype, nanoseconds / 1e9, content)
        except Exception as error:
            self._note_damage(error)

    def _open(self) -> Any:
        return self._any_reader([self._path], default_typestore=self._ros2_types)

    def _salvaged(self) -> Iterator[Raw]:
        try:
            yield from salvage(self._path)
        except Exception as error:
            self._note_damage(error)

    def _note_damage(self, error: Exception) -> None:
        cause = str(error)[:80] or type(error).__name__
        self._notes.add(f"The bag is cut short or damaged ({cause}); read it up to there.")

    def _decode(self, raw: Raw) -> Any:
        if not raw.definition:
            return self._ros2_types.deserialize_cdr(raw.data, raw.kind)
        if raw.kind not in self._ros1_types.types:
            defined = self._typesys.get_types_from_msg(raw.definition, raw.kind)
            self._ros1_types.register({raw.kind: defined[raw.kind]})
        return self._ros1_types.deserialize_ros1(raw.data, raw.kind)
