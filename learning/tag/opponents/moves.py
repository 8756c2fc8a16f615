"""One player's observed moves, and how likely each is under each style."""

from __future__ import annotations

import math
from collections import namedtuple
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import erf

from battlebayes.support.compiled import inlined, integer, kernel
from learning.tag.game.motion import squared_gap, steer, within
from learning.tag.game.records import CALL, PLAYER, VECTOR, WALLS, named
from learning.tag.game.rules import ABSENT, FREE, IT
from learning.tag.game.styles import PARAMETERS, STYLE

STRAY = 0.005
"""The share of moves that follow no style, so that one odd move cannot rule out the truth."""
single: Any = np.float32
_Styles = namedtuple("_Styles", PARAMETERS)  # type: ignore[misc]
"""A column for each parameter."""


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
            return _of_headings(self.misses(styles), named(styles, STYLE)["noise"], self.conditions.lag)
        return _of_end_points(named(styles, STYLE), self.seen, self.conditions)

    def misses(self, styles: np.ndarray) -> np.ndarray:
        """The angle from each style's heading to each move: by whistle (late, in time), move and style."""
        columns = _Styles(*np.ascontiguousarray(styles.T, dtype=single))
        return np.asarray(np.arctan2(*_headings(columns, self.seen, 10 * self.conditions.step)))


def _of_headings(misses: np.ndarray, noise: np.ndarray, lag: float) -> np.ndarray:
    """A Gaussian round the style's heading, mixed over whether the mover heard the last whistle in time."""
    late, timely = np.exp(-0.5 * np.minimum((misses / single(noise)) ** 2, 100))
    peak = (1 - STRAY) / (noise * math.sqrt(2 * math.pi) * erf(math.pi / math.sqrt(2) / noise))
    return np.log(STRAY / (2 * math.pi) + single(peak) * (lag * late + (1 - lag) * timely)).T.astype(float)


@inlined
def _fading(log_squared: float, exponent: float) -> float:
    """1 / distance ** (exponent + 1) to four digits, by a series and squaring, since those vectorise."""
    x = single(-0.5 / 64) * log_squared * (exponent + single(1))
    value = single(1) + x * (single(1) + x * (single(1 / 2) + x * (single(1 / 6) + x * single(1 / 24))))
    for _ in range(6):
        value *= value
    return value


@inlined
def _add_impulse(sums: np.ndarray, dx: float, dy: float, weights: np.ndarray, exponents: np.ndarray) -> None:
    x, y, log_squared = single(dx), single(dy), single(math.log(dx * dx + dy * dy + 1e-8))
    for row in range(len(weights)):
        strength = weights[row] * _fading(log_squared, exponents[row])
        sums[0, row] += strength * x
        sums[1, row] += strength * y


@kernel
def _headings(styles: Any, seen: Seen, length: float) -> np.ndarray:
    """`motion.steer` for many styles at once: across and along the move made, by whistle, move and style.

    Distances are in units of a typical `length`, near which the series is most accurate.
    """
    count = len(styles.noise)
    result = np.empty((2, 2, len(seen.mover), count), single)
    sums, guard = np.empty((2, count), single), np.empty(count, single)
    for whistle, index in np.ndindex(2, len(seen.mover)):
        me, walls = seen.mover[index], seen.walls[index]
        sums.fill(0)
        for other in seen.heard[index, whistle]:
            dx, dy = other.x - me.x, other.y - me.y
            if other.state == ABSENT:
                continue
            if other.state == me.state:
                weights, dx, dy = styles.spacing, -dx, -dy
            elif other.state == IT:
                weights, dx, dy = styles.flight, -dx, -dy
            elif other.state == FREE:
                weights = styles.pursuit
            elif me.state == FREE:
                weights = styles.rescue
            else:
                weights, distance = guard, single(math.sqrt(dx * dx + dy * dy))
                for row in range(count):
                    beyond = (distance - styles.shift[row]) / styles.scale[row]
                    guard[row] = styles.guard[row] * beyond / np.sqrt(single(1) + beyond * beyond)
            _add_impulse(sums, dx / length, dy / length, weights, styles.exponent)
        for dx, dy in ((me.x - walls.left, me.y - walls.bottom), (me.x - walls.right, me.y - walls.top)):
            if math.isfinite(dx):
                _add_impulse(sums, dx / length, 0.0, styles.wall, styles.exponent)
                _add_impulse(sums, 0.0, dy / length, styles.wall, styles.exponent)
        last_x, last_y = single(me.dx), single(me.dy)
        made_x, made_y = single(seen.end[index].x - me.x), single(seen.end[index].y - me.y)
        across, along = result[0, whistle, index], result[1, whistle, index]
        for row in range(count):
            x, y, inertia = sums[0, row], sums[1, row], styles.inertia[row]
            share = (single(1) - inertia) / np.sqrt(x * x + y * y + single(1e-36))
            x, y = share * x + inertia * last_x, share * y + inertia * last_y
            across[row], along[row] = x * made_y - y * made_x, x * made_x + y * made_y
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
