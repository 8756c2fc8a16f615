"""Counts for kernels: the same Dirichlet formulas, on plain numbers.

A kernel compiles these into itself. Called from Python they are ordinary functions.
"""

import math

import numpy as np
from numba.extending import register_jitable


@register_jitable
def rate(count: float, total: float, base: float, strength: float) -> float:
    """`Counts.predict` for a state that came up `count` times in `total`, and has `base` at first.

    >>> rate(count=6, total=6, base=0.5, strength=2)
    0.875
    """
    return (count + strength * base) / (total + strength)


@register_jitable
def log_evidence(count: float, total: float, base: float, strength: float) -> float:
    """`Counts.log_evidence` for yes or no: `count` times yes in `total`, in one given order."""
    yes, no = _log_rising(strength * base, count), _log_rising(strength * (1 - base), total - count)
    return yes + no - _log_rising(strength, total)


@register_jitable
def log_evidence_of_states(observed: np.ndarray, base: np.ndarray, strength: float) -> float:
    """`Counts.log_evidence` for one variable with any number of states."""
    total = by_state = 0.0
    for state in range(len(observed)):
        total += observed[state]
        by_state += _log_rising(strength * base[state], observed[state])
    return by_state - _log_rising(strength, total)


@register_jitable
def _log_rising(start: float, terms: float) -> float:
    """The log of start (start + 1) (start + 2) ..., with that many terms."""
    if terms <= 0:
        return 0.0
    return math.lgamma(start + terms) - math.lgamma(start) if start > 0 else -math.inf
