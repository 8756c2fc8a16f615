"""The questions that a knowledge base answers. Types are given by name or number, and returned by name.

A question about a type never met gets the answer that claims least: it does not move, spawn or teleport.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Protocol

import numpy as np

from battlebayes.support.errors import InputError, whole_number
from learning.yolo.knowledge.learn.effects import BLOCKS, HEALTH, Effect, Stage
from learning.yolo.knowledge.observe.evidence import Evidence
from learning.yolo.knowledge.predict.model import Model
from learning.yolo.observation import Action, Kind, Legend, Observation, action_code

EDGE = "the edge"
UNSEEN = "something unseen"

FLUKES = 0.05
"""The share of touches that may be misread, as when an enemy was turned back just before."""


class Learner(Protocol):
    legend: Legend
    evidence: Evidence

    @property
    def model(self) -> Model: ...


class _Queries:
    def __init__(self, knowledge: Learner) -> None:
        self._knowledge = knowledge

    def _kind(self, kind: Kind) -> int:
        return self._knowledge.legend.position(kind)

    def _name(self, kind: int) -> str:
        names = self._knowledge.legend.names
        return names[kind] if kind < len(names) else EDGE

    def _names(self, kinds: Iterable[int]) -> list[str]:
        return [self._name(kind) for kind in kinds]

    def _avatars(self, avatar: Kind | None) -> list[int]:
        return self._knowledge.model.avatars if avatar is None else [self._kind(avatar)]


class AvatarQueries(_Queries):
    """`KnowledgeBase.avatar`: what the avatar can do, and what it risks."""

    def in_control(self, state: Observation) -> bool:
        """False for a type that ignores the keys or moves unbidden, and while something carries it."""
        model, (x, y), size = self._knowledge.model, state.position, state.facts.cell_size
        carriers = state.sprites.compress(model.carriers[state.kinds])
        carried = (
            len(carriers)
            and (np.maximum(abs(carriers["x"] - x * size), abs(carriers["y"] - y * size)) < size - 0.5).any()
        )
        return bool(model.steers(state.avatar_type) and not carried)

    def faces_out(self, state: Observation) -> bool:
        """Whether it faces past the edge of the field."""
        (x, y), (dx, dy) = state.position, state.facing
        return (dx, dy) != (0, 0) and not (
            0 <= x + dx <= state.facts.width - 1 and 0 <= y + dy <= state.facts.height - 1
        )

    def leaves_field(self, state: Observation, action: Action) -> bool:
        """Whether the action aims past the edge, whatever the edge then does."""
        return bool(self._knowledge.model.risk(state, action_code(action))["off_field"])

    def cancelled(
        self, state: Observation, action: Action, death: bool = False, random_enemies: bool = True
    ) -> bool:
        """Whether the move is more likely blocked than not. A turn on the spot is not.

        With `death`, a likely death counts too; and with `random_enemies`, any risk of 5% or more from them.
        """
        if not death:
            return self._knowledge.model.block_chance(state, action_code(action)) > 0.5
        blocked, any_death, sure_death = self._knowledge.model.perils(state, action_code(action))
        return blocked > 0.5 or sure_death > 0.5 or (random_enemies and any_death - sure_death >= 0.05)

    def block_probability(self, state: Observation, action: Action) -> float:
        """That the action's move is blocked."""
        return self._knowledge.model.block_chance(state, action_code(action))

    def death_probability(self, state: Observation, action: Action) -> float:
        """That the avatar dies in the step with this action."""
        return self._knowledge.model.perils(state, action_code(action))[1]

    def effects(self, state: Observation, kind: Kind) -> dict[Effect, float]:
        """What stepping onto a type would do with what the avatar holds, and how probably."""
        model, pair = self._knowledge.model, (state.avatar_type, self._kind(kind), state.held)
        blocked = model.chances(Stage.BLOCK, *pair).get(BLOCKS, 0)
        effects = {
            effect: (1 - blocked) * chance for effect, chance in model.chances(Stage.TOUCH, *pair).items()
        }
        effects |= {
            effect._replace(blocks=True): blocked * chance
            for effect, chance in model.chances(Stage.BUMP, *pair).items()
        }
        total = sum(effects.values())
        return {effect: chance / total for effect, chance in effects.items() if chance}

    def information_gain(self, state: Observation, kind: Kind) -> float:
        """The bits that touching a type is expected to yield."""
        return self._knowledge.model.curiosity(state.avatar_type, self._kind(kind), state.held)

    def use_targets(self, state: Observation | None = None) -> dict[str, float]:
        """What USE acts on, with the points for it: anywhere, or if it is used in `state`."""
        model = self._knowledge.model
        if state is None:
            return {
                self._name(kind): points
                for weapon in model.weapons.values()
                for kind, points in weapon.targets.items()
            }
        weapon = model.weapons.get(state.avatar_type)
        if not (weapon and model.use_effect(state).fires):
            return {}
        return {
            self._name(kind): weapon.targets[kind]
            for kind in weapon.hits(state, state.facing, model.mask(weapon.targets))
        }

    def use_scores(self, state: Observation | None = None) -> bool:
        """Whether USE can gain points: anywhere, or along its line of fire in `state`."""
        return any(points > 0 for points in self.use_targets(state).values())

    def has_survived(self, kind: Kind, avatar: Kind | None = None) -> bool:
        """Whether the avatar has stood on a type and lived: by some rule, or more than once in a while."""
        rules = self._knowledge.model.rules
        found = (rules.get((Stage.TOUCH, subject, self._kind(kind))) for subject in self._avatars(avatar))
        return any(
            not all(line.effect.dies for line in rule.lines)
            or sum(count for effect, count in rule.totals.items() if not effect.dies)
            > FLUKES * rule.totals.total()
            for rule in filter(None, found)
        )

    def types(self) -> dict[str, float]:
        """Each type that it has been, with the share of other types that it has touched as that."""
        return {
            self._name(avatar): self._knowledge.model.familiarity(avatar) for avatar in self._avatars(None)
        }

    def maxima(self) -> dict[str, int]:
        """The most that it has held of each resource, and of health if the game has any."""
        return {
            "health" if name == HEALTH else name: most
            for name, most in sorted(self._knowledge.model.maxima.items())
        }


