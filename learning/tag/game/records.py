"""The records that kernels read by name. Each is a free view of the last axis of a plain array of floats.

A *scene* has a PLAYER for each player, and an announcement a CALL.
"""

from typing import Any, TypeAlias

import numpy as np

Record: TypeAlias = Any


def record(*names: str) -> np.dtype:
    return np.dtype([(name, float) for name in names], align=True)


CALL = record("x", "y", "state")
PLAYER = record("x", "y", "state", "dx", "dy")
"""With the last move, in steps."""
VECTOR = record("x", "y")
WALLS = record("left", "bottom", "right", "top")
X, Y, STATE, DX, DY = range(5)
"""Where the fields are in the plain arrays that users see."""


def named(array: np.ndarray, dtype: np.dtype) -> np.ndarray:
    return np.ascontiguousarray(array, dtype=float).view(dtype).reshape(np.shape(array)[:-1])


def plain(records: np.ndarray) -> np.ndarray:
    return records[..., None].view(float)


def width(dtype: np.dtype) -> int:
    return len(dtype.names or ())
