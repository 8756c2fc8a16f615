from dataclasses import replace

import brute_force
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from PIL import Image
from scipy.stats import entropy

import battlebayes as bb
from battlebayes.contests.advice import Advice
from battlebayes.contests.review import review_game, run_review, summarise, summary_text, worst_mistakes
from battlebayes.contests.review.judging import IMPOSSIBLE, LEFT_WOUNDED
from battlebayes.contests.review.outcomes import outcomes
from battlebayes.game import Move
from battlebayes.inference import Habit, Mixture
from battlebayes.players import make_hider, make_player
from battlebayes.players.base import sink

SMALL = bb.Rules(rows=5, cols=5, ships={"ferry": 3, "tug": 2})
VARIANTS = {
    "single": SMALL,
    "until-miss": replace(
        SMALL, turn="until-miss", touching="never", feedback="sunk-shown", letters="columns"
    ),
    "salvo": replace(SMALL, turn="salvo"),
    "471": replace(SMALL, points={}),
}


@pytest.fixture(scope="module", params=VARIANTS)
def run(request, tmp_path_factory):
    out = tmp_path_factory.mktemp("review") / "run"
    players = "greedy,peeker" if request.param == "471" else "greedy,random"
    return bb.run_tournament(players, out=out, rules=VARIANTS[request.param], games=2, seed=0, jobs=1)


@settings(max_examples=25)
@given(brute_force.positions(3))
def test_each_shot_equals_brute_force(position):
    rules, moves = position
    table = review_game(rules, moves, by_bayes=True)
    assert len(table) == len(moves)
    for number, row in enumerate(table.itertuples()):
        chances = brute_force.posterior(rules, moves[:number])[1]
        assert row.probability == pytest.approx(chances[moves[number].cell], abs=1e-9)
        chances[[move.cell for move in moves[:number]]] = -1
        assert row.best_probability == pytest.approx(chances.max(), abs=1e-9)
        assert row.best_probability == pytest.approx(chances[rules.cell(row.best_cell)], abs=1e-9)
        layouts = brute_force.consistent(rules, moves[: number + 1])
        named = rules.feedback in ("sunk", "named")
        distinct = {hulls if named else frozenset(hulls) for _, hulls in layouts}
        assert row.entropy == pytest.approx(np.log2(len(distinct)), abs=1e-6)


def test_mistakes_are_put_in_words():
    moves = pd.DataFrame(
        [("A2", "miss"), ("B1", "miss"), ("A1", "miss"), ("C3", "hit"), ("E5", "miss")],
        columns=["cell", "result"],
    )
    table = run_review(moves, rules=SMALL)
    assert table.mistake[[2, 3, 4]].tolist() == [IMPOSSIBLE, "", LEFT_WOUNDED]
    assert any(words.startswith(f"Turn 3: {IMPOSSIBLE} (A1 had 0%") for words in worst_mistakes(table))
    (row,) = summarise(table).itertuples()
    assert (row.games, row.shots) == (1, 5)
    assert row.luck == pytest.approx(1 - table.probability.sum())
    assert row.accuracy == pytest.approx((table.probability / table.best_probability).mean())
    assert LEFT_WOUNDED in summary_text(table)


def test_a_typed_salvo_is_judged_on_the_belief_before_it(write):
    rules = VARIANTS["salvo"]
    table = run_review(write("turn,cell,result\n1.0,C3,hit\n2.0,A1,miss\n,C2,miss\n"), rules=rules)
    before = bb.FleetBelief(rules).observe("C3", "hit")
    assert table.turn.tolist() == [1, 2, 2]
    assert table.probability[1:].tolist() == pytest.approx([before.chance("A1"), before.chance("C2")])
    with pytest.raises(bb.InputError, match="line 3: a turn is a whole number"):
        run_review(write("turn,cell,result\n1,C3,hit\nnext,A1,miss\n"), rules=rules)


def test_the_salvos_that_advice_saves_are_reviewed_as_fired(tmp_path):
    game = Advice(replace(SMALL, ships=[2, 2, 2], turn="salvo"), path=tmp_path / "game.csv")
    for line in ("A1 A2 miss", "A3 miss", "salvo 2", "B1 B2 miss", "C1 miss", "undo", "C2 miss"):
        game.enter(line)
    game = Advice.open(game.path)
    for line in ("C3 miss", "salvo 1", "D1 miss", "E5 miss"):
        game.enter(line)
    assert run_review(game.path).turn.tolist() == [1, 1, 1, 2, 2, 3, 3, 4, 5]


