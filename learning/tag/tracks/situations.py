"""What could be known at each row of a tracks table, from that row and earlier ones alone.

Positions are complex numbers here, and lengths are in typical steps, so that any units serve.
"""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from typing import NamedTuple

import numpy as np
import pandas as pd

from battlebayes.support.errors import InputError
from learning.tag.game.records import STATE
from learning.tag.game.rules import ABSENT, FREE, FROZEN, IT, SIDES, STATES, Rules
from learning.tag.opponents.moves import Conditions, Moves, Seen
from learning.tag.tracks.files import FIELD
from learning.tag.tracks.times import places_at, track_rows

NEIGHBOURS = 11
PATIENCE = 10
"""Ticks for which an agent that is no longer seen still counts as present."""
CHASING, DOUBT = 0.02, 0.025
"""In a crowd, the mean approach that parts chasers from runners, and how near it neither can be told."""
FASTEST = 10
"""In typical steps a tick. A faster move is a tracker's slip."""
MARGIN = 4 / 3
"""Steps from the outermost position to a wall that is not given."""
LEEWAY = 0.1
"""A scene that leaves the walls of the training tracks by this share of their size is somewhere else."""
CROWD = 20
"""More agents than this in one episode, without roles, have no sides."""
ALONE, OPEN, WALLED = SIGHTS = "alone", "in the open", "within walls"
NO_WALLS = np.array([-np.inf, -np.inf, np.inf, np.inf])


class Gauge(NamedTuple):
    """The measures of the training tracks."""

    tick: float
    """The usual time between an agent's rows."""
    step: float
    steady: bool
    """Whether everyone moves at one speed, so that a shorter move was cut short by something."""
    walls: list[float] | None
    crowd: bool = False
    """Whether everyone without a role is of one side."""

    @property
    def sights(self) -> list[str]:
        """Those for which a model of such tracks has a forecaster."""
        return [OPEN, *[ALONE] * (not self.crowd), *[WALLED] * bool(self.walls)]


def is_crowd(tracks: pd.DataFrame) -> bool:
    labelled = (tracks.role != "") | tracks.state.isin(STATES)
    return not labelled.any() and bool(tracks.groupby("episode").agent.nunique().max() > CROWD)


def gauge(tracks: pd.DataFrame) -> Gauge:
    changes = tracks.sort_values("t").groupby(["episode", "agent"])[["t", "x", "y"]].diff().dropna()
    lengths = np.hypot(changes.x, changes.y)
    speeds = (lengths / changes.t)[lengths > 0]
    if speeds.empty:
        raise InputError("nobody moves in these tracks: an agent needs rows at several times of one episode")
    tick, speed = changes.t.median(), speeds.median()
    step = tick * speed
    extent = np.array([tracks.x.min(), tracks.y.min(), tracks.x.max(), tracks.y.max()])
    if not (tick >= 1e-9 and np.abs(extent).max() < 1e12 * step):
        raise InputError("the times or the moves are too small to compute with; check the units")
    steady = bool(((speeds / speed - 1).abs() < 1e-3).mean() > 0.5)
    field = np.array([0, 0, *tracks[list(FIELD)].max()])
    holds = (extent[:2] >= field[:2]).all() and (extent[2:] <= field[2:]).all()
    walls = field if holds else extent + MARGIN * step * np.array([-1, -1, 1, 1])
    return Gauge(float(tick), float(step), steady, walls.tolist(), is_crowd(tracks))


def unit(vectors: np.ndarray, softness: float = 1e-9) -> np.ndarray:
    return vectors / (np.abs(vectors) + softness)


def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first * second.conj()).real


