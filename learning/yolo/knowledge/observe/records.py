"""What happened in one step: what the avatar tried and touched, what vanished, and what was near that.

A record holds no positions, so most steps repeat an earlier one and cost only a count. Kernels write it as
whole numbers: a head, then sorted entries that pack a role, a group, a kind and a detail into 16 bits each.
That layout is part of the saved format.
"""

from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from battlebayes.support.compiled import helper, integer
from learning.yolo.observation import NIL, Row

HEAD, MAX_ENTRIES = 7, 249
DRAFT = np.dtype([
    *((name, np.int64) for name in ("length", "avatar", "becomes", "move", "death", "use", "shot_about")),
    ("entries", np.int64, MAX_ENTRIES),
])  # fmt: skip
Move = IntEnum("Move", "NONE MADE BLOCKED DISPLACED", start=0)
Death = IntEnum("Death", "NONE PLAIN WINNING", start=0)
Use = IntEnum("Use", "NONE DUD FIRED", start=0)
Role = IntEnum("Role", "TOUCH BEHIND LANDING MUZZLE VANISHED CAUSE REMAINS", start=0)
AT_TARGET, AT_ORIGIN, GAVE_WAY, CARRIED, PER_SIDE = (integer(1 << bit) for bit in range(5))
"""The bits of a touch's detail. Its side is counted from NIL."""


class Touch(NamedTuple):
    kind: int
    at_target: bool
    at_origin: bool
    gave_way: bool
    carried: bool
    side: int
    removed: bool = False


class Vanishing(NamedTuple):
    kind: int
    lifetime: int
    """Its age in ticks if none of its kind had grown older, else 0."""
    causes: dict[int, Touch]
    """The kinds that it may have met. For the avatar's, how the avatar touched it."""


class Record(NamedTuple):
    avatar: int
    becomes: int
    move: int
    death: int
    use: int
    shot_about: int
    touches: list[Touch]
    behind: list[tuple[int, int]]
    """A kind that the avatar pressed on, and a kind in the way of that."""
    landing: list[int]
    """The kinds at the avatar's place, if that is not where it aimed."""
    muzzle: list[int]
    remains: list[int]
    """The kinds that appeared in the avatar's place as it died."""
    vanished: list[Vanishing]

    @property
    def kinds(self) -> set[int]:
        causes = (kind for gone in self.vanished for kind in (gone.kind, *gone.causes))
        others = (
            *self.landing,
            *self.muzzle,
            *self.remains,
            *(kind for pair in self.behind for kind in pair),
        )
        return {self.avatar, self.becomes, *(touch.kind for touch in self.touches), *causes, *others}


@helper
def enter(draft: Row, role: Role, group: int, kind: int | np.int32, detail: int) -> None:
    entry = (role.value << 48) | (group << 32) | (integer(kind) << 16) | detail
    entries = draft.entries
    count = draft.length - HEAD
    at = 0
    while at < count and entries[at] < entry:
        at += 1
    if count < MAX_ENTRIES and (at == count or entries[at] != entry):
        for later in range(count, at, -1):
            entries[later] = entries[later - 1]
        entries[at] = entry
        draft.length += 1


def _touch(kind: int, detail: int) -> Touch:
    at_target, at_origin, gave_way, carried = (bool(detail >> bit & 1) for bit in range(4))
    return Touch(kind, at_target, at_origin, gave_way, carried, (detail // int(PER_SIDE) + NIL) % (NIL + 1))


@lru_cache(maxsize=50_000)
def unpack(data: bytes) -> Record:
    values = np.frombuffer(data, dtype=np.int64).tolist()
    record, groups = Record._make([*values[1:HEAD], [], [], [], [], [], []]), {}
    plain = {Role.LANDING: record.landing, Role.MUZZLE: record.muzzle, Role.REMAINS: record.remains}
    for entry in values[HEAD:]:
        role, group, kind, detail = (entry >> shift & 0xFFFF for shift in (48, 32, 16, 0))
        if role == Role.TOUCH:
            record.touches.append(_touch(kind, detail))
        elif role == Role.BEHIND:
            record.behind.append((group, kind))
        elif role in plain:
            plain[role].append(kind)
        elif role == Role.VANISHED:
            groups[group] = Vanishing(kind, detail, {})
            record.vanished.append(groups[group])
        elif group in groups:
            groups[group].causes[kind] = _touch(groups[group].kind, detail)
    return record
