"""Whether the probabilities that the knowledge base gives to rules and to death are honest.

It learns from random play, and each rule is judged against the game's description. The probabilities were
developed on GVGAI's games. Those in benchmarks/games are held out.
"""

import random
from itertools import pairwise

import numpy as np
import pandas as pd
from common import ROOT, SHARED, scaled, show
from knowledge_judge import Judge
from scipy.stats import bootstrap

from learning.yolo import Game, KnowledgeBase

DEVELOPED_ON = (SHARED.parent / "gvgai" / "games", SHARED.parent / "gvgai" / "more")
HELD_OUT = (ROOT / "benchmarks" / "games",)
TICKS, SURE, TRIAL_EPISODES = 200, 0.9, 4
RULE_BINS, DEATH_BINS = (0, 0.2, 0.5, 0.7, 0.9, 0.97, 1), (0, 0.001, 0.02, 0.15, 0.4, 0.9, 1)


def levels(folders, number=0):
    for path in (path for folder in folders for path in sorted(folder.glob(f"*_lvl{number}.txt"))):
        yield Game.load(str(path).replace(f"_lvl{number}", "")).load_level(path), path.read_text()


def is_on(seen):
    return seen.outcome == "running" and seen.alive and seen.tick < TICKS


def learners(level):
    """After one random episode, three times over; then after ten and a hundred."""
    for first, episodes in ((1000, 1), (2000, 1), (0, scaled(100))):
        known = KnowledgeBase(level.legend)
        for episode in range(1, episodes + 1):
            rng, state, action = random.Random(first + episode), level.start(first + episode), "NIL"
            while is_on(before := state.observation):
                action = rng.choice(level.legend.actions) if rng.random() < 0.6 else action
                known.learn(before, action, state.advance(action))
            if episode in (1, 10, episodes):
                yield first, episode, known


def risks(level, known, seed):
    """Every action from each state of an episode that avoids the risks it knows, each under fresh chance."""
    rng, state = random.Random(seed), level.start(seed)
    while is_on(seen := state.observation):
        chances = {action: known.avatar.death_probability(seen, action) for action in level.legend.actions}
        for action, chance in chances.items():
            yield chance, not state.copy(rng.getrandbits(62)).advance(action).alive
        state.advance(
            rng.choice([one for one, chance in chances.items() if chance < min(chances.values()) + 0.1])
        )


def measure(loaded):
    """A frame of rules and one of risks. Each has `game`, `episodes`, `probability` and `true`."""
    rules, deaths = [], []
    for level, layout in loaded:
        judge, game = Judge(level, layout), level.legend.game
        for first, episodes, known in learners(level):
            verdicts = judge.verdicts(known.to_frame())
            rules += [
                {"game": game, "episodes": episodes, **row._asdict(), "true": true} for row, true in verdicts
            ]
            for seed in range(3000, 3000 + TRIAL_EPISODES * (first == 0)):
                deaths += [(game, episodes, *risk) for risk in risks(level, known, seed)]
    return pd.DataFrame(rules), pd.DataFrame(deaths, columns=["game", "episodes", "probability", "true"])


def percent_true(part, pooled=True):
    """With a 95% interval from resampling the games. Unless `pooled`, each game has the same weight."""
    games = part.groupby("game").true.agg(["mean", "size"])
    shares, weights = 100 * games["mean"].to_numpy(), games["size"].to_numpy() ** pooled
    if len(set(shares)) < 2:
        return f"{100 * part.true.mean():.1f}"

    def mean(shares, weights, axis=-1):
        return np.average(shares, axis, weights)

    low, high = bootstrap(
        (shares, weights), mean, paired=True, method="percentile", rng=0
    ).confidence_interval
    return f"{mean(shares, weights):.1f} ({low:.1f}-{high:.1f})"


def calibration(frame, bins):
    places = pd.cut(frame.probability.clip(0, 1), bins, include_lowest=True, labels=False)
    for at, part in frame.groupby(places):
        yield (
            "{:g} to {:g}".format(*list(pairwise(bins))[at]),
            f"{len(part):,}",
            part.game.nunique(),
            f"{100 * part.probability.mean():.1f}",
            percent_true(part),
            f"{100 * part.groupby('game').probability.mean().mean():.1f}",
            percent_true(part, pooled=False),
        )


def brier(chances, truth):
    return ((chances - truth) ** 2).mean()


def rule_scores(rules):
    """The baseline is Laplace's rule of succession, from the times that a rule was seen."""
    for episodes, part in rules.groupby("episodes"):
        sure, laplace = part[part.probability >= SURE], (part.support + 1) / (part.support + 2)
        yield (
            episodes,
            f"{len(sure):,} of {len(part):,}",
            percent_true(sure),
            f"{100 * part.true[laplace >= SURE].mean():.1f}",
            f"{100 * sure.true.sum() / part.true.sum():.0f}",
            f"{brier(part.probability, part.true):.3f}",
            f"{brier(laplace, part.true):.3f}",
        )


def death_scores(deaths):
    """The baseline knows each game's true rate of death."""
    for episodes, part in deaths.groupby("episodes"):
        scores = (
            brier(chances, part.true)
            for chances in (part.probability, part.groupby("game").true.transform("mean"))
        )
        yield (
            episodes,
            f"{part.true.sum():,}",
            f"{part.probability.sum():,.0f}",
            *(f"{1000 * score:.1f}" for score in scores),
        )


def report(rules, deaths):
    sure = ["given 90% or more", "of those true, %", "Laplace", "true rules given 90%, %"]
    show(["episodes", *sure, "Brier score", "Laplace"], rule_scores(rules))
    columns = ["games", "mean, %", "came true, %", "by game: mean, %", "came true, %"]
    show(["probability of the rule", "rules", *columns], calibration(rules, RULE_BINS))
    show(["episodes", "deaths", "expected", "Brier score x 1000", "the game's rate"], death_scores(deaths))
    show(["probability of death", "steps", *columns], calibration(deaths, DEATH_BINS))


if __name__ == "__main__":
    for title, folders in (("held out", HELD_OUT), ("developed on", DEVELOPED_ON)):
        loaded = list(levels(folders))
        print(f"{len(loaded)} games {title}\n")
        if loaded:
            report(*measure(loaded))
