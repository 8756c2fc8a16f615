"""The posterior by sampling, for positions that are too large to count.

A population grown hit by hit (`population`) gives starting layouts in the right proportions, and Markov
chains (`chains`, `regrowth`) move on from them. This is done in separate groups that never meet, so the
spread between the groups gives honest standard errors, even where the chains fail to mix.
"""

import numpy as np

from battlebayes.belief import Belief
from battlebayes.game.board import Board
from battlebayes.inference.geometry import pair_counts
from battlebayes.inference.posterior import Effort, Posterior, Problem
from battlebayes.inference.sampling import chains, population, regrowth

GROUPS = 20
"""Enough for the spread between them to give a standard error to about a sixth."""
FEWEST_MOVES = 30_000
"""A first estimate from fewer says too little about how many are needed."""
REPAIR_STEPS = 300_000
SCALING_ROUNDS = 12
HIT_BONUS = 1.4
"""On top of a hit's price: independent ships would often leave it bare, or cover it twice."""
MOST_CHILDREN = 3_000_000
"""Of one population at one hit, which is 60 MB."""
WORST_TOTAL_ERROR = 0.7
"""With a larger relative error, one or two groups hold nearly all of the total."""
POPULATION_FOR_DRAWS, DRAWS_PER_GROUP, WARM_UP_FOR_DRAWS = 500, 20, 25


