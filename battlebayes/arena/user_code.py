"""A game in a user's own Python file: loading it here and on workers, and naming the line of its errors."""

import ast
import inspect
import os
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from battlebayes.arena.bots.sources import source_files
from battlebayes.support.digests import digest
from battlebayes.support.errors import InputError

_SPEC = re.compile(r"\s*(.+\.py)\s*(?::\s*(\w*)\s*(\(.*\))?)?\s*", re.IGNORECASE | re.DOTALL)
IMPORTED: dict[str, Path] = {}
"""Each file by its module's name, which changes with its contents."""


def names_class(spec: object) -> bool:
    """Whether this is meant as `FILE.py:Class`, perhaps with arguments: `dice.py:LiarsDice(dice=2)`."""
    return isinstance(spec, str | Path) and bool(_SPEC.fullmatch(str(spec)))


def load_class(spec: str) -> type:
    file, name, _ = _parts(spec)
    module = import_file(file)
    if not isinstance(found := getattr(module, name, None), type):
        own = [key for key, value in vars(module).items() if _is_class_of(value, module)]
        missing = f"has no class {name}" if name else f"needs its class, as in {file}:{[*own, 'Class'][0]}"
        raise InputError(f"{file} {missing}; it defines: {', '.join(own) or 'nothing'}")
    return found


def load(spec: str) -> Any:
    """An object of the class, made with the arguments in `spec`."""
    found, arguments = load_class(spec), _parts(spec)[2]
    try:
        call = ast.parse(f"call{arguments}", mode="eval").body
        assert isinstance(call, ast.Call)
        values = [ast.literal_eval(own) for own in call.args]
        named = {str(own.arg): ast.literal_eval(own.value) for own in call.keywords}
    except (SyntaxError, ValueError, AssertionError):
        raise InputError(f"{spec}: write the arguments as in Class(dice=2, style='bold')") from None
    signature = inspect.signature(found)
    first = next(iter(signature.parameters.values()), None)
    if first and first.name == "rules" and first.default is first.empty and not (values or named):
        values = [{}]  # As for a game that is installed.
    try:
        signature.bind(*values, **named)
    except TypeError as error:
        raise InputError(f"{spec}: {error}; the class takes {signature}") from None
    with blamed():
        return found(*values, **named)


def fingerprint(spec: str) -> dict[str, Any]:
    """What keeps a resumed run from mixing two versions of a game, wherever its file has moved."""
    file, name, arguments = _parts(spec)
    path = file.resolve()
    modules = sorted(source_files([path.name], path.parent) - {path})
    return {
        "name": f"{file.name}:{name}{''.join(arguments.split()).removesuffix('()')}",
        "sha256": digest(path.read_bytes()),
        "modules": {os.path.relpath(own, path.parent): digest(own.read_bytes()) for own in modules},
    }


def import_file(file: Path) -> ModuleType:
    if not file.is_file():
        raise InputError(f"{file}: no such file")
    path, source = file.resolve(), file.read_bytes()
    name = f"battlebayes_game_{digest(bytes(path) + source)[:16]}"
    if name not in sys.modules:
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # Last, so that no file beside it hides a library.
        module = sys.modules[name] = ModuleType(name)
        module.__file__, IMPORTED[name] = str(path), path
        try:
            with blamed():
                exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def import_again(modules: dict[str, Path]) -> None:
    """On a worker, some of another process's `IMPORTED`."""
    for name, path in modules.items():
        if name not in sys.modules and not (path.is_file() and import_file(path).__name__ == name):
            raise InputError(
                f"{path}: missing or changed on a worker, which needs the same file at that path"
            )


@contextmanager
def blamed() -> Iterator[None]:
    """An error that passes through a user's file becomes an InputError with the last of its lines."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        cause = str(error)
        if isinstance(error, SyntaxError):
            places, cause = [*places, (str(error.filename), error.lineno)], error.msg
        if own := [place for place in places if Path(place[0]) in IMPORTED.values()]:
            file, line = own[-1]
            raise InputError(f"{file}, line {line}: {type(error).__name__}: {cause}") from error
        raise


def _parts(spec: str) -> tuple[Path, str, str]:
    if not (parts := _SPEC.fullmatch(str(spec))):
        raise InputError(f"{spec}: name a class as FILE.py:Class")
    return Path(parts[1]).expanduser(), parts[2] or "", parts[3] or "()"


def _is_class_of(value: object, module: ModuleType) -> bool:
    return isinstance(value, type) and value.__module__ == module.__name__
