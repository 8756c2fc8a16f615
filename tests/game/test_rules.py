from dataclasses import replace
from types import SimpleNamespace

import brute_force
import pytest
from hypothesis import given
from hypothesis import strategies as st

from battlebayes import Fleet, InputError, Referee, Rules
from battlebayes.game.packing import require_room


def test_presets():
    classic, russian = Rules.load("classic"), Rules.load("Russian")
    assert classic == Rules()
    assert (classic.lengths, classic.touching, classic.feedback) == ((5, 4, 3, 3, 2), "allowed", "sunk")
    assert (russian.lengths, russian.touching) == ((4, 3, 3, 2, 2, 2, 1, 1, 1, 1), "never")
    assert not classic.reveal


def test_a_rules_file_in_any_letter_case(write):
    path = write('\ufeffRows = 6\r\nCOLS = 9\r\ntouching = "Never"\r\n[Ships]\r\nTug = 2\r\n', "rules.toml")
    assert Rules.load(path) == Rules(rows=6, cols=9, touching="never", ships={"Tug": 2})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rows = 10\ncols = ", r"rules.toml: not valid TOML"),
        ("rowz = 10", "unknown key 'rowz'"),
        ("rows = 51", "rows must be a whole number from 1 to 50"),
        ("rows = 2.5", "whole number"),
        ("feedback = 'loud'", "choose from sunk, named"),
        ("[ships]\ntug = 2\nrows = 5", "rows is a rule"),
        ("[ships]\ntug = 2\nTUG = 3", "name of its own"),
        ("[ships]\n" + "".join(f"s{index} = 1\n" for index in range(31)), "1 to 30"),
        ("", "holds no rules"),
    ],
)
def test_bad_rules_name_the_cause(write, text, message):
    with pytest.raises(InputError, match=message):
        Rules.load(write(text, "rules.toml"))


@pytest.mark.parametrize(
    ("side", "touching", "lengths"),
    [
        (4, "allowed", [5]),
        (3, "allowed", [2, 2, 2, 2, 2]),
        (3, "corners", [3, 3, 1]),
        (6, "allowed", [4] * 9),
        (10, "allowed", [4] * 25),
        (10, "corners", [5] * 11),
        (50, "never", [50] * 26),
    ],
)
def test_a_fleet_that_cannot_fit_is_refused(side, touching, lengths):
    with pytest.raises(InputError, match="fit"):
        Rules(
            rows=side,
            cols=side,
            touching=touching,
            ships={f"s{i}": length for i, length in enumerate(lengths)},
        )


@given(
    st.integers(1, 4),
    st.integers(1, 4),
    st.sampled_from(brute_force.TOUCHING),
    st.lists(st.integers(1, 4), min_size=1, max_size=4),
)
def test_there_is_room_exactly_when_some_layout_exists(rows, cols, touching, lengths):
    unchecked = SimpleNamespace(rows=rows, cols=cols, touching=touching, lengths=lengths)
    if brute_force.all_layouts.__wrapped__(unchecked):
        require_room(rows, cols, touching, lengths)
    else:
        with pytest.raises(InputError, match="cannot fit"):
            require_room(rows, cols, touching, lengths)


def test_cells_on_a_board_that_is_not_square():
    rules = Rules(rows=30, cols=12)
    assert [rules.cell(name) for name in ("A1", "a12", "B1", "AD12")] == [0, 11, 12, 359]
    assert [rules.cell(name) for name in rules.cell_names] == list(range(360))
    for name in ("A13", "AE1", "A0"):
        with pytest.raises(InputError, match="off the board"):
            rules.cell(name)


@given(st.text(max_size=6) | st.from_regex(r"[A-Za-z]{0,3} ?\d{0,9}", fullmatch=True))
def test_any_text_is_a_cell_or_our_error(text):
    try:
        assert 0 <= Rules().cell(text) < 100
    except InputError as error:
        assert "cell" in str(error) or "off the board" in str(error)


@given(brute_force.small_rules(), st.data())
def test_the_referee_reveals_what_the_rules_say(rules, data):
    numbers, hulls = data.draw(st.sampled_from(brute_force.all_layouts(rules)))
    cells = data.draw(st.permutations(range(rules.cells)))
    referee = Referee(Fleet(rules, numbers))
    assert [referee.shoot(cell) for cell in cells] == list(brute_force.answers(rules, hulls, cells))
    assert referee.finished
    with pytest.raises(InputError, match="shot before"):
        referee.shoot(cells[0])


@pytest.mark.parametrize(
    ("touching", "ferry", "message"),
    [
        ("allowed", "A2 down", "overlaps tug"),
        ("corners", "B1 across", "touches tug"),
        ("never", "B3 down", "touches tug"),
        ("allowed", "C4 across", "runs off the board"),
    ],
)
def test_illegal_fleets(touching, ferry, message):
    rules = replace(Rules(rows=4, cols=5, ships={"tug": 2, "ferry": 3}), touching=touching)
    with pytest.raises(InputError, match=message):
        Fleet.from_dict(rules, {"tug": "A1 across", "ferry": ferry})
