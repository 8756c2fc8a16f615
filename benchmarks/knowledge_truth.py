"""Whether the probabilities that the knowledge base gives to rules and to death are honest.

It learns from random play, and each rule is judged against the game's description. The probabilities were
developed on the first set of games and on every second game of the other, in alphabetical order.
"""

import random
import sys
from itertools import pairwise

import numpy as np
import pandas as pd
from common import SHARED, scaled, show
from knowledge_judge import Judge

from battlebayes import InputError
from battlebayes.belief.intervals import rate_interval
from learning.yolo import Game, KnowledgeBase

DATA = SHARED.parent / "gvgai"
TICKS = 200
RULE_BINS, DEATH_BINS = (0, 0.5, 0.7, 0.9, 0.97, 1.01), (0, 0.001, 0.02, 0.15, 0.4, 0.9, 1.01)


def levels(folder, number=0):
    for path in sorted(folder.glob(f"*_lvl{number}.txt")):
        try:
            yield Game.load(str(path).replace(f"_lvl{number}", "")).load_level(path), path.read_text()
        except InputError as error:
            print(f"Left out: {error}"[:200], file=sys.stderr)


def random_steps(level, seed):
    rng, state, action = random.Random(seed), level.start(seed), "NIL"
    while (before := state.observation).outcome == "running" and before.alive and before.tick < TICKS:
        action = rng.choice(level.legend.actions) if rng.random() < 0.6 else action
        yield before, action, state.advance(action)


def measure(level, layout, rules, deaths):
    """One episode, three times over; then ten and a hundred. Risks are of episodes not yet learned from."""
    judge = Judge(level, layout)
    for first, episodes in ((1000, 1), (2000, 1), (0, scaled(100))):
        known = KnowledgeBase(level.legend)
        for episode in range(1, episodes + 1):
            for step in random_steps(level, first + episode):
                known.learn(*step)
            if episode in (1, 10, episodes):
                for row, true in judge.verdicts(known.to_frame()):
                    rules.append((level.legend.game, episode, *row[1:], true))
    for seed in range(scaled(10)):
        deaths += risks(level, known, 3000 + seed)


def risks(level, known, seed):
    """Every action from each state of an episode that avoids the risks it knows, each under fresh chance."""
    rng, state = random.Random(seed), level.start(seed)
    while (seen := state.observation).outcome == "running" and seen.alive and seen.tick < TICKS:
        chances = {action: known.avatar.death_probability(seen, action) for action in level.legend.actions}
        for action, chance in chances.items():
            yield chance, not state.copy(rng.getrandbits(62)).advance(action).alive
        state.advance(
            rng.choice([one for one, chance in chances.items() if chance < min(chances.values()) + 0.1])
        )


def share(flags):
    low, high = rate_interval(flags.sum(), max(len(flags), 1))
    return f"{100 * flags.mean():.1f} ({100 * low:.1f}-{100 * high:.1f})" if len(flags) else ""


def calibration(chances, flags, bins):
    for low, high in pairwise(bins):
        if (inside := (low <= chances) & (chances < high)).any():
            yield (
                f"{low:g} to {min(high, 1):g}",
                f"{inside.sum():,}",
                f"{100 * chances[inside].mean():.2f}",
                share(flags[inside]),
            )


def groups():
    more = sorted(levels(DATA / "more"), key=lambda loaded: loaded[0].legend.game.lower())
    return {
        "developed on": list(levels(DATA / "games")),
        "more, developed on": more[1::2],
        "held out": more[::2],
    }


def report(title, loaded):
    rules, deaths = [], []
    for level, layout in loaded:
        measure(level, layout, rules, deaths)
    columns = [
        "game",
        "episodes",
        "topic",
        "subject",
        "object",
        "condition",
        "result",
        "probability",
        "support",
        "true",
    ]
    frame = pd.DataFrame(rules, columns=columns)
    print(f"{len(loaded)} games {title}\n")
    if loaded:
        sure = [
            (episodes, len(part), part.true[part.probability >= 0.9])
            for episodes, part in frame.groupby("episodes")
        ]
        show(
            ["episodes", "rules", "given 90% or more", "of those true, %"],
            [(*head, len(true), share(true)) for *head, true in sure],
        )
        show(
            ["probability of the rule", "rules", "mean, %", "true, %"],
            calibration(frame.probability, frame.true, RULE_BINS),
        )
        chances, died = np.array(deaths).T
        show(
            ["probability of death", "steps", "mean, %", "died, %"],
            calibration(chances, died > 0, DEATH_BINS),
        )
    return frame


if __name__ == "__main__":
    if not DATA.is_dir():
        raise SystemExit(print("Skipped: the games are not at ../shared/data"))
    for title, loaded in groups().items():
        report(title, loaded)
