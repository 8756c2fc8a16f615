"""What a team is, and the simple ones."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from battlebayes.support.errors import InputError
from learning.tag.game.rules import Briefing, View
from learning.tag.game.styles import Style


class Team:
    """Plays either side. Override `headings`.

    A team hears with the ears of its first player, and knows where its own players are.
    """

    learns = False
    """Whether the team carries anything from game to game."""
    styles: tuple[Style | None, Style | None] = None, None
    """For chasing and for running. A player whose heading is NaN steers by these."""

    def start(self, side: int, briefing: Briefing, rng: np.random.Generator) -> None:
        """Before each game. `side` is 0 for the chasers and 1 for the runners."""
        self.side, self.briefing, self.rng = side, briefing, rng

    def headings(self, view: View) -> np.ndarray:
        """A direction (x, y) for each of the side's players, frozen ones too."""
        raise NotImplementedError(f"{type(self).__name__} needs a method headings(self, view)")

    def finish(self, view: View) -> None:
        """After each game, with its last whistle."""


class Steering(Team):
    """Every player follows the sum of its impulses. The game itself moves them, which is much faster."""

    def __init__(self, chasing: Style, running: Style) -> None:
        self.styles = chasing, running

    def headings(self, view: View) -> np.ndarray:
        return np.full((len(view.own), 2), np.nan)


class Wanderers(Team):
    """Each player walks to a random spot, then to another, and heeds nobody."""

    def start(self, side: int, briefing: Briefing, rng: np.random.Generator) -> None:
        super().start(side, briefing, rng)
        self._spots = rng.uniform(0.1, 0.9, (len(briefing.members(side)), 2))

    def headings(self, view: View) -> np.ndarray:
        low, high = view.walls.reshape(2, 2)
        ways = low + self._spots * (high - low) - view.own[:, :2]
        arrived = np.hypot(*ways.T) < self.briefing.reach
        self._spots[arrived] = self.rng.uniform(0.1, 0.9, (arrived.sum(), 2))
        return ways


def checked_headings(team: Team, view: View) -> np.ndarray:
    given, wanted = team.headings(view), (len(view.own), 2)
    with suppress(TypeError, ValueError):
        if (headings := np.array(given, dtype=float)).shape == wanted and not np.isinf(headings).any():
            return headings
    raise InputError(
        f"{type(team).__name__} must give {wanted[0]} headings, each an x and a y, not {given!r:.80}"
    )
