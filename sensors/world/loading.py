"""Where worlds come from: the built-in arena, ROS maps, MovingAI maps and text."""

import math
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from battlebayes.support.errors import InputError, between, located, one_of
from battlebayes.support.files import PathLike, read_text
from sensors.checks import number
from sensors.mapping import rosmap
from sensors.mapping.cells import FREE, WALL, Box, CellMap
from sensors.quagent.protocol import Pose

REACH_CELLS = 30
ROS_CELL = 0.2
"""In metres, the least cell in which a ROS map is explored."""
MAX_TILES = 1_100_000
TEXT_VERSION = 1
ITEMS = {"B": "battery", "D": "data", "G": "gold", "K": "kryptonite", "T": "tofu", "X": "box"}
_SETTING = re.compile(r"\s*([A-Za-z_]+)\s*[:=](.*)")


class Item(NamedTuple):
    kind: str
    x: float
    y: float


Fields = dict[str, Any]
"""Of a `World`."""


def read_world(source: PathLike) -> Fields:
    path = Path(source)
    if str(source).lower() == "arena":
        return arena()
    if not path.exists():
        raise InputError(
            f"{path}: no such file; a world is `arena`, a ROS map, a MovingAI map or a text file"
        )
    if rosmap.is_ros_map(path):
        plan, notes = rosmap.read(path)
        cell = round(plan.resolution * max(round(ROS_CELL / plan.resolution), 1), 9)
        return _fields(path.stem, plan, cell, notes=tuple(notes))
    lines = [(count, line.rstrip()) for count, line in enumerate(read_text(path).split("\n"), start=1)]
    lines = [(count, line) for count, line in lines if line]
    is_moving_ai = bool(lines) and lines[0][1].lower().split()[0] == "type"
    return (_moving_ai if is_moving_ai else _text)(path, lines)


def arena() -> Fields:
    """A square from -495 to 495. Walls 8 thick along the axes cut it into four rooms, with a door in each."""
    box = Box(-512, -512, 512, 512)
    states = np.full(box.shape, WALL, np.uint8)
    states[Box(-495, -495, 495, 495).within(box)] = FREE
    states[Box(-4, -495, 4, 495).within(box)] = states[Box(-495, -4, 495, 4).within(box)] = WALL
    for door in (Box(-4, 208, 4, 271), Box(-4, -366, 4, -304), Box(-239, -4, -176, 4), Box(112, -4, 175, 4)):
        states[door.within(box)] = FREE
    items = (
        Item("gold", -300, 350),
        Item("battery", -350, -250),
        Item("tofu", 300, -380),
        Item("box", 280, 260),
    )
    plan, start = CellMap(states, box, 1.0), Pose(248, 248, 0)
    return _fields("arena", plan, 16.0, reach=1500.0, start=start, items=items, energy=10_000)


def _moving_ai(path: Path, lines: list[tuple[int, str]]) -> Fields:
    header = {line.split()[0].lower(): line.split()[1:] for _, line in lines[:4]}
    if set(header) != {"type", "height", "width", "map"}:
        raise InputError(f"{path}: a MovingAI map starts with the lines type, height, width and map")
    with located(path):
        height, width = (number(key, "".join(header[key])) for key in ("height", "width"))
        if len(lines) - 4 != height:
            raise InputError(f"the map has {len(lines) - 4} rows, and its header says {height:g}")
    for count, line in lines[4:]:
        if len(line) != width:
            raise InputError(f"{path}, line {count}: {len(line)} tiles, and the header says {width:g}")
    return _tiled(path, _tiles(path, lines[4:], ".GS@OTW"), floor=".GS")


def _text(path: Path, lines: list[tuple[int, str]]) -> Fields:
    settings: dict[str, float] = {"version": TEXT_VERSION, "tile": 1.0, "energy": math.inf}
    drawing = []
    for count, line in lines:
        if not (match := _SETTING.match(line)):
            drawing.append((count, line))
            continue
        with located(f"{path}, line {count}"):
            key = one_of("setting", match[1], settings)
            settings[key] = between(
                key, number(key, match[2].strip()), 1e-4, 1e5 if key == "tile" else math.inf
            )
            if settings["version"] != TEXT_VERSION:
                raise InputError(
                    f"this release reads text worlds of version {TEXT_VERSION}; upgrade battlebayes"
                )
    floor = ". S@" + "".join(ITEMS)
    tiles, size = _tiles(path, drawing, "#" + floor), settings["tile"]

    def centres(marks: str) -> list[list[float]]:
        return ((np.argwhere(np.isin(tiles, list(marks)))[:, ::-1] + 0.5) * size).tolist()

    starts = [Pose(x, y, 0.0) for x, y in centres("S@")]
    if len(starts) > 1:
        raise InputError(f"{path}: the world has {len(starts)} starts (S or @), and may have one")
    items = tuple(Item(kind, x, y) for mark, kind in ITEMS.items() for x, y in centres(mark))
    return _tiled(
        path, tiles, floor, size, start=starts[0] if starts else None, items=items, energy=settings["energy"]
    )


def _tiles(path: Path, lines: list[tuple[int, str]], allowed: str) -> np.ndarray:
    """A character for each tile, with the bottom row first. Short rows end in wall."""
    width = max((len(line) for _, line in lines), default=0)
    if width * len(lines) > MAX_TILES:
        raise InputError(f"{path}: larger than the limit of {MAX_TILES:,} tiles")
    for count, line in lines:
        if strange := set(line) - set(allowed + allowed.lower()):
            raise InputError(f"{path}, line {count}: unknown tile {min(strange)!r}; use one of {allowed!r}")
    rows = [list(line.upper().ljust(width, "#")) for _, line in reversed(lines)]
    return np.array(rows, dtype="U1").reshape(len(lines), width)


def _tiled(path: Path, tiles: np.ndarray, floor: str, size: float = 1.0, **details: Any) -> Fields:
    """Maps get two cells a tile, so that a door one tile wide is more than one cell."""
    states = np.where(np.isin(tiles, list(floor)), FREE, WALL).astype(np.uint8)
    plan = CellMap(states, Box(0, 0, tiles.shape[1], tiles.shape[0]), size)
    return _fields(path.stem, plan, size / 2, **details)


def _fields(name: str, plan: CellMap, cell: float, **details: Any) -> Fields:
    return {"name": name, "plan": plan, "resolution": cell, "reach": REACH_CELLS * cell} | details
