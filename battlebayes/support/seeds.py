"""Seeds that nobody can guess, and streams of chance that follow from a seed and some names."""

import hashlib
import json
import secrets

from battlebayes.support.errors import whole_number

SEED_BITS = 128


def given_or_fresh(seed: int | None) -> int:
    """A fixed default would let a bot or a prior learn the very games that it will be graded on."""
    return secrets.randbits(SEED_BITS) if seed is None else whole_number("the seed", seed, 0)


def derived_seed(*parts: str | int | None) -> int:
    """A seed that follows from the parts, and does not give them away.

    >>> derived_seed(1, "anna") == derived_seed(1, "anna") != derived_seed(1, "ben")
    True
    """
    return int.from_bytes(hashlib.blake2b(json.dumps(parts).encode(), digest_size=SEED_BITS // 8).digest())
