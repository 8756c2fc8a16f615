from collections import Counter
from dataclasses import replace
from itertools import combinations

import brute_force
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

from battlebayes import Fleet, FleetBelief, InputError, Referee, Rules, run_solo
from battlebayes.players import HIDERS, SHOOTERS, make_hider, make_player
from battlebayes.players.base import sink

CLASSIC = Rules()
SMALL = Rules(rows=6, cols=7, ships={"ferry": 3, "tug": 2, "yacht": 2})


def shooter(name, rules, learns=False):
    return make_player(name, rules, learns=learns).shooter


def hulls(fleet):
    return [
        brute_force.placements(fleet.rules, length)[place]
        for length, place in zip(fleet.rules.lengths, fleet.layout, strict=True)
    ]


@pytest.mark.parametrize("name", SHOOTERS)
@settings(max_examples=25)
@given(rules=brute_force.small_rules(), seed=st.integers(0, 99))
def test_every_shooter_sinks_every_fleet_and_repeats_itself(name, rules, seed):
    fleet, player = make_hider("uniform", rules).hide(np.random.default_rng(seed)), shooter(name, rules)
    moves = sink(player, fleet, np.random.default_rng(seed))
    assert {move.cell for move in moves if move.result != "miss"} == set(fleet.ship_at())
    assert sink(player, fleet, np.random.default_rng(seed)) == moves


@pytest.mark.parametrize("name", ["density", "greedy", "bayes"])
@pytest.mark.parametrize("rules", ["classic", "russian"])
def test_full_size_games_repeat_themselves(name, rules):
    rules = Rules.load(rules)
    fleet, player = make_hider("uniform", rules).hide(np.random.default_rng(0)), shooter(name, rules)
    assert sink(player, fleet, np.random.default_rng(1)) == sink(player, fleet, np.random.default_rng(1))


@pytest.mark.parametrize("name", [name for name in SHOOTERS if name != "random"])
@pytest.mark.parametrize("feedback", ["sunk", "named"])
def test_a_sinking_does_not_hide_the_ship_next_to_it(name, feedback):
    rules = Rules(feedback=feedback, ships={"tug": 2, "ferry": 3})
    for seed in range(5):
        referee = Referee(Fleet.from_dict(rules, {"tug": "A1 across", "ferry": "A3 across"}))
        player = shooter(name, rules)
        player.start(np.random.default_rng(seed))
        for cell in ("A3", "A2", "A1"):
            player.observe(referee.shoot(rules.cell(cell)))
        while not referee.finished:
            player.observe(referee.shoot(player.shoot()))
        assert len(referee.moves) <= 10


def test_greedy_and_density_part_ways_on_1x6_and_break_ties_at_random():
    rules = Rules(rows=1, cols=6, ships={"short": 2, "long": 3})

    def openings(name):
        fleet = Fleet(rules, [0, 3])
        return {sink(shooter(name, rules), fleet, np.random.default_rng(seed))[0].cell for seed in range(20)}

    assert (openings("greedy"), openings("density")) == ({1, 4}, {2, 3})


@pytest.mark.parametrize(
    "rules",
    [Rules(rows=3, cols=3, ships={"a": 3, "b": 2, "c": 2}), Rules(rows=1, cols=6, ships={"a": 2, "b": 3})],
)
def test_uniform_fleets_are_uniform(rules):
    hider, rng = make_hider("uniform", rules), np.random.default_rng(0)
    drawn = Counter(hider.hide(rng).layout for _ in range(6000))
    assert chisquare([drawn[numbers] for numbers, _ in brute_force.all_layouts(rules)]).pvalue > 0.001


def test_a_board_too_crowded_for_luck_still_gets_fleets():
    rules = Rules(ships={f"ship{index}": 10 for index in range(10)})
    hider, rng = make_hider("uniform", rules), np.random.default_rng(0)
    assert len({hider.hide(rng).layout for _ in range(3)}) == 3


def test_hiders_keep_their_habits():
    rng, heat = np.random.default_rng(0), FleetBelief().probabilities()
    drawn = {name: [make_hider(name, CLASSIC).hide(rng) for _ in range(20)] for name in HIDERS}
    for ships in map(hulls, drawn["edges"]):
        assert all({row, col} & {0, 9} for ship in ships for row, col in ship)
    for ships in map(hulls, drawn["spread"]):
        assert not any(brute_force.clash("never", *pair) for pair in combinations(ships, 2))
    for ships in map(hulls, drawn["clustered"]):
        assert all(
            any(brute_force.clash("never", ships[i], other) for other in ships[:i]) for i in range(1, 5)
        )
    warmth = {
        name: np.mean([heat[list(fleet.ship_at())].mean() for fleet in own]) for name, own in drawn.items()
    }
    assert warmth["cold"] < warmth["uniform"] - 0.02


@pytest.mark.parametrize(
    ("spec", "rules", "message"),
    [
        ("hunt+clustered", replace(SMALL, touching="never"), "clustered hider cannot play"),
        ("hunt+spread", Rules(rows=2, cols=3, ships={"a": 3, "b": 2}), "spread hider cannot play"),
        ("hunt+edges", Rules(rows=3, cols=3, ships={"a": 3, "b": 3, "c": 3}), "edges hider cannot play"),
        ("sniper", SMALL, "unknown shooter 'sniper'"),
        ("hunt+", SMALL, "unknown hider"),
    ],
)
def test_players_that_cannot_be(spec, rules, message):
    with pytest.raises(InputError, match=message):
        make_player(spec, rules)


def test_bayes_learns_a_habit_in_play():
    learning, fixed = (
        run_solo("bayes", 25, hider="edges", learn=learn, seed=0, jobs=1).shots[5:].mean()
        for learn in (True, False)
    )
    assert learning < 27 < 35 < fixed


def test_the_evasive_hider_avoids_the_cells_shot_first():
    hider, rng = make_hider("evasive", SMALL), np.random.default_rng(0)
    for _ in range(15):
        referee = Referee(hider.hide(rng))
        hider.finish([referee.shoot(cell) for cell in range(SMALL.cells)])
    fleets = [hider.hide(rng) for _ in range(50)]
    assert np.mean([cell < 2 * SMALL.cols for fleet in fleets for cell in fleet.ship_at()]) < 0.1
    assert len({fleet.layout for fleet in fleets}) > 45


def test_bayes_spreads_a_salvo_that_greedy_bunches():
    rules = replace(CLASSIC, turn="salvo")

    def neighbours(name):
        player = shooter(name, rules)
        player.start(np.random.default_rng(0))
        spots = [np.array(divmod(cell, rules.cols)) for cell in player.salvo(5)]
        return sum(abs(first - second).sum() == 1 for first, second in combinations(spots, 2))

    assert neighbours("bayes") == 0 < neighbours("greedy")
