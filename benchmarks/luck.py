"""Whether taking the luck out moves the mean of a shooter that learns.

Each game's coefficients are fitted on the other games of its series, and a learner's later games depend on
its earlier ones. Coefficients from other series have no such tie, so what they take out averages exactly
zero. The difference between the two adjustments is therefore the bias, with little noise.
"""

import numpy as np
from common import on_all_cores, scaled, show
from sklearn.linear_model import LinearRegression

from battlebayes import Fleet, Rules
from battlebayes.belief.intervals import explained, mean_interval
from battlebayes.contests import luck
from battlebayes.game import Move
from battlebayes.players import Shooter, make_hider, make_player
from battlebayes.players.base import sink

RULES = Rules()
GAMES = 40
"""About the shortest series that is adjusted, where any bias is largest."""
MEDIAN_SHOTS = {"density": 44, "parity": 62}


class Fickle(Shooter):
    """A hard case, since luck steers it: after an unlucky game it changes between two unequal shooters."""

    def __init__(self, rules: Rules) -> None:
        self.rules, self.names = rules, list(MEDIAN_SHOTS)
        self.shooters = {name: make_player(name, rules).shooter for name in self.names}

    def start(self, rng: np.random.Generator) -> None:
        self.shots, self.own = 0, self.shooters[self.names[0]]
        self.own.start(rng)

    def shoot(self) -> int:
        self.shots += 1
        return self.own.shoot()

    def observe(self, move: Move) -> None:
        self.own.observe(move)

    def finish(self, revealed: Fleet | None) -> None:
        if self.shots > MEDIAN_SHOTS[self.names[0]]:
            self.names.reverse()


def series(name: str, habit: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    shooter = Fickle(RULES) if name == "fickle" else make_player(name, RULES).shooter
    hider, played = make_hider(habit, RULES), []
    for rng in np.random.default_rng([3, seed]).spawn(GAMES):
        fleet = hider.hide(rng)
        played.append(luck.Game(fleet, [move.cell for move in sink(shooter, fleet, rng)]))
    return np.array([len(game.shots) for game in played]), luck.controls(luck.known_layouts(hider), played)


def row(name: str, habit: str, count: int) -> list[object]:
    results = on_all_cores(series, [(name, habit, seed) for seed in range(scaled(count))])
    shots, controls = map(np.array, zip(*results, strict=True))
    shifts, margins = [], []
    for index, own in enumerate(map(explained, shots, controls)):
        others = np.arange(len(shots)) != index
        fixed = LinearRegression().fit(np.vstack(controls[others]), shots[others].ravel()).coef_
        shifts.append((controls[index] @ fixed - own).mean())
        margins.append(mean_interval(shots[index] - own).margin)
    return [name, habit, len(shots), mean_interval(shifts), f"{np.mean(margins):.2f}"]


if __name__ == "__main__":
    cases = ("bayes", "edges", 30), ("fickle", "uniform", 400)
    header = ["shooter", "hider", f"series of {GAMES} games", "bias, shots", "half-width of one series"]
    show(header, (row(*case) for case in cases))
