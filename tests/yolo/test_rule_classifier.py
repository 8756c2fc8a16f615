from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

from battlebayes import InputError
from learning.yolo import ConjunctiveRuleClassifier
from learning.yolo.rules.posterior import RulePosterior
from learning.yolo.rules.search import STRENGTH, Search, Settings


def example(seed, count=400, wrong=0.05):
    rng = np.random.default_rng(seed)
    held = pd.DataFrame(rng.integers(20, size=(count, 2)), columns=["I1", "I2"])
    blocked = ((held.I1 > 5) & (held.I2 < 10)) ^ (rng.random(count) < wrong)
    return held, np.where(blocked, "blocked", "free")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_it_is_a_scikit_learn_estimator():
    check_estimator(ConjunctiveRuleClassifier(effort=1, max_rules=3, max_conditions=2))


@pytest.mark.parametrize("seed", range(3))
def test_the_example_rule_survives_wrong_labels(seed):
    fitted = ConjunctiveRuleClassifier().fit(*example(seed))
    assert str(fitted).startswith("I1 > 5 and I2 < 10 -> blocked")
    assert len(fitted.to_frame()) == 2
    assert 0.02 < fitted.noise_ < 0.09
    assert (
        fitted.belief_.to_frame().nlargest(1, "probability").state.item() == "I1 > 5 and I2 < 10; otherwise"
    )


def test_one_example_at_a_time_equals_all_at_once():
    held, labels = example(0, 40)
    online = ConjunctiveRuleClassifier()
    for row in range(len(held)):
        online.partial_fit(held[row : row + 1], labels[row : row + 1])
        if row == 0:
            assert online.predict(held[:1]) == labels[0]
    assert np.allclose(
        online.predict_proba(held), ConjunctiveRuleClassifier().fit(held, labels).predict_proba(held)
    )


def test_three_outcomes_make_a_decision_list():
    shells = pd.DataFrame({"shells": np.tile(np.arange(21), 3)})
    outcome = np.select([shells.shells < 15, shells.shells == 15], ["avatar dies", "both die"], "shark dies")
    fitted = ConjunctiveRuleClassifier().fit(shells, outcome)
    assert (fitted.predict(shells) == outcome).all()
    assert sorted(fitted.to_frame().support) == [3, 15, 45]


def test_an_untried_gap_is_uncertain_and_worth_trying():
    fitted = ConjunctiveRuleClassifier().fit([[0], [2], [10], [12]] * 5, [0, 0, 1, 1] * 5)
    assert fitted.predict_proba([[2], [6], [10]])[:, 1] == pytest.approx([0, 0.5, 1], abs=0.05)
    few = ConjunctiveRuleClassifier().fit([[0, 0], [0, 0], [1, 1], [1, 1]], [0, 0, 1, 1])
    telling, repeated = few.information_gain([[0, 1], [1, 1]])
    assert telling > 5 * repeated


def sequential_evidence(labels, classes, noise):
    """By the chain rule, one label after another, for each class that the leaf could stand for."""
    total = 0
    for meant in range(classes):
        urn, chance = (
            [STRENGTH * (1 - noise if k == meant else noise / (classes - 1)) for k in range(classes)],
            1,
        )
        for label in labels:
            chance *= urn[label] / sum(urn)
            urn[label] += 1
        total += chance / classes
    return total


def test_the_posterior_matches_brute_force():
    values = np.array(list(product(range(3), range(2))), dtype=float)
    labels = [0, 0, 1, 0, 2, 2]
    problem = values, np.eye(3)[labels], Settings(noise=0.2, max_rules=1, max_conditions=1, effort=50)
    expected = {(): 0.5 * sequential_evidence(labels, 3, 0.2)}
    for (feature, cut), above in product([(0, 0), (0, 1), (1, 0)], (False, True)):
        inside = (values[:, feature] > cut) == above
        sides = [sequential_evidence(np.array(labels)[side], 3, 0.2) for side in (inside, ~inside)]
        rule = ((feature, above, cut, cut + 1),)
        expected[(rule,)] = 0.5**3 * (1 / 8 if feature == 0 else 1 / 4) * np.prod(sides)
    posterior = RulePosterior(*problem)
    found = dict(zip(map(tuple, posterior.lists), posterior.belief.probability, strict=True))
    assert found == pytest.approx(
        {rules: weight / sum(expected.values()) for rules, weight in expected.items()}
    )
    assert np.exp(Search(*problem).score(())) == pytest.approx(expected[()])


@pytest.mark.parametrize("setting", [{"noise": 0}, {"noise": 0.7}, {"brevity": 1}, {"max_rules": 0}])
def test_bad_settings_are_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        ConjunctiveRuleClassifier(**setting).fit(*example(0, 10))


def test_parameters_set_between_partial_fits_take_effect():
    held, labels = example(0)
    rules = ConjunctiveRuleClassifier().partial_fit(held[:200], labels[:200])
    rules.set_params(max_conditions=1).partial_fit(held[200:], labels[200:])
    assert str(rules) == str(ConjunctiveRuleClassifier(max_conditions=1).fit(held, labels))


@pytest.mark.parametrize("threshold", [500, 501, 502])
def test_one_threshold_among_very_many_values_is_one_rule(threshold):
    values = np.arange(2000)
    rules = ConjunctiveRuleClassifier().fit(values[:, None], values > threshold)
    assert rules.to_frame().rule.tolist() == [f"x0 < {threshold + 1}", "otherwise"]
