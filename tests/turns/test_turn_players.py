"""The equilibrium, the habits that are learned, and how `bayes` answers them."""

import pickle
from pathlib import Path

import numpy as np
import pyspiel
import pytest
from sklearn.base import clone

from battlebayes import InputError
from battlebayes.turns import Habits, PlayedGame, TurnGame, View, load_rules
from battlebayes.turns.definition.referee import Player, play_game
from battlebayes.turns.definition.rules import draw
from battlebayes.turns.definition.trail import Position
from battlebayes.turns.playing.players import RandomPlayer, RespondingPlayer, SearchingPlayer
from battlebayes.turns.solving.equilibrium import (
    best_response,
    equilibrium_of,
    expected_payoffs,
    seat_of_sequences,
)
from battlebayes.turns.solving.tree import tree_of

EXAMPLES = Path(__file__).parents[2] / "examples"
KUHN = load_rules(f"{EXAMPLES}/kuhn.py:Kuhn")
DICE = f"{EXAMPLES}/liars_dice.py:LiarsDice"


class Fixed(Player):
    def __init__(self, strategy):
        self.strategy = strategy

    def choose(self, view, trail):
        return draw(self.strategy[tree_of(KUHN).sequences(trail)], view.rng.random)


def bluffer():
    """Bets a jack four times in five, and calls only with a king."""
    bets, calls = {"J": 0.8, "Q": 0, "K": 1}, {"J": 0, "Q": 0, "K": 1}
    second = [(calls if "call" in own.actions else bets)[own.seen[0]] for own in tree_of(KUHN).situations]
    return Fixed(np.r_[1, 1, np.c_[1 - np.array(second), second].ravel()])


def meet(player, opponent, games):
    return [play_game(Position(KUHN), [player, opponent][:: 1 - 2 * (game % 2)], game) for game in games]


def payoff(player, opponent):
    tree = tree_of(KUHN)
    mixes = [
        np.where(seat_of_sequences(tree) == seat, player.strategy(seat), opponent.strategy) for seat in (0, 1)
    ]
    return np.mean([expected_payoffs(tree, mixes[seat])[seat] for seat in (0, 1)])


def test_the_equilibrium_by_openspiels_measure_and_from_the_cache(monkeypatch):
    assert expected_payoffs(tree_of(KUHN), equilibrium_of(tree_of(KUHN)))[0] == pytest.approx(
        -1 / 18, abs=1e-5
    )
    rules = load_rules("openspiel:leduc_poker")
    tree, ids = tree_of(rules), {"Fold": 0, "Call": 1, "Raise": 2}
    strategy = equilibrium_of(tree)
    table = {
        own.seen: list(zip(map(ids.get, own.actions), strategy[first:], strict=False))
        for own, first in zip(tree.situations, tree.form.first, strict=False)
    }
    assert pyspiel.exploitability(rules.game, table) < 0.0002
    monkeypatch.setattr("battlebayes.turns.solving.equilibrium._minimise_regret", None)
    assert (equilibrium_of.__wrapped__(tree) == strategy).all()


def test_bayes_keeps_to_the_equilibrium_against_it():
    bayes, balanced = RespondingPlayer(KUHN), Fixed(equilibrium_of(tree_of(KUHN)))
    meet(bayes, balanced, range(100))
    assert not bayes.opponents[0].has_habit and payoff(bayes, balanced) == pytest.approx(0, abs=1e-4)


def test_bayes_answers_a_habit_and_falls_back_when_led_on():
    tree, bayes, opponent = tree_of(KUHN), RespondingPlayer(KUHN), bluffer()
    meet(bayes, opponent, range(120))
    assert payoff(bayes, opponent) > 0.8 * best_response(tree, opponent.strategy)[1].mean() > 0.1
    payoffs = []
    for game in range(120, 220):
        both = np.where(seat_of_sequences(tree), bayes.strategy(1), bayes.strategy(0))
        opponent.strategy = best_response(tree, both)[0]
        payoffs.append(payoff(bayes, opponent))
        meet(bayes, opponent, [game])
    assert payoffs[0] < -0.15 and np.mean(payoffs[30:]) > -0.02


