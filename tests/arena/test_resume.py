import errno
import os
import resource
import signal
from dataclasses import replace
from pathlib import Path
from shutil import copytree

import pytest
from dice import Dice, Fatal

from battlebayes import InputError, Rules, load_run, run_tournament
from battlebayes.arena import round_robin, store

RULES = Rules(rows=5, cols=5, ships={"ferry": 3, "tug boat": 2})
FIELD = ["grower", "3", "4"]


def files(folder):
    return [(folder / name).read_bytes() for name in (store.GAMES, store.STANDINGS, store.TOTALS)]


def test_a_run_cut_anywhere_resumes_to_the_same_files(tmp_path):
    whole = files(round_robin(Dice(), FIELD, 23, tmp_path, jobs=1).path)
    between_a_pair = whole[0].index(b"\n") + 1
    for size in [between_a_pair, *range(0, len(whole[0]), 311), len(whole[0]) - 1, len(whole[0])]:
        (tmp_path / store.GAMES).write_bytes(whole[0][:size])
        assert load_run(tmp_path).standings.games.sum() == 2 * whole[0][:size].count(b"\n")
        round_robin(Dice(), FIELD, 23, tmp_path, jobs=1, resume=True)
        assert files(tmp_path) == whole


@pytest.mark.parametrize(
    ("rules", "players"),
    [
        (RULES, "bayes,hunt+edges"),
        (replace(RULES, reveal=True), "bayes,bayes"),
        (replace(RULES, points={"generator": "edges"}), "bayes,peeker"),
    ],
)
def test_built_in_learners_resume_from_the_saved_games_alone(tmp_path, rules, players):
    whole = files(run_tournament(players, 24, rules=rules, seed=5, out=tmp_path, jobs=1, report=False).path)
    (tmp_path / store.GAMES).write_bytes(whole[0][: len(whole[0]) * 2 // 3])
    run_tournament(out=tmp_path, resume=True, jobs=1, report=False)
    assert files(tmp_path) == whole


def test_a_full_disk_loses_nothing(tmp_path):
    whole = files(round_robin(Dice(), FIELD, 40, tmp_path / "whole", seed=1, jobs=1).path)
    limit, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, limit[1]))
    try:
        with pytest.raises(OSError, match=os.strerror(errno.EFBIG)) as stop:
            round_robin(Dice(), FIELD, 40, tmp_path / "cut", seed=1, jobs=1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
        signal.signal(signal.SIGXFSZ, handler)
    assert "--resume" in stop.value.__notes__[0]
    assert files(round_robin(Dice(), FIELD, 40, tmp_path / "cut", jobs=1, resume=True).path) == whole


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "seed 0, not 1"),
        ({"games": 6}, "games 4, not 6"),
        ({"players": "random,hunt"}, "their order"),
        ({"players": "hunt,parity"}, "random too"),
        ({"rules": replace(RULES, feedback="named")}, "feedback changed"),
    ],
)
def test_other_settings_are_refused(tmp_path, change, message):
    settings = {
        "players": "hunt,random",
        "games": 4,
        "seed": 0,
        "rules": RULES,
        "out": tmp_path,
        "report": False,
    }
    whole = files(run_tournament(**settings).path)
    with pytest.raises(InputError, match=message):
        run_tournament(**settings | change, resume=True)
    assert files(tmp_path) == whole


def test_a_second_writer_is_refused(tmp_path):
    def intrude(done, total):
        with pytest.raises(InputError, match="another process"):
            round_robin(Dice(), FIELD, 2, tmp_path, jobs=1, resume=True)

    assert len(round_robin(Dice(), FIELD, 2, tmp_path, jobs=1, progress=intrude).games) == 6


def test_a_missing_game_is_named(tmp_path):
    games = round_robin(Dice(), FIELD, 4, tmp_path, jobs=1).path / store.GAMES
    games.write_bytes(games.read_bytes().partition(b"\n")[2])
    with pytest.raises(InputError, match="line 1: expected game 0"):
        round_robin(Dice(), FIELD, 4, tmp_path, jobs=1, resume=True)


def test_the_saved_totals_give_way_to_edited_games(tmp_path):
    run = round_robin(Dice(), ["1", "9"], 20, tmp_path, jobs=1)
    assert load_run(tmp_path).standings.equals(run.standings)
    games = tmp_path / store.GAMES
    games.write_bytes(games.read_bytes().replace(b'"winner":1', b'"winner":0'))
    assert load_run(tmp_path).standings.set_index("player").wins["1"] > 0


def test_a_run_of_format_1_resumes(tmp_path):
    folder = copytree(Path(__file__).parents[1] / "runs_format1" / "classic", tmp_path / "run")
    whole = (folder / store.GAMES).read_bytes()
    (folder / store.GAMES).write_bytes(whole[:-20])
    run_tournament(out=folder, resume=True, jobs=1)
    assert (folder / store.GAMES).read_bytes() == whole


def test_a_killed_worker_is_a_plain_error_that_says_how_to_go_on(tmp_path):
    with pytest.raises(ChildProcessError, match="worker was killed") as stop:
        round_robin(Fatal(), ["2", "3", "4"], 2, tmp_path, jobs=2)
    assert "--resume" in stop.value.__notes__[0]


def test_a_run_of_format_2_with_a_bot_resumes_and_extends(tmp_path, monkeypatch):
    monkeypatch.chdir(copytree(Path(__file__).parents[1] / "runs_format2_bot", tmp_path / "run"))
    whole, field = Path(store.GAMES).read_bytes(), "bot.py:Bot,random,random,random"
    Path(store.GAMES).write_bytes(whole[: len(whole) // 3])
    run_tournament(field, out=".", resume=True, jobs=1, report=False)
    assert Path(store.GAMES).read_bytes() == whole
    run = run_tournament(f"hunt,{field}", out=".", extend=True, jobs=1, report=False)
    assert Path(store.GAMES).read_bytes().startswith(whole)
    assert load_run(".").games.groupby("match").size().tolist() == [3] * 10
    assert (run.standings.games == 12).all()
