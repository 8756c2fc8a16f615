"""The posterior under 471: peeks, per cent destroyed, and shots whose results were not seen."""

from dataclasses import replace

import brute_force
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import entropy

from battlebayes import Fleet, FleetBelief, InputError, Rules
from battlebayes.game import Move
from battlebayes.game.board import board_of
from battlebayes.game.shared_board import SharedReferee
from battlebayes.inference import Favourites, Habit, Mixture

ACCURACY = {1: 0.5, 2: 0.65, 3: 0.8, 4: 0.9, 5: 0.98}
RULES = Rules(rows=3, cols=4, ships={"ferry": 3, "tug": 2}, points={})


def likelihood(rules, hulls, moves):
    shot, chance = set(), 1.0
    for move in moves:
        if all(hull <= shot for hull in hulls):
            return 0.0
        spot = divmod(move.cell, rules.cols)
        name, hull = next((own for own in zip(rules.names, hulls, strict=True) if spot in own[1]), ("", None))
        if move.action == "peek":
            right = ACCURACY[move.cost]
            chance *= right if name == move.ship else (1 - right) / len(hulls)
            continue
        shot.add(spot)
        if move.result:
            chance *= (name, hull and round(100 * len(hull & shot) / len(hull))) == (move.ship, move.percent)
    return chance


def random_moves(rules, count, rng):
    layouts = brute_force.all_layouts(rules)
    referee, moves = SharedReferee(Fleet(rules, layouts[rng.integers(len(layouts))][0]), 1, rng), []
    while len(moves) < count and referee.next_turn() is not None:
        kind, cell = rng.integers(4), int(rng.choice(np.flatnonzero(referee.table.unshot)))
        move = referee.act(Move(cell) if kind else Move(cell, action="peek", cost=int(rng.integers(1, 6))))
        moves.append(move.unseen() if kind > 1 else move)
    return moves


@settings(max_examples=120)
@given(brute_force.small_rules(5), st.integers(0, 20), st.integers(0, 99))
def test_the_posterior_equals_brute_force(rules, count, seed):
    rules = replace(rules, points={})
    moves = random_moves(rules, count, np.random.default_rng(seed))
    chances, cells, marginals = brute_force.posterior(
        rules, [], lambda _, hulls: likelihood(rules, hulls, moves)
    )
    belief = brute_force.observed(FleetBelief(rules), moves)
    assert belief.probabilities() == pytest.approx(cells, abs=1e-9)
    assert belief.placements.probability == pytest.approx(marginals, abs=1e-9)
    assert belief.layouts == np.count_nonzero(list(chances.values()))
    assert belief.entropy() == pytest.approx(entropy(list(chances.values()), base=2), abs=1e-6)
    assert all(chances[fleet.layout] for fleet in belief.sample(5))
    total = np.mean([likelihood(rules, hulls, moves) for _, hulls in brute_force.all_layouts(rules)])
    assert belief.log_evidence == pytest.approx(np.log(total), abs=1e-9)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("seed", range(8))
def test_pgmpy_agrees(seed):
    from pgmpy.inference import VariableElimination

    rng = np.random.default_rng(seed)
    prior = Mixture.of(
        [Habit(RULES), Favourites(RULES, "favourite", FleetBelief(RULES).draw(30, rng))], [1, 1]
    )
    belief = brute_force.observed(FleetBelief(RULES, prior), random_moves(RULES, 4 + seed, rng))
    network = belief.to_pgmpy()
    answer = VariableElimination(network).query(["tug"], network.graph["evidence"], show_progress=False)
    ours = dict(zip(board_of(RULES).names, belief.placements.probability[1], strict=True))
    assert answer.values == pytest.approx(
        [ours[state.replace("_", " ")] for state in answer.state_names["tug"]]
    )


def test_per_cent_destroyed_tells_what_the_opponent_hit():
    before = FleetBelief(RULES).observe("A2", None)
    assert before.observe("A1", "hit", "ferry", percent=66.7).grid("ferry").loc["A", 3] == 1
    assert before.observe("A1", "hit", "ferry", percent=33).grid("ferry").loc["C", 1] == 1


HEADER = "player,action,cell,result,ship,cost,percent\n"


def test_a_moves_file(write):
    rows = (
        "me,Peek,B2,hit,tug,3,\nme,block,C1,,,,\nyou,shoot,C1,,,,\nyou,peek,C4,,,5,\nme,peek,C4,nothing,,1,\n"
    )
    rows += "you,,A2,,,,\nme,shot,A1,hit,ferry,,67%\nme,shoot,A2,invalid,,,\n"
    expected = FleetBelief(RULES).peek("B2", "tug", 3).peek("C4", None, 1).observe("A2", None)
    belief = FleetBelief(RULES).observe_file(write(HEADER + rows))
    assert belief.grid().equals(expected.observe("A1", "hit", "ferry", percent=67).grid())
    assert len(belief.shots) == 2


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("me,peek,A1,hit,tug,,", "line 2: the cost of a peek must be a number"),
        ("me,peek,A1,hit,tug,9,", "line 2: a peek costs one of"),
        ("me,peek,A1,hit,,1,", "line 2: a peek answers either"),
        ("me,shoot,A1,hit,ferry,,50", "line 2: ferry has 3 cells"),
        ("me,shoot,A1,hit,ferry,,67", "line 2: 'A1 hit ferry 67%' is impossible"),
        ("me,shoot,A1,miss,,,\nme,peek,A2,,,1,", "line 3: the result is missing"),
    ],
)
def test_bad_rows(write, rows, message):
    with pytest.raises(InputError, match=message):
        FleetBelief(RULES).observe_file(write(HEADER + rows))


def test_classic_rules_have_no_peeks(write):
    with pytest.raises(InputError, match="belong to the rules 471"):
        FleetBelief().observe_file(write(HEADER + "me,peek,A1,miss,,1,"))


def test_the_cells_alongside_a_placement():
    board, values = board_of(RULES), np.random.default_rng(0).random(12)
    cells = [divmod(cell, 4) * 2 for cell in range(12)]
    expected = sum(value * (board.squared_gaps(box) == 1) for value, box in zip(values, cells, strict=True))
    assert board.alongside(values) == pytest.approx(expected * board.fits)
