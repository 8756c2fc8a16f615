"""One game: the true scenes, what was announced, and what each player has seen of the walls."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from battlebayes.support.compiled import helper, kernel
from battlebayes.support.errors import InputError
from battlebayes.support.files import PathLike
from battlebayes.support.tables import write_table
from learning.tag.motion import COLUMNS, STATE, X, Y, move, steer, touch, turned, unit
from learning.tag.rules import FREE, FROZEN, IT, RADIUS, STATES, WHISTLES_A_SECOND, Rules
from learning.tag.styles import NOISE, Style

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

Seed = int | np.random.SeedSequence | np.random.Generator


class View(NamedTuple):
    """What a side knows at a whistle. It listens with the ears of its first player."""

    tick: int
    calls: np.ndarray
    """For each whistle heard so far, everyone's last announced x, y and state. The newest may be late."""
    own: np.ndarray
    """The true x, y and state of the side's players, and their last moves in steps."""
    walls: np.ndarray
    """Left, bottom, right and top: the largest extent that the side's rays have found."""


class Game:
    """A game at its first whistle. Whoever gets no heading steers by its row of `styles`."""

    def __init__(
        self,
        rules: Rules | PathLike = "tag",
        chasers: Style | None = None,
        runners: Style | None = None,
        seed: Seed = 0,
    ) -> None:
        self.rules = rules = Rules.load(rules)
        self.briefing = rules.briefing
        rng, players, whistles = np.random.default_rng(seed), rules.it + rules.free, rules.limit + 1
        self.styles = np.empty((players, len(_DEFAULT)))
        self.restyle(IT, chasers)
        self.restyle(FREE, runners)
        self.tick = 0
        self.walls = np.array([0, 0, rules.width, rules.height])
        self._scenes = np.zeros((whistles, players, COLUMNS))
        self._scenes[0, :, :STATE] = _starting_places(rules, rng)
        self._scenes[0, rules.it :, STATE] = FREE
        # All chance is drawn now, so that two teams can be compared on the very same luck.
        self.late = rng.random((whistles, players)) < rules.lag
        self.late[0] = False
        self._swerves = rng.standard_normal((whistles, players))
        self._calls = np.zeros((whistles, players, STATE + 1))
        if rules.blur:
            self._calls[:, :, :STATE] = rng.normal(0, rules.blur, (whistles, players, 2))
        self._calls[0] += self._scenes[0, :, : STATE + 1]
        radius = RADIUS * rules.reach
        self.extents = np.tile(self._scenes[0, :, :STATE], 2) + radius * np.array([-1, -1, 1, 1])
        self.run(0)

    def restyle(self, side: int, style: Style | None) -> None:
        self.styles[self.briefing.members(side)] = _DEFAULT if style is None else style.to_array()

    @property
    def scenes(self) -> np.ndarray:
        """The truth, by tick and player: x, y, state, and the last move in steps."""
        return self._scenes[: self.tick + 1]

    @property
    def calls(self) -> np.ndarray:
        """By tick and player, the last announced x, y and state."""
        return self._calls[: self.tick + 1]

    @property
    def caught(self) -> bool:
        return FREE not in self._scenes[self.tick, :, STATE]

    @property
    def finished(self) -> bool:
        return self.tick == self.rules.limit or self.caught

    @property
    def seconds(self) -> float:
        """The runners' score."""
        return self.tick / WHISTLES_A_SECOND

    @property
    def freezes(self) -> int:
        return int((np.diff(self.scenes[:, :, STATE], axis=0) == FROZEN - FREE).sum())

    @property
    def rescues(self) -> int:
        return int((np.diff(self.scenes[:, :, STATE], axis=0) == FREE - FROZEN).sum())

    def view(self, side: int) -> View:
        members = self.briefing.members(side)
        calls = self._calls[: self.tick + 1 - int(self.late[self.tick, members[0]])]
        calls.flags.writeable = False
        seen = self.extents[members]
        walls = np.concatenate([seen[:, :2].min(axis=0), seen[:, 2:].max(axis=0)])
        return View(self.tick, calls, self._scenes[self.tick, members], walls)

    def run(self, ticks: int | None = None, headings: ArrayLike | None = None) -> Game:
        """Play on for `ticks`, or to the end.

        `headings` has a direction (x, y) for each player: NaN to steer by its style, zeros to stand.
        """
        rules, shape = self.rules, (len(self.styles), 2)
        orders = np.full(shape, np.nan) if headings is None else np.array(headings, dtype=float, order="C")
        if orders.shape != shape or np.isinf(orders).any():
            raise InputError(f"headings must be {shape[0]} finite pairs of x and y")
        stop = rules.limit if ticks is None else min(self.tick + ticks, rules.limit)
        if not self.caught:
            state = self._scenes, self._calls, self.extents, self.late, self._swerves, self.walls
            physics = rules.step, rules.reach, rules.solid, rules.interval
            self.tick = _advance(*state, self.styles, orders, *physics, self.tick, stop)
        return self

    def to_frame(self, episode: int = 0) -> pd.DataFrame:
        """The true tracks: `episode, t, agent, x, y, role, state, field_width, field_height`."""
        import pandas as pd

        whistles, players = self.scenes.shape[:2]
        states = self.scenes[:, :, STATE].astype(int).ravel()
        return pd.DataFrame(
            {
                "episode": episode,
                "t": np.arange(whistles).repeat(players) / WHISTLES_A_SECOND,
                "agent": self.briefing.names * whistles,
                "x": self.scenes[:, :, X].ravel(),
                "y": self.scenes[:, :, Y].ravel(),
                "role": np.take(STATES, np.minimum(states, FREE)),
                "state": np.take(STATES, states),
                "field_width": self.rules.width,
                "field_height": self.rules.height,
            }
        )

    def save(self, path: PathLike) -> None:
        """As a tracks file."""
        write_table(self.to_frame().round(6), path)

    def plot(self, ax: Axes | None = None) -> Axes:
        from learning.tag.pictures import plot_game

        return plot_game(self, ax)

    def __repr__(self) -> str:
        return f"<Game: {self.rules.it} it, {self.rules.free} free, {self.seconds:g} s played>"


