"""The opponent model: a posterior over each player's style and position, and a memory of earlier games."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from battlebayes.belief import Counts, Particles
from battlebayes.support.errors import InputError, between, whole_number
from battlebayes.support.files import PathLike, parsing, read_document, write_document
from battlebayes.support.progress import Progress
from learning.tag.game.records import CALL, DX, PLAYER, STATE, WALLS, named, plain
from learning.tag.game.rules import FREE, IT, STATES, WHISTLES_A_SECOND, Briefing, View, side_named
from learning.tag.game.simulation import Game, Seed
from learning.tag.game.styles import STYLE
from learning.tag.opponents.forecast import Forecast
from learning.tag.opponents.hearing import Hearing
from learning.tag.opponents.hypotheses import BINS, PARAMETERS_OF, Hypotheses, first_prior
from learning.tag.opponents.posterior import CARRYING_ON, StylePosterior, coefficient_frame
from learning.tag.opponents.rollouts import Scenarios, foresee
from learning.tag.opponents.side import SideStyles

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

KIND, VERSION = "tag opponent model", 1
FORGETTING, STRENGTH = 0.3, 0.5
"""The share of earlier games forgotten with each new one, and the first prior's worth in opponents."""
PLACES = 128
"""Samples of each position."""
JITTER, LOST = 0.2, 0.01
"""Where positions are uncertain: steps of slack a tick, and the chance of having lost track of a player."""
USUAL_MISS = -2.0
"""The log-likelihood granted to a lost player: that of a sample two deviations from its announcement."""