class MotionQueries(_Queries):
    """`KnowledgeBase.motion`: how the other sprites move, and where they are dangerous."""

    def greatest_step(self, kind: Kind) -> tuple[float, float]:
        """Along x and y, in cells. Jumps, such as wrapping round the field, are left out."""
        return self._knowledge.model.greatest_step(self._kind(kind))

    def period(self, kind: Kind) -> int | None:
        """The ticks from one step to the next; None for a type that stays put."""
        gait = self._knowledge.model.gaits.get(self._kind(kind))
        return gait.period if gait else None

    def is_random(self, kind: Kind) -> bool:
        """Whether the type's course cannot be foreseen."""
        gait = self._knowledge.model.gaits.get(self._kind(kind))
        return bool(gait and gait.random)

    def moves_at(self, state: Observation, sprite: int, tick: int | None = None) -> bool:
        """Whether the sprite with this id is due to move in the coming step, or that from `tick`."""
        rows = np.flatnonzero(state.sprites["id"][1:] == sprite)
        if not len(rows):
            raise InputError(f"there is no sprite with id {sprite}")
        ahead = 1 if tick is None else whole_number("tick", tick, state.tick) - state.tick + 1
        return self._knowledge.model.is_due(state.sprites[rows[0] + 1], state.tick, ahead)

    def death_probability(self, state: Observation, x: float, y: float) -> float:
        """That an avatar at a cell is killed in the coming step."""
        return 1 - math.prod(1 - chance for chance in self._knowledge.model.killers(state, x, y))

    def killers(self, state: Observation, x: float, y: float) -> dict[str, float]:
        """Each type with a chance of 0.1% or more, likeliest first. A spawner stands for its brood."""
        found = [
            (chance, kind)
            for kind, chance in enumerate(self._knowledge.model.killers(state, x, y))
            if chance >= 0.001
        ]
        edge = len(self._knowledge.legend.names)
        return {
            UNSEEN if kind == edge else self._name(kind): chance
            for chance, kind in sorted(found, reverse=True)
        }


