from dataclasses import replace

import brute_force
import numpy as np
import pandas as pd
import pytest
from brute_force import observed
from hypothesis import given, settings
from hypothesis import strategies as st

from battlebayes import Contradiction, FleetBelief, Rules
from battlebayes.game import Move


def cells_of(rules, hulls):
    return {row * rules.cols + col for hull in hulls for row, col in hull}


@given(brute_force.positions(4), st.data())
def test_joint_and_what_if_questions_equal_brute_force(position, data):
    rules, moves = position
    occupied, empty = (data.draw(st.sets(st.integers(0, rules.cells - 1), max_size=2)) for _ in range(2))
    fleets = [cells_of(rules, hulls) for _, hulls in brute_force.consistent(rules, moves)]
    agreeing = [own for own in fleets if occupied <= own and not empty & own]
    belief = observed(FleetBelief(rules), moves)
    asked = {"occupied": occupied, "empty": empty}
    question = {kind: [rules.cell_names[cell] for cell in cells] for kind, cells in asked.items()}
    assert belief.chance(**question) == pytest.approx(len(agreeing) / len(fleets), abs=1e-9)
    if not agreeing:
        with pytest.raises(Contradiction):
            belief.assume(**question)
        return
    expected = np.mean([[cell in own for cell in range(rules.cells)] for own in agreeing], axis=0)
    assert belief.assume(**question).probabilities() == pytest.approx(expected, abs=1e-9)


def test_a_second_cell_is_not_taken_for_an_empty_one():
    for question in (FleetBelief().chance, FleetBelief().assume):
        with pytest.raises(TypeError):
            question("E6", "E7")


def test_an_assumed_cell_can_still_be_shot():
    belief = FleetBelief().assume(occupied="E5")
    assert belief.observe("E5", "hit").grid().equals(FleetBelief().observe("E5", "hit").grid())
    with pytest.raises(Contradiction):
        belief.observe("E5", "miss")


def test_the_best_shots_say_why():
    assert FleetBelief().best_shots(1).why[0] == "room for a ship not yet found, most likely the carrier"
    wounded = FleetBelief().observe("A1", "hit").observe("B1", "miss")
    assert wounded.best_shots(2).to_dict("list") == {
        "cell": ["A2", "A3"],
        "probability": [1, wounded.chance("A3")],
        "why": ["must be the ship that was hit at A1", "may be the ship that was hit at A1"],
    }
    assert len(wounded.best_shots(1000)) == 98


@settings(max_examples=150)
@given(brute_force.positions(4), st.randoms())
def test_a_copied_board_gives_the_belief_of_all_fleets_that_would_look_so(position, random):
    rules, moves = position
    touching_boats = rules.touching == "allowed" and 1 in rules.lengths
    if rules.feedback == "hit-miss" or touching_boats:
        return
    shot = {move.cell for move in moves}

    def screen(hulls):
        marks = {cell: Move(cell, "miss") for cell in shot}
        for name, hull in zip(rules.names, hulls, strict=True):
            own = cells_of(rules, [hull])
            named = rules.feedback == "named" or (rules.feedback == "sunk" and own <= shot)
            marks |= {cell: Move(cell, "sunk" if own <= shot else "hit", name * named) for cell in own & shot}
        return marks

    board = screen(random.choice(brute_force.consistent(rules, moves))[1])
    fleets = [cells_of(rules, hulls) for _, hulls in brute_force.all_layouts(rules) if screen(hulls) == board]
    belief = FleetBelief(rules).checked_all(("", board[cell]) for cell in sorted(board))
    assert belief.layouts == len(fleets)
    assert set(np.flatnonzero(belief.wrecks())) == {cell for cell in board if board[cell].result == "sunk"}


def test_a_copied_board_is_kept_as_the_moves_would_be(write):
    rows = "B2,sunk,cruiser\nB3,sunk,cruiser\nB4,sunk,cruiser\nE5,miss,\nG7,hit,\n"
    copied = FleetBelief().observe_file(write(f"cell,result,ship\n{rows}"))
    played = pd.DataFrame(
        {"cell": ["B2", "B3", "E5", "G7", "B4"], "result": ["hit", "hit", "miss", "hit", "sunk"]}
    ).assign(ship=[None] * 4 + ["cruiser"])
    assert copied.moves == FleetBelief().observe_file(played).moves
    assert copied.afloat() == ["carrier", "battleship", "submarine", "destroyer"]
    with pytest.raises(Contradiction, match="line 2: B2, B3 are marked as sunk, but that is not the shape"):
        FleetBelief().observe_file(write("cell,result,ship\nB2,sunk,cruiser\nB3,sunk,cruiser\n"))


def test_a_shown_ship_implies_its_other_hits():
    belief = FleetBelief(replace(Rules(), feedback="sunk-shown")).observe("E5", "sunk", "E3-E5")
    assert [move.result for move in belief.moves] == ["hit", "hit", "sunk"]
    assert belief.afloat() == ["carrier", "battleship", "cruiser", "destroyer"]


def test_rules_as_a_run_saves_them():
    assert FleetBelief(Rules.load("sea8").to_dict()).rules == Rules.load("sea8")
