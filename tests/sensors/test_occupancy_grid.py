import math
import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rooms import off_the_walls, ray, room_ranges, room_scans, walls
from scipy.stats import beta

from battlebayes import Counts, InputError
from sensors import OccupancyGrid, Scan, SensorModel, agreement, holdout, read_log
from sensors.mapping.tracing import NEAR


def crossed(start, end):
    """Brute force: the cells that hold the middle of some stretch between two edges."""
    start, way = np.array(start), np.subtract(end, start)
    cuts = [0, 1]
    for axis in (0, 1):
        low, high = sorted((start[axis], end[axis]))
        cuts += [(edge - start[axis]) / way[axis] for edge in range(math.ceil(low), math.floor(high) + 1)]
    cuts = np.sort(cuts)
    return set(map(tuple, np.floor(start + (cuts[1:] + cuts[:-1])[:, None] / 2 * way).astype(int).tolist()))


@given(st.integers(0, 10**6))
def test_the_tally_matches_brute_force(seed):
    rng, hits, passes, scans = np.random.default_rng(seed), Counter(), Counter(), []
    for _ in range(3):
        scan = Scan(*rng.uniform(-40, 40, 3), rng.uniform(0, 1.5, 8), rng.uniform(0.01, 60, 8), range_max=50)
        lengths = np.minimum(scan.ranges, 50) * np.exp(1j * (scan.yaw + scan.angles))
        ends = np.column_stack([scan.x + lengths.real, scan.y + lengths.imag])
        last = list(map(tuple, np.floor(ends).astype(int).tolist()))
        stopped = {cell for cell, returned in zip(last, scan.returned, strict=True) if returned}
        hits.update(stopped)
        on_the_way = [crossed((scan.x, scan.y), end) - {cell} for end, cell in zip(ends, last, strict=True)]
        passes.update(set().union(*on_the_way) - stopped)
        scans.append(scan)
    frame = OccupancyGrid(1).add(scans, confirmed=True).to_frame()
    cells = list(zip(np.floor(frame.x), np.floor(frame.y), strict=True))
    assert +Counter(dict(zip(cells, frame.hits, strict=True))) == hits
    assert +Counter(dict(zip(cells, frame.passes, strict=True))) == passes


def test_a_reading_of_range_max_draws_no_wall():
    for reading in (5.6, np.float32(5.6), 7):
        scan = Scan(0.025, 0.025, 0, [0], np.array([reading]), range_max=5.6)
        assert set(OccupancyGrid().add(scan).to_frame().state) == {"free"}


def test_infinity_clears_cells_and_nan_does_not():
    cleared = OccupancyGrid().add(ray(math.inf, range_max=2)).to_frame()
    assert len(cleared) == 40 and (cleared.probability < 0.2).all()
    for nothing in (math.nan, -math.inf, 0, -1):
        assert OccupancyGrid().add(ray(nothing, range_max=2)).to_frame().empty


def test_dropouts_neither_erase_a_wall_nor_clear_behind_it():
    grid = OccupancyGrid().add([ray(1)] * 4 + [ray(math.inf, range_max=2)] * 4)
    frame = grid.to_frame()
    assert walls(grid).x.tolist() == [1.025]
    assert frame[frame.x > 1.05].empty
    assert walls(grid.add([ray(math.inf, range_max=2)] * 60)).empty  # A door that has opened.


def hall_scans(room, dropout, seed=0):
    rng, angles = np.random.default_rng(seed), np.radians(np.arange(0, 360, 1.0))
    for x in np.linspace(-1, 1, 30):
        ranges = np.where(rng.random(360) < dropout, math.inf, room_ranges(x, 0.01, angles, room))
        yield Scan(x, 0.01, 0, angles, ranges, range_max=8)


@pytest.mark.parametrize("dropout", [0.1, 0.5])
def test_the_dropout_rate_is_learned_and_nothing_is_cleared_behind_walls(dropout):
    grid = OccupancyGrid()
    for scan in hall_scans((-2.01, 3.02, -1.52, 2.53), dropout):
        grid.add(scan)
    frame = grid.to_frame()
    assert grid.dropout == pytest.approx(dropout, abs=0.02)
    assert frame.x.between(-2.1, 3.1).all() and frame.y.between(-1.6, 2.6).all()
    assert len(walls(grid)) > 0.95 * 2 * (101 + 81)


@pytest.mark.parametrize("dropout", [0, 0.2])
def test_an_open_hall_is_cleared_and_its_one_wall_kept(dropout):
    scans = list(hall_scans((-50, 50, -1.52, 50), dropout))
    frame = OccupancyGrid().add(scans).to_frame()
    assert (frame[frame.y > 0].state == "free").sum() * 0.05**2 > 0.97 * math.pi * 8**2 / 2
    assert frame.query("y < -1.6 and abs(x) < 4").empty
    assert (frame.hits + frame.passes).max() == len(scans)


def test_a_real_lidar_s_dropouts_keep_its_walls(shared_data):
    """With them left out, there are 3,515 walls and 47,433 free cells."""
    states = OccupancyGrid().add(read_log(shared_data / "mapping/bags/turtlebot4")).to_frame().state
    assert (states == "wall").sum() > 0.9 * 3515 and (states == "free").sum() < 1.5 * 47_433


