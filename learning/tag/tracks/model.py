"""Fitting any tracks, and forecasting them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from battlebayes.support.errors import InputError, between, whole_number
from battlebayes.support.files import PathLike, parsing, read_document, write_document
from battlebayes.support.progress import Progress
from battlebayes.support.tables import Table
from learning.tag.game.rules import FREE
from learning.tag.tracks.cues import BASELINE, CueMaker
from learning.tag.tracks.files import agent_named, load_tracks, name_key
from learning.tag.tracks.forecaster import FOLDS, MEMBERS, Forecaster, Mixed, fit_forecaster, member_names
from learning.tag.tracks.forecasts import KEYS, TrackForecasts
from learning.tag.tracks.mixture import Clock
from learning.tag.tracks.situations import ALONE, OPEN, PATIENCE, WALLED, Situations, gauge
from learning.tag.tracks.storage import KIND, VERSION, Learned, from_document, to_document
from learning.tag.tracks.styles import fit_styles, recognised
from learning.tag.tracks.times import outcomes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FEWEST_EXAMPLES, MOST_EXAMPLES = 10, 40_000
STAND_BY = 3_000
"""The examples for a sight that training rarely had, such as an animal without its bait."""
FEWEST_HORIZONS = 2 * FOLDS
"""With less, the folds would share their outcomes and reward learning by heart, so nothing is learned."""


class TrackModel:
    """Steering styles for the agents in some tracks, and forecasts `horizon` seconds ahead.

    With `agent`, the forecasts are for that agent and learned from its role; without, for everyone. With
    `horizon=None` only the styles are fitted. Tracks are whatever `load_tracks` takes.

    Moving or turning a scene moves and turns its forecasts, except where it has the walls of training. Those
    apply if the training moves showed them, the episode has kept inside them, and its recent moves favour
    them by 100 to 1.
    """

    def __init__(self, horizon: float | None = 1.0, agent: str | None = None, *, seed: int = 0) -> None:
        self.horizon = None if horizon is None else between("the horizon", horizon, 1e-6, 1e9)
        self.agent, self.seed = agent, whole_number("the seed", seed, 0)
        self._fitted: Learned | None = None

    @property
    def _learned(self) -> Learned:
        if self._fitted is None:
            raise InputError("the model has not been fitted yet")
        return self._fitted

    def fit(self, tracks: Table, progress: Progress | None = None, *, fps: float | None = None) -> TrackModel:
        """Learn the styles and, with a horizon, the learned forecaster, the first weights and the spread."""
        table, rng = load_tracks(tracks, fps), np.random.default_rng(self.seed)
        situations, forecasting = Situations(table, gauge(table)), self.horizon is not None
        wanted = (table.agent.str.casefold() == name_key(self.agent or "")).to_numpy()
        report = progress or (lambda done, total: None)
        styles = fit_styles(situations, wanted, rng, lambda done, total: report(done, total + forecasting))
        sides, walls = situations.known_sides(), situations.gauge.walls if styles.walled else None
        situations.gauge = situations.gauge._replace(walls=walls, crowd=bool(situations.unopposed().all()))
        self._fitted = Learned(styles.coefficients, situations.gauge, sides, styles.candidates, {})
        if forecasting:
            everyone = not wanted.any() or not sides
            alike = situations.groups.isin(situations.groups[wanted]).to_numpy() | everyone
            self._fitted.forecasters.update(self._fit_forecasters(situations, alike, rng))
            steps = styles.coefficients.agent.nunique() + 1
            report(steps, steps)
        return self

    def _fit_forecasters(
        self, situations: Situations, wanted: np.ndarray, rng: np.random.Generator
    ) -> dict[str, Forecaster]:
        assert self.horizon is not None
        truth, clock = self._outcomes(situations)
        episodes = situations.tracks.episode.factorize(sort=True)[0]
        rows = np.lexsort((situations.times, episodes))
        rows = rows[(wanted & np.isfinite(clock.judged))[rows]]
        if len(rows) < FEWEST_EXAMPLES:
            raise InputError(
                f"forecasting needs {FEWEST_EXAMPLES} rows whose agent is seen again {self.horizon:g} s "
                f"later, and these tracks have {len(rows)}; is t in seconds, and the horizon short enough?"
            )

        seen, forecasters = self._placed(situations), {}
        for sight in seen.gauge.sights:
            view, usual = seen.with_sight(sight), (seen.sights()[rows] == sight).sum()
            own = rows[view.sights()[rows] == sight]
            own = own if len(own) >= FEWEST_EXAMPLES else rows
            some = own[np.sort(rng.permutation(len(own))[: np.clip(usual, STAND_BY, MOST_EXAMPLES)])]
            enough = len(own) >= FEWEST_HORIZONS * max(clock.overlap, 1)
            scenes = len(np.unique(episodes[some]))
            forecasters[sight] = fit_forecaster(self._cues(view).at(some), truth[some], scenes, enough, rng)
        return forecasters

    def _placed(self, situations: Situations) -> Situations:
        """With the walls that apply."""
        if not situations.gauge.walls:
            return situations.with_sight(OPEN)
        if self._learned.blend:
            return situations.with_sight(WALLED)
        return recognised(situations, self._learned.candidates)

    def _mix(self, seen: Situations, rows: np.ndarray, truth: np.ndarray, clock: Clock) -> Mixed:
        """The rows of each sight have a mixture of their own."""
        learned, shape, sights = self._learned, (len(rows), MEMBERS), seen.sights()[rows]
        mixed = Mixed(np.empty(shape, dtype=complex), np.empty(shape), np.empty(len(rows)))
        for sight in np.unique(sights):
            which, blend = sights == sight, learned.lone_blend if sight == ALONE else None
            view, own = seen if learned.blend and not blend else seen.with_sight(sight), rows[which]
            cues = self._cues(view).at(own)
            part = learned.forecasters[sight].mix(view, own, cues, truth[own], clock.select(own))
            if blend := blend or learned.blend:
                blend.take_over(part, cues, seen.has_walls()[own])
            mixed.members[which], mixed.weights[which], mixed.spread[which] = part
        return mixed

    def _cues(self, situations: Situations) -> CueMaker:
        assert self.horizon is not None
        return CueMaker(situations, self._learned.candidates, self.horizon)

    def _outcomes(self, situations: Situations) -> tuple[np.ndarray, Clock]:
        """Each row's move within the horizon, in strides. One that starts frozen teaches nothing."""
        assert self.horizon is not None
        tracks, (tick, step, *_) = situations.tracks, situations.gauge
        ends, known = outcomes(tracks, self.horizon, PATIENCE * tick)
        start = tracks.groupby("episode").t.transform("min").to_numpy()
        judged = np.where(np.isfinite(ends) & (situations.states <= FREE), known, np.inf)
        clock = Clock(
            np.floor((situations.times - start) / tick + 1e-4),
            np.ceil((judged - start) / tick - 1e-4),
            self.horizon / tick,
        )
        return (ends / step - situations.places) / clock.overlap, clock

    def forecast(self, tracks: Table, *, fps: float | None = None) -> TrackForecasts:
        """Forecast each row from that row and earlier ones of its episode, and keep the weights."""
        learned = self._learned
        if not learned.forecasters or self.horizon is None:
            raise InputError("to forecast, fit a model that has a horizon")
        table = load_tracks(tracks, fps)
        rows = np.arange(len(table))
        if self.agent is not None:
            rows = rows[table.agent == agent_named(table, self.agent)]
        situations = Situations(table, learned.gauge, learned.sides)
        situations.check_units()
        truth, clock = self._outcomes(situations)
        mixed, truth = self._mix(self._placed(situations), rows, truth, clock), truth[rows]
        keys, stride = table.loc[rows, KEYS].reset_index(drop=True), clock.overlap * learned.gauge.step
        ahead = situations.places[rows] * learned.gauge.step + mixed.forecast * stride
        errors = np.abs(mixed.members - truth[:, None]) * stride
        found = keys.assign(
            x=ahead.real,
            y=ahead.imag,
            spread=mixed.spread * stride,
            error=np.abs(mixed.forecast - truth) * stride,
            constant_velocity_error=errors[:, BASELINE],
        )
        names = member_names(learned.gauge.tick, self.horizon)
        by_member = (keys.join(pd.DataFrame(own, columns=names)) for own in (mixed.weights, errors))
        return TrackForecasts(table, self.horizon, found, *by_member)

    def predict(self, tracks: Table, *, fps: float | None = None) -> pd.DataFrame:
        """`episode, t, agent, x, y, spread` for each row: made at `t` from the past alone, for `t` + horizon.

        The spread is a radius that should hold the truth 90% of the time.
        """
        return self.forecast(tracks, fps=fps).to_frame()

    def evaluate(self, tracks: Table, *, fps: float | None = None) -> pd.DataFrame:
        """The forecasts, and where the tracks go on long enough, their `error` and constant velocity's."""
        return self.forecast(tracks, fps=fps).table

    def to_frame(self) -> pd.DataFrame:
        """`agent, parameter, median, low, high, shown` (90% intervals), and the agent's `fit, moves`."""
        return self._learned.coefficients.copy()

    def plot(self, ax: Axes | None = None) -> Axes:
        """The styles, with their intervals."""
        from learning.tag.opponents.pictures import plot_coefficients

        return plot_coefficients(self.to_frame(), ax)

    def save(self, path: PathLike) -> None:
        """As JSON."""
        settings = {"horizon": self.horizon, "agent": self.agent, "seed": self.seed}
        write_document(path, KIND, VERSION, {"settings": settings, **to_document(self._learned)})

    @classmethod
    def load(cls, path: PathLike) -> TrackModel:
        """A saved model, of any format.

        One of format 1 forecasts as it did within the walls of its training tracks, and elsewhere by constant
        velocity and precedents.
        """
        document = read_document(path, KIND, VERSION)
        with parsing(path, KIND):
            model = cls(**document["settings"])
            model._fitted = from_document(document)
        return model
