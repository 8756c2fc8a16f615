from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from drives import DATA, misses, true_poses, true_scans, with_odometry
from PIL import Image

from battlebayes import Particles
from sensors import OccupancyGrid, locate, read_log

START = (*true_poses()[0, :2], np.degrees(true_poses()[0, 2]))


@cache
def office():
    return OccupancyGrid().add(true_scans(seed=1))


def test_it_follows_a_robot_from_a_known_start_in_a_posterior_or_a_ros_map(tmp_path):
    office().save(tmp_path / "a.yaml")
    scans = true_scans()[:100]
    for saved in (office(), tmp_path / "a.yaml"):
        found = locate(with_odometry(scans), saved, START)
        errors = misses(found.trajectory.poses, scans)
        assert errors.mean() < 0.025 and (errors < found.to_frame().spread).mean() > 0.9
    assert isinstance(found.belief, Particles) and list(found.belief.to_frame()) == [
        "x",
        "y",
        "yaw",
        "probability",
    ]


def test_it_finds_a_robot_from_nowhere_and_again_after_it_is_carried_away():
    def carried(steps):
        steps[49] = 0
        return steps

    scans = true_scans()[:50] + true_scans()[170:230]
    errors = misses(locate(with_odometry(scans, carried), office()).trajectory.poses, scans)
    assert errors[30:50].max() < 0.1 and errors[-20:].max() < 0.1


def test_the_yaw_of_a_start_is_in_degrees_and_a_wrong_one_is_noted_and_overcome():
    scans = true_scans()[170:230]
    x, y, yaw = scans[0].pose
    right, wrong = (locate(scans, office(), (x, y, np.degrees(yaw) + off)) for off in (0, 120))
    assert abs(yaw) > 1 and not right.notes and misses(right.trajectory.poses, scans).max() < 0.1
    assert "not as given" in wrong.notes[0] and misses(wrong.trajectory.poses, scans)[-1] < 0.1


def test_a_few_beams_are_enough_to_follow():
    scans = [replace(scan, angles=scan.angles[::15], ranges=scan.ranges[::15]) for scan in true_scans()[:150]]
    raw = with_odometry(scans)
    assert misses(locate(raw, office(), START).trajectory.poses, scans).max() < 0.3
    assert misses(np.array([scan.pose for scan in raw]), scans).max() > 1


def test_the_command_writes_its_table_picture_and_animation(command):
    office().save("a.npz")
    line = f"locate {DATA}/office_raw.log.gz --map a.npz"
    assert "It ends at 2.4" in command(f"{line} --csv a.csv --plot a.png")
    table = pd.read_csv("a.csv")
    assert list(table)[:5] == ["t", "x", "y", "yaw", "spread"] and Image.open("a.png").width > 500
    assert (
        misses(table[["x", "y", "yaw"]].to_numpy(), list(read_log(DATA / "office.log.gz")))[10:].max() < 0.1
    )
    locate(true_scans()[:20], office()).animate("a.gif", frames=3)
    assert Image.open("a.gif").n_frames > 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--map none.npz", "No such file"),
        ("--map a.npz --start 1", "X,Y"),
        ("--map a.npz --start 1,2,north", "finite number"),
        ("--map a.npz", "walls and floor"),
    ],
)
def test_mistakes_get_one_message(command, options, message):
    OccupancyGrid().save("a.npz")
    assert message in command(f"locate {DATA}/office.log.gz {options}")


def test_a_robot_is_not_found_where_its_beams_would_pass_through_walls():
    scans = true_scans()[:100]
    nearer = [replace(scan, ranges=np.asarray(scan.ranges) / 2) for scan in scans[::10] for _ in range(30)]
    right, wrong = (
        locate(scans, grid, START) for grid in (office(), OccupancyGrid().add([*true_scans(seed=1), *nearer]))
    )
    assert right.summary().startswith("Found the robot at 100%") and "It ends at" in right.summary()
    assert wrong.fits.mean() > 0.9 and "It ends at" not in wrong.summary() and "best guess" in wrong.summary()
