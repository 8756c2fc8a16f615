import contextlib
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from rooms import CASES, ray, room_scans, walls

from battlebayes import InputError
from sensors import OccupancyGrid, SensorModel
from sensors.mapping.cells import FREE, UNKNOWN, WALL, Box, CellMap


def ros_map(folder, pixels, **settings):
    Image.fromarray(np.array(pixels, np.uint8)).save(folder / "map.png")
    usual = {"image": "map.png", "resolution": 0.5, "origin": [0, 0, 0], "negate": 0}
    (folder / "map.yaml").write_text(yaml.safe_dump(usual | settings))
    return folder / "map.yaml"


def test_a_saved_map_is_right_by_the_rules_of_nav2(tmp_path):
    OccupancyGrid().add([ray(1, x=-0.475, y=0.225), ray(0.5, x=-0.475, y=0.225, yaw=math.pi / 2)]).save(
        tmp_path / "a.yaml"
    )
    settings = yaml.safe_load((tmp_path / "a.yaml").read_text())
    assert (tmp_path / settings["image"]).read_bytes().startswith(b"P5")
    occupancy = 1 - np.asarray(Image.open(tmp_path / settings["image"])) / 255
    rows, cols = np.nonzero(occupancy > settings["occupied_thresh"])
    points = settings["origin"][:2] + settings["resolution"] * (
        np.column_stack([cols, len(occupancy) - 1 - rows]) + 0.5
    )
    assert points == pytest.approx(np.array([[-0.475, 0.725], [0.525, 0.225]]))
    assert np.count_nonzero(occupancy < settings["free_thresh"]) == 29


@given(st.integers(0, 10**6))
def test_all_three_values_survive_saving_and_loading(tmp_path, seed):
    rng = np.random.default_rng(seed)
    left, bottom = rng.integers(-99, 99, 2).tolist()
    states = rng.choice(3, (9, 12), p=rng.dirichlet([1, 1, 1])).astype(np.uint8)
    states[0, 0] = FREE
    cells = CellMap(states, Box(left, bottom, left + 12, bottom + 9), float(rng.choice([0.05, 0.0504, 16])))
    OccupancyGrid.from_cell_map(cells).save(tmp_path / "a.yaml")
    loaded = OccupancyGrid.load(tmp_path / "a.yaml").cell_map()
    assert (loaded.over(cells.box) == states).all() and np.count_nonzero(loaded.states) == np.count_nonzero(
        states
    )


@pytest.mark.parametrize(
    ("yaw", "wall"), [(0, (11.25, 20.75)), (math.pi / 2, (9.25, 21.25)), (3.14, (8.75, 19.25))]
)
def test_an_origin_with_a_yaw_loads_in_the_right_place(tmp_path, yaw, wall):
    grid = OccupancyGrid.load(ros_map(tmp_path, [[254, 205, 0], [254, 254, 254]], origin=[10, 20, yaw]))
    assert walls(grid)[["x", "y"]].to_numpy().tolist() == [list(wall)] and len(grid.to_frame()) == 5


@pytest.mark.parametrize(
    ("pixels", "settings", "expected"),
    [
        ([[0, 204, 254]], {}, [WALL, UNKNOWN, FREE]),
        ([[0, 128, 254]], {"negate": 1}, [FREE, UNKNOWN, WALL]),
        ([[0, 205, 254]], {"free_thresh": 0.25}, [WALL, UNKNOWN, FREE]),
        ([[0, 205, 205]], {"free_thresh": 0.25}, [WALL, FREE, FREE]),
        ([[(0, 0, 0, 255), (205, 205, 205, 255), (254, 254, 254, 255)]], {}, [WALL, UNKNOWN, FREE]),
        ([[0, 255, 100]], {"mode": "raw"}, [FREE, UNKNOWN, WALL]),
        ([[(0, 0, 0, 255), (0, 0, 0, 0), (255, 255, 255, 255)]], {"mode": "scale"}, [WALL, UNKNOWN, FREE]),
    ],
)
def test_shades_are_read_as_nav2_reads_them(tmp_path, pixels, settings, expected):
    assert OccupancyGrid.load(ros_map(tmp_path, pixels, **settings)).cell_map().states.tolist() == [expected]


