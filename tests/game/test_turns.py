"""The turn rules, lettered columns, unnamed ships and sinkings that are shown."""

from dataclasses import replace

import numpy as np
import pytest

from battlebayes import Fleet, FleetBelief, InputError, Referee, Rules, load_history, run_tournament
from battlebayes.game import Duel, Move
from battlebayes.game.duel import turns_alone
from battlebayes.game.rules import PRESETS
from battlebayes.game.saved_games import SavedRun
from battlebayes.players import SHOOTERS, make_hider, make_player
from battlebayes.players.base import sink

SMALL = Rules(rows=4, cols=6, ships=[3, 2, 2], letters="columns")
FLEET = {"size3": "A1 across", "size2a": "A3 down", "size2b": "F1 down"}


def duel_of(**changes):
    return Duel([Fleet.from_dict(replace(SMALL, **changes), FLEET)] * 2)


def fire(duel, cells):
    return [move.text(duel.rules) for move in duel.fire([duel.rules.cell(cell) for cell in cells.split()])]


def test_the_presets_of_sea_battle_and_salvo():
    fleets = {8: (4, 3, 3, 3, 2, 2, 2), 9: (4, 4, 4, 3, 3, 3, 3, 3), 10: (4, 3, 3, 2, 2, 2, 1, 1, 1, 1)}
    sea = {"touching": "never", "feedback": "sunk-unnamed", "turn": "until-miss", "letters": "columns"}
    for side, lengths in fleets.items():
        assert Rules.load(f"sea{side}") == Rules(rows=side, cols=side, ships=lengths, **sea)
    assert Rules.load("salvo") == Rules(turn="salvo")
    assert list(Rules().to_dict()) == ["rows", "cols", "touching", "feedback", "reveal", "ships"]


@pytest.mark.parametrize(
    "rules",
    [
        *map(Rules.load, PRESETS),
        SMALL,
        Rules(ships=dict(reversed(Rules().ships.items()))),
        Rules(ships={'the "Łódź", 2nd': 3}, reveal=True, points={"shot_cost": 4}),
    ],
)
def test_rules_survive_as_a_dict_and_as_one_line(rules):
    assert Rules.from_dict(rules.to_dict()) == Rules.from_line(rules.to_line()) == rules


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("turn = 'twice'", "choose from single, until-miss, salvo"),
        ("letters = 'both'", "choose from rows, columns"),
        ("ships = []", "1 to 30"),
        ("ships = [3, 'two']", "a ship's length must be a whole number"),
        ("turn = 'salvo'\n[points]", "leave out turn"),
    ],
)
def test_bad_keys_name_the_cause(write, text, message):
    with pytest.raises(InputError, match=message):
        Rules.load(write(text, "rules.toml"))


def test_letters_may_stand_for_columns():
    assert [SMALL.cell(name) for name in ("B1", "a2", "4F", "2-b")] == [1, 6, 23, 7]
    with pytest.raises(InputError, match="from A1 to F4"):
        SMALL.cell("A5")
    belief = FleetBelief(SMALL).observe("F2", "miss")
    assert belief.grid().loc[2, "F"] == 0
    assert belief.to_frame().query("probability == 0").to_numpy().tolist() == [["F2", 1, 5, 0]]


def test_a_hit_earns_another_shot():
    duel = duel_of(turn="until-miss")
    assert [(duel.seat, *fire(duel, cell)) for cell in ("A3", "A4", "B4", "B4", "C4")] == [
        (0, "A3 hit"),
        (0, "A4 sunk size2a"),
        (0, "B4 miss"),
        (1, "B4 miss"),
        (0, "C4 miss"),
    ]
    assert duel.rounds == [[1, 1, 1, 2], [1]]


def test_a_salvo_has_a_shot_for_each_ship_afloat_and_a_bad_one_changes_nothing():
    duel = duel_of(turn="salvo")
    for cells, message in [("A1 A2", "name 3 cells"), ("A1 A2 A1", "A1 is named twice")]:
        with pytest.raises(InputError, match=message):
            fire(duel, cells)
    assert fire(duel, "A4 A3 A1") == ["A4 hit", "A3 sunk size2a", "A1 hit"]
    assert (duel.seat, duel.shots_due) == (1, 2)
    fire(duel, "D4 E4")
    with pytest.raises(InputError, match="A1 has been shot before"):
        fire(duel, "B1 C1 A1")
    assert (duel.seat, duel.shots_due, len(duel.targets[0].moves)) == (0, 3, 3)


def test_a_sinking_may_show_the_ship():
    rules = replace(SMALL, feedback="sunk-shown")
    move = Referee(Fleet.from_dict(rules, FLEET)).salvo([0, 2, 1])[-1]
    assert (move, move.text(rules)) == (Move(1, "sunk", hull=(0, 1, 2)), "B1 sunk A1-C1")
    assert Move.parse(rules, "B1", "#", "c1 - a1") == move
    for ends, message in [("A1-B2", "one line"), ("A2-C2", "does not cover"), ("A1-D1", "no ship is")]:
        with pytest.raises(InputError, match=message):
            Move.parse(rules, "B1", "sunk", ends)


def test_a_layouts_file_may_give_lengths_for_names(write):
    path = write("game,ship,cell,direction\n1,2,A3,down\n1,3,A1,across\n1,2,F1,down\n")
    assert load_history(path, rules=SMALL) == [Fleet.from_dict(SMALL, FLEET)]


@pytest.mark.parametrize("name", SHOOTERS)
def test_every_shooter_fires_whole_salvos_until_the_board_is_used_up(name):
    rules = replace(SMALL, cols=5, turn="salvo")
    for rng in np.random.default_rng(0).spawn(5):
        moves = sink(
            make_player(name, rules, learns=False).shooter, make_hider("uniform", rules).hide(rng), rng
        )
        assert len(moves) == min(3 * turns_alone(rules, moves), rules.cells)


@pytest.mark.parametrize("turn", ["until-miss", "salvo"])
def test_a_run_keeps_its_moves_in_the_order_played(tmp_path, turn):
    rules = replace(SMALL, turn=turn)
    run = run_tournament("density,hunt", 3, rules=rules, out=tmp_path, seed=1, jobs=1, report=False)
    for game, _ in SavedRun(tmp_path).saved_games():
        duel, log = Duel([game.fleet(0), game.fleet(1)]), game.log()
        table = run.moves[run.moves.game == game.record["game"]]
        assert list(zip(table.turn, table.cell, strict=True)) == [
            (entry.round, rules.cell_names[entry.move.cell]) for entry in log
        ]
        while log:
            due, log = log[: duel.shots_due], log[duel.shots_due :]
            assert {entry[:2] for entry in due} == {(duel.round, duel.seat)}
            assert duel.fire([entry.move.cell for entry in due]) == [entry.move for entry in due]
        assert duel.winner == game.record["winner"]