def test_the_sensor_model_weighs_doubtful_readings():
    def probability(scans, **sensor):
        return (
            OccupancyGrid(sensor=SensorModel(**sensor)).add(scans).at(1.025, 0.025).predict().probability[0]
        )

    stray, dark = [ray(3)] * 5 + [ray(1)], [ray(1)] + [ray(math.inf, range_max=2)] * 3
    assert probability(stray, spurious=0.2) < probability(stray, spurious=0)
    assert probability(dark, dropout=0.8) > probability(dark, dropout=0)
    for noise, cells in ((0.001, 1), (0.04, 9)):
        grid = OccupancyGrid(sensor=SensorModel(noise)).add(ray(1))
        blur = grid.tally.window(grid.box.grown(5))[NEAR]
        assert np.count_nonzero(blur) == cells and blur.sum() == pytest.approx(1)


def test_cell_edges_lie_on_multiples_of_the_resolution():
    grid = OccupancyGrid().add(ray(1.0, x=0.98, yaw=math.pi))
    assert walls(grid).x.tolist() == [-0.025] and grid.origin == (-0.05, 0)
    assert walls(grid).probability.item() > 0.65


def test_never_seen_differs_from_seen_both_ways():
    grid = OccupancyGrid().add([ray(1), ray(2)] * 100)
    both, never = grid.at(1.025, 0.025), grid.at(9, 9)
    assert isinstance(both, Counts)
    assert (
        both.predict().probability[0] == pytest.approx(0.5, abs=0.05)
        and never.predict().probability[0] == 0.5
    )
    assert both.deviation()[0] < 0.05 < 0.4 < never.deviation()[0]
    posterior = beta(*(both.strength * both.base.probability + both.observed))
    assert (grid.probability[0, 20], grid.deviation[0, 20]) == pytest.approx(
        (posterior.mean(), posterior.std())
    )


def test_a_cell_borrows_from_its_neighbours():
    through = ray(2)
    beside = [ray(1, y=0.025 + side * 0.05) for side in (-1, 1)] * 5
    alone, flanked = (
        OccupancyGrid().add(scans).at(1.025, 0.025) for scans in ([through], [through, *beside])
    )
    assert flanked.predict().probability[0] > 2 * alone.predict().probability[0]


def test_order_batches_and_merging_do_not_matter():
    scans = room_scans(200)
    whole = OccupancyGrid(0.02).add(scans)
    merged = OccupancyGrid(0.02).add(scans[:99:-1]).merge(OccupancyGrid(0.02).add(iter(scans[:100])))
    pd.testing.assert_frame_equal(whole.to_frame(), merged.to_frame(), atol=1e-4)
    assert merged.scans == 200 and off_the_walls(whole) < 0.02
    with pytest.raises(InputError, match="cannot merge"):
        whole.merge(OccupancyGrid())


def test_the_pool_grows_without_losing_counts():
    star = Scan(0.5, 0.5, 0.01, np.linspace(0, math.tau, 200, endpoint=False), np.full(200, 700.0))
    frame = OccupancyGrid(1).add([star, star]).to_frame()
    assert frame.hits.sum() == 400 and set(frame.hits + frame.passes) == {2}


@pytest.mark.parametrize(
    "wild", [ray(1, x=1e7, y=1e7), ray(1e6, yaw=1), ray(1e6), ray(1, x=1e300), ray(1e308, yaw=2)]
)
def test_one_wild_pose_or_range_is_refused_without_allocating(wild):
    grid = OccupancyGrid().add(ray(1))
    tracemalloc.start()
    with pytest.raises(InputError, match="wild pose or range"):
        grid.add([ray(1), wild])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6 and grid.scans == 2 and walls(grid).hits.tolist() == [2]


def test_coordinates_far_from_the_origin_keep_their_cells():
    assert walls(OccupancyGrid().add(ray(1, x=500_000.025, y=5_000_000.025))).x.tolist() == [500_001.025]


def test_agreement_falls_with_bad_poses():
    good, rng = room_scans(30), np.random.default_rng(0)
    bad = [
        Scan(scan.x + rng.normal(0, 0.3), scan.y + rng.normal(0, 0.3), scan.yaw, scan.angles, scan.ranges)
        for scan in good
    ]
    assert agreement(OccupancyGrid().add(good)) > 0.7 and agreement(OccupancyGrid().add(bad)) < 0.25
    assert math.isnan(agreement(OccupancyGrid().add(good[0])))


def test_holdout_scores_a_map_if_there_are_enough_scans():
    scans = room_scans(30)
    assert holdout(scans).scores.average_precision > 0.8
    with pytest.raises(InputError, match="too few scans"):
        holdout(scans[:4])


def test_held_out_scores_on_a_real_log(shared_data):
    """Against OctoMap's figures there: precision 0.530, and 74.0% of walls found with 1.28% false."""
    scores, plain = holdout(read_log(shared_data / "mapping/carmen/intel-corrected.log.gz"))
    assert plain[:2] == pytest.approx((0.637, 0.040), abs=5e-4)
    assert scores.average_precision > 1.2 * 0.530 and scores.log_loss < 0.9 * plain.log_loss
    assert scores.walls_found > 0.740 and scores.false_walls < 1.1 * 0.0128


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: OccupancyGrid(0),
        lambda: OccupancyGrid(math.nan),
        lambda: OccupancyGrid().add("intel.log"),
        lambda: SensorModel(dropout=1),
        lambda: Scan(0, 0, 0, [0, 1], [1]),
        lambda: Scan(math.nan, 0, 0, [0], [1]),
        lambda: ray(1, range_max=math.nan),
    ],
)
def test_mistakes_get_our_own_error(mistake):
    with pytest.raises(InputError):
        mistake()
