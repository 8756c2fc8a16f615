"""A class: late entries, gauntlets, anchors, and a players table's other columns."""

import pandas as pd
import pytest
from dice import Dice

from battlebayes import InputError, Rules, load_run, run_tournament
from battlebayes.arena import round_robin
from battlebayes.contests.challenge import start_challenge

RULES = Rules(rows=4, cols=5, ships={"ferry": 3, "tug boat": 2})
FIELD = ["grower", "3", "4"]


@pytest.mark.parametrize(
    ("players", "games", "matches"),
    [([*FIELD, "5", "6"], 7, 2), (FIELD, 24, 2), (["5", *FIELD[::-1]], 11, 3)],
)
def test_an_extended_run_ends_as_one_started_so(tmp_path, players, games, matches):
    saved = round_robin(Dice(), FIELD, 7, tmp_path / "grown", matches=2, jobs=1).path / "games.jsonl"
    before = saved.read_bytes()
    grown = round_robin(Dice(), players, games, saved.parent, matches=matches, extend=True, jobs=1)
    seed = grown.settings["seed"]
    whole = round_robin(Dice(), players, games, tmp_path / "whole", matches=matches, seed=seed, jobs=1)
    after = saved.read_bytes()
    assert after.startswith(before)
    assert (grown.path / "standings.csv").read_text() == (whole.path / "standings.csv").read_text()
    assert load_run(grown.path).standings.equals(whole.standings)
    assert grown.games.equals(whole.games) == (players[:3] == FIELD)

    saved.write_bytes(after[: (len(before) + len(after)) // 2])
    round_robin(Dice(), players, None, grown.path, resume=True, jobs=1)
    assert sorted(saved.read_bytes().splitlines()) == sorted(after.splitlines())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"players": ["3", "5"]}, "name all of those"),
        ({"games": 3}, "has 4 already"),
        ({"matches": 1}, "matches 2, not 1"),
        ({"seed": 2}, "seed 1, not 2"),
        ({"players": [*FIELD, "5"], "extend": False, "resume": True}, "use --extend"),
        ({"gauntlet": "7"}, "unknown player for the gauntlet"),
    ],
)
def test_an_extension_that_would_change_saved_games_is_refused(tmp_path, change, message):
    settings = {"players": FIELD, "games": 4, "out": tmp_path, "matches": 2, "seed": 1, "jobs": 1}
    round_robin(Dice(), **settings)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(InputError, match=message):
        round_robin(Dice(), **settings | {"extend": True} | change)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_gauntlet_plays_one_entrys_matches_of_the_round_robin(tmp_path):
    field = [*FIELD, "9"]
    run = round_robin(Dice(), field, 10, tmp_path / "gauntlet", gauntlet="GROWER", seed=1, jobs=1)
    whole = round_robin(Dice(), field, 10, tmp_path / "whole", seed=1, jobs=1)
    assert run.games_planned == len(run.games) == 30
    assert run.cross_table.loc["grower", field[1:]].equals(whole.cross_table.loc["grower", field[1:]])
    assert len(round_robin(Dice(), [*field, "2"], 10, run.path, extend=True, jobs=1).games) == 40


def test_an_anchor_is_rated_0(tmp_path):
    run = round_robin(Dice(), ["2", "4", "8"], 30, tmp_path, anchor="4", jobs=1)
    table, other = (own.standings.set_index("player") for own in (load_run(tmp_path), run.anchored("2")))
    assert table.loc["4", ["elo", "elo_low", "elo_high"]].tolist() == [0, 0, 0]
    assert other.elo.to_numpy() == pytest.approx(table.elo - table.elo["2"], abs=0.11)
    assert other.elo_low["4"] == pytest.approx(-table.elo_high["2"], abs=0.11)
    assert round_robin(Dice(), run.players, 32, tmp_path, extend=True, jobs=1).anchor == "4"


def test_a_players_tables_other_columns_reach_the_standings_but_not_the_page(command):
    columns = {
        "Name": ["Ann", "Bo"],
        "bot": "random",
        "Email": ["ann@example.org", None],
        "score": ["007", "=1"],
    }
    run = run_tournament(pd.DataFrame(columns), 2, rules=RULES, jobs=1)
    printed = command("tournament --extend --games 4 --anchor bo --jobs 1 --csv marks.csv")
    for file in (run.path / "standings.csv", "marks.csv"):
        table = pd.read_csv(file, dtype=str, keep_default_na=False).set_index("player").sort_index()
        assert table[["games", "email", "given_score"]].to_numpy().tolist() == [
            ["4", "ann@example.org", "007"],
            ["4", "", "'=1"],
        ]
    assert "example.org" not in (run.path / "report.html").read_text() + printed
    command("report runs/1 --anchor Ann --csv marks.csv")
    assert pd.read_csv("marks.csv").set_index("player").elo["Ann"] == 0


@pytest.mark.parametrize("name", ["class list.txt", "class.csv"])
def test_a_players_file_that_is_not_utf_8_is_told_so(write, name):
    with pytest.raises(InputError, match="not UTF-8"):
        run_tournament(str(write("name\tbot\nZoë\thunt".encode("cp1252"), name)))


def test_a_teachers_slips_are_told_their_cause(command, write):
    command("tournament --players hunt,random --games 1 --jobs 1")
    assert "name all of its players, and any new ones" in command("tournament --players parity --extend")
    write(b"\xd0\xcf\x11\xe0", "class.xls")
    assert "save it as .xlsx or .csv" in command("tournament --players class.xls")
    start_challenge("match", RULES)
    assert "`play --resume`" in command("tournament --out match --resume")
    marks = write("marks", "standings.csv")
    assert "standings.csv would be overwritten" in command("tournament --players hunt,random --out .")
    assert marks.read_text() == "marks"
