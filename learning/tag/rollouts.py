"""Playing on from imagined scenes with imagined styles."""

import math
from typing import NamedTuple

import numpy as np

from battlebayes.support.compiled import helper, kernel
from learning.tag.motion import COLUMNS, STATE, move, steer, touch, turned
from learning.tag.rules import FREE, Briefing
from learning.tag.styles import NOISE


class Scenarios(NamedTuple):
    """Ways in which play might go on. The first axis of each array runs over them."""

    scenes: np.ndarray
    calls: np.ndarray
    """The announcements as of the last whistle but one, and as of the last."""
    styles: np.ndarray
    swerves: np.ndarray
    """Standard normal heading noise, by tick and player."""
    late: np.ndarray
    walls: np.ndarray
    tick: int


@helper
def imagine_moves(
    scene: np.ndarray, calls: np.ndarray, headings: np.ndarray, scenarios: Scenarios, which: int, ahead: int
) -> None:
    """Fill in the headings that are NaN, as those players would steer."""
    for player in range(len(scene)):
        if math.isnan(headings[player, 0]) and scene[player, STATE] <= FREE:
            style, heard = scenarios.styles[which, player], calls[1 - scenarios.late[which, ahead, player]]
            x, y = steer(scene[player], heard, player, scenarios.walls[which], style)
            swerve = style[NOISE] * scenarios.swerves[which, ahead, player]
            headings[player, 0], headings[player, 1] = turned(x, y, swerve) if swerve else (x, y)


@helper
def announce(scene: np.ndarray, calls: np.ndarray, due: bool) -> None:
    for player in range(len(scene)):
        for column in range(STATE + 1):
            calls[0, player, column] = calls[1, player, column]
            if due:
                calls[1, player, column] = scene[player, column]


@kernel
def foresee(scenarios: Scenarios, rules: Briefing, paces: np.ndarray, touching: bool) -> np.ndarray:
    """The scenes after each tick, by scenario. `paces` are speeds in steps, by scenario and player."""
    count, ticks, players = scenarios.swerves.shape
    paths, headings = np.empty((count, ticks, players, COLUMNS)), np.empty((players, 2))
    for which in range(count):
        scene, calls = scenarios.scenes[which].copy(), scenarios.calls[which].copy()
        for ahead in range(ticks):
            headings.fill(np.nan)
            imagine_moves(scene, calls, headings, scenarios, which, ahead)
            for player in range(players):
                for axis in range(2):
                    headings[player, axis] *= paces[which, player]
            move(scene, headings, scenarios.walls[which], rules.step, rules.reach, rules.solid)
            if touching:
                touch(scene, rules.reach)
            announce(scene, calls, (scenarios.tick + ahead + 1) % rules.interval == 0)
            for player in range(players):
                for column in range(COLUMNS):
                    paths[which, ahead, player, column] = scene[player, column]
    return paths
