import bz2
import contextlib
import gzip
import lzma
import math
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rooms import CASES, HALF_CIRCLE, flaser, off_the_walls, room_ranges, room_scans, walls

from battlebayes import InputError
from sensors import OccupancyGrid, Scan, read_log


def carmen(scans):
    return "# a log\nPARAM robot_use_laser on\n" + "".join(f"ODOM 0 0 0\n{flaser(scan)}" for scan in scans)


def robotlaser(ranges, start=-1.0, range_max=8.0, pose="1 2 0.5"):
    readings = f"{len(ranges)} {' '.join(map(str, ranges))} 2 9 9"
    return f"ROBOTLASER1 0 {start} 2 0.5 {range_max} 0.01 1 {readings} {pose} 7 7 7 0 0 0 0 0 1.5 robot 1.5\n"


@pytest.mark.parametrize(
    ("name", "pack"),
    [("a.log", bytes), ("a.log.gz", gzip.compress), ("a.bz2", bz2.compress), ("a.xz", lzma.compress)],
)
def test_carmen_logs_compressed_or_not(write, name, pack):
    log = read_log(write(pack(carmen(room_scans()).encode()), name))
    assert (len(log), log.rays, log.notes) == (12, 12 * 180, [])
    assert off_the_walls(OccupancyGrid().add(log)) < 0.05


@pytest.mark.parametrize(("beams", "last"), [(180, 89), (181, 90), (360, 89.5), (361, 90), (3, 90)])
def test_flaser_beams(write, beams, last):
    (scan,) = read_log(write(flaser(Scan(0, 0, 0, np.zeros(beams), np.full(beams, 2.0))), "a.log"))
    assert np.degrees(scan.angles[[0, -1]]) == pytest.approx([-90, last]) and scan.returned.all()


@pytest.mark.parametrize(
    ("beams", "parameters", "first", "last"),
    [
        (401, {}, -50, 50),
        (541, {}, -135, 135),
        (769, {}, -135, 135),
        (201, {"resolution": 0.5}, -50, 50),
        (181, {"fov": 1.570796}, -45, 45),
        (180, {"fov": 180, "resolution": 1}, -90, 89),
        (361, {"fov": 180, "resolution": 1}, -90, 90),
    ],
)
def test_flaser_follows_its_parameters_or_else_its_number_of_beams(write, beams, parameters, first, last):
    head = "".join(f"PARAM laser_front_laser_{name} {value} 0 h 0\n" for name, value in parameters.items())
    (scan,) = read_log(write(head + flaser(Scan(0, 0, 0, np.zeros(beams), np.full(beams, 2.0))), "a.log"))
    assert np.degrees(scan.angles[[0, -1]]) == pytest.approx([first, last]) and scan.time == 1.5


@pytest.mark.parametrize(("name", "scans"), [("flaser401.log", 1), ("rlaser.log", 2), ("cut.log", 5)])
def test_the_walls_of_a_room_from_unusual_logs(name, scans):
    log = read_log(CASES / name)
    assert len(log) == scans and off_the_walls(OccupancyGrid().add(log), (-3, 3, -2, 2)) < 0.05
    assert ("cut short" in "".join(log.notes)) == (name == "cut.log")


def test_a_cut_archive_loses_only_its_end(write):
    log = read_log(write(gzip.compress(carmen(room_scans(60)).encode())[:-200], "A.LOG.GZ"))
    assert len(log) > 45 and "cut short" in log.notes[0]


def test_a_heading_is_used_and_other_parts_of_a_pose_are_named(write, tmp_path):
    table = pd.read_csv(CASES / "yaw_in_degrees.csv").assign(qw=1, t=12.5)
    table.to_excel(tmp_path / "a.XLSX", engine="openpyxl")
    for source in (table, tmp_path / "a.XLSX", write(gzip.compress(table.to_csv().encode()), "a.csv.gz")):
        log = read_log(source)
        (scan,) = log
        assert scan.points() == pytest.approx(np.array([[0, 1], [-2, 0]])) and scan.time == 12.5
        assert len(log.notes) == 1 and "'qw'" in log.notes[0]


def test_robotlaser_lines_have_their_own_angles_limit_and_pose(write):
    first, second = read_log(write(robotlaser([1, 8.0, 3]) + robotlaser([1, 2], start=-0.5), "a.clf"))
    assert (first.x, first.y, first.yaw) == (1, 2, 0.5) and first.returned.tolist() == [True, False, True]
    assert (first.angles.tolist(), second.angles.tolist()) == ([-1, -0.5, 0], [-0.5, 0])


