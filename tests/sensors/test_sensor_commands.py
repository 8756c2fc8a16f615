import subprocess
import sys

import pandas as pd
import pytest
from PIL import Image
from rooms import flaser, room_scans

from sensors import OccupancyGrid, QuagentServer, explore


@pytest.fixture
def logs(write):
    scans = list(map(flaser, room_scans(20)))
    write("".join(scans[:10]), "a.log")
    write("".join(scans[10:]), "b.log")


def test_map_reports_and_writes_everything(command, logs, tmp_path):
    text = command("map a.log --resolution 0.1 --holdout --out maps/a.yaml --csv a.csv --plot a.png")
    assert "10 scans" in text and "Agreement" in text and "average precision" in text
    assert {path.name for path in (tmp_path / "maps").iterdir()} == {"a.yaml", "a.pgm", "a.npz"}
    saved, table = OccupancyGrid.load("maps/a.npz").to_frame(), pd.read_csv("a.csv")
    pd.testing.assert_frame_equal(
        table[["x", "y", "probability"]], saved[["x", "y", "probability"]], atol=1e-6
    )
    assert Image.open("a.png").width > 500


def test_maps_are_continued_and_merged(command, logs):
    for line in ("a.log --resolution 0.1 --out a.npz", "b.log --resolution 0.1 --out b.npz"):
        command(f"map {line}")
    command("map a.log b.log --resolution 0.1 --csv whole.csv")
    for inputs in ("a.npz b.log", "a.npz b.npz"):
        command(f"map {inputs} --csv parts.csv")
        pd.testing.assert_frame_equal(pd.read_csv("parts.csv"), pd.read_csv("whole.csv"), atol=1e-5)
    command("map b.log --resolution 0.2 --out b.npz")
    assert "resolution 0.1 and 0.2" in command("map a.npz b.npz")


def test_agreement_is_not_reported_from_made_up_counts(command, logs):
    command("map a.log --out a.yaml")
    assert "Agreement" in command("map a.npz")
    for line in ("map a.yaml", "map a.npz --resolution 0.2"):
        assert "Map:" in (text := command(line)) and "Agreement" not in text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("map missing.log", "No such file"),
        ("map a.log --out a.pgm", "--out takes"),
        ("map a.log --csv a.log", "would be overwritten"),
        ("map a.log --resolution 0", "resolution"),
        ("map a.log --resolution 0.00001", "coarser resolution"),
        ("map a.log b.log --holdout", "exactly one log"),
        ("explore", "a world is needed"),
        ("explore nowhere", "no such file"),
        ("explore arena --start 1", "X,Y"),
        ("explore arena --animate a.mp4", "gif"),
        ("explore arena --transcript a.txt", "needs --server"),
        ("quagent arena --port 70000", "port"),
    ],
)
def test_mistakes_get_one_message(command, logs, line, message):
    text = command(line)
    assert text.startswith("Error: ") and message in text


@pytest.mark.parametrize(
    "line",
    [
        "explore a.yaml --out a.yml",
        "map b.log --out a.yml",
        "map b.log --out alone.yaml",
        "map b.log --out theirs.yaml",
        "map a.yaml b.log --out a.npz",
        "map a.yaml b.log --out alone.npz",
        "map a.npz --resolution 0.2 --out alone.npz",
        "explore arena --from a.yaml --out alone.npz",
        "map a.log --csv b.log",
        "map a.log --plot theirs.png",
    ],
)
def test_other_files_and_better_maps_are_not_replaced(command, logs, tmp_path, write, line):
    command("map a.log --out a.yaml")
    write((tmp_path / "a.npz").read_bytes(), "alone.npz")
    write("image: theirs.png\nresolution: 0.1\norigin: [0, 0, 0]\n", "theirs.yaml")
    Image.new("L", (3, 3)).save("theirs.png")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "--force" in command(line)
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_a_command_runs_twice_and_force_replaces_anything(command, logs):
    for line in ("map a.log --out a.yaml --csv a.csv", "map a.yaml b.log --out b.yaml"):
        assert "Wrote" in command(line) and "Wrote" in command(line)
    assert "Wrote" in command("map a.yaml --out a.npz --force")


def test_ranges_that_are_not_in_metres_are_not_mapped_as_metres(command, write):
    write("x,y,degrees,range\n0,0,0,312\n0,0,90,144\n", "a.csv")
    assert "--unit cm" in command("map a.csv")
    assert "63 x 29 cells" in command("map a.csv --unit CM")


def test_explore_draws_a_fresh_seed_that_repeats_its_run(command):
    line = "explore arena --explorer frontier --until 0.3 --out a.npz"
    first, second = command(line), command(line)
    seed = OccupancyGrid.load("a.npz").seed
    assert f"Seed: {seed}" in second and f"Seed: {seed}" not in first
    assert command(f"{line} --seed {seed}") == second


def test_explore_writes_its_table_and_goes_on_from_its_map(command):
    assert "Doorways flagged" in command(
        "explore arena --explorer Columbus --until 0.6 --csv a.csv --out a.yaml --seed 0"
    )
    command(
        "explore arena --explorer frontier --until 0.9 --from a.yaml --start -250,-250 --csv b.csv --seed 0"
    )
    first, second = pd.read_csv("a.csv"), pd.read_csv("b.csv")
    assert list(first) == ["step", "x", "y", "travel", "coverage"]
    assert 0.6 <= first.coverage.iloc[-1] <= second.coverage.iloc[0] and second.x[0] == -250


def test_explore_drives_a_server_without_knowing_its_world(command):
    with QuagentServer("arena", port=0, energy=30) as server:
        text = command(f"explore --server 127.0.0.1:{server.port} --transcript talk.txt --seed 0")
    assert "dying" in text and "Coverage" not in text
    assert "cells of 16" in command("map talk.txt")


def test_a_run_is_animated(tmp_path):
    explore("arena", "columbus", until=0.9, seed=0).animate(tmp_path / "a.gif", frames=3)
    assert Image.open(tmp_path / "a.gif").n_frames == 3


def test_the_commands_load_nothing_heavy_until_they_run():
    code = "import sys, sensors.cli, battlebayes.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
