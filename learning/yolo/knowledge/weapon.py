"""What the thing that USE makes can act on."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from learning.yolo.knowledge import tables as m
from learning.yolo.knowledge import tallies as t
from learning.yolo.observation import (
    BLOCK,
    DX,
    DY,
    GAIT,
    NIL,
    STEP_X,
    STEP_Y,
    STEPPED,
    TYPE,
    Observation,
    X,
    Y,
)

if TYPE_CHECKING:
    from learning.yolo.knowledge.model import Model


class Weapon:
    def __init__(self, model: Model, avatar: int, shot: int) -> None:
        self.shot = shot
        fates, kinds = model.fates[:-1, :-1], model.kinds
        self.spent_on = fates[shot, :, m.VANISHES] > 0.5
        hit = fates[:, shot, m.VANISHES] > 0.5
        points = fates[:, shot, m.POINTS] + fates[shot, :, m.POINTS]
        hit[shot], points[shot] = False, 0
        self.targets: dict[int, float] = {
            kind: points.item(kind) for kind in np.flatnonzero(hit | (points != 0)).tolist()
        }
        """With the points for a hit."""
        self._relevant = hit | self.spent_on | (points != 0)
        self._relevant[model.avatars] = False
        self._muzzle = (kinds[avatar, [t.SHOT_AHEAD, t.SHOT_X, t.SHOT_Y]] / t.UNIT).tolist()
        period = np.maximum(kinds[:-1, t.PERIOD], 1)
        self.speed = (
            float(kinds[shot, t.STEP] / kinds[shot, t.STEP_BLOCK] / period[shot])
            if model.moving[shot]
            else 0.0
        )
        """In cells a tick."""
        self.reach = self.speed * model.lifetimes.get(shot, np.inf) if self.speed else 0.0
        # A shot that is not aimed flies the way that it has always flown.
        unaimed = kinds[shot, t.TAKEN : t.TAKEN + NIL]
        self.way = (
            (int(STEP_X[unaimed.argmax()]), int(STEP_Y[unaimed.argmax()]))
            if 2 * unaimed.sum() > kinds[shot, t.TAKEN + 4]
            else None
        )
        steady = [kind in model.gaits and not model.gaits[kind].random for kind in range(model.edge)]
        self._pace = (steady / period).tolist()

    def hits(self, state: Observation) -> list[int]:
        """The types in the line of fire, nearest first, allowing for steady motion while the shot flies."""
        block, (facing_x, facing_y), (ahead, x, y) = state.facts.item(BLOCK), state.facing, self._muzzle
        x = state.sprites.item(0, X) + (x + ahead * facing_x) * block
        y = state.sprites.item(0, Y) + (y + ahead * facing_y) * block
        way_x, way_y = self.way or (facing_x, facing_y)
        speed, met = self.speed * block, []
        sprites = state.sprites[self._relevant[state.sprites[:, TYPE]]]
        in_line = abs(sprites[:, Y] - y if way_x else sprites[:, X] - x) < block
        for row in sprites[in_line | (sprites[:, GAIT] == STEPPED)].tolist():
            dx, dy, ticks = row[X] - x, row[Y] - y, 0.0
            if speed:
                pace = self._pace[row[TYPE]] * (row[GAIT] == STEPPED)
                closing_x, closing_y = speed * way_x - pace * row[DX], speed * way_y - pace * row[DY]
                ticks = max((dx * way_x + dy * way_y) / max(closing_x * way_x + closing_y * way_y, 1e-9), 0)
                dx, dy = dx - ticks * closing_x, dy - ticks * closing_y
            if abs(dx) < block and abs(dy) < block and ticks * self.speed <= self.reach:
                met.append((ticks, row[TYPE]))
        end = min((ticks for ticks, kind in met if self.spent_on[kind]), default=np.inf)
        return [kind for ticks, kind in sorted(met) if ticks <= end and kind in self.targets]
