"""Freeze tag: bayes against strangers, beside the best steering team that a search finds."""

import time
from collections.abc import Iterator

import numpy as np
from common import scaled, show
from tag_field import stranger

from battlebayes.belief.intervals import mean_interval
from learning.tag import Rules, Style, play

SEARCHED = {
    "it": {"guard": 0.3, "spacing": 0.3, "wall": 0.3, "shift": 2, "scale": 1, "exponent": 1, "inertia": 0.3},
    "free": {"rescue": 0.5, "spacing": 0.3, "wall": 0.3, "exponent": 1, "inertia": 0.3},
}
"""With the values at which the search starts."""
MOST = {"exponent": 3, "inertia": 1}
ROUNDS, CANDIDATES, SEARCH_GAMES = 14, 40, 80
CONTESTS = [
    ("it", "preset", Rules(), 60),
    ("free", "preset", Rules(), 24),
    ("it", "two chasers", Rules(it=2), 16),
    ("it", "interval 5, blur 0.3", Rules(interval=5, blur=0.3), 16),
]


def ticks(side: str, team: str | Style, seed: int, rules: Rules) -> int:
    teams = team, stranger(seed)
    return play(*(teams if side == "it" else teams[::-1]), rules, seed=seed).tick


def search(side: str, rules: Rules) -> Style:
    """The cross-entropy method, over the logarithms of everything in a style but its noise."""
    names, rng = list(SEARCHED[side]), np.random.default_rng(1)

    def style(logs: np.ndarray) -> Style:
        values = np.exp(logs).clip(0.001, [MOST.get(name, 1000) for name in names]).round(3)
        return Style(**dict(zip(names, values.tolist(), strict=True)), noise=0)

    mean, covariance = np.log(list(SEARCHED[side].values())), np.eye(len(names))
    for _ in range(ROUNDS):
        seeds = rng.integers(10**6, 10**9, scaled(SEARCH_GAMES))
        drawn = rng.multivariate_normal(mean, covariance, CANDIDATES)
        totals = [sum(ticks(side, own, seed, rules) for seed in seeds) for own in map(style, drawn)]
        best = drawn[np.argsort(totals if side == "it" else np.negative(totals))[: CANDIDATES // 4]]
        covariance = (covariance + (best - mean).T @ (best - mean) / len(best)) / 2
        mean = best.mean(axis=0)
    return style(mean)


def ratio(own: np.ndarray, baseline: np.ndarray) -> str:
    """Of the means, with a bootstrap interval over the games that both played."""
    games = np.random.default_rng(0).integers(len(own), size=(2000, len(own)))
    low, high = np.quantile(own[games].mean(axis=1) / baseline[games].mean(axis=1), [0.025, 0.975])
    return f"{own.mean() / baseline.mean():.2f} ({low:.2f} to {high:.2f})"


def contest(side: str, rules: Rules, games: int, best: Style) -> Iterator[list[object]]:
    seeds = range(1000, 1000 + scaled(games))
    baseline = np.array([ticks(side, best, seed, rules) for seed in seeds])
    for name in ("steer", "best steering", "bayes+no-learning", "bayes"):
        start = time.process_time()
        own = np.array(
            [ticks(side, best if name == "best steering" else name, seed, rules) for seed in seeds]
        )
        milliseconds = 1000 * (time.process_time() - start) / own.sum()
        yield [
            name,
            mean_interval(own),
            f"{np.mean(own == rules.limit):.0%}",
            ratio(own, baseline),
            f"{milliseconds:.3f}",
        ]


if __name__ == "__main__":
    play("bayes", "steer", Rules(limit=20))
    for side, name, rules, games in CONTESTS:
        best = search(side, rules)
        many = mean_interval([ticks(side, best, seed, rules) for seed in range(1000, 3000)])
        print(f"The search found {best}: {many} ticks over 2,000 games\n", flush=True)
        title = f"as {side}, {name}, {scaled(games)} games"
        show(
            [title, "ticks", "reach the limit", "ratio to best steering", "ms a tick"],
            contest(side, rules, games, best),
        )
