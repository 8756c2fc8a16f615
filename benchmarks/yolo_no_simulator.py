"""Without the simulator: the real steps to a first win of level 0, beside random play and tabular Q-learning.

Each learner has ten episodes. The baselines then go on to the most steps that ten episodes can take.
"""

import random
import sys
from collections import defaultdict

import numpy as np
import pandas as pd
from common import PICTURES, SCALE, on_all_cores, show
from knowledge_truth import DATA, levels
from matplotlib import pyplot

from battlebayes.belief.intervals import rate_interval
from learning.yolo import Explorer, Game, KnowledgeBase, play
from learning.yolo.observation import LAST_TICK
from learning.yolo.playing import RandomAgent

SETS = {"developed on": DATA / "games", "held out": DATA / "more"}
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


def first_win(learner, path, seed):
    """The episodes and steps that it took, or infinity."""
    level = Game.load(str(path).replace("_lvl0", "")).load_level(path)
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


def share(won):
    low, high = rate_interval(won.sum(), len(won))
    return f"{won.sum()} of {len(won)}, {won.mean():.0%} ({100 * low:.0f}-{100 * high:.0f})"


def report(frames):
    rows = defaultdict(list)
    figure, axes = pyplot.subplots(
        1, len(frames), figsize=(9, 3.4), sharey=True, layout="constrained", squeeze=False
    )
    for ax, (title, frame) in zip(axes[0], frames.items(), strict=True):
        for learner, runs in frame.groupby("learner", sort=False):
            rows[title].append([learner, share(runs.episodes <= EPISODES), share(runs.steps <= STEPS)])
            steps = np.geomspace(10, STEPS, 400)
            ax.plot(steps, 100 * (runs.steps.to_numpy() <= steps[:, None]).mean(axis=1), label=learner)
        ax.set(
            xscale="log", xlabel="real steps", title=f"{frame.game.nunique()} games {title}", ylim=(0, 100)
        )
        show([f"games {title}", "won within ten episodes", f"within {STEPS:,} steps"], rows[title])
        own = frame[frame.learner == "yolo"]
        print("Never won:", ", ".join(sorted(set(own.game) - set(own.game[own.episodes <= EPISODES]))), "\n")
    axes[0, 0].set_ylabel("won at least once, %")
    axes[0, 0].legend(frameon=False)
    figure.savefig(PICTURES / "yolo_no_simulator.png", dpi=110)


def measure(folder, seeds):
    paths = [folder / f"{level.legend.game}_lvl0.txt" for level, _ in levels(folder)]
    tasks = [
        (learner, path, seed)
        for learner in ("yolo", "Q-learning", "random")
        for path in paths
        for seed in seeds
    ]
    return pd.DataFrame(on_all_cores(first_win, tasks), columns=["learner", "game", "episodes", "steps"])


if __name__ == "__main__":
    if not DATA.is_dir():
        raise SystemExit(print("Skipped: the games are not at ../shared/data"))
    measured = {title: measure(folder, range(1, max(round(SCALE), 1) + 1)) for title, folder in SETS.items()}
    report({title: frame for title, frame in measured.items() if len(frame)})
