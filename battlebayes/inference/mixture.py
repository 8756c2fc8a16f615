"""A prior over layouts: before each game the hider picks one of several habits."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from battlebayes.belief import Belief
from battlebayes.game import Rules
from battlebayes.inference.evidence import Evidence
from battlebayes.inference.exact.branching import COUNTED_AT_ONCE
from battlebayes.inference.habit import Favourites, Habit
from battlebayes.inference.posterior import Effort, Posterior
from battlebayes.support.errors import Contradiction, InputError

BRIDGE_DRAWS = 500
LEAST_EFFORT = 0.1
"""The share of the effort that even the least likely habit gets: the moves may yet favour it."""


class MixedPosterior(NamedTuple):
    habits: Belief
    parts: list[Posterior]
    placements: np.ndarray
    cells: np.ndarray
    cell_error: np.ndarray | None


@dataclass(frozen=True, eq=False)
class Mixture:
    habits: tuple[Habit | Favourites, ...]
    shares: Belief

    @classmethod
    def of(cls, habits: Sequence[Habit | Favourites], shares: ArrayLike = (1.0,)) -> Mixture:
        return cls(tuple(habits), Belief.from_weights(shares, [habit.name for habit in habits]))

    @staticmethod
    @lru_cache(maxsize=32)
    def uniform(rules: Rules) -> Mixture:
        return Mixture.of([Habit(rules)])

    @property
    def is_uniform(self) -> bool:
        return all(habit.is_uniform for habit in self.habits)

    def posterior(self, evidence: Evidence, effort: Effort, seed: int) -> MixedPosterior:
        """Each habit's posterior, weighed by how well that habit foresaw the moves."""
        board, efforts = evidence.board, self._efforts(effort)
        parts = [
            habit.posterior(evidence, efforts[index], (seed, len(evidence.moves), index))
            for index, habit in enumerate(self.habits)
        ]
        if all(part.log_total == -np.inf for part in parts):
            raise Contradiction("no fleet agrees with these moves")
        if len(parts) == 1:
            only = parts[0]
            return MixedPosterior(
                self.shares, parts, only.placements, board.per_cell(only.placements), only.cell_error
            )
        habits = self.shares.condition(self._log_likelihoods(evidence, parts, effort, seed))
        shares = habits.probability
        placements = np.tensordot(shares, [part.placements for part in parts], axes=1)
        cells = board.per_cell(placements)
        variances = []
        for share, habit, part in zip(shares, self.habits, parts, strict=True):
            if part.cell_error is not None:
                variances.append((share * part.cell_error) ** 2)
            # An error in a habit's share moves each cell toward or away from that habit's answer.
            if share_error := np.hypot(part.total_error, habit.log_total[1]):
                variances.append((share * share_error * (board.per_cell(part.placements) - cells)) ** 2)
        return MixedPosterior(
            habits, parts, placements, cells, np.sqrt(sum(variances)) if variances else None
        )

    def log_probability(self, layouts: np.ndarray) -> np.ndarray:
        by_habit = np.array([habit.log_probability(layouts) for habit in self.habits])
        return logsumexp(by_habit + self.shares.log_probability[:, None], axis=0)

    def _efforts(self, effort: Effort) -> list[Effort]:
        """An unlikely habit adds little to the answer, so its error may be larger.

        Five ships are always worth counting. With more, the habits share that budget too, so that a
        mixture takes little longer than one habit.
        """
        if len(self.habits) == 1:
            return [effort]
        few = len(self.habits[0].rules.ships) <= COUNTED_AT_ONCE
        # Rounded, because the budget is part of the key under which a position is remembered.
        return [
            replace(
                effort, moves=int(effort.moves * part), exact=effort.exact * (1 if few else round(part, 1))
            )
            for part in np.maximum(self.shares.probability, LEAST_EFFORT)
        ]

    def _log_likelihoods(
        self, evidence: Evidence, parts: list[Posterior], effort: Effort, seed: int
    ) -> np.ndarray:
        direct = np.array(
            [part.log_total - habit.log_total[0] for part, habit in zip(parts, self.habits, strict=True)]
        )
        if not np.isnan(direct).any():
            return direct
        # Some total was too hard to estimate. Ratios suffice, and draws from one posterior give them.
        base = self.habits[int(np.isnan(direct).argmax())]
        layouts = base.draw(evidence, BRIDGE_DRAWS, effort, np.random.default_rng(seed))
        ratios = [habit.log_probability(layouts) - base.log_probability(layouts) for habit in self.habits]
        return np.nan_to_num(logsumexp(ratios, axis=1), nan=0.0, neginf=-np.inf)


@runtime_checkable
class Prior(Protocol):
    def mixture(self, rules: Rules) -> Mixture: ...


def as_mixture(rules: Rules, prior: Prior | Mixture | ArrayLike | None) -> Mixture:
    if prior is None:
        return Mixture.uniform(rules)
    if isinstance(prior, Mixture):
        return prior
    if isinstance(prior, Prior):
        return prior.mixture(rules)
    if isinstance(prior, str | os.PathLike):
        raise InputError(f"load the prior first: FleetPrior.load({os.fspath(prior)!r})")
    return Mixture.of([Habit.from_weights(rules, prior)])
