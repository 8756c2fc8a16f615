"""The learned model in place of the game, for an agent that has no simulator.

It is optimistic in the face of uncertainty, as R-max is (Brafman and Tennenholtz): whatever is worth a try
is taken to let the avatar through, and trying it is worth the information that it is expected to yield.
"""

from __future__ import annotations

from enum import IntEnum
from functools import cached_property

import numpy as np

from learning.yolo.agent.guide import CURIOUS, PER_BIT, RISKY, Guide, Outlook
from learning.yolo.agent.planner import Planner
from learning.yolo.agent.simulator import Working
from learning.yolo.knowledge.learn.effects import BLOCKS, HEALTH, NOTHING, REMOVES, Stage
from learning.yolo.knowledge.predict.model import Model
from learning.yolo.observation import WIN, Action, Held, Observation, action_code

FAIR_CHANCE = 0.15
FEW_TRIES = 3
"""So few may have been misread, or spoiled by a rule not known yet."""


class Daring(IntEnum):
    """Which experiments are worth real steps. Each includes those before it."""

    NEW = 0
    """Types never met that are likely safe, and those that may only have been jammed."""
    AGAIN = 1
    """Types that did nothing in few tries or with another inventory, and all that is likely safe."""
    DEADLY = 2


class Optimist(Guide):
    def __init__(self, model: Model, daring: Daring) -> None:
        super().__init__(model)
        self._daring = daring

    def _curiosity(self, avatar: int, kind: int, held: Held) -> float:
        model = self.model
        effect = model.step_onto(model.laws(avatar, held).contacts[kind])
        if effect.dies and not effect.wins:
            return super()._curiosity(avatar, kind, held) * (self._daring == Daring.DEADLY)
        again = self._daring >= Daring.AGAIN and effect in (NOTHING, BLOCKS) and not model.is_scenery(kind)
        if again and model.tries(avatar, kind) < FEW_TRIES:
            return 1.0
        if again or kind in model.jams or not model.has_met(avatar, kind):
            return super()._curiosity(avatar, kind, held)
        return 0.0

    def fires(self, avatar: int, held: Held) -> bool:
        """A shot that hits at once is never seen, and passes for a dud. So a fair chance is enough."""
        chances = self.model.chances(Stage.USE, avatar, -1, held)
        return sum(chance for effect, chance in chances.items() if effect.fires) > FAIR_CHANCE

    @cached_property
    def _fates(self) -> np.ndarray:
        """A box or a shot is worth sending into each type that it has not met."""
        model = self.model
        fates = model.fates.copy()
        for kind in {*model.pushable, *model.shots.values()}:
            untried = np.flatnonzero(model.unmet_by(kind) & ~(model.walls * (kind in model.pushable)))
            fates["novelty"][kind, untried], fates["stops"][kind, untried] = 1, 0
        return fates

    def _outlook(self, avatar: int, held: Held) -> Outlook:
        outlook, model = super()._outlook(avatar, held), self.model
        contacts, terrain = outlook.laws.contacts[:-1], outlook.terrain
        contacts["novelty"] = [
            self._curiosity(avatar, kind, held) * curious for kind, curious in enumerate(outlook.curious)
        ]
        contacts["matters"] |= outlook.curious
        if avatar in model.weapons and self.fires(avatar, held):
            untried = (self._fates["novelty"][model.shots[avatar], :-1] > 0) & ~model.mask(
                filter(model.is_scenery, range(model.edge))
            )
            terrain["prey"][untried | (model.unmet_by(model.shots[avatar]) & model.walls)] = PER_BIT
        if 2 * held[0] > model.maxima[HEALTH]:  # Health alone is no lure while there is plenty.
            healing = [
                dict(effect.gains).keys() == {HEALTH} and not effect.score for effect in outlook.effects
            ]
            terrain["lure"][healing & ~outlook.curious & ~model.mask(model.goals)] = 0
        if self._daring >= Daring.AGAIN:
            contacts["kills"] *= contacts["kills"] > 0.5
            # To clear a type away may win, even if it does not score.
            cleared = np.array([effect == REMOVES for effect in outlook.effects]) & ~model.mask(
                model.precious
            )
            terrain["lure"][cleared] = np.maximum(terrain["lure"][cleared], RISKY)
        return outlook._replace(laws=outlook.laws._replace(fates=self._fates))

    def imagine(self, state: Observation, action: int) -> tuple[Observation, float]:
        """The next state, and the bits to be learned on the way."""
        return self.model.foresee(state, action, self.outlook(state.avatar_type, state.held).laws)


class Imagined:
    """A state to plan with. An experiment ends it like a win, since nothing beyond one can be foreseen."""

    def __init__(self, guide: Optimist, observation: Observation) -> None:
        self._guide, self.observation = guide, observation

    def copy(self, seed: int | None = None) -> Imagined:
        return Imagined(self._guide, self.observation)

    def advance(self, action: Action) -> Observation:
        self.observation, bits = self._guide.imagine(self.observation, action_code(action))
        if bits > CURIOUS:
            self.observation.facts = self.observation.facts._replace(outcome=WIN)
        return self.observation


class Daydream(Planner):
    """The planner in an imagined world, which has no surprises to look for."""

    max_nodes, afterthought, doubts_its_rules = 1500, 0, False

    def _wait_out(self) -> Working[None]:
        yield from ()
