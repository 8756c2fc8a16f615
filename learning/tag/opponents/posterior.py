"""The posterior over one player's style, updated as it moves.

Three Beliefs work together. The first is over a sample of hypotheses: when its weight gathers on too few,
they are drawn again and spread by Metropolis steps against the moves so far (resample-move). The second
weighs "the style is as it was" against challengers with some parameters changed; when those win, the
first starts afresh from the move at which they began to. The third weighs steering as a whole against
simply carrying on, with any amount of wobble.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from battlebayes.belief import Belief
from battlebayes.support.errors import between
from learning.tag.game.rules import FROZEN
from learning.tag.game.styles import Style
from learning.tag.opponents.hypotheses import NEEDS_FROZEN, UNIT_WEIGHT, Hypotheses
from learning.tag.opponents.moves import Moves

if TYPE_CHECKING:
    import pandas as pd

LOOK_BACK = 100
"""The moves in which to look for the start of a change."""
LEAST_EFFECTIVE, SWEEPS, WIDENING = 0.5, 3, 1.2
CHANGE_RATE, SURE = 0.0005, 0.99
MARGIN = 0.1
"""The nats a move by which steering must beat carrying on, to count as fitting."""
CARRYING_ON = np.array([Style(inertia=1, noise=noise).to_array() for noise in np.geomspace(0.01, 10, 16)])
_EXPLANATIONS = Belief.from_weights([19 * len(CARRYING_ON)] + [1] * len(CARRYING_ON))
_SHARES = np.geomspace(1, 1e-6, 60)


class StylePosterior:
    """`size` hypotheses. After `memory` moves in one style, a bell curve stands in for the moves, so that
    the time for each further move stays the same."""

    def __init__(self, hypotheses: Hypotheses, rng: np.random.Generator, size: int, memory: int) -> None:
        self.hypotheses, self.rng, self.size, self.memory = hypotheses, rng, size, memory
        self.moves_seen = 0
        self.changes: list[int] = []
        """For each change of style, how many moves came before it."""
        self._explanation = _EXPLANATIONS
        self._rivals = hypotheses.draw(rng, size)
        altered_share = rng.choice([0, 0.4, 1], size, p=[0.5, 0.25, 0.25])
        self._altered = rng.random(self._rivals.shape) < altered_share[:, None]
        self._altered[np.arange(size), np.arange(size) % len(hypotheses.names)] = True
        self._any_rival = Belief.from_weights([0] + [1] * size)
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._moves: Moves | None = None
        self._change = Belief.from_weights([1] + [0] * self.size)
        self.shown = np.zeros(len(self.hypotheses.names), dtype=bool)
        """For each parameter, whether the moves can say anything about it."""
        self._adopt(self.hypotheses.draw(self.rng, self.size))

    def _adopt(self, points: np.ndarray) -> None:
        self.points, self.styles = points, self.hypotheses.styles(points)
        self.belief = Belief.uniform(range(self.size))
        self._challengers = self.hypotheses.styles(np.where(self._altered, self._rivals, points))

    @property
    def fit(self) -> float:
        """The probability that some steering style explains the recent moves."""
        return float(self._explanation.probability[0])

    @property
    def likeliest(self) -> np.ndarray:
        return np.asarray(self.styles[self.belief.log_weights.argmax()])

    def sample(self, size: int, rng: np.random.Generator) -> np.ndarray:
        """Styles to forecast with. Where no steering style fits, they just carry on."""
        if self.fit < 0.5:
            return np.tile(CARRYING_ON[self._explanation.log_weights[1:].argmax()], (size, 1))
        return self.styles[self.belief.sample(rng, size)]

    def update(self, moves: Moves) -> float:
        """Take in the next few moves, and watch for a change of style. Return their log evidence."""
        challenge = moves.log_likelihood(self._challengers).sum(axis=1)
        challengers, before = self._challengers, self.likeliest
        evidence = self.absorb(moves)
        rate = min(CHANGE_RATE * len(moves), 1)
        self._change = self._change.drift(self._any_rival, rate).condition(np.append(evidence, challenge))
        if self._change.probability[0] < 1 - SURE:
            assert self._moves is not None
            recent = self._moves[-LOOK_BACK:]
            after = challengers[self._change.log_weights[1:].argmax()]
            old, new = recent.log_likelihood(np.array([before, after]))
            self._change_within(recent, new - old)
        return evidence

    def follow(self, before: np.ndarray, after: np.ndarray) -> None:
        """The team has changed style. Change too, if each of the two clearly has its share of the recent
        moves, and together they explain them better than the present style."""
        if self._moves is None:
            return
        recent = self._moves[-LOOK_BACK:]
        old, new, present = recent.log_likelihood(np.array([before, after, self.likeliest]))
        split = old.sum() + (new - old)[::-1].cumsum().max()
        if split > max(max(old.sum(), new.sum()) - np.log(1 - SURE), present.sum()):
            self._change_within(recent, new - old)

    def _change_within(self, recent: Moves, gains: np.ndarray) -> None:
        """Start afresh from the move after which the new style `gains` most."""
        since = int(gains[::-1].cumsum().argmax()) + 1
        self.changes.append(self.moves_seen - since)
        self._start_afresh()
        self._temper(recent[-since:])

    def absorb(self, moves: Moves) -> float:
        """Take in any number of moves as made in the present style. Return their log evidence."""
        evidence = self._temper(moves)
        self.moves_seen += len(moves)
        scores = np.append(evidence - MARGIN * len(moves), moves.log_likelihood(CARRYING_ON).sum(axis=1))
        rate = min(CHANGE_RATE * len(moves), 1)
        self._explanation = self._explanation.drift(_EXPLANATIONS, rate).condition(scores)
        return evidence

    def _temper(self, moves: Moves) -> float:
        """Condition on as large a power of the likelihood as the sample can bear, renew it, and go on."""
        remembered = moves if self._moves is None else self._moves[-max(self.memory, LOOK_BACK) :] + moves
        present = dict.fromkeys(NEEDS_FROZEN, moves.show(FROZEN))
        present["spacing"] = moves.show(self.hypotheses.side)
        self.shown = self.shown | np.array([present.get(name, True) for name in self.hypotheses.names])
        powers, left, evidence = np.ones(len(remembered)), 1.0, 0.0
        while left:
            fresh, start = moves.log_likelihood(self.styles).sum(axis=1), self.belief
            share = left
            if not self._bearable(start.condition(share * fresh)):
                bearable = self._bearable(start.condition(left * _SHARES[:, None] * fresh))
                share *= _SHARES[bearable.argmax() if bearable.any() else -1]
            self.belief, left = start.condition(share * fresh), left - share
            evidence += float(self.belief.log_evidence - start.log_evidence)
            if left:
                powers[-len(moves) :] = 1 - left
                self._renew(remembered, powers)
        self._moves = remembered
        return evidence

    def _bearable(self, belief: Belief) -> np.ndarray:
        return (belief.probability**2).sum(axis=-1) * self.size * LEAST_EFFECTIVE <= 1

    def _renew(self, moves: Moves, powers: np.ndarray) -> None:
        """Proposals lie between a hypothesis and a fresh draw from the bell curve fitted to them all."""
        space, rng, shown, weights = self.hypotheses, self.rng, self.shown, self.belief.probability
        recalled = len(moves) <= self.memory
        mean = weights @ self.points[:, shown]
        covariance = np.cov(self.points[:, shown].T, aweights=weights, ddof=0)
        root = np.linalg.cholesky(WIDENING * covariance + 1e-9 * np.eye(len(mean)))
        points = self.points[self.belief.sample(rng, self.size)]
        standard = np.linalg.solve(root, (points[:, shown] - mean).T).T

        def log_ratio(points: np.ndarray, standard: np.ndarray) -> np.ndarray:
            """Of the posterior to that bell curve."""
            score = space.log_prior(points) + 0.5 * (standard**2).sum(axis=1)
            inside = np.isfinite(score)
            if not recalled:
                return np.where(inside, 0, score)
            score[inside] += moves.log_likelihood(space.styles(points[inside])) @ powers
            return score

        current = log_ratio(points, standard)
        for _ in range(SWEEPS if recalled else 1):
            angle = rng.uniform(0.15, np.pi / 2 if recalled else 0.9, (self.size, 1))
            moved = standard * np.cos(angle) + rng.standard_normal(standard.shape) * np.sin(angle)
            proposed = points.copy()
            proposed[:, shown] = mean + moved @ root.T
            score = log_ratio(proposed, moved)
            taken = score - current > -rng.exponential(size=self.size)
            points[taken], standard[taken], current[taken] = proposed[taken], moved[taken], score[taken]
        self._adopt(np.where(shown, points, space.draw(rng, self.size)))

    def histogram(self) -> np.ndarray:
        """The posterior as one observation for the Counts of each parameter that the moves could show."""
        counts = self.hypotheses.histogram(self.points, self.belief.probability)
        return counts * self.shown[:, None] * self.fit

    def to_frame(self, level: float = 0.9) -> pd.DataFrame:
        """`parameter, median, low, high, shown`. What the moves could not show has the prior's figures."""
        import pandas as pd

        space, tail = self.hypotheses, (1 - between("level", level, 0, 1)) / 2
        levels = np.array([0.5, tail, 1 - tail])
        found = np.quantile(
            self.points, levels, axis=0, weights=self.belief.probability, method="inverted_cdf"
        )
        prior = space.quantiles(np.tile(levels[:, None], len(space.names)))
        values = space.values(np.where(self.shown, found, prior))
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
