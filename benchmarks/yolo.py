"""Wins on first levels, with equal time for every agent: of 37 GVGAI games, and of those in `games/`.

`python benchmarks/yolo.py 3` plays three episodes of each level in place of one.
"""

import sys
import time
from functools import cache
from itertools import product

import pandas as pd
from common import ROOT, SCALE, SHARED, on_all_cores, show

from battlebayes.belief.intervals import mean_interval, rate_interval
from learning.yolo import Budget, Game, play


def games_in(folder):
    return sorted(path for path in folder.glob("*.txt") if "_lvl" not in path.stem)


GVGAI = games_in(SHARED.parent / "gvgai" / "more")
SUITES = {
    "GVGAI, developed on": (GVGAI[1::2], 40),
    "GVGAI, held out": (GVGAI[::2], 40),
    "our own, held out": (games_in(ROOT / "benchmarks" / "games"), 10),
}
"""The games, and the milliseconds for a tick."""
AGENTS = {
    "yolo": {"agent": "yolo"},
    "knowledge base off": {"agent": "yolo", "learns": False},
    "plain MCTS": {"agent": "mcts"},
}
COLUMNS = ["agent", "game", "seed", "won", "score", "ticks", "seconds"]


def first_level(game):
    return Game.load(game).load_level(game.with_stem(f"{game.stem}_lvl0"))


@cache
def warm_up():
    """Load the kernels, which would otherwise take the time of the first ticks."""
    for name in ("vault", "quarry", "meteors"):
        play(first_level(ROOT / "data" / "yolo" / f"{name}.txt"), budget=Budget(100), ticks=60)


def episode(agent, game, milliseconds, seed):
    warm_up()
    level, start = first_level(game), time.process_time()
    played = play(level, budget=Budget(milliseconds=milliseconds), seed=100 * seed, **AGENTS[agent])
    end, seconds = played.episodes[0].states[-1], round(time.process_time() - start, 2)
    row = agent, game.stem, seed, end.outcome == "win", end.score, end.tick, seconds
    print(*row, sep=",", file=sys.stderr, flush=True)
    return row


def rate(won):
    low, high = rate_interval(won.sum(), len(won))
    return f"{won.sum()} of {len(won)}, {won.mean():.0%} ({100 * low:.0f}-{100 * high:.0f})"


def report(title, frame):
    wins = 100 * frame.groupby(["agent", "game"]).won.mean()
    rows = [
        [
            agent,
            rate(own.won),
            "" if agent == "yolo" else mean_interval(wins["yolo"] - wins[agent]),
            f"{1000 * own.seconds.sum() / own.ticks.sum():.1f}",
            ", ".join(sorted(set(own.game[~own.won]))),
        ]
        for agent, own in frame.groupby("agent", sort=False)
    ]
    show([title, "won", "yolo's lead, points", "ms a tick", "lost"], rows)


if __name__ == "__main__":
    seeds, frames = range(1, max(round(SCALE), 1) + 1), {}
    for title, (games, milliseconds) in SUITES.items():
        if not games:
            print(f"Skipped {title}: the games are not at ../shared/data\n")
            continue
        rows = on_all_cores(episode, list(product(AGENTS, games, [milliseconds], seeds)))
        frames[title] = pd.DataFrame(rows, columns=COLUMNS)
        report(title, frames[title])
    if GVGAI:
        report("GVGAI, all", pd.concat(frame for title, frame in frames.items() if "GVGAI" in title))