@pytest.mark.parametrize(
    ("rules", "one", "other"),
    [
        (KUHN, ["J", "Q", "bet"], ["K", "Q", "bet"]),
        (f"{DICE}(dice=3)", [*"111234", "2x3"], [*"655234", "2x3"]),
        ("openspiel:phantom_ttt", ["x(0,0)", "o(1,1)", "x(0,1)"], ["x(2,2)", "o(1,1)", "x(1,1)", "x(2,0)"]),
    ],
)
def test_no_choice_depends_on_anything_hidden(rules, one, other):
    game = TurnGame(rules)
    for name in game.default_field():
        choices = []
        for history in (one, other):
            position, player = Position.after(game.rules, history), game.player(name)
            player.work, trail = 500, position.trails[1]
            names = game.rules.names(position.state, position.actions)
            views = [View(1, trail.sights[-1].seen, names, np.random.default_rng(seed)) for seed in range(5)]
            choices.append([player.choose(view, trail) for view in views])
        assert choices[0] == choices[1]


def test_bayes_learns_nothing_of_a_hand_that_was_not_shown():
    learners = []
    for card in "QK":
        learners.append(RespondingPlayer(KUHN))
        for _ in range(10):
            learners[-1].finish(Position.after(KUHN, [card, "J", "bet", "fold"]).trails[1])
    assert pickle.dumps(learners[0]) == pickle.dumps(learners[1])
    assert learners[0].opponents[0].estimate.observed.sum() == pytest.approx(10)


def test_search_beats_random_play_in_a_game_that_is_never_listed():
    rules = load_rules(f"{DICE}(dice=2)")
    players = [SearchingPlayer(rules, work=1500), RandomPlayer()]
    games = [play_game(Position(rules), players, seed) for seed in range(20)]
    assert tree_of(rules) is None and sum(rules.payoffs(game.state)[0] > 0 for game in games) >= 16
    with pytest.raises(InputError, match="needs a game of up to"):
        TurnGame(rules).player("equilibrium")


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_habits_are_learned_from_hands_that_were_never_shown(tmp_path):
    """The observer always folds to a bet, so that no bluff is ever seen."""
    timid = Fixed(np.r_[1, 1, [1, 0] * 12])
    played = [game.history for game in meet(bluffer(), timid, range(0, 1200, 2))]
    known, unseen = (
        Habits(KUHN, folds=2).fit([PlayedGame(own, 0, seat) for own in played]) for seat in (None, 1)
    )
    opening = [(0, card, ("check", "bet")) for card in "JQK"]
    for habits, error in ((known, 0.08), (unseen, 0.12)):
        assert np.array(habits.predict_proba(opening))[:, 1] == pytest.approx([0.8, 0, 1], abs=error)
        assert habits.held_out_gain_["equilibrium"].mean() > 0.1
    known.save(tmp_path / "habits.json")
    loaded = Habits.load(tmp_path / "habits.json", KUHN)
    assert loaded.fingerprint() == known.fingerprint() and clone(known).folds == 2
    assert loaded.score([PlayedGame(played[0], 0)]) == pytest.approx(known.score([PlayedGame(played[0], 0)]))
    assert TurnGame(KUHN, loaded).player("bayes").opponents[0].has_habit
    with pytest.raises(InputError, match="learned in Kuhn"):
        TurnGame("openspiel:kuhn_poker", loaded)

    from pgmpy.inference import VariableElimination

    answer = VariableElimination(known.to_pgmpy()).query(["seen"], {"action": "bet"}, show_progress=False)
    assert answer.get_value(seen="J") == pytest.approx(0.8 / 1.8, abs=0.06)


def test_habits_carry_to_new_situations_of_a_large_game():
    class Doubter(Player):
        def choose(self, view, trail):
            return view.actions.index("liar") if view.rng.random() < 0.9 else 0

    rules = load_rules(f"{DICE}(dice=2)")
    games = [play_game(Position(rules), [RandomPlayer(), Doubter()], seed).history for seed in range(40)]
    for observer in (None, 0):
        habits = Habits(rules, folds=2).fit([PlayedGame(own, 1, observer) for own in games])
        assert habits.predict_proba([(1, "new", ("4x5", "4x6", "liar"))])[0][2] > 0.7
        assert habits.held_out_gain_["random"].mean() > 1
    game = TurnGame(rules, habits)
    bayes = game.player("bayes")
    bayes.work = 1000
    assert game.play([bayes, Doubter()], np.random.SeedSequence(0))["score"] == [1, -1]