def test_a_scan_logged_in_both_forms_counts_once(write):
    twice = flaser(Scan(1, 2, 0.5, [0, 0, 0], [1, 2, 3])) + robotlaser([1, 2, 3])
    assert [scan.angles[0] for scan in read_log(write(twice * 2, "a.log"))] == [-1, -1]


@pytest.mark.parametrize(
    "code", [81.83, 50.0, 8.19, 5.6, 4.0, 2.5, 0.01, 0.0, -1.0, 65535.0, math.inf, math.nan]
)
def test_no_return_never_becomes_a_wall_whatever_its_value(write, code):
    scans = room_scans(20)
    for index, scan in enumerate(scans):
        scan.ranges[5 * index : 5 * index + 20] = code
    assert off_the_walls(OccupancyGrid().add(read_log(write(carmen(scans), "a.log")))) < 0.05


@pytest.mark.parametrize(("wall", "code"), [(2, 81.91), (10, 81.91), (10, 50), (6, 8), (2, 8)])
def test_no_return_is_found_in_a_single_scan_typed_by_hand(write, wall, code):
    (scan,) = read_log(write(flaser(Scan(0, 0, 0, np.zeros(180), [wall] * 30 + [code] * 150)), "a.log"))
    assert scan.returned.sum() == 30


@pytest.mark.parametrize("code", [81.91, 70.0])
def test_a_rare_long_return_below_the_code_is_kept(write, code):
    scans = room_scans()
    scans[0].ranges[:20], scans[1].ranges[0] = code, 30.0
    assert max(scan.ranges[scan.returned].max() for scan in read_log(write(carmen(scans), "a.log"))) == 30


def test_a_robot_that_stands_still_keeps_its_walls(write):
    log = read_log(write(carmen(room_scans(1) * 100), "a.log"))
    assert not log.notes and all(scan.returned.all() for scan in log)


def drive(write, places, angles, room, limit=math.inf):
    """An exact sensor that moves along the x axis and never turns."""
    rows = [
        f"{x},0,{angle},{min(reading, limit):.4f}\n"
        for x in places
        for angle, reading in zip(angles, room_ranges(x, 0, angles, room), strict=True)
    ]
    return read_log(write("x,y,angle,range\n" + "".join(rows)))


FOUR, CORRIDOR = np.radians([0, 90, 180, 270]), (-10, 10, -1, 1)


@pytest.mark.parametrize(
    ("places", "angles"),
    [(np.linspace(-8, 8, 60), FOUR), (np.linspace(-8, 8, 60), HALF_CIRCLE), ([-0.5, 0, 0.5, 0] * 20, FOUR)],
)
def test_real_ranges_that_repeat_along_a_corridor_are_kept(write, places, angles):
    log = drive(write, places, angles, CORRIDOR)
    assert not log.notes and all(scan.returned.all() for scan in log)


