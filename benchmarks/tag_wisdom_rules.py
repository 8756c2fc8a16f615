"""Freeze tag: the received wisdom about speeds, thawing and solid bodies, put to the test.

Two chasers meet five runners on a 20x20 field, and every variant meets the same starts and luck.
"""

from dataclasses import replace
from itertools import groupby, product

import numpy as np
from common import scaled, show
from tag_teams import ratio

from battlebayes.belief.intervals import mean_interval
from learning.tag import Game, Rules, Style, Team, View, play
from learning.tag.game.records import DX, STATE
from learning.tag.game.rules import FREE, FROZEN

RULES, GAMES = Rules(it=2, limit=3000), 200
SPEEDS, GUARDS = [0.8, 0.9, 1, 1.1, 1.25, 1.5], [0.3, 0.5]
TEAMS = {
    "default": (Style(), Style()),
    "guard 1, rescue 3": (Style(guard=1), Style(rescue=3)),
    "guard 1 at 0.5, rescue 3": (Style(guard=1, shift=0.5), Style(rescue=3)),
}
STUCK_TICKS, STUCK_FREEZES = 10, 10
"""A runner is stuck if it is frozen that many times in a row, each within that many ticks of the last."""
NEAR, JAM_TICKS = 1.5, 10
"""A player is jammed if for that many ticks on end it makes under half a step, this near a frozen runner."""


class Camper(Team):
    """One chaser, who runs down the first runner and stays in touch with it."""

    def headings(self, view: View) -> np.ndarray:
        way = view.calls[-1, 1:2, :STATE] - view.own[:, :STATE]
        return way * (np.hypot(*way.T) > 0.9 * self.briefing.reach)


class Rescuer(Team):
    """The first runner steers, and the second keeps to its far side from the chaser."""

    def headings(self, view: View) -> np.ndarray:
        first, second = view.own[:, :STATE]
        away = first - view.calls[-1, 0, :STATE]
        return np.array(
            [(np.nan, np.nan), first + 0.8 * self.briefing.reach * away / np.hypot(*away) - second]
        )


def games(rules: Rules, *styles: Style) -> list[Game]:
    return [Game(rules, *styles, seed=seed).run() for seed in range(scaled(GAMES))]


def longest(flags: np.ndarray) -> int:
    return max((len(list(run)) for flag, run in groupby(flags.tolist()) if flag), default=0)


def guarding(speed: float) -> list[object]:
    rules = replace(RULES, it_speed=speed)
    none, *some = (
        np.array([own.seconds for own in games(rules, Style(guard=guard))]) for guard in (0, *GUARDS)
    )
    return [speed, mean_interval(none), *(ratio(own, none) for own in some)]


def refreezes(game: Game) -> int:
    freezes = np.diff(game.scenes[:, :, STATE], axis=0) == FROZEN - FREE
    return 1 + max(longest(np.diff(np.flatnonzero(own)) <= STUCK_TICKS) for own in freezes.T)


def thawing(team: str, allowed: bool) -> list[object]:
    rules = replace(RULES, thaw_in_reach=allowed)
    if team in TEAMS:
        played = games(rules, *TEAMS[team])
    else:
        rules = replace(rules, it=1, free=2, limit=600)
        played = [play(Camper(), Rescuer(), rules, seed=seed) for seed in range(scaled(GAMES // 4))]
    runs = np.array([refreezes(game) for game in played])
    seconds = mean_interval([game.seconds for game in played])
    return [team, str(allowed).lower(), f"{np.mean(runs >= STUCK_FREEZES):.1%}", runs.max(), seconds]


def jamming(team: str, solid: bool) -> list[object]:
    played, counts, jams = games(replace(RULES, solid=solid), *TEAMS[team]), np.zeros((2, 2)), []
    for game in played:
        before, slow = game.scenes[:-1], np.hypot(*game.scenes[1:, :, DX:].transpose(2, 0, 1)) < 0.5
        places, frozen = before[..., :STATE].copy().view(complex)[..., 0], before[..., STATE] == FROZEN
        near = ((np.abs(places[:, :, None] - places[:, None]) < NEAR) & frozen[:, None]).any(axis=2)
        np.add.at(counts, (near[~frozen].astype(int), slow[~frozen].astype(int)), 1)
        jams.append(max(map(longest, (near & slow & ~frozen).T)) >= JAM_TICKS)
    away, close = (f"{own[1] / own.sum():.1%}" for own in counts)
    seconds = mean_interval([game.seconds for game in played])
    return [team, str(solid).lower(), close, away, f"{np.mean(jams):.1%}", seconds]


if __name__ == "__main__":
    show(
        ["chasers' speed", "seconds without guarding", *(f"times that, guard {own}" for own in GUARDS)],
        map(guarding, SPEEDS),
    )
    show(
        ["teams", "thaw_in_reach", "games with a runner stuck", "most freezes in a row", "seconds"],
        (thawing(*own) for own in product([*TEAMS, "camper and rescuer"], (False, True))),
    )
    show(
        ["teams", "solid", "short steps near the frozen", "elsewhere", "games with a jam", "seconds"],
        (jamming(*own) for own in product(TEAMS, (False, True))),
    )
