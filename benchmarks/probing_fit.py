"""The constants of `players/battleship471/probing.py`, by the points that `bayes` scores alone."""

import numpy as np
from common import scaled
from response import Experiment, fit_constants

from battlebayes import Fleet, Rules
from battlebayes.players.battleship471 import play
from battlebayes.players.battleship471.bayes import Bayes
from battlebayes.players.battleship471.probing import TUNING, Tuning

RANGES = {
    "chasing": (0.25, 0.65),
    "thrift": (0.8, 1.6),
    "shot_worth": (0.5, 1.3),
    "focus": (0.0, 0.6),
    "prize_factor": (0.8, 1.5),
    "find_bonus": (0.0, 5.0),
    "search_share": (0.5, 1.3),
}


def trial(tuning: Tuning, fleet: Fleet, rng: np.random.Generator) -> tuple[float, list[int]]:
    player = Bayes(fleet.rules, learns=False)
    player.tuning = tuning
    return -play(fleet, [player], np.random.SeedSequence(rng.integers(2**63))).scores[0], []


if __name__ == "__main__":
    fit_constants(trial, Experiment(Rules.load("471"), TUNING, RANGES, scaled(10_000)))
