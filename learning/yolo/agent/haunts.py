"""Where the avatar has been in this episode, so that it moves on when nothing comes of staying."""

import numpy as np

from learning.yolo.agent.guide import Guide
from learning.yolo.observation import Observation

PATIENCE = 60
"""The ticks without gain after which the agent tries somewhere else, for a third as long."""
BORING, FADING, REACH = 0.5, 0.998, 3
"""What a tick of lingering takes off the lures within some cells, and the share of that kept each tick."""
UNLURED, PER_VISIT = 1000.0, 3
"""The distance of a cell from which no lure is in reach, and what each visit adds to it."""


class Haunts:
    def __init__(self, first: Observation) -> None:
        self._visits, self._boredom = np.zeros((2, first.facts.height, first.facts.width))
        self._last, self.cell, self.idle = first, 0, 0
        """`idle` counts the ticks since the last gain."""

    def visit(self, seen: Observation, seeking: bool = True) -> None:
        """Only ticks spent `seeking` lures make a place stale, not those spent on a wait or a plan."""
        last, (height, width) = self._last, self._visits.shape
        gained = seen.score > last.score or seen.held[1] != last.held[1]
        self.idle = 0 if gained or seen.avatar_type != last.avatar_type else self.idle + seen.tick - last.tick
        x, y = (
            min(max(int(part + 0.5), 0), side - 1)
            for part, side in zip(seen.position, (width, height), strict=True)
        )
        self._last, self.cell = seen, y * width + x
        self._visits[y, x] += seeking
        self._boredom *= FADING
        # A lure that stays out of reach fades while the agent lingers beside it.
        if seeking and self.idle > PATIENCE // 4:
            self._boredom[max(y - REACH, 0) : y + REACH + 1, max(x - REACH, 0) : x + REACH + 1] += BORING

    @property
    def restless(self) -> bool:
        return self.idle % (PATIENCE + PATIENCE // 3) >= PATIENCE

    def survey(self, guide: Guide, terrain: np.ndarray) -> np.ndarray:
        """The map around the latest state. Where nothing lures, the least trodden cells do."""
        return guide.survey(
            self._last, terrain, UNLURED + PER_VISIT * self._visits.ravel(), self._boredom.ravel()
        )
