"""Sending a class that has no file, as in a notebook, to a bot's process."""

import io
import linecache
import marshal
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from inspect import ismodule
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from battlebayes.arena.bots.host import cached
from battlebayes.arena.bots.sources import is_installed
from battlebayes.support.errors import InputError

_CACHED: Any = type(cache(print))


class Pickled(NamedTuple):
    """A class with the functions and values that it uses, as they were when it was entered."""

    name: str
    contents: bytes
    """For `host`: the import path, the source for tracebacks, and the class's own pickle."""
    digest: str
    """Equal for the same code and values, even in another session, which the pickle is not."""
    files: tuple[str, ...]
    """Of the user's own modules that it imports."""


def pickle_class(bot: type) -> Pickled:
    import cloudpickle
    import joblib

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            """cloudpickle drops the file name that a traceback needs, and cannot send what is cached."""
            if isinstance(value, CodeType):
                return marshal.loads, (marshal.dumps(value),)
            if isinstance(value, _CACHED) and value.__module__ in (bot.__module__, "__main__"):
                return cached, (value.__wrapped__, value.cache_parameters())
            if isinstance(value, cached_property):
                return cached_property, (value.func,), {"attrname": value.attrname}
            return super().reducer_override(value)

    home = sys.modules.get(bot.__module__)
    # The process could import a file's class, but the file may have changed since, or lie off the path.
    by_value = bool(file := getattr(home, "__file__", "")) and not is_installed(file)
    try:
        if by_value:
            cloudpickle.register_pickle_by_value(home)
        Pickler(contents := io.BytesIO()).dump(bot)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"{bot.__name__} cannot be sent to a process of its own ({error}); make that in its __init__"
        ) from None
    finally:
        if by_value:
            cloudpickle.unregister_pickle_by_value(home)
    parts = list(_parts(bot, bot.__module__, {}))
    code = [part for part in parts if isinstance(part, CodeType)]
    modules = [part for part in parts if ismodule(part)]
    modules += [sys.modules[name] for own in code for name in own.co_names if name in sys.modules]
    files = {own for module in modules if (own := getattr(module, "__file__", None))}
    source = {own.co_filename: linecache.getlines(own.co_filename) for own in code}
    return Pickled(
        bot.__name__,
        pickle.dumps((sys.path, source, contents.getvalue())),
        joblib.hash([_plain(part) for part in parts], "sha1"),
        tuple(sorted(file for file in files if not is_installed(file) and "/battlebayes/" not in file)),
    )


def _parts(value: Any, home: str, seen: dict[int, object]) -> Iterator[Any]:
    """The code, modules and values that `value` is made of. `home` is the module that travels with it."""
    if isinstance(value, type | FunctionType) and value.__module__ not in (home, "__main__", None):
        yield from (sys.modules.get(value.__module__), value.__qualname__)
    elif (inside := _inside(value, home)) is None:
        yield value
    elif id(value) not in seen:
        seen[id(value)] = value
        for part in inside:
            yield from _parts(part, home, seen)
        if isinstance(value, CodeType):
            yield value


def _inside(value: Any, home: str) -> list[Any] | None:
    """None for a plain value."""
    if isinstance(value, type):
        members = {key: own for key, own in vars(value).items() if callable(own) or not key.startswith("__")}
        return [*value.__bases__, members]
    if isinstance(value, FunctionType):
        used = [value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__]
        closed = [cell.cell_contents for cell in value.__closure__ or ()]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, *closed, *used]
    if isinstance(value, CodeType):
        return list(value.co_consts)
    if isinstance(value, dict):
        return [part for item in value.items() for part in item]
    if isinstance(value, list | tuple) and value:
        return list(value)
    if isinstance(value, property):
        return [value.fget, value.fset]
    if isinstance(value, cached_property):
        return [value.func]
    if hasattr(value, "__wrapped__"):  # A static method, or one that is cached or compiled.
        return [value.__wrapped__]
    return [type(value), getattr(value, "__dict__", None)] if type(value).__module__ == home else None


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _plain(part: Any) -> str:
    import joblib

    if isinstance(part, CodeType):
        return repr((part.co_code, part.co_names))
    if ismodule(part):
        return part.__name__
    with suppress(pickle.PicklingError, TypeError):
        return str(joblib.hash(set(part) if isinstance(part, frozenset) else part))
    return type(part).__name__
