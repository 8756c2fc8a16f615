"""Freeze tag: the received wisdom about steering, put to the test.

Two chasers meet five runners on a 20x20 field. One number of the default style changes at a time, and every
value meets the same starts and luck.
"""

from dataclasses import replace

import numpy as np
from common import PICTURES, scaled, show
from matplotlib import pyplot

from battlebayes.belief.intervals import Estimate, mean_interval
from learning.tag import Game, Rules, Style

RULES, GAMES = Rules(it=2, limit=3000), 300
SWEEPS = [
    ("runners", "rescue", [0, 0.125, 0.25, 0.5, 0.75, 1, 2, 4]),
    ("runners", "spacing", [0, 0.03, 0.1, 0.2, 0.3, 0.5, 1, 2]),
    ("chasers", "spacing", [0, 0.03, 0.1, 0.2, 0.3, 0.5, 1, 2]),
    ("chasers", "guard", [0, 0.03, 0.1, 0.2, 0.3, 0.5, 1, 2]),
]
PURSUITS, SETTINGS = [0.25, 0.5, 1, 2, 4, 8], [(12, 2), (20, 2), (30, 2), (12, 4), (20, 4), (30, 4)]
WALLS = [0.1, 0.3, 1.0]


def seconds(rules: Rules, **styles: Style) -> Estimate:
    return mean_interval([Game(rules, seed=seed, **styles).run().seconds for seed in range(scaled(GAMES))])


def curve(ax: pyplot.Axes, values: list[float], results: list[Estimate], label: str | None = None) -> None:
    ax.errorbar(list(map("{:g}".format, values)), *zip(*results, strict=True), marker="o", ms=3, label=label)
    ax.set_ylabel("seconds that the runners last")


def duel(wall: float, seed: int) -> Game:
    return Game(replace(RULES, it=1, free=1), runners=Style(wall=wall), seed=seed).run()


def circling(game: Game) -> tuple[float, float, float]:
    """The runner's laps round the centre, and each one's distance from it in the game's second half."""
    places = (game.scenes[:, :, 0] + 1j * game.scenes[:, :, 1]) - (RULES.width + 1j * RULES.height) / 2
    laps = abs(np.angle(places[1:, 1] / places[:-1, 1]).sum()) / (2 * np.pi)
    return laps, *np.abs(places[len(places) // 2 :]).mean(axis=0)


if __name__ == "__main__":
    figure, axes = pyplot.subplots(2, 3, figsize=(13, 7.5), layout="constrained")
    for ax, (side, name, values) in zip(axes.flat, SWEEPS, strict=False):
        results = [seconds(RULES, **{side: Style(**{name: value})}) for value in values]
        show([f"{side}' {name}", *map(str, values)], [["seconds", *results]])
        curve(ax, values, results)
        ax.set(xlabel=f"{side}' {name}", ylim=(0, None))

    rows, ax = [], axes[1, 1]
    for side, chasers in SETTINGS:
        rules = replace(RULES, width=side, height=side, it=chasers)
        results = [seconds(rules, chasers=Style(pursuit=pursuit)) for pursuit in PURSUITS]
        rows.append([f"{side}x{side}, {chasers} chasers", *results])
        curve(ax, PURSUITS, results, rows[-1][0])
    show(["seconds, by pursuit", *map(str, PURSUITS)], rows)
    ax.set(xlabel="chasers' pursuit", yscale="log", ylim=(1, None))
    ax.legend(fontsize=8, ncols=2, loc="lower center")

    rows = []
    for wall in WALLS:
        games = [duel(wall, seed) for seed in range(scaled(GAMES))]
        measures = np.array([(game.seconds, *circling(game)) for game in games])
        rows.append(
            [wall, f"{np.mean([game.caught for game in games]):.0%}", *map(mean_interval, measures.T)]
        )
    show(
        ["one against one: runner's wall", "caught", "seconds", "laps", "chaser's radius", "runner's radius"],
        rows,
    )
    duel(WALLS[-1], 0).plot(axes[1, 2]).set_title(f"one against one, runner's wall {WALLS[-1]:g}: the end")
    figure.savefig(PICTURES / "tag_wisdom.png", dpi=80)
