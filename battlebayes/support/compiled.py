"""The decorator for numba kernels."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

integer = cast(Callable[[object], int], np.int64)
"""Wrap a constant argument in this, or numba compiles the callee once more for that very value."""

# Reordering sums lets loops vectorise. The other fast-math flags would break infinities.
_OPTIONS = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first call, and keep the result on disk if any folder is writable."""
    try:
        return cast(Function, njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:
        return cast(Function, njit(**_OPTIONS)(function))


def helper(function: Function) -> Function:
    """Compile a function that only kernels call and that allocates nothing.

    Without a Python wrapper it compiles faster, and without reference counts it runs faster.
    """
    return cast(Function, njit(no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A helper for the innermost loops, where passing arrays would cost more than the work."""
    return cast(Function, njit(no_cpython_wrapper=True, _nrt=False, forceinline=True, **_OPTIONS)(function))
