"""Fitting a player's constants by a response surface: random settings for each game, and one regression."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from common import on_all_cores, show
from sklearn.linear_model import LinearRegression

from battlebayes import Fleet, Rules
from battlebayes.contests import luck
from battlebayes.players import make_hider

BATCH = 250
Trial = Callable[[Any, Fleet, np.random.Generator], tuple[float, list[int]]]
"""Plays one game under some settings. Returns its cost, and the cells that were shot."""


class Experiment(NamedTuple):
    rules: Rules
    in_use: Any
    """A named tuple of constants."""
    ranges: Mapping[str, tuple[float, float]]
    games: int


def fit_constants(trial: Trial, experiment: Experiment) -> None:
    """Print the best value of each constant, and what moving to it from the one in use would save.

    The cost is taken to be a sum of one parabola for each constant, after luck is taken out. A saving that is
    small beside its interval means that the value in use is as good as the games can tell.
    """
    rules, in_use, ranges, games = experiment
    low, high = np.array(list(ranges.values())).T
    points = np.random.default_rng(0).uniform(-1, 1, (games, len(ranges)))
    values = low + (high - low) * (points + 1) / 2
    settings = [in_use._replace(**dict(zip(ranges, own, strict=True))) for own in values]
    tasks = [(trial, rules, settings[start : start + BATCH], start) for start in range(0, games, BATCH)]
    costs, controls = map(np.concatenate, zip(*on_all_cores(_play, tasks), strict=True))
    costs = costs - controls @ LinearRegression().fit(controls, costs).coef_
    design = np.hstack([points, points**2])
    surface = LinearRegression().fit(design, costs)
    noise = np.var(costs - surface.predict(design), ddof=design.shape[1] + 1)
    covariance = noise * np.linalg.inv(np.cov(design.T) * (games - 1))
    rows, grid = [], np.linspace(-1, 1, 41)
    for index, name in enumerate(ranges):
        terms, span = [index, index + len(ranges)], high[index] - low[index]
        best = grid[(surface.coef_[terms] @ [grid, grid**2]).argmin()]
        now = 2 * (getattr(in_use, name) - low[index]) / span - 1
        change = np.array([now - best, now**2 - best**2])
        margin = 1.96 * np.sqrt(change @ covariance[np.ix_(terms, terms)] @ change)
        saving = f"{surface.coef_[terms] @ change:.2f} ± {margin:.2f}"
        rows.append([name, getattr(in_use, name), f"{low[index] + span * (best + 1) / 2:.2f}", saving])
    show([f"{rules.to_line()}: {games:,} games, mean {costs.mean():.2f}", "in use", "fitted", "saving"], rows)


def _play(trial: Trial, rules: Rules, settings: list[Any], first: int) -> tuple[list[float], np.ndarray]:
    hider, costs, played = make_hider("uniform", rules), [], []
    for number, own in enumerate(settings, start=first):
        hiding, shooting = np.random.default_rng([1, number]).spawn(2)
        cost, shots = trial(own, fleet := hider.hide(hiding), shooting)
        costs.append(cost)
        played.append(luck.Game(fleet, shots))
    layouts = luck.known_layouts(hider)
    return costs, luck.controls(layouts, played) if layouts else np.zeros((len(costs), 1))
