"""Freeze tag: tuned against the other steering teams, and bayes against tuned and beside it."""

import time
from collections.abc import Iterator

import numpy as np
from common import scaled, show
from tag_field import stranger

from battlebayes.belief.intervals import mean_interval, rate_interval
from learning.tag import Rules, play
from learning.tag.tournament import Tag

MATCHES = [("tuned", other, 400) for other in ("steer", "timid", "hero", "herd")] + [("bayes", "tuned", 40)]
STRANGERS = {"it": 40, "free": 16}
FIRST_SEED = 1000
"""The search for tuned drew its seeds from a million up."""


def ratio(own: np.ndarray, baseline: np.ndarray) -> str:
    """Of the means, with a bootstrap interval over the games that both played."""
    games = np.random.default_rng(0).integers(len(own), size=(2000, len(own)))
    low, high = np.quantile(own[games].mean(axis=1) / baseline[games].mean(axis=1), [0.025, 0.975])
    return f"{own.mean() / baseline.mean():.2f} ({low:.2f} to {high:.2f})"


def match(name: str, other: str, games: int) -> list[object]:
    """As in a tournament: two innings a game, and bayes keeps what it learns."""
    tag = Tag({})
    teams, seeds = [tag.player(name), tag.player(other)], range(FIRST_SEED, FIRST_SEED + scaled(games))
    records = [tag.play(teams, np.random.SeedSequence(seed)) for seed in seeds]
    wins, losses = (sum(record["winner"] == seat for record in records) for seat in (0, 1))
    share = "{:.0%} to {:.0%}".format(*rate_interval(wins, len(records)))
    seconds = map(mean_interval, np.transpose([record["score"] for record in records]))
    return [f"{name} against {other}", f"{wins}-{losses}-{len(records) - wins - losses}", share, *seconds]


def against_strangers(side: str) -> Iterator[list[object]]:
    baseline = None
    for name in ("tuned", "steer", "bayes+no-learning", "bayes"):
        start, seeds = time.process_time(), range(FIRST_SEED, FIRST_SEED + scaled(STRANGERS[side]))
        pairs = [(name, stranger(seed))[:: 1 if side == "it" else -1] for seed in seeds]
        ticks = np.array([play(*pair, seed=seed).tick for pair, seed in zip(pairs, seeds, strict=True)])
        milliseconds = 1000 * (time.process_time() - start) / ticks.sum()
        baseline = ticks if baseline is None else baseline
        limit = f"{np.mean(ticks == Rules.limit):.0%}"
        yield [name, mean_interval(ticks), limit, ratio(ticks, baseline), f"{milliseconds:.2g}"]


if __name__ == "__main__":
    play("bayes", "steer", Rules(limit=20))
    header = ["match", "won-lost-drawn", "share won", "its runners' seconds", "the other's"]
    show(header, (match(*own) for own in MATCHES))
    for side, games in STRANGERS.items():
        title = f"as {side}, {scaled(games)} games"
        show([title, "ticks", "reach the limit", "ratio to tuned", "ms a tick"], against_strangers(side))
