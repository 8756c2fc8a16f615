import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from drives import ANGLES, DATA, at, misses, true_poses, true_scans, with_odometry
from PIL import Image
from rooms import HALF_CIRCLE, off_the_walls, room_ranges, room_scans, walls
from scipy.optimize import least_squares

from sensors import OccupancyGrid, Scan, correct_poses, make_map, read_log
from sensors.poses import graph
from sensors.poses.geometry import compose, length, relative


def as_table(scans):
    rows = [
        (each.time, *each.pose, *beam)
        for each in scans
        for beam in zip(each.angles, each.ranges, strict=True)
    ]
    return pd.DataFrame(rows, columns=["t", "x", "y", "yaw", "angle", "range"])


def jumpy(steps):
    steps[20::40] += (1.5, -1, 1.2)
    return steps


@pytest.mark.parametrize(
    "spoil",
    [lambda steps: steps, jumpy, lambda steps: steps * (-1, -1, 1), np.zeros_like],
    ids=["drifting", "jumping", "reversed", "none"],
)
def test_the_true_poses_are_found_whatever_the_odometry(spoil):
    found = correct_poses(with_odometry(true_scans(), spoil))
    errors, frame = misses(found.poses, true_scans()), found.to_frame()
    assert found.corrected and errors.max() < 0.1 and errors.mean() < 0.03
    assert (errors < 3 * frame.spread).all() and frame.spread.max() < 0.2
    assert frame.t.tolist() == [scan.time for scan in true_scans()]


def test_poses_that_are_right_stay_as_they_are():
    found = correct_poses(true_scans())
    assert not found.corrected and (found.poses == true_poses()).all()
    assert correct_poses(true_scans()[:30], "correct").corrected
    assert not correct_poses(with_odometry(true_scans()), "given").corrected


def test_correcting_a_real_bag_removes_doubled_walls_and_loses_none(shared_data):
    bag = shared_data / "mapping/bags/turtlebot4"
    given, auto = (make_map(bag, poses=poses, holdout=True) for poses in ("given", "auto"))
    assert len(walls(auto.grid)) < 0.9 * len(walls(given.grid))
    assert auto.holdout.scores.walls_found > 0.8 > given.holdout.scores.walls_found
    assert auto.holdout.scores.false_walls < given.holdout.scores.false_walls


def test_a_frozen_sensor_and_a_few_beams_leave_the_odometry_alone():
    (scan,) = room_scans(1)
    frozen = [replace(scan, x=x) for x in np.arange(0, 5, 0.1)]
    few = [replace(each, angles=ANGLES[::30], ranges=each.ranges[::30]) for each in true_scans()]
    for scans in (frozen, few):
        assert misses(correct_poses(scans, "correct").poses, scans).max() < 1e-6


def test_scans_that_hardly_change_do_not_overrule_a_drive():
    (scan,) = room_scans(1)
    assert not correct_poses(
        [replace(scan, x=x, ranges=scan.ranges + x / 100) for x in np.arange(0, 3, 0.1)]
    ).corrected


def test_a_sensor_that_starts_blind_is_followed():
    raw = with_odometry(true_scans()[:60])
    found = correct_poses([replace(raw[0], ranges=raw[0].ranges * np.nan), *raw], "correct")
    assert misses(found.poses[1:], true_scans()[:60]).max() < 0.05 and found.to_frame().spread.max() < 0.2


def test_a_pause_in_the_recording_is_bridged():
    kept = [*range(90), *range(115, len(true_scans()))]
    raw, truth = ([scans[number] for number in kept] for scans in (with_odometry(true_scans()), true_scans()))
    assert misses(correct_poses(raw).poses, truth).max() < 0.15


def test_a_second_sensor_follows_the_first():
    mount, both = np.array([-0.1, 0, math.pi]), []
    for scan in with_odometry(true_scans()[:120]):
        rear = replace(scan, ranges=scan.ranges * np.nan, sensor="rear")
        both += [scan, *at([rear], [compose(scan.pose, mount)])]
    found = correct_poses(both).poses
    assert length(found[1::2] - compose(true_poses()[:120], mount)).max() < 0.1


