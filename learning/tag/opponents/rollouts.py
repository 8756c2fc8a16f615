"""Playing on from imagined scenes with imagined styles."""

import math
from typing import NamedTuple

import numpy as np

from battlebayes.support.compiled import helper, kernel
from learning.tag.game.motion import move, steer, touch, turned
from learning.tag.game.records import PLAYER, VECTOR
from learning.tag.game.rules import FREE, Briefing


class Scenarios(NamedTuple):
    """Ways in which play might go on, as records. The first axis of each array runs over them."""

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
        heading = headings[player]
        if math.isnan(heading.x) and scene[player].state <= FREE:
            style, heard = scenarios.styles[which, player], calls[1 - scenarios.late[which, ahead, player]]
            x, y = steer(scene[player], heard, player, scenarios.walls[which], style)
            swerve = style.noise * scenarios.swerves[which, ahead, player]
            heading.x, heading.y = turned(x, y, swerve) if swerve else (x, y)


@helper
def announce(scene: np.ndarray, calls: np.ndarray, due: bool) -> None:
    for player in range(len(scene)):
        me, call = scene[player], calls[1, player]
        calls[0, player] = call
        if due:
            call.x, call.y, call.state = me.x, me.y, me.state


@kernel
def foresee(scenarios: Scenarios, rules: Briefing, paces: np.ndarray, touching: bool) -> np.ndarray:
    """The scenes after each tick, by scenario. `paces` are speeds in steps, by scenario and player."""
    count, ticks, players = scenarios.swerves.shape
    paths, headings = np.empty((count, ticks, players), PLAYER), np.empty(players, VECTOR)
    for which in range(count):
        scene, calls = scenarios.scenes[which].copy(), scenarios.calls[which].copy()
        for ahead in range(ticks):
            for player in range(players):
                headings[player].x = np.nan
            imagine_moves(scene, calls, headings, scenarios, which, ahead)
            for player in range(players):
                headings[player].x *= paces[which, player]
                headings[player].y *= paces[which, player]
            move(scene, headings, scenarios.walls[which], rules)
            if touching:
                touch(scene, rules.reach, rules.thaw_in_reach)
            announce(scene, calls, (scenarios.tick + ahead + 1) % rules.interval == 0)
            for player in range(players):
                paths[which, ahead, player] = scene[player]
    return paths
