"""Ways of hiding a fleet, each a probability distribution over the legal layouts."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from battlebayes.belief import Belief
from battlebayes.belief.belief import log_of
from battlebayes.game import Rules
from battlebayes.game.board import Board, board_of
from battlebayes.inference import solving
from battlebayes.inference.evidence import Evidence
from battlebayes.inference.posterior import Effort, Posterior, Problem
from battlebayes.inference.sampling.sampler import Sampler
from battlebayes.support.errors import Contradiction, InputError

NO_HABIT = "no habit"
TOTAL_BUDGET, TOTAL_PROPOSALS = 1e8, 20_000
"""A habit's total is counted within this work, which covers every preset, and else estimated."""


@dataclass(frozen=True, eq=False)
class Habit:
    """A layout is as likely as the product of a weight for each ship's placement and each pair's relation."""

    rules: Rules
    name: str = NO_HABIT
    log_weights: np.ndarray | None = None
    """For each ship and placement. None means all equal."""
    log_pairs: np.ndarray | None = None
    """For each of `geometry.RELATIONS`. None means all equal, which keeps the posterior exact."""
    touching: str | None = None
    """A stricter touching rule than the game's, which the hider keeps to."""

    @classmethod
    def from_weights(cls, rules: Rules, weights: ArrayLike, name: str = "given weights") -> Habit:
        """From an array of shape `(ships, 2 * cells)`, or from one row for all ships."""
        shape, table = board_of(rules).fits.shape, np.asarray(weights, dtype=float)
        if table.shape not in (shape, shape[1:]) or not (np.isfinite(table) & (table >= 0)).all():
            raise InputError(f"placement weights must be finite, not negative, and of shape {shape}")
        return cls(rules, name, log_of(np.broadcast_to(table, shape)))

    @property
    def is_uniform(self) -> bool:
        return self.log_weights is None and self.log_pairs is None and self.touching is None

    @cached_property
    def _board(self) -> Board:
        return board_of(replace(self.rules, touching=self.touching) if self.touching else self.rules)

    def problem(self, evidence: Evidence) -> tuple[Problem, float]:
        """The problem for the solvers, and the log of the factor that was divided out of its weights."""
        placements = evidence.placements
        try:
            given = placements if self.log_weights is None else placements.condition(self.log_weights)
            weights, log_scale = given.relative_weights()
        except Contradiction:
            weights, log_scale = np.zeros(placements.shape), np.zeros(1)
        pairs = None if self.log_pairs is None else np.exp(self.log_pairs)
        return Problem(self._board, weights, evidence.hits, pairs), float(log_scale.sum())

    def posterior(self, evidence: Evidence, effort: Effort, seed: solving.Seed) -> Posterior:
        parts = [self._posterior(case, effort, seed) for case in evidence.cases()]
        return parts[0] if len(parts) == 1 else solving.add_up(parts)

    def _posterior(self, case: Evidence, effort: Effort, seed: solving.Seed) -> Posterior:
        problem, log_scale = self.problem(case)
        answer = solving.posterior(problem, effort, seed, remember=case.afloat >= 4)
        return answer._replace(log_total=answer.log_total + log_scale) if log_scale else answer

    @cached_property
    def log_total(self) -> tuple[float, float]:
        """The log weight of all legal layouts, and its standard error."""
        problem, log_scale = self.problem(Evidence.empty(self.rules))
        if problem.pairs is None and (counted := solving.log_total(problem, TOTAL_BUDGET)) is not None:
            return counted + log_scale, 0.0
        sampler = Sampler(problem, np.random.default_rng(0))  # Fixed, so that a habit has one total.
        log_total, error = sampler.log_total(TOTAL_PROPOSALS)
        return log_total + log_scale, error

    def log_probability(self, layouts: np.ndarray) -> np.ndarray:
        problem, log_scale = self.problem(Evidence.empty(self.rules))
        return solving.log_weights(problem, layouts) + log_scale - self.log_total[0]

    def allows(self, evidence: Evidence, rng: np.random.Generator) -> bool:
        return any(solving.is_possible(self.problem(case)[0], rng) for case in evidence.cases())

    def draw(self, evidence: Evidence, size: int, effort: Effort, rng: np.random.Generator) -> np.ndarray:
        cases, sizes = evidence.cases(), np.array([size])
        if len(cases) > 1:
            shares = solving.shares_of([self._posterior(case, effort, rng) for case in cases])
            sizes = rng.multinomial(size, shares)
        drawn = [
            solving.draw(self.problem(case)[0], own, effort, rng)
            for case, own in zip(cases, sizes, strict=True)
            if own
        ]
        return drawn[0] if len(drawn) == 1 else rng.permutation(np.concatenate(drawn))


@dataclass(frozen=True, eq=False)
class Favourites:
    """A few whole layouts, each as likely as the number of times that it is listed."""

    rules: Rules
    name: str
    layouts: np.ndarray

    is_uniform = False

    def posterior(self, evidence: Evidence, effort: Effort, seed: solving.Seed) -> Posterior:
        log_likelihood = evidence.log_likelihood(self.layouts)
        left = np.isfinite(log_likelihood)
        return solving.tally(evidence.board, self.layouts[left], log_likelihood[left])

    @property
    def log_total(self) -> tuple[float, float]:
        return float(np.log(len(self.layouts))), 0.0

    @cached_property
    def _times(self) -> Counter[tuple[int, ...]]:
        return Counter(map(tuple, self.layouts.tolist()))

    def log_probability(self, layouts: np.ndarray) -> np.ndarray:
        return log_of([self._times[tuple(layout)] for layout in layouts.tolist()]) - self.log_total[0]

    def allows(self, evidence: Evidence, rng: np.random.Generator) -> bool:
        return bool(np.isfinite(evidence.log_likelihood(self.layouts)).any())

    def draw(self, evidence: Evidence, size: int, effort: Effort, rng: np.random.Generator) -> np.ndarray:
        return self.layouts[Belief(evidence.log_likelihood(self.layouts)).sample(rng, size)]
