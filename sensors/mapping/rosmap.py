"""ROS maps: a YAML file and an image, read by the rules of nav2's map server."""

from __future__ import annotations

import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from PIL import Image

from battlebayes.support.errors import InputError, between, one_of
from battlebayes.support.files import PathLike, parsing, read_text, replacing, write_text
from sensors.checks import cell_size, number
from sensors.mapping.cells import FREE, MAX_CELLS, UNKNOWN, WALL, Box, CellMap, cell_of

SHADES = np.array([205, 254, 0], np.uint8)
"""By state, as nav2's saver writes them."""
MAX_YAML_BYTES = 100_000


def is_ros_map(path: PathLike) -> bool:
    """The YAML file of a ROS 2 bag is none."""
    return Path(path).suffix.lower() in (".yaml", ".yml") and Path(path).name.lower() != "metadata.yaml"


def is_ours(path: Path) -> bool:
    """Whether `write` wrote this file, under this name."""
    try:
        settings = _settings(text := read_text(path))
    except InputError:
        return False
    return text == _text(path.with_suffix(".pgm"), settings["resolution"], settings["origin"])


def write(path: PathLike, cells: CellMap) -> None:
    if not cells.states.size:
        raise InputError(f"{path}: the map is empty, since no ray has reached any cell")
    image = Path(path).with_suffix(".pgm")
    with replacing(image) as draft:
        Image.fromarray(SHADES[cells.states[::-1]]).save(draft, "PPM")
    left, _, bottom, _ = cells.box.extent(cells.resolution)
    write_text(path, _text(image, cells.resolution, [round(left, 9), round(bottom, 9), 0.0]))


def _text(image: Path, resolution: float, origin: list[float]) -> str:
    settings = {
        "image": image.name,
        "mode": "trinary",
        "resolution": resolution,
        "origin": origin,
        "negate": 0,
        "occupied_thresh": 0.65,
        "free_thresh": 0.196,  # Any higher, and the shade of unknown cells would load as free.
    }
    return str(yaml.safe_dump(settings, sort_keys=False, default_flow_style=None, allow_unicode=True))


def read(path: PathLike, resolution: float | None = None) -> tuple[CellMap, list[str]]:
    """The map on cells that line up with the world's axes, and what was assumed in reading it."""
    text, image = read_text(path), image_of(path)
    with parsing(path, "ROS map"):
        settings = _settings(text)
        origin = settings["origin"]
        if not isinstance(origin, list) or len(origin) != 3:
            raise InputError("origin must be [x, y, yaw]")
        x, y, yaw = (number("origin", value) for value in origin)
        pixel = cell_size(number("resolution", settings["resolution"]))
        states, notes = _states(image, settings)
        return resample(states[::-1], (x, y, yaw), pixel, resolution), notes


def image_of(path: PathLike) -> Path:
    text = read_text(path)
    with parsing(path, "ROS map"):
        return Path(path).parent / str(_settings(text)["image"])


def _settings(text: str) -> dict[str, Any]:
    if len(text) > MAX_YAML_BYTES:
        raise InputError("too long to be a ROS map's YAML file")
    try:
        if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)):
            raise InputError("a ROS map's YAML file has no aliases")
        settings = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise InputError(f"not valid YAML: {' '.join(str(error).split())}") from None
    for key in ("image", "resolution", "origin"):
        if not isinstance(settings, dict) or key not in settings:
            raise InputError(f"not a ROS map: it has no {key!r}")
    return settings


def _states(image: Path, settings: dict[str, Any]) -> tuple[np.ndarray, list[str]]:
    mode = one_of("mode", settings.get("mode", "trinary"), ("trinary", "scale", "raw"))
    occupied, free = (
        between(key, number(key, settings.get(key, default)), 0, 1)
        for key, default in (("occupied_thresh", 0.65), ("free_thresh", 0.196))
    )
    shade, opacity = _pixels(image)
    if mode == "raw":
        occupancy = np.where(shade.round() <= 100, shade.round() / 100, np.nan)
    else:
        occupancy = shade / 255 if number("negate", settings.get("negate", 0)) else 1 - shade / 255
    states = np.full(shade.shape, UNKNOWN, np.uint8)
    states[occupancy <= free] = FREE
    states[occupancy >= occupied] = WALL
    if opacity is not None:
        states[opacity < 255] = UNKNOWN
    # nav2's saver long wrote its grey for unknown cells beside a free_thresh that takes that grey for floor.
    grey = (shade == SHADES[UNKNOWN]) & (states == FREE)
    if mode != "trinary" or not grey.any() or not (states[shade > SHADES[UNKNOWN]] == FREE).any():
        return states, []
    states[grey] = UNKNOWN
    return states, [
        f"Took {grey.sum():,} pixels of grey 205 as unknown, as a map saver means them, "
        f"although free_thresh {free:g} would make them floor."
    ]


def _pixels(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """Shades from 0 to 255, and opacities if the image has them."""
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path, formats=["PPM", "PNG", "BMP", "JPEG", "TIFF", "GIF"]) as image,
        ):
            if image.width * image.height > MAX_CELLS:
                raise InputError(f"its image has over {MAX_CELLS:,} pixels")
            if image.mode.startswith("I"):
                return np.asarray(image, np.float32) / 257, None
            if not image.has_transparency_data and image.mode == "L":
                return np.asarray(image, np.float32), None
            pixels = np.asarray(image.convert("RGBA").convert("LA"))
            return pixels[..., 0].astype(np.float32), pixels[..., 1]
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(
            f"cannot read its image {path}: {getattr(error, 'strerror', None) or error}"
        ) from None


def resample(
    states: np.ndarray, origin: tuple[float, float, float], pixel: float, resolution: float | None
) -> CellMap:
    """Lay pixels, whose first has its corner at `origin`, on the world's cells. No wall is lost."""
    resolution = pixel if resolution is None else cell_size(resolution)
    corner, turn = complex(*origin[:2]), complex(math.cos(origin[2]), math.sin(origin[2]))

    def cells_under(cols: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        points = corner + turn * pixel * (cols + 1j * rows)
        return cell_of(points.real, resolution), cell_of(points.imag, resolution)

    height, width = states.shape
    box = Box.around(*cells_under(np.array([0, width] * 2), np.repeat([0, height], 2))).grown(1).checked()
    laid = np.zeros(box.shape, np.uint8)
    centres = (np.arange(box.left, box.right) + 0.5) * resolution
    for row in range(box.bottom, box.top):
        points = (centres + 1j * (row + 0.5) * resolution - corner) / turn
        cols, rows = cell_of(points.real, pixel), cell_of(points.imag, pixel)
        inside = (cols >= 0) & (cols < width) & (rows >= 0) & (rows < height)
        laid[row - box.bottom, inside] = states[rows[inside], cols[inside]]
    if origin[2] or resolution > pixel:  # Then some pixels lie under no cell's centre.
        rows, cols = np.nonzero(states == WALL)
        cols, rows = cells_under(cols + 0.5, rows + 0.5)
        laid[rows - box.bottom, cols - box.left] = WALL
    return CellMap(laid, box, resolution)