@pytest.mark.parametrize("digits", [1, 2])
@pytest.mark.parametrize("turning", ["wavering", "spinning"])
def test_a_few_beams_that_repeat_the_range_of_the_farthest_wall_keep_it(digits, turning):
    yaws = np.random.default_rng(0).normal(0, 0.06, 60) if turning == "wavering" else 0.11 * np.arange(60)
    angles = (yaws[:, None] + FOUR).ravel()
    ranges = room_ranges(0, 0, angles, (-3, 9, -1, 1)).round(digits)
    table = pd.DataFrame({"x": 0, "y": 0, "angle": angles, "range": ranges, "scan": np.arange(240) // 4})
    assert all(scan.returned.all() for scan in read_log(table))


def test_the_short_code_of_a_sonar_is_found(write):
    log = drive(write, np.linspace(-8, 8, 40), FOUR, CORRIDOR, 2.55)
    assert 1 <= max(scan.ranges[scan.returned].max() for scan in log) < 2.55


@pytest.mark.parametrize(("name", "cells"), [("hall.csv", 160), ("still.csv", 4)])
def test_a_reading_that_a_wall_explains_stays_a_wall(name, cells):
    assert len(walls(OccupancyGrid().add(read_log(CASES / name)))) == cells


def test_the_limit_of_a_lidar_that_spins_in_one_place_is_found():
    rng = np.random.default_rng(0)
    degrees = np.arange(0, 3600, 0.9) % 360 + rng.uniform(0, 0.3, 4000)
    ranges = np.minimum(room_ranges(0, 0, np.radians(degrees)) + rng.normal(0, 0.01, 4000), 3.3)
    table = pd.DataFrame({"Degrees": degrees, "Range": (1000 * ranges).round()})
    with pytest.raises(InputError, match="--stationary"):
        read_log(table)
    assert "--unit mm" in read_log(table, stationary=True).notes[-1]
    log = read_log(table, stationary=True, unit="mm")
    assert len(log) == 10 and off_the_walls(OccupancyGrid().add(log)) < 0.08


def test_a_stated_range_max_replaces_the_search(write):
    path = write(flaser(Scan(0, 0, 0, np.zeros(180), [9.0] * 170 + [12.0] * 10)), "a.log")
    assert [scan.returned.sum() for scan in read_log(path, range_max=10)] == [170]


@pytest.mark.parametrize(
    ("name", "longest"), [("aces", 49.91), ("acapulco", 49.95), ("csail", 35.12), ("freiburg-101", 73.98)]
)
def test_the_codes_of_real_logs_are_found_and_their_long_returns_kept(shared_data, name, longest):
    log = read_log(shared_data / f"mapping/carmen/{name}-corrected.log.gz")
    assert max(scan.ranges[scan.returned].max(initial=0) for scan in log) == longest


@pytest.mark.parametrize("place", [0, 5, 11])
def test_a_wild_pose_and_a_wild_range_are_left_out_with_a_note(write, place):
    scans = room_scans()
    scans[place].x, scans[3].ranges[7] = 1e6, 4e5
    log = read_log(write(carmen(scans), "a.log"))
    assert len(log) == 11 and f"line {4 + 2 * place}" in log.notes[0] and "400000" in log.notes[1]
    assert off_the_walls(OccupancyGrid().add(log)) < 0.05


def test_memory_follows_the_map_and_not_the_log(write, monkeypatch):
    monkeypatch.setattr("sensors.mapping.grid.BATCH_RAYS", 2000)

    def peak(repeats):
        path = write(carmen(room_scans(50)) * repeats, "a.log")
        tracemalloc.start()
        OccupancyGrid().add(read_log(path))
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    OccupancyGrid().add(room_scans(1))
    assert peak(6) < peak(1) + 100_000


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("ODOM 1\nFLASER 3 1 2 3 0 0\n", "a.log", "line 2: the line is cut short"),
        ("FLASER 2 1 2 3 0 0 0 0 0 0 1 robot 1\n", "a.log", "line 1: the line is too long"),
        ("FLASER 2 1 x 0 0 0 0 0 0 1 robot 1\n", "a.log", "line 1: .*'x'"),
        ("FLASER 1 1 nan 0 0 0 0 0 1 robot 1\n", "a.log", "line 1: the pose"),
        ("ODOM 1 2 3\n", "a.log", "found no scans"),
        ("FLASER", "a.gz", "Not a gzipped file"),
        ("FLASER 1 1 0 0 0 0 0 0\nFLASER 2 1\nODOM 1\n", "a.log", "line 2: the line is cut short"),
        ("x" * 1_000_001, "a.log", "longer than the limit"),
        ("x,y,angle,range\n", "a.csv", "has no scans"),
        ("x,y,angle,range\n0,0,0,1\n".encode("utf-16"), "a.txt", "not UTF-8"),
        ("x,y,theta,heading,angle,range\n0,0,1,1,0,1\n", "a.csv", "both 'heading' and 'theta'"),
        ("x,y,angle,range\n0,0,90,1\n", "a.csv", "line 2: .*degrees"),
        ("x;y;angle;range\n0;0.5;0;1,200\n", "a.csv", "line 2: .*points and commas"),
        ("x,y,angle,range\nm,m,rad,ft\n0,0,0,1\n", "a.csv", "line 2: .*'range' is in 'ft'; use one of m"),
        ("x,y,degrees,range\nm,m,rad,m\n0,0,0,1\n", "a.csv", "both deg and rad"),
        ("x,y,angle,range_mm\n0,0,0,1\n", "a.csv", "but x does not"),
        ("x,y,angle,range\nm,m,rad,m\n", "a.csv", "has no scans"),
        ("x,y,angle,range\n0,,0,1\n", "a.csv", "line 2: y must be"),
        ("OK (ask rays 1) 1 worldspawn 5 0 0\n", "a.txt", "no poses"),
        ("OK (ask rays 1) 1 worldspawn 5 0\n", "a.txt", "line 1: each ray"),
    ],
    ids=range(20),
)
def test_bad_logs_get_a_message_with_the_cause(write, text, name, message):
    with pytest.raises(InputError, match=message):
        read_log(write(text, name))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffMy rays\r\n\r\nRange; Y ;X;note;Angle\r\n2,0;0,5;0,5;a;0\r\n;;;;\r\n1;0,5;0,5;b;1,5707963\r\n",
        "x,y,degrees,range\n0.5,0.5,0,2\n0.5,0.5,90,1\n0.5,0.5,180,\n",
        "x,y,yaw,degrees,range\n0.5,0.5,90,-90,2\n0.5,0.5,90,0,1\n",
        "x,y,Heading (rad),degrees,range\n0.5,0.5,1.5707963,-90,2\n0.5,0.5,1.5707963,0,1\n",
        "x,y,yaw,theta,degrees,range\n0.5,0.5,90,7,-90,2\n0.5,0.5,90,7,0,1\n",
        "x,y,angle,range\nm,m,rad,m\n0.5,0.5,0,2\n0.5,0.5,1.5707963,1\n",
        "x;y;angle;range;note\n[cm];[cm];[°];[mm];-\n50;50;0;2000\n50;50;90;1000\n",
        "x,y,angle,range\n,,Degrees,\n0.5,0.5,0,2\nx,y,angle,range\n,,Degrees,\n0.5,0.5,90,1\n",
        "X (m),Y [m],angle_deg,Range/mm,yaw,Time (UTC)\n0.5,0.5,-90,2000,90,noon\n0.5,0.5,0,1000,90,noon\n",
        "x\ty\tend_x\tend_y\n0.5\t0.5\t2.5\t0.5\n0.5\t0.5\t0.5\t1.5\n",
    ],
)
def test_tables_of_rays_as_people_save_them(write, text):
    clean = write("x,y,angle,range\n0.5,0.5,0,2\n0.5,0.5,1.5707963,1\n")
    expected, found = (
        OccupancyGrid(0.2).add(read_log(path)).to_frame() for path in (clean, write(text, "b.txt"))
    )
    pd.testing.assert_frame_equal(found, expected, atol=1e-5)


