"""The full posterior on disk: a NumPy `.npz` archive of the tally and the sensor model."""

import json
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path

import numpy as np

from battlebayes.support.errors import InputError, whole_number
from battlebayes.support.files import parsing, replacing
from sensors.checks import cell_size
from sensors.mapping.cells import MAX_CELLS
from sensors.mapping.model import SensorModel
from sensors.mapping.tally import Tally
from sensors.mapping.tracing import CHANNELS

FORMAT, VERSION = "battlebayes map", 1
MAX_BYTES = 25 * MAX_CELLS


def write(path: Path, tally: Tally, resolution: float, sensor: SensorModel) -> None:
    header = {"format": FORMAT, "version": VERSION, "resolution": resolution, "scans": tally.scans}
    header["sensor"] = asdict(sensor)
    total, done = sum(len(cols) for cols, _, _ in tally.cells()), 0
    cells, evidence = np.empty((2, total), np.int32), np.empty((CHANNELS, total), np.float32)
    for cols, rows, found in tally.cells():
        part, done = slice(done, done + len(cols)), done + len(cols)
        cells[:, part], evidence[:, part] = (cols, rows), found.T
    with replacing(path) as draft, draft.open("wb") as file:  # Given a name, NumPy would add a suffix.
        np.savez_compressed(file, header=json.dumps(header, default=float), cells=cells, evidence=evidence)


def read(path: Path) -> tuple[Tally, float, SensorModel]:
    with parsing(path, "saved map"):
        try:
            with path.open("rb") as file:
                if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > MAX_BYTES:
                    raise InputError("larger than any map can be")
                file.seek(0)
                archive = np.load(file, allow_pickle=False)
                header = json.loads(str(archive["header"]))
                _check_version(header)
                cells, evidence = archive["cells"], archive["evidence"]
        except OSError as error:
            raise InputError(error.strerror or str(error)) from None
        except (EOFError, MemoryError, RuntimeError, zipfile.BadZipFile, zlib.error):
            raise InputError("not a saved map (.npz) or a ROS map (.yaml), or damaged") from None
        return (
            _tally(header, cells, evidence),
            cell_size(header["resolution"]),
            SensorModel(**header["sensor"]),
        )


def _check_version(header: dict) -> None:
    if header["format"] != FORMAT:
        raise InputError(f"not a {FORMAT}")
    if header["version"] != VERSION:
        raise InputError(
            f"map format {header['version']} is unknown to this release, which reads format {VERSION}; "
            "upgrade battlebayes"
        )


def _tally(header: dict, cells: np.ndarray, evidence: np.ndarray) -> Tally:
    tally = Tally()
    cols, rows = cells.astype(np.int64, casting="safe")
    if evidence.shape != (CHANNELS, len(cols)) or not (np.isfinite(evidence) & (evidence >= 0)).all():
        raise InputError("its counts are damaged")
    tally.add_cells(cols, rows, evidence.T)
    tally.scans = whole_number("scans", header["scans"], 0, 2**53)
    return tally
