import numpy as np
import pytest

from battlebayes.players import SHOOTERS

pyspiel = pytest.importorskip("pyspiel")
from battlebayes import openspiel  # noqa: E402

SMALL = {"board_width": 6, "board_height": 4, "ship_sizes": "[3;1;2]", "ship_values": "[1;1;1]"}


def play(game, bots, takeover=0):
    """Random moves for `takeover` turns, and then the bots', each of which must be legal."""
    state, rng = game.new_initial_state(), np.random.default_rng(0)
    while not state.is_terminal():
        legal = state.legal_actions()
        action = (
            rng.choice(legal) if state.move_number() < takeover else bots[state.current_player()].step(state)
        )
        assert action in legal
        state.apply_action(action)
    return state.returns()


@pytest.mark.parametrize("shooter", SHOOTERS)
def test_every_shooter_plays_legally_game_after_game(shooter):
    game = openspiel.load_game(**SMALL)
    bots = [openspiel.Bot(game, shooter, seed=seed) for seed in (1, 2)]
    for takeover in (0, 0, 3, 14):
        assert sum(play(game, bots, takeover)) == 0


def test_greedy_beats_the_random_bot_in_openspiels_own_loop():
    game = pyspiel.load_game("battleship", {"num_shots": 100, "allow_repeated_shots": False})
    ours = openspiel.Bot(game, "greedy")
    for seat in (0, 1, 0, 1):
        bots = [ours, pyspiel.make_uniform_random_bot(1 - seat, 7)][:: -1 if seat else 1]
        assert pyspiel.evaluate_bots(game.new_initial_state(), bots, 0)[seat] > 0
