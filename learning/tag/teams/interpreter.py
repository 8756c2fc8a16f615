"""Freeze tag for a team that is a Python class. This runs in the team's own process."""

import json
import math
from typing import Any

import numpy as np

from battlebayes.arena.bots.host import Line, seed_globals
from learning.tag.game.rules import Briefing, View, side_named
from learning.tag.game.styles import PARAMETERS
from learning.tag.teams.base import Team, checked_headings

MOST_EXACT = 80
"""With more players than this, angles are rounded so that the answer fits on a line."""


class Interpreter:
    def __init__(self, team: Any, line: Line) -> None:
        if not hasattr(team, "headings"):
            raise SystemExit(f"{type(team).__name__} is no team for freeze tag: it has no method headings")
        self.team, self.line, self.rules = team, line, dict[str, Any]()

    def on_rule(self, rest: str) -> None:
        name, value = rest.split()
        self.rules[name] = json.loads(value)

    def on_start(self, rest: str) -> None:
        (name, seed), briefing = rest.split(), Briefing(**self.rules)
        side, self.heard = side_named(name), 0
        self.calls = np.empty((briefing.limit + 1, briefing.it + briefing.free, 3))
        seed_globals(int(seed))
        self._hook("start", side, briefing, np.random.default_rng(int(seed)))
        style = getattr(self.team, "styles", Team.styles)[side]
        self.line.write("ready", *(f"{name}={getattr(style, name)}" for name in PARAMETERS if style))

    def on_call(self, rest: str) -> None:
        self.calls[self.heard] = _numbers(rest).reshape(-1, 3)
        self.heard += 1

    def on_own(self, rest: str) -> None:
        self.own = _numbers(rest).reshape(-1, 5)

    def on_walls(self, rest: str) -> None:
        self.walls = _numbers(rest)

    def on_move(self, rest: str) -> None:
        headings = checked_headings(self.team, self._view(rest))
        digits = 17 if len(headings) <= MOST_EXACT else 5
        self.line.write("headings", *(_word(x, y, digits) for x, y in headings.tolist()))

    def on_finish(self, rest: str) -> None:
        self._hook("finish", self._view(rest))

    def on_end(self, rest: str) -> None:
        pass

    def _view(self, tick: str) -> View:
        calls = self.calls[: self.heard]
        calls.flags.writeable = False
        return View(int(tick), calls, self.own, self.walls)

    def _hook(self, name: str, *arguments: object) -> None:
        """A class need not derive from Team."""
        getattr(type(self.team), name, getattr(Team, name))(self.team, *arguments)


def _numbers(text: str) -> np.ndarray:
    return np.array(text.split(), dtype=float)


def _word(x: float, y: float, digits: int) -> str:
    if math.isnan(x + y):
        return "steer"
    return f"{math.atan2(y, x):.{digits}f}" if x or y else "stand"
