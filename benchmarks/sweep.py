"""Fleets that may not touch: the exact sweep beside the sampler, and the pace of `bayes`. On one core."""

import time
import tracemalloc
from functools import reduce

import numpy as np
from common import milliseconds, scaled, show
from threadpoolctl import threadpool_limits

from battlebayes import FleetBelief, Referee, Rules
from battlebayes.belief.intervals import mean_interval
from battlebayes.game import Move
from battlebayes.inference import Effort, solving
from battlebayes.players import make_hider
from battlebayes.players.bayes import BayesShooter

POSITIONS = (("sea8", 0), ("sea9", 0), ("sea10", 0), ("sea10", 5), ("sea10", 15), ("sea10", 30))
SERIES = (("sea8", "uniform", 60), ("sea9", "uniform", 60), ("sea10", "uniform", 30), ("sea10", "cold", 30))


def misses(rules: Rules, count: int, seed: int) -> list[Move]:
    """Random cells of open water around a random fleet."""
    rng = np.random.default_rng(seed)
    water = np.flatnonzero(make_hider("uniform", rules).hide(rng).occupancy() == 0)
    return [Move(cell, "miss") for cell in rng.permutation(water)[:count].tolist()]


def solved(rules: Rules, moves: list[Move], effort: Effort | None = None) -> np.ndarray:
    solving.forget()
    return reduce(FleetBelief.after, moves, FleetBelief(rules, effort=effort)).probabilities()


def against_the_sampler(name: str, count: int) -> list[object]:
    rules = Rules.load(name)
    positions = [misses(rules, count, seed) for seed in range(scaled(10))]
    ours = mean_interval([milliseconds(lambda own=own: solved(rules, own), 1).mean for own in positions])
    tracemalloc.start()
    exact = solved(rules, positions[0])
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    start = time.process_time()
    error = abs(solved(rules, positions[0], Effort(exact=0)) - exact).max()
    theirs = 1000 * (time.process_time() - start)
    return [
        name,
        count,
        ours,
        f"{megabytes:.0f}",
        f"{theirs:,.0f}",
        f"{error:.4f}",
        f"{theirs / ours.mean:.0f}x",
    ]


def pace(name: str, hider_name: str, games: int) -> list[object]:
    """A learning `bayes` that starts with nothing remembered. Its learning between games counts."""
    rules, rng = Rules.load(name), np.random.default_rng(0)
    shooter, hider = BayesShooter(rules), make_hider(hider_name, rules)
    shooter.prepare()
    solving.forget()
    seconds, slowest = [], 0.0
    for referee in [Referee(hider.hide(rng)) for _ in range(scaled(games))]:
        start = time.process_time()
        shooter.start(rng)
        while not referee.finished:
            before = time.process_time()
            shooter.observe(referee.shoot(shooter.shoot()))
            slowest = max(slowest, time.process_time() - before)
        shooter.finish(None)
        seconds.append(time.process_time() - start)
    return [
        name,
        hider_name,
        len(seconds),
        mean_interval(seconds),
        f"{1 / np.mean(seconds):.1f}",
        f"{slowest:.2f}",
    ]


if __name__ == "__main__":
    solving.compile_kernels()
    with threadpool_limits(1):
        header = [
            "rules",
            "misses",
            "exact, ms",
            "MB reserved",
            "sampler, ms",
            "its largest error",
            "speed-up",
        ]
        show(header, (against_the_sampler(*position) for position in POSITIONS))
        header = ["rules", "hider", "games", "seconds a game", "games a second", "slowest move, s"]
        show(header, (pace(*series) for series in SERIES))
