"""Counts inside kernels, and beliefs from pgmpy."""

import numpy as np
import pytest
from numba import njit

from battlebayes import Belief, Contradiction, Counts, InputError
from battlebayes.belief.rates import log_evidence, log_evidence_of_states, rate


@njit
def in_a_kernel(observed, base, strength):
    count, total = observed[0], observed[0] + observed[1]
    return (
        rate(count, total, base=base[0], strength=strength),
        log_evidence(count, total, base[0], strength),
        log_evidence_of_states(observed, base, strength),
    )


@pytest.mark.parametrize(("observed", "first"), [((0, 0), 0.3), ((2.5, 7), 0.3), ((0, 4), 0), ((1, 4), 0)])
def test_kernels_get_the_answers_of_counts(observed, first):
    counts = Counts(Belief.from_weights([first, 1 - first]), 1.5, observed)
    expected = counts.predict().probability[0], counts.log_evidence(), counts.log_evidence()
    assert in_a_kernel(np.array(observed, float), np.array([first, 1.0 - first]), 1.5) == pytest.approx(
        expected
    )


@pytest.fixture
def garden():
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    names = {"rain": ["no", "yes"], "hose": ["off", "on"], "grass": ["dry", "wet"], "moon": ["up", "gone"]}
    network = DiscreteBayesianNetwork([("rain", "grass"), ("hose", "grass")])
    network.add_node("moon")
    for node, table, parents in [
        ("rain", [[0.8], [0.2]], []),
        ("hose", [[0.6], [0.4]], []),
        ("moon", [[1], [0]], []),
        ("grass", [[1, 0.1, 0.2, 0], [0, 0.9, 0.8, 1]], ["rain", "hose"]),
    ]:
        own = {name: names[name] for name in (node, *parents)}
        network.add_cpds(TabularCPD(node, 2, table, parents, [2] * len(parents), own))
    return network


def test_a_network_gives_its_joint_posterior_and_evidence(garden):
    joint = {
        ("off", "no"): 0,
        ("off", "yes"): 0.6 * 0.2 * 0.8,
        ("on", "no"): 0.4 * 0.8 * 0.9,
        ("on", "yes"): 0.08,
    }
    wet = sum(joint.values())
    belief = Belief.from_pgmpy(garden, ["hose", "rain"], {"grass": "wet"})
    assert dict(zip(belief.states, belief.probability * wet, strict=True)) == pytest.approx(joint)
    assert belief.log_evidence == pytest.approx(np.log(wet))
    assert Belief.from_pgmpy(garden, "rain").to_frame().values.tolist() == [
        ["no", 0.8],
        ["yes", pytest.approx(0.2)],
    ]


@pytest.mark.parametrize(
    ("evidence", "error", "message"),
    [
        ({"moon": "gone"}, Contradiction, "moon = 'gone' no chance"),
        ({"grass": "damp"}, InputError, "no state 'damp'"),
        ({"sun": "up"}, InputError, "no variable 'sun'"),
        ({"rain": "no"}, InputError, "not in the evidence"),
    ],
)
def test_bad_evidence_is_named(garden, evidence, error, message):
    with pytest.raises(error, match=message):
        Belief.from_pgmpy(garden, "rain", evidence)
