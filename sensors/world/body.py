"""A simulated agent. It is a point to the walls, a disc to other agents' rays, and no obstacle to them."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from battlebayes.support.errors import InputError, between, whole_number
from sensors.checks import number
from sensors.quagent.protocol import NOTHING, PLAYER, WALL, Pose, Sighting
from sensors.world.agent import Exhausted, Rangefinder
from sensors.world.loading import Item
from sensors.world.world import World

# Lengths, in the world's cells.
CLEARANCE, RADIUS, ARM = 0.2, 1.0, 4.0
# Energy.
PER_CELL_WALKED, PER_TURN, PER_RAY, PER_ACTION, BATTERY = 1.0, 0.05, 0.025, 0.01, 1000.0


@dataclass
class Scene:
    """What changes in a world while agents are in it."""

    items: list[Item]
    bodies: list[Body] = field(default_factory=list)


class Body:
    """A simulated agent, which casts rays, walks, and carries items.

    >>> body = Body(World.load("arena"), Rangefinder(noise=0, dropout=0, spurious=0))
    >>> [round(ray.dx) for ray in body.rays(4)], round(body.walk(1000))
    ([247, 0, -743, 0], 244)
    """

    def __init__(
        self,
        world: World,
        rangefinder: Rangefinder | None = None,
        *,
        start: Pose | None = None,
        energy: float | None = None,
        seed: np.random.Generator | int = 0,
        scene: Scene | None = None,
    ) -> None:
        self.world, self.rangefinder = world, rangefinder or Rangefinder()
        self.pose = Pose(*start).turned(0) if start else world.default_start()
        if not (math.isfinite(sum(self.pose)) and world.is_free(self.pose.x, self.pose.y)):
            raise InputError(
                f"the start ({self.pose.x:g}, {self.pose.y:g}) is not on the floor of {world.name}"
            )
        self.energy = world.energy if energy is None else between("energy", energy, 0, math.inf)
        self.spent = self.travel = 0.0
        self.inventory: list[str] = []
        self._rng = np.random.default_rng(seed)
        self._scene = scene or Scene(list(world.items))
        self._scene.bodies.append(self)

    def spend(self, energy: float = PER_ACTION) -> None:
        """The action that uses up the last of the energy still happens."""
        if self.energy <= 0:
            raise Exhausted("ran out of energy")
        energy = min(energy, self.energy)
        self.energy, self.spent = self.energy - energy, self.spent + energy

    def where(self) -> Pose:
        self.spend()
        return self.pose

    def turn(self, degrees: float) -> None:
        degrees = number("the angle", degrees)
        self.spend(PER_TURN)
        self.pose = self.pose.turned(degrees)

    def walk(self, distance: float) -> float:
        """Up to a fifth of a cell before a wall, and return how far. A negative distance walks backward."""
        distance, cell = number("the distance", distance), self.world.resolution
        heading = math.radians(self.pose.yaw) + math.pi * (distance < 0)
        room = float(self.world.distances(*self.pose[:2], np.array([heading]))[0]) - CLEARANCE * cell
        walked = max(min(abs(distance), room), 0.0)
        cost, before = PER_ACTION + PER_CELL_WALKED * walked / cell, self.energy
        self.spend(cost)
        walked = math.copysign(walked * min(before / cost, 1), distance)
        arrival = self.pose.advanced(walked)
        if not self.world.is_free(arrival.x, arrival.y):  # Rounding, on a walk along the very face of a wall.
            return 0.0
        self.pose, self.travel = arrival, self.travel + abs(walked)
        return walked

    def rays(self, count: int) -> list[Sighting]:
        sensor, rng = self.rangefinder, self._rng
        count = min(whole_number("the number of rays", count, 1), sensor.rays)
        self.spend(PER_RAY * count)
        headings = math.radians(self.pose.yaw) + math.tau / count * np.arange(count)
        walls = self.world.distances(self.pose.x, self.pose.y, headings).tolist()
        errors = rng.normal(0, sensor.deviation(self.world.resolution), count).tolist()
        reach, rays = sensor.reach or self.world.reach, []
        for heading, wall, error, luck in zip(
            headings.tolist(), walls, errors, rng.random(count), strict=True
        ):
            run, rise = math.cos(heading), math.sin(heading)
            distance, kind = min((wall, WALL), (self._to_player(run, rise), PLAYER))
            if luck < sensor.spurious:
                distance, kind = rng.random() * min(distance, reach), WALL
            elif luck > 1 - sensor.dropout or distance + error >= reach:
                distance, kind = reach, NOTHING
            else:
                distance = max(distance + error, 0.0)
            rays.append(Sighting(kind, distance * run, distance * rise))
        return rays

    def _to_player(self, run: float, rise: float) -> float:
        """To the nearest agent along a direction. One that overlaps this agent is not in its way."""
        nearest, radius = math.inf, RADIUS * self.world.resolution
        for other in self._scene.bodies:
            dx, dy = other.pose.x - self.pose.x, other.pose.y - self.pose.y
            along, aside = dx * run + dy * rise, dx * rise - dy * run
            if abs(aside) < radius and (distance := along - math.sqrt(radius**2 - aside**2)) > 0:
                nearest = min(nearest, distance)
        return nearest

    def nearby(self, radius: float) -> list[Sighting]:
        """The items and other agents within a radius, through walls, the nearest first."""
        between("the radius", radius, 0, math.inf)
        self.spend()
        others = [Item(PLAYER, *body.pose[:2]) for body in self._scene.bodies if body is not self]
        found = sorted(
            (item for item in self._scene.items + others if self._to(item) <= radius), key=self._to
        )
        return [Sighting(kind, x - self.pose.x, y - self.pose.y) for kind, x, y in found]

    def pick_up(self, kind: str) -> None:
        """A battery is used at once."""
        arm = ARM * self.world.resolution
        in_reach = [item for item in self._scene.items if item.kind == kind and self._to(item) <= arm]
        in_reach = [item for item in in_reach if self._in_sight(item)]
        if not in_reach:
            raise InputError(f"no {kind} in sight within {arm:g}")
        self.spend()
        self._scene.items.remove(min(in_reach, key=self._to))
        if kind == "battery":
            self.energy += BATTERY
        else:
            self.inventory.append(kind)

    def drop(self, kind: str) -> None:
        if kind not in self.inventory:
            raise InputError(f"not carrying any {kind}")
        self.spend()
        self.inventory.remove(kind)
        self._scene.items.append(Item(kind, self.pose.x, self.pose.y))

    def leave(self) -> None:
        """What it carried stays behind."""
        self._scene.bodies.remove(self)
        self._scene.items += [Item(kind, self.pose.x, self.pose.y) for kind in self.inventory]

    def _to(self, item: Item) -> float:
        return math.dist(item[1:], self.pose[:2])

    def _in_sight(self, item: Item) -> bool:
        heading = np.array([math.atan2(item.y - self.pose.y, item.x - self.pose.x)])
        return bool(self.world.distances(self.pose.x, self.pose.y, heading)[0] >= self._to(item))
