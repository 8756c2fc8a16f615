"""The pictures of docs/tag.md and docs/tracks.md."""

import numpy as np
import pandas as pd
from common import PICTURES
from matplotlib import pyplot

from learning.tag import Game, OpponentModel, Rules, Style, TrackModel, play
from learning.tag.game.animation import animate


def walkers(seed: int, bend: float) -> pd.DataFrame:
    """A stream of people who grow denser with time, on a path that turns by `bend` radians."""
    rng, rows = np.random.default_rng(seed), []
    for person, start in enumerate(np.rint(600 * np.sqrt(rng.random(110)))):
        place, heading, step = complex(0, rng.uniform(0, 6)), 0.0, rng.uniform(0.4, 0.6)
        for tick in range(45):
            heading += rng.normal(0, 0.04) + 0.3 * (bend * (place.real > 11) - heading)
            place += step * np.exp(1j * heading)
            rows.append((0.4 * (start + tick), person, place.real, place.imag))
    return pd.DataFrame(rows, columns=["t", "agent", "x", "y"])


if __name__ == "__main__":
    animate(play("bayes", "steer"), PICTURES / "tag.gif")
    style = Style(wall=0.8, inertia=0.3, noise=0.2)
    model = OpponentModel().watch(Game(Rules(it=2, free=3), Style(noise=0.2), style, seed=1).run(25))
    figure, (left, right) = pyplot.subplots(1, 2, figsize=(12, 5.3), layout="constrained")
    model.plot(left)
    model.forecast(1.5).plot(right)
    figure.savefig(PICTURES / "tag_model.png", dpi=85)

    ax = pyplot.subplots(figsize=(8, 6), layout="constrained")[1]
    TrackModel(4.8).fit(walkers(0, bend=0)).forecast(walkers(1, bend=1)).plot(ax)
    ax.figure.savefig(PICTURES / "tracks.png", dpi=80)