class Sampler:
    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        self.board, self.rng = problem.board, rng
        self.tables, self.log_fixed = _tables(problem)
        ships, options = len(problem.weights), 2 * self.board.lengths.sum() + 1
        self.scratch = regrowth.Scratch(
            random=rng.integers(2**63, size=1, dtype=np.uint64),
            ships=self.tables.movable.copy(),
            bare=np.empty(len(problem.hits) + 1, np.int64),
            options=np.empty((options, 2), np.int64),
            sums=np.empty(options),
            old=np.zeros(ships, np.int64),
            spare=np.zeros(ships, np.int64),
        )

    def find(self, steps: int = REPAIR_STEPS) -> np.ndarray:
        """One layout from a local search, or none."""
        layouts = np.empty((1, len(self.tables.fixed)), np.int64)
        found = self.log_fixed > -np.inf and regrowth.repair(self.tables, self.scratch, steps, layouts[0])
        return layouts if found else layouts[:0]

    def estimate(self, effort: Effort) -> Posterior:
        """Start small, and repeat on the scale that the error so far calls for."""
        moves = min(effort.moves, max(effort.moves // 64, FEWEST_MOVES))
        while True:
            answer = self._estimate(moves)
            assert answer.cell_error is not None
            excess = answer.cell_error.max() / effort.tolerance
            if excess <= 1 or moves >= effort.moves:
                return answer
            moves = min(int(moves * np.clip(1.5 * excess**2, 2, 40)), effort.moves)

    def log_total(self, proposals: int) -> tuple[float, float]:
        """The log of the total weight, or NaN if it is too hard to estimate, and its standard error."""
        return self._log_mean(np.array([self._grow(proposals // GROUPS)[1].sum() for _ in range(GROUPS)]))

    def draw(self, count: int) -> np.ndarray:
        """Layouts that are close to independent."""
        draws = [np.empty((0, len(self.tables.fixed)), np.int64)]
        for first in range(0, count, DRAWS_PER_GROUP):
            layouts, _ = self._start(POPULATION_FOR_DRAWS, min(count - first, DRAWS_PER_GROUP), REPAIR_STEPS)
            chains.walk(self.tables, self.scratch, layouts, WARM_UP_FOR_DRAWS, 0)
            draws.append(layouts)
        layouts = np.concatenate(draws)
        return layouts[np.arange(count) % len(layouts)] if len(layouts) else layouts

    def _estimate(self, moves: int) -> Posterior:
        movable, hits = max(len(self.tables.movable), 1), len(self.tables.hit_cells)
        looks = max(moves // (2 * GROUPS * movable * chains.SWEEPS_PER_LOOK), 2)
        size = max(moves // (GROUPS * (2 * movable + hits // 2)), 8)
        chain_count = int(np.sqrt(looks) / 3) + 1
        looks //= chain_count
        starts = [self._start(size, chain_count, min(moves // GROUPS, REPAIR_STEPS)) for _ in range(GROUPS)]
        found = [(layouts, total) for layouts, total in starts if len(layouts)]
        if len(found) < 2:
            found = [self._start(size, chain_count, REPAIR_STEPS) for _ in range(2)] + found
            found = [(layouts, total) for layouts, total in found if len(layouts)]
        visits, cells = np.zeros(self.board.fits.shape), np.zeros((len(found), self.board.rules.cells))
        if not found:
            return Posterior(-np.inf, visits, np.zeros(self.board.rules.cells))
        for group, (layouts, _) in enumerate(found):
            marginals = chains.walk(self.tables, self.scratch, layouts, looks // 8, looks) / (
                chain_count * looks
            )
            cells[group] = self.board.per_cell(marginals)
            visits += marginals
        log_total, total_error = self._log_mean(np.array([total for _, total in starts]))
        error = _standard_error(cells, np.array([total for _, total in found]))
        return Posterior(log_total, visits / len(found), error, total_error)

    def _grow(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        size = min(size, MOST_CHILDREN // len(self.scratch.sums))
        layouts, weights = population.grow(self.tables, self.scratch, size)
        return layouts, weights * (self.log_fixed > -np.inf)

    def _start(self, size: int, count: int, steps: int) -> tuple[np.ndarray, float]:
        """Chains drawn from a new population, and its total. If it dies out, they start from a search."""
        layouts, weights = self._grow(size)
        if weights.any():
            return layouts[Belief.from_weights(weights).sample(self.rng, count)], weights.sum()
        return self.find(steps).repeat(count, axis=0), 0.0

    def _log_mean(self, totals: np.ndarray) -> tuple[float, float]:
        error = (totals / totals.mean()).std(ddof=1) / np.sqrt(len(totals)) if totals.any() else np.inf
        return (self.log_fixed + np.log(totals.mean()), error) if error < WORST_TOTAL_ERROR else (np.nan, 0.0)


def _standard_error(cells: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The spread between groups, plus the bias that weighing them equally may leave."""
    if len(cells) < 2:
        return np.full(cells.shape[1], 0.5)
    bias = np.average(cells, axis=0, weights=totals) - cells.mean(axis=0) if totals.any() else 0
    return np.hypot(cells.std(axis=0, ddof=1) / np.sqrt(len(cells)), bias)


def _tables(problem: Problem) -> tuple[regrowth.Tables, float]:
    """The kernels' tables, and the log weight of the ships that have one placement left."""
    board, weights, hits = problem.board, problem.weights.copy(), problem.hits
    if board.clearance:
        regrowth.drop_contact_with_hits(board.shape, board.boxes, hits, weights)
    options = np.count_nonzero(weights, axis=1)
    fixed = np.where(options == 1, weights.argmax(axis=1), regrowth.ABSENT)
    settled = np.flatnonzero(options == 1)
    bare = hits.astype(bool)
    for ship in settled.tolist():
        bare[board.cells(ship, fixed[ship])] = False
    log_fixed = -np.inf
    if options.all():
        log_fixed = np.log(weights[settled, fixed[settled]]).sum()
        pairs = pair_counts(board.shape, board.boxes[settled], fixed[settled].reshape(1, -1))[0]
        log_fixed += (
            -np.inf if pairs[-1] else 0 if problem.pairs is None else pairs[:-1] @ np.log(problem.pairs)
        )

    covered = board.per_placement(hits)
    free = weights * (covered == 0)
    running = free.cumsum(axis=1)
    slices = np.linspace(0, 1, 256, endpoint=False) * (1 - 1e-12)
    guide = np.array([own.searchsorted(slices * own[-1]) for own in running])
    favour = _favour(board, weights * (options > 1)[:, None], bare)
    kinds = [(length, row.tobytes()) for length, row in zip(board.lengths, weights, strict=True)]
    longest_first = np.argsort(-board.lengths, kind="stable")
    tables = regrowth.Tables(
        shape=board.shape,
        boxes=board.boxes,
        pairs=np.empty(0) if problem.pairs is None else problem.pairs,
        hits=hits,
        hit_cells=np.flatnonzero(bare),
        claim=weights * favour * (covered > 0),
        favour=favour,
        free=free,
        running=running,
        guide=guide,
        movable=longest_first[options[longest_first] > 1],
        fixed=fixed,
        twin=np.array([kinds.index(kind) for kind in kinds]),
    )
    return tables, float(log_fixed)


def _favour(board: Board, weights: np.ndarray, hits: np.ndarray) -> np.ndarray:
    """A guess at how much easier each placement makes the rest of the layout. It shapes proposals only.

    Price each hit so that ships placed independently would cover it once on average. A placement then earns
    the price of its hits, and costs its ship's other options.
    """
    cover = board.cover[np.flatnonzero(hits)]
    used = np.flatnonzero((cover.sum(axis=0) > 0) & (weights.ravel() > 0))
    cover, ship, weight = cover[:, used].toarray(), used // weights.shape[1], weights.ravel()[used]
    elsewhere = np.maximum(weights.sum(axis=1) - np.bincount(ship, weight, len(weights)), 1e-200)
    log_prices, covered = np.zeros(len(cover)), cover.sum(axis=0)
    for _ in range(SCALING_ROUNDS):
        earned = np.exp(log_prices @ cover)
        earned /= (elsewhere + np.bincount(ship, weight * earned, len(weights)))[ship]
        chances = weight * earned + 1e-200
        coverage = cover @ chances + 1e-200
        # Hits under the same ships move together, so each takes only its part of the step.
        log_prices -= np.clip(np.log(coverage), -5, 5) * coverage / (cover @ (chances * covered) + 1e-200)
    favour = np.ones(weights.shape)
    favour.ravel()[used] = earned * HIT_BONUS**covered
    return favour
