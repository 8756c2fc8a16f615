"""ROS 1 and ROS 2 bags, through `rosbags`: LaserScan messages, placed by tf or odometry."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from battlebayes.support.errors import InputError
from battlebayes.support.extras import require
from sensors.logs.frames import Frames, Link, frame_name, locate, up_to_world
from sensors.scan import Scan

SCAN, ODOMETRY = "sensor_msgs/msg/LaserScan", "nav_msgs/msg/Odometry"
TF = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")


class Bag:
    """Reads the poses at once, and the scans whenever asked. `notes` collects what the user should know."""

    def __init__(self, path: Path, topic: str | None, frame: str | None, stationary: bool) -> None:
        self._path, self._frame, self._stationary = path, frame and frame_name(frame), stationary
        self._topic = topic and frame_name(topic)
        self._tf, self._odometry = Frames(), Frames()
        self._chains: dict[str, list[Link] | None] = {}
        self.notes: list[str] = []
        self._odometry_topics: dict[Link, str] = {}
        for kind, source, recorded, message in self._messages(lambda kind, _: kind in (*TF, ODOMETRY)):
            if kind == ODOMETRY:
                pose, parent, child = message.pose.pose, message.header.frame_id, message.child_frame_id
                link = self._odometry.link(parent or "odom", child or "base_link")
                # Raw and filtered odometry share their frames, and drift apart.
                if self._odometry_topics.setdefault(link, source) == source:
                    link.report(_time(message.header, recorded), pose.position, pose.orientation)
            else:
                for part in message.transforms:
                    link = self._tf.link(part.header.frame_id, part.child_frame_id)
                    link.report(
                        _time(part.header, recorded), part.transform.translation, part.transform.rotation
                    )

    def scans(self) -> Iterator[Scan]:
        placed = total = 0
        wanted = self._messages(lambda kind, topic: kind == SCAN and self._topic in (None, frame_name(topic)))
        for _, topic, recorded, message in wanted:
            total += 1
            laser = frame_name(message.header.frame_id)
            if laser not in self._chains:
                self._chains[laser] = self._chain(laser)
            chain = self._chains[laser]
            transform = None if chain is None else locate(chain, _time(message.header, recorded))
            if transform is not None:
                placed += 1
                yield _scan(message, transform, f"{self._path}, scan {total} ({topic})")
        if not placed:
            raise InputError(f"{self._path}: {self._why_no_poses()}")
        if placed < total:
            self._note(f"Left out {total - placed:,} of {total:,} scans, for which the bag has no pose.")
        if wild := sum(link.wild for link in {link for each in self._chains.values() for link in each or ()}):
            self._note(f"Left out {wild:,} of the bag's poses as wild.")

    def _chain(self, laser: str) -> list[Link] | None:
        """The links from a laser's frame to the world."""
        if self._stationary or laser == self._frame:
            return []
        mounting = self._tf.chain(laser)
        if (chain := up_to_world(mounting, self._frame)) is not None:
            return chain
        bodies = [body for body in self._odometry.children() if self._odometry.chain(body)]
        above = [laser, *(link.parent for link in mounting)]
        body = next((name for name in above if name in bodies), None)
        if body is None and not self._frame and any(link.moves for link in mounting):
            return mounting
        if not bodies:
            return None
        odometry = self._odometry.chain(body or bodies[0])[0]
        chain = [*mounting[: above.index(body) if body else None], odometry, *self._tf.chain(odometry.parent)]
        self._note(f"Took the poses from {self._odometry_topics[odometry]}.")
        if body is None:
            self._note(f"No tf links {above[-1]!r} to the odometry's {bodies[0]!r}; took them to coincide.")
        return up_to_world(chain, self._frame) or (None if self._frame else chain)

    def _why_no_poses(self) -> str:
        if any(chain is not None for chain in self._chains.values()):
            return "the bag has no poses for the times of its scans; were they stamped by different clocks?"
        lasers = " or ".join(map(repr, self._chains))
        return (
            f"the bag has no poses: neither tf nor odometry links the frame {lasers} to "
            f"{repr(self._frame) if self._frame else 'the world'}. If the laser stood still, say --stationary"
        )

    def _note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def _messages(self, wanted: Callable[[str, str], bool]) -> Iterator[tuple[str, str, float, Any]]:
        """The type, topic, time of recording and content of each message whose type and topic are wanted."""
        highlevel, typesys = require("rosbags.highlevel", "ros"), require("rosbags.typesys", "ros")
        types = typesys.get_typestore(typesys.Stores.LATEST)  # Older ROS 2 bags do not define their types.
        try:
            with highlevel.AnyReader([self._path], default_typestore=types) as reader:
                self._check_topics(reader.connections)
                if chosen := [each for each in reader.connections if wanted(each.msgtype, each.topic)]:
                    for connection, nanoseconds, raw in reader.messages(chosen):
                        message = reader.deserialize(raw, connection.msgtype)
                        yield connection.msgtype, connection.topic, nanoseconds / 1e9, message
        except InputError:
            raise
        except Exception as error:  # On a damaged bag, rosbags raises anything, even a bare AssertionError.
            raise InputError(
                f"{self._path}: cannot read this bag ({str(error) or type(error).__name__}). "
                "It may be damaged, cut short or very old; `rosbag reindex` or `ros2 bag reindex` may help"
            ) from None

    def _check_topics(self, connections: list[Any]) -> None:
        topics = sorted({each.topic for each in connections if each.msgtype == SCAN and each.msgcount})
        if not topics:
            raise InputError(f"{self._path}: the bag has no LaserScan messages")
        if self._topic and self._topic not in map(frame_name, topics):
            raise InputError(f"{self._path}: no scans on {self._topic!r}; choose from {', '.join(topics)}")
        if not self._topic and len(topics) > 1:
            self._note(f"Used the scans of {', '.join(topics)}; --topic picks one.")


def _time(header: Any, recorded: float) -> float:
    return header.stamp.sec + header.stamp.nanosec / 1e9 or recorded


def _scan(message: Any, transform: np.ndarray, where: str) -> Scan:
    """Turn each beam in three dimensions and drop it to the floor, so that any mounting comes out right."""
    ranges = np.array(message.ranges, dtype=float)
    range_max = message.range_max if message.range_max > 0 else math.inf
    with np.errstate(invalid="ignore"):  # Scan refuses angles that are not finite.
        angles = message.angle_min + message.angle_increment * np.arange(len(ranges))
        across, up = transform[:2, :2] @ [np.cos(angles), np.sin(angles)]
    ranges[ranges < message.range_min] = math.nan
    ranges[ranges >= range_max] = math.inf
    level = np.hypot(across, up)
    # A level laser keeps its exact readings, among which Survey finds codes.
    if level.min(initial=1) < 0.999:
        level = np.maximum(level, 1e-9)
        ranges, range_max = ranges * level, range_max * level
    return Scan(transform[0, 3], transform[1, 3], 0.0, np.arctan2(up, across), ranges, range_max, where)
