"""The search for the team `tuned`: fictitious play, with the cross-entropy method for each best response.

Each side in turn is tuned against a field of the built-in steering teams, strangers, and its own earlier
versions. A tournament compares the two innings of a game, so the score is the logarithm of a game's length.
"""

import numpy as np
from common import scaled
from tag_field import stranger

from learning.tag import Game, Rules, Style
from learning.tag.game.rules import FREE, IT
from learning.tag.teams.playing import PRESETS

SEARCHED = {
    IT: {"guard": 0.3, "spacing": 0.3, "wall": 0.3, "shift": 2, "scale": 1, "exponent": 1, "inertia": 0.3},
    FREE: {"rescue": 0.5, "spacing": 0.3, "wall": 0.3, "exponent": 1, "inertia": 0.3},
}
"""With the values at which the search starts."""
MOST = {"exponent": 3, "inertia": 1}
VERSIONS, ROUNDS, CANDIDATES, GAMES = 3, 9, 32, 48
BUILT_IN = [styles for name, styles in PRESETS.items() if name != "tuned"]


def opponents(side: int, versions: list[tuple[Style, Style]], rng: np.random.Generator) -> list[Style]:
    """In equal shares: built-in teams, strangers, and the versions so far."""
    strangers = [(stranger(int(seed)),) * 2 for seed in rng.integers(10**6, 10**9, GAMES)]
    groups = [group for group in (BUILT_IN, strangers, versions) if group]
    each = max(scaled(GAMES) // len(groups), 1)
    return [group[number % len(group)][1 - side] for group in groups for number in range(each)]


def best_response(
    side: int, versions: list[tuple[Style, Style]], rules: Rules, rng: np.random.Generator
) -> Style:
    names = list(SEARCHED[side])

    def style(logs: np.ndarray) -> Style:
        values = np.exp(logs).clip(0.001, [MOST.get(name, 1000) for name in names]).round(3)
        return Style(**dict(zip(names, values.tolist(), strict=True)), noise=0)

    def loss(own: Style, field: list[Style], seed: int) -> float:
        pairs = ((own, other) if side == IT else (other, own) for other in field)
        ticks = [Game(rules, *pair, seed + number).run().tick for number, pair in enumerate(pairs)]
        return np.log(ticks).mean() * (1 if side == IT else -1)

    start = [getattr(versions[-1][side], name) if versions else SEARCHED[side][name] for name in names]
    mean, covariance = np.log(start), np.eye(len(names)) * (0.5 if versions else 1)
    for _ in range(ROUNDS):
        field, seed = opponents(side, versions, rng), int(rng.integers(10**6, 10**9))
        drawn = rng.multivariate_normal(mean, covariance, CANDIDATES)
        best = drawn[np.argsort([loss(style(own), field, seed) for own in drawn])[: CANDIDATES // 4]]
        covariance = (covariance + (best - mean).T @ (best - mean) / len(best)) / 2
        mean = best.mean(axis=0)
    return style(mean)


if __name__ == "__main__":
    rng, versions = np.random.default_rng(1), []
    for _ in range(VERSIONS):
        versions.append(tuple(best_response(side, versions, Rules(), rng) for side in (IT, FREE)))
        print(*versions[-1], sep="\n", end="\n\n", flush=True)
