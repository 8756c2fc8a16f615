"""What the knowledge base means for play: which types to seek, cross and avoid."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from learning.yolo.agent import terrain as g
from learning.yolo.knowledge import tables as m
from learning.yolo.knowledge import tallies as t
from learning.yolo.knowledge.collisions import BLOCK, BUMP, TOUCH, USING
from learning.yolo.knowledge.model import Model
from learning.yolo.knowledge.pair_rule import BLOCKS, Effect
from learning.yolo.observation import (
    ACTIONS,
    HEIGHT,
    LOSS,
    NIL,
    STEP_X,
    STEP_Y,
    TYPE,
    USE,
    WIDTH,
    Held,
    Observation,
)

# What a target is worth, in cells of walking.
WINNING, SCORING, PER_BIT, RISKY = 40.0, 22.0, 12.0, 3.0
CURIOUS = 0.5
"""The bits from which a type is worth a try."""
PER_RISK = 30.0
PUSHING, BREAKING, FORDING, DODGING = 3.0, 6.0, 1.0, 2.0
"""The extra costs of cells that are pushed or shot clear, crossed on a carrier, or held by enemies."""


class Outlook(NamedTuple):
    """For one avatar type and inventory. All arrays but `gear` and `allowed` are by type."""

    contacts: np.ndarray
    """The model's table, but hopeful about whatever is worth a try: in simulation, trying is free."""
    terrain: np.ndarray
    gear: np.ndarray
    allowed: np.ndarray
    """The prior weight of each action."""
    curious: np.ndarray
    effects: list[Effect]
    """Of stepping onto each type; `blocks` is set if the step is blocked."""


def _cost(effect: Effect, contacts: np.ndarray, terrain: np.ndarray) -> float:
    """Of entering the cell of a known type that is no enemy, from its rows of the two tables."""
    if effect.blocks:
        opens = not effect.dies and (effect.removes or terrain[g.LURE])
        return 1 if opens else BREAKING if terrain[g.BREAKS] else g.FAR
    if contacts[m.TOUCHED + m.KILLS] > 0.5:
        return FORDING if contacts[m.ACCOMPANIED + m.KILLS] < 0.5 else g.FAR
    harm = effect.score < 0 or any(change < 0 for _, change in effect.gains)
    return PUSHING * (effect.pushes or harm) + PER_RISK * contacts[m.BROOD_KILLS]


