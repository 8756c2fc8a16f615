"""What a shot can act on."""

import numpy as np

from learning.yolo.knowledge.learn.rulebook import Rulebook
from learning.yolo.observation import STEPPED, Observation


class Weapon:
    def __init__(self, rulebook: Rulebook, fates: np.ndarray, avatar: int) -> None:
        self.shot = shot = rulebook.shots[avatar]
        dealt, suffered, gait = fates[:-1, shot], fates[shot, :-1], rulebook.gaits.get(shot)
        hit, points = dealt["vanishes"] > 0.5, dealt["points"] + suffered["points"]
        hit[shot], points[shot] = False, 0
        self.targets: dict[int, float] = {
            kind: points.item(kind) for kind in np.flatnonzero(hit | (points != 0)).tolist()
        }
        """With the points for a hit."""
        self.speed = gait.step / gait.period if gait else 0.0
        """In cells a tick."""
        self.reach = self.speed * rulebook.lifetimes.get(shot, np.inf) if self.speed else 0.0
        self.way = gait.way if gait else None
        """A shot that is not aimed flies the way that it has always flown."""
        self._spent_on, self._muzzle = suffered["vanishes"] > 0.5, rulebook.muzzle(avatar)
        self._spent_on[rulebook.avatars] = False
        self._pace = {kind: 1 / gait.period for kind, gait in rulebook.gaits.items() if not gait.random}

    def hits(self, state: Observation, facing: tuple[int, int], wanted: np.ndarray) -> list[int]:
        """The `wanted` kinds in the line of fire, nearest first, allowing for steady motion meanwhile."""
        size, (facing_x, facing_y), (ahead, x, y) = state.facts.cell_size, facing, self._muzzle
        x = (state.position[0] + x + ahead * facing_x) * size
        y = (state.position[1] + y + ahead * facing_y) * size
        (way_x, way_y), sprites, met = self.way or facing, state.sprites, []
        in_line = abs(sprites["y"] - y if way_x else sprites["x"] - x) < size
        near = (wanted | self._spent_on)[state.kinds] & (in_line | (sprites["last_move"] == STEPPED))
        for _, kind, at_x, at_y, step_x, step_y, *_, last_move in sprites.compress(near).tolist():
            dx, dy, ticks = at_x - x, at_y - y, 0.0
            if speed := self.speed * size:
                pace = self._pace.get(kind, 0) * (last_move == STEPPED)
                closing_x, closing_y = speed * way_x - pace * step_x, speed * way_y - pace * step_y
                ticks = max((dx * way_x + dy * way_y) / max(closing_x * way_x + closing_y * way_y, 1e-9), 0)
                dx, dy = dx - ticks * closing_x, dy - ticks * closing_y
            if abs(dx) < size and abs(dy) < size and ticks * self.speed <= self.reach:
                met.append((ticks, kind))
        end = min((ticks for ticks, kind in met if self._spent_on[kind]), default=np.inf)
        return [kind for ticks, kind in sorted(met) if ticks <= end and wanted[kind]]
