"""Wins over ten GVGAI games and five levels, at 400 advances a tick.

`python benchmarks/yolo.py 3` plays three episodes of each level in place of one.
"""

import sys
import time

import pandas as pd
from common import SCALE, SHARED, on_all_cores, show

from battlebayes.belief.intervals import mean_interval, rate_interval
from learning.yolo import Game, play

GAMES = SHARED.parent / "gvgai" / "games"
AGENTS = {
    "yolo": {"agent": "yolo"},
    "knowledge base off": {"agent": "yolo", "learns": False},
    "plain MCTS": {"agent": "mcts"},
}


def episode(agent, game, level, seed):
    start = time.process_time()
    loaded = Game.load(GAMES / f"{game}.txt").load_level(GAMES / f"{game}_lvl{level}.txt")
    end = play(loaded, seed=100 * seed + level, **AGENTS[agent]).episodes[0].states[-1]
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


if __name__ == "__main__":
    if not GAMES.is_dir():
        raise SystemExit(print("Skipped: the games are not at ../shared/data"))
    names = sorted(path.stem for path in GAMES.glob("*.txt") if "_lvl" not in path.stem)
    seeds = range(1, max(round(SCALE), 1) + 1)
    report(
        on_all_cores(
            episode,
            [
                (agent, game, level, seed)
                for seed in seeds
                for agent in AGENTS
                for game in names
                for level in range(5)
            ],
        )
    )
