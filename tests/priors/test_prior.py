import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import brute_force
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

from battlebayes import Fleet, FleetBelief, FleetPrior, InputError, Referee, Rules, load_history
from battlebayes.game.board import board_of
from battlebayes.players import make_hider
from battlebayes.priors import CellCounts, Sighting, compare_priors

RULES = Rules(rows=7, cols=8, ships={"barge": 4, "ferry": 3, "tug": 2})
BOARD = board_of(RULES)


def hidden(hider, count, seed=0, rules=RULES):
    source, rng = make_hider(hider, rules), np.random.default_rng(seed)
    return [source.hide(rng) for _ in range(count)]


def gain(prior, fleets):
    return prior.score(fleets) + np.log(FleetBelief(fleets[0].rules).layouts)


def shares(prior):
    return Counter(dict(prior.habits().itertuples(index=False)))


@pytest.mark.parametrize("count", [1, 3, 200])
def test_no_habit_is_found_where_there_is_none(count):
    prior = FleetPrior().fit(hidden("uniform", count))
    frame = prior.to_frame()
    assert frame.probability.to_numpy() == pytest.approx(frame.uniform.to_numpy(), abs=0.03)
    assert gain(prior, hidden("uniform", 200, seed=1)) > -0.1


@pytest.mark.parametrize(
    ("hider", "words", "least_gain"),
    [
        ("edges", "wholly in the rim", 3),
        ("spread", "pairs of ships touch: 0%", 0.7),
        ("clustered", "pairs of ships touch", 0.9),
    ],
)
def test_habits_are_found_and_named(hider, words, least_gain):
    prior = FleetPrior().fit(hidden(hider, 80))
    assert words in prior.summary()
    assert prior.findings().probability.max() > 0.99
    assert gain(prior, hidden(hider, 200, seed=1)) > least_gain
    assert prior.held_out_gain_.mean() == pytest.approx(gain(prior, hidden(hider, 200, seed=1)), abs=0.3)


@pytest.mark.parametrize(
    "weights",
    [
        BOARD.down == 1,
        abs(BOARD.top - BOARD.left) + abs(BOARD.bottom - BOARD.right) <= 4,
        np.array([BOARD.bottom[0] < 2, BOARD.fits[1], BOARD.left[2] > 4]),
        np.exp(BOARD.per_placement(np.random.default_rng(0).normal(size=56))),
    ],
    ids=["direction", "diagonal", "ship by ship", "random cells"],
)
def test_general_features_carry_habits_that_no_hider_has(weights):
    truth = FleetBelief(RULES, weights)
    fleets = truth.sample(300)
    best = truth.prior.log_probability(np.array([fleet.layout for fleet in fleets[100:]])).mean() + np.log(
        truth.layouts
    )
    assert gain(FleetPrior().fit(fleets[:100]), fleets[100:]) > 0.7 * best


def test_a_favourite_layout_is_recognised_within_a_game():
    favourite, *others = hidden("uniform", 21)
    prior = FleetPrior().fit(others + [favourite] * 10)
    assert shares(prior)["a favourite layout"] == pytest.approx(1 / 3, abs=0.06)
    referee, belief, cells = Referee(favourite), prior.belief(), sorted(favourite.ship_at())
    for cell in cells[::3]:
        belief = belief.checked(referee.shoot(cell))
    assert belief.probabilities()[cells].min() > 0.8


def test_the_mixture_is_a_distribution_and_its_posterior_equals_brute_force():
    rules = Rules(rows=4, cols=4, ships={"ferry": 3, "tug": 2})
    prior = FleetPrior().fit(hidden("edges", 20, rules=rules) + hidden("uniform", 1, rules=rules) * 5)
    assert len(prior.habits()) > 2
    assert np.exp(
        prior.score_samples([Fleet(rules, layout) for layout, _ in brute_force.all_layouts(rules)])
    ).sum() == pytest.approx(1)
    moves = brute_force.random_position(rules, 5, np.random.default_rng(0))
    _, cells, _ = brute_force.posterior(
        rules, moves, lambda layout, _: np.exp(prior.score([Fleet(rules, layout)]))
    )
    belief = brute_force.observed(prior.belief(), moves)
    assert belief.probabilities() == pytest.approx(cells, abs=1e-9)
    assert prior.score([Sighting(rules, tuple(moves))]) == pytest.approx(belief.log_evidence)


