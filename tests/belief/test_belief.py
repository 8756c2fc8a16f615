import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import beta, entropy

from battlebayes import Belief, Contradiction, Counts

tables = arrays(float, (3, 4), elements=st.floats(0.01, 1))


@given(tables, tables, tables)
def test_conditioning_matches_the_joint_distribution(weights, first, second):
    prior = weights / weights.sum(axis=1, keepdims=True)
    joint = prior * first * second
    belief = Belief.from_weights(weights).condition(np.log(first)).condition(np.log(second))
    assert belief.probability == pytest.approx(joint / joint.sum(axis=1, keepdims=True))
    assert belief.log_evidence == pytest.approx(np.log(joint.sum(axis=1)))
    assert belief.entropy() == pytest.approx(entropy(joint, base=2, axis=1))


def test_conditioning_leaves_the_old_belief_and_survives_tiny_likelihoods():
    belief = Belief.uniform(["a", "b"])
    assert belief.condition([-5000, -5000 - np.log(3)]).probability == pytest.approx([0.75, 0.25])
    assert belief.probability == pytest.approx([0.5, 0.5])


def test_impossible_evidence_names_the_variable():
    with pytest.raises(Contradiction, match="of right"):
        Belief.uniform(["on", "off"], ["left", "right"]).condition([[0, 0], [-np.inf, -np.inf]])


@pytest.mark.parametrize("log_weights", [[np.nan, 0], [np.inf, 0], [], 1.0])
def test_nonsense_weights_are_refused(log_weights):
    with pytest.raises(ValueError, match=r"NaN|at least one state"):
        Belief(log_weights)


@given(arrays(float, 3, elements=st.floats(0.01, 1)), tables)
def test_information_gain_is_the_expected_drop_in_entropy(weights, table):
    likelihood, belief = table / table.sum(axis=1, keepdims=True), Belief.from_weights(weights)
    outcomes = [belief.condition(np.log(column)) for column in likelihood.T]
    left = sum(np.exp(outcome.log_evidence) * outcome.entropy() for outcome in outcomes)
    assert belief.information_gain(likelihood) == pytest.approx(belief.entropy() - left, abs=1e-9)


def test_information_gain_compares_experiments_at_once():
    assert Belief.uniform("ab").information_gain([np.eye(2), np.full((2, 2), 0.5)]) == pytest.approx([1, 0])


def test_expectation_ignores_impossible_states():
    assert Belief.from_weights([1, 3, 0]).expect([4, 8, np.inf]) == pytest.approx(7)


@pytest.mark.parametrize("weights", [[0, 1, 3], [[0, 1, 3], [1, 1, 0]]])
def test_samples_follow_the_probabilities(weights):
    belief = Belief.from_weights(weights)
    draws = belief.sample(1, 20_000)
    assert (draws[..., None] == np.arange(3)).mean(axis=0) == pytest.approx(belief.probability, abs=0.015)
    assert (draws == belief.sample(1, 20_000)).all()


def test_drift_mixes_and_keeps_the_evidence():
    belief = Belief.uniform("ab").condition([0, -np.inf]).drift(Belief.uniform("ab"), 0.2)
    assert belief.probability == pytest.approx([0.9, 0.1])
    assert belief.log_evidence == pytest.approx(np.log(0.5))


def test_frames_carry_the_labels():
    frame = Belief.from_weights([[1, 3], [1, 1]], ["wall", "free"], ["left", "right"]).to_frame()
    assert frame.set_index(["variable", "state"]).probability["left", "free"] == pytest.approx(0.75)


@given(st.lists(st.integers(0, 2), max_size=12), st.floats(0.1, 20))
def test_the_evidence_of_counts_is_the_product_of_their_predictions(sequence, strength):
    base = Belief.from_weights([1, 2, 5])
    counts, log_probability = Counts(base, strength), 0.0
    for state in sequence:
        log_probability += counts.predict().log_probability[state]
        counts = counts.add(np.eye(3)[state])
    assert counts.log_evidence() == pytest.approx(log_probability, abs=1e-9)
    assert counts.log_bayes_factor() == pytest.approx(
        log_probability - base.log_probability[sequence].sum(), abs=1e-9
    )


def test_counts_tell_never_seen_from_seen_both_ways():
    cells = Counts(Belief.uniform(["hit", "pass"], ["new", "mixed"]), 2).add([[0, 0], [50, 50]])
    assert cells.predict().probability == pytest.approx(np.full((2, 2), 0.5))
    assert cells.deviation()[:, 0] == pytest.approx([beta(1, 1).std(), beta(51, 51).std()])
    assert list(cells.to_frame()["count"]) == [0, 0, 50, 50]


def test_forgetting_slides_back_to_the_base():
    counts = Counts(Belief.from_weights([1, 3]), 4).add([8, 0])
    assert counts.forget(0.5).predict().probability == pytest.approx([5 / 8, 3 / 8])
    assert counts.forget(1).predict().probability == pytest.approx([0.25, 0.75])
    with pytest.raises(ValueError, match="negative"):
        counts.add([0, -1])
