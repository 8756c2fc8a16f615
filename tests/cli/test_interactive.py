"""`advise` and `play`."""

from pathlib import Path

import pandas as pd
import pytest

from battlebayes import FleetBelief, Rules, load_history, load_run

SMALL = "rows = 4\ncols = 4\n[ships]\nferry = 3\ntug = 2\n"


@pytest.fixture(autouse=True)
def rules_files(write):
    write(SMALL, "small.toml")
    write(SMALL + "[points]\n", "points.toml")


def test_slips_and_impossible_answers_lose_nothing(command):
    typed = "a1 m\nB2 hot\nZ9 miss\nb2, HIT\nB2 miss\nb2 hit\nD4 sunk ferry\nC3 miss\nundo\nB3 s t\n"
    printed = command("advise --rules small.toml --csv cells.csv", typed)
    assert printed.count("Not taken") == 5
    assert Path("games/1.csv").read_text() == "cell,result,ship,rules\n" + "".join(
        f'{move},"{{rows = 4, cols = 4, ships = {{ferry = 3, tug = 2}}}}"\n'
        for move in ("A1,miss,", "B2,hit,", "B3,sunk,tug")
    )
    expected = FleetBelief("small.toml").observe_file("games/1.csv").probabilities()
    assert pd.read_csv("cells.csv").probability.tolist() == pytest.approx(expected)
    assert "Learned from 1 game" in command("fit games/1.csv --out friend.json")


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
    assert all(words in printed for words in ("runs off the board", "overlaps", "shot before", " win"))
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


@pytest.mark.parametrize("rules", ["sea8", "house.toml"])
def test_a_typed_game_keeps_its_rules_and_refuses_others(command, write, rules):
    write("rows = 5\nships = [3, 2]\ntouching = 'never'\nletters = 'columns'", "house.toml")
    command(f"advise mine.csv --rules {rules}", "B2 hit")
    assert "ships may not touch" in command("advise mine.csv", "C3 hit\nB1 miss")
    command("belief mine.csv --csv cells.csv")
    expected = FleetBelief(rules).observe("B2", "hit").observe("B1", "miss").to_frame()
    pd.testing.assert_frame_equal(pd.read_csv("cells.csv"), expected)
    assert load_history("mine.csv")[0].rules == Rules.load(rules)
    for line in ("advise mine.csv", "belief mine.csv", "fit mine.csv --out prior.json"):
        refusal = command(f"{line} --rules classic", status=1)
        assert "mine.csv, line 2: this game was played under the rules" in refusal


def test_a_file_without_rules_goes_on_and_no_guess_is_saved(command, write):
    old = write("cell,result,ship\nA1,miss,\n")
    assert "taken to be classic" in command(f"advise {old}", "A2 miss")
    assert old.read_text() == "cell,result,ship\nA1,miss,\nA2,miss,\n"
    command(f"advise {old} --rules small.toml", "A3 miss")
    assert load_history(old)[0].rules == Rules.load("small.toml")


def test_the_table_of_advise_replaces_no_game(command):
    for _ in range(2):
        command("advise --rules small.toml --csv cells.csv", "A1 miss")
    for game in ("games/1.csv", "games/3.csv"):
        assert "--force" in command(f"advise --rules small.toml --csv {game}", "A2 miss", status=1)
    assert sorted(path.name for path in Path("games").iterdir()) == ["1.csv", "2.csv"]


def test_play_draws_a_fresh_seed_and_a_paused_salvo_game_goes_on(command, write):
    write("turn = 'salvo'\nletters = 'columns'\n" + SMALL, "salvo.toml")
    seeds = [command("play --rules salvo.toml", "random\nA1\nA1 B1\npause").split()[1] for _ in range(2)]
    assert seeds[0] != seeds[1] == str(load_run("games/2").settings["seed"])
    assert " A  B  C  D" in command("play --resume --out games/2", "quit")
    assert list(load_run("games/2").moves.query("player == 'you'").cell) == ["A1", "B1"]


def test_a_column_of_notes_that_is_named_rules_is_no_obstacle(command, write):
    old = write("cell,result,rules\nA1,miss,Grandma's\n")
    assert "name the rules yourself" in command(f"belief {old}", status=1)
    assert "1 shot" in command(f"belief {old} --rules small.toml")
