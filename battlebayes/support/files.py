"""Reading text and versioned JSON, and writing files whole or not at all."""

import bz2
import gzip
import json
import lzma
import os
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from errno import EACCES
from pathlib import Path
from typing import Any

from battlebayes.support.errors import InputError, located

PathLike = str | os.PathLike[str]
MAX_BYTES = 200_000_000
MAX_LOG_LINE = 1_000_000
OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


class CutShort(InputError):
    """A compressed file that ends too soon. The lines before the cut have been read."""


def read_text(path: PathLike) -> str:
    return "".join(read_lines(path))


def read_lines(path: PathLike, *, log: bool = False) -> Iterator[str]:
    """The lines of UTF-8 text, unpacked if the name ends in .gz, .bz2 or .xz.

    A `log` is a machine's record that its reader streams: it may be of any size, and its remarks in any
    encoding, but no line may be long.
    """
    number, size, longest = 0, 0, MAX_LOG_LINE if log else MAX_BYTES + 1
    opener = OPENERS.get(Path(path).suffix.lower(), open)
    try:
        check_size(path, 0 if log else Path(path).stat().st_size)
        with opener(path, "rt", encoding="utf-8-sig", errors="replace" if log else "surrogateescape") as file:
            while line := file.readline(longest):
                number, size = number + 1, size + len(line)
                check_size(path, 0 if log else size)
                if len(line) == longest:
                    raise InputError(
                        f"{path}, line {number}: longer than the limit of {longest:,} characters"
                    )
                line.encode()  # Fails on the line whose bytes could not be decoded.
                yield line
    except UnicodeError:
        raise InputError(f"{path}, line {number}: not UTF-8 text; save the file as UTF-8") from None
    except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
        where = f"{path}, after line {number}" if number else path
        kind = CutShort if isinstance(error, EOFError) else InputError
        raise kind(f"{where}: {getattr(error, 'strerror', None) or error}") from None


def check_size(path: PathLike, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 10**6} MB")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A draft that then replaces the file in one step, so that a full disk or a kill leaves the old one.

    The draft has the file's ending and its permissions.
    """
    if Path(path).exists() and not Path(path).is_file():  # Such as /dev/stdout, which must stay what it is.
        with _naming(path):
            yield Path(path)
        return
    target = Path(path).resolve()
    draft = target.with_name(f".{target.stem[:40]}.{os.getpid()}{target.suffix}")
    with _naming(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            if target.exists():
                if not os.access(target, os.W_OK):
                    raise PermissionError(EACCES, os.strerror(EACCES))
                draft.touch(0o600)
                shutil.copymode(target, draft)
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def _naming(path: PathLike) -> Iterator[None]:
    """A failed write names no file, or the draft, of which the user has never heard."""
    try:
        yield
    except OSError as error:
        if error.filename is None or Path(error.filename).name.startswith("."):
            error.filename, error.filename2 = os.fspath(path), None
            error.strerror = error.strerror or " ".join(map(str, error.args))
        raise


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def write_document(path: PathLike, kind: str, version: int, body: dict[str, Any]) -> None:
    """Save JSON that says what it is, one top-level key a line."""
    document = {"format": f"battlebayes {kind}", "version": version, **body}
    lines = [f"  {json.dumps(key)}: {json.dumps(value, allow_nan=False)}" for key, value in document.items()]
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


@contextmanager
def parsing(where: object, what: str) -> Iterator[None]:
    """Report JSON of the wrong shape as damage at `where`."""
    with located(where):
        try:
            yield
        except InputError:
            raise
        except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
            raise InputError(f"not a valid {what} ({type(error).__name__}: {error})") from None


def read_document(path: PathLike, kind: str, version: int) -> dict[str, Any]:
    """`version` is the newest known. The caller brings an older document up to date."""
    text = read_text(path)
    with parsing(path, f"{kind} file"):
        document = json.loads(text)
        if document.get("format") != f"battlebayes {kind}":
            raise InputError(f"not a battlebayes {kind} file")
        if document["version"] not in range(1, version + 1):
            raise InputError(
                f"{kind} format {document['version']} is unknown to this release, which reads "
                f"up to format {version}; upgrade battlebayes"
            )
    return document
