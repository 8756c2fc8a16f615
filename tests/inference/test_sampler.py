import json
from dataclasses import replace
from functools import reduce

import brute_force
import numpy as np
import pytest
from brute_force import observed

from battlebayes import Contradiction, FleetBelief, Referee, Rules
from battlebayes.inference import Effort, Habit, Mixture
from battlebayes.players import make_hider

SAMPLED = Effort(exact=0, moves=400_000)


def test_the_reference_positions_are_within_a_hundredth_and_the_errors_are_honest(shared_data):
    scores = []
    for position in json.loads((shared_data / "battleship" / "positions.json").read_text()):
        belief = FleetBelief(Rules(**position["rules"]), effort=Effort(exact=0))
        for move in position["moves"]:
            belief = belief.observe(**move)
        frame = belief.to_frame().assign(truth=np.ravel(position["probability"]))
        assert not belief.exact
        assert frame.probability.to_numpy() == pytest.approx(frame.truth.to_numpy(), abs=0.01)
        assert belief.layouts == pytest.approx(position["layouts"], rel=0.1)
        scores += list(frame.query("standard_error > 1e-6").eval("(probability - truth) / standard_error"))
    assert 0.8 < np.std(scores) < 1.25


@pytest.mark.parametrize("feedback", ["hit-miss", "sunk-unnamed"])
def test_touching_ships_and_many_unexplained_hits(feedback):
    ships = dict(zip("abcdefg", (5, 4, 3, 3, 2, 2, 2), strict=True))
    rules, rng = Rules(rows=8, cols=8, feedback=feedback, ships=ships), np.random.default_rng(4)
    referee = Referee(make_hider("clustered", rules).hide(rng))
    moves = [referee.shoot(cell) for cell in rng.permutation(64)[:45].tolist()]
    exact, sampled = (
        observed(FleetBelief(rules), moves),
        observed(FleetBelief(rules, effort=Effort(exact=0)), moves),
    )
    assert exact.exact
    assert sampled.probabilities() == pytest.approx(exact.probabilities(), abs=0.015)


@pytest.mark.parametrize("effort", [Effort(), SAMPLED])
def test_weights_on_pairs_of_ships(effort):
    rules = Rules(rows=4, cols=5, ships={"a": 3, "b": 2, "c": 2})
    moves = brute_force.random_position(rules, 5, np.random.default_rng(2))

    def weight(_, hulls):
        return 5.0 ** sum(brute_force.clash("never", hulls[i], hulls[j]) for i in range(3) for j in range(i))

    habit = Habit(rules, "sticky", log_pairs=np.log([5.0] * 4 + [1.0] * 8))
    belief = observed(FleetBelief(rules, Mixture.of([habit]), effort=effort), moves)
    assert belief.exact == (effort is not SAMPLED)
    expected = brute_force.posterior(rules, moves, weight)[1]
    assert belief.probabilities() == pytest.approx(expected, abs=4 * belief.standard_error + 1e-9)


def test_the_sampler_takes_over_by_itself_and_counts_russian_fleets():
    belief = FleetBelief("russian", effort=Effort(exact=1e7, moves=400_000))
    assert not belief.exact
    assert 0 < belief.standard_error < 0.03
    assert belief.probabilities().sum() == pytest.approx(20)
    assert belief.layouts / (2 * 6 * 24) == pytest.approx(1_855_545_978_831_780, rel=0.05)
    assert len({fleet.layout for fleet in belief.sample(30)}) == 30
    assert "standard error" in belief.describe()


def test_a_sampler_that_finds_no_layout_is_not_taken_for_a_contradiction():
    rules = Rules(rows=3, cols=4, ships={"a": 2, "b": 2})
    weights = np.where(np.arange(24) == 5, 1e15, 1.0)
    assert FleetBelief(rules, weights, effort=SAMPLED).grid().equals(FleetBelief(rules, weights).grid())


def test_a_seed_fixes_a_sampled_belief():
    effort = Effort(exact=0, moves=5000)
    first, again, other = (FleetBelief("russian", seed=seed, effort=effort) for seed in (1, 1, 2))
    assert first.grid().equals(again.grid())
    assert not first.grid().equals(other.grid())


@pytest.mark.parametrize("feedback", ["hit-miss", "sunk-unnamed"])
@pytest.mark.parametrize("shots", [1200, 2450])
def test_the_largest_board_late_in_a_game(feedback, shots):
    rules = Rules(
        rows=50, cols=50, feedback=feedback, ships={f"s{index}": 2 + index % 5 for index in range(30)}
    )
    rng = np.random.default_rng(0)
    referee = Referee(fleet := make_hider("uniform", rules).hide(rng))
    moves = [referee.shoot(cell) for cell in rng.permutation(2500)[:shots].tolist()]
    chances = reduce(
        FleetBelief.after, moves, FleetBelief(rules, effort=Effort(exact=1e7, moves=200_000))
    ).probabilities()
    assert chances.sum() == pytest.approx(120)
    assert all(chances[move.cell] == pytest.approx(float(move.result != "miss")) for move in moves)
    unseen = list(set(fleet.ship_at()) - {move.cell for move in moves})
    assert chances[unseen].mean() > 0.3


def test_an_impossible_move_is_caught_with_many_ships_afloat():
    with pytest.raises(Contradiction):
        FleetBelief("russian").observe("E5", "hit").observe("F6", "hit")
    with pytest.raises(Contradiction):
        FleetBelief(replace(Rules.load("russian"), touching="allowed")).observe("A1", "hit").observe(
            "A2", "miss"
        ).observe("B1", "miss")
