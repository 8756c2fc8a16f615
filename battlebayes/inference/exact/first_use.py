"""Answering one question before the kernels have ever been compiled.

Nearly all the work of a position is in four inner loops, but two thirds of the time to compile goes to the
code around them. For a single position it is quicker to run that same code in the interpreter.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

from numba.extending import is_jitted

from battlebayes.inference.exact import branching
from battlebayes.inference.exact.counting import INNER_LOOPS
from battlebayes.support.compiled import kernel

MOST_CALLS = 150_000
"""Of interpreted functions, which is about two seconds. Past that, compiling was the better choice."""
_as_kernel = cache(kernel)
Solve = Callable[..., tuple[float, Any, int]]

solver: ContextVar[Solve] = ContextVar("solver", default=branching.solve)
"""The function that stands for `branching.solve`."""


class _TooLong(Exception):
    pass


@contextmanager
def compiling_little() -> Iterator[None]:
    """For a program that asks about one position and ends. It changes nothing once `solve` is compiled."""
    compiled: Any = branching.solve
    cached = any(Path(compiled.stats.cache_path or "").glob("branching.solve-*.nbi"))
    token = solver.set(compiled if cached else interpreted_solve(MOST_CALLS))
    try:
        yield
    finally:
        solver.reset(token)


def interpreted_solve(calls: int) -> Solve:
    """`branching.solve` in plain Python for that many calls of its functions, and then compiled."""

    def in_python(compiled: Any) -> Callable[..., Any]:
        source = compiled.py_func
        if compiled in INNER_LOOPS:
            return _as_kernel(source)
        called = {name: source.__globals__.get(name) for name in source.__code__.co_names}
        inner = {name: in_python(own) for name, own in called.items() if is_jitted(own)}
        function = FunctionType(source.__code__, source.__globals__ | inner)

        def counted(*arguments: Any) -> Any:
            nonlocal calls
            if (calls := calls - 1) < 0:
                raise _TooLong
            return function(*arguments)

        return counted

    interpreted = in_python(branching.solve)

    def solve(*arguments: Any) -> tuple[float, Any, int]:
        with suppress(_TooLong):
            return interpreted(*arguments)
        return branching.solve(*arguments)

    return solve
