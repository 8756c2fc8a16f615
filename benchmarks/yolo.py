"""Wins on the first levels of 37 GVGAI games that the agent was not developed on, with equal time for every
agent; and on five levels of the ten that it was, at 400 advances a tick.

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

DATA = SHARED.parent / "gvgai"
SUITES = {"more": (range(1), Budget(milliseconds=5)), "games": (range(5), Budget(advances=400))}
"""For each folder of games, the levels and the budget for a tick."""
AGENTS = {
    "yolo": {"agent": "yolo"},
    "knowledge base off": {"agent": "yolo", "learns": False},
    "plain MCTS": {"agent": "mcts"},
}


@cache
def warm_up():
    """Load the kernels, which would otherwise take the time of the first ticks."""
    for name in ("vault", "quarry", "meteors"):
        sample = ROOT / "data" / "yolo" / name
        play(Game.load(f"{sample}.txt").load_level(f"{sample}_lvl0.txt"), budget=Budget(100), ticks=30)


def episode(folder, agent, game, level, seed):
    warm_up()
    loaded = Game.load(DATA / folder / f"{game}.txt").load_level(DATA / folder / f"{game}_lvl{level}.txt")
    start = time.process_time()
    played = play(loaded, budget=SUITES[folder][1], seed=100 * seed + level, **AGENTS[agent])
    end = played.episodes[0].states[-1]
    row = (
        agent,
        game,
        level,
        seed,
        end.outcome == "win",
        end.score,
        end.tick,
        round(time.process_time() - start, 2),
    )
    print(*row, sep=",", file=sys.stderr, flush=True)
    return row


def rate(won):
    low, high = rate_interval(won.sum(), len(won))
    return f"{100 * won.mean():.0f}% ({100 * low:.0f}-{100 * high:.0f})"


def report(rows):
    frame = pd.DataFrame(rows, columns=["agent", "game", "level", "seed", "won", "score", "ticks", "seconds"])
    played = {agent: frame[frame.agent == agent] for agent in AGENTS}
    table = [
        [
            game,
            *(
                f"{part.won.sum()} of {len(part)} ({part.score.mean():.0f})"
                for part in (games[games.game == game] for games in played.values())
            ),
        ]
        for game in sorted(set(frame.game))
    ]
    table.append(["all", *(rate(games.won) for games in played.values())])
    table.append(
        ["ms a tick", *(f"{1000 * games.seconds.sum() / games.ticks.sum():.1f}" for games in played.values())]
    )
    show(["wins (mean score)", *AGENTS], table)
    by_level = {agent: 100 * games.groupby(["game", "level"]).won.mean() for agent, games in played.items()}
    show(
        ["yolo's lead, paired by level", "points"],
        [[agent, mean_interval(by_level["yolo"] - by_level[agent])] for agent in list(AGENTS)[1:]],
    )


def tasks(folder):
    names = sorted(path.stem for path in (DATA / folder).glob("*.txt") if "_lvl" not in path.stem)
    seeds = range(1, max(round(SCALE), 1) + 1)
    return [
        (folder, agent, game, level, seed)
        for seed, game, level, agent in product(seeds, names, SUITES[folder][0], AGENTS)
    ]


if __name__ == "__main__":
    if not DATA.is_dir():
        raise SystemExit(print("Skipped: the games are not at ../shared/data"))
    for folder in SUITES:
        report(on_all_cores(episode, tasks(folder)))
