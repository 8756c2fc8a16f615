"""What is expected of a grid game before it is seen.

These are judgements about how such games are designed, and a few observations outweigh any of them.
benchmarks/knowledge_truth.py checks the probabilities that come of them.
"""

import numpy as np

from learning.yolo.knowledge.learn.effects import HEALTH, NOTHING, OLD_AGE, Effect, Source, Stage
from learning.yolo.observation import Legend

STOPS_A_BOX = 0.6
"""Most things do."""
SCENERY = 12
"""A static kind with more sprites than this on the field is scenery, such as wall or floor."""


class Priors:
    def __init__(self, legend: Legend, kinds: np.ndarray, steps: int) -> None:
        self._categories = (*legend.categories, "static")
        self._moves = (kinds["moves"] > kinds["shoved"]).tolist()
        self._shots = set((kinds["shot"] - 1).tolist()) - {-1}
        many = [*(kinds["seen"][:-1] > SCENERY * steps).tolist(), True]
        self.scenery = [
            common and not moves and category in ("static", None)
            for common, moves, category in zip(many, self._moves, self._categories, strict=True)
        ]

    def blocks(self, kind: int) -> float:
        """That it blocks the avatar. Of two things in one cell, the static one is likelier the floor."""
        return 0.2 if self._categories[kind] == "static" else 0.5

    def pushable(self, kind: int) -> float:
        """That a kind which has blocked the avatar would give way, if there were room behind it."""
        if self.scenery[kind] or self._moves[kind]:
            return 0.01
        return 0.5 if self._categories[kind] in ("movable", None) else 0.1

    def removes(self, kind: int, cause: int) -> float:
        if cause == OLD_AGE:  # A mover that ends at some age has likelier reached something by then.
            return 0.02 if self._moves[kind] else 0.5
        if kind in self._shots and (cause == kind or self._categories[cause] == "avatar"):
            return 0.02
        if cause == len(self._moves) - 1 or cause in self._shots:
            return 0.5
        if self._categories[cause] == "avatar":
            return 0.7 if self._categories[kind] == "resource" else 0.4
        return 0.1 if cause == kind or self.scenery[cause] else 0.2

    def causes(self, source: Source, result: Effect) -> float:
        """That a source with the effect seen so far has a further result."""
        stage, _, kind, seen, *_ = source
        if stage == Stage.TIME:
            return 0.02
        if stage == Stage.TIMER:
            return 0.5
        if stage == Stage.USE:
            return 0.4 if seen.fires and result.costs else 0.02
        if stage == Stage.STRIKE:
            return 0.4 if result.score else 0.02
        if result.dies:
            lively = self._categories[kind] == "npc" or (self._moves[kind] and kind not in self._shots)
            return 0.6 if lively else 0.03 if seen.removes or kind in self._shots else 0.15
        if seen.dies and not seen.wins:
            return 0.4 if result.costs else 0.03
        return 0.6 if seen != NOTHING else 0.2 if self._moves[kind] else 0.08

    def lurks(self, stage: int, kind: int, effect: Effect) -> float:
        """That an effect changes at some amount of health or of a resource."""
        if spent := [name for name, change in effect.gains if change < 0]:
            return 0.15 if spent == [HEALTH] else 0.5  # What is spent runs out.
        if stage > Stage.BLOCK:
            return 0.3 if effect == NOTHING else 0.1
        if effect.dies:
            return 0.1 if self._moves[kind] else 0.2
        if self.scenery[kind] or kind in self._shots:
            return 0.02
        # A thing that does nothing is likely there for something.
        return 0.35 if effect == NOTHING and stage != Stage.BLOCK else 0.05
