"""What the tag benchmarks share: the steering teams that nobody has met."""

import numpy as np

from learning.tag import Style


def stranger(seed: int) -> Style:
    """Each weight and length is within a factor of three of the default's."""
    rng, usual = np.random.default_rng([7, seed]), Style()
    names = "rescue", "guard", "spacing", "wall", "shift", "scale"
    return Style(
        **{name: getattr(usual, name) * 3 ** rng.uniform(-1, 1) for name in names},
        exponent=rng.uniform(0.5, 2),
        inertia=rng.uniform(0, 0.6),
        noise=rng.uniform(0.05, 0.25),
    )