@pytest.mark.parametrize("order", [1, -1], ids=["as stated", "against the stated order"])
def test_each_beam_has_its_own_time(order):
    def heading(time):
        return 1.5 * np.sin(time)

    scans, delays = [], order * np.linspace(0, 0.1, len(HALF_CIRCLE))
    for time in np.arange(0, 6, 0.1):
        ranges = room_ranges(0.3, 0.4, heading(time + delays) + HALF_CIRCLE)
        scans.append(Scan(0.3, 0.4, heading(time), HALF_CIRCLE, ranges, time=time, duration=0.1))
    found = correct_poses(scans)
    assert (
        off_the_walls(OccupancyGrid().add(found.place(scans)))
        < 0.1
        < off_the_walls(OccupancyGrid().add(scans))
    )


def ring(rng, count=12):
    angles = np.linspace(0, math.tau, count, endpoint=False)
    truth = np.column_stack([5 * np.cos(angles), 5 * np.sin(angles), angles])
    start = np.vstack([truth[0], rng.normal(truth[1:], 0.02)])
    edges = graph.Edges.chain(start, np.full((count - 1, 3), 0.05))
    return truth, start, edges.joined([(count - 1, 0, relative(truth[-1], truth[0]), 400 * np.eye(3))])


def test_the_graph_gives_the_least_squares_poses_and_their_deviations():
    truth, start, edges = ring(np.random.default_rng(0))
    edges = edges._replace(doubtful=edges.doubtful & False)
    exact = least_squares(
        lambda rest: 20 * edges.errors(np.vstack([truth[0], rest.reshape(-1, 3)])).ravel(), start[1:].ravel()
    )
    poses = graph.optimise(start, edges)
    assert poses[1:].ravel() == pytest.approx(exact.x, abs=1e-4)
    deviations = np.sqrt(np.linalg.inv(exact.jac.T @ exact.jac).diagonal())
    assert graph.deviations(poses, edges, np.random.default_rng(0))[1:].ravel() == pytest.approx(
        deviations, rel=0.25
    )


def test_a_false_closure_does_not_wreck_the_graph():
    truth, start, edges = ring(np.random.default_rng(0))
    assert (
        length(graph.optimise(start, edges.joined([(2, 8, np.zeros(3), 400 * np.eye(3))])) - truth).max()
        < 0.1
    )


def test_logs_are_corrected_and_then_aligned_and_one_without_poses_is_mapped():
    first, second = true_scans()[:110], true_scans()[40:130]
    made = make_map([as_table(with_odometry(first)), as_table(second).drop(columns=["x", "y", "yaw"])])
    assert misses(made.trajectory.poses, first + second).max() < 0.1
    assert all(words in " ".join(made.notes) for words in ("Corrected", "no poses", "Aligned"))


def test_map_corrects_by_default_and_says_where_given_poses_disagree(command):
    text = command(f"map {DATA}/office_raw.log.gz --trajectory a.csv --plot a.png")
    assert "Corrected the poses" in text and "disagree" not in text and Image.open("a.png").width > 500
    table = pd.read_csv("a.csv")
    assert list(table)[:4] == ["t", "x", "y", "yaw"]
    assert misses(table[["x", "y", "yaw"]].to_numpy(), list(read_log(DATA / "office.log.gz"))).max() < 0.1
    text = command(f"map {DATA}/office_raw.log.gz --poses given --trajectory a.csv")
    assert "disagree" in text and "office_raw.log.gz, line" in text


def test_sonar_cones_give_walls_without_spikes():
    """An echo is from the nearest thing in a cone, and one in ten glances off and comes back late."""
    rng, angles, scans = np.random.default_rng(0), np.radians([-90, -45, -15, 15, 45, 90]), []
    for x in np.arange(-5, 5, 0.05):
        cones = angles[:, None] + np.radians(np.linspace(-12, 12, 25))
        ranges = room_ranges(x, 0, cones, (-9, 7.01, -1.02, 1.03)).min(axis=1)
        scans.append(
            Scan(
                x,
                0,
                0,
                angles,
                ranges + (rng.random(6) < 0.1) * rng.uniform(0.5, 2, 6),
                cone=math.radians(24),
            )
        )
    grid = OccupancyGrid().add(scans)
    frame = grid.to_frame().query("-4 < x < 4 and state != 'unknown'")
    found = frame[frame.state == "wall"]
    assert grid.scans == len(scans) and frame.y.abs().max() < 1.2 and found.y.abs().min() > 0.9
    assert len(found.groupby(["x", found.y > 0])) > 0.95 * 2 * 160
