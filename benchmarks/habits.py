"""Habits that no built-in hider has, each as the true prior that a player could be told."""

import numpy as np

from battlebayes import Fleet, FleetBelief, Rules
from battlebayes.game.board import board_of
from battlebayes.inference import Favourites, Habit, Mixture
from battlebayes.priors.traits import wholly_in

RULES = Rules.load("classic")
BOARD = board_of(RULES)
ROW, COL = np.divmod(np.arange(RULES.cells), RULES.cols)


def fleets(prior: Mixture, count: int, seed: int) -> list[Fleet]:
    return FleetBelief(RULES, prior).sample(count, seed)


def within(cells: np.ndarray) -> Habit:
    return Habit.from_weights(RULES, wholly_in(BOARD, cells))


def unseen_habits() -> dict[str, Mixture]:
    rng = np.random.default_rng(0)
    spots = np.ones(BOARD.fits.shape)
    for ship in (0, 4):
        spots[ship] = np.isin(np.arange(spots.shape[1]), rng.choice(np.flatnonzero(BOARD.fits[ship]), 3))
    blobs = np.exp(-((ROW - 2) ** 2 + (COL - 7) ** 2) / 8) + np.exp(-((ROW - 7) ** 2 + (COL - 3) ** 2) / 8)
    favourites = Favourites(RULES, "favourites", FleetBelief(RULES).draw(4, rng))
    sides = [within(half) for half in (ROW < 5, ROW >= 5, COL < 5, COL >= 5)]
    single = {
        "left half": within(COL < 5),
        "diagonal band": within(abs(ROW - COL) <= 2),
        "across, in odd rows": Habit.from_weights(RULES, (BOARD.down == 0) & (BOARD.top % 2 == 0)),
        "30 random cells shunned": within(rng.permutation(RULES.cells) >= 30),
        "two soft blobs": Habit(RULES, "blobs", BOARD.per_placement(1.2 * blobs)),
        "spots for two ships": Habit.from_weights(RULES, spots),
    }
    return {name: Mixture.of([habit]) for name, habit in single.items()} | {
        "four favourites, half the time": Mixture.of([Habit(RULES), favourites], [1, 1]),
        "all parallel": Mixture.of(
            [Habit.from_weights(RULES, BOARD.down == down) for down in (0, 1)], [1, 1]
        ),
        "any one half": Mixture.of(sides, [1] * 4),
    }
