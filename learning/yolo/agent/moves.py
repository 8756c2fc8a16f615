"""The moves that the planner may make from a state, as far as the knowledge base can tell.

A *move* is a walk over cells where nothing happens, then one step or USE on a target.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Hashable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from learning.yolo.agent.guide import Guide
from learning.yolo.agent.terrain import PRUNED, cells_of, flood
from learning.yolo.knowledge.learn.effects import BLOCKS, NOTHING
from learning.yolo.knowledge.predict.next_state import digest
from learning.yolo.observation import SPRITE, STEP_X, STEP_Y, USE, Observation

FEW = 6
CROWDED = 500
"""This many sprites that were made during play."""
_EVERY_TYPE = np.zeros(0, dtype=bool)


def scenery(state: Observation) -> int:
    """A hash of all but the avatar."""
    return digest(state.sprites[1:], _EVERY_TYPE)


def pixels(state: Observation) -> tuple[int, int]:
    """The avatar's place."""
    return state.sprites.item(0)[2:4]


def unstacked(state: Observation) -> Observation:
    """In a crowded state, only one of the sprites that are alike and in one place.

    Some games pile up thousands of copies, and foreseeing a pile takes time by the square of its height.
    """
    if len(state.sprites) < CROWDED or np.count_nonzero(state.sprites["age"] < state.tick) < CROWDED:
        return state
    kind, x, y = (state.sprites[field].astype(np.int64) for field in ("kind", "x", "y"))
    rows = np.sort(np.unique((kind << 44) + (x << 22) + y, return_index=True)[1])
    return Observation(state.sprites.take(rows), state.facts, state.held, state.score)


def fingerprint(state: Observation) -> Hashable:
    return (
        digest(state.sprites, _EVERY_TYPE),
        state.position,
        state.facing,
        state.held,
        state.score,
        state.alive,
    )


class Move(NamedTuple):
    cell: int
    way: int
    kind: int
    """The type of its target."""
    action: int


class Reach:
    """Where the avatar can walk with nothing happening."""

    def __init__(self, seen: Observation, guide: Guide) -> None:
        self.seen, self._model = seen, guide.model
        self._outlook = outlook = guide.outlook(seen.avatar_type, seen.held)
        self.ways = np.empty(seen.facts.width * seen.facts.height, dtype=np.int64)
        """The direction by which a shortest walk enters each cell."""
        untouched = outlook.curious & ~guide.model.touched
        stops = untouched | [effect != NOTHING for effect in outlook.effects]
        self._found = flood(seen.sprites, seen.facts, stops, outlook.gear, self.ways)
        self.region: int = self._found.item(0, 0)
        """The same wherever in reach the avatar stands."""

    def moves(self, played: Counter[tuple[int, bool]]) -> Iterator[Move]:
        """Every move with an effect, and a few on each type that may yet teach something, nearest first.

        `played` counts earlier moves by the type of target and whether they were USE.
        """
        outlook, listed, offered = self._outlook, set(), set()
        numbers = np.bincount(self.seen.kinds, minlength=len(outlook.effects)).tolist()
        for cell, way, kind in self._found[1:].tolist():
            effect = outlook.effects[kind]
            acts = effect not in (NOTHING, BLOCKS) and (effect.wins or not effect.dies)
            choices = [(way, acts, outlook.curious[kind])]
            if outlook.allowed[USE]:
                hits = outlook.terrain["breaks"][kind] or self._has_far_target(cell, way)
                choices.append((USE, hits, played[kind, True] < FEW))
            for action, known, doubtful in choices:
                if known or (doubtful and ((kind, action == USE) not in offered or numbers[kind] <= FEW)):
                    offered.add((kind, action == USE))
                    if (cell, way, action) not in listed:
                        listed.add((cell, way, action))
                        yield Move(cell, way, kind, action)

    @cached_property
    def _targets(self) -> list[tuple[int, int]]:
        """The lines and columns of all that a flying shot might act on."""
        model, seen = self._model, self.seen
        if not ((weapon := model.weapons.get(seen.avatar_type)) and weapon.speed):
            return []
        cells = cells_of(seen)[1:][~model.mask(filter(model.is_scenery, range(model.edge)))[seen.kinds[1:]]]
        return [divmod(cell, seen.facts.width) for cell in cells.tolist()]

    def _has_far_target(self, cell: int, way: int) -> bool:
        (line, column), dx, dy = divmod(cell, self.seen.facts.width), STEP_X.item(way), STEP_Y.item(way)
        return any(
            (x - column) * dx + (y - line) * dy == abs(x - column) + abs(y - line) > 0
            for y, x in self._targets
        )

    def all_moves(self) -> Iterator[Move]:
        """A step onto every sprite in reach and a USE on each, whatever is believed of them."""
        targets = {(cell, way): kind for cell, way, kind in self._found[1:].tolist()}
        for (cell, way), kind in targets.items():
            yield Move(cell, way, kind, way)
            if self._outlook.allowed[USE]:
                yield Move(cell, way, kind, USE)

    def is_gift(self, move: Move) -> bool:
        """Something to pick up that costs nothing. Trying all orders of these would swamp the search."""
        effect = self._outlook.effects[move.kind]
        changes = [change for change in (effect.score, *dict(effect.gains).values()) if change]
        plain = effect._replace(score=0, gains=()) == NOTHING._replace(removes=True)
        return (
            move.action != USE
            and plain
            and min(changes, default=0) > 0
            and move.kind not in self._model.goals
        )

    def is_futile(self, move: Move, reached: Container[Hashable]) -> bool:
        """Whether the knowledge base foresees a block, a death, or a state that has been `reached`."""
        seen, model = self.seen, self._model
        if move.action == USE or self._outlook.curious[move.kind]:
            return False
        sprites, facts = seen.sprites.view(np.int32).copy().view(SPRITE), seen.facts
        sprites["y"][0], sprites["x"][0] = (part * facts.cell_size for part in divmod(move.cell, facts.width))
        if any(seen.facing):
            facts = facts._replace(facing_x=STEP_X.item(move.way), facing_y=STEP_Y.item(move.way))
        there = Observation(sprites, facts, seen.held, seen.score)
        risk = model.risk(there, move.way, self._outlook.laws)
        if max(risk["blocked"], risk["death"]) > PRUNED:
            return True
        return risk["blocked"] < 1 - PRUNED and fingerprint(model.predict(there, move.way)) in reached