@pytest.mark.parametrize(("old", "new"), [("edges", "clustered"), ("uniform", "edges"), ("edges", "uniform")])
def test_a_change_of_habit_is_followed(old, new):
    switched = FleetPrior().partial_fit(hidden(old, 60) + hidden(new, 30, seed=1))
    unseen = hidden(new, 200, seed=2)
    assert gain(switched, unseen) > gain(FleetPrior().fit(hidden(new, 100, seed=3)), unseen) - 0.3


def top_rows_shot(fleet):
    referee = Referee(fleet)
    return Sighting(RULES, tuple(referee.shoot(cell) for cell in range(4 * RULES.cols)))


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_unfinished_games_do_not_pull_toward_the_cells_shot_first(method):
    prior = getattr(FleetPrior(), method)([top_rows_shot(fleet) for fleet in hidden("uniform", 60)])
    top = prior.to_frame().query("row < 4")
    assert top.probability.sum() == pytest.approx(top.uniform.sum(), abs=0.4)


def test_unfinished_games_teach_a_habit():
    prior = FleetPrior().fit([top_rows_shot(fleet) for fleet in hidden("edges", 60)])
    assert gain(prior, hidden("edges", 100, seed=1)) > 2.5


def test_scikit_learn_conventions():
    prior = FleetPrior(seed=3)
    assert clone(prior).get_params() == {"rules": None, "seed": 3}
    with pytest.raises(NotFittedError):
        prior.score(hidden("edges", 1))
    assert (
        cross_val_score(prior, hidden("edges", 30), cv=3) > 2.5 - np.log(FleetBelief(RULES).layouts)
    ).all()


def test_cell_counts_give_the_maximum_entropy_weights():
    truth = FleetBelief(RULES, np.exp(BOARD.per_placement(np.random.default_rng(0).normal(0, 0.3, 56))))
    belief = FleetPrior().fit([CellCounts(RULES, 1e6 * truth.probabilities())]).belief()
    assert belief.placements.probability == pytest.approx(truth.placements.probability, abs=2e-4)


def test_a_cell_that_was_never_used_stays_possible():
    counts = np.bincount([cell for fleet in hidden("edges", 200) for cell in fleet.ship_at()], minlength=56)
    belief = FleetPrior().fit([CellCounts(RULES, counts)]).belief()
    assert belief.probabilities() == pytest.approx(counts / 200, abs=0.02)
    assert belief.observe("D4", "hit").grid().loc["D", 4] == 1


def test_counts_that_no_fleets_give_are_refused():
    chessboard = np.indices((7, 8)).sum(axis=0).ravel() % 2
    with pytest.raises(InputError, match="no fleets"):
        FleetPrior().fit([CellCounts(RULES, 1000.0 * chessboard)])


def test_the_human_prior_matches_people(shared_data):
    (people,) = load_history(shared_data / "battleship" / "human_cells.csv")
    assert FleetPrior.load("human").belief().probabilities() == pytest.approx(
        people.counts / 56_837, abs=0.001
    )


def test_a_prior_fits_any_feedback_but_no_other_board():
    human = FleetPrior.load("human")
    assert "Liam Brown" in human.summary()
    assert FleetBelief(replace(Rules(), feedback="hit-miss"), human).exact
    with pytest.raises(InputError, match="other rules"):
        FleetBelief(RULES, human)


