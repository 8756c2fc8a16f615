import brute_force
import numpy as np
import pytest
from brute_force import observed

from battlebayes import FleetBelief, InputError, Rules
from battlebayes.inference import Favourites, Habit, Mixture

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")
SHIPS = {"long boat": 3, "tug": 2, "raft": 1}


def ask(network, node, evidence):
    from pgmpy.inference import VariableElimination

    factor = VariableElimination(network).query([node], evidence, show_progress=False)
    return dict(zip(factor.state_names[node], factor.values, strict=True))


def assert_same_answers(belief, cell):
    network = belief.to_pgmpy(cells=[cell])
    assert network.check_model()
    evidence = network.graph["evidence"]
    for ship, own in belief.ships().groupby("ship"):
        answer = {state: chance for state, chance in ask(network, ship, evidence).items() if chance > 1e-13}
        assert answer == pytest.approx(
            dict(zip(own.cell + "_" + own.direction, own.probability, strict=True))
        )
    if f"cell_{cell}" not in evidence:
        assert ask(network, f"cell_{cell}", evidence)["ship"] == pytest.approx(
            belief.probabilities()[belief.rules.cell(cell)]
        )


@pytest.mark.parametrize("touching", brute_force.TOUCHING)
@pytest.mark.parametrize("feedback", brute_force.FEEDBACK)
def test_pgmpy_agrees_with_the_solver(touching, feedback):
    rules, rng = (
        Rules(rows=4, cols=5, touching=touching, feedback=feedback, ships=SHIPS),
        np.random.default_rng(3),
    )
    for shots in (4, 11):
        belief = FleetBelief(rules, rng.uniform(0.2, 1, (3, 40)))
        assert_same_answers(observed(belief, brute_force.random_position(rules, shots, rng)), "B3")


def test_pgmpy_agrees_on_a_mixture_of_habits():
    rules, rng = Rules(rows=4, cols=4, ships=SHIPS), np.random.default_rng(0)
    habits = [
        Habit(rules),
        Habit(rules, "sticky", rng.normal(size=(3, 32)), rng.normal(size=12)),
        Habit(rules, "shy", touching="never"),
        Favourites(rules, "favourite", np.array([[0, 8, 15], [0, 8, 15], [4, 12, 3]])),
    ]
    assert_same_answers(FleetBelief(rules, Mixture.of(habits, [4, 3, 2, 1])).observe("A2", "hit"), "C1")


def test_the_network_can_be_saved_and_loaded(tmp_path):
    belief = FleetBelief(Rules(rows=3, cols=4, ships={"ferry": 3, "tug": 2})).observe("B2", "hit")
    network = belief.to_pgmpy()
    network.save(str(tmp_path / "fleet.xmlbif"), filetype="xmlbif")
    loaded = type(network).load(str(tmp_path / "fleet.xmlbif"), filetype="xmlbif")
    evidence = network.graph["evidence"]
    assert ask(loaded, "tug", evidence) == pytest.approx(ask(network, "tug", evidence))


def test_a_network_too_large_is_refused():
    with pytest.raises(InputError, match="limit"):
        FleetBelief(Rules(rows=50, cols=50)).to_pgmpy()
