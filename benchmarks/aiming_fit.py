"""The constants of `players/aiming.py` and `players/salvo.py`: `aiming_fit.py [SCALE] [PART ...]`.

The endgame search is left out, since it takes most of the time and uses next to none of them.
"""

import sys

import numpy as np
from common import scaled
from response import Experiment, fit_constants

from battlebayes import Fleet, Rules
from battlebayes.game.duel import turns_alone
from battlebayes.players import aiming, salvo
from battlebayes.players.base import TIE, best_cell, sink
from battlebayes.players.greedy import GreedyShooter

RANGES = {
    "small_ship_power": (0.0, 1.5),
    "nook_power": (-0.1, 0.4),
    "lattice_bonus": (0.0, 0.4),
    "own_lattice_bonus": (0.0, 0.6),
    "sparse_lattice_bonus": (0.0, 0.2),
    "easy_hunt": (0.2, 0.5),
    "chase_unfound": (0.0, 1.8),
    "chase_lattice": (0.0, 4.0),
}
PARTS = {
    "aim": Experiment(Rules.load("classic"), aiming.TUNING, RANGES, 20_000),
    "salvo": Experiment(
        Rules.load("salvo"), salvo.SPREAD, {"headroom": (1.0, 2.0), "power": (0.5, 5.0)}, 2000
    ),
}


class Tuned(GreedyShooter):
    def __init__(self, rules: Rules, settings: aiming.Tuning | salvo.Spread) -> None:
        super().__init__(rules)
        self.settings = settings

    def shoot(self) -> int:
        scores = self.belief.posterior.cells
        if scores[self.belief.unshot].max() < 1 - TIE:
            scores = aiming.aim(self.belief, self.belief.unshot, self.settings).scores.clip(0)
        return best_cell(scores, self.belief.unshot, self.rng)

    def salvo(self, shots: int) -> list[int]:
        return salvo.choose_salvo(self.belief, self.belief.unshot, shots, self.rng, self.settings)


def trial(
    settings: aiming.Tuning | salvo.Spread, fleet: Fleet, rng: np.random.Generator
) -> tuple[int, list[int]]:
    moves = sink(Tuned(fleet.rules, settings), fleet, rng)
    cost = turns_alone(fleet.rules, moves) if fleet.rules.turn == "salvo" else len(moves)
    return cost, [move.cell for move in moves]


if __name__ == "__main__":
    for part in sys.argv[2:] or PARTS:
        fit_constants(trial, PARTS[part]._replace(games=scaled(PARTS[part].games)))
