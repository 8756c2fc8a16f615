import brute_force
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from scipy.stats import entropy

import battlebayes as bb
from battlebayes.contests.review import review_game, run_review, summarise, summary_text, worst_mistakes
from battlebayes.contests.review.judging import IMPOSSIBLE, LEFT_WOUNDED
from battlebayes.game import Move
from battlebayes.inference import Habit, Mixture

SMALL = bb.Rules(rows=5, cols=5, ships={"ferry": 3, "tug": 2})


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


def test_the_entropy_of_a_mixture_is_close_to_brute_force():
    weights = np.random.default_rng(0).lognormal(size=(2, 50))
    prior = Mixture.of([Habit(SMALL), Habit.from_weights(SMALL, weights)], [0.4, 0.6])
    moves = [Move(12, "hit"), Move(0, "miss")]
    layouts = np.array([numbers for numbers, _ in brute_force.consistent(SMALL, moves)])
    expected = entropy(np.exp(prior.log_probability(layouts)), base=2)
    assert brute_force.observed(bb.FleetBelief(SMALL, prior), moves).entropy() == pytest.approx(
        expected, abs=0.05
    )
