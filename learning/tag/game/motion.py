"""Steering, moving and touching: the one physics of the game, of the likelihood and of every forecast."""

import math

import numpy as np

from battlebayes.support.compiled import helper, inlined
from learning.tag.game.records import Record
from learning.tag.game.rules import ABSENT, FREE, FROZEN, IT, RADIUS, Briefing

TINY = 1e-12
THAWING, FREEZING = -1, -2
"""States that last only while `touch` works."""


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
    power = np.float32(-0.5 - 0.5 * exponent)  # Single precision is faster.
    return float(np.float32(squared + TINY) ** power)


@helper
def steer(me: Record, heard: np.ndarray, own_row: int, walls: Record, style: Record) -> tuple[float, float]:
    """The unit heading, before noise, of the player `me` who takes the others to be where it `heard`."""
    chasing, exponent = me.state == IT, style.exponent
    sum_x = sum_y = 0.0
    for row in range(len(heard)):
        other = heard[row]
        if row == own_row or other.state == ABSENT:
            continue
        dx, dy = other.x - me.x, other.y - me.y
        squared = dx * dx + dy * dy
        if other.state == me.state:
            weight = -style.spacing
        elif other.state != FROZEN:
            weight = style.pursuit if chasing else -style.flight
        elif chasing:
            beyond = (math.sqrt(squared) - style.shift) / style.scale
            weight = style.guard * beyond / math.sqrt(1 + beyond * beyond)
        else:
            weight = style.rescue
        weight *= _fading(squared, exponent)
        sum_x += weight * dx
        sum_y += weight * dy
    for dx, dy in ((me.x - walls.left, me.y - walls.bottom), (me.x - walls.right, me.y - walls.top)):
        if math.isfinite(dx):  # Recorded tracks may have no walls.
            sum_x += style.wall * dx * _fading(dx * dx, exponent)
            sum_y += style.wall * dy * _fading(dy * dy, exponent)
    sum_x, sum_y = unit(sum_x, sum_y)
    if style.inertia == 0:
        return sum_x, sum_y
    return unit(sum_x + style.inertia * (me.dx - sum_x), sum_y + style.inertia * (me.dy - sum_y))


@inlined
def within(x: float, y: float, walls: Record, margin: float) -> tuple[float, float]:
    x = min(max(x, walls.left + margin), walls.right - margin)
    return x, min(max(y, walls.bottom + margin), walls.top - margin)


@inlined
def squared_gap(other: Record, x: float, y: float) -> float:
    return (other.x - x) ** 2 + (other.y - y) ** 2


@inlined
def nearest(scene: np.ndarray, player: int, state: int) -> tuple[int, float]:
    """The closest other player in `state` and its squared distance, or -1 and infinity."""
    closest, least = -1, np.inf
    for other in range(len(scene)):
        if scene[other].state == state and other != player:
            squared = squared_gap(scene[other], scene[player].x, scene[player].y)
            if squared < least:
                closest, least = other, squared
    return closest, least


@inlined
def _obstacle(scene: np.ndarray, player: int, x: float, y: float, radius: float) -> int:
    for other in range(len(scene)):
        if other != player and squared_gap(scene[other], x, y) < 4 * radius * radius:
            return other
    return -1


@inlined
def step_of(rules: Briefing, state: float) -> float:
    return rules.step * (rules.it_speed if state == IT else rules.free_speed)


@helper
def move(scene: np.ndarray, headings: np.ndarray, walls: Record, rules: Briefing) -> None:
    """Take one step each. A player slides along a wall or a solid body, and stays if that too is barred."""
    radius = RADIUS * rules.reach
    for player in range(len(scene)):
        me, step = scene[player], step_of(rules, scene[player].state)
        dx, dy = step * headings[player].x, step * headings[player].y
        me.dx = me.dy = 0.0
        for _ in range(2 if me.state <= FREE else 0):
            x, y = within(me.x + dx, me.y + dy, walls, radius)
            other = _obstacle(scene, player, x, y, radius) if rules.solid else -1
            if other < 0:
                me.x, me.y, me.dx, me.dy = x, y, (x - me.x) / step, (y - me.y) / step
                break
            to_x, to_y = unit(scene[other].x - me.x, scene[other].y - me.y)
            inward = dx * to_x + dy * to_y
            dx, dy = dx - inward * to_x, dy - inward * to_y


@helper
def touch(scene: np.ndarray, reach: float, thaw_in_reach: bool) -> int:
    """Freeze, then thaw those who were frozen before. Return how many runners are free."""
    squared, free = reach * reach, 0
    for player in range(len(scene)):
        if scene[player].state == FREE and nearest(scene, player, IT)[1] <= squared:
            scene[player].state = FREEZING
    for player in range(len(scene)):
        if (
            scene[player].state == FROZEN
            and nearest(scene, player, FREE)[1] <= squared
            and (thaw_in_reach or squared < nearest(scene, player, IT)[1])
        ):
            scene[player].state = THAWING  # Not yet free, so that it thaws nobody in this tick.
    for player in range(len(scene)):
        if scene[player].state == THAWING:
            scene[player].state = FREE
        elif scene[player].state == FREEZING:
            scene[player].state = FROZEN
        free += scene[player].state == FREE
    return free
