"""The cues from which a track is forecast: where steering would lead, and the facts of recent motion."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from battlebayes.belief import Belief
from learning.tag.game.records import CALL, PLAYER, STATE, WALLS, X, Y, named, plain
from learning.tag.game.rules import FREE, FROZEN, Briefing
from learning.tag.game.styles import PARAMETERS, STYLE
from learning.tag.opponents.hypotheses import Hypotheses
from learning.tag.opponents.rollouts import Scenarios, foresee
from learning.tag.tracks.situations import FASTEST, Situations, dot, unit

LAGS = np.array([0, 1, 2, 3, 5, 8])
"""In ticks or, if those are longer, tenths of the horizon."""
RECENT_MOVES, MOST_TICKS, CHUNK = 60, 30, 10_000
VECTORS, CIRCUMSTANCES = 17, 23
FIRST_GUESS = np.pad([0, 1 / 3, 1 / 3, 1 / 3], (0, VECTORS - 4))
"""Constant velocity."""


class Cues:
    """`candidates` holds, for each side, the hypotheses among which each track's recent moves choose."""

    def __init__(self, situations: Situations, candidates: Mapping[int, np.ndarray], horizon: float) -> None:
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
        self._styles = self._recent_styles(candidates)

    def _recent_styles(self, candidates: Mapping[int, np.ndarray]) -> np.ndarray:
        """For each row, the mean of the Belief over the candidates, given its track's last few moves."""
        situations = self.situations
        order, count = np.concatenate(situations.own_rows), len(situations.times)
        earlier = np.concatenate([np.arange(len(rows)) for rows in situations.own_rows])
        arrived, styles = np.isin(order, situations.arrivals()), np.empty((count, len(PARAMETERS)))
        for side, points in candidates.items():
            space, own = Hypotheses(side, 1.0), situations.side[order] == side
            for start in range(0, count, CHUNK):
                span = np.arange(max(start - RECENT_MOVES, 0), min(start + CHUNK, count))
                scores, moving = np.zeros((len(span) + 1, len(points))), (arrived & own)[span]
                scores[1:][moving] = (
                    situations.moves(order[span[moving]]).log_likelihood(space.styles(points)).T
                )
                totals, asked = scores.cumsum(axis=0), np.flatnonzero(own[span] & (span >= start))
                if len(asked):
                    since = asked - np.minimum(earlier[span[asked]], RECENT_MOVES)
                    belief = Belief.uniform(range(len(points))).condition(
                        totals[asked + 1] - totals[since + 1]
                    )
                    styles[order[span[asked]]] = space.styles(belief.probability @ points)
        return styles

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
        way, velocities = (
            (situations.places[other] - situations.places[rows]) / self.stride,
            self._velocities[other],
        )
        return way * found, velocities[:, :2].mean(axis=1) * found, velocities[:, 2:4].mean(axis=1) * found

    def constant_velocity(self, rows: np.ndarray) -> np.ndarray:
        return self._velocities[rows, :3].mean(axis=1)

    def at(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The vectors and the circumstances of a Blend."""
        parts = [self._at(chunk) for chunk in np.split(rows, range(CHUNK, len(rows), CHUNK))]
        return np.vstack([part[0] for part in parts]), np.vstack([part[1] for part in parts])

    def _at(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        situations = self.situations
        side, active = situations.side[rows], situations.states[rows] <= FREE
        own, steered, velocity = self._velocities[rows].T, self._steered(rows), self.constant_velocity(rows)
        foe, foe_now, foe_before = self._nearest(rows, 1 - side)
        mate, mate_now, _ = self._nearest(rows, side)
        frozen = self._nearest(rows, FROZEN)[0]
        low, high = situations.walls(rows).view(complex).T
        inward = ((low + high) / 2 - situations.places[rows]) / np.abs(high - low) * 3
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
        return np.column_stack(vectors) * active[:, None], np.column_stack(circumstances)
