"""LLVM's hint to load memory early, which numba does not offer. It saves a quarter of the sweep's time."""

from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba.core import cgutils, types
from numba.extending import intrinsic

from battlebayes.support.compiled import inlined, integer

FLOATS_PER_CACHE_LINE = 8
READ, KEEP_CLOSE, DATA = 0, 3, 1


@inlined
def prefetch_row(flat: np.ndarray, row: int, width: np.uint64) -> None:
    for entry in range(0, integer(width), FLOATS_PER_CACHE_LINE):
        _prefetch(flat, row * integer(width) + entry)


@intrinsic
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        builder.call(hint, [address, *map(cgutils.int32_t, (READ, KEEP_CLOSE, DATA))])

    return types.void(array, index), generate
