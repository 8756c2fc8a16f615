"""The rules as the kernels read them."""

from typing import NamedTuple

import numpy as np

from learning.yolo.observation import NIL

TOUCHED, BUMPED, ACCOMPANIED = range(3)
"""The manners of meeting a kind: standing on it, in a blocked move, and on it together with its companion."""
_EACH = (ACCOMPANIED + 1, NIL + 1)

CONTACT = np.dtype([
    ("cycle", int),  # of its gait; 0 for a kind that stays put
    ("random", bool), ("heeds", bool),  # whether its steps are random, and depend on where the avatar is
    ("lifetime", int),
    ("pushable", bool), ("solid", bool),  # whether it may block from any side
    ("companion", int),  # a kind, `MOVING`, or -1
    ("stands_for", int),  # as a companion: itself, or the first of several that act alike
    ("blocks", np.float32, NIL + 1),  # the probability, by side
    ("kills", np.float32, _EACH), ("acts", np.float32, _EACH),  # probabilities, by manner and side
    # The likeliest effect, by manner and side: its number, and what the kernels must know of it.
    ("effect", np.int16, _EACH), ("dies", np.uint8, _EACH), ("removes", np.uint8, _EACH),
    ("carries", np.uint8, _EACH), ("exit", np.int16, _EACH),
    ("matters", bool),  # whether it can bear on the avatar at all
    # The probability that its brood kills, on every nth tick. For the edge, of any unseen cause.
    ("brood_kills", float), ("brood_period", int),
    ("novelty", float),  # the bits to be learned by meeting it
], align=True)  # fmt: skip
"""What a kind is to the avatar."""

FATE = np.dtype([
    ("vanishes", float), ("points", float), ("leaves", int),  # the probability, the score, a kind or -1
    ("stops", float),  # the probability that the first cannot be pushed into the second
    ("novelty", float),
])  # fmt: skip
"""What becomes of one kind when it meets another."""


class Laws(NamedTuple):
    """For one kind of avatar and what it holds."""

    kinds: np.ndarray
    pairs: np.ndarray
    """These two are the tallies."""
    rates: np.ndarray
    """Of taking a way: by kind, age within its cycle, context and bearing."""
    fates: np.ndarray
    contacts: np.ndarray
