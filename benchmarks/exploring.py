"""Travel to 95% coverage for each explorer, and how well each maps the arena with four noisy rays."""

from functools import partial

import numpy as np
from common import SHARED, on_all_cores, scaled, show

from battlebayes.belief.intervals import mean_interval
from sensors import Rangefinder, World, explore
from sensors.exploring.frontier import frontier
from sensors.exploring.run import EXPLORERS

MAPS = SHARED.parent / "mapping"
WORLDS = {
    "arena": "arena",
    "maze-32-32-4": MAPS / "movingai" / "maze-32-32-4.map",
    "tb3_sandbox": MAPS / "rosmaps" / "tb3_sandbox.yaml",
    "depot": MAPS / "rosmaps" / "depot.yaml",
    "stata_basement": MAPS / "rosmaps" / "stata_basement.yaml",
    "willow": MAPS / "rosmaps" / "willow-2010-02-18-0.10.yaml",
    "room-32-32-4 (tuned on)": MAPS / "movingai" / "room-32-32-4.map",
    "den312d (tuned on)": MAPS / "movingai" / "den312d.map",
}
CHOOSY = "frontier, 10"
"""A second baseline: borders of under ten cells come last, not those of under three."""
RIVALS = {name: EXPLORERS[name] for name in ("information", "frontier", "columbus", "vespucci")}
RIVALS[CHOOSY] = partial(frontier, smallest=10)
BASELINES = ("frontier", CHOOSY)
COVERAGE = 0.95
PATIENCE = 2.5
"""`vespucci` is stopped at this many times the travel of `frontier` or `information`, whichever is longer."""


def travels(name: str, seed: int) -> dict[str, tuple[float, bool]]:
    """From one start: each explorer's travel in cells, and whether that reached the coverage."""
    world, found = World.load(WORLDS[name]), {}
    for explorer in RIVALS:
        limit = {}
        if explorer == "vespucci":  # Its steps are one cell long.
            limit["max_steps"] = int(PATIENCE * max(found["information"][0], found["frontier"][0]))
        run = explore(
            world,
            RIVALS[explorer],
            until=COVERAGE,
            start=world.random_start(1000 + seed),
            rangefinder=Rangefinder(rays=720),  # The same rays as four at a time, in fewer requests.
            energy=np.inf,
            seed=1000 + seed,
            **limit,
        )
        found[explorer] = run.travel / world.resolution, run.coverage >= COVERAGE
    return found


def geometric(ratios: np.ndarray) -> str:
    mean, margin = mean_interval(np.log(ratios))
    return f"{np.exp(mean):.2f} ({np.exp(mean - margin):.2f} to {np.exp(mean + margin):.2f})"


def race(starts: int) -> None:
    ratios = []

    def row(name: str) -> list[object]:
        runs = on_all_cores(travels, [(name, seed) for seed in range(starts)])
        cells = {explorer: np.array([run[explorer][0] for run in runs]) for explorer in runs[0]}
        short = {explorer: sum(not run[explorer][1] for run in runs) for explorer in cells}
        ratios.append(np.array([cells["information"] / cells[baseline] for baseline in BASELINES]))
        means = [
            "{:.0f} ± {:.0f}".format(*mean_interval(found))
            + f" ({short[explorer]} short)" * bool(short[explorer])
            for explorer, found in cells.items()
        ]
        return [
            name,
            *means,
            *map(geometric, ratios[-1]),
            f"{cells['information'].mean() / cells['vespucci'].mean():.2f}",
        ]

    names = [name for name, source in WORLDS.items() if source == "arena" or source.exists()]
    against = [f"information / {baseline}" for baseline in BASELINES]
    show(["cells travelled", *RIVALS, *against, "information / vespucci, of the means"], map(row, names))
    fresh = [found for name, found in zip(names, ratios, strict=True) if "tuned" not in name]
    groups = {"all worlds": ratios, "worlds not tuned on": fresh}
    show(
        ["geometric mean", *against],
        ([name, *map(geometric, np.hstack(found))] for name, found in groups.items()),
    )


def arena_run(explorer: str, seed: int) -> tuple[float, float, int]:
    world = World.load("arena")
    run = explore(world, explorer, start=world.random_start(1000 + seed), seed=1000 + seed)
    return 100 * run.accuracy, run.energy_spent, run.bumps


def arena(starts: int) -> None:
    def row(explorer: str) -> list[object]:
        right, energy, bumps = np.transpose(
            on_all_cores(arena_run, [(explorer, seed) for seed in range(starts)])
        )
        return [
            explorer,
            mean_interval(right),
            f"{right.min():.2f}",
            f"{energy.max():,.0f}",
            int(bumps.sum()),
        ]

    show(
        ["arena", "cells right, %", "at worst", "most energy spent", "walks into a wall"], map(row, EXPLORERS)
    )


if __name__ == "__main__":
    race(scaled(6))
    arena(scaled(6))