class Situations:
    """`sides` gives the side of each role or agent. The rest take theirs from their conduct so far.

    Without `sides` these are training tracks, and all of a group's conduct decides its side.
    """

    def __init__(self, tracks: pd.DataFrame, gauge: Gauge, sides: Mapping[str, int] | None = None) -> None:
        self.tracks, self.gauge, self.times = tracks, gauge, tracks.t.to_numpy()
        self.places, self.before = self.earlier(np.array([0, gauge.tick])).T
        self.ages, self.previous = np.empty(len(tracks)), np.empty(len(tracks), dtype=int)
        self.own_rows, self.owner = track_rows(tracks), np.empty(len(tracks), dtype=int)
        for track, rows in enumerate(self.own_rows):
            self.owner[rows] = track
            self.ages[rows] = self.times[rows] - self.times[rows[0]]
            self.previous[rows] = np.append(rows[0], rows[:-1])
        self.cast = self._cast()
        """For each row: itself, then the latest rows of the nearest others, or -1."""
        self._agents = tracks.agent.str.casefold()
        self.groups = tracks.role.where(tracks.role != "", self._agents)
        self.side, self._doubtful = self._sides(sides)
        # Where everyone moves at one speed, a runner that stands still needs no label to be frozen.
        still = gauge.steady & (self.side == FREE) & (self.ages > 0) & (self.places == self.before)
        frozen = np.where(tracks.state.isin(STATES), tracks.state == "frozen", still)
        self.states = np.where(frozen, FROZEN, self.side)
        self._fields = tracks[list(FIELD)].to_numpy() / gauge.step
        self.placed = np.zeros(len(tracks), dtype=bool)
        """The rows that are taken to lie within the walls of the training tracks."""

    def check_units(self) -> None:
        speeds = np.abs(self.places - self.before)
        moving = speeds[speeds > 0]
        if len(moving) >= 10 and (times := np.median(moving)) > FASTEST:
            raise InputError(
                f"these agents move {times:.0f} times as fast as those that the model learned from; "
                "give both tracks in the same units"
            )

    def earlier(self, seconds: np.ndarray) -> np.ndarray:
        return places_at(self.tracks, -seconds) / self.gauge.step

    def _cast(self) -> np.ndarray:
        episodes = self.tracks.groupby("episode", sort=False)
        room = min(max(episodes.agent.nunique().max() - 1, 1), NEIGHBOURS)
        others, gaps = np.full((len(self.times), room), -1), np.full((len(self.times), room), np.inf)
        numbers = episodes.ngroup().to_numpy()
        order = np.lexsort((self.times, numbers))
        by_episode = np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)
        times = [self.times[rows] for rows in by_episode]
        patience = PATIENCE * self.gauge.tick
        for track, own in enumerate(self.own_rows):
            episode, own_times = numbers[own[0]], self.times[own]
            start, stop = times[episode].searchsorted([own_times[0], own_times[-1] + 2 * patience])
            rows = by_episode[episode][start:stop]
            latest = own[own_times.searchsorted(self.times[rows], side="right") - 1]
            gap, worst = np.abs(self.places[latest] - self.places[rows]), gaps[rows].argmax(axis=1)
            present = (self.owner[rows] != track) & (self.times[rows] - self.times[latest] < 0.999 * patience)
            taken = present & (gap < gaps[rows, worst])
            others[rows[taken], worst[taken]], gaps[rows[taken], worst[taken]] = latest[taken], gap[taken]
        nearest_first = np.take_along_axis(others, gaps.argsort(axis=1, kind="stable"), axis=1)
        return np.column_stack([np.arange(len(others)), nearest_first])

    def _sides(self, known: Mapping[str, int] | None) -> tuple[np.ndarray, np.ndarray]:
        """For each row its side, and whether that is in doubt.

        A group chases if it heads for its neighbours clearly more than they head for it.
        """
        tracks = self.tracks
        sides = tracks.role.map(SIDES).fillna(tracks.state.map(SIDES | {"frozen": FREE}))
        if self.gauge.crowd:
            return sides.fillna(FREE).to_numpy(int), np.zeros(len(sides), dtype=bool)
        approach = self._approach()
        if known is None:
            means = pd.Series(approach).groupby(self.groups).mean()
            clearly = means[means > 0].median() / 3
            known = {group: IT if mean > clearly else FREE for group, mean in means.items()}
        for rows in self.own_rows:
            approach[rows] = approach[rows].cumsum() / np.arange(1, len(rows) + 1)
        sides = sides.fillna(self.groups.map(known)).fillna(self._agents.map(known))
        crowded = (self.cast[:, 2:] >= 0).any(axis=1)  # Of a mere pair, the one behind chases.
        guessed = np.where(approach > CHASING * crowded, IT, FREE)
        doubtful = crowded & (np.abs(approach - CHASING) < DOUBT)
        return np.where(sides.isna(), guessed, sides).astype(int), sides.isna().to_numpy() & doubtful

    def _approach(self) -> np.ndarray:
        """Neighbours that stand still count for little, since runners too head for the frozen."""
        others, headings = self.cast[:, 1:4], unit(self.places - self.before)
        ways = (self.places[others] - self.places[:, None]) * (others >= 0)
        weights = (np.abs(headings[others]) + 0.05) / (np.abs(ways) + 3)
        return (weights * dot(headings[:, None] + headings[others], unit(ways))).sum(axis=1)

    def known_sides(self) -> dict[str, int]:
        """Of each role and agent that keeps to one side."""
        names = np.append(self.groups, self._agents)
        sides = pd.Series(np.tile(self.side, 2)).groupby(names).mean()
        return {
            name: int(side) for name, side in sides.items() if side in (IT, FREE) and not self.gauge.crowd
        }

    def unopposed(self) -> np.ndarray:
        """By row, whether no opponent that can move is in sight, or it is in doubt who is one."""
        cast = self.cast
        opposed = ((cast >= 0) & (self.states[cast] == 1 - self.side[:, None])).any(axis=1)
        return np.asarray(~opposed | ((cast >= 0) & self._doubtful[cast]).any(axis=1))

    def sights(self) -> np.ndarray:
        """By row, how much its forecast has to go on: one of SIGHTS."""
        lonely = self.unopposed() & (ALONE in self.gauge.sights)
        return np.select([lonely, self.has_walls()], [ALONE, WALLED], OPEN)

    def has_walls(self) -> np.ndarray:
        return np.isfinite(self.walls(np.arange(len(self.times)))[:, 0])

    def with_sight(self, sight: str) -> Situations:
        """As if nobody saw anybody else, as if no walls were known, or as if all were."""
        seen = copy(self)
        if sight == ALONE:
            seen.cast = np.column_stack([self.cast[:, 0], np.full(len(self.cast), -1)])
        elif sight == OPEN:
            seen.placed, seen._fields = np.zeros_like(self.placed), np.full_like(self._fields, np.nan)
        else:  # Once the place is recognised, the earlier moves were made within its walls too.
            seen.placed = self.inside()
        return seen

    def inside(self) -> np.ndarray:
        """By row, whether its whole episode has so far kept within the walls of the training tracks."""
        if self.gauge.walls is None:
            return np.zeros(len(self.times), dtype=bool)
        low, high = np.reshape(self.gauge.walls, (2, 2))
        astray = np.abs(self.tracks[["x", "y"]] - (low + high) / 2) > (0.5 + LEEWAY) * (high - low)
        left = self.tracks.t.where(astray.any(axis=1), np.inf).groupby(self.tracks.episode).transform("min")
        return np.asarray(self.times < left)

    def walled(self, placed: np.ndarray) -> Situations:
        """As if these rows were in the place of the training tracks."""
        walled = copy(self)
        walled.placed = placed
        return walled

    def scenes(self, rows: np.ndarray, late: bool = False) -> np.ndarray:
        """For each row its cast as a scene, as last seen or a tick before that."""
        cast = self.cast[rows]
        places, moved = (self.before if late else self.places)[cast], self.places[cast] - self.before[cast]
        moved /= np.maximum(np.abs(moved), 1)
        states = np.where(cast < 0, ABSENT, self.states[self.previous[cast] if late else cast])
        return np.stack([places.real, places.imag, states, moved.real, moved.imag], axis=-1)

    def walls(self, rows: np.ndarray) -> np.ndarray:
        """The field where it is given. Else, if `placed`, that of training, widened to hold the cast."""
        cast = np.where(self.cast[rows] < 0, rows[:, None], self.cast[rows])
        places = np.stack([self.places[cast].real, self.places[cast].imag], axis=-1)
        low, high = np.reshape(self.gauge.walls or NO_WALLS, (2, 2)) / self.gauge.step
        known = np.hstack(
            [np.minimum(low, places.min(axis=1) - MARGIN), np.maximum(high, places.max(axis=1) + MARGIN)]
        )
        given = np.pad(self._fields[rows], ((0, 0), (2, 0)))
        holds = ((places >= 0) & (places <= given[:, None, 2:])).all(axis=(1, 2))
        return np.where(np.reshape(holds, (-1, 1)), given, np.where(self.placed[rows, None], known, NO_WALLS))

    def arrivals(self) -> np.ndarray:
        """The rows that end a single move, long enough to show its heading."""
        ticks = (self.times - self.times[self.previous]) / self.gauge.tick
        shortest = (0.999 if self.gauge.steady else 0.3) * ticks
        long_enough = np.abs(self.places - self.places[self.previous]) > shortest
        return np.flatnonzero(
            (ticks > 0) & (ticks < 1.6) & long_enough & (self.states[self.previous] <= FREE)
        )

    def moves(self, arrivals: np.ndarray) -> Moves:
        starts = self.previous[arrivals]
        scenes = np.stack([self.scenes(starts, late=True), self.scenes(starts)], axis=1)
        mover, heard = scenes[:, 1, 0].copy(), scenes[..., : STATE + 1].copy()
        heard[:, :, 0, STATE] = ABSENT
        end = np.column_stack([self.places[arrivals].real, self.places[arrivals].imag])
        return Moves(Seen.of(mover, end, heard, self.walls(starts)), Conditions(Rules.lag, step=1.0))
