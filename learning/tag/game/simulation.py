"""One game: the true scenes, what was announced, and what each player has seen of the walls."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from battlebayes.support.compiled import helper, inlined, kernel
from battlebayes.support.errors import InputError
from battlebayes.support.files import PathLike
from battlebayes.support.tables import write_table
from learning.tag.game.motion import move, steer, touch, turned, unit
from learning.tag.game.records import CALL, PLAYER, STATE, VECTOR, WALLS, Record, X, Y, named, width
from learning.tag.game.rules import FREE, FROZEN, IT, RADIUS, STATES, WHISTLES_A_SECOND, Briefing, Rules, View
from learning.tag.game.styles import STYLE, Style

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

Seed = int | np.random.SeedSequence | np.random.Generator


class _Course(NamedTuple):
    """By tick and player. Chance is drawn at the start, so that teams can share their luck."""

    scenes: np.ndarray
    calls: np.ndarray
    """Those that are still to come hold their blur."""
    late: np.ndarray
    swerves: np.ndarray


class _Players(NamedTuple):
    styles: np.ndarray
    orders: np.ndarray
    extents: np.ndarray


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
        self._scenes = np.zeros((whistles, players, width(PLAYER)))
        self._scenes[0, :, :STATE] = _starting_places(rules, rng)
        self._scenes[0, rules.it :, STATE] = FREE
        self.late = rng.random((whistles, players)) < rules.lag
        self.late[0] = False
        self._swerves = rng.standard_normal((whistles, players))
        self._calls = np.zeros((whistles, players, width(CALL)))
        if rules.blur:
            self._calls[:, :, :STATE] = rng.normal(0, rules.blur, (whistles, players, 2))
        self._calls[0] += self._scenes[0, :, : STATE + 1]
        radius = RADIUS * rules.reach
        self.extents = np.tile(self._scenes[0, :, :STATE], 2) + radius * np.array([-1, -1, 1, 1])
        self.run(0)

    @classmethod
    def recorded(cls, rules: Rules, truth: np.ndarray, calls: np.ndarray | None = None) -> Game:
        """A game to look at, from everyone's x, y and state at each tick. Blurred `calls` must be given."""
        game, ticks = cls(rules), np.arange(len(truth))
        game.tick = len(truth) - 1
        steps = np.where(truth[0, :, STATE, None] == IT, *map(game.briefing.step_of, (IT, FREE)))
        game.scenes[:] = np.dstack(
            [truth, np.diff(truth[..., :STATE], axis=0, prepend=truth[:1, :, :STATE]) / steps]
        )
        game.calls[:] = truth[ticks - ticks % rules.interval] if calls is None else calls
        return game

    def restyle(self, side: int, style: Style | None) -> None:
        """Give a whole side another style, from now on."""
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
        """What that side knows now."""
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
            course = _Course(named(self._scenes, PLAYER), named(self._calls, CALL), self.late, self._swerves)
            team = _Players(named(self.styles, STYLE), named(orders, VECTOR), named(self.extents, WALLS))
            self.tick = _advance(course, team, named(self.walls, WALLS)[()], self.briefing, self.tick, stop)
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
        """The field as it is now, with trails."""
        from learning.tag.game.pictures import plot_scenes

        return plot_scenes(self.scenes, self.walls, self.briefing.names, ax)

    def __repr__(self) -> str:
        return f"<Game: {self.rules.it} it, {self.rules.free} free, {self.seconds:g} s played>"


_DEFAULT = Style().to_array()


def _starting_places(rules: Rules, rng: np.random.Generator) -> np.ndarray:
    columns, rows = rules.starting_grid
    cells = rng.choice(columns * rows, rules.it + rules.free, replace=False)
    corners = np.column_stack(np.divmod(cells, rows))
    return (corners + rng.uniform(0.26, 0.74, corners.shape)) * (rules.width / columns, rules.height / rows)


@inlined
def _look(
    scene: np.ndarray, me: Record, dx: float, dy: float, wall: float, seen: float, radius: float
) -> float:
    """The farthest coordinate seen, after a ray along (dx, dy) that stops at the wall or the first body."""
    if seen == wall:
        return seen
    sign, here = dx + dy, dx * me.x + dy * me.y
    end = sign * wall
    for row in range(len(scene)):
        other = scene[row]
        along, aside = dx * other.x + dy * other.y, dy * (other.x - me.x) + dx * (other.y - me.y)
        if abs(aside) < radius and along > here:
            end = min(end, along - math.sqrt(radius * radius - aside * aside))
    return sign * min(max(end, here + radius, sign * seen), sign * wall)


@helper
def _cast_rays(scene: np.ndarray, extents: np.ndarray, walls: Record, radius: float) -> None:
    for player in range(len(scene)):
        me, seen = scene[player], extents[player]
        seen.left = _look(scene, me, -1.0, 0.0, walls.left, seen.left, radius)
        seen.bottom = _look(scene, me, 0.0, -1.0, walls.bottom, seen.bottom, radius)
        seen.right = _look(scene, me, 1.0, 0.0, walls.right, seen.right, radius)
        seen.top = _look(scene, me, 0.0, 1.0, walls.top, seen.top, radius)


@kernel
def _advance(course: _Course, players: _Players, walls: Record, rules: Briefing, tick: int, stop: int) -> int:
    free, headings = 1, players.orders.copy()
    _cast_rays(course.scenes[tick], players.extents, walls, RADIUS * rules.reach)
    while tick < stop and free:
        scene, after = course.scenes[tick], course.scenes[tick + 1]
        for player in range(len(scene)):
            x, y = unit(players.orders[player].x, players.orders[player].y)
            if math.isnan(x) and scene[player].state != FROZEN:
                heard, style = course.calls[tick - course.late[tick, player]], players.styles[player]
                x, y = steer(scene[player], heard, player, players.extents[player], style)
                x, y = turned(x, y, style.noise * course.swerves[tick, player])
            headings[player].x, headings[player].y = x, y
            after[player] = scene[player]
        tick += 1
        move(after, headings, walls, rules)
        free = touch(after, rules.reach, rules.thaw_in_reach)
        _cast_rays(after, players.extents, walls, RADIUS * rules.reach)
        for player in range(len(scene)):
            call, me = course.calls[tick, player], after[player]
            if tick % rules.interval:
                course.calls[tick, player] = course.calls[tick - 1, player]
            else:
                call.x, call.y, call.state = call.x + me.x, call.y + me.y, me.state
    return tick
