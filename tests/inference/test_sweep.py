from collections import Counter
from dataclasses import replace
from functools import reduce

import brute_force
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

from battlebayes import FleetBelief, Referee, Rules
from battlebayes.game import Move
from battlebayes.inference import solving
from battlebayes.inference.exact.sweep import Sweep


def apart(side, *lengths, **keys):
    ships = {f"ship{index}": length for index, length in enumerate(lengths)}
    return Rules(
        rows=side, cols=side, ships=ships, **{"touching": "never", "feedback": "sunk-unnamed"} | keys
    )


def problem_of(rules, moves, weights=None):
    belief = reduce(FleetBelief.after, moves, FleetBelief(rules, weights))
    return belief.prior.habits[0].problem(belief.evidence)[0]


@settings(max_examples=200)
@given(brute_force.positions(), st.sampled_from([0, 1, 12]), st.booleans(), st.integers(0, 99))
def test_the_sweep_equals_brute_force(position, spread, by_length, seed):
    rules, moves = position
    weights = np.exp(spread * np.random.default_rng(seed).normal(size=(6, 2 * rules.cells)))
    weights = weights[list(rules.lengths) if by_length else range(len(rules.ships))]
    layouts, _, expected = brute_force.posterior(
        rules, moves, lambda numbers, _: weights[range(len(numbers)), numbers].prod()
    )
    problem = problem_of(rules, moves, weights)
    total, marginals = Sweep.within(problem, np.inf).marginals()
    assert marginals / total == pytest.approx(expected, abs=1e-9)
    assert total == pytest.approx(np.exp(solving.log_weights(problem, np.array(list(layouts)))).sum())


@pytest.mark.parametrize(
    ("rules", "layouts", "orderings"),
    [
        (apart(8, 4, 3, 3, 3, 2, 2, 2), 382_820_608, 36),
        (apart(9, 4, 4, 4, 3, 3, 3, 3, 3), 213_723_152, 720),
        (Rules.load("russian"), 1_855_545_978_831_780, 288),
    ],
)
def test_the_known_counts(rules, layouts, orderings):
    assert FleetBelief(rules).layouts == layouts * orderings


@pytest.mark.parametrize("touching", ["corners", "never"])
def test_both_exact_methods_agree_on_the_classic_fleet(touching):
    rules, rng = replace(Rules(), touching=touching), np.random.default_rng(3)
    referee = Referee(FleetBelief(rules).observe("E5", "hit").sample()[0])
    moves = [referee.shoot(cell) for cell in rng.permutation(100)[:25].tolist()]
    problem = problem_of(rules, moves, rng.random(200))
    total, marginals = Sweep.within(problem, np.inf).marginals()
    branched = solving._branch(problem, np.inf)
    assert total == pytest.approx(branched[0], rel=1e-9)
    assert marginals / total == pytest.approx(branched[1] / total, abs=1e-9)


def test_branching_on_a_sixth_ship_agrees_with_the_sweep():
    rules = apart(4, 4, 3, 3, 2, 2, 1, touching="allowed")
    problem = problem_of(rules, [Move(5, "hit")], np.random.default_rng(0).random((6, 32)))
    total, marginals = Sweep.within(problem, np.inf).marginals()
    branched = solving._branch(problem, np.inf)
    assert branched[0] == pytest.approx(total)
    assert branched[1] == pytest.approx(marginals)


def test_samples_are_exact_and_swap_equal_ships():
    rules, moves = apart(3, 2, 1, 1, touching="corners"), [Move(0, "hit")]
    weights = np.random.default_rng(0).uniform(0.5, 2, 18)
    layouts, _, _ = brute_force.posterior(rules, moves, lambda numbers, _: weights[list(numbers)].prod())
    sweep = Sweep.within(problem_of(rules, moves, weights), np.inf)
    drawn = Counter(map(tuple, sweep.draw(8000, np.random.default_rng(1)).tolist()))
    assert set(drawn) == set(layouts)
    assert chisquare([drawn[own] for own in layouts], 8000 * np.array(list(layouts.values()))).pvalue > 0.001


def test_the_distinct_layouts_leave_out_only_swaps():
    rules = apart(4, 2, 2, 1, 1)
    moves = brute_force.random_position(rules, 3, np.random.default_rng(0))
    expected = {(*sorted(own[:2]), *sorted(own[2:])) for own, _ in brute_force.consistent(rules, moves)}
    listed = solving.list_distinct_layouts(problem_of(rules, moves), 1000).tolist()
    assert sorted((*sorted(own[:2]), *sorted(own[2:])) for own in listed) == sorted(expected)
    assert solving.list_distinct_layouts(problem_of(rules, moves), len(expected) - 1) is None


def test_a_whole_game_of_many_ships_is_exact():
    belief = FleetBelief(apart(8, 4, 3, 3, 3, 2, 2, 2))
    referee = Referee(belief.sample()[0])
    for cell in np.random.default_rng(0).permutation(64).tolist():
        assert belief.exact
        assert belief.probabilities().sum() == pytest.approx(19)
        belief = belief.checked(referee.shoot(cell))
    assert belief.layouts == 36
