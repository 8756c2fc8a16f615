"""The posterior over one player's style, updated as it moves.

Particles hold the style, and take in each few moves by resample-move. A second set holds what the style may
have changed to. One Regime weighs the two, and when the change wins, the posterior starts afresh from its
onset. Another weighs steering as a whole against simply carrying on, with any amount of wobble.
"""

from __future__ import annotations

import operator
from collections import deque
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from battlebayes.belief import Belief, Particles, Regime
from battlebayes.belief.particles import WIDENING
from battlebayes.support.errors import between
from learning.tag.game.rules import FROZEN
from learning.tag.game.styles import Style
from learning.tag.opponents.hypotheses import NEEDS_FROZEN, UNIT_WEIGHT, Hypotheses
from learning.tag.opponents.moves import Moves

if TYPE_CHECKING:
    import pandas as pd

LOOK_BACK = 20
"""The updates among which to look for the onset of a change."""
SWEEPS, MOST_ROUNDS, MIXED = 3, 4, 0.8
"""Rounds of Metropolis sweeps go on until that share of the particles has moved and their mean is steady."""
CHANGE_RATE, SURE = 0.0005, 0.9
"""The chance of a new style at each move, and the probability at which one is taken as fact."""
ALTERED = (0, 0, 0.4, 1)
"""A change alters one parameter, and each of the others with one of these chances."""
MARGIN = 0.1
"""The nats a move by which steering must beat carrying on, to count as fitting."""
CARRYING_ON = np.array([Style(inertia=1, noise=noise).to_array() for noise in np.geomspace(0.01, 10, 16)])
_EXPLANATIONS = Belief.from_weights([19 * len(CARRYING_ON)] + [1] * len(CARRYING_ON))
_UNCHANGED, _CHANGED = Belief.from_weights([1, 0]), Belief.from_weights([0, 1])


class _Batch(NamedTuple):
    tick: int
    moves: Moves
    evidence: float


