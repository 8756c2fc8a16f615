"""What the knowledge base means for play: which types to seek, cross and avoid."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from learning.yolo.agent.terrain import CELL, FAR, GEAR, TERRAIN, survey
from learning.yolo.knowledge.learn.effects import BLOCKS, MOVING, Effect, Stage
from learning.yolo.knowledge.predict.model import Model
from learning.yolo.knowledge.predict.tables import ACCOMPANIED, BUMPED, TOUCHED, Laws
from learning.yolo.knowledge.predict.weapon import Weapon
from learning.yolo.observation import ACTIONS, NIL, STEP_X, STEP_Y, USE, Held, Observation, Row

# What a target is worth, in cells of walking.
WINNING, SCORING, PER_BIT, RISKY = 40.0, 22.0, 12.0, 3.0
CURIOUS = 0.5
"""The bits from which a type is worth a try."""
PER_RISK = 30.0
PUSHING, BREAKING, FORDING, DODGING = 3.0, 6.0, 1.0, 2.0
"""The extra costs of cells that are pushed or shot clear, crossed on a carrier, or held by enemies."""


class Outlook(NamedTuple):
    """For one avatar type and inventory. All arrays but `allowed` are by type."""

    laws: Laws
    """The model's, but hopeful about whatever is worth a try: in simulation, trying is free."""
    terrain: np.ndarray
    gear: Row
    allowed: np.ndarray
    """The prior weight of each action."""
    curious: np.ndarray
    effects: list[Effect]
    """Of stepping onto each type; `blocks` is set if the step is blocked."""


def _cost(effect: Effect, contact: Row, ground: Row) -> float:
    """Of entering the cell of a known type that is no enemy."""
    if effect.blocks:
        opens = not effect.dies and (effect.removes or ground["lure"])
        return 1 if opens else BREAKING if ground["breaks"] else FAR
    if contact["kills"][TOUCHED].min() > 0.5:
        return FORDING if contact["kills"][ACCOMPANIED].min() < 0.5 else FAR
    harm = effect.score < 0 or any(change < 0 for _, change in effect.gains)
    return PUSHING * (effect.pushes or harm) + PER_RISK * contact["brood_kills"]


def _gear(allowed: np.ndarray, weapon: Weapon | None) -> Row:
    gear = np.zeros(1, GEAR)[0]
    gear["walks"] = allowed[:NIL]
    if weapon:
        gear["shoots"] = [weapon.way in (None, way) for way in zip(STEP_X[:NIL], STEP_Y[:NIL], strict=True)]
        gear["shot_speed"], gear["shot_reach"] = weapon.speed, min(weapon.reach + 1, 15)
    return gear


class Guide:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.outlook = lru_cache(maxsize=1024)(self._outlook)
        self.thrifty = any(model.walls[kind] for weapon in model.weapons.values() for kind in weapon.targets)
        """Whether shots clear the way, so that ammunition is worth more than the points it brings."""

    def _curiosity(self, avatar: int, kind: int, held: Held) -> float:
        model = self.model
        if kind in model.avatars or kind in model.shots.values():
            return 0.0
        # A new inventory is no reason to try an enemy again.
        return (
            0.0 if model.moving[kind] and model.has_met(avatar, kind) else model.curiosity(avatar, kind, held)
        )

    def fires(self, avatar: int, held: Held) -> bool:
        return self.model.fires(avatar, held)

    def worth(self, kind: int, effect: Effect) -> float:
        """Of bringing about a known effect on a type."""
        if effect.wins:
            return WINNING
        if effect.dies or (effect.removes and kind in self.model.precious):
            return 0.0
        if effect.removes and kind in self.model.goals:
            return WINNING
        gains = any(change > 0 for _, change in effect.gains) and effect.score >= 0
        advances = effect.becomes >= 0 and effect.removes and effect.score >= 0
        return SCORING + min(effect.score, 10) if effect.score > 0 or gains or advances else 0.0

    def _outlook(self, avatar: int, held: Held) -> Outlook:
        model, laws = self.model, self.model.laws(avatar, held)
        contacts, terrain = laws.contacts.copy(), np.zeros(model.edge, TERRAIN)
        effects = [model.step_onto(contact) for contact in contacts[:-1]]
        curious = np.zeros(model.edge, dtype=bool)
        weapon, use = model.weapons.get(avatar), model.likeliest(Stage.USE, avatar, -1, held)
        fires = self.fires(avatar, held)
        targets = weapon.targets if weapon and fires else {}
        for kind, (effect, contact, ground) in enumerate(zip(effects, contacts, terrain, strict=False)):
            bits, gait = self._curiosity(avatar, kind, held), model.gaits.get(kind)
            enemy = gait and not effect.blocks and contact["kills"][TOUCHED].max() > 0.5
            curious[kind] = bits > CURIOUS
            ground["exit"], ground["breaks"] = effect.exit, kind in targets
            ground["pace"] = 1 / gait.period if gait and not gait.random else 0
            ground["lure"] = max(
                self.worth(kind, effect), curious[kind] * (RISKY if enemy else PER_BIT * bits)
            )
            ground["yields"] = effect.removes or curious[kind] or contact["acts"][BUMPED].max() > 0.5
            if kind in targets and kind in model.goals:
                ground["prey"] = WINNING
            elif targets.get(kind, 0) > 0 and kind not in model.precious and not (use.gains and self.thrifty):
                ground["prey"] = RISKY if enemy and contact["random"] else SCORING
            if curious[kind] or effect.wins:
                contact["blocks"] = contact["kills"] = 0
            elif enemy:
                ground["cost"], ground["menace"] = DODGING, DODGING * contact["random"]
            else:
                ground["cost"] = _cost(effect, contact, ground)
                contact["blocks"] = np.minimum(contact["blocks"], 1 if effect == BLOCKS else 0.5)
        self._hope_for_shelter(contacts[:-1], curious & ~model.touched)
        allowed = np.array([float(action in model.legend.actions) for action in ACTIONS])
        allowed[NIL] = 0.5
        allowed[USE] *= 0.7 if weapon is None or fires else 0.05
        return Outlook(
            laws._replace(contacts=contacts), terrain, _gear(allowed, weapon), allowed, curious, effects
        )

    def _hope_for_shelter(self, contacts: np.ndarray, untried: np.ndarray) -> None:
        """Something untried on deadly ground may shield from it, as a raft does: do not prune that step."""
        companions = contacts["companion"]
        deadly = (contacts["kills"][:, TOUCHED, NIL] > 0.5) & ~self.model.moving & (companions != MOVING)
        if deadly.any() and untried.any():
            shelter, bare = companions[deadly].max(), deadly & (companions < 0)
            contacts["stands_for"][untried] = shelter = shelter if shelter >= 0 else untried.argmax()
            companions[bare], contacts["kills"][bare, ACCOMPANIED] = shelter, 0

    def survey(
        self,
        state: Observation,
        terrain: np.ndarray,
        bounds: np.ndarray | float,
        boredom: np.ndarray | float = 0,
    ) -> np.ndarray:
        """A `CELL` for each cell of the field."""
        cells = np.zeros(state.facts.width * state.facts.height, CELL)
        cells["distance"], cells["boredom"] = bounds, boredom
        survey(state.sprites, state.facts, terrain, self.outlook(state.avatar_type, state.held).gear, cells)
        return cells
