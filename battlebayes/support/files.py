"""Reading text and versioned JSON, and writing files whole or not at all."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from battlebayes.support.errors import InputError, located

PathLike = str | os.PathLike[str]
MAX_BYTES = 200_000_000


def read_text(path: PathLike) -> str:
    with _reading(path) as file:
        return file.read()


def read_lines(path: PathLike) -> Iterator[str]:
    with _reading(path) as file:
        yield from file


@contextmanager
def _reading(path: PathLike) -> Iterator[TextIO]:
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 10**6} MB")
        with Path(path).open(encoding="utf-8-sig") as file:
            yield file
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        readable = Path(path).read_bytes().decode(errors="replace").partition("\ufffd")[0]
        line = readable.count("\n") + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from None


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A draft that then replaces the file in one step, so that a full disk or a kill leaves the old one."""
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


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
