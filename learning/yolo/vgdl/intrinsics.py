"""Two things that numba does slowly by itself: calling a function from a table, and copying a record."""

from collections.abc import Callable, Sequence
from typing import Any

from numba import typeof, types
from numba.core import cgutils
from numba.extending import intrinsic


def switch(functions: Sequence[Callable[..., Any]]) -> Any:
    """For kernels: `call(number, world, a, b, c)` calls the function at that place in a table.

    It is one jump. A tree of compiled `if`s would have every function optimised again at each of its levels.
    """

    def call(typing: Any, number: Any, world: Any, a: Any, b: Any, c: Any) -> Any:
        callees = [typeof(function) for function in functions]
        signatures = [typing.resolve_function_type(callee, (world, a, b, c), {}) for callee in callees]
        returned = types.unliteral(signatures[0].return_type)

        def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            result = cgutils.alloca_once(builder, context.get_value_type(returned))
            end = builder.append_basic_block()
            jump = builder.switch(arguments[0], end)
            for at, (callee, signature) in enumerate(zip(callees, signatures, strict=True)):
                jump.add_case(at, case := builder.append_basic_block())
                builder.position_at_end(case)
                builder.store(context.get_function(callee, signature)(builder, arguments[1:]), result)
                builder.branch(end)
            builder.position_at_end(end)
            return builder.load(result)

        return returned(number, world, a, b, c), generate

    return intrinsic(call)


def _copy_record(typing: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, records: Any) -> Any:
        cgutils.raw_memcpy(builder, *records, context.get_constant(types.intp, source.size), 1)
        return context.get_dummy_value()

    return (types.none(target, source), generate) if target == source else None


copy_record: Any = intrinsic(_copy_record)
"""For kernels: `copy_record(target, source)`. An assignment would go byte by byte."""
