"""The full posterior on disk: a NumPy `.npz` archive of the tally and the sensor model."""

import json
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from battlebayes.support.errors import InputError, whole_number
from battlebayes.support.files import parsing, replacing
from sensors.checks import cell_size
from sensors.mapping.cells import MAX_CELLS
from sensors.mapping.model import SensorModel
from sensors.mapping.rosmap import is_ros_map
from sensors.mapping.tally import Tally
from sensors.mapping.tracing import CHANNELS

FORMAT, VERSION = "battlebayes map", 2
MAX_BYTES = 25 * MAX_CELLS


def write(path: Path, tally: Tally, resolution: float, sensor: SensorModel, seed: int | None) -> None:
    header = {"format": FORMAT, "version": VERSION, "resolution": resolution, "scans": tally.scans}
    header |= {"sensor": asdict(sensor), "returned": tally.returned, "swallowed": tally.swallowed}
    header |= {"rebuilt": tally.rebuilt, "seed": seed}
    total, done = sum(len(cols) for cols, _, _ in tally.cells()), 0
    cells, evidence = np.empty((2, total), np.int32), np.empty((CHANNELS, total), np.float32)
    for cols, rows, found in tally.cells():
        part, done = slice(done, done + len(cols)), done + len(cols)
        cells[:, part], evidence[:, part] = (cols, rows), found.T
    with replacing(path) as draft, draft.open("wb") as file:  # Given a name, NumPy would add a suffix.
        np.savez_compressed(file, header=json.dumps(header, default=float), cells=cells, evidence=evidence)


def read(path: Path) -> tuple[Tally, float, SensorModel, int | None]:
    with _opened(path) as (header, archive):
        tally = _tally(header, archive["cells"], archive["evidence"])
        return tally, cell_size(header["resolution"]), SensorModel(**header["sensor"]), header.get("seed")


def is_saved_map(path: Path) -> bool:
    return path.suffix.lower() == ".npz" or is_ros_map(path)


def loses_counts(path: Path, resolution: float | None) -> bool:
    """Whether a map, loaded at this resolution, holds counts that were made up from three values."""
    if is_ros_map(path):
        return True
    with _opened(path) as (header, _):
        return _rebuilt(header) or not math.isclose(resolution or header["resolution"], header["resolution"])


def _rebuilt(header: dict) -> bool:
    return bool(header.get("rebuilt", not header["scans"]))


@contextmanager
def _opened(path: Path) -> Iterator[tuple[dict, Any]]:
    with parsing(path, "saved map"):
        try:
            with path.open("rb") as file:
                if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > MAX_BYTES:
                    raise InputError("larger than any map can be")
                file.seek(0)
                archive = np.load(file, allow_pickle=False)
                header = json.loads(str(archive["header"]))
                _check_version(header)
                yield header, archive
        except OSError as error:
            raise InputError(error.strerror or str(error)) from None
        except (EOFError, MemoryError, RuntimeError, zipfile.BadZipFile, zlib.error):
            raise InputError("not a saved map (.npz) or a ROS map (.yaml), or damaged") from None


def _check_version(header: dict) -> None:
    if header["format"] != FORMAT:
        raise InputError(f"not a {FORMAT}")
    if header["version"] not in range(1, VERSION + 1):
        raise InputError(
            f"map format {header['version']} is unknown to this release, which reads "
            f"up to format {VERSION}; upgrade battlebayes"
        )


def _tally(header: dict, cells: np.ndarray, evidence: np.ndarray) -> Tally:
    tally = Tally()
    cols, rows = cells.astype(np.int64, casting="safe")
    if evidence.shape != (CHANNELS, len(cols)) or not (np.isfinite(evidence) & (evidence >= 0)).all():
        raise InputError("its counts are damaged")
    tally.add_cells(cols, rows, evidence.T)
    tally.scans = whole_number("scans", header["scans"], 0, 2**53)
    tally.rebuilt = _rebuilt(header)
    # Format 1 lacks these, and always states its dropout.
    tally.returned, tally.swallowed = (
        whole_number(name, header.get(name, 0), 0, 2**53) for name in ("returned", "swallowed")
    )
    return tally
