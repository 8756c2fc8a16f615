"""Questions about a Problem, answered exactly where that is affordable and by the sampler elsewhere.

There are two exact methods. `branching` counts five ships at once, and each further ship multiplies
its cost by a hundred. The `sweep` pays little for a further ship, but much for a wider board.
"""

from functools import cache

import numpy as np
from scipy.special import logsumexp

from battlebayes.belief import Belief
from battlebayes.belief.belief import log_of
from battlebayes.game import Rules
from battlebayes.game.board import Board, board_of
from battlebayes.inference.exact.branching import COUNTED_AT_ONCE, OVER_BUDGET
from battlebayes.inference.exact.first_use import solver
from battlebayes.inference.exact.sweep import Sweep
from battlebayes.inference.geometry import pair_counts
from battlebayes.inference.openings import openings_of
from battlebayes.inference.posterior import Effort, Posterior, Problem
from battlebayes.inference.sampling.sampler import Sampler

NARROW = (0, 8, 10)
"""For each touching rule, the widest board on which the sweep is quicker even for five unfound ships."""
LISTING_COST = 400
"""The units of work that it takes to list and weigh one layout."""
MOST_LISTED = 200_000
COUNTING_PROPOSALS = 100_000
QUICK_SEARCH, LONG_SEARCH, LAST_RESORT = 3e6, 5e8, 5e9
"""Budgets of work: about a hundredth of a second, one second and ten."""

Seed = np.random.Generator | tuple[int, ...]


def posterior(problem: Problem, effort: Effort, seed: Seed, remember: bool = False) -> Posterior:
    if problem.pairs is None:
        answer = (openings_of(problem.board, count).solve if remember else count)(problem, effort.exact)
    else:
        layouts = list_layouts(problem, _room(effort))
        answer = None if layouts is None else tally(problem.board, layouts, log_weights(problem, layouts))
    if answer:
        return answer
    answer = Sampler(problem, np.random.default_rng(seed)).estimate(effort)
    if answer.log_total == -np.inf and problem.pairs is None:
        # Finding no layout proves nothing: under extreme weights the legal ones are never proposed.
        return count(problem, LAST_RESORT) or answer
    return answer


def count(problem: Problem, budget: float) -> Posterior | None:
    """The exact posterior without pair weights, or None if it would cost more than `budget`."""
    sweep = _sweep(problem, budget)
    total, marginals = sweep.marginals() if sweep else _branch(problem, budget)
    if total == OVER_BUDGET:
        return None
    return Posterior(np.log(total), marginals / total) if total else Posterior(-np.inf, marginals)


def log_total(problem: Problem, budget: float) -> float | None:
    """The `log_total` of `count`, which takes the sweep one pass and not two."""
    if sweep := _sweep(problem, budget):
        return float(log_of(sweep.paths() * sweep.orderings))
    total, _ = _branch(problem, budget)
    return None if total == OVER_BUDGET else float(log_of(total))


def number_of_layouts(problem: Problem, effort: Effort, rng: np.random.Generator) -> int | float:
    """An int if counted to the last digit, else a float, which may be NaN."""
    problem = problem._replace(weights=(problem.weights > 0).astype(float))
    sweep = _sweep(problem, effort.exact)
    total, orderings = (sweep.paths(), sweep.orderings) if sweep else (_branch(problem, effort.exact)[0], 1)
    if total != OVER_BUDGET:
        return (round(total) if total < 2**52 else total) * orderings
    return float(np.exp(Sampler(problem, rng).log_total(COUNTING_PROPOSALS)[0]))


def list_layouts(problem: Problem, most: int) -> np.ndarray | None:
    """Every layout, or None if there are more than `most`."""
    listing = np.empty((most, len(problem.weights)), np.int64)
    total, _, listed = _solve(problem, float(most * (LISTING_COST + problem.weights.size)), listing)
    return None if total == OVER_BUDGET or not most else listing[:listed]


def list_distinct_layouts(problem: Problem, most: int) -> np.ndarray | None:
    """One of each set of layouts that differ only by swapping equal ships, or None if there are more.

    Where the answers name no ship, play cannot tell such layouts apart.
    """
    problem = problem._replace(weights=(problem.weights > 0).astype(float))
    sweep = Sweep.within(problem, most * LISTING_COST)
    return sweep.listing(most) if sweep else None


def is_possible(problem: Problem, rng: np.random.Generator) -> bool:
    """Whether a layout can be found. Backtracking settles most cases; the sweep or local search the rest."""
    for budget in (QUICK_SEARCH, LONG_SEARCH):
        total, _, listed = _solve(problem, budget, np.empty((1, len(problem.weights)), np.int64))
        if listed or total != OVER_BUDGET:
            return listed > 0
        if budget == QUICK_SEARCH:
            if sweep := _sweep(problem._replace(weights=(problem.weights > 0).astype(float)), LONG_SEARCH):
                return sweep.paths() > 0
            if len(Sampler(problem, rng).find()):
                return True
    return False


def draw(problem: Problem, size: int, effort: Effort, rng: np.random.Generator) -> np.ndarray:
    """`size` layouts in proportion to their weight, or none if there is none."""
    if problem.pairs is None:
        if sweep := _sweep(problem, effort.exact):
            return sweep.draw(size, rng)
        if answer := count(problem, effort.exact):
            size *= answer.log_total > -np.inf
            return rng.permutation(_draw_ship_by_ship(problem, answer, size, rng))
    elif (layouts := list_layouts(problem, _room(effort))) is not None:
        return layouts[Belief(log_weights(problem, layouts)).sample(rng, size)] if len(layouts) else layouts
    return Sampler(problem, rng).draw(size)


