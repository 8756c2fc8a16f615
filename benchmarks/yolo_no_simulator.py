"""Without the simulator: the real steps to a first win of level 0, beside random play and tabular Q-learning.

Each learner has ten episodes. The baselines then go on to the most steps that ten episodes can take.
"""

import random
import sys
from itertools import product

import numpy as np
import pandas as pd
from common import PICTURES, SCALE, SHARED, on_all_cores, show
from matplotlib import pyplot
from yolo import GVGAI, SUITES, first_level, games_in, rate

from learning.yolo import Explorer, KnowledgeBase, play
from learning.yolo.observation import LAST_TICK
from learning.yolo.playing import RandomAgent

SETS = {"GVGAI, the first ten": games_in(SHARED.parent / "gvgai" / "games")}
SETS |= {title: games for title, (games, _) in SUITES.items() if "GVGAI" in title}
COLUMNS = ["learner", "game", "episodes", "steps"]
EPISODES = 10
STEPS = EPISODES * LAST_TICK


class QLearner:
    """Over the avatar's cell, facing, type and inventory. Optimistic first values make it explore, and each
    episode is replayed backward, so that a reward spreads at once."""

    RATE, DISCOUNT, EPSILON, OPTIMISM, ENDING = 0.5, 0.97, 0.05, 1.0, 10

    def __init__(self, legend, seed, values):
        self.actions, self.rng, self.values, self.steps = legend.actions, random.Random(seed), values, []
        self.last = None

    def row(self, seen):
        key = *map(round, seen.position), seen.facing, seen.avatar_type, seen.held
        return self.values.setdefault(key, [self.OPTIMISM] * len(self.actions))

    def update(self, row, action, reward, then):
        row[action] += self.RATE * (reward + (self.DISCOUNT * max(then) if then else 0) - row[action])

    def observe(self, seen):
        if self.last:
            before, action = self.last
            reward = seen.score - before.score + self.ENDING * ((seen.outcome == "win") - (not seen.alive))
            self.steps.append(
                (self.row(before), action, reward, seen.outcome == "running" and self.row(seen))
            )
            for step in self.steps[-1:] if seen.outcome == "running" else self.steps[::-1]:
                self.update(*step)

    def act(self, state):
        self.observe(seen := state.observation)
        row = self.row(seen)
        choices = [at for at, value in enumerate(row) if value == max(row)]
        self.last = seen, self.rng.choice(range(len(row)) if self.rng.random() < self.EPSILON else choices)
        return self.actions[self.last[1]]


def first_win(learner, game, seed):
    """The episodes and steps that it took, or infinity."""
    level = first_level(game)
    known, values = KnowledgeBase(level.legend), {}
    agent = {
        "yolo": lambda legend, seed: Explorer(legend, seed=seed, knowledge=known),
        "Q-learning": lambda legend, seed: QLearner(legend, seed, values),
        "random": RandomAgent,
    }[learner]
    episodes = steps = 0
    while episodes < EPISODES or (learner != "yolo" and steps < STEPS):
        end = play(level, agent, simulator=False, seed=10**6 * seed + episodes).episodes[0].states[-1]
        episodes, steps = episodes + 1, steps + end.tick
        if end.outcome == "win":
            break
    row = learner, level.legend.game, *((episodes, steps) if end.outcome == "win" else (np.inf, np.inf))
    print(*row, sep=",", file=sys.stderr, flush=True)
    return row


def report(frames):
    figure, axes = pyplot.subplots(
        1, len(frames), figsize=(9.5, 3.2), sharey=True, layout="constrained", squeeze=False
    )
    for ax, (title, frame) in zip(axes[0], frames.items(), strict=True):
        rows = []
        for learner, runs in frame.groupby("learner", sort=False):
            rows.append([learner, rate(runs.episodes <= EPISODES), rate(runs.steps <= STEPS)])
            steps = np.geomspace(10, STEPS, 400)
            ax.plot(steps, 100 * (runs.steps.to_numpy() <= steps[:, None]).mean(axis=1), label=learner)
        ax.set(xscale="log", xlabel="real steps", title=title, ylim=(0, 100))
        show([title, "won within ten episodes", f"within {STEPS:,} steps"], rows)
        own = frame[frame.learner == "yolo"]
        print("Never won:", ", ".join(sorted(set(own.game) - set(own.game[own.episodes <= EPISODES]))), "\n")
    axes[0, 0].set_ylabel("won at least once, %")
    axes[0, 0].legend(frameon=False)
    figure.savefig(PICTURES / "yolo_no_simulator.png", dpi=110)


def measure(games, seeds):
    tasks = list(product(("yolo", "Q-learning", "random"), games, seeds))
    return pd.DataFrame(on_all_cores(first_win, tasks), columns=COLUMNS)


if __name__ == "__main__":
    seeds = range(1, max(round(SCALE), 1) + 1)
    if not GVGAI:
        raise SystemExit(print("Skipped: the games are not at ../shared/data"))
    report({title: measure(games, seeds) for title, games in SETS.items()})
