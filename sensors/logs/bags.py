"""The scans of a ROS bag, placed by tf or odometry."""

from __future__ import annotations

import math
from collections import OrderedDict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from battlebayes.support.errors import InputError
from sensors.logs.frames import Frames, Route, frame_name
from sensors.logs.messages import Message, Recording
from sensors.logs.notes import Notes
from sensors.scan import NoPoses, Scan

LASERS = ("sensor_msgs/msg/LaserScan", "sensor_msgs/msg/MultiEchoLaserScan")
SONAR, ODOMETRY = "sensor_msgs/msg/Range", "nav_msgs/msg/Odometry"
TF = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
RECENT_SWEEPS = 200
"""How many are remembered, to know one that comes again on another topic."""
MAX_LISTED = 20


class Bag:
    """Reads the poses at once, and the scans whenever asked."""

    def __init__(
        self, path: Path, notes: Notes, topic: str | None, frame: str | None, stationary: bool
    ) -> None:
        self._path, self._notes, self._stationary = path, notes, stationary
        self._frame = frame and frame_name(frame)
        self._recording = Recording(path, notes)
        self._topics = self._choose(topic)
        kinds = self._recording.topics
        tf = [name for name in kinds if kinds[name] in TF and name.rpartition("/")[2] in ("tf", "tf_static")]
        odometry = [name for name in kinds if kinds[name] == ODOMETRY]
        self._trees = {_namespace(name): Frames() for name in tf}
        self._odometry: dict[str, tuple[str, Frames]] = {}
        """By topic, in the order first heard: the frame that moves, and a tree of that one link."""
        self._routes: dict[tuple[str, str], list[Route]] = {}
        for message in self._recording.messages([] if stationary else tf + odometry):
            self._record(message)

    def _choose(self, topic: str | None) -> list[str]:
        kinds = self._recording.topics
        usable = sorted(name for name in kinds if kinds[name] in (*LASERS, SONAR))
        if not usable:
            held = [f"{name} ({kind.rpartition('/')[2]})" for name, kind in sorted(kinds.items())]
            raise InputError(
                f"{self._path}: the bag has no LaserScan, MultiEchoLaserScan or Range messages. It holds "
                f"{', '.join(held[:MAX_LISTED]) or 'nothing'}{' and more' * (len(held) > MAX_LISTED)}"
            )
        if topic:
            if chosen := [name for name in usable if frame_name(name) == frame_name(topic)]:
                return chosen
            raise InputError(f"{self._path}: no scans on {topic!r}; choose from {', '.join(usable)}")
        # Beside a laser, single rangefinders mostly look for stairs and tables, and would only blur its map.
        chosen = [name for name in usable if kinds[name] in LASERS] or usable
        if len(usable) > 1:
            others = ", ".join(name for name in usable if name not in chosen)
            self._notes.add(
                f"Used the scans of {', '.join(chosen)}{others and f', and not {others}'}; --topic picks one."
            )
        return chosen

    def _record(self, message: Message) -> None:
        content = message.content
        if message.kind == ODOMETRY:
            pose, body = content.pose.pose, frame_name(content.child_frame_id) or "base_link"
            tree = self._odometry.setdefault(message.topic, (body, Frames()))[1]
            link = tree.link(content.header.frame_id or "odom", body)
            link.report(_time(content.header, message.recorded), pose.position, pose.orientation)
            return
        for part in content.transforms:
            tree, static = self._trees[_namespace(message.topic)], message.topic.endswith("_static")
            link = tree.link(part.header.frame_id, part.child_frame_id, static)
            link.report(
                _time(part.header, message.recorded), part.transform.translation, part.transform.rotation
            )

    def scans(self) -> Iterator[Scan]:
        placed = total = 0
        for message in self._distinct():
            total += 1
            header = message.content.header
            key, time = (message.topic, frame_name(header.frame_id)), _time(header, message.recorded)
            if key not in self._routes:
                self._routes[key] = self._routes_from(*key)
            transforms = (route.at(time) for route in self._routes[key])
            if (transform := next((each for each in transforms if each is not None), None)) is not None:
                placed += 1
                scan = _scan(message, transform, f"{self._path}, scan {total} ({message.topic})")
                scan.time, scan.sensor, scan.robot = time, " ".join(key), self._robot(*key)
                yield scan
        if not placed:
            raise self._why_no_poses()
        if placed < total:
            self._notes.add(f"Left out {total - placed:,} of {total:,} scans, for which the bag has no pose.")
        links = {link for routes in self._routes.values() for route in routes for link in route.links}
        if wild := sum(link.wild for link in links):
            self._notes.add(f"Left out {wild:,} of the bag's poses as wild.")

    def _distinct(self) -> Iterator[Message]:
        """A filter or a relay repeats a sweep on another topic, with its stamp or its very readings."""
        recent: OrderedDict[tuple[object, ...], str] = OrderedDict()
        for message in self._recording.messages(self._topics):
            header = message.content.header
            sensor = self._tf_namespace(message.topic), frame_name(header.frame_id)
            keys: list[tuple[object, ...]] = [(*sensor, _time(header, message.recorded))]
            if message.kind == LASERS[0]:
                keys.append((*sensor, hash(message.content.ranges.tobytes())))
            if any(recent.get(key, message.topic) != message.topic for key in keys):
                self._notes.add("Counted once each sweep that comes on several topics.")
                continue
            recent.update(dict.fromkeys(keys, message.topic))
            while len(recent) > 2 * RECENT_SWEEPS:
                recent.popitem(last=False)
            yield message

    def _tf_namespace(self, topic: str) -> str:
        """The innermost one around a topic that has tf, or else the only one that has."""
        around = [space for space in self._trees if f"/{frame_name(topic)}".startswith(space)]
        return max(
            around, key=len, default=next(iter(self._trees)) if len(self._trees) == 1 else _namespace(topic)
        )

    def _robot(self, topic: str, sensor: str) -> str:
        """Robots differ in their tf's namespace, or in the frame that moves."""
        links = [link for route in self._routes[topic, sensor][:1] for link in route.links]
        return self._tf_namespace(topic) + next((link.child for link in links if link.moves), "")

    def _routes_from(self, topic: str, sensor: str) -> list[Route]:
        """The ways from a sensor's frame to the world, the best first."""
        if self._stationary:
            return [Route([], [])]
        own = self._tf_namespace(topic)
        tree = Frames(
            *(self._trees[space] for space in sorted(self._trees, reverse=True) if own.startswith(space))
        )
        if routes := tree.routes(sensor, self._frame):
            return routes
        above = tree.ancestors(sensor)
        shared = {name: _shared_folders(name, topic) for name in self._odometry}
        # Raw and filtered odometry share their frames and drift apart, so only one topic counts.
        sources = [name for name in self._odometry if shared[name] == max(shared.values())]
        if not sources:
            return []
        source = next((name for name in sources if self._odometry[name][0] in above), sources[0])
        body, odometry = self._odometry[source]
        self._notes.add(f"Took the poses from {source}.")
        tree = Frames(odometry, tree)
        if body not in above:
            self._notes.add(f"No tf links {above[-1]!r} to the odometry's {body!r}; took them to coincide.")
            tree.link(body, above[-1], static=True).coincide()
        return tree.routes(sensor, self._frame or tree.ancestors(body)[-1])

    def _why_no_poses(self) -> InputError:
        if not self._routes:
            return InputError(f"{self._path}: cannot read this bag's scans. {' '.join(self._notes)}")
        if any(self._routes.values()):
            return NoPoses(
                f"{self._path}: the bag has no poses for the times of its scans; "
                "were they stamped by different clocks?"
            )
        sensors = " or ".join(sorted({repr(sensor) for _, sensor in self._routes}))
        return (InputError if self._frame else NoPoses)(
            f"{self._path}: the bag has no poses: neither tf nor odometry links the frame {sensors} to "
            f"{repr(self._frame) if self._frame else 'the world'}. If the laser stood still, say --stationary"
        )