def log_weights(problem: Problem, layouts: np.ndarray) -> np.ndarray:
    """The log weight of each layout, hits aside."""
    total = log_of(problem.weights[np.arange(layouts.shape[1]), layouts]).sum(axis=1)
    pairs = pair_counts(problem.board.shape, problem.board.boxes, np.ascontiguousarray(layouts))
    if problem.pairs is not None:
        total += pairs[:, :-1] @ np.log(problem.pairs)
    return np.where(pairs[:, -1], -np.inf, total)


def tally(board: Board, layouts: np.ndarray, log_weight: np.ndarray) -> Posterior:
    """The posterior whose only layouts are these."""
    if not len(layouts):
        return Posterior(-np.inf, np.zeros(board.fits.shape))
    weights, log_scale = Belief(log_weight).relative_weights()
    marginals = np.array([np.bincount(column, weights, board.fits.shape[1]) for column in layouts.T])
    return Posterior(log_scale + np.log(weights.sum()), marginals / weights.sum())


def add_up(parts: list[Posterior]) -> Posterior:
    """The posterior over the union of sets of layouts that do not overlap."""
    shares = shares_of(parts)
    errors = [
        share * part.cell_error
        for share, part in zip(shares, parts, strict=True)
        if part.cell_error is not None
    ]
    return Posterior(
        logsumexp([part.log_total for part in parts]),
        np.tensordot(shares, [part.placements for part in parts], axes=1),
        np.linalg.norm(errors, axis=0) if errors else None,
        float(np.linalg.norm(shares * [part.total_error for part in parts])),
    )


def shares_of(parts: list[Posterior]) -> np.ndarray:
    """A total that is too hard to estimate counts as the largest of the others."""
    totals = np.array([part.log_total for part in parts])
    largest = max(totals[np.isfinite(totals)], default=0.0)
    totals = np.nan_to_num(totals, nan=largest, neginf=-np.inf)
    return Belief(totals).probability if np.isfinite(totals).any() else np.zeros(len(parts))


def forget() -> None:
    """Drop the remembered openings."""
    openings_of.cache_clear()


def _room(effort: Effort) -> int:
    return int(min(effort.exact / LISTING_COST, effort.moves / 2, MOST_LISTED))


def _sweep(problem: Problem, budget: float) -> Sweep | None:
    """The sweep, if it is the cheaper method and affordable."""
    rows, cols, touching = problem.board.shape
    narrow = min(rows, cols) <= NARROW[touching] and not problem.hits.any()
    return Sweep.within(problem, budget) if _more_unsettled(problem, COUNTED_AT_ONCE - narrow) else None


def _more_unsettled(problem: Problem, ships: int) -> bool:
    """Whether more than that many ships have a choice of placements."""
    return len(problem.weights) > ships and ((problem.weights > 0).sum(axis=1) > 1).sum() > ships


def _branch(problem: Problem, budget: float) -> tuple[float, np.ndarray]:
    """The total and the marginals, as `branching.solve` gives them."""
    if problem.board.clearance and _more_unsettled(problem, COUNTED_AT_ONCE) and budget < LAST_RESORT:
        # Without contact, what is too large for the sweep is far too large for branching.
        budget = min(budget, QUICK_SEARCH)
    return _solve(problem, budget, np.empty((0, len(problem.weights)), np.int64))[:2]


def _solve(problem: Problem, budget: float, listing: np.ndarray) -> tuple[float, np.ndarray, int]:
    board = problem.board
    return solver.get()(board.shape, board.boxes, problem.weights, problem.hits, float(budget), listing)


def _draw_ship_by_ship(
    problem: Problem, answer: Posterior, size: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw the first uncertain ship from its exact marginal, and the others given each placement drawn."""
    uncertain = np.flatnonzero(np.count_nonzero(answer.placements, axis=1) > 1)
    layouts = np.tile(answer.placements.argmax(axis=1), (size, 1))
    if not len(uncertain) or not size:
        return layouts
    ship = uncertain[0]
    layouts[:, ship] = Belief.from_weights(answer.placements[ship]).sample(rng, size)
    for placement in np.unique(layouts[:, ship]) if len(uncertain) > 1 else ():
        weights = problem.weights * (answer.placements > 0)
        weights[ship] = np.arange(weights.shape[1]) == placement
        given, rows = problem._replace(weights=weights), layouts[:, ship] == placement
        rest = count(given, np.inf)
        assert rest is not None
        layouts[rows] = _draw_ship_by_ship(given, rest, rows.sum(), rng)
    return layouts


@cache
def compile_kernels(rules: Rules | None = None) -> None:
    """Run each kernel once, on a tiny board; with `rules`, only the kernels that those need."""
    board = board_of(Rules(rows=3, cols=3, touching="never", ships={"first": 2, "second": 1}))
    problem = Problem(board, board.fits.astype(float), np.zeros(board.rules.cells, np.uint8))
    count(problem, np.inf)
    needs_sweep = rules is None or len(rules.ships) + (rules.touching != "allowed") > COUNTED_AT_ONCE
    if needs_sweep and (swept := Sweep.within(problem, np.inf)):
        swept.marginals()
        swept.draw(1, np.random.default_rng(0))
    sampler = Sampler(problem, np.random.default_rng(0))
    sampler.find()
    sampler.estimate(Effort(moves=1))
