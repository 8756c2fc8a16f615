import math
from itertools import groupby, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import dijkstra

from battlebayes import InputError
from sensors import Body, Rangefinder, World, explore
from sensors.exploring.routes import Routes
from sensors.exploring.run import EXPLORERS

ARENA = World.load("arena")
TWO_ROOMS = "#########\n#S..#...#\n#...#...#\n#.......#\n#########\n"


class Blindfolded:
    """Passes on only what the Agent protocol offers."""

    def __init__(self, body):
        self.where, self.turn, self.walk, self.rays = body.where, body.turn, body.walk, body.rays


@pytest.mark.parametrize("explorer", EXPLORERS)
def test_each_explorer_maps_a_world_by_its_rays_alone_and_can_go_on_from_a_saved_map(
    explorer, write, tmp_path
):
    world = World.load(write(TWO_ROOMS, "a.txt"))
    run = explore(world, explorer, agent=Blindfolded(Body(world)))
    frame = run.to_frame()
    assert run.coverage > 0.98 and run.accuracy > 0.95 and run.bumps == 0
    assert list(frame) == ["step", "x", "y", "travel", "coverage"]
    assert np.hypot(frame.x.diff(), frame.y.diff()).sum() == pytest.approx(run.travel)
    assert all(world.is_free(step.x, step.y) for step in run.steps)

    explore(world, explorer, until=0.4, seed=0).grid.save(tmp_path / "half.npz")
    resumed = explore(world, explorer, saved=tmp_path / "half.npz", seed=1)
    assert resumed.steps[0].coverage >= 0.4 and resumed.coverage > 0.98
    assert explore(world, explorer, saved=run.grid, until=0.95, seed=0).travel == 0


@pytest.mark.parametrize("explorer", ["columbus", "frontier", "information"])
def test_the_arena_is_mapped_with_four_noisy_rays_before_the_energy_runs_out(explorer):
    run = explore(ARENA, explorer, seed=1)
    assert run.accuracy >= 0.98 and run.energy_spent < ARENA.energy and run.bumps == 0


def test_columbus_flags_the_doors_and_visits_them_depth_first():
    doors = np.array([(0, 240), (-208, 0), (0, -335), (144, 0)])
    flags = np.array(explore(ARENA, "columbus", seed=0).doorways)[:, 1:]
    distances = np.linalg.norm(flags[:, None] - doors, axis=2)
    assert len(flags) >= 3 and distances.min(axis=1).max() < 70
    visited = [door for door, _ in groupby(distances.argmin(axis=1))]
    assert {(second - first) % 4 for first, second in pairwise(visited)} in ({1}, {3})  # Once around.


def test_vespucci_steps_a_cell_at_a_time_along_the_axes():
    steps = (
        explore(ARENA, "vespucci", max_steps=60, seed=0).to_frame()[["x", "y"]].diff().abs().round(6).dropna()
    )
    assert len(steps) == 60 and set(map(tuple, steps.to_numpy())) == {(0, 16), (16, 0)}


def test_a_run_ends_with_the_energy_or_the_coverage_and_follows_its_seed(office):
    tired = explore(office, energy=40, seed=0)
    assert tired.outcome == "ran out of energy" and tired.energy_spent == pytest.approx(40)
    first, again, other = (explore(office, until=0.5, seed=seed) for seed in (1, 1, 2))
    assert first.steps == again.steps != other.steps
    assert first.steps[-2].coverage < 0.5 <= first.coverage


def test_very_noisy_rays_still_map_the_floor(office):
    run = explore(
        office, until=0.95, seed=0, rangefinder=Rangefinder(rays=120, noise=0.04, dropout=0.1, spurious=0.05)
    )
    assert run.coverage >= 0.95


def test_an_explorer_of_your_own_is_a_function():
    def straight_on(pilot):
        pilot.walk_to((400, 248))
        pilot.sweep()

    run = explore(ARENA, straight_on, seed=0)
    assert run.travel == pytest.approx(152) and 0.1 < run.coverage < 0.5


@pytest.mark.parametrize(
    "options",
    [{"until": 95}, {"start": (0, 0)}, {"explorer": "magellan"}, {"energy": 0}, {"resolution": 1e-3}],
)
def test_mistakes_get_our_own_error(options):
    with pytest.raises(InputError):
        explore(ARENA, **options)


@given(st.integers(0, 10**6))
def test_routes_are_the_shortest(seed):
    toll = np.pad(np.random.default_rng(seed).choice([0, 1, 1, 1.3], (6, 6)), 1)
    steps = np.zeros((64, 64))
    for row, col, up, across in np.argwhere(np.ones((6, 6, 3, 3))) + np.array([1, 1, -1, -1]):
        if not (up and across) or (toll[row + up, col] and toll[row, col + across]):
            steps[8 * row + col, 8 * (row + up) + col + across] = (
                math.hypot(up, across) * toll[row + up, col + across]
            )
    routes = Routes.over(toll, 9)
    assert routes.distance == pytest.approx(dijkstra(steps, indices=9))
    far = int(np.nan_to_num(routes.distance, posinf=-1).argmax())
    assert sum(steps[step] for step in pairwise(routes.to(far))) == pytest.approx(routes.distance[far])
