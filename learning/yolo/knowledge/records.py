"""The records that `watching` writes, unpacked."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from learning.yolo.knowledge import watching as w
from learning.yolo.observation import Held

Experience = tuple[bytes, Held, Held, float]
"""A record, what the avatar held before and after, and the change of score."""


class Vanishing(NamedTuple):
    kind: int
    lifetime: int
    """Its age in ticks if none of its type had grown older, else 0."""
    causes: dict[int, int]
    """The types that it may have touched, each with the bits of where it touched the avatar."""


class Record(NamedTuple):
    avatar: int
    becomes: int
    motion: int
    died: int
    used: int
    shots: int
    touches: list[tuple[int, int]]
    behind: list[tuple[int, int]]
    """A pushable type, and a type in its way."""
    landing: list[int]
    muzzle: list[int]
    vanished: list[Vanishing]


@lru_cache(maxsize=50_000)
def unpack(data: bytes) -> Record:
    values = np.frombuffer(data, dtype=np.int64).tolist()
    record = Record._make([*values[w.AVATAR : w.HEAD], [], [], [], [], []])
    groups = {}
    for entry in values[w.HEAD :]:
        role, group, kind, detail = (entry >> shift & 0xFFFF for shift in (48, 32, 16, 0))
        if role == w.TOUCH:
            record.touches.append((kind, detail))
        elif role == w.BEHIND:
            record.behind.append((group, kind))
        elif role == w.LANDING:
            record.landing.append(kind)
        elif role == w.MUZZLE:
            record.muzzle.append(kind)
        elif role == w.VANISHED:
            groups[group] = Vanishing(kind, detail, {})
            record.vanished.append(groups[group])
        elif group in groups:
            groups[group].causes[kind] = groups[group].causes.get(kind, 0) | detail
    return record


def types_in(record: Record) -> set[int]:
    pairs = [
        *record.behind,
        *((gone.kind, cause) for gone in record.vanished for cause in (gone.kind, *gone.causes)),
    ]
    singles = [record.avatar, record.becomes, *dict(record.touches), *record.landing, *record.muzzle]
    return {*singles, *(kind for pair in pairs for kind in pair)}
