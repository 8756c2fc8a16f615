"""How new a state is to a search: the times that its rarest feature has been met before.

This count-based novelty is a graded form of the width of iterated width search.

ambient     A kind that changes whatever the avatar does. Its places are no features.
scenery     The other sprites, and the numbers of ambient ones that are left of those at the start.
atom        The kind and cell of a sprite of the scenery that has moved or appeared since the start.
pose        The avatar's kind, place, facing and inventory. Its *spot* has only the cell, and no facing.
stage       The inventory, the feats so far, and the number of each kind in the scenery.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from battlebayes.support.compiled import helper, integer, monomorphic
from battlebayes.support.splitmix import mix
from learning.yolo.agent.terrain import cell_of
from learning.yolo.observation import Facts, Held, Observation, Row

SLOTS = 1 << 22
"""Features that share a slot are counted together, which only makes them look older."""
MOST = 60_000
EXACT = 12
"""Larger amounts of a resource are told apart only by their order of magnitude."""
YOUNG = 8
"""The ticks for which a new sprite of a fleeting kind is waited for."""
ROLE = np.dtype([("ambient", bool), ("fleeting", bool)])


class Sketch(NamedTuple):
    """The first three are hashes."""

    whole: int
    scenery: int
    census: int
    astir: bool
    """Whether part of the scenery has just moved, or will soon vanish."""
    cell: int
    """The avatar's."""


@helper
def _join(one: int, other: int) -> int:
    return integer(mix(np.uint64(one) * np.uint64(31) + mix(np.uint64(other))) >> np.uint64(1))


@helper
def _exact(sprite: Row) -> int:
    return integer(mix(np.uint64((sprite.kind + 1) * 2**44 + sprite.x * 2**22 + sprite.y)))


@helper
def _meet(table: np.ndarray, feature: int) -> int:
    count = integer(table[feature % SLOTS])
    table[feature % SLOTS] = min(count + 1, MOST)
    return count


@monomorphic
def _sketch(
    sprites: np.ndarray, facts: Facts, roles: np.ndarray, start: int
) -> tuple[int, int, int, bool, int]:
    whole, scenery, census = _join(_exact(sprites[0]), 3 * facts.facing_x + facts.facing_y), 0, 0
    elapsed, astir = facts.tick - start, False
    for row in range(1, len(sprites)):
        sprite, role = sprites[row], roles[sprites[row].kind]
        exact, kind = _exact(sprite), integer(mix(np.uint64(sprite.kind + 1)))
        whole += exact
        if not role.ambient:
            scenery, census = scenery + exact, census + kind
            astir |= sprite.wait == 0 or (role.fleeting and sprite.age < min(YOUNG, elapsed))
        elif sprite.age >= elapsed:
            scenery, census = scenery + kind, census + kind
    return whole, scenery, census, astir, cell_of(sprites[0].x, sprites[0].y, facts)


@monomorphic
def _count(
    sprites: np.ndarray, facts: Facts, roles: np.ndarray, keys: tuple[int, ...], table: np.ndarray
) -> tuple[int, int, int, int]:
    (start, scenery, census, inventory, feats), avatar = keys, sprites[0]
    spot = _join(_join(cell_of(avatar.x, avatar.y, facts), integer(avatar.kind)), inventory)
    halves = (2 * avatar.x // facts.cell_size << 20) + 2 * avatar.y // facts.cell_size
    pose = _join(_join(spot, halves), 3 * facts.facing_x + facts.facing_y)
    stage = _join(_join(census, inventory), feats)
    visits = _meet(table, _join(_join(scenery, feats), pose))
    if visits:
        return visits, MOST, _meet(table, _join(stage, pose)), MOST
    single, staged = _meet(table, spot), _meet(table, _join(stage, spot))
    paired = _meet(table, _join(pose, census))
    for row in range(1, len(sprites)):
        sprite = sprites[row]
        if sprite.wait < facts.tick - start and not roles[sprite.kind].ambient:
            atom = _join(cell_of(sprite.x, sprite.y, facts), integer(sprite.kind))
            single, staged = min(single, _meet(table, atom)), min(staged, _meet(table, _join(stage, atom)))
            paired = min(paired, _meet(table, _join(pose, atom)))
    return 0, single, staged, paired


class Novelty:
    def __init__(self, root: Observation, ambient: np.ndarray) -> None:
        self.roles = np.zeros(len(ambient), ROLE)
        self.roles["ambient"], self._start = ambient, root.tick
        self._table = np.zeros(SLOTS, dtype=np.uint16)
        self._inventories: dict[Held, int] = {}
        self._rounded: dict[tuple[tuple[str, int], ...], int] = {}

    def sketch(self, seen: Observation) -> Sketch:
        return Sketch._make(_sketch(seen.sprites, seen.facts, self.roles, self._start))

    def count(self, seen: Observation, sketch: Sketch, feats: int) -> tuple[int, int, int, int]:
        """Count the features of a state, and return how often they had been met.

        First come the visits of this pose to this scenery. Of a first visit, there follow the least counts of
        the spot or an atom; of those within the stage; and of the pose paired with an atom. Of a return, only
        the third means anything: the returns to the pose within the stage.
        """
        if (inventory := self._inventories.get(seen.held)) is None:
            rounded = tuple((name, min(amount, EXACT + amount.bit_length())) for name, amount in seen.held[1])
            inventory = self._inventories[seen.held] = self._rounded.setdefault(rounded, len(self._rounded))
        keys = self._start, sketch.scenery, sketch.census, inventory, feats
        return _count(seen.sprites, seen.facts, self.roles, keys, self._table)
