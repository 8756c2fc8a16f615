"""`density`, `greedy` and `bayes` on shared fleets of each preset: `presets.py [SCALE] [PRESET ...]`.

Luck is taken out of the means by control variates, as in `solo`. `greedy` and `bayes` hold the exact
posterior, and on crowded boards the surprise of each answer under it removes most of the noise that is left.

On such boards `bayes` is `greedy` until it can list the layouts. From there, playing out every layout gives
what each of its shots saves over `greedy`'s, exactly. The sum of those savings over a game has the same
expectation as the difference in shots (the performance difference lemma), and almost no noise.
"""

import sys
import time

import numpy as np
from common import scaled, show
from scipy.special import entr
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold

from battlebayes import Fleet, FleetBelief, Referee, Rules, run_solo
from battlebayes.belief.intervals import mean_interval
from battlebayes.contests import luck
from battlebayes.game.duel import turns_alone
from battlebayes.inference import search
from battlebayes.players import Shooter, make_hider, make_player
from battlebayes.players.aiming import is_crowded
from battlebayes.players.base import TIE
from battlebayes.players.bayes import BayesShooter
from battlebayes.players.greedy import GreedyShooter
from battlebayes.players.lookahead import searchable

GAMES = {"classic": 200, "salvo": 300, "sea8": 400, "sea9": 250, "sea10": 80}
"""`russian` has the fleet and answers of `sea10`, so a shooter alone plays the same games."""
SHOOTERS = ("density", "greedy", "bayes")
SEED, LEARNING_GAMES, PLAYED_OUT, FOLDS = 2027, 15, 100, 10


def surprises(belief: FleetBelief, fleet: Fleet, cell: int) -> np.ndarray:
    """What a shot struck less the chance of that, times guesses at what it is worth. Each averages zero."""
    board, marginals = belief.evidence.board, belief.posterior.placements
    lengths, kind = np.unique(board.lengths, return_inverse=True)
    over, struck = board.covering(cell), fleet.ship_at().get(cell)
    chances = np.bincount(kind[over // marginals.shape[1]], marginals.ravel()[over], len(lengths))
    outcome = np.arange(len(lengths)) == (-1 if struck is None else kind[struck])
    unfound = marginals * (belief.evidence.intact == board.lengths[:, None])
    left, chance = np.bincount(kind, unfound.sum(axis=1)), chances.sum()
    hunting = unfound.ravel()[over].sum() / max(chance, 1e-9)
    wait, alone = hunting / (chance + 0.02), 1 / max(left.sum(), 1)  # `wait` is about the shots to a find.
    worths = [1, hunting, chance, wait, wait * alone, wait * alone**2, wait / left.clip(1), alone * hunting]
    sinks = (belief.evidence.intact == 1).ravel()[over] @ marginals.ravel()[over]
    answers = np.clip([1 - chance, chance - sinks, sinks], 1e-12, 1)
    heard = 0 if struck is None else 1 + (belief.evidence.intact[struck, fleet.layout[struck]] == 1)
    information = -np.log(answers[heard]) - entr(answers).sum()
    return np.concatenate(
        [*((outcome - chances) * worth for worth in worths), information * np.array([1, alone, chance])]
    )


def saving(belief: FleetBelief, cell: int, ties: np.ndarray) -> float:
    """The shots that greedy play needs from here, less those if it begins at `cell`."""
    board, chances, order = belief.evidence.board, belief.posterior.cells, ties[belief.unshot[ties]]
    if chances[cell] > 1 - TIE or (listed := searchable(belief, order)) is None:
        return 0.0
    greedy = search.plan(board, *listed, order, plies=1, width=1)
    return greedy.shots - search.plan(board, *listed, order, plies=1, first=cell).shots


def measure(shooter: Shooter, games: int, seed: int = SEED) -> tuple[np.ndarray, float, list[float]]:
    """Each game's shots, or turns under salvo, without its luck; games a second; and savings."""
    rules, hider = shooter.rules, make_hider("uniform", shooter.rules)
    costs, played, controls, savings, seconds = [], [], [], [], 0.0
    for game in range(games):
        hiding, shooting = np.random.default_rng([seed, game]).spawn(2)
        referee, aimed, start = Referee(fleet := hider.hide(hiding)), [], time.process_time()
        shooter.start(shooting)
        while not referee.finished:
            cells = shooter.choose(min(rules.shots_a_turn, rules.cells - len(referee.moves)))
            aimed += [(shooter.belief, cell) for cell in cells if isinstance(shooter, GreedyShooter)]
            for move in referee.salvo(cells):
                shooter.observe(move)
        seconds += time.process_time() - start
        costs.append(turns_alone(rules, referee.moves) if rules.turn == "salvo" else len(referee.moves))
        played.append(luck.Game(fleet, [move.cell for move in referee.moves]))
        controls.append(sum((surprises(belief, fleet, cell) for belief, cell in aimed), np.zeros(1)))
        if isinstance(shooter, BayesShooter) and is_crowded(rules) and game < PLAYED_OUT:
            savings.append(sum(saving(belief, cell, shooter.ties) for belief, cell in aimed))
    both = np.hstack([controls, luck.controls(hider.layouts, played)])
    return without_luck(np.array(costs, float), both / (both.std(axis=0) + 1e-9)), games / seconds, savings


def without_luck(costs: np.ndarray, controls: np.ndarray) -> np.ndarray:
    """The effects for a game are fitted on other games, so they add no bias."""
    adjusted = costs.copy()
    for others, own in KFold(min(FOLDS, len(costs))).split(costs):
        adjusted[own] -= controls[own] @ Ridge(3).fit(controls[others], costs[others]).coef_
    return adjusted


def row(preset: str) -> list[object]:
    rules, games = Rules.load(preset), scaled(GAMES[preset])
    shooters = [make_player(name, rules, learns=False).shooter for name in SHOOTERS]
    shooters[-1].prepare()
    bayes, speed, savings = measure(shooters[2], games)  # First, so that it finds no openings remembered.
    density, greedy = (measure(shooter, games)[0] for shooter in shooters[:2])
    start = time.process_time()
    run_solo("bayes", LEARNING_GAMES, rules=rules, seed=SEED + 1)
    learning = LEARNING_GAMES / (time.process_time() - start)
    estimates = map(mean_interval, [density, greedy, bayes, density - greedy, greedy - bayes])
    return [
        preset,
        games,
        *estimates,
        mean_interval(savings) if savings else "",
        f"{speed:.1f}",
        f"{learning:.1f}",
    ]


if __name__ == "__main__":
    gains = ["greedy's gain", "bayes's gain", "by playouts"]
    show(
        ["preset", "games", *SHOOTERS, *gains, "games a second", "learning"], map(row, sys.argv[2:] or GAMES)
    )
