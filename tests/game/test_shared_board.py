from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from battlebayes import Fleet, InputError, Rules
from battlebayes.game import Move
from battlebayes.game.shared_board import SharedReferee

RULES = Rules(rows=2, cols=4, ships={"ferry": 3, "tug": 2}, points={})
FLEET = Fleet.from_dict(RULES, {"ferry": "A1 across", "tug": "B1 across"})


def referee(seats=2, fleet=FLEET):
    return SharedReferee(fleet, seats, np.random.default_rng(0))


def turn(game, *moves):
    assert game.next_turn() is not None
    return [game.act(move) for move in moves]


def peek(cell, cost=5):
    return Move(cell, action="peek", cost=cost)


def block(cell):
    return Move(cell, action="block")


def results(moves):
    return [move.result for move in moves]


def test_the_preset_has_the_default_numbers():
    assert Rules.load("471") == Rules(points={}) != Rules()
    assert Rules.from_dict(Rules.load("471").to_dict()) == Rules.load("471")


def test_damage_is_shared_and_the_sinking_shot_takes_the_bonus():
    game = referee()
    assert turn(game, Move(0)) == [Move(0, "hit", "ferry", percent=33)]
    assert turn(game, Move(1)) == [Move(1, "hit", "ferry", percent=67)]
    assert turn(game, Move(3), peek(3, 2))[0] == Move(3, "miss")
    assert turn(game, Move(2)) == [Move(2, "sunk", "ferry", percent=100)]
    assert game.scores == [20 - 10 - 2, 20 + 20 + 30]


def test_invalid_actions_cost_nothing_and_are_used_up():
    game = referee()
    turn(game, Move(3), block(0))
    assert results(turn(game, Move(0), Move(1), peek(0), peek(1), block(8))) == ["invalid"] * 5
    assert results(turn(game, Move(3), peek(1, 6), block(0))) == ["invalid"] * 3
    assert results(turn(game, Move(0), peek(-1))) == ["hit", "invalid"]
    assert results(turn(game, block(0))) == [""]
    assert game.scores == [-10, 20]


def test_a_block_does_not_hinder_the_blocker():
    assert results(turn(referee(), block(0), Move(0))) == ["", "hit"]


def test_peeks_are_right_as_often_as_paid_for_and_evenly_wrong():
    rng = np.random.default_rng(1)
    answers = Counter(turn(SharedReferee(FLEET, 1, rng), peek(0, 2))[0].ship for _ in range(3000))
    assert [answers[name] / 3000 for name in ("ferry", "tug", "")] == pytest.approx(
        [0.65, 0.175, 0.175], abs=0.025
    )


def test_the_three_endings():
    sunk, idle, long = referee(), referee(), referee(1)
    for cell in (0, 1, 2, 4, 5):
        turn(sunk, Move(cell))
    for moves in ([], [peek(0)], [block(1)], [Move(9)]):
        turn(idle, *moves)
    for _ in range(16):
        turn(long, peek(0))
    assert [game.next_turn() for game in (sunk, idle, long)] == [None] * 3
    assert [game.sunk for game in (sunk, idle, long)] == [True, False, False]


def test_every_number_is_a_key_of_the_rules():
    points = {
        "peek_costs": [7],
        "peek_accuracies": [0.9],
        "shot_cost": 1,
        "hit_reward": 4,
        "sinking_reward": 100,
    }
    game = referee(1, Fleet(replace(RULES, points=points), FLEET.layout))
    turn(game, Move(4), peek(0, 7))
    turn(game, Move(5))
    assert game.scores == [2 * 3 - 7 + 200]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[points]\npeek_costs = [1, 2]", "lists of one length"),
        ("[points]\npeek_costs = [1]\npeek_accuracies = [98]", "above 0 and below 1"),
        ("[points]\nshot_price = 3", "unknown key"),
        ("[points]\nshot_cost = -1", "whole number"),
        ("feedback = 'hit-miss'\n[points]", "every hit is named"),
    ],
)
def test_bad_points(write, text, message):
    with pytest.raises(InputError, match=message):
        Rules.load(write(text, "rules.toml"))