def test_stated_units_settle_long_ranges_and_times_and_are_not_overruled(write):
    path = write("t,x,y,angle,range\nms,m,m,rad,m\n1500,0,0,0,70\n")
    assert not read_log(path).notes and [(scan.time, *scan.ranges) for scan in read_log(path)] == [(1.5, 70)]
    with pytest.raises(InputError, match="leave out --unit"):
        read_log(path, unit="cm")


def test_rows_make_a_new_scan_when_the_place_or_a_direction_comes_again(write):
    log = read_log(write("x,y,angle,range,Max Range\n0,0,0,1,\n0,0,1,3,3\n0,0,0,1,\n1,0,2,inf,\n"))
    assert [scan.returned.tolist() for scan in log] == [[True, False], [True], [False]]


TRANSCRIPT = """do getwhere
OK (do getwhere) 8 8 24 0 0 0 0
OK (do turnby 90)
12:00:01 < OK (ask rays 4) 1 worldspawn 0 160 0 2 player -64 0 0 3 worldspawn 0 -32 0 4 none 48 0 0
OK (do walkby 100)
OK (ask rays 1) 1 worldspawn 0 150 0
\x1b[31mTELL\xa0STOPPED 64\x1b[0m
ERR (do turnby x) no
ok (ASK RAYS 1) 1 WORLDSPAWN 0 96 0
OK (do walkby 5)
OK (ask rays 1) 1 worldspawn 0 91 0
OK (do getwhere) 8 77 24 0 90 0 0
"""


def test_a_transcript_follows_the_agent_and_takes_no_player_for_a_wall(write):
    log = read_log(write(TRANSCRIPT, "a.txt"))
    assert walls(OccupancyGrid(16).add(log))[["x", "y", "hits"]].to_numpy().tolist() == [
        [8, -24, 1],
        [8, 168, 3],
    ]
    assert log.notes == ["Left out 1 of 4 sets of rays, asked from an unknown place."]


JUNK = st.one_of(
    st.text(max_size=4), st.sampled_from(["nan", "inf", "-1", "1e308", "1e-320", "9" * 30, "\n", '"'])
)


@pytest.mark.parametrize(
    "good",
    [
        flaser(Scan(0, 0, 0, [0, 0, 0], [1, 2, 3])) * 3,
        robotlaser([1, 2, 3]),
        TRANSCRIPT,
        "x, y, angle, range, range_max\n0, 0, 0, 1, 5\n1, 1, 1, 2, 5\n",
    ],
    ids=["flaser", "robotlaser", "transcript", "table"],
)
@given(changes=st.lists(st.tuples(st.integers(0, 999), JUNK), min_size=1, max_size=3))
def test_bad_input_gets_only_our_own_error(write, good, changes):
    words = good.split(" ")
    for place, junk in changes:
        words[place % len(words)] = junk + "," * words[place % len(words)].endswith(",")
    with contextlib.suppress(InputError):
        log = read_log(write(" ".join(words), "a.txt"))
        assert OccupancyGrid(4).add(log).scans == len(log)
