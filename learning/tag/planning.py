"""Searching for the team's next moves, by playing plans out against the opponent model's scenarios.

A player's plan is two straight legs, each a direction and a number of ticks, and then a habit: a chaser cuts
off a chosen runner, and a runner steers with a chosen keenness to rescue. The search changes one player's
plan at a time and keeps the change if the scenarios go better on average.
"""

import math
from typing import NamedTuple

import numpy as np

from battlebayes.support.compiled import helper, inlined, integer, kernel
from learning.tag.motion import DX, DY, STATE, X, Y, move, nearest, touch, unit
from learning.tag.rollouts import Scenarios, announce, imagine_moves
from learning.tag.rules import FREE, FROZEN, IT, Briefing
from learning.tag.styles import RESCUE

ANGLE, TICKS, NEXT_ANGLE, NEXT_TICKS, TARGET, KEENNESS = range(6)
PLAN_COLUMNS, DICE = 6, 4
KEENEST_RESCUE = 1.5


class Values(NamedTuple):
    """How a side judges a scenario. The unit is one runner staying free for one tick."""

    free: float
    """For each runner that is free at the end."""
    lead: float
    """More for each, at most this, the farther it is from the nearest chaser."""
    half_lead: float
    """The steps of lead that earn half of that."""
    frozen: float
    """For each frozen runner, at most this, the closer it is to a free one."""
    caught: float
    """Taken off, up to twice, if all are frozen before the end."""
    caution: float
    """Steps added to the reach."""


def first_plans(players: int) -> np.ndarray:
    plans = np.zeros((players, PLAN_COLUMNS))
    plans[:, TARGET], plans[:, KEENNESS] = -1, 0.5
    return plans


def age_plans(plans: np.ndarray) -> None:
    """By one tick."""
    for row in np.flatnonzero(plans[:, TICKS] == 0):
        plans[row, [ANGLE, TICKS, NEXT_TICKS]] = plans[row, NEXT_ANGLE], plans[row, NEXT_TICKS], 0
    plans[:, TICKS] = np.maximum(plans[:, TICKS] - 1, 0)


@inlined
def _cut_off(scene: np.ndarray, chaser: int, plan: np.ndarray) -> tuple[float, float]:
    """Aim ahead of the chosen runner, or of the nearest once that one is frozen."""
    runner = int(plan[TARGET])
    if scene[runner, STATE] != FREE:
        runner = max(nearest(scene, chaser, FREE)[0], 0)
    dx, dy = scene[runner, X] - scene[chaser, X], scene[runner, Y] - scene[chaser, Y]
    lead = plan[KEENNESS] * math.sqrt(dx * dx + dy * dy)
    return unit(dx + lead * scene[runner, DX], dy + lead * scene[runner, DY])


@helper
def _follow(scene: np.ndarray, plans: np.ndarray, side: int, ahead: int, headings: np.ndarray) -> None:
    """The side's headings by its plans. NaN leaves a player to steer."""
    for player in range(len(scene)):
        plan, x, y = plans[player], np.nan, np.nan
        if scene[player, STATE] == side:
            if ahead < plan[TICKS] + plan[NEXT_TICKS]:
                angle = plan[ANGLE] if ahead < plan[TICKS] else plan[NEXT_ANGLE]
                x, y = math.cos(angle), math.sin(angle)
            elif side == IT and plan[TARGET] >= 0:
                x, y = _cut_off(scene, player, plan)
        headings[player, 0], headings[player, 1] = x, y


@helper
def _prospects(scene: np.ndarray, rules: Briefing, values: Values) -> float:
    worth = 0.0
    for player in range(len(scene)):
        if scene[player, STATE] == FREE:
            steps = (math.sqrt(nearest(scene, player, IT)[1]) - rules.reach) / rules.step
            worth += values.free + values.lead * steps / (steps + values.half_lead)
        elif scene[player, STATE] == FROZEN:
            steps = math.sqrt(nearest(scene, player, FREE)[1]) / rules.step
            worth += values.frozen / (1 + steps / 20)
    return worth


