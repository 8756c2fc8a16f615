"""The decorator for numba kernels."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit, typeof
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

integer = cast(Callable[[object], int], np.int64)
"""Wrap a constant argument in this, or numba compiles the callee once more for that very value."""

# Reordering sums lets loops vectorise. The other fast-math flags would break infinities.
_OPTIONS = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy", "no_cfunc_wrapper": True}


class _ForgivingCache(FunctionCache):
    """The cache only saves time, so a file of it that is damaged or cannot be written must stop nothing."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            if (found := super().load_overload(signature, context)) is not None:
                return found
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                self.flush()
        logging.getLogger("battlebayes.compiling").info("Compiling, which happens only on first use")
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def kernel(function: Function) -> Function:
    """Compile on first call, and keep the result on disk if any folder is writable."""
    dispatcher = njit(**_OPTIONS)(function)
    with suppress(RuntimeError):
        dispatcher._cache = _ForgivingCache(function)
    return cast(Function, dispatcher)


def monomorphic(function: Function) -> Function:
    """A kernel that Python calls very often, and always with the types of the first call.

    It skips numba's dispatch, which takes a microsecond for each named tuple among the arguments.
    """
    dispatcher: Any = kernel(function)
    compiled = None

    @wraps(function)
    def call(*arguments: object) -> object:
        nonlocal compiled
        compiled = compiled or dispatcher.compile(tuple(map(typeof, arguments)))
        return compiled(*arguments)

    return cast(Function, call)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call and that allocates nothing.

    Without a Python wrapper it compiles faster, and without reference counts it runs faster.
    """
    return cast(Function, njit(no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A helper for the innermost loops, where passing arrays would cost more than the work."""
    return cast(Function, njit(no_cpython_wrapper=True, _nrt=False, forceinline=True, **_OPTIONS)(function))
