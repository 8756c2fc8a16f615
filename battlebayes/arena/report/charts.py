"""The report's small charts, as numbers ready for its template to draw. Players share each scale."""

import base64
import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from PIL import Image

from battlebayes.arena.report.exhibits import Measurement
from battlebayes.arena.tally import Tally, stage_of
from battlebayes.belief.intervals import mean_interval, rate_interval

BINS = 24
FEWEST_STAGES = 3
"""A shorter match has no curve to show."""
HEAT = colormaps["YlOrRd"]
Chart = dict[str, Any]


def histograms(measurements: Sequence[Measurement]) -> dict[str, Chart]:
    values = np.array([own.value for own in measurements], float)
    low, high = values.min(), values.max()
    # Bins of whole numbers must hold equally many of them, or the bars would alternate.
    step = np.gcd.reduce((values - low).astype(int)) if (values % 1 == 0).all() else 0
    width = (np.ceil((high - low + step) / step / BINS) * step if step else (high - low) / BINS) or 1
    edges = low + width * np.arange((high - low) // width + 2)
    charts = {}
    for name, own in _by_player(measurements).items():
        counts = np.histogram(own[:, 1], edges)[0]
        charts[name] = {
            "bars": counts / counts.max(),
            "low": low,
            "high": high,
            "note": f"mean {mean_interval(own[:, 1])}",
        }
    return charts


def measure_curves(measurements: Sequence[Measurement], games: int, seats: int) -> dict[str, Chart]:
    """The mean in each stage of a match, with its 95% interval."""
    curves = {}
    for name, own in _by_player(measurements).items():
        stages = np.array([stage_of(int(game), games, seats) for game in own[:, 0]])
        mean, margin = np.array([mean_interval(own[stages == stage, 1]) for stage in np.unique(stages)]).T
        curves[name] = (np.unique(stages), mean, mean - margin, mean + margin)
    means = np.concatenate([curve[1] for curve in curves.values()])
    spare = 0.15 * np.ptp(means) or 1
    values = [own.value for own in measurements]
    low, high = max(means.min() - spare, min(values)), min(means.max() + spare, max(values))
    return _scaled(curves, np.floor(low), np.ceil(high)) if low < high else {}


def win_curves(tally: Tally) -> dict[str, Chart]:
    games = np.array([player.stage_games for player in tally.players])
    points = np.array([player.stage_points for player in tally.players])
    curves = {}
    for name, index in tally.index.items():
        if len(stages := np.flatnonzero(games[index])):
            won, played = points[index, stages], games[index, stages]
            curves[name] = (stages, *(100 * own for own in (won / played, *rate_interval(won, played))))
    return _scaled(curves, 0, 100)


def heat_maps(grids: Mapping[str, np.ndarray]) -> dict[str, Chart]:
    """Each has its own scale from zero, since one fixed fleet would wash out all the others."""
    charts = {}
    for name, grid in grids.items():
        picture = io.BytesIO()
        Image.fromarray(HEAT(grid / (grid.max() or 1), bytes=True)).save(picture, "png")
        charts[name] = {"png": base64.b64encode(picture.getvalue()).decode(), "high": grid.max()}
    return charts


def heat_colours(count: int) -> list[str]:
    return [to_hex(HEAT(share)) for share in np.linspace(0, 1, count)]


def _by_player(measurements: Sequence[Measurement]) -> dict[str, np.ndarray]:
    rows = defaultdict(list)
    for player, game, value in measurements:
        rows[player].append((game, value))
    return {player: np.array(own, float) for player, own in rows.items()}


def _scaled(curves: Mapping[str, tuple[np.ndarray, ...]], low: float, high: float) -> dict[str, Chart]:
    """Points in a 100 by 100 box whose top is y = 0."""

    def points(stages: np.ndarray, values: np.ndarray) -> list[str]:
        heights = 100 - 100 * ((values - low) / (high - low)).clip(0, 1)
        return [f"{x:.1f},{y:.1f}" for x, y in zip(100 * stages / last, heights, strict=True)]

    last = max([1, *(curve[0].max() for curve in curves.values())])
    return {
        name: {
            "line": " ".join(points(stages, mean)),
            "band": " ".join(points(stages, lower) + points(stages, upper)[::-1]),
            "low": low,
            "high": high,
        }
        for name, (stages, mean, lower, upper) in curves.items()
        if len(stages) >= FEWEST_STAGES
    }