class OpponentModel:
    """Learns how the players of `side` steer: "it", "free", or None for both.

    Call `start`, then `observe` at each whistle, then `finish`; or `watch` a game. Each new game starts from
    what earlier ones showed. Following both sides forecasts best, since the players that it does not follow
    are taken to carry straight on.

    With `learn=False` the styles stay at the prior and only positions are followed. `pooled=True` takes
    team-mates to steer alike, which is several times faster. Each style has `size` particles, and after
    `memory` moves a Gaussian approximates its posterior.

    Where the rules have an `interval` or a `blur`, each position is 128 particles that move by the learned
    style, and `forecast(0)` shows them. Styles are then learned from where runs of several steps end.
    """

    def __init__(
        self,
        side: str | None = None,
        *,
        size: int = 300,
        memory: int = 300,
        learn: bool = True,
        pooled: bool = False,
        seed: Seed = 0,
    ) -> None:
        self.sides = (IT, FREE) if side is None else (side_named(side),)
        self.size, self.learn = whole_number("size", size, 20, 100_000), learn
        self.memory, self.pooled = whole_number("memory", memory, 0), pooled
        self.rng = np.random.default_rng(seed)
        self._earlier = {side: Counts(first_prior(side), STRENGTH) for side in self.sides}
        self._styles: dict[int, SideStyles] = {}
        self._calls = np.empty((0, 0, STATE + 1))
        self._learned_to = 0

    def counts(self, side: str) -> Counts:
        """Of the 64 bins of each parameter, over the players met on that side, those of this game included.

        Each player adds its posterior, and each game forgets 30% of the earlier ones. Their prediction is the
        next game's prior.
        """
        if (which := side_named(side)) not in self.sides:
            raise InputError(f"this model does not follow the side {side!r}")
        self._learn()
        earlier, met = self._earlier[which], self._styles[which].histogram() if self._styles else 0
        return earlier.forget(FORGETTING).add(met) if np.any(met) else earlier

    def remember(self, side: str, observed: np.ndarray) -> None:
        """Add to what earlier games showed: the `observed` of another model's `counts`."""
        self._earlier[side_named(side)] = self._earlier[side_named(side)].add(observed)

    def start(self, briefing: Briefing, seed: Seed | None = None) -> None:
        """Begin a game."""
        self._earlier = {side: self.counts(STATES[side]) for side in self.sides}
        self.briefing, self.rng = briefing, self.rng if seed is None else np.random.default_rng(seed)
        spaces = {side: Hypotheses(side, briefing.step, self._earlier[side].predict()) for side in self.sides}
        self._styles = {
            side: SideStyles(
                partial(StylePosterior, spaces[side], self.rng, self.size, self.memory),
                briefing.members(side),
                self.pooled,
            )
            for side in self.sides
        }
        self._hearing, self._calls, self._learned_to = Hearing(briefing), self._calls[:0], 0

    def observe(self, view: View) -> None:
        """Hear the announcements that are new in `view`."""
        if not self._styles:
            raise InputError("call start(game.briefing) before observing a game")
        heard, self._walls = len(self._calls), view.walls
        for tick in range(max(heard, len(view.calls) - 1 if self._hearing.exact else 0), len(view.calls)):
            self._calls = view.calls[: tick + 1]
            self._locate(tick)
            if tick - self._learned_to >= max(self._batch, self._hearing.span):
                self._learn()

    def finish(self) -> None:
        """Learn from the last few moves now, so that later games do not depend on who asks what between."""
        self._learn()

    def watch(self, game: Game, progress: Progress | None = None) -> OpponentModel:
        """Start on `game` and hear all of it so far, as a spectator who knows where the walls are."""
        self.start(game.briefing)
        for tick in range(game.tick + 1):
            self.observe(View(tick, game.calls[: tick + 1], game.scenes[tick, :0], game.walls))
            if progress:
                progress(tick + 1, game.tick + 1)
        return self

    @property
    def _batch(self) -> int:
        """Whistles between updates of the styles, unless someone asks sooner. Later moves teach less."""
        return min(3 + self._learned_to // 20, 10)

    def _learn(self) -> None:
        if not (self.learn and self._styles):
            return
        hearing, span = self._hearing, self._hearing.span
        while self._learned_to + span < len(self._calls):
            stop = min(len(self._calls) - span, self._learned_to + self._batch)
            starts = np.arange(self._learned_to, stop, span)
            for side in self._styles.values():
                moves = {own: hearing.moves(self._calls, self._walls, own, starts) for own in side.players}
                side.update(self._learned_to, moves)
            self._learned_to = int(starts[-1]) + span

    def _locate(self, tick: int) -> None:
        """Bring everyone's position up to `tick`: a stack of particle filters, one for each player."""
        rules, call, rng = self.briefing, self._calls[tick, :, None], self.rng
        before = self._calls[max(tick - 1, 0), :, None] if self._hearing.exact else call
        moved = (call - before)[..., :STATE] / self._hearing.steps[:, None, None]
        announced = np.concatenate([call, moved], axis=2).repeat(1 if self._hearing.exact else PLACES, axis=1)
        if rules.blur:
            announced[..., :STATE] += rng.normal(0, rules.blur, announced[..., :STATE].shape)
        heard = Particles(announced, np.zeros(announced.shape[:2]))
        if self._hearing.exact or tick == 0:
            self._places = heard
            return
        places = self._places.predict(partial(self._step, tick - 1), rng)
        if tick % rules.interval == 0:
            announced[..., DX:], places.samples[..., STATE] = places.samples[..., DX:], call[..., STATE]
            if rules.blur:
                misses = (places.samples[..., :STATE] - call[..., :STATE]) / rules.blur
                scores = np.hstack([-0.5 * (misses**2).sum(axis=2), np.full(misses.shape[:2], USUAL_MISS)])
                heard = places.drift(heard, LOST).condition(scores).resample(rng, PLACES)
            places = heard
        self._places = places

    def _step(self, tick: int, places: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        places = self._foresee(self._scenarios(places.swapaxes(0, 1), 1, tick, rng), touching=False)[:, 0]
        slack = JITTER * self._hearing.steps[:, None] * (places[..., STATE, None] <= FREE)
        places[..., :STATE] += slack * rng.standard_normal(places[..., :STATE].shape)
        return places.swapaxes(0, 1)

    def _scenarios(self, scenes: np.ndarray, ticks: int, tick: int, rng: np.random.Generator) -> Scenarios:
        """Players that the model does not follow carry straight on."""
        count, players = scenes.shape[:2]
        styles = np.tile(CARRYING_ON[0], (count, players, 1))
        for side in self._styles.values():
            for player in side.players:
                styles[:, player] = side.best(player).sample(count, rng)
        calls = np.tile(self._calls[[max(tick - 1, 0), tick]], (count, 1, 1, 1))
        swerves, late = rng.standard_normal((count, ticks, players)), rng.random((count, ticks, players))
        walls = named(np.tile(self._walls, (count, 1)), WALLS)
        return Scenarios(
            named(scenes, PLAYER),
            named(calls, CALL),
            named(styles, STYLE),
            swerves,
            late < self.briefing.lag,
            walls,
            tick,
        )

    def _foresee(self, scenarios: Scenarios, touching: bool) -> np.ndarray:
        return plain(foresee(scenarios, self.briefing, np.ones(scenarios.scenes.shape), touching))

    def scenarios(
        self, count: int, ticks: int, rng: np.random.Generator, view: View | None = None
    ) -> Scenarios:
        """Draws of positions, styles and luck from the last whistle heard, or from the present of `view`."""
        if not len(self._calls):
            raise InputError("the model has heard nothing yet; watch or observe a game first")
        heard = len(self._calls) - 1
        late = 0 if view is None else view.tick - heard
        scenes = self._places.sample(rng, count)
        scenarios = self._scenarios(scenes, ticks, heard, rng)
        if late:
            first = scenarios._replace(
                swerves=scenarios.swerves[:, -1:].copy(), late=scenarios.late[:, -1:].copy()
            )
            scenarios = scenarios._replace(
                scenes=named(self._foresee(first, touching=False)[:, 0], PLAYER), tick=heard + 1
            )
        if view is not None:
            plain(scenarios.scenes)[:, self.briefing.members(min(int(view.own[0, STATE]), FREE))] = view.own
        if late:
            scenarios.calls[:, 0] = scenarios.calls[:, 1]
            if scenarios.tick % self.briefing.interval == 0:
                plain(scenarios.calls)[:, 1] = plain(scenarios.scenes)[..., : STATE + 1]
        return scenarios

    def forecast(self, seconds: float = 1.0, samples: int = 200, seed: Seed = 0) -> Forecast:
        """Where the players will be, from the last whistle heard. Its first rows are where they are now."""
        ticks = round(between("seconds", seconds, 0, 60) * WHISTLES_A_SECOND)
        self._learn()
        scenarios = self.scenarios(
            whole_number("samples", samples, 2, 10_000), ticks, np.random.default_rng(seed)
        )
        paths = np.concatenate(
            [plain(scenarios.scenes)[:, None], self._foresee(scenarios, touching=True)], axis=1
        )
        followed = [player for side in self._styles.values() for player in side.players]
        names = [self.briefing.names[player] for player in followed]
        return Forecast(paths[:, :, followed], names, scenarios.tick, self._walls)

    @property
    def posteriors(self) -> dict[str, StylePosterior]:
        """By player's name, for the present game."""
        self._learn()
        names = self.briefing.names
        return {names[player]: own for side in self._styles.values() for player, own in side.players.items()}

    @property
    def alike(self) -> dict[str, float]:
        """For each side, the probability that its players share one style. Above a half, forecasts use it."""
        self._learn()
        return {STATES[side]: styles.alike for side, styles in self._styles.items()}

    def to_frame(self, level: float = 0.9) -> pd.DataFrame:
        """`agent, parameter, median, low, high, shown, fit, moves, changes`, from each agent's own moves.

        A parameter that the moves could not show, such as `rescue` with nobody frozen, has `shown` false and
        the prior's figures. `fit` is the probability that steering predicts the recent moves clearly better
        than carrying straight on; below one half, forecasts carry on instead. `changes` counts the changes of
        style that became 90% certain. Weights lie between 0.005 and 50, and inertia goes up to 0.9.
        """
        if not self._styles:
            raise InputError("the model has heard nothing yet; watch or observe a game first")
        return coefficient_frame(self.posteriors, level)

    def plot(self, ax: Axes | None = None) -> Axes:
        """The styles, with their intervals."""
        from learning.tag.opponents.pictures import plot_coefficients

        return plot_coefficients(self.to_frame(), ax)

    def save(self, path: PathLike) -> None:
        """What carries over to the next game."""
        counts = {STATES[side]: self.counts(STATES[side]).observed.round(6).tolist() for side in self.sides}
        write_document(path, KIND, VERSION, {"counts": counts})

    @classmethod
    def load(cls, path: PathLike, **settings: Any) -> OpponentModel:
        """A model whose next game starts from what the saved one had learned."""
        document = read_document(path, KIND, VERSION)
        with parsing(path, KIND):
            counts = {
                side_named(side): np.array(own, dtype=float) for side, own in document["counts"].items()
            }
            model = cls(None if len(counts) == 2 else STATES[min(counts)], **settings)
            for side, observed in counts.items():
                if observed.shape != (len(PARAMETERS_OF[side]), BINS) or observed.max() > 1e9:
                    raise InputError(f"the counts for {STATES[side]} have the wrong shape or size")
                model.remember(STATES[side], observed)
        return model
