"""The messages of a bag that `rosbags` cannot open, read from its start for as long as they last.

A recorder that is killed, or a copy that is cut short, leaves a bag without the index that belongs at its
end. The messages before the cut are whole. ROS 1 bags and MCAP files are both a sequence of records, some
of which are chunks of further records, and a `.db3` file is an SQLite table.
"""

from __future__ import annotations

import bz2
import re
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, NamedTuple

from battlebayes.support.extras import require

ROS1_MAGIC, MCAP_MAGIC = b"#ROSBAG V2.0\n", b"\x89MCAP0\r\n"
MAX_RECORD = 1 << 30


class Raw(NamedTuple):
    topic: str
    kind: str
    nanoseconds: int
    data: bytes
    definition: str = ""
    """Of a ROS 1 message's type."""


def salvage(path: Path) -> Iterator[Raw]:
    """At the damage, this raises whatever error that causes."""
    if path.is_dir():
        parts = [part for part in path.iterdir() if part.suffix.lower() in (".db3", ".mcap")]
        for part in sorted(parts, key=lambda part: [*map(int, re.findall(r"\d+", part.stem))]):
            yield from salvage(part)
        return
    with path.open("rb") as file:
        magic = file.readline(len(ROS1_MAGIC))
        if magic == ROS1_MAGIC:
            yield from _ros1(file, {})
        elif magic == MCAP_MAGIC:
            yield from _mcap(file, {}, {})
        else:
            yield from _sqlite(path)


def _read(file: BinaryIO, size: int) -> bytes:
    if size > MAX_RECORD or len(data := file.read(size)) < size:
        raise EOFError("it ends inside a record")
    return data


def _unpack(file: BinaryIO, layout: str) -> tuple[int, ...]:
    return struct.unpack(layout, _read(file, struct.calcsize(layout)))


def _sized(file: BinaryIO) -> bytes:
    return _read(file, *_unpack(file, "<I"))


def _more(file: BinaryIO) -> bool:
    return bool(file.read(1)) and file.seek(-1, 1) >= 0


def _fields(header: bytes) -> dict[bytes, bytes]:
    file, fields = BytesIO(header), {}
    while _more(file):
        name, _, fields[name] = _sized(file).partition(b"=")
    return fields


def _ros1(file: BinaryIO, topics: dict[bytes, Raw]) -> Iterator[Raw]:
    message, chunk, connection = b"\x02", b"\x05", b"\x07"
    while _more(file):
        header = _fields(_sized(file))
        if header[b"op"] == chunk and header[b"compression"] == b"none":
            _read(file, 4)  # Its records follow in the open, so even a chunk that is cut gives some.
            continue
        data = _sized(file)
        if header[b"op"] == chunk:
            unpack = bz2 if header[b"compression"] == b"bz2" else require("lz4.frame", "ros")
            yield from _ros1(BytesIO(unpack.decompress(data)), topics)
        elif header[b"op"] == connection:
            about = _fields(data)
            kind, definition = about[b"type"].decode().replace("/", "/msg/"), about[b"message_definition"]
            topics[header[b"conn"]] = Raw(header[b"topic"].decode(), kind, 0, b"", definition.decode())
        elif header[b"op"] == message:
            seconds, nanoseconds = struct.unpack("<II", header[b"time"])
            yield topics[header[b"conn"]]._replace(nanoseconds=seconds * 10**9 + nanoseconds, data=data)


def _mcap(file: BinaryIO, kinds: dict[int, str], topics: dict[int, tuple[str, str]]) -> Iterator[Raw]:
    schema, channel, message, chunk, end = 3, 4, 5, 6, 15
    while _more(file):
        operation, size = _unpack(file, "<BQ")
        if operation == end:
            return
        if operation == chunk:
            *_, unpacked_size, checksum = _unpack(file, "<QQQI")
            compression, (size,) = _sized(file).decode(), _unpack(file, "<Q")
            if compression:  # Otherwise its records follow in the open.
                decompress = require("rosbags.rosbag2.storage_mcap", "ros").decompress
                records = decompress(_read(file, size), compression, unpacked_size, checksum)
                yield from _mcap(BytesIO(records), kinds, topics)
            continue
        record = BytesIO(_read(file, size))
        if operation == schema:
            (number,) = _unpack(record, "<H")
            kinds[number] = _sized(record).decode()
        elif operation == channel:
            number, kind = _unpack(record, "<HH")
            topics[number] = _sized(record).decode(), kinds.get(kind, "")
        elif operation == message:
            number, _, nanoseconds, _ = _unpack(record, "<HIQQ")
            yield Raw(*topics[number], nanoseconds, record.read())


def _sqlite(path: Path) -> Iterator[Raw]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # Else a file shorter than it says is refused whole.
        topics = {number: rest for number, *rest in database.execute("SELECT id, name, type FROM topics")}
        for number, *message in database.execute("SELECT topic_id, timestamp, data FROM messages"):
            yield Raw(*topics[number], *message)
