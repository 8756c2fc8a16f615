"""From a game's announcements to the moves in them that show how a player steers."""

import math

import numpy as np

from learning.tag.game.records import STATE
from learning.tag.game.rules import ABSENT, FREE, IT, RADIUS, Briefing
from learning.tag.opponents.moves import Conditions, Moves, Seen

ROUNDING = 3e-4
"""In steps: more than the error of a position in a saved run."""
BLURS_A_MOVE = 4
"""Blurred announcements show a heading only in a move this many times as long as the blur."""


class Hearing:
    """What can be told from the announcements under some rules."""

    def __init__(self, rules: Briefing) -> None:
        self.rules = rules
        self.steps = np.repeat([rules.step_of(IT), rules.step_of(FREE)], [rules.it, rules.free])
        """By player."""
        intervals = math.ceil(BLURS_A_MOVE * rules.blur / self.steps.min() / rules.interval)
        self.span = rules.interval * max(intervals, 1)
        """The ticks in a move."""
        self.exact = self.span == 1 and not rules.blur
        """Whether every position is announced as it is."""

    def moves(self, calls: np.ndarray, walls: np.ndarray, player: int, starts: np.ndarray) -> Moves:
        """Those from the ticks `starts`, but for any that freezing, a corner or a body cut short."""
        rules, span, own, step = self.rules, self.span, calls[:, player], self.steps[player]
        before, start, end = own[np.maximum(starts - span, 0)], own[starts], own[starts + span]
        mover = np.hstack([start, (start - before)[:, :STATE] / (step * span)])
        heard = calls[np.maximum(starts[:, None] + np.arange(-1, span), 0)]
        usable = (heard[:, 1:, player, STATE] <= FREE).all(axis=1)
        margin = RADIUS * rules.reach
        if self.exact:
            moved = (end - start)[:, :STATE]
            if not rules.solid:
                moved = _as_intended(moved, end[:, :STATE] - walls.reshape(2, 1, 2), margin, step)
            end[:, :STATE] = start[:, :STATE] + moved
            usable &= np.hypot(*moved.T) > step * (1 - ROUNDING)
        else:
            usable &= end[:, STATE] <= FREE
        heard[:, :, player, STATE] = ABSENT
        seen = Seen.of(mover, end[:, :STATE], heard, np.tile(walls, (len(starts), 1)))
        return Moves(seen, Conditions(rules.lag, step, rules.blur, margin))[usable]


def _as_intended(moved: np.ndarray, from_walls: np.ndarray, margin: float, step: float) -> np.ndarray:
    """Moves as if no single wall had cut them short: the part along a wall gives the part into it."""
    low, high = np.abs(np.abs(from_walls) - margin) < ROUNDING * step
    into_wall = np.where(low, -1, 1) * np.sqrt(np.maximum(step**2 - moved[:, ::-1] ** 2, 0))
    return np.where((low | high) & ~(low | high)[:, ::-1], into_wall, moved)
