"""The arena, on a game that is not Battleship."""

import numpy as np
import pandas as pd
import pytest
from dice import Dice

from battlebayes import InputError, load_run
from battlebayes.arena import round_robin


def test_every_pair_plays_with_the_first_move_swapped(tmp_path):
    run = round_robin(Dice(), ["2", "20", "2"], 120, tmp_path / "run", jobs=1)
    assert run.games.groupby(["first", "second"]).size().tolist() == [60] * 6
    assert (run.games["first"][::2].to_numpy() == run.games["second"][1::2].to_numpy()).all()
    table = run.standings
    assert table.player[0] == "20"
    assert set(table.player) == {"2", "20", "2#2"}
    assert table.wins.sum() + table.draws.sum() / 2 == 360
    assert ((table.low < table.win_rate) & (table.win_rate < table.high)).all()
    assert pd.read_csv(run.path / "standings.csv", dtype={"player": str}).equals(load_run(run.path).standings)


def test_a_learner_keeps_its_state_through_a_match_and_no_further(tmp_path):
    games = round_robin(Dice(), ["grower", "3", "4"], 25, tmp_path / "run", jobs=1).games.query("match < 2")
    assert (
        np.where(games["first"] == "grower", games.first_sides, games.second_sides).tolist()
        == [*range(1, 26)] * 2
    )


def test_a_run_is_never_overwritten(tmp_path):
    saved = (round_robin(Dice(), ["2", "3"], 4, tmp_path, jobs=1).path / "games.jsonl").read_text()
    with pytest.raises(InputError, match="never overwritten"):
        round_robin(Dice(), ["5", "6"], 4, tmp_path, jobs=1)
    assert (tmp_path / "games.jsonl").read_text() == saved


def test_a_torn_last_line_is_left_out_and_a_damaged_one_is_named(tmp_path):
    games = round_robin(Dice(), ["2", "3"], 4, tmp_path, jobs=1).path / "games.jsonl"
    games.write_text(games.read_text()[:-9])
    assert len(load_run(tmp_path).games) == 3
    games.write_text(games.read_text() + "\n")
    with pytest.raises(InputError, match=r"games\.jsonl, line 4"):
        _ = load_run(tmp_path).games


@pytest.mark.parametrize(
    ("players", "games", "jobs"), [(["2"], 2, 1), (["2", "3"], 0, 1), (["2", "3"], 2, 0)]
)
def test_bad_settings_leave_no_folder(tmp_path, players, games, jobs):
    with pytest.raises(InputError):
        round_robin(Dice(), players, games, tmp_path / "run", jobs=jobs)
    assert not (tmp_path / "run").exists()
