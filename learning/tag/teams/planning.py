"""Searching for the team's next moves, by playing plans out against the opponent model's scenarios.

A player's plan is two straight legs, each a direction and a number of ticks, and then a habit: a chaser cuts
off a chosen runner, and a runner steers with a chosen keenness to rescue. The search changes one player's
plan at a time and keeps the change if the scenarios go better on average.
"""

import math
from typing import NamedTuple

import numpy as np

from battlebayes.support.compiled import helper, inlined, integer, kernel
from learning.tag.game.motion import move, nearest, step_of, touch, unit
from learning.tag.game.records import VECTOR, Record, record
from learning.tag.game.rules import FREE, FROZEN, IT, Briefing
from learning.tag.opponents.rollouts import Scenarios, announce, imagine_moves

PLAN = record("angle", "ticks", "next_angle", "next_ticks", "target", "keenness")
DICE = record("kind", "first", "second", "third")
"""The uniform numbers that choose one change to a plan."""
BEND, SECOND_LEG, NEW_HABIT, LATER_HABIT = 0.2, 0.3, 0.5, 0.6
"""Cumulative shares of the kinds of change. The rest are new first legs, which explore the most."""
KEENEST_RESCUE = 1.5
"""Beyond this weight, steering runners walk into the chasers."""
RESCUE_STEPS = 20
"""A frozen runner this far from help is worth half as much as one beside it."""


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
    plans = np.zeros(players, PLAN)
    plans["target"], plans["keenness"] = -1, 0.5
    return plans


def age_plans(plans: np.ndarray) -> None:
    """By one tick."""
    for plan in plans:
        if plan["ticks"] == 0:
            plan["angle"], plan["ticks"], plan["next_ticks"] = plan["next_angle"], plan["next_ticks"], 0
    plans["ticks"] = np.maximum(plans["ticks"] - 1, 0)


@inlined
def _cut_off(scene: np.ndarray, chaser: int, plan: Record) -> tuple[float, float]:
    """Aim ahead of the chosen runner, or of the nearest once that one is frozen."""
    runner = scene[int(plan.target)]
    if runner.state != FREE:
        runner = scene[max(nearest(scene, chaser, FREE)[0], 0)]
    dx, dy = runner.x - scene[chaser].x, runner.y - scene[chaser].y
    lead = plan.keenness * math.sqrt(dx * dx + dy * dy)
    return unit(dx + lead * runner.dx, dy + lead * runner.dy)


@helper
def _follow(scene: np.ndarray, plans: np.ndarray, side: int, ahead: int, headings: np.ndarray) -> None:
    """The side's headings by its plans. NaN leaves a player to steer."""
    for player in range(len(scene)):
        plan, x, y = plans[player], np.nan, np.nan
        if scene[player].state == side:
            if ahead < plan.ticks + plan.next_ticks:
                angle = plan.angle if ahead < plan.ticks else plan.next_angle
                x, y = math.cos(angle), math.sin(angle)
            elif side == IT and plan.target >= 0:
                x, y = _cut_off(scene, player, plan)
        headings[player].x, headings[player].y = x, y


@helper
def _prospects(scene: np.ndarray, rules: Briefing, values: Values) -> float:
    worth = 0.0
    for player in range(len(scene)):
        if scene[player].state == FREE:
            steps = (math.sqrt(nearest(scene, player, IT)[1]) - rules.reach) / rules.step
            worth += values.free + values.lead * steps / (steps + values.half_lead)
        elif scene[player].state == FROZEN:
            steps = math.sqrt(nearest(scene, player, FREE)[1]) / rules.step
            worth += values.frozen / (1 + steps / RESCUE_STEPS)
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
    headings, total, sign = np.empty(players, VECTOR), 0.0, 1 if side == FREE else -1
    if side == FREE:
        for player in range(rules.it, players):
            scenarios.styles[which, player].rescue = KEENEST_RESCUE * plans[player].keenness ** 2
    for ahead in range(ticks):
        now = headings if ahead else first
        _follow(scene, plans, side, ahead, now)
        imagine_moves(scene, calls, now, scenarios, which, ahead)
        move(scene, now, scenarios.walls[which], rules)
        free = touch(scene, rules.reach + values.caution * rules.step, rules.thaw_in_reach)
        if not free:
            return sign * (total - values.caught * (2 - ahead / ticks))
        total += free
        announce(scene, calls, (scenarios.tick + ahead + 1) % rules.interval == 0)
    return sign * (total + _prospects(scene, rules, values))


@helper
def _vary(plan: Record, player: int, scene: np.ndarray, rules: Briefing, ticks: int, dice: Record) -> None:
    runner, step = rules.it + int(dice.first * rules.free), step_of(rules, FREE)
    if dice.kind < BEND:
        plan.angle += dice.first - 0.5
        plan.ticks = max(plan.ticks + int(7 * dice.second) - 3, 0)
    elif dice.kind < SECOND_LEG:
        plan.next_angle, plan.next_ticks = 2 * math.pi * dice.first, int(dice.second * ticks / 2)
    elif dice.kind < NEW_HABIT and (player < rules.it or scene[runner].state != FROZEN):
        plan.ticks = plan.next_ticks = 0
        plan.target, plan.keenness = runner if dice.second < 0.85 else -1, dice.third
    elif dice.kind < NEW_HABIT:  # Straight to a frozen team-mate, now or after a detour.
        detour = int(ticks * max(dice.second - 0.5, 0))
        plan.angle, plan.ticks = 2 * math.pi * dice.third, detour
        dx = scene[runner].x - scene[player].x - detour * step * math.cos(plan.angle)
        dy = scene[runner].y - scene[player].y - detour * step * math.sin(plan.angle)
        plan.next_angle = math.atan2(dy, dx)
        plan.next_ticks = int(max(math.sqrt(dx * dx + dy * dy) - rules.reach, 0) / step) + 2
    elif dice.kind < LATER_HABIT:
        plan.target, plan.keenness = runner, dice.third
    else:
        plan.angle, plan.next_ticks = 2 * math.pi * dice.first, 0
        plan.ticks = 2 + int(dice.second * dice.second * ticks * 0.8)
        if dice.third < 0.3:
            plan.target = rules.it + int(dice.third / 0.3 * rules.free)


@kernel
def improve(
    plans: np.ndarray, side: int, scenarios: Scenarios, rules: Briefing, dice: np.ndarray, values: Values
) -> np.ndarray:
    """Try a change for each of the `dice`, keep the best in `plans`, and return the headings.

    Most changes are bad, so one that is behind after two scenarios, or five, gets no more.
    """
    scene, count, player = scenarios.scenes[0], len(scenarios.scenes), scenarios.tick % len(plans)
    best, found, first = np.empty(count), np.empty(count), np.empty(len(plans), VECTOR)
    for which in range(count):
        best[which] = _worth(plans, side, scenarios, which, rules, values, first)
    for trial in range(len(dice)):
        for _ in range(len(plans)):
            player = (player + 1) % len(plans)
            if scene[player].state == side:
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
            plans[player] = changed[player]
    _worth(plans, side, scenarios, integer(0), rules, values, first)
    return first