class Guide:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.outlook = lru_cache(maxsize=1024)(self._outlook)
        self.precious = model.endings.exhausted(LOSS)
        """The types whose running out loses."""
        self.thrifty = any(model.walls[kind] for weapon in model.weapons.values() for kind in weapon.targets)
        """Whether shots clear the way, so that ammunition is worth more than the points it brings."""

    def _effect(self, kind: int, contacts: np.ndarray) -> Effect:
        blocks = contacts[kind, m.BLOCKS] > 0.5
        effect = self.model.effects[int(contacts[kind, (m.BUMPED if blocks else m.TOUCHED) + m.EFFECT])]
        return effect._replace(blocks=True) if blocks else effect

    def _curiosity(self, avatar: int, kind: int, held: Held) -> float:
        model = self.model
        if kind in model.avatars or kind in model.shots.values():
            return 0.0
        # A new inventory is no reason to try an enemy again.
        tried = any((stage, avatar, kind) in model.rules for stage in (BLOCK, TOUCH, BUMP))
        return 0.0 if tried and model.moving[kind] else model.curiosity(avatar, kind, held)

    def worth(self, kind: int, effect: Effect) -> float:
        """Of bringing about a known effect on a type."""
        if effect.wins:
            return WINNING
        if effect.dies or (effect.removes and kind in self.precious):
            return 0.0
        if effect.removes and kind in self.model.goals:
            return WINNING
        gains = any(change > 0 for _, change in effect.gains) and effect.score >= 0
        advances = effect.becomes >= 0 and effect.removes and effect.score >= 0
        return SCORING + min(effect.score, 10) if effect.score > 0 or gains or advances else 0.0

    def _outlook(self, avatar: int, held: Held) -> Outlook:
        model = self.model
        contacts = model.contacts(avatar, held).copy()
        terrain, curious = np.zeros((model.edge, g.TERRAIN_COLUMNS)), np.zeros(model.edge, dtype=bool)
        effects = [self._effect(kind, contacts) for kind in range(model.edge)]
        weapon, use = model.weapons.get(avatar), model.likeliest(USING, avatar, -1, held)
        targets = weapon.targets if weapon and use.fires else {}
        for kind, effect in enumerate(effects):
            row, cell, bits = contacts[kind], terrain[kind], self._curiosity(avatar, kind, held)
            enemy = row[m.TOUCHED + m.KILLS] > 0.5 and not effect.blocks and model.moving[kind]
            curious[kind] = bits > CURIOUS
            cell[g.EXIT], cell[g.BREAKS] = effect.exit, kind in targets
            cell[g.PACE] = 0 if row[m.RANDOM] else model.moving[kind] / max(model.kinds[kind, t.PERIOD], 1)
            cell[g.LURE] = max(self.worth(kind, effect), curious[kind] * (RISKY if enemy else PER_BIT * bits))
            cell[g.YIELDS] = effect.removes or curious[kind] or row[m.BUMPED + m.ACTS] > 0.5
            if kind in targets and kind in model.goals:
                cell[g.PREY] = WINNING
            elif targets.get(kind, 0) > 0 and kind not in self.precious and not (use.gains and self.thrifty):
                cell[g.PREY] = RISKY if enemy and row[m.RANDOM] else SCORING
            if curious[kind] or effect.wins:
                row[[m.BLOCKS, *(column + m.KILLS for column in (m.TOUCHED, m.BUMPED, m.ACCOMPANIED))]] = 0
            elif enemy:
                cell[g.COST], cell[g.MENACE] = DODGING, DODGING * row[m.RANDOM]
            else:
                cell[g.COST] = _cost(effect, row, cell)
                row[m.BLOCKS] = min(row[m.BLOCKS], 1 if effect == BLOCKS else 0.5)
        self._hope_for_shelter(contacts, curious & ~model.touched)
        allowed = np.array([float(action in model.legend.actions) for action in ACTIONS])
        allowed[NIL] = 0.5
        allowed[USE] *= 0.7 if weapon is None or use.fires else 0.05
        gear = np.zeros(g.SHOT_REACH + 1)
        gear[g.WALKS : g.WALKS + NIL] = allowed[:NIL]
        if weapon:
            gear[g.SHOOTS : g.SHOOTS + NIL] = [
                weapon.way in (None, way) for way in zip(STEP_X[:NIL], STEP_Y[:NIL], strict=True)
            ]
            gear[g.SHOT_SPEED], gear[g.SHOT_REACH] = weapon.speed, min(weapon.reach + 1, 15)
        return Outlook(contacts, terrain, gear, allowed, curious, effects)

    def _hope_for_shelter(self, contacts: np.ndarray, untried: np.ndarray) -> None:
        """Something untried on deadly ground may shield from it, as a raft does: do not prune that step."""
        rows = contacts[:-1]
        ground = (
            (rows[:, m.TOUCHED + m.KILLS] > 0.5) & ~self.model.moving & (rows[:, m.COMPANION] != m.MOVING)
        )
        if ground.any() and untried.any():
            shelter = rows[ground, m.COMPANION].max()
            rows[untried, m.STANDS_FOR] = shelter = shelter if shelter >= 0 else untried.argmax()
            bare = ground & (rows[:, m.COMPANION] < 0)
            rows[bare, m.COMPANION], rows[bare, m.ACCOMPANIED + m.KILLS] = shelter, 0

    def walled_off(self, state: Observation, kind: int) -> bool:
        """Whether lasting walls, which stop both, part the avatar from all sprites of a moving type."""
        model, cells, kinds = self.model, g.cells_of(state), state.sprites[:, TYPE]
        faced, entered = model.pairs[kind, :-1, t.FACED], model.pairs[kind, :-1, t.ENTERED]
        walls = model.walls & ~model.moving & (faced > t.UNIT) & (entered == 0)
        walls[[gone for gone, _ in model.collisions.removals]] = False
        free = np.ones((state.facts.item(HEIGHT), state.facts.item(WIDTH)), dtype=bool)
        free.flat[cells[walls[kinds]]] = False
        regions = ndimage.label(free)[0].ravel()
        jumps = model.collisions.exits or model.kinds[kind, t.WRAPS]
        return not jumps and regions[cells[0]] not in regions[cells[kinds == kind]]

    def survey(
        self,
        state: Observation,
        terrain: np.ndarray,
        gear: np.ndarray,
        bounds: np.ndarray | float,
        boredom: np.ndarray | float = 0,
    ) -> np.ndarray:
        grid = np.empty((g.BOREDOM + 1, state.facts.item(WIDTH) * state.facts.item(HEIGHT)))
        grid[g.DISTANCE], grid[g.BOREDOM] = bounds, boredom
        g.survey(state.sprites, state.facts, terrain, gear, grid)
        return grid