class StylePosterior:
    """`size` particles. After `memory` moves in one style a Gaussian approximates the posterior, so that
    the time for each further move stays the same."""

    def __init__(self, hypotheses: Hypotheses, rng: np.random.Generator, size: int, memory: int) -> None:
        self.hypotheses, self.rng, self.size, self.memory = hypotheses, rng, size, memory
        self.moves_seen = 0
        self.changes: list[int] = []
        """For each change of style, how many moves came before it."""
        self.changed_at = 0
        """The tick at which the present style began."""
        self._explanation = Regime(_EXPLANATIONS, CHANGE_RATE, memory=0)
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._moves: Moves | None = None
        self.shown = np.zeros(len(self.hypotheses.names), dtype=bool)
        """For each parameter, whether the moves can say anything about it."""
        self.particles = Particles(self.hypotheses.draw(self.rng, self.size))
        self._rivals, self._batches = self.particles, deque[_Batch](maxlen=LOOK_BACK)
        self._change = Regime(_CHANGED, CHANGE_RATE, start=_UNCHANGED, memory=LOOK_BACK)

    @property
    def fit(self) -> float:
        """The probability that some steering style explains the recent moves."""
        return float(self._explanation.belief.probability[0])

    def sample(self, size: int, rng: np.random.Generator) -> np.ndarray:
        """Styles to forecast with. Where no steering style fits, they just carry on."""
        if self.fit < 0.5:
            return np.tile(CARRYING_ON[self._explanation.belief.log_weights[1:].argmax()], (size, 1))
        return self.hypotheses.styles(self.particles.sample(rng, size))

    def update(self, tick: int, moves: Moves) -> float:
        """Take in the few moves made from `tick` on, and watch for a change. Return their log evidence."""
        rivals = self._rivals_now(len(moves))
        self._rivals = rivals.condition(self._log_likelihood(moves, rivals.samples))
        evidence = self.absorb(moves)
        self._batches.append(_Batch(tick, moves, evidence))
        challenge = self._rivals.log_evidence - rivals.log_evidence
        self._change = self._change.update([evidence, challenge], len(moves))
        if (onset := self._change.change_point(SURE)) is not None:
            sizes = np.cumsum([len(batch.moves) for batch in reversed(self._batches)])
            self._change_at(self._batches[-1 - sizes.searchsorted(self._change.steps - onset)].tick)
        return evidence

    def _rivals_now(self, steps: int) -> Particles:
        """The style, given a change: either an earlier one, or one just now that alters the present style."""
        rng, (size, axes) = self.rng, self.particles.samples.shape
        altered = rng.random((size, axes)) < rng.choice(ALTERED, (size, 1))
        altered[np.arange(size), np.arange(size) % axes] = True
        fresh = np.where(altered, self.hypotheses.draw(rng, size), self.particles.sample(rng, size))
        earlier = self._change.belief.probability[1] / self._change.predict(steps).probability[1]
        return self._rivals.resample(rng, size).drift(Particles(fresh), max(1 - earlier, 0))

    def follow(self, team: StylePosterior) -> None:
        """The team has just changed style. Change too, unless the moves since speak clearly against it."""
        since = [batch for batch in self._batches if batch.tick >= team.changed_at]
        if since and len(self._batches) > len(since):
            moves = reduce(operator.add, [batch.moves for batch in since])
            as_team = team.particles.condition(self._log_likelihood(moves, team.particles.samples))
            gain = as_team.log_evidence - team.particles.log_evidence - sum(batch.evidence for batch in since)
            if gain > np.log((1 - SURE) / SURE):
                self._change_at(team.changed_at)

    def _change_at(self, tick: int) -> None:
        moves = reduce(operator.add, [batch.moves for batch in self._batches if batch.tick >= tick])
        self.changes.append(self.moves_seen - len(moves))
        self.changed_at = tick
        self._start_afresh()
        self._condition(moves)

    def _log_likelihood(self, moves: Moves, points: np.ndarray) -> np.ndarray:
        return moves.log_likelihood(self.hypotheses.styles(points)).sum(axis=1)

    def absorb(self, moves: Moves) -> float:
        """Take in any number of moves as made in the present style. Return their log evidence."""
        evidence = self._condition(moves)
        self.moves_seen += len(moves)
        scores = np.append(evidence - MARGIN * len(moves), moves.log_likelihood(CARRYING_ON).sum(axis=1))
        self._explanation = self._explanation.update(scores, len(moves))
        return evidence

    def _condition(self, moves: Moves) -> float:
        space, before = self.hypotheses, self.particles.log_evidence
        self._moves = moves if self._moves is None else self._moves[-self.memory - 1 :] + moves
        present = dict.fromkeys(NEEDS_FROZEN, moves.show(FROZEN)) | {"spacing": moves.show(space.side)}
        present["wall"] = np.isfinite(moves.seen.walls["left"]).any()
        self.shown = self.shown | np.array([present.get(name, True) for name in space.names])
        earlier = np.ones(len(self._moves) - len(moves))
        self.particles = self.particles.condition(
            lambda points: self._log_likelihood(moves, points),
            move=lambda own, power: self._spread(own, np.append(earlier, np.full(len(moves), power))),
            rng=self.rng,
        )
        return float(self.particles.log_evidence - before)

    def _spread(self, particles: Particles, powers: np.ndarray) -> Particles:
        """Metropolis steps for what the remembered moves show, each to its power. The rest is drawn anew."""
        space, moves, points = self.hypotheses, self._moves, self.hypotheses.draw(self.rng, self.size)
        assert moves is not None
        shown, recalled = Particles(particles.samples[:, self.shown]), len(moves) <= self.memory
        mean, precision = shown.mean(), np.linalg.pinv(WIDENING * shown.covariance(), hermitian=True)

        def log_posterior(values: np.ndarray) -> np.ndarray:
            points[:, self.shown] = values
            score = space.log_prior(points)
            inside = np.isfinite(score)
            if recalled:
                score[inside] += moves.log_likelihood(space.styles(points[inside])) @ powers
            else:
                score[inside] = -0.5 * ((values - mean) @ precision * (values - mean)).sum(axis=1)[inside]
            return score

        for _ in range(MOST_ROUNDS if recalled else 1):
            before, shown = shown, shown.move(log_posterior, self.rng, SWEEPS if recalled else 1)
            steps = shown.samples - before.samples
            settled = np.abs(steps.mean(axis=0)) <= 3 * steps.std(axis=0) / np.sqrt(self.size)
            if settled.all() and steps.any(axis=1).mean() > MIXED:
                break
        points[:, self.shown] = shown.samples
        return particles.predict(lambda *_: points, self.rng)

    def histogram(self) -> np.ndarray:
        """The posterior as one observation for the Counts of each parameter that the moves could show."""
        counts = self.hypotheses.histogram(self.particles.samples, self.particles.probability)
        return counts * self.shown[:, None] * self.fit

    def to_frame(self, level: float = 0.9) -> pd.DataFrame:
        """`parameter, median, low, high, shown`. What the moves could not show has the prior's figures."""
        import pandas as pd

        space, tail = self.hypotheses, (1 - between("level", level, 0, 1)) / 2
        levels = np.array([0.5, tail, 1 - tail])
        prior = space.quantiles(np.tile(levels[:, None], len(space.names)))
        values = space.values(np.where(self.shown, self.particles.quantile(levels), prior))
        rows = [
            (UNIT_WEIGHT[space.side], 1.0, 1.0, 1.0, True),
            *zip(space.names, *values, self.shown, strict=True),
        ]
        return pd.DataFrame(rows, columns=["parameter", "median", "low", "high", "shown"])


def coefficient_frame(posteriors: dict[str, StylePosterior], level: float) -> pd.DataFrame:
    import pandas as pd

    frames = {
        name: own.to_frame(level).assign(fit=own.fit, moves=own.moves_seen, changes=len(own.changes))
        for name, own in posteriors.items()
    }
    return pd.concat(frames, names=["agent"]).reset_index(level=0).reset_index(drop=True)
