"""Steering, moving and touching: the one physics of the game, of the likelihood and of every forecast.

A *scene* has a row for each player: position, state, and the last move in steps. *Walls* are the
coordinates left, bottom, right and top.
"""

import math

import numpy as np

from battlebayes.support.compiled import helper, inlined
from learning.tag.rules import ABSENT, FREE, FROZEN, IT, RADIUS
from learning.tag.styles import (
    EXPONENT,
    FLIGHT,
    GUARD,
    INERTIA,
    PURSUIT,
    RESCUE,
    SCALE,
    SHIFT,
    SPACING,
    WALL,
)

X, Y, STATE, DX, DY = range(5)
COLUMNS = 5
LEFT, BOTTOM, RIGHT, TOP = range(4)
TINY = 1e-12
THAWING = -1


@inlined
def unit(x: float, y: float) -> tuple[float, float]:
    inverse = 1 / math.sqrt(x * x + y * y + TINY * TINY)
    return x * inverse, y * inverse


@inlined
def turned(x: float, y: float, angle: float) -> tuple[float, float]:
    cos, sin = math.cos(angle), math.sin(angle)
    return x * cos - y * sin, x * sin + y * cos


@inlined
def _fading(squared: float, exponent: float) -> float:
    """Times an offset, this gives an impulse of strength 1 / distance ** exponent."""
    if exponent == 1:
        return 1 / (squared + TINY)
    return float(
        np.float32(squared + TINY) ** np.float32(-0.5 - 0.5 * exponent)
    )  # Single precision is faster.


@helper
def steer(
    me: np.ndarray, scene: np.ndarray, own_row: int, walls: np.ndarray, style: np.ndarray
) -> tuple[float, float]:
    """The unit heading, before noise, of the player `me` who takes the others to be at `scene`."""
    x, y, chasing, exponent = me[X], me[Y], me[STATE] == IT, style[EXPONENT]
    sum_x = sum_y = 0.0
    for other in range(len(scene)):
        state = scene[other, STATE]
        if other == own_row or state == ABSENT:
            continue
        dx, dy = scene[other, X] - x, scene[other, Y] - y
        squared = dx * dx + dy * dy
        if state == me[STATE]:
            weight = -style[SPACING]
        elif state != FROZEN:
            weight = style[PURSUIT] if chasing else -style[FLIGHT]
        elif chasing:
            beyond = (math.sqrt(squared) - style[SHIFT]) / style[SCALE]
            weight = style[GUARD] * beyond / math.sqrt(1 + beyond * beyond)
        else:
            weight = style[RESCUE]
        weight *= _fading(squared, exponent)
        sum_x += weight * dx
        sum_y += weight * dy
    for wall in (LEFT, RIGHT):
        dx, dy = x - walls[wall], y - walls[wall + 1]
        sum_x += style[WALL] * dx * _fading(dx * dx, exponent)
        sum_y += style[WALL] * dy * _fading(dy * dy, exponent)
    sum_x, sum_y = unit(sum_x, sum_y)
    inertia = style[INERTIA]
    if inertia == 0:
        return sum_x, sum_y
    return unit(sum_x + inertia * (me[DX] - sum_x), sum_y + inertia * (me[DY] - sum_y))


@inlined
def within(value: float, low: float, high: float, margin: float) -> float:
    return min(max(value, low + margin), high - margin)


@inlined
def _squared_gap(scene: np.ndarray, other: int, x: float, y: float) -> float:
    return (scene[other, X] - x) ** 2 + (scene[other, Y] - y) ** 2


@inlined
def nearest(scene: np.ndarray, player: int, state: int) -> tuple[int, float]:
    """The closest other player in `state` and its squared distance, or -1 and infinity."""
    closest, least = -1, np.inf
    for other in range(len(scene)):
        if scene[other, STATE] == state and other != player:
            squared = _squared_gap(scene, other, scene[player, X], scene[player, Y])
            if squared < least:
                closest, least = other, squared
    return closest, least


@inlined
def _obstacle(scene: np.ndarray, player: int, x: float, y: float, radius: float) -> int:
    for other in range(len(scene)):
        if other != player and _squared_gap(scene, other, x, y) < 4 * radius * radius:
            return other
    return -1


@helper
def move(
    scene: np.ndarray, headings: np.ndarray, walls: np.ndarray, step: float, reach: float, solid: bool
) -> None:
    """Take one step each. A player slides along a wall or a solid body, and stays if that too is barred."""
    radius = RADIUS * reach
    for player in range(len(scene)):
        x, y = scene[player, X], scene[player, Y]
        dx, dy = step * headings[player, 0], step * headings[player, 1]
        scene[player, DX] = scene[player, DY] = 0.0
        for _ in range(2 if scene[player, STATE] <= FREE else 0):
            new_x = within(x + dx, walls[LEFT], walls[RIGHT], radius)
            new_y = within(y + dy, walls[BOTTOM], walls[TOP], radius)
            other = _obstacle(scene, player, new_x, new_y, radius) if solid else -1
            if other < 0:
                scene[player, X], scene[player, DX] = new_x, (new_x - x) / step
                scene[player, Y], scene[player, DY] = new_y, (new_y - y) / step
                break
            to_x, to_y = unit(scene[other, X] - x, scene[other, Y] - y)
            inward = dx * to_x + dy * to_y
            dx, dy = dx - inward * to_x, dy - inward * to_y


@helper
def touch(scene: np.ndarray, reach: float) -> int:
    """Freeze, then thaw whoever is out of the chasers' reach. Return how many runners are free."""
    squared, free = reach * reach, 0
    for player in range(len(scene)):
        if scene[player, STATE] == FREE and nearest(scene, player, IT)[1] <= squared:
            scene[player, STATE] = FROZEN
    for player in range(len(scene)):
        if (
            scene[player, STATE] == FROZEN
            and nearest(scene, player, FREE)[1] <= squared < nearest(scene, player, IT)[1]
        ):
            scene[player, STATE] = THAWING  # Not yet free, so that it thaws nobody in this tick.
    for player in range(len(scene)):
        if scene[player, STATE] == THAWING:
            scene[player, STATE] = FREE
        free += scene[player, STATE] == FREE
    return free
