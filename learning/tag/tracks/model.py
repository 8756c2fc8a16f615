"""Fitting any tracks, and forecasting them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from battlebayes.support.errors import InputError, between, whole_number
from battlebayes.support.files import PathLike, parsing, read_document, write_document
from battlebayes.support.progress import Progress
from learning.tag.game.rules import FREE, IT
from learning.tag.opponents.hypotheses import IN_STEPS, LEARNED, Hypotheses
from learning.tag.opponents.posterior import StylePosterior, coefficient_frame
from learning.tag.tracks.blend import HIDDEN, Blend, fit_blend
from learning.tag.tracks.cues import CIRCUMSTANCES, FIRST_GUESS, VECTORS, Cues
from learning.tag.tracks.files import Source, agent_named, load_tracks, name_key, outcomes
from learning.tag.tracks.situations import PATIENCE, Gauge, Situations, gauge

if TYPE_CHECKING:
    from matplotlib.axes import Axes

KIND, VERSION = "tag track model", 1
MOST_AGENTS, MOST_MOVES, SIZE = 20, 500, 300
"""Styles are fitted for that many agents, each on that many of its moves, with that many hypotheses."""
STRANGERS = 48
"""Draws from the prior that stand beside the fitted styles, for agents that steer like nobody seen."""
FEWEST_EXAMPLES, MOST_EXAMPLES = 10, 40_000
RARE, LONE_EXAMPLES = 0.05, 4_000
"""If a smaller share of examples lacks an opponent, a second Blend learns to do without, from that many."""


class TrackModel:
    """Steering styles for the agents in some tracks, and forecasts `horizon` seconds ahead.

    With `agent`, the forecasts are for that agent and learned from its role; without, for everyone. With
    `horizon=None` only the styles are fitted.
    """

    def __init__(self, horizon: float | None = 1.0, agent: str | None = None, *, seed: int = 0) -> None:
        self.horizon = None if horizon is None else between("the horizon", horizon, 1e-6, 1e9)
        self.agent, self.seed = agent, whole_number("the seed", seed, 0)
        self._coefficients: pd.DataFrame | None = None
        self._blend: Blend | None = None
        self._lone_blend: Blend | None = None

    def fit(self, tracks: Source, progress: Progress | None = None) -> TrackModel:
        table, rng = load_tracks(tracks), np.random.default_rng(self.seed)
        self._gauge = gauge(table)
        situations = Situations(table, self._gauge)
        self._sides, arrivals = situations.known_sides(), situations.arrivals()
        wanted = (table.agent.str.casefold() == name_key(self.agent or "")).to_numpy()
        by_agent = pd.Series(arrivals).groupby(table.agent.to_numpy()[arrivals])
        movers = {name: rows.to_numpy() for name, rows in by_agent}
        if not movers:
            raise InputError("no move in these tracks shows a heading")
        names = sorted(movers, key=lambda name: (not wanted[movers[name][0]], -len(movers[name])))[
            :MOST_AGENTS
        ]
        posteriors = {}
        for done, name in enumerate(sorted(names), start=1):
            posteriors[name] = _fit_style(situations, movers[name], rng)
            if progress:
                progress(done, len(names) + (self.horizon is not None))
        self._coefficients = coefficient_frame(posteriors, 0.9).drop(columns="changes")
        lengths = self._coefficients.parameter.isin(IN_STEPS)
        self._coefficients.loc[lengths, ["median", "low", "high"]] *= self._gauge.step
        self._candidates = {side: _candidates(side, list(posteriors.values()), rng) for side in (IT, FREE)}
        if self.horizon is not None:
            groups = situations.groups
            self._fit_blend(
                situations, groups.isin(groups[wanted] if wanted.any() else groups).to_numpy(), rng
            )
            if progress:
                progress(len(names) + 1, len(names) + 1)
        return self

    def _truth(self, tracks: pd.DataFrame) -> np.ndarray:
        assert self.horizon is not None
        return outcomes(tracks, self.horizon, PATIENCE * self._gauge.tick)

    def _fit_blend(self, situations: Situations, wanted: np.ndarray, rng: np.random.Generator) -> None:
        assert self.horizon is not None
        truth = self._truth(situations.tracks) / self._gauge.step - situations.places
        rows = np.lexsort((situations.times, situations.tracks.episode.factorize(sort=True)[0]))
        rows = rows[(wanted & np.isfinite(truth))[rows]]
        if len(rows) < FEWEST_EXAMPLES:
            raise InputError(
                f"forecasting needs {FEWEST_EXAMPLES} rows whose agent is seen again {self.horizon:g} s "
                f"later, and these tracks have {len(rows)}; is t in seconds, and the horizon short enough?"
            )

        def fitted(cues: Cues, most: int) -> Blend:
            some, apart = rows[np.sort(rng.permutation(len(rows))[:most])], len(rows) / max(cues.stride, 1)
            return fit_blend(*cues.at(some), truth[some] / cues.stride, FIRST_GUESS, apart, rng)

        self._blend, self._lone_blend = fitted(self._cues(situations), MOST_EXAMPLES), None
        if situations.unopposed(rows).mean() < RARE:
            self._lone_blend = fitted(self._cues(situations.alone()), LONE_EXAMPLES)

    def _cues(self, situations: Situations) -> Cues:
        assert self.horizon is not None
        return Cues(situations, self._candidates, self.horizon)

    def predict(self, tracks: Source) -> pd.DataFrame:
        """`episode, t, agent, x, y, spread` for each row: made at `t` from the past alone, for `t` + horizon.

        The spread is a radius that should hold the truth 90% of the time.
        """
        return self.evaluate(tracks)[["episode", "t", "agent", "x", "y", "spread"]]

    def evaluate(self, tracks: Source) -> pd.DataFrame:
        """The forecasts, and where the tracks go on long enough, their `error` and constant velocity's."""
        if self._blend is None or self.horizon is None:
            raise InputError("to forecast, fit a model that has a horizon")
        table = load_tracks(tracks)
        rows = np.arange(len(table))
        if self.agent is not None:
            rows = rows[table.agent == agent_named(table, self.agent)]
        situations = Situations(table, self._gauge, self._sides)
        situations.check_units()
        cues, unopposed = self._cues(situations), situations.unopposed(rows)
        moved, spread = self._blend.predict(*cues.at(rows))
        if self._lone_blend and unopposed.any():
            lone_cues = self._cues(situations.alone()).at(rows[unopposed])
            moved[unopposed], spread[unopposed] = self._lone_blend.predict(*lone_cues)
        here, length = situations.places[rows] * self._gauge.step, cues.stride * self._gauge.step
        foreseen, truth = here + moved * length, self._truth(table)[rows]
        frame = table.loc[rows, ["episode", "t", "agent"]].reset_index(drop=True)
        return frame.assign(
            x=foreseen.real,
            y=foreseen.imag,
            spread=spread * length,
            error=np.abs(foreseen - truth),
            constant_velocity_error=np.abs(here + cues.constant_velocity(rows) * length - truth),
        )

    def to_frame(self) -> pd.DataFrame:
        """`agent, parameter, median, low, high, shown` (90% intervals), and the agent's `fit, moves`."""
        if self._coefficients is None:
            raise InputError("the model has not been fitted yet")
        return self._coefficients.copy()

    def plot(self, ax: Axes | None = None) -> Axes:
        from learning.tag.opponents.pictures import plot_coefficients

        return plot_coefficients(self.to_frame(), ax)

    def save(self, path: PathLike) -> None:
        body: dict[str, object] = {
            "coefficients": self.to_frame().to_dict("list"),
            "settings": {"horizon": self.horizon, "agent": self.agent, "seed": self.seed},
            "gauge": self._gauge._asdict(),
            "sides": self._sides,
            "candidates": [points.tolist() for points in self._candidates.values()],
        }
        for key, blend in {"blend": self._blend, "lone_blend": self._lone_blend}.items():
            body[key] = blend and {name: own.tolist() for name, own in blend._asdict().items()}
        write_document(path, KIND, VERSION, body)

    @classmethod
    def load(cls, path: PathLike) -> TrackModel:
        document = read_document(path, KIND, VERSION)
        with parsing(path, KIND):
            model = cls(**document["settings"])
            tick, step, steady, walls = Gauge(**document["gauge"])
            tick, step = (between("a tick or a step", value, 1e-300, 1e16) for value in (tick, step))
            model._gauge = Gauge(tick, step, bool(steady), _array(walls, 4).tolist())
            model._sides = {
                group: whole_number("a side", side, IT, FREE) for group, side in document["sides"].items()
            }
            model._candidates = {
                side: _array(document["candidates"][side], -1, len(LEARNED[side])).clip(0, 1)
                for side in (IT, FREE)
            }
            model._coefficients = pd.DataFrame(document["coefficients"])
            model._blend, model._lone_blend = _blend(document["blend"]), _blend(document.get("lone_blend"))
        return model