class ObjectQueries(_Queries):
    """`KnowledgeBase.objects`: boxes, portals and spawners."""

    def category(self, kind: Kind) -> str | None:
        """The game's own word for it. The other queries go by behaviour, since this can mislead."""
        return self._knowledge.legend.categories[self._kind(kind)]

    def pushable(self) -> dict[str, list[str]]:
        """Each type that can be pushed, with the types that it has been pushed into."""
        return {self._name(kind): self._names(into) for kind, into in self._knowledge.model.pushable.items()}

    def push_probability(self, kind: Kind, into: Kind | None = None) -> float:
        """That a push succeeds, onto another type or onto an empty cell."""
        model, row = self._knowledge.model, self._kind(kind)
        if row not in model.pushable:
            return 0.0
        return 1.0 if into is None else 1 - model.stop_chance(row, self._kind(into))

    def portals(self) -> dict[str, str]:
        """Each type that teleports, with the type of its exits."""
        return {
            self._name(entry): self._name(out)
            for entry, out in self._knowledge.model.collisions.exits.items()
        }

    def exits(self, state: Observation, portal: Kind) -> list[tuple[float, float]]:
        """The cells to which a portal may lead on this level."""
        exit_type = self._knowledge.model.collisions.exits.get(self._kind(portal), -1)
        places = state.sprites[["x", "y"]][state.kinds == exit_type].tolist()
        return [(x / state.facts.cell_size, y / state.facts.cell_size) for x, y in places]

    def spawns(self, spawner: Kind) -> dict[str, float]:
        """What it spawns, with the number for each tick."""
        row = self._kind(spawner)
        return {
            self._name(brood.kind): brood.rate / brood.period
            for brood in self._knowledge.model.broods
            if brood.spawner == row
        }

    def spawners(self, kind: Kind) -> list[str]:
        """The types that spawn it."""
        row = self._kind(kind)
        return self._names(brood.spawner for brood in self._knowledge.model.broods if brood.kind == row)


class GameQueries(_Queries):
    """`KnowledgeBase.game`: the score, the endings and the next state."""

    def scores_without_winning(self) -> bool:
        """Whether any step has gained points and not won."""
        return self._knowledge.evidence.scored_on_the_way > 0

    def losing_points_is_bad(self) -> bool:
        """False if points are paid for progress: to remove something whose running out wins."""
        return not self._knowledge.model.costly & self._knowledge.model.goals

    def endings(self) -> list[tuple[str, str]]:
        """Each known ending: the outcome, and its condition in words. The first that holds decides."""
        return [ending[:2] for ending in self._knowledge.model.endings.words()]

    def predict(self, state: Observation, action: Action) -> Observation:
        """The likeliest next state."""
        return self._knowledge.model.predict(state, action_code(action))

    def hash(self, state: Observation, action: Action | None = None, npcs: bool = True) -> int:
        """Of a state, or of that predicted for an action. It leaves out ids, tick and score.

        NPCs here are the types that move by themselves, other than what the avatar makes.
        """
        return self._knowledge.model.hash(state if action is None else self.predict(state, action), npcs)


class Masks(_Queries):
    """Arrays of booleans, with an entry for each type in the legend."""

    def blocking(self, state: Observation | None = None) -> np.ndarray:
        """With what the avatar holds in `state`; or else, types that have always blocked."""
        model = self._knowledge.model
        if state is None:
            return model.walls.copy()
        return model.laws(state.avatar_type, state.held).contacts["blocks"][:-1].min(axis=1) > 0.5

    def avatar(self) -> np.ndarray:
        """The types that the avatar has been."""
        return self._knowledge.model.mask(self._knowledge.model.avatars)

    def moving(self) -> np.ndarray:
        """The types that move by themselves."""
        return self._knowledge.model.moving.copy()

    def avatar_made(self) -> np.ndarray:
        """The types that USE makes."""
        return self._knowledge.model.mask(self._knowledge.model.shots.values())