@kernel
def _worth(
    plans: np.ndarray,
    side: int,
    scenarios: Scenarios,
    which: int,
    rules: Briefing,
    values: Values,
    first: np.ndarray,
) -> float:
    """Of one scenario, to `side`. `first` receives the headings for the first tick."""
    _, ticks, players = scenarios.swerves.shape
    scene, calls = scenarios.scenes[which].copy(), scenarios.calls[which].copy()
    headings, total, sign = np.empty((players, 2)), 0.0, 1 if side == FREE else -1
    if side == FREE:
        for player in range(rules.it, players):
            scenarios.styles[which, player, RESCUE] = KEENEST_RESCUE * plans[player, KEENNESS] ** 2
    for ahead in range(ticks):
        now = headings if ahead else first
        _follow(scene, plans, side, ahead, now)
        imagine_moves(scene, calls, now, scenarios, which, ahead)
        move(scene, now, scenarios.walls[which], rules.step, rules.reach, rules.solid)
        free = touch(scene, rules.reach + values.caution * rules.step)
        if not free:
            return sign * (total - values.caught * (2 - ahead / ticks))
        total += free
        announce(scene, calls, (scenarios.tick + ahead + 1) % rules.interval == 0)
    return sign * (total + _prospects(scene, rules, values))


@helper
def _vary(
    plan: np.ndarray, player: int, scene: np.ndarray, rules: Briefing, ticks: int, dice: np.ndarray
) -> None:
    kind, first, second, third = dice[0], dice[1], dice[2], dice[3]
    runner = rules.it + int(first * rules.free)
    if kind < 0.2:  # Bend the first leg.
        plan[ANGLE] += first - 0.5
        plan[TICKS] = max(plan[TICKS] + int(7 * second) - 3, 0)
    elif kind < 0.3:  # Another second leg.
        plan[NEXT_ANGLE], plan[NEXT_TICKS] = 2 * math.pi * first, int(second * ticks / 2)
    elif kind < 0.5 and (player < rules.it or scene[runner, STATE] != FROZEN):  # A habit from now on.
        plan[TICKS] = plan[NEXT_TICKS] = 0
        plan[TARGET], plan[KEENNESS] = runner if second < 0.85 else -1, third
    elif kind < 0.5:  # Straight to a frozen team-mate, now or after a detour.
        detour = int(ticks * max(second - 0.5, 0))
        plan[ANGLE], plan[TICKS] = 2 * math.pi * third, detour
        dx = scene[runner, X] - scene[player, X] - detour * rules.step * math.cos(plan[ANGLE])
        dy = scene[runner, Y] - scene[player, Y] - detour * rules.step * math.sin(plan[ANGLE])
        plan[NEXT_ANGLE] = math.atan2(dy, dx)
        plan[NEXT_TICKS] = int(max(math.sqrt(dx * dx + dy * dy) - rules.reach, 0) / rules.step) + 2
    elif kind < 0.6:  # Another habit after the legs.
        plan[TARGET], plan[KEENNESS] = runner, third
    else:  # A new first leg.
        plan[ANGLE], plan[TICKS], plan[NEXT_TICKS] = (
            2 * math.pi * first,
            2 + int(second * second * ticks * 0.8),
            0,
        )
        if third < 0.3:
            plan[TARGET] = rules.it + int(third / 0.3 * rules.free)


@kernel
def improve(
    plans: np.ndarray, side: int, scenarios: Scenarios, rules: Briefing, dice: np.ndarray, values: Values
) -> np.ndarray:
    """Try a change for each row of uniform `dice`, keep the best in `plans`, and return the headings.

    Most changes are bad, so one that is behind after two scenarios, or five, gets no more.
    """
    scene, count, player = scenarios.scenes[0], len(scenarios.scenes), scenarios.tick % len(plans)
    best, found, first = np.empty(count), np.empty(count), np.empty((len(plans), 2))
    for which in range(count):
        best[which] = _worth(plans, side, scenarios, which, rules, values, first)
    for trial in range(len(dice)):
        for _ in range(len(plans)):
            player = (player + 1) % len(plans)
            if scene[player, STATE] == side:
                break
        changed, gain = plans.copy(), 0.0
        _vary(changed[player], player, scene, rules, scenarios.swerves.shape[1], dice[trial])
        for done in range(count):
            which = (trial + done) % count
            found[which] = _worth(changed, side, scenarios, which, rules, values, first)
            gain += found[which] - best[which]
            if gain <= 0 and (done == 1 or done == 4):
                break
        if gain > 0:
            best, found = found, best
            for column in range(PLAN_COLUMNS):
                plans[player, column] = changed[player, column]
    _worth(plans, side, scenarios, integer(0), rules, values, first)
    return first