def test_transparent_pixels_are_unknown_and_a_saver_s_grey_is_noted(tmp_path):
    states = OccupancyGrid.load(CASES / "transparent-map.yaml").cell_map().over(Box(0, 0, 10, 10))
    assert np.bincount(states.ravel())[[WALL, FREE, UNKNOWN]].tolist() == [10, 40, 50]
    assert "grey 205" in OccupancyGrid.load(ros_map(tmp_path, [[0, 205, 254]], free_thresh=0.25)).notes[0]


def test_coarser_cells_lose_no_wall(tmp_path):
    pixels = np.full((8, 8), 254)
    pixels[:, 0] = 0
    assert OccupancyGrid.load(ros_map(tmp_path, pixels), 2).cell_map().states.tolist() == [[WALL, FREE]] * 2


def test_a_posterior_is_reloaded_and_continued(tmp_path):
    scans, sensor = room_scans(), SensorModel(noise=0.05, dropout=0.3)
    OccupancyGrid(0.1, sensor).add(scans[:6]).save(tmp_path / "a.npz")
    continued = OccupancyGrid.load(tmp_path / "a.npz").add(scans[6:])
    pd.testing.assert_frame_equal(continued.to_frame(), OccupancyGrid(0.1, sensor).add(scans).to_frame())
    assert (continued.scans, continued.sensor) == (12, sensor)


def test_an_empty_grid_saves_only_as_a_posterior(tmp_path):
    OccupancyGrid().save(tmp_path / "a.npz")
    assert OccupancyGrid.load(tmp_path / "a.npz").to_frame().empty
    with pytest.raises(InputError, match="empty"):
        OccupancyGrid().save(tmp_path / "a.yaml")


FORMAT_1 = Path(__file__).with_name("map_format1.npz")


def test_format_1_still_opens():
    grid = OccupancyGrid.load(FORMAT_1)
    assert (grid.resolution, grid.scans, grid.sensor.dropout) == (0.25, 3, 0.1)
    assert walls(grid)[["x", "y", "hits", "passes"]].to_numpy().tolist() == [[1.125, 0.125, 2, 1]]


def test_later_formats_and_pickles_are_refused(tmp_path):
    arrays = dict(np.load(FORMAT_1))
    np.savez(
        tmp_path / "a.npz",
        **arrays | {"header": str(arrays["header"]).replace('"version": 1', '"version": 3')},
    )
    with pytest.raises(InputError, match="upgrade"):
        OccupancyGrid.load(tmp_path / "a.npz")
    np.savez(tmp_path / "a.npz", **arrays | {"cells": np.array([print], dtype=object)})
    with pytest.raises(InputError, match="not a valid saved map"):
        OccupancyGrid.load(tmp_path / "a.npz")


@given(st.integers(0, 2000), st.binary(max_size=4))
def test_a_damaged_posterior_gets_only_our_own_error(write, place, junk):
    good = FORMAT_1.read_bytes()
    place %= len(good)
    with contextlib.suppress(InputError):
        assert OccupancyGrid.load(write(good[:place] + junk + good[place + 4 :], "a.npz")).scans == 3


@given(
    st.sampled_from(["image", "resolution", "origin", "negate", "mode", "free_thresh"]),
    st.one_of(st.text(max_size=5), st.floats(), st.none(), st.lists(st.floats(), max_size=4)),
)
def test_a_damaged_ros_map_gets_only_our_own_error(tmp_path, key, value):
    try:
        OccupancyGrid.load(ros_map(tmp_path, [[0, 254]], **{key: value}))
    except InputError as error:
        assert "map.yaml" in str(error)
