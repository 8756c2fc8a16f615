from itertools import product

import numpy as np
import pytest

from battlebayes import Belief, Regime

PRIOR, START, RATE = np.array([0.5, 0.3, 0.2]), np.array([0.8, 0.2, 0.0]), 0.2
TRANSITION = (1 - RATE) * np.eye(3) + RATE * PRIOR
LIKELIHOODS = np.random.default_rng(1).random((6, 3))


def followed(memory):
    regime = Regime(Belief.from_weights(PRIOR), RATE, start=Belief.from_weights(START), memory=memory)
    for likelihood in LIKELIHOODS:
        regime = regime.update(np.log(likelihood))
    return regime


@pytest.mark.parametrize("memory", [0, 100])
def test_the_belief_is_that_of_the_forward_algorithm(memory):
    forward, regime = START, followed(memory)
    for likelihood in LIKELIHOODS:
        forward = forward @ TRANSITION * likelihood
    assert regime.belief.probability == pytest.approx(forward / forward.sum())
    assert regime.log_evidence == pytest.approx(np.log(forward.sum()))
    assert regime.predict(2).probability == pytest.approx(forward @ TRANSITION @ TRANSITION / forward.sum())


@pytest.mark.parametrize("memory", [0, 1, 3, 100])
def test_the_onset_is_that_of_listing_every_path(memory):
    steps = range(len(LIKELIHOODS))
    onsets = dict.fromkeys([None, *steps[max(len(steps) - memory, 0) :]], 0.0)
    for path in product(range(3), repeat=len(steps) + 1):
        weight = START[path[0]] * (TRANSITION[path[:-1], path[1:]] * LIKELIHOODS[steps, path[1:]]).prod()
        last = max((step for step in steps if path[step] != path[step + 1]), default=None)
        onsets[last if last in onsets else None] += weight
    onset = followed(memory).onset()
    assert list(onset.states) == list(onsets)
    assert onset.probability == pytest.approx(np.array([*onsets.values()]) / sum(onsets.values()))


def test_each_of_a_stack_has_its_own_change():
    regime = Regime(Belief.uniform("ab", ["steady", "fickle"]), 0.01)
    for step in range(0, 40, 2):
        regime = regime.update([[0, -5], [0, -5] if step < 24 else [-5, 0]], steps=2)
    assert regime.change_probability == pytest.approx([0, 1], abs=0.02)
    assert regime.onset().states[regime.onset().probability[1].argmax()] == 24
