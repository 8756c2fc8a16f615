"""Running an explorer, and what comes of it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from battlebayes.support.errors import InputError, between, one_of, whole_number
from battlebayes.support.files import PathLike
from battlebayes.support.progress import Progress
from battlebayes.support.seeds import given_or_fresh
from sensors.exploring.columbus import columbus
from sensors.exploring.frontier import frontier
from sensors.exploring.information import information
from sensors.exploring.pilot import Pilot
from sensors.exploring.record import Record, Step
from sensors.exploring.vespucci import vespucci
from sensors.mapping.cells import FREE
from sensors.mapping.grid import OccupancyGrid
from sensors.mapping.model import SensorModel
from sensors.quagent.protocol import Pose
from sensors.world.agent import Agent, Exhausted, Rangefinder
from sensors.world.body import Body
from sensors.world.world import Truth, World

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

Explorer = Callable[[Pilot], None]
EXPLORERS: dict[str, Explorer] = {each.__name__: each for each in (columbus, vespucci, frontier, information)}
MAX_STEPS = 1_000_000


class Exploration(Record):
    """A finished run: its map, its steps and its scores."""

    def to_frame(self) -> pd.DataFrame:
        """Columns `step, x, y, travel, coverage`."""
        import pandas as pd

        return pd.DataFrame(self.steps).rename_axis("step").reset_index()

    def plot(self, ax: Axes | None = None) -> Axes:
        """The dot map and the cell map side by side; on a given `ax`, one over the other."""
        from sensors.exploring.drawing import draw_run

        return draw_run(self, ax)

    def animate(self, path: PathLike, frames: int = 60) -> None:
        """Save the run as a GIF."""
        from sensors.exploring.drawing import animate

        animate(self, path, whole_number("frames", frames, 2, 1000))

    def __repr__(self) -> str:
        return f"<Exploration: {self.explorer} {self.outcome} after {len(self.steps) - 1:,} steps>"


class _Enough(Exception):
    pass


class _Recorder:
    """Keeps the record of a run, and ends it. It knows the truth, and tells the explorer nothing."""

    def __init__(
        self,
        run: Exploration,
        truth: Truth | None,
        until: float | None,
        max_steps: int,
        progress: Progress | None,
    ) -> None:
        self._run, self._truth, self._progress = run, truth, progress
        self._until, self._max_steps = until, max_steps
        self._covered = 0

    def __call__(self, pilot: Pilot, returns: np.ndarray) -> None:
        run, changes = self._run, pilot.chart.changes[len(self._run.changes) :]
        if run.steps and run.steps[-1].travel == pilot.travel:  # Another look from the same place.
            run.steps.pop()
            returns = np.vstack([run.returns.pop(), returns])
        elif len(run.steps) > self._max_steps:
            raise _Enough("reached the limit of steps")
        step, coverage = len(run.steps), math.nan
        if self._truth:
            for centres, before, after in changes:
                on_floor = self._truth.on_floor(centres)
                self._covered += int((after[on_floor] == FREE).sum() - (before[on_floor] == FREE).sum())
            coverage = self._covered / self._truth.floor_cells
        run.steps.append(Step(*pilot.position, pilot.travel, coverage))
        run.returns.append(returns)
        run.changes += [(step, change) for change in changes]
        run.doorways += [(step, *flag) for flag in pilot.doorways[len(run.doorways) :]]
        run.bumps = pilot.bumps
        if self._progress and self._truth:
            self._progress(min(int(100 * coverage / (self._until or 1)), 100), 100)
        if self._until and coverage >= self._until:
            raise _Enough("reached the coverage asked for")


def explore(
    world: World | PathLike | None,
    explorer: str | Explorer = "information",
    *,
    until: float | None = None,
    start: Sequence[float] | None = None,
    rangefinder: Rangefinder | None = None,
    energy: float | None = None,
    resolution: float | None = None,
    saved: OccupancyGrid | PathLike | None = None,
    agent: Agent | None = None,
    max_steps: int = MAX_STEPS,
    seed: int | None = None,
    progress: Progress | None = None,
) -> Exploration:
    """Let an explorer map a world, from nothing or from a `saved` map, `until` some coverage or to its end.

    `explorer` is "columbus", "vespucci", "frontier", "information", or a function that drives a `Pilot`.
    `start` is x, y and perhaps the yaw in degrees. It, the `energy` and the `resolution` are the world's own
    by default. Without a `seed`, a fresh one is drawn; the map keeps it.

    Given an `agent`, such as a `QuagentClient`, the explorer drives that instead of a simulated body. The
    world then only scores the run, and may be None.
    """
    if not callable(explorer):
        explorer = EXPLORERS[one_of("explorer", explorer, EXPLORERS)]
    if until is not None:
        between("until, a share of the floor,", until, 1e-9, 1)
    if world is None and (agent is None or until):
        raise InputError(
            f"a world is needed {'to measure coverage' if agent else 'where there is no server'}"
        )
    if agent is not None and (start or energy is not None):
        raise InputError("the server sets its agent's start and energy")
    level = World.load("arena" if world is None else world)  # Quagent servers share the arena's scale.
    rangefinder, seed = rangefinder or Rangefinder(), given_or_fresh(seed)
    grid = _first_map(saved, resolution, level.resolution)
    grid.sensor = SensorModel(rangefinder.deviation(level.resolution), rangefinder.dropout)
    if agent is None:
        agent = Body(level, rangefinder, start=Pose(*start) if start else None, energy=energy, seed=seed)
    run = Exploration(
        getattr(explorer, "__name__", "the explorer"), grid, seed=seed, notes=[*level.notes, *grid.notes]
    )
    try:
        pose = agent.where()
        truth = None if world is None else level.truth(pose.x, pose.y, grid.resolution)
        record = _Recorder(run, truth, until, whole_number("max_steps", max_steps, 0), progress)
        pilot = Pilot(agent, grid, rangefinder.reach or level.reach, record)
        record(pilot, np.zeros((0, 2)))
        explorer(pilot)
    except (Exhausted, _Enough) as end:
        if not run.steps:
            raise InputError(f"the agent {end} before its first step") from None
        run.outcome = str(end)
    grid.seed = seed
    if truth:
        run.accuracy = truth.accuracy(grid.cell_map())
    if isinstance(agent, Body):
        run.energy_spent = agent.spent
    return run


def _first_map(
    saved: OccupancyGrid | PathLike | None, resolution: float | None, usual: float
) -> OccupancyGrid:
    if saved is None:
        return OccupancyGrid(usual if resolution is None else resolution)
    if isinstance(saved, OccupancyGrid):
        return saved.resampled(saved.resolution if resolution is None else resolution)
    return OccupancyGrid.load(saved, resolution)
