"""One player's observed moves, and how likely each is under each style."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from battlebayes.support.compiled import integer, kernel
from learning.tag.game.motion import squared_gap, steer, within
from learning.tag.game.records import CALL, PLAYER, VECTOR, WALLS, named
from learning.tag.game.styles import STYLE

STRAY = 0.005
"""The share of moves that follow no style, so that one odd move cannot rule out the truth."""


class Seen(NamedTuple):
    """Records, by move."""

    mover: np.ndarray
    """The player before the move."""
    end: np.ndarray
    heard: np.ndarray
    """By whistle and player: the calls of the others, from the whistle before the move on."""
    walls: np.ndarray

    @classmethod
    def of(cls, *arrays: np.ndarray) -> Seen:
        return cls(*map(named, arrays, (PLAYER, VECTOR, CALL, WALLS)))


class Conditions(NamedTuple):
    lag: float
    step: float
    blur: float = 0.0
    margin: float = 0.0
    """How close to a wall the player can come."""


@dataclass(frozen=True)
class Moves:
    seen: Seen
    conditions: Conditions

    def __len__(self) -> int:
        return len(self.seen.mover)

    def __getitem__(self, which: slice | np.ndarray) -> Moves:
        return Moves(Seen(*(np.ascontiguousarray(own[which]) for own in self.seen)), self.conditions)

    def __add__(self, later: Moves) -> Moves:
        return Moves(Seen(*map(np.concatenate, zip(self.seen, later.seen, strict=True))), self.conditions)

    def show(self, state: int) -> bool:
        """Whether the mover ever had another player in that state to react to."""
        return bool((self.seen.heard["state"] == state).any())

    def log_likelihood(self, styles: np.ndarray) -> np.ndarray:
        """By style and move: of the heading where single exact steps were seen, else of the end point."""
        if self.seen.heard.shape[1] == 2 and not self.conditions.blur:
            return _of_headings(named(styles, STYLE), self.seen, self.conditions.lag)
        return _of_end_points(named(styles, STYLE), self.seen, self.conditions)


@kernel
def _of_headings(styles: np.ndarray, seen: Seen, lag: float) -> np.ndarray:
    """A Gaussian round the style's heading, mixed over whether the mover heard the last whistle in time."""
    result = np.empty((len(styles), len(seen.mover)))
    for row in range(len(styles)):
        noise = styles[row].noise
        peak = (1 - STRAY) / (noise * math.sqrt(2 * math.pi) * math.erf(math.pi / (noise * math.sqrt(2))))
        for index in range(len(seen.mover)):
            me, density = seen.mover[index], STRAY / (2 * math.pi)
            dx, dy = seen.end[index].x - me.x, seen.end[index].y - me.y
            for whistle, chance in enumerate((lag, 1 - lag)):
                if chance:
                    x, y = steer(me, seen.heard[index, whistle], integer(-1), seen.walls[index], styles[row])
                    miss = math.atan2(x * dy - y * dx, x * dx + y * dy) / noise
                    density += chance * peak * math.exp(-0.5 * min(miss * miss, 100))
            result[row, index] = math.log(density)
    return result


@kernel
def _of_end_points(styles: np.ndarray, seen: Seen, conditions: Conditions) -> np.ndarray:
    """A Gaussian round the end of the noiseless path, as wide as the noise and the blur of both ends."""
    lag, step, blur, margin = conditions
    result, walker = np.empty((len(styles), len(seen.mover))), np.empty(1, PLAYER)
    ticks = seen.heard.shape[1] - 1
    anywhere = 1 / (math.pi * (ticks * step + 3 * blur) ** 2)
    for row in range(len(styles)):
        variance = 2 * blur**2 + ticks * (step * styles[row].noise) ** 2 / 2
        for index in range(len(seen.mover)):
            walls, density = seen.walls[index], STRAY * anywhere
            for late, chance in enumerate((1 - lag, lag)):
                walker[0] = seen.mover[index]
                me = walker[0]
                for tick in range(ticks):
                    me.dx, me.dy = steer(
                        me, seen.heard[index, tick + 1 - late], integer(-1), walls, styles[row]
                    )
                    me.x, me.y = within(me.x + step * me.dx, me.y + step * me.dy, walls, margin)
                miss = squared_gap(seen.end[index], me.x, me.y) / variance
                density += chance * (1 - STRAY) * math.exp(-0.5 * min(miss, 100)) / (2 * math.pi * variance)
            result[row, index] = math.log(density)
    return result
