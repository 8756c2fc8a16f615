"""Do the cells that a belief calls 30% hold a ship 30% of the time?"""

import numpy as np
from common import PICTURES, on_all_cores, scaled, show
from matplotlib.figure import Figure

from battlebayes import FleetBelief, FleetPrior, Referee, Rules
from battlebayes.players import make_hider
from battlebayes.players.greedy import GreedyShooter

RULES = Rules.load("classic")
BINS = 10
CASES = {
    "uniform fleets, no prior": ("uniform", 0),
    "cold fleets, prior from 100 games": ("cold", 100),
    "cold fleets, no prior": ("cold", 0),
}


def tallies(hider_name: str, lessons: int) -> np.ndarray:
    """For each game and bin: the unshot cells met before each shot, their summed chances, and their ships."""
    rng, hider = np.random.default_rng(1), make_hider(hider_name, RULES)
    prior = FleetPrior(RULES).fit([hider.hide(rng) for _ in range(lessons)]) if lessons else None
    shooter, games = GreedyShooter(RULES, FleetBelief(RULES, prior).prior), np.zeros((scaled(400), 3, BINS))
    for tally in games:
        referee = Referee(fleet := hider.hide(rng))
        occupied = fleet.occupancy()
        shooter.start(rng)
        while not referee.finished:
            chances = shooter.belief.probabilities()[shooter.belief.unshot]
            bins = np.minimum(chances * BINS, BINS - 1).astype(int)
            tally += [
                np.bincount(bins, values, BINS) for values in (None, chances, occupied[shooter.belief.unshot])
            ]
            shooter.observe(referee.shoot(shooter.shoot()))
    return games


if __name__ == "__main__":
    figure, rows = Figure(figsize=(5.4, 5), layout="constrained"), []
    ax = figure.add_subplot(
        xlabel="probability given", ylabel="share that held a ship (95% interval)", title="Calibration"
    )
    ax.plot([0, 1], [0, 1], color="grey", linewidth=0.8)
    for name, games in zip(CASES, on_all_cores(tallies, CASES.values()), strict=True):
        cells, given, held = games.sum(axis=0)
        # Cells of one game go together, so the interval treats games as the units.
        margin = 1.96 * np.sqrt(((games[:, 2] - held / cells * games[:, 0]) ** 2).sum(axis=0)) / cells
        ax.errorbar(given / cells, held / cells, margin, label=name, marker="o", markersize=4, capsize=2)
        rows.append([name, f"{given[3] / cells[3]:.1%}", f"{held[3] / cells[3]:.1%} ± {margin[3]:.1%}"])
    ax.legend(loc="upper left")
    figure.savefig(PICTURES / "calibration.png", dpi=110)
    show(["cells called 30% to 40%", "mean probability given", "share that held a ship"], rows)