_DEFAULT = Style().to_array()


def _starting_places(rules: Rules, rng: np.random.Generator) -> np.ndarray:
    columns, rows = rules.starting_grid
    cells = rng.choice(columns * rows, rules.it + rules.free, replace=False)
    corners = np.column_stack(np.divmod(cells, rows))
    return (corners + rng.uniform(0.26, 0.74, corners.shape)) * (rules.width / columns, rules.height / rows)


@helper
def _cast_rays(scene: np.ndarray, extents: np.ndarray, walls: np.ndarray, radius: float) -> None:
    """Everyone looks along both axes, as far as the wall or the first body, and keeps the farthest point."""
    for player in range(len(scene)):
        for wall in range(4):
            if extents[player, wall] == walls[wall]:
                continue
            axis, sign = wall % 2, 1.0 if wall >= 2 else -1.0
            end = sign * walls[wall]
            for other in range(len(scene)):
                aside = scene[other, 1 - axis] - scene[player, 1 - axis]
                if abs(aside) < radius and sign * (scene[other, axis] - scene[player, axis]) > 0:
                    end = min(end, sign * scene[other, axis] - math.sqrt(radius * radius - aside * aside))
            end = max(end, sign * scene[player, axis] + radius, sign * extents[player, wall])
            extents[player, wall] = sign * min(end, sign * walls[wall])


@kernel
def _advance(
    scenes: np.ndarray,
    calls: np.ndarray,
    extents: np.ndarray,
    late: np.ndarray,
    swerves: np.ndarray,
    walls: np.ndarray,
    styles: np.ndarray,
    orders: np.ndarray,
    step: float,
    reach: float,
    solid: bool,
    interval: int,
    tick: int,
    stop: int,
) -> int:
    """Rows of `calls` that are still to come hold their blur."""
    players, free = len(styles), 1
    headings = np.empty((players, 2))
    _cast_rays(scenes[tick], extents, walls, RADIUS * reach)
    while tick < stop and free:
        scene, after = scenes[tick], scenes[tick + 1]
        for player in range(players):
            x, y = unit(orders[player, 0], orders[player, 1])
            if math.isnan(x) and scene[player, STATE] != FROZEN:
                heard = calls[tick - late[tick, player]]
                x, y = steer(scene[player], heard, player, extents[player], styles[player])
                x, y = turned(x, y, styles[player, NOISE] * swerves[tick, player])
            headings[player, 0], headings[player, 1] = x, y
            for column in range(COLUMNS):
                after[player, column] = scene[player, column]
        tick += 1
        move(after, headings, walls, step, reach, solid)
        free = touch(after, reach)
        _cast_rays(after, extents, walls, RADIUS * reach)
        for player in range(players):
            for column in range(STATE + 1):
                if tick % interval:
                    calls[tick, player, column] = calls[tick - 1, player, column]
                else:
                    calls[tick, player, column] += after[player, column]
    return tick
