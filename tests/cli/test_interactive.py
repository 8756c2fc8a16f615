"""`advise` and `play`."""

from pathlib import Path

import pandas as pd
import pytest

from battlebayes import FleetBelief, load_history, load_run

SMALL = "rows = 4\ncols = 4\n[ships]\nferry = 3\ntug = 2\n"


@pytest.fixture(autouse=True)
def rules_files(write):
    write(SMALL, "small.toml")
    write(SMALL + "[points]\n", "points.toml")


def test_slips_and_impossible_answers_lose_nothing(command):
    typed = "a1 m\nB2 hot\nZ9 miss\nb2, HIT\nB2 miss\nb2 hit\nD4 sunk ferry\nC3 miss\nundo\nB3 s t\n"
    printed = command("advise --rules small.toml --csv cells.csv", typed)
    assert printed.count("Not taken") == 5
    assert Path("games/1.csv").read_text() == "cell,result,ship\nA1,miss,\nB2,hit,\nB3,sunk,tug\n"
    expected = FleetBelief("small.toml").observe_file("games/1.csv").probabilities()
    assert pd.read_csv("cells.csv").probability.tolist() == pytest.approx(expected)
    assert "Learned from 1 game" in command("fit games/1.csv --rules small.toml --out friend.json")


def test_a_bare_answer_is_for_the_advised_cell_and_a_game_goes_on(command):
    advised = command("advise mine.csv --rules small.toml", "miss\nquit\nA1 miss").split("Best: shoot ")[1][
        :2
    ]
    command("advise mine.csv --rules small.toml", "hit")
    moves = pd.read_csv("mine.csv")
    assert (moves.cell[0], list(moves.result)) == (advised, ["miss", "hit"])


def test_a_file_with_notes_is_left_as_it_is(command, write):
    notes = write("Cell;Result;Note\nA1;miss;lucky corner\n")
    command(f"advise {notes} --rules small.toml", "A2 miss")
    assert "lucky" in notes.read_text()
    assert list(pd.read_csv("games/1.csv").cell) == ["A1", "A2"]


def test_undoing_everything_deletes_no_file_that_was_there(command, write):
    mine = write("cell,result,ship\nA1,miss,\n")
    command(f"advise {mine} --rules small.toml", "undo")
    command("advise --rules small.toml", "hit c3\nundo")
    assert mine.exists()
    assert not list(Path("games").iterdir())


def test_advice_under_471(command):
    printed = command(
        "advise --rules points.toml", "peek at A1 for 3: nothing\nthey B2\npeek b3 5 fe\nB3 hit ferry 67%"
    )
    assert "Not taken" not in printed
    assert "Best: peek at" in printed
    assert FleetBelief("points.toml").observe_file("games/1.csv").grid("ferry").loc["B", 2] == 1


def test_a_person_plays_bayes_and_the_fleet_is_saved(command):
    shots = "".join(f"{row}{col}\n{row}{col}\n" for row in "abcd" for col in "1234")
    printed = command(
        "play --rules small.toml --seed 1", "A3 across\nC1 a\nundo\nA1 d\nA1 a\nD3 across\n" + shots
    )
    assert all(words in printed for words in ("runs off the board", "overlaps", "shot there before", " win"))
    (fleet,) = load_history("games/1", player="you")
    assert fleet.to_dict() == {"ferry": "A1 down", "tug": "D3 across"}
    assert "forfeit" not in next(load_run("games/1").records())[1]


@pytest.mark.parametrize(
    ("rules", "typed"), [("small.toml", "random\nA1\n"), ("points.toml", "peek A1 9\np A1 2\n\n")]
)
def test_leaving_resigns_and_keeps_the_moves(command, rules, typed):
    assert "bayes wins" in command(f"play --rules {rules} --games 3 --seed 1", typed)
    assert list(load_run("games/1").moves.query("player == 'you'").cell) == ["A1"]
    assert "Wrote" in command("report games/1")