def _namespace(topic: str) -> str:
    """With a slash at both ends."""
    return f"/{frame_name(topic)}".rpartition("/")[0] + "/"


def _shared_folders(first: str, second: str) -> int:
    pairs = zip(_namespace(first).split("/")[:-1], _namespace(second).split("/")[:-1], strict=False)
    return int(np.cumprod([one == other for one, other in pairs]).sum())


def _time(header: Any, recorded: float) -> float:
    return header.stamp.sec + header.stamp.nanosec / 1e9 or recorded


def _scan(message: Message, transform: np.ndarray, where: str) -> Scan:
    """Turn each beam in three dimensions and drop it to the floor, so that any mounting comes out right."""
    content, duration, cone = message.content, 0.0, 0.0
    if message.kind == SONAR:
        readings, start, step = [content.range], 0.0, 0.0
        range_min, range_max = content.min_range, content.max_range
        cone = min(content.field_of_view, math.pi) if content.field_of_view > 0 else 0.0
    else:
        readings, start, step = content.ranges, content.angle_min, content.angle_increment
        range_min, range_max = content.range_min, content.range_max
        if message.kind == LASERS[1]:  # Of a beam's echoes, the nearest is the first thing in its way.
            readings = [min(beam.echoes[beam.echoes >= range_min], default=math.nan) for beam in readings]
        duration = content.time_increment * (len(readings) - 1)
    ranges, range_max = np.array(readings, dtype=float), range_max if range_max > 0 else math.inf
    yaw = math.atan2(transform[1, 0], transform[0, 0])
    with np.errstate(invalid="ignore"):  # Scan refuses angles that are not finite.
        angles = start + step * np.arange(len(ranges))
        across, up = transform[:2, :2] @ [np.cos(angles), np.sin(angles)]
        angles = np.angle((across + 1j * up) * np.exp(-1j * yaw))
    ranges[ranges < range_min] = math.nan
    ranges[ranges >= range_max] = math.inf
    level = np.hypot(across, up)
    # A level laser keeps its exact readings, among which Survey finds codes.
    if level.min(initial=1) < 0.999:
        level = np.maximum(level, 1e-9)
        ranges, range_max = ranges * level, range_max * level
    scan = Scan(transform[0, 3], transform[1, 3], yaw, angles, ranges, range_max, where, cone=cone)
    scan.duration = duration if abs(duration) <= 1 else 0.0  # Some drivers give milliseconds, or nonsense.
    return scan
