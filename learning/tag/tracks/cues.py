"""The cues from which a track is forecast: recent velocities, steering, and the neighbours.

A stride is the distance that a typical agent covers within the horizon.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from learning.tag.game.records import CALL, PLAYER, STATE, WALLS, X, Y, named, plain
from learning.tag.game.rules import FREE, FROZEN, Briefing
from learning.tag.game.styles import STYLE
from learning.tag.opponents.rollouts import Scenarios, foresee
from learning.tag.tracks.situations import FASTEST, Situations, dot, unit
from learning.tag.tracks.styles import CHUNK, Candidates, recent_styles

LAGS = np.array([0, 1, 2, 3, 5, 8])
"""The ends of the stretches whose velocities are cues: in ticks or, if longer, tenths of the horizon."""
WINDOWS = np.array([1, 2, 3, 5, 7, 12])
"""Of constant velocity: in ticks or, if those are longer, twelfths of the horizon."""
BASELINE = 2
"""The window whose error is reported as constant velocity's."""
VECTORS, CIRCUMSTANCES = 17, 23
DAWDLING = 0.3
"""Below this share of the typical speed, a heading is mostly noise."""
MOST_TICKS = 30
"""Of a rollout. A longer horizon takes longer steps."""


class Cues(NamedTuple):
    """By row. Vectors are complex, in strides, and turn with the scene; circumstances do not."""

    forecasts: np.ndarray
    """Constant velocity over each window, then steering."""
    vectors: np.ndarray
    circumstances: np.ndarray
    axis: np.ndarray
    """Toward the nearest opponent or, without one, ahead: then the slower the agent, the shorter."""

    def select(self, rows: np.ndarray | slice) -> Cues:
        return Cues(*(own[rows] for own in self))


def windows(tick: float, horizon: float) -> np.ndarray:
    """In seconds."""
    return WINDOWS * max(tick, horizon / WINDOWS[-1])


class CueMaker:
    """What all rows share, worked out once."""

    def __init__(self, situations: Situations, candidates: Candidates, horizon: float) -> None:
        self.situations, self.horizon = situations, horizon
        self.stride = horizon / situations.gauge.tick
        """The steps that a typical agent takes within the horizon: the unit of all cues."""
        self._lags = LAGS * max(situations.gauge.tick, horizon / 10)
        history = situations.earlier(self._lags) / self.stride
        durations = np.diff(np.minimum(self._lags, situations.ages[:, None])) / horizon
        velocities = -np.diff(history) / np.maximum(durations, 1e-3)
        for lag in range(1, len(LAGS) - 1):  # Before a track began, take it to have moved as it first did.
            velocities[:, lag] = np.where(
                durations[:, lag] < 1e-3, velocities[:, lag - 1], velocities[:, lag]
            )
        self._velocities = velocities / np.maximum(np.abs(velocities) / FASTEST, 1)
        spans = windows(situations.gauge.tick, horizon)
        moved = (situations.places[:, None] - situations.earlier(spans)) / self.stride
        constant = moved / np.maximum(np.minimum(spans, situations.ages[:, None]) / horizon, 1e-3)
        self._constant = constant / np.maximum(np.abs(constant) / FASTEST, 1)
        self._styles = recent_styles(situations, candidates)[0]

    def _steered(self, rows: np.ndarray) -> np.ndarray:
        """The move within the horizon, if the whole cast kept to its recent styles and speeds."""
        situations, ticks = self.situations, min(max(round(self.stride), 1), MOST_TICKS)
        cast, scenes = situations.cast[rows], situations.scenes(rows)
        calls = np.stack([situations.scenes(rows, late=True), scenes], axis=1)[..., : STATE + 1].copy()
        swerves = np.zeros((len(rows), ticks, cast.shape[1]))
        late = (swerves + np.arange(ticks)[:, None]) % 2 == 1
        scenarios = Scenarios(
            named(scenes, PLAYER),
            named(calls, CALL),
            named(self._styles[cast], STYLE),
            swerves,
            late,
            named(situations.walls(rows), WALLS),
            0,
        )
        speeds = np.abs(self._velocities[cast, :3]).mean(axis=-1)
        paces = np.ones(cast.shape) if situations.gauge.steady else speeds
        rules = Briefing(0, 0, self.stride / ticks, 0.0, ticks, False, 0.0, 1, 0.0)
        moved = plain(foresee(scenarios, rules, paces, False))[:, -1, 0] - scenes[:, 0]
        return (moved[:, X] + 1j * moved[:, Y]) / self.stride

    def _nearest(
        self, rows: np.ndarray, state: np.ndarray | int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The way to the nearest other in `state`, and its newer and older velocity; or zeros."""
        situations, others = self.situations, self.situations.cast[rows, 1:]
        fitting = (others >= 0) & (situations.states[others] == np.reshape(state, (-1, 1)))
        other, found = others[np.arange(len(rows)), fitting.argmax(axis=1)], fitting.any(axis=1)
        way = (situations.places[other] - situations.places[rows]) / self.stride
        velocities = self._velocities[other]
        return way * found, velocities[:, :2].mean(axis=1) * found, velocities[:, 2:4].mean(axis=1) * found

    def at(self, rows: np.ndarray) -> Cues:
        parts = map(self._at, np.split(rows, range(CHUNK, len(rows), CHUNK)))
        return Cues(*map(np.concatenate, zip(*parts, strict=True)))

    def _at(self, rows: np.ndarray) -> Cues:
        situations = self.situations
        side, active = situations.side[rows], situations.states[rows] <= FREE
        own, steered = self._velocities[rows].T, self._steered(rows)
        velocity = own[:3].mean(axis=0)
        foe, foe_now, foe_before = self._nearest(rows, 1 - side)
        mate, mate_now, _ = self._nearest(rows, side)
        frozen = self._nearest(rows, FROZEN)[0]
        walls = situations.walls(rows)
        walled = np.isfinite(walls[:, 0])
        low, high = np.where(walled[:, None], walls, [0, 0, 1, 1]).view(complex).T
        inward = ((low + high) / 2 - situations.places[rows]) / np.abs(high - low) * 3 * walled
        heading, to_foe, to_mate = unit(velocity, 0.1), unit(foe), unit(mate)
        vectors = [
            steered,
            *own,
            to_foe,
            4 * unit(foe, 4),
            foe_now,
            foe_before,
            to_mate,
            unit(mate, 1),
            mate_now,
        ]
        vectors += [unit(frozen), unit(frozen, 1), inward, heading]
        lengths = [velocity, own[0], own[3], own[4], foe_now, inward, steered, unit(mate, 1), unit(frozen, 1)]
        pairs = [
            (heading, to_foe),
            (foe_now, to_foe),
            (heading, inward),
            (to_foe, inward),
            (heading, foe_now),
        ]
        pairs += [(own[0], to_foe), (heading, steered), (heading, to_mate), (heading, own[4])]
        age = np.minimum(situations.ages[rows] / self._lags[-1], 1)
        circumstances = [*np.abs(lengths), *(dot(*pair) for pair in pairs), np.log(np.abs(foe) + 0.25)]
        circumstances += [age, age == 0, side, active]
        forecasts = np.column_stack([self._constant[rows], steered]) * active[:, None]
        axis = np.where(foe != 0, to_foe, unit(forecasts[:, BASELINE], DAWDLING)) * active
        return Cues(
            forecasts, np.column_stack(vectors) * active[:, None], np.column_stack(circumstances), axis
        )
