import brute_force
import numpy as np
import pytest

from battlebayes import Rules
from battlebayes.game.board import board_of
from battlebayes.inference.search import plan


def expected_shots(rules, weights=None, **limits):
    layouts = np.array([numbers for numbers, _ in brute_force.all_layouts(rules)])
    weights = np.ones(len(layouts)) if weights is None else weights
    found = plan(board_of(rules), layouts, weights, np.arange(rules.cells), **limits)
    return found and found.shots


@pytest.mark.parametrize(("ships", "optimum"), [({"long": 3}, 5.625), ({"long": 3, "short": 2}, 8.753788)])
def test_the_known_optima_on_4x4(ships, optimum):
    assert expected_shots(Rules(rows=4, cols=4, ships=ships)) == pytest.approx(optimum, abs=1e-6)


@pytest.mark.parametrize("feedback", brute_force.FEEDBACK)
def test_the_search_equals_plain_expectimax(feedback):
    rules = Rules(rows=2, cols=4, feedback=feedback, ships={"long": 3, "short": 2})
    weights = np.random.default_rng(1).uniform(0.1, 1, len(brute_force.all_layouts(rules)))
    assert expected_shots(rules, weights) == pytest.approx(brute_force.fewest_shots(rules, weights))


def test_a_rollout_lies_between_greedy_play_and_the_optimum():
    rules = Rules(rows=3, cols=4, ships={"long": 3, "short": 2})
    assert expected_shots(rules) < expected_shots(rules, plies=1) < expected_shots(rules, plies=1, width=1)


def test_the_search_gives_up_when_its_work_runs_out():
    assert expected_shots(Rules(rows=4, cols=4, ships={"long": 3, "short": 2}), work=10_000) is None
