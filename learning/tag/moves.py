"""One player's observed moves, and how likely each is under each style."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from battlebayes.support.compiled import integer, kernel
from learning.tag.motion import BOTTOM, DX, DY, LEFT, RIGHT, STATE, TOP, X, Y, steer, within
from learning.tag.styles import NOISE

STRAY = 0.005
"""The share of moves that follow no style, so that one odd move cannot rule out the truth."""


@dataclass(frozen=True)
class Moves:
    mover: np.ndarray
    """For each move, the player's row of the scene before it."""
    end: np.ndarray
    heard: np.ndarray
    """By move, whistle and player: the others' x, y and state, from the whistle before the move on."""
    walls: np.ndarray
    lag: float
    step: float
    blur: float = 0.0
    margin: float = 0.0
    """How close to a wall the player can come."""

    @property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        return self.mover, self.end, self.heard, self.walls

    def _holding(self, arrays: Iterable[np.ndarray]) -> Moves:
        mover, end, heard, walls = arrays
        return Moves(mover, end, heard, walls, self.lag, self.step, self.blur, self.margin)

    def __len__(self) -> int:
        return len(self.mover)

    def __getitem__(self, which: slice | np.ndarray) -> Moves:
        return self._holding(np.ascontiguousarray(array[which]) for array in self._arrays)

    def __add__(self, later: Moves) -> Moves:
        return self._holding(map(np.concatenate, zip(self._arrays, later._arrays, strict=True)))

    def show(self, state: int) -> bool:
        """Whether the mover ever had another player in that state to react to."""
        return bool((self.heard[..., STATE] == state).any())

    def log_likelihood(self, styles: np.ndarray) -> np.ndarray:
        """By style and move: of the heading where single exact steps were seen, else of the end point."""
        if self.heard.shape[1] == 2 and not self.blur:
            return _of_headings(styles, *self._arrays, self.lag)
        return _of_end_points(styles, *self._arrays, self.lag, self.step, self.blur, self.margin)


@kernel
def _of_headings(
    styles: np.ndarray, mover: np.ndarray, end: np.ndarray, heard: np.ndarray, walls: np.ndarray, lag: float
) -> np.ndarray:
    """A bell curve round the style's heading, mixed over whether the mover heard the last whistle in time."""
    result = np.empty((len(styles), len(mover)))
    for row in range(len(styles)):
        noise = styles[row, NOISE]
        peak = (1 - STRAY) / (noise * math.sqrt(2 * math.pi) * math.erf(math.pi / (noise * math.sqrt(2))))
        for index in range(len(mover)):
            dx, dy = end[index, X] - mover[index, X], end[index, Y] - mover[index, Y]
            density = STRAY / (2 * math.pi)
            for whistle, chance in enumerate((lag, 1 - lag)):
                if chance:
                    x, y = steer(mover[index], heard[index, whistle], integer(-1), walls[index], styles[row])
                    miss = math.atan2(x * dy - y * dx, x * dx + y * dy) / noise
                    density += chance * peak * math.exp(-0.5 * min(miss * miss, 100))
            result[row, index] = math.log(density)
    return result


@kernel
def _of_end_points(
    styles: np.ndarray,
    mover: np.ndarray,
    end: np.ndarray,
    heard: np.ndarray,
    walls: np.ndarray,
    lag: float,
    step: float,
    blur: float,
    margin: float,
) -> np.ndarray:
    """A bell curve round the end of the noiseless path, as wide as the noise and the blur of both ends."""
    result, me = np.empty((len(styles), len(mover))), np.empty(mover.shape[1])
    ticks = heard.shape[1] - 1
    anywhere = 1 / (math.pi * (ticks * step + 3 * blur) ** 2)
    for row in range(len(styles)):
        variance = 2 * blur**2 + ticks * (step * styles[row, NOISE]) ** 2 / 2
        for index in range(len(mover)):
            box, density = walls[index], STRAY * anywhere
            for late, chance in enumerate((1 - lag, lag)):
                for column in range(len(me)):
                    me[column] = mover[index, column]
                for tick in range(ticks):
                    me[DX], me[DY] = steer(me, heard[index, tick + 1 - late], integer(-1), box, styles[row])
                    me[X] = within(me[X] + step * me[DX], box[LEFT], box[RIGHT], margin)
                    me[Y] = within(me[Y] + step * me[DY], box[BOTTOM], box[TOP], margin)
                miss = ((end[index, X] - me[X]) ** 2 + (end[index, Y] - me[Y]) ** 2) / variance
                density += chance * (1 - STRAY) * math.exp(-0.5 * min(miss, 100)) / (2 * math.pi * variance)
            result[row, index] = math.log(density)
    return result
