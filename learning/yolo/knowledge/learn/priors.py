"""What is expected of a grid game before it is seen.

The tables and shares here are frequencies among GVGAI's games, from benchmarks/knowledge_fit.py. The numbers
within `Priors` are judgements that weigh one suspect against another. A few observations outweigh them all.
"""

from typing import NamedTuple

import numpy as np

from learning.yolo.knowledge.learn.effects import HEALTH, NOTHING, OLD_AGE, Effect, Source, Stage
from learning.yolo.observation import Legend

SCENERY = 12
"""A static kind with more sprites than this on the field is scenery, such as wall or floor."""


class Traits(NamedTuple):
    """The shares of the kinds of one sort that do each thing."""

    harms: float
    vanishes: float
    """When the avatar steps on it."""
    pushable: float
    """Of those that the avatar cannot step on."""
    stops: float
    """A thing that is pushed into it."""


TRAITS = {
    "movable": Traits(0.053, 0.33, 0.78, 0.9),
    "mover": Traits(0.56, 0.098, 0.19, 0.098),
    "portal": Traits(0.0043, 0.33, 0.024, 0.63),
    "resource": Traits(0.0083, 0.68, 0.14, 0.23),
    "scenery": Traits(0.14, 0.044, 0.0031, 0.71),
    "shot": Traits(0.0079, 0.054, 0.14, 0.093),
    "static": Traits(0.024, 0.24, 0.086, 0.21),
    "unknown": Traits(0.018, 0.33, 0.29, 0.49),
}
LURKS = {"acts": 0.009, "idle": 0.27, "kills": 0.13, "scenery": 0.013}
"""By role, the share of effects that change at some amount of health or of a resource."""
ONE_AT_A_TIME = 0.6
"""The share of weapons that make no shot while another is about."""
ONLY_WOUNDS = 0.79
"""The share of harmful kinds that only cost health, where the avatar has any."""
HARMS_ALL = 0.64
"""The share of the kinds that harm one kind of avatar which harm another that the player steers."""
GUESS_STRENGTH = 2.1
"""The traits of a sort are worth as much as this many of its kinds in the game at hand."""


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
        self.sorts = [self._sort(kind) for kind in range(len(many))]
        """Each kind's category, told apart further by how it behaves."""
        self.traits = [TRAITS[sort] for sort in self.sorts]

    def _sort(self, kind: int) -> str:
        category = self._categories[kind]
        if kind in self._shots or category == "from_avatar":
            return "shot"
        if self._moves[kind] or category == "npc":
            return "mover"
        return "scenery" if self.scenery[kind] else category if category in TRAITS else "unknown"

    def blocks(self, kind: int) -> float:
        """That it blocks the avatar. Of two things in one cell, the static one is likelier the floor."""
        return 0.2 if self._categories[kind] == "static" else 0.5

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
        if stage == Stage.TIMER:  # Anything that recurs suggests a timer, but a real one mostly runs out.
            return 0.5 if result.dies else 0.05
        if stage == Stage.USE:
            return 0.4 if seen.fires and result.costs else 0.02
        if stage == Stage.STRIKE:
            return 0.4 if result.score else 0.02
        if result.dies:
            return (
                0.6 if self.sorts[kind] == "mover" else 0.03 if seen.removes or kind in self._shots else 0.15
            )
        if seen.dies and not seen.wins:
            return 0.4 if result.costs else 0.03
        return 0.6 if seen != NOTHING else 0.2 if self._moves[kind] else 0.08

    def role(self, stage: int, kind: int, effect: Effect) -> str:
        """What a kind seems to be there for."""
        if effect.dies or effect.amount(HEALTH) < 0:
            return "kills"
        if self.sorts[kind] in ("scenery", "shot"):
            return "scenery"
        return "idle" if effect == NOTHING and stage != Stage.BLOCK and not self._moves[kind] else "acts"

    def lurks(self, stage: int, kind: int, effect: Effect) -> float:
        """That an effect changes at some amount of health or of a resource."""
        if stage > Stage.BLOCK:
            return 0.3 if effect == NOTHING else 0.1
        return LURKS[self.role(stage, kind, effect)]
