from dataclasses import replace

import pytest

from battlebayes import Fleet, FleetPrior, InputError, Rules, load_history, run_tournament
from battlebayes.contests.advice import Advice
from battlebayes.contests.challenge import start_challenge
from battlebayes.priors import Sighting

RULES = Rules(rows=4, cols=5, ships={"ferry": 3, "tug": 2})
LAYOUTS = """game,player,ship,cell,direction
1,Ana,ferry,A1,across
1,Ana,tug,C5,down
1,Bo,tug,A1,down
,,Ferry,d1,ACROSS
"""


def test_layouts_by_player(write):
    assert len(load_history(write(LAYOUTS), rules=RULES)) == 2
    (fleet,) = load_history(write(LAYOUTS), rules=RULES, player="bo")
    assert fleet == Fleet.from_dict(RULES, {"ferry": "D1 across", "tug": "A1 down"})
    with pytest.raises(InputError, match="choose from Ana, Bo"):
        load_history(write(LAYOUTS), rules=RULES, player="Cy")


def test_moves_of_several_games(write):
    games = load_history(write("game,cell,result,ship\n1,A1,miss,\n2,A1,hit,\n2,A2,sunk,tug\n"), rules=RULES)
    assert [len(game.moves) for game in games] == [1, 2]


def test_counts_with_thousands_separators(write):
    rows = "".join(
        f"{cell};{count}\n"
        for cell, count in zip(RULES.cell_names, ["1,200", "1 200", "1200.0", "1.2E+03"] * 5, strict=True)
    )
    assert load_history(write(f"cell;count\n{rows}"), rules=RULES)[0].counts.tolist() == [1200] * 20


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LAYOUTS.replace("C5", "A2"), "line 3: tug at A2 down overlaps ferry"),
        (LAYOUTS.replace("1,Ana,tug,C5,down\n", ""), "line 2: the fleet has no tug"),
        (LAYOUTS.replace("tug,C5", "ferry,B5"), "line 3: ferry is placed twice"),
        (LAYOUTS.replace("down", "sideways"), "line 3: unknown direction"),
        ("cell,count\nA1,1.234\n", "line 2: a count is a whole number"),
        ("cell,count\nA1,30\nA2,4\n", "add up to only"),
        ("game,ship,cell,direction\n", "holds no games"),
        ("cell,result,ship name\nA1,miss,\n", "line 2: name the column 'ship_name' just 'ship'"),
        ("x,y\n1,2\n", "found no header"),
    ],
)
def test_bad_histories_name_the_cause(write, text, message):
    with pytest.raises(InputError, match=message):
        load_history(write(text), rules=RULES)


def test_a_run_gives_a_players_fleets_or_what_was_seen_of_them(tmp_path):
    run = run_tournament(["hunt+edges", "random"], 6, rules=RULES, out=tmp_path / "run", jobs=1)
    fleets, seen = (
        load_history(run.path, player="hunt+edges"),
        load_history(run.path, player="hunt+edges", as_seen=True),
    )
    assert (len(fleets), len(load_history(run.path))) == (6, 12)
    for fleet, sighting in zip(fleets, seen, strict=True):
        assert isinstance(sighting, Sighting)
        assert all((move.cell in fleet.ship_at()) == (move.result != "miss") for move in sighting.moves)
    with pytest.raises(InputError, match=r"choose from hunt\+edges, random"):
        load_history(run.path, player="hunt")
    with pytest.raises(InputError, match="other rules"):
        load_history(run.path, rules="classic")


def test_a_friends_folder_gives_that_friends_fleets_whatever_was_left_unplayed(tmp_path):
    Advice("sea8", path=tmp_path / "1.csv").save()
    start_challenge(tmp_path / "2", RULES)
    with pytest.raises(InputError, match=r"1\.csv: holds no games"):
        load_history(tmp_path / "1.csv")
    Advice(RULES, path=tmp_path / "3.csv").record("A1", "miss")
    match = start_challenge(tmp_path / "4", RULES)
    match.place("ferry", "A1", "across")
    match.place("tug", "C5", "down")
    match.begin()
    match.resign()
    for stray in ("~$3.xlsx", "notes.csv"):
        (tmp_path / stray).write_text("day,weather")
    typed, placed = load_history(tmp_path)
    assert len(typed.moves) == 1
    assert placed == Fleet.from_dict(RULES, {"ferry": "A1 across", "tug": "C5 down"})


def test_the_rules_choose_among_the_games_in_a_folder(command, write):
    for name, rules in {"10": replace(RULES, turn="salvo"), "2": RULES, "3": "sea8"}.items():
        Advice(rules, path=f"Anna/{name}.csv").record(f"A{name[0]}", "miss")
    assert [game.moves[0].cell for game in load_history("Anna", rules=RULES)] == [1, 0]
    assert len(FleetPrior(RULES).fit("Anna").model_.layouts) == 2
    write("cell,reslt\nA1,miss\n", "Anna/4.csv")
    write("rows = 4\ncols = 5\n[ships]\nferry = 3\ntug = 2", "own.toml")
    said = command("fit Anna --rules own.toml --out anna.json")
    assert "Not read as games: Anna/4.csv\nLearned from 2 games" in said
    assert "3.csv: played under other rules" in command("fit Anna --out anna.json", status=1)
    assert "Anna: holds no games for these rules" in command("fit Anna --rules sea9 --out a.json", status=1)
    assert "such as Anna/10.csv" in command("review Anna", status=1)
