"""A typed game, apart from any terminal."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from battlebayes import Contradiction, FleetBelief, InputError, Rules
from battlebayes.arena.store import unused_path
from battlebayes.contests.advice import Advice
from battlebayes.contests.friends import Friend, friends
from battlebayes.contests.typed_moves import typed_moves
from battlebayes.game import Move

NAMED = Rules(rows=5, cols=6, ships={"ferry": 3, "tug": 2, "u2": 2})
SEA = Rules(rows=5, cols=6, ships=[3, 2, 2], touching="never", feedback="sunk-unnamed")


def played(rules, *lines, **options):
    game = Advice(rules, **options)
    for line in lines:
        game.enter(line)
    return game


def texts(game):
    return ", ".join(move.text(game.rules) for move in game.moves)


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("A1 B2 C3 miss", "A1 miss, B2 miss, C3 miss"),
        ("5e O; 1a x, a2#", "E5 miss, A1 hit, A2 sunk"),
        ("e 5 m", "E5 miss"),
        ("miss A1 A2 hit B1", "A1 miss, A2 miss, B1 hit"),
        ("sunk B2 fe", "B2 sunk ferry"),
        ("A1-A3 miss", "A1 miss, A2 miss, A3 miss"),
        ("B2 sunk u2 C1 miss", "B2 sunk u2, C1 miss"),
        ("B2 sunk 2 D2 sunk 2", "B2 sunk tug, D2 sunk u2"),
        ("B2-B4 sunk", "B2 hit, B3 hit, B4 sunk B2-B4"),
        ("B3 sunk B2-B4 D1-D2 miss", "B3 sunk B2-B4, D1 miss, D2 miss"),
        ("s 3", "A1 sunk ferry"),
    ],
)
def test_lines_as_people_type_them(line, meant):
    assert ", ".join(move.text(NAMED) for move in typed_moves(NAMED, line, [Move(0)])) == meant


@pytest.mark.parametrize("line", ["A1 B2 C3", "undo D4", "A1 miss twice", "redo F6", "fix", "salvo 2"])
def test_a_slip_is_not_blamed_on_a_ships_name(line):
    with pytest.raises(InputError) as refusal:
        played(NAMED, line)
    assert "ship" not in str(refusal.value)


WORDS = "a1 2a A2 b1 a1-a2 A1-b2 z9 miss x # sunk tug 2 3 7 fix undo salvo , e - 5"


@given(st.lists(st.lists(st.sampled_from(WORDS.split()), max_size=4).map(" ".join), max_size=6))
def test_any_line_is_taken_or_refused_without_a_change(lines):
    game = Advice(Rules(rows=3, cols=3, ships={"ferry": 3, "tug": 2}, turn="salvo"))
    for line in lines:
        before = game.moves
        try:
            game.enter(line)
        except InputError:
            assert game.moves == before


def test_any_earlier_move_can_be_corrected_or_taken_back():
    game = played(NAMED, "A1 E6 miss", "B2 hit", "B3 sunk tug", "fix A1 hit", "undo 6E")
    assert texts(game) == "A1 hit, B2 hit, B3 sunk tug"
    for line in ("undo B2", "fix B2 miss"):
        with pytest.raises(Contradiction, match="'B3 sunk tug' would be impossible"):
            game.enter(line)
    game.correct("B3", "hit")
    expected = FleetBelief(NAMED).observe("A1", "hit").observe("B2", "hit").observe("B3", "hit")
    assert game.belief.probabilities() == pytest.approx(expected.probabilities())


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["B2 hit", "C3 hit"], "no ship can lie there, since ships may not touch"),
        (["A1 hit", "A2 miss", "B1 miss"], "a ship must lie there"),
        (["B2 miss", "B3 sunk"], "no ship can be complete with that shot.*fix B2 hit"),
        (["A1 A2 hit", "A3 hit"], "a hit there would sink a ship"),
        (["A1 miss", "A1 hit"], "fix A1 hit"),
    ],
)
def test_an_impossible_answer_is_explained_and_changes_nothing(lines, cause, tmp_path):
    game = played(SEA, *lines[:-1], path=tmp_path / "game.csv")
    before = game.view(), game.path.read_text()
    with pytest.raises(Contradiction, match=cause):
        game.enter(f"E6 miss {lines[-1]}")
    assert (game.view(), game.path.read_text()) == before


@pytest.mark.parametrize(
    "lines",
    [
        ["B2 B3 hit", "B4 sunk"],
        ["B2-B4 sunk"],
        ["B2 hit", "B3 B4 sunk"],
        ["B2 B4 B3 sunk"],
        ["B2 hit", "B2 B3 B4 sunk"],
        ["B3 hit", "B2-B4 sunk"],
        ["B2 B3 hit", "B2 B3 B4 sunk"],
    ],
)
def test_a_sunk_ship_is_drawn_as_sunk_and_leaves_the_list(lines):
    view = json.loads(json.dumps(played(SEA, *lines).view()))
    assert (view["marks"][6:12], view["afloat"]) == (" ###  ", ["2", "2"])


def test_a_hit_on_a_ship_that_was_shown_as_sunk_cannot_be_taken_back_alone():
    with pytest.raises(InputError, match="undo the sinking first"):
        played(SEA, "B2-B4 sunk", "undo B2")


def test_a_sinking_that_was_typed_as_a_hit_can_be_marked_afterwards():
    assert texts(played(SEA, "B3 B2 hit", "B2 B3 sunk")) == "B3 hit, B2 sunk"


def test_ships_afloat_have_their_names_and_stay_listed_while_in_doubt():
    assert played(NAMED, "B2 hit B3 sunk tug").afloat() == ["ferry (3)", "u2 (2)"]
    assert played(replace(SEA, touching="allowed"), "B2 B3 hit B4 sunk").afloat() == ["3", "2", "2"]


def test_advice_away_from_the_likeliest_cell_says_why():
    game, reasons = Advice(NAMED), []
    for _ in range(6):
        (move,), reason = game.best
        chances = game.belief.probabilities()
        assert (", but " in reason) == (chances[move.cell] < chances[chances < 1].max() - 1e-9)
        reasons.append(reason)
        game.enter("miss")
    assert any(", but " in reason for reason in reasons)


def test_a_salvo_is_answered_in_order_and_the_game_reopens_as_it_was(tmp_path):
    game = Advice(replace(NAMED, turn="salvo"), path=tmp_path / "game.csv")
    game.save()
    assert Advice.open(game.path).rules == game.rules
    game.enter("B2 sunk tug, B3 hit")
    game.enter("salvo 2")
    first, second = (move.cell for move in game.best.moves)
    game.enter("o x")
    assert game.moves[2:] == (Move(first, "miss"), Move(second, "hit"))
    again = Advice.open(game.path)
    assert (again.view(), again.path) == (game.view(), game.path)


def test_a_friends_games_teach_the_next_one(tmp_path):
    anna = Friend("Anna", tmp_path)
    assert anna.prior(SEA) is None
    for _ in range(4):
        played(SEA, "A1-A3 sunk", "A5-A6 sunk", "E1-E2 sunk", path=unused_path(anna.folder, ".csv"))
    played(NAMED, "C3 hit", path=unused_path(anna.folder, ".csv"))
    Advice(SEA, path=unused_path(anna.folder, ".csv")).save()
    assert (friends(tmp_path), len(Friend("anna", tmp_path).history(SEA))) == (["Anna"], 4)
    assert np.min(Advice(SEA, anna.prior(SEA)).belief.probabilities()[:3]) > 0.6
    for name in ("../anna", "7", "", "a/b", "anna."):
        with pytest.raises(InputError, match="a name starts with a letter"):
            Friend(name, tmp_path)
