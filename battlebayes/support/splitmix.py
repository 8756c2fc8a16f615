"""SplitMix64, the random generator for kernels. It inlines, where a call into numpy cannot.

A generator is an array whose first element is its 64-bit state. Seed that from the caller's generator.
"""

import numpy as np

from battlebayes.support.compiled import inlined

GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


@inlined
def mix(state: np.uint64) -> np.uint64:
    """Sixty-four random-looking bits that follow from the state."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    return (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)


@inlined
def uniform(generator: np.ndarray) -> float:
    """From 0 up to, but not including, 1."""
    generator[0] += GOLDEN_GAMMA
    return float(mix(generator[0]) >> np.uint64(11)) * 2.0**-53


@inlined
def below(generator: np.ndarray, limit: int) -> int:
    return int(uniform(generator) * limit)
