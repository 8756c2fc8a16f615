"""Games and moves a second on one core, beside `density` on the same fleets."""

import resource
import time

import numpy as np
from common import scaled, show
from threadpoolctl import threadpool_limits

from battlebayes import Rules
from battlebayes.belief.intervals import mean_interval
from battlebayes.inference import solving
from battlebayes.players import make_hider, make_player
from battlebayes.players.base import sink

LARGE = Rules(
    rows=20, cols=20, ships={f"ship{i}": size for i, size in enumerate((6, 5, 5, 4, 4, 3, 3, 3, 2, 2))}
)
LARGEST = Rules(rows=50, cols=50, ships={f"ship{index}": 2 + index % 5 for index in range(30)})


def timed_games(
    name: str, rules: Rules, games: int, hider: str = "uniform", learns: bool = False
) -> np.ndarray:
    """Milliseconds and shots, for each game."""
    shooter, source = make_player(name, rules, learns=learns).shooter, make_hider(hider, rules)
    shooter.prepare()
    solving.forget()
    rows = []
    for game in range(games):
        rng = np.random.default_rng(game)
        fleet, start = source.hide(rng), time.process_time()
        shots = len(sink(shooter, fleet, rng))
        rows.append((1000 * (time.process_time() - start), shots))
    return np.array(rows)


def classic(name: str, games: int, hider: str = "uniform", learns: bool = False) -> list[object]:
    cost = mean_interval(timed_games(name, Rules(), scaled(games), hider, learns)[:, 0])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return [
        name + ", learning" * learns,
        hider,
        scaled(games),
        cost,
        f"{1000 / cost.mean:.1f}",
        f"{peak:.0f}",
    ]


def other_board(board: str, rules: Rules, name: str, games: int) -> list[object]:
    costs, shots = timed_games(name, rules, scaled(games)).T
    return [board, name, scaled(games), mean_interval(costs / shots), mean_interval(shots)]


def largest_board(name: str) -> list[object]:
    """A whole game takes minutes, so time a move after every hundredth shot of one that density plays."""
    fleet = make_hider("uniform", LARGEST).hide(rng := np.random.default_rng(0))
    shooter, costs = make_player(name, LARGEST, learns=False).shooter, []
    shooter.start(rng)
    for turn, move in enumerate(sink(make_player("density", LARGEST).shooter, fleet, rng)):
        if turn % 100 == 0:
            start = time.process_time()
            shooter.shoot()
            costs.append(1000 * (time.process_time() - start))
        shooter.observe(move)
    return [name, mean_interval(costs), f"{max(costs):.0f}"]


if __name__ == "__main__":
    threadpool_limits(1)
    runs = [("greedy", 3000), ("density", 1000), ("bayes", 200)]
    runs += [("bayes", 100, hider, True) for hider in ("uniform", "edges", "cold", "clustered", "spread")]
    show(
        ["shooter", "hider", "games", "ms a game", "games a second", "peak MB so far"],
        (classic(*run) for run in runs),
    )
    boards = [
        ("russian", Rules.load("russian"), 20),
        ("20x20, 10 ships", LARGE, 6),
    ]
    rows = (
        other_board(board, rules, name, games)
        for board, rules, games in boards
        for name in ("density", "bayes")
    )
    show(["board", "shooter", "games", "ms a move", "shots"], rows)
    show(["50x50, 30 ships", "ms a move", "slowest"], map(largest_board, ("density", "bayes")))
