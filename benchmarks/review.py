"""What a review costs and what it says of each shooter, and a first `belief` with nothing compiled."""

import os
import resource
import subprocess
import sys
import tempfile
import time

import numpy as np
from common import PICTURES, ROOT, scaled, show
from threadpoolctl import threadpool_limits

from battlebayes import Rules
from battlebayes.belief.intervals import mean_interval
from battlebayes.contests.review import review_game, summarise
from battlebayes.contests.review.film import write_film
from battlebayes.contests.review.sources import find_sides
from battlebayes.inference import solving
from battlebayes.players import make_hider, make_player
from battlebayes.players.base import sink

RULES = Rules.load("classic")
SHOOTERS = ("bayes", "greedy", "density", "parity", "hunt", "random")


def reviewed(name: str) -> list[object]:
    """Whole games. The review is not told which shooter fired, and remembers nothing from the play."""
    shooter, hider = make_player(name, RULES, learns=False).shooter, make_hider("uniform", RULES)
    games = [sink(shooter, hider.hide(rng), rng) for rng in np.random.default_rng(7).spawn(scaled(40) + 1)]
    review_game(RULES, games.pop())
    solving.forget()
    times, summaries = [], []
    for moves in games:
        start = time.process_time()
        table = review_game(RULES, moves)
        times.append(1000 * (time.process_time() - start))
        summaries.append(summarise(table).iloc[0])
    shots, accuracy, luck, mistakes = np.array([own[2:] for own in summaries], float).T
    return [name, *map(mean_interval, (shots, times, 100 * accuracy, luck, mistakes))]


def first_belief() -> list[object]:
    with tempfile.TemporaryDirectory() as cache:
        seconds = []
        for _ in range(2):
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            command = [sys.executable, "-m", "battlebayes", "belief", ROOT / "data" / "moves.csv"]
            subprocess.run(
                command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True, capture_output=True
            )
            seconds.append(f"{sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before:.1f}")
    return ["`belief data/moves.csv`", *seconds]


if __name__ == "__main__":
    with threadpool_limits(1):
        show(
            ["shooter", "shots", "ms a game", "accuracy, %", "luck, hits", "mistakes"],
            map(reviewed, SHOOTERS),
        )
    show(["command", "first time, s", "second time, s"], [first_belief()])
    write_film(find_sides(ROOT / "data" / "moves.csv")[0], PICTURES / "review.gif")
