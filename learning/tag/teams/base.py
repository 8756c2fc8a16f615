"""What a team is, and the simple ones."""

from __future__ import annotations

import numpy as np

from learning.tag.game.rules import Briefing
from learning.tag.game.simulation import View
from learning.tag.game.styles import Style


class Team:
    """Plays either side. Override `headings`."""

    learns = False
    """Whether the team carries anything from game to game."""
    styles: tuple[Style | None, Style | None] = None, None
    """For chasing and for running. A player whose heading is NaN steers by these."""

    def start(self, side: int, briefing: Briefing, rng: np.random.Generator) -> None:
        self.side, self.briefing, self.rng = side, briefing, rng

    def headings(self, view: View) -> np.ndarray:
        """A direction (x, y) for each of the side's players, frozen ones too."""
        raise NotImplementedError

    def finish(self, view: View) -> None:
        pass


class Steering(Team):
    """Every player follows the sum of its impulses. The game itself moves them, which is much faster."""

    def __init__(self, chasing: Style, running: Style) -> None:
        self.styles = chasing, running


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
