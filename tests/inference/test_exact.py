import json
from collections import Counter
from dataclasses import replace

import brute_force
import numpy as np
import pytest
from brute_force import observed
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare, entropy

from battlebayes import Contradiction, FleetBelief, InputError, Rules
from battlebayes.game import Move
from battlebayes.inference import Habit, solving
from battlebayes.inference.evidence import Evidence
from battlebayes.inference.exact import branching
from battlebayes.inference.exact.first_use import interpreted_solve
from battlebayes.inference.openings import Openings


def product_of(weights):
    return lambda numbers, _: weights[range(len(numbers)), numbers].prod()


@settings(max_examples=150)
@given(brute_force.positions(), st.sampled_from([0, 1, 12]), st.integers(0, 99))
def test_the_posterior_equals_brute_force(position, spread, seed):
    rules, moves = position
    weights = np.exp(spread * np.random.default_rng(seed).normal(size=(len(rules.ships), 2 * rules.cells)))
    layouts, cells, marginals = brute_force.posterior(rules, moves, product_of(weights))
    belief = observed(FleetBelief(rules, weights), moves)
    assert belief.exact
    assert belief.layouts == len(layouts)
    assert belief.probabilities() == pytest.approx(cells, abs=1e-9)
    assert belief.placements.probability == pytest.approx(marginals, abs=1e-9)
    assert belief.entropy() == pytest.approx(entropy(list(layouts.values()), base=2), abs=1e-6)


@pytest.mark.parametrize("touching", brute_force.TOUCHING)
@pytest.mark.parametrize("feedback", brute_force.FEEDBACK)
def test_five_and_six_weighted_ships_under_every_rule(touching, feedback):
    ships = (
        {"a": 4, "b": 3, "c": 3, "d": 2, "e": 2, "f": 1}
        if touching == "allowed"
        else {"a": 3, "b": 2, "c": 2, "d": 1, "e": 1}
    )
    rows, cols = 4, 4 if touching == "allowed" else 5
    rules, rng = (
        Rules(rows=rows, cols=cols, touching=touching, feedback=feedback, ships=ships),
        np.random.default_rng(1),
    )
    weights = rng.random((len(ships), 2 * rules.cells))
    for shots in (0, 3, 8):
        moves = brute_force.random_position(rules, shots, rng)
        expected = brute_force.posterior(rules, moves, product_of(weights))[2]
        assert observed(FleetBelief(rules, weights), moves).placements.probability == pytest.approx(
            expected, abs=1e-9
        )


@settings(max_examples=15)
@given(brute_force.positions(4), st.sampled_from([3, 10**6]), st.sampled_from([0, 1]))
def test_the_branching_gives_the_same_in_the_interpreter(position, calls, listed):
    rules, moves = position
    belief = observed(FleetBelief(rules), moves)
    board, weights, hits, _ = belief.prior.habits[0].problem(belief.evidence)[0]
    compiled, interpreted = (
        solve(board.shape, board.boxes, weights, hits, 1e9, np.empty((listed, len(weights)), np.int64))
        for solve in (branching.solve, interpreted_solve(calls))
    )
    assert np.hstack([*map(np.ravel, interpreted)]) == pytest.approx(np.hstack([*map(np.ravel, compiled)]))


@pytest.mark.filterwarnings("error")
def test_the_interpreter_overflows_nothing_on_the_largest_board():
    belief = FleetBelief(Rules(rows=50, cols=50, ships={"ferry": 3, "tug": 2})).observe("AX50", "hit")
    board, weights, hits, _ = belief.prior.habits[0].problem(belief.evidence)[0]
    solved = interpreted_solve(10**6)(
        board.shape, board.boxes, weights, hits, 1e9, np.empty((0, 2), np.int64)
    )
    assert solved[0] == belief.layouts


def test_weights_that_pile_every_ship_on_one_spot():
    rules = Rules(rows=3, cols=4, ships={"a": 2, "b": 2, "c": 2, "d": 3})
    weights = np.where(np.arange(24) == 5, 1e15, np.linspace(1, 2, 24)) * np.ones((4, 1))
    expected = brute_force.posterior(rules, [], product_of(weights))[1]
    assert FleetBelief(rules, weights).probabilities() == pytest.approx(expected, abs=1e-9)


@given(brute_force.positions(4), st.data())
def test_a_move_is_refused_exactly_when_no_layout_gives_it(position, data):
    rules, moves = position
    if not moves or rules.feedback == "sunk-shown":
        return
    result = data.draw(st.sampled_from(["miss", "hit"] + ["sunk"] * (rules.feedback != "hit-miss")))
    named = result != "miss" and (rules.feedback == "named" or (rules.feedback, result) == ("sunk", "sunk"))
    changed = [
        *moves[:-1],
        Move(moves[-1].cell, result, data.draw(st.sampled_from(rules.names)) if named else ""),
    ]
    if layouts := brute_force.consistent(rules, changed):
        assert observed(FleetBelief(rules), changed).layouts == len(layouts)
    else:
        with pytest.raises(Contradiction):
            observed(FleetBelief(rules), changed)


