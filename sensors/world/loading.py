"""Where worlds come from: the built-in arena, ROS maps, MovingAI maps and text."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from battlebayes.support.errors import InputError, between, located, one_of
from battlebayes.support.files import PathLike, read_text
from sensors.checks import number
from sensors.mapping import rosmap
from sensors.mapping.cells import FREE, WALL, Box, CellMap
from sensors.quagent.protocol import Pose
from sensors.world.world import Item, World

REACH_CELLS = 30
ROS_CELL = 0.2
"""In metres, the least cell in which a ROS map is explored."""
MAX_TILES = 1_100_000
TEXT_VERSION = 1
ITEMS = {"B": "battery", "D": "data", "G": "gold", "K": "kryptonite", "T": "tofu", "X": "box"}
_SETTING = re.compile(r"\s*([A-Za-z_]+)\s*[:=](.*)")


def load_world(source: PathLike) -> World:
    path = Path(source)
    if str(source).lower() == "arena":
        return arena()
    if not path.exists():
        raise InputError(
            f"{path}: no such file; a world is `arena`, a ROS map, a MovingAI map or a text file"
        )
    if rosmap.is_ros_map(path):
        plan = rosmap.read(path)
        cell = round(plan.resolution * max(round(ROS_CELL / plan.resolution), 1), 9)
        with located(path):
            return World(path.stem, plan, cell, REACH_CELLS * cell)
    lines = [(count, line.rstrip()) for count, line in enumerate(read_text(path).split("\n"), start=1)]
    lines = [(count, line) for count, line in lines if line]
    is_moving_ai = bool(lines) and lines[0][1].lower().split()[0] == "type"
    return (_moving_ai if is_moving_ai else _text)(path, lines)


def arena() -> World:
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
    return World("arena", CellMap(states, box, 1.0), 16.0, 1500.0, Pose(248, 248, 0), items, energy=10_000)


def _moving_ai(path: Path, lines: list[tuple[int, str]]) -> World:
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


def _text(path: Path, lines: list[tuple[int, str]]) -> World:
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


def _tiled(path: Path, tiles: np.ndarray, floor: str, size: float = 1.0, **details: Any) -> World:
    """Maps get two cells a tile, so that a door one tile wide is more than one cell."""
    states = np.where(np.isin(tiles, list(floor)), FREE, WALL).astype(np.uint8)
    plan = CellMap(states, Box(0, 0, tiles.shape[1], tiles.shape[0]), size)
    with located(path):
        return World(path.stem, plan, size / 2, REACH_CELLS * size / 2, **details)