def test_a_saved_prior_goes_on_learning_as_if_it_had_never_stopped(tmp_path):
    fleets = hidden("clustered", 22) + hidden("edges", 10)
    prior = FleetPrior().partial_fit(fleets[:23])
    prior.save(tmp_path / "prior.json")
    assert (
        FleetPrior.load(tmp_path / "prior.json").partial_fit(fleets[23:]).fingerprint()
        == prior.partial_fit(fleets[23:]).fingerprint()
    )


def test_a_prior_of_format_1_opens():
    prior = FleetPrior.load(Path(__file__).with_name("format1.json"))
    assert shares(prior)["no habit"] < 0.2
    assert "wholly in the rim" in prior.summary()
    assert prior.belief().grid().loc["A", 3] > 5 * prior.belief().grid().loc["D", 4]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "upgrade battlebayes"),
        ({"format": "other"}, "not a battlebayes prior"),
        ({"layouts": [[0, 0, 0]]}, "rules forbid"),
        ({"layouts": [[0, 8, 9999]]}, "not a valid prior"),
        ({"habits": 7}, "not a valid prior"),
    ],
)
def test_a_damaged_prior_gets_a_message(write, change, message):
    document = json.loads(Path(__file__).with_name("format1.json").read_text())
    with pytest.raises(InputError, match=message):
        FleetPrior.load(write(json.dumps(document | change), "prior.json"))


@pytest.mark.parametrize("seed", [1, 15])
def test_barely_begun_games_do_not_confirm_a_chance_trait(seed):
    rules, rng = Rules(rows=8, cols=8, ships={"a": 4, "b": 3, "c": 3, "d": 2}), np.random.default_rng(seed)
    hider, history = make_hider("uniform", rules), []
    for _ in range(60):
        referee = Referee(hider.hide(rng))
        history.append(Sighting(rules, tuple(map(referee.shoot, rng.permutation(64)[:12].tolist()))))
    prior = FleetPrior().fit(history)
    assert shares(prior)["no habit"] > 0.9
    assert prior.findings().empty


def test_priors_are_compared_on_held_out_games_with_uniform_among_them():
    rules, rng = Rules(rows=5, cols=5, ships={"ferry": 3, "tug": 2}), np.random.default_rng(0)
    hider = make_hider("edges", rules)
    rows = [
        (game, ship, *place.split())
        for game in range(60)
        for ship, place in hider.hide(rng).to_dict().items()
    ]
    fleets = pd.DataFrame(rows, columns=["game", "ship", "cell", "direction"])
    prior, held_out = FleetPrior(rules).fit(fleets.query("game < 40")), fleets.query("game >= 40")
    table = compare_priors({"rim": prior}, held_out).set_index("prior")
    assert list(table.index) == ["rim", "uniform"]
    assert table.log_likelihood.tolist() == pytest.approx(
        [prior.score(held_out), -np.log(FleetBelief(rules).layouts)]
    )
    assert 0 == table.gain["uniform"] < table.low["rim"]
    assert FleetBelief(rules, FleetPrior.load("uniform")).grid().equals(FleetBelief(rules).grid())


def test_repeated_cells_add_up():
    counts = pd.DataFrame({"cell": list(Rules().cell_names) * 2, "count": [3] * 100 + [4] * 100})
    assert (load_history(counts)[0].counts == 7).all()


def test_equal_ships_that_nobody_names_share_their_habits():
    rules, rng = Rules(rows=6, cols=6, ships=[3, 2, 2, 1, 1], touching="never"), np.random.default_rng(0)
    truth = FleetBelief(rules, np.where(np.arange(72) % 36 < 12, 20.0, 1.0))
    prior = FleetPrior().partial_fit(truth.sample(25, rng))
    weights = prior.model_.learned["learned habit"].habit.log_weights
    assert (weights[1] == weights[2]).all()
    assert (weights[3] == weights[4]).all()
    assert prior.score(truth.sample(50, rng)) > 0.5 - np.log(truth.layouts)