@pytest.mark.parametrize(
    ("rules", "text", "cause"),
    [
        ("salvo", "cell,result\nA1,miss\n", "number them in a column turn"),
        ("single", "cell,result\nA1,sunk\nA2,sunk\nC3,miss\n", "line 2: a whole ship is marked as sunk"),
    ],
)
def test_a_game_is_not_judged_if_what_the_player_knew_is_unknown(write, rules, text, cause):
    with pytest.raises(bb.InputError, match=cause):
        run_review(write(text), rules=VARIANTS[rules])


@pytest.mark.parametrize("rules", ["classic", "salvo", "sea8"])
def test_what_bayes_fires_is_no_mistake_even_from_another_hand(rules):
    rules, rng = bb.Rules.load(rules), np.random.default_rng(0)
    shooter = make_player("bayes", rules, learns=False).shooter
    for _ in range(2):
        sink(shooter, make_hider("uniform", rules).hide(rng), rng)
        assert not review_game(rules, shooter.belief.moves).mistake.any()


def test_a_run_and_its_moves_give_one_review(run):
    table = run.review()
    shots = run.moves.query("action == 'shoot' and result != 'invalid'") if run.rules.points else run.moves
    key = ["match", "game", "turn", "player", "cell", "result"]
    assert sorted(table[key].to_numpy().tolist()) == sorted(shots[key].to_numpy().tolist())
    pd.testing.assert_frame_equal(run_review(run.moves), table)
    assert (table.probability <= table.best_probability + 1e-12).all()
    if not run.rules.points:
        assert summarise(table).set_index("player").accuracy["greedy"] == pytest.approx(1)
    assert run.review(player="GREEDY", game=1).equals(
        table.query("player == 'greedy' and game == 1").reset_index(drop=True)
    )


def test_the_beliefs_are_those_before_each_shot(run):
    chosen = {"match": 0, "game": 1, "player": "greedy"}
    beliefs, table = run.beliefs(**chosen), run.review(**chosen)
    assert list(beliefs.columns[:5]) == ["turn", "cell", "row", "col", "probability"]
    assert beliefs.groupby("shot").probability.sum().to_numpy() == pytest.approx(5)
    assert table.merge(beliefs, on=["shot", "cell"]).eval("probability_x == probability_y").all()
    with pytest.raises(bb.InputError, match="holds no shots in game 7"):
        run.beliefs(game=7)


def test_slices_of_a_run_are_histories(run):
    fleets = bb.load_history(run.fleets)
    assert {own.rules for own in fleets} == {run.rules}
    if not run.rules.points:
        assert bb.load_history(run.fleets.query("player == 'random'")) == bb.load_history(
            run, player="random"
        )
        seen = bb.load_history(run.moves.query("player == 'greedy'"))
        assert seen == bb.load_history(run, player="random", as_seen=True)
        assert seen == bb.load_history(run.moves, player="random")


def test_the_entropy_of_a_mixture_is_close_to_brute_force():
    weights = np.random.default_rng(0).lognormal(size=(2, 50))
    prior = Mixture.of([Habit(SMALL), Habit.from_weights(SMALL, weights)], [0.4, 0.6])
    moves = [Move(12, "hit"), Move(0, "miss")]
    layouts = np.array([numbers for numbers, _ in brute_force.consistent(SMALL, moves)])
    expected = entropy(np.exp(prior.log_probability(layouts)), base=2)
    assert brute_force.observed(bb.FleetBelief(SMALL, prior), moves).entropy() == pytest.approx(
        expected, abs=0.05
    )


def test_the_command_shows_a_game_and_films_it(command, write):
    write("cell,result,ship\nE5,hit,\nA1,miss,\n", "game.csv")
    for _ in range(2):
        said = command("review game.csv --prior human --csv out.csv --plot game.gif")
    assert f"Turn 2: {LEFT_WOUNDED}" in said
    assert pd.read_csv("out.csv").probability[0] == bb.FleetPrior.load("human").to_frame().probability[44]
    assert Image.open("game.gif").n_frames == 3
    write("cell,result\nA1,hit\nA1,miss\n", "wrong.csv")
    assert "wrong.csv, line 3" in command("review wrong.csv", status=1)


def test_a_forfeit_is_told_with_its_cause(write, tmp_path):
    bot = write("class Bot:\n    def shoot(self):\n        return 1 / 0\n", "bot.py")
    run = bb.run_tournament([f"{bot}:Bot", "hunt"], 2, out=tmp_path / "run", jobs=1, seed=1, report=False)
    (told,) = outcomes(run, "HUNT", None, "1")
    assert told.startswith(f"Match 0, game 1: hunt beat {bot}:Bot by forfeit.")
    assert "ZeroDivisionError" in told
