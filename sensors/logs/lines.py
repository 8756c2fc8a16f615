"""The lines of a text log, compressed or not, one at a time."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from battlebayes.support.errors import InputError

MAX_LINE = 1_000_000
OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    number = 0
    try:
        # Only comments and parameters hold anything but ASCII, so their encoding does not matter.
        with OPENERS.get(path.suffix.lower(), open)(
            path, "rt", encoding="utf-8-sig", errors="replace"
        ) as file:
            while line := file.readline(MAX_LINE):
                number += 1
                if len(line) == MAX_LINE:
                    raise InputError(
                        f"{path}, line {number}: longer than the limit of {MAX_LINE:,} characters"
                    )
                yield number, line
    except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
        where = f"{path}, after line {number}" if number else path
        raise InputError(f"{where}: {getattr(error, 'strerror', None) or error}") from None
