import contextlib
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from battlebayes import InputError
from sensors import Body, OccupancyGrid, Rangefinder, World
from sensors.mapping.cells import FREE, WALL
from sensors.world.agent import Exhausted

ARENA = World.load("arena")
EXACT = Rangefinder(reach=99, noise=0, dropout=0, spurious=0)
MOVING_AI = "type octile\nheight 3\nwidth 4\nmap\n@@@@\n@..T\n@.@@\n"


def test_the_arena_has_its_walls_and_doors():
    along = np.arange(-500, 500) + 0.5
    for points, doors in (
        ([(0, y) for y in along], [-366, -304, 208, 271]),
        ([(x, 0) for x in along], [-239, -176, 112, 175]),
    ):
        assert (np.flatnonzero(np.diff([ARENA.is_free(*point) for point in points])) - 499).tolist() == doors
    assert ARENA.distances(100, 240, np.array([0, math.pi])) == pytest.approx([395, 595])


@given(st.integers(0, 10**6))
def test_rays_end_at_the_first_wall_and_walks_never_enter_one(office, seed):
    rng, world = np.random.default_rng(seed), World.load(office)
    body = Body(world, EXACT)
    for _ in range(4):
        body.turn(rng.choice([90, 45, rng.uniform(0, 360)]))
        body.walk(rng.uniform(-5, 5))
        assert world.is_free(*body.pose[:2])
    body.turn(rng.uniform(0, 360))
    distance = math.hypot(*body.rays(1)[0][1:])
    assert all(world.is_free(*body.pose.advanced(part)[:2]) for part in np.linspace(0, distance - 1e-4, 50))
    assert not world.is_free(*body.pose.advanced(distance + 1e-4)[:2])


def test_rays_are_as_noisy_as_asked():
    body = Body(ARENA, Rangefinder(noise=2, dropout=0.1, spurious=0.05), seed=1)
    rays = [body.rays(1)[0] for _ in range(3000)]
    errors = np.array([ray.dx - 247 for ray in rays if ray.kind == "worldspawn"])
    assert 1 - len(errors) / 3000 == pytest.approx(0.1, abs=0.02)
    assert (errors < -10).sum() / 3000 == pytest.approx(0.05, abs=0.015)
    assert errors[errors > -8].std() == pytest.approx(2, rel=0.1)


def test_each_action_uses_energy_and_the_last_walk_falls_short(office):
    assert Body(World.load(office)).energy == math.inf
    body = Body(ARENA, energy=5)
    for action in (body.where, lambda: body.turn(180), lambda: body.rays(4), lambda: body.nearby(1)):
        before = body.energy
        action()
        assert body.energy < before
    assert body.walk(200) == pytest.approx(16 * 4.83, abs=0.1)
    with pytest.raises(Exhausted):
        body.where()


def test_a_text_world(write):
    world = World.load(
        write("\ufeffVersion: 1\r\nTile = 2\r\nenergy: 9\r\n\r\n#####\r\n#g s#\r\n###\r\n", "a.txt")
    )
    assert (world.start, world.items, world.energy) == ((7, 3, 0), (("gold", 3, 3),), 9)
    assert world.distances(7, 3, np.array([math.pi, -math.pi / 2])) == pytest.approx([5, 1], abs=1e-4)


def test_a_moving_ai_map_has_its_first_row_on_top(write):
    assert (World.load(write(MOVING_AI, "a.map")).plan.states == FREE).astype(int).tolist() == [
        [0, 1, 0, 0],
        [0, 1, 1, 0],
        [0] * 4,
    ]


def test_a_ros_map_is_a_world(office, tmp_path):
    world = World.load(office)
    OccupancyGrid.from_cell_map(world.plan).save(tmp_path / "a.yaml")
    headings = np.linspace(0, 6, 20)
    assert World.load(tmp_path / "a.yaml").distances(1, 3, headings) == pytest.approx(
        world.distances(1, 3, headings)
    )


def test_the_truth_holds_only_what_can_be_reached(write):
    world = World.load(write("#######\n#..#..#\n#######\n", "a.txt"))
    truth = world.truth(1.5, 1.5, 0.5)
    assert (truth.floor.sum(), (truth.cells.states == WALL).sum()) == (8, 12)
    assert truth.on_floor(np.array([(1.2, 1.2), (4.2, 1.2), (-9, 99)])).tolist() == [True, False, False]
    assert truth.accuracy(truth.cells) == 1
    assert truth.accuracy(OccupancyGrid(0.5).cell_map()) == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("###\n#?#\n", "line 2: unknown tile"),
        ("###\n", "no floor"),
        ("", "no floor"),
        ("SS\n", "2 starts"),
        ("version: 2\n.\n", "upgrade"),
        ("tiles: 2\n.\n", "line 1: unknown setting"),
        (MOVING_AI[:-2], "line 7: 3 tiles"),
        (MOVING_AI.replace("3", "9"), "3 rows"),
    ],
)
def test_bad_worlds_get_a_message_with_the_cause(write, text, message):
    with pytest.raises(InputError, match=message):
        World.load(write(text, "a.txt"))


@given(
    st.sampled_from([MOVING_AI, "tile: 2\n####\n#S.#\n"]),
    st.integers(0, 50),
    st.text("#.S@ \n\t:9e-x", max_size=4),
)
def test_a_damaged_world_gets_only_our_own_error(write, good, place, junk):
    with contextlib.suppress(InputError):
        assert len(Body(World.load(write(good[:place] + junk + good[place + 1 :], "a.txt"))).rays(4)) == 4
