"""Mean shots to sink uniform classic fleets, and what learning costs where there is nothing to learn."""

import numpy as np
from common import difference, on_all_cores, scaled, show

from battlebayes import FleetBelief, Referee, Rules, run_solo
from battlebayes.belief.intervals import Estimate, mean_interval
from battlebayes.players import make_hider, make_player

RULES = Rules.load("classic")
SERIES = 500
SEED = 2026


def shots_and_luck(learns: bool, series: int) -> np.ndarray:
    """For each game its shots, then measures of luck: hits less their true probability, which average 0."""
    shooter, hider, rows = (
        make_player("bayes", RULES, learns=learns).shooter,
        make_hider("uniform", RULES),
        [],
    )
    for rng in np.random.default_rng([SEED, series, learns]).spawn(SERIES):
        fleet, truth, luck = hider.hide(rng), FleetBelief(RULES), np.zeros((5, 5, 3))
        referee, board = Referee(fleet), truth.evidence.board
        shooter.start(rng)
        while not referee.finished:
            cell, marginals = shooter.shoot(), truth.posterior.placements
            over = board.covering(cell)
            chances = np.bincount(over // marginals.shape[1], marginals.ravel()[over], 5)
            unfound = (marginals * (truth.evidence.intact == board.lengths[:, None])).sum(axis=1)
            surprise = (np.arange(5) == fleet.ship_at().get(cell)) - chances
            factors = np.column_stack([unfound, unfound * len(referee.moves) / 20, 1 - unfound])
            luck[:, max(round(unfound.sum()) - 1, 0)] += surprise[:, None] * factors
            move = referee.shoot(cell)
            shooter.observe(move)
            truth = truth.after(move)
        shooter.finish(None)
        rows.append([len(referee.moves), *luck.ravel()])
    return np.array(rows)


def without_luck(learns: bool) -> Estimate:
    """The mean by control variates: the same expectation as the plain mean, with a narrower interval."""
    games = np.concatenate(on_all_cores(shots_and_luck, [(learns, series) for series in range(scaled(4))]))
    shots, luck = games[:, 0], games[:, 1:]
    effects = np.linalg.lstsq(np.column_stack([np.ones(len(luck)), luck]), shots)[0][1:]
    return mean_interval(shots - luck @ effects)


if __name__ == "__main__":
    games = dict.fromkeys(("random", "hunt", "parity", "density", "greedy", "bayes"), scaled(30_000))
    rows = (
        [name, count, mean_interval(run_solo(name, count, learn=False, seed=SEED).shots)]
        for name, count in games.items()
    )
    show(["shooter, not learning", "games", "shots"], rows)
    off, on = without_luck(False), without_luck(True)
    show(["bayes with luck removed: learning off", "learning on", "cost"], [[off, on, difference(on, off)]])
