"""The strongest shooter: it learns the opponent's habits, hunts economically and searches the endgame."""

from copy import deepcopy
from typing import NamedTuple

import numpy as np

from battlebayes.game import Fleet, Rules
from battlebayes.inference import FleetBelief
from battlebayes.players.aiming import aim
from battlebayes.players.base import TIE, best_cell
from battlebayes.players.greedy import GreedyShooter
from battlebayes.players.lookahead import look_ahead
from battlebayes.players.salvo import choose_salvo
from battlebayes.priors import FleetPrior, Sighting

TINY = Rules(rows=1, cols=3, ships={"tug": 2})


class Shot(NamedTuple):
    cell: int
    reason: str


class BayesShooter(GreedyShooter):
    """It learns in a copy of `prior`, from nothing but its own shots and whatever the rules reveal."""

    def __init__(self, rules: Rules, prior: FleetPrior | None = None, learns: bool = True) -> None:
        super().__init__(rules, prior and prior.mixture(rules))
        self.learns = learns
        self.learner = deepcopy(prior) or FleetPrior(rules).partial_fit([])

    def start(self, rng: np.random.Generator) -> None:
        if self.learns:
            self.prior = self.learner.mixture(self.rules)
        super().start(rng)
        # One order for the whole game, so that each search can count on the last one's plan.
        self.ties = rng.permutation(self.rules.cells)

    def shoot(self) -> int:
        return recommend(self.belief, self.belief.unshot, self.ties, self.rng).cell

    def salvo(self, shots: int) -> list[int]:
        return choose_salvo(self.belief, self.belief.unshot, shots, self.rng)

    def finish(self, revealed: Fleet | None) -> None:
        if self.learns:
            self.learner.partial_fit([revealed or Sighting(self.rules, self.belief.moves)])

    def prepare(self) -> None:
        super().prepare()
        compile_learner()
        look_ahead(FleetBelief(TINY), np.arange(3), np.ones(3))


def compile_learner() -> None:
    FleetPrior(TINY).partial_fit([Fleet(TINY, [0])])


def recommend(belief: FleetBelief, unshot: np.ndarray, ties: np.ndarray, rng: np.random.Generator) -> Shot:
    """The shot of `bayes`, and its reason for passing over the likeliest cell. `ties` orders all cells."""
    chances = belief.posterior.cells
    if chances[unshot].max() > 1 - TIE:
        return Shot(best_cell(chances, unshot, rng), "")
    scores, preference, reason = aim(belief, unshot)
    if (searched := look_ahead(belief, ties[unshot[ties]], preference)) is None:
        return Shot(best_cell(scores, unshot, rng), reason)
    return Shot(searched, "looking ahead, it leaves the fewest shots to come")
