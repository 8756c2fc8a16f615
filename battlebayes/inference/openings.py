"""The early positions of a game, which are the dearest to count.

They recur, turned and mirrored, so one image of each is remembered. A new one often differs from a recent one
by a single miss. Its layouts are then the earlier ones less those with a ship on that cell, which are quicker
to count. Either way the answer is the same to the last digit, so play never depends on what was remembered.
"""

from collections import OrderedDict, deque
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from battlebayes.game.board import Board
from battlebayes.inference.exact.branching import COUNTED_AT_ONCE
from battlebayes.inference.posterior import Posterior, Problem

REMEMBERED_WEIGHTS = 6_000_000
"""For each board. A weight and its marginal take 16 bytes, so this is 100 MB, or 6,000 classic positions."""
LARGEST_REMEMBERED = 5000
"""In weights. On larger boards few positions recur."""
RECENT = 8
"""Enough for two players who take turns, or for the shots of one salvo."""
LARGEST_RECOVERED = 1e12
"""Up to here, a number of layouts can be recovered exactly from its logarithm."""
Count = Callable[[Problem, float], Posterior | None]


class Openings:
    def __init__(self, board: Board, count: Count) -> None:
        self.board, self.count = board, count
        self._images, self._hashes = _images(board)
        self._solved: OrderedDict[tuple[bytes, bytes, float], Posterior] = OrderedDict()
        self._recent: deque[tuple[Problem, float, Posterior]] = deque(maxlen=RECENT)

    def solve(self, problem: Problem, budget: float) -> Posterior | None:
        """What `count` gives."""
        if problem.weights.size > LARGEST_REMEMBERED:
            return self.count(problem, budget)
        chosen = (self._hashes @ np.concatenate([problem.weights.ravel(), problem.hits])).argmin()
        image, hits = self._images[chosen], np.empty_like(problem.hits)
        hits[self.board.symmetries[chosen]] = problem.hits
        turned = Problem(self.board, _sent(problem.weights, image), hits)
        key, subtracts = (turned.weights.tobytes(), hits.tobytes(), budget), self._subtracts(problem)
        answer = self._solved.pop(key, None)
        if not answer and subtracts and (rest := self._after_a_miss(problem, budget)):
            answer = Posterior(rest.log_total, _sent(rest.placements, image))
        if not (answer := answer or self.count(turned, budget)):
            return None
        self._solved[key] = answer
        if len(self._solved) * problem.weights.size > REMEMBERED_WEIGHTS:
            self._solved.popitem(last=False)
        answer = Posterior(answer.log_total, answer.placements.ravel()[image].reshape(problem.weights.shape))
        if subtracts and answer.log_total < np.log(LARGEST_RECOVERED):
            self._recent.appendleft((problem, budget, answer))
        return answer

    def _subtracts(self, problem: Problem) -> bool:
        """It pays for five unfound ships that may touch, and is exact if layouts are merely counted."""
        suits = len(problem.weights) == COUNTED_AT_ONCE and not self.board.clearance
        return suits and not problem.hits.any() and np.array_equal(problem.weights, problem.weights > 0)

    def _after_a_miss(self, problem: Problem, budget: float) -> Posterior | None:
        water = self.board.per_cell(problem.weights) == 0
        for earlier, its_budget, before in list(self._recent):
            lost = earlier.weights - problem.weights
            missed = np.flatnonzero(water & (self.board.per_cell(lost) == lost.sum()))
            if its_budget == budget and lost.min() == 0 < lost.max() and len(missed):
                hits = (np.arange(len(water)) == missed[0]).astype(np.uint8)
                if occupied := self.count(earlier._replace(hits=hits), budget):
                    counts = _counts(before) - _counts(occupied)
                    total = counts[0].sum()
                    return Posterior(np.log(total), counts / total) if total else None
        return None


@lru_cache(maxsize=32)
def _images(board: Board) -> tuple[np.ndarray, np.ndarray]:
    """Where each symmetry sends each weight, and a row that hashes a position's image under it."""
    ships, slots = board.fits.shape
    images = (board.placement_symmetries + slots * np.arange(ships)[:, None]).reshape(-1, ships * slots)
    entries = np.concatenate([images, ships * slots + board.symmetries], axis=1)
    return images, (entries**3 % 1_000_003).astype(float)


def _sent(by_placement: np.ndarray, image: np.ndarray) -> np.ndarray:
    moved = np.empty(by_placement.size)
    moved[image] = by_placement.ravel()
    return moved.reshape(by_placement.shape)


def _counts(answer: Posterior) -> np.ndarray:
    """How many layouts use each placement."""
    return (answer.placements * np.exp(answer.log_total)).round()


@lru_cache(maxsize=4)
def openings_of(board: Board, count: Count) -> Openings:
    return Openings(board, count)