def _blend(saved: dict[str, object] | None) -> Blend | None:
    if not saved:
        return None
    return Blend(
        centre=_array(saved["centre"], CIRCUMSTANCES),
        scale=_array(saved["scale"], CIRCUMSTANCES),
        inner=_array(saved["inner"], CIRCUMSTANCES + 1, HIDDEN),
        outer=_array(saved["outer"], HIDDEN, VECTORS),
        bias=_array(saved["bias"], VECTORS),
        spread=_array(saved["spread"], CIRCUMSTANCES + 1),
    )


def _array(values: object, *shape: int) -> np.ndarray:
    array = np.asarray_chkfinite(values, dtype=float).reshape(shape)
    if not array.size:
        raise InputError("a table of numbers is empty")
    return array


def _fit_style(situations: Situations, arrivals: np.ndarray, rng: np.random.Generator) -> StylePosterior:
    """On the side that the agent takes most, in growing batches, so that the costly early moves are few."""
    sides = situations.side[situations.previous[arrivals]]
    side = int(np.bincount(sides).argmax())
    moves = situations.moves(rng.permutation(arrivals[sides == side])[:MOST_MOVES])
    posterior = StylePosterior(Hypotheses(side, 1.0), rng, SIZE, MOST_MOVES)
    while (seen := posterior.moves_seen) < len(moves):
        posterior.absorb(moves[seen : seen + seen // 3 + 3])
    return posterior


def _candidates(side: int, posteriors: list[StylePosterior], rng: np.random.Generator) -> np.ndarray:
    fitted = [own.particles.mean() for own in posteriors if own.hypotheses.side == side]
    return np.vstack([*fitted, Hypotheses(side, 1.0).draw(rng, STRANGERS)])