@pytest.mark.parametrize(
    ("touching", "layouts"),
    [("allowed", 30_093_975_536), ("corners", 5_797_542_752), ("never", 3_851_502_784)],
)
def test_the_known_counts(touching, layouts):
    assert FleetBelief(replace(Rules(), touching=touching)).layouts == layouts


def test_the_known_probabilities():
    grid = FleetBelief().grid()
    assert (grid.loc["A", 1], grid.loc["E", 5]) == pytest.approx((0.079999, 0.213599), abs=1e-6)


def test_the_reference_positions(shared_data):
    for position in json.loads((shared_data / "battleship" / "positions.json").read_text()):
        belief = FleetBelief(Rules(**position["rules"]))
        for move in position["moves"]:
            belief = belief.observe(**move)
        assert belief.layouts == position["layouts"]
        assert belief.grid().to_numpy() == pytest.approx(np.array(position["probability"]), abs=1e-9)


def test_ships_are_not_counted_one_by_one():
    belief = FleetBelief(Rules(rows=1, cols=6, ships={"short": 2, "long": 3}))
    assert belief.probabilities() * belief.layouts == pytest.approx([4, 6, 5, 5, 6, 4])


def test_the_centre_that_no_fleet_can_use():
    belief = FleetBelief(Rules(rows=3, cols=3, touching="never", ships={"a": 3, "b": 1, "c": 1}))
    assert belief.grid().loc["B", 2] == 0


def test_an_opening_reached_by_subtraction_equals_a_fresh_count_to_the_last_digit():
    rules, counted = Rules(rows=7, cols=6), []

    def count(problem, budget):
        counted.append(problem.hits.any())
        return solving.count(problem, budget)

    evidence = Evidence.empty(rules)
    openings = Openings(evidence.board, count)
    for cell in (14, 0, 1, 27, 33, 8, 20):
        problem = Habit(rules).problem(evidence := evidence.after(Move(cell, "miss")))[0]
        answer, fresh = openings.solve(problem, 1e9), solving.count(problem, 1e9)
        assert answer.log_total == fresh.log_total
        assert np.array_equal(answer.placements, fresh.placements)
    assert counted == [False, *[True] * 6]


def test_samples_are_exact():
    rules = Rules(rows=3, cols=3, ships={"a": 2, "b": 2, "c": 1})
    weights = np.random.default_rng(0).uniform(0.5, 2, (3, 18))
    layouts, _, _ = brute_force.posterior(rules, [Move(4, "hit")], product_of(weights))
    drawn = Counter(
        fleet.layout for fleet in FleetBelief(rules, weights).observe("B2", "hit").sample(8000, seed=1)
    )
    assert set(drawn) <= set(layouts)
    assert (
        chisquare([drawn[layout] for layout in layouts], 8000 * np.array(list(layouts.values()))).pvalue
        > 0.001
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("A1,hit,\nA2,miss,\nB1,miss,\nC1,miss,", "line 4: 'B1 miss' is impossible"),
        ("A1,miss,\nK1,miss,", "line 3: K1 is off the board"),
        ("A1,hit,\nA2,sunk,canoe", "line 3: unknown ship 'canoe'"),
        ("A1,sunk,destroyer\nK1,miss,", "line 2: 'A1 sunk destroyer' is impossible"),
        ("A1,miss,\na1,hit,", "line 3: that cell was shot before"),
        ("A1,splash,", "line 2: unknown result"),
        ("A1,miss,carrier", "line 2: a miss names no ship"),
    ],
)
def test_bad_moves_name_the_first_line_at_fault(write, rows, message):
    with pytest.raises(InputError, match=f"input.csv, {message}"):
        FleetBelief().observe_file(write(f"cell,result,ship\n{rows}\n"))


def test_frames_on_a_board_that_is_not_square():
    belief = FleetBelief(Rules(rows=2, cols=5, ships={"<b>": 3, "tug": 2})).observe("B5", "hit", "<b>")
    assert belief.grid().shape == (2, 5)
    assert belief.to_frame().set_index("cell").loc["B3"].tolist() == [1, 2, 1]
    assert belief.ships().iloc[0].tolist() == ["<b>", "B3", "across", 1]
    assert (belief.grid("<b>") + belief.grid("tug")).to_numpy() == pytest.approx(belief.grid().to_numpy())
    assert belief.plot().images[0].get_array().shape[:2] == (2, 5)
    assert belief._repr_html_().count("<td") == 10
    assert repr(belief).startswith("1 shot, 7 layouts, exact")
