"""The files of a map, and which of them a command may replace."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from battlebayes.cli import output
from battlebayes.support.errors import InputError
from battlebayes.support.outputs import Output

if TYPE_CHECKING:
    from sensors.mapping.cells import CellMap
    from sensors.mapping.grid import OccupancyGrid


def map_outputs(out: Path | None, starts: Iterable[Path], resolution: float | None) -> list[Output]:
    """What `--out` writes, for a map that starts from these saved ones."""
    from sensors.mapping import rosmap, storage

    if out is None:
        return []
    if not storage.is_saved_map(out):
        raise InputError(f"{out}: --out takes NAME.yaml, or NAME.npz for the posterior alone")
    lossy = any(storage.loses_counts(path, resolution) for path in starts)
    kind = "a map rebuilt from an image, as this one is" if lossy else "a saved map"

    def is_no_better(path: Path) -> bool:
        return storage.loses_counts(path, None) or not lossy

    if not rosmap.is_ros_map(out):
        return [Output(out, kind, is_no_better)]
    own = out.is_file() and rosmap.is_ours(out)
    return [
        Output(out, "a map that battlebayes saved", lambda _: own),
        Output(out.with_suffix(".pgm"), f"the image of {out}", lambda _: own),
        Output(
            out.with_suffix(".npz"),
            kind if own else f"part of {out}",
            lambda path: own and is_no_better(path),
        ),
    ]


def with_companions(inputs: Iterable[Path]) -> list[Path]:
    """Input files, with the image and the posterior of each ROS map among them, and the parts of each bag."""
    from sensors.mapping import rosmap

    files = []
    for path in inputs:
        files += [path, *(path.iterdir() if path.is_dir() else [])]
        if rosmap.is_ros_map(path) and path.is_file():
            files += [rosmap.image_of(path), *filter(Path.exists, [path.with_suffix(".npz")])]
    return files


def save_map(grid: OccupancyGrid, cells: CellMap, outputs: list[Output]) -> None:
    from sensors.mapping import rosmap

    if files := [each.path for each in outputs if each.path]:
        with output.progress("Saving"):
            if rosmap.is_ros_map(files[0]):
                rosmap.write(files[0], cells)
            grid.save(files[-1])
        output.say(f"Wrote {', '.join(map(str, files))}")
