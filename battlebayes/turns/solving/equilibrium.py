"""Equilibria and responses in a listed game, by counterfactual regret minimisation (CFR).

The solver is discounted CFR (Brown and Sandholm, 2019). It can hold seats, with some probability, to a given
strategy. What the other seat then plays is a restricted Nash response (Johanson, Zinkevich and Bowling,
2007): it gains nearly as much from that strategy as a best response, and is far harder to exploit.
"""

from __future__ import annotations

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

from battlebayes.support.compiled import helper, kernel
from battlebayes.support.digests import digest
from battlebayes.support.files import replacing
from battlebayes.turns.solving.tree import SequenceForm, Tree

EQUILIBRIUM_WORK, RESPONSE_WORK = 500_000_000, 5_000_000
"""In leaves and sequences visited. The first is a few seconds, and the second a few hundredths."""
EQUILIBRIUM_ITERATIONS, RESPONSE_ITERATIONS = (200, 5000), (40, 120)


@helper
def _fill_plan(form: SequenceForm, strategy: np.ndarray, plan: np.ndarray) -> None:
    for index in range(len(form.seat)):
        for sequence in range(form.first[index], form.first[index + 1]):
            plan[sequence] = plan[form.parent[index]] * strategy[sequence]


@helper
def _fill_leaf_values(form: SequenceForm, plan: np.ndarray, seat: int, values: np.ndarray) -> None:
    """For each of the seat's sequences, what it wins at the leaves that it leads straight to."""
    for sequence in range(len(values)):
        values[sequence] = 0.0
    for leaf in range(len(form.chance)):
        value = form.chance[leaf] * form.payoffs[leaf, seat]
        for other in range(form.last.shape[1]):
            if other != seat:
                value *= plan[form.last[leaf, other]]
        values[form.last[leaf, seat]] += value


@helper
def _match_regrets(
    form: SequenceForm, seat: int, values: np.ndarray, regrets: np.ndarray, strategy: np.ndarray, kept: float
) -> None:
    for index in range(len(form.seat) - 1, -1, -1):
        if form.seat[index] == seat:
            start, stop = form.first[index], form.first[index + 1]
            mean = positive = 0.0
            for sequence in range(start, stop):
                mean += strategy[sequence] * values[sequence]
            values[form.parent[index]] += mean
            for sequence in range(start, stop):
                regret = regrets[sequence] + values[sequence] - mean
                regrets[sequence] = regret * (kept if regret > 0 else 0.5)
                positive += max(regrets[sequence], 0.0)
            for sequence in range(start, stop):
                strategy[sequence] = (
                    max(regrets[sequence], 0.0) / positive if positive else 1 / (stop - start)
                )


@kernel
def _minimise_regret(
    form: SequenceForm, strategy: np.ndarray, held: np.ndarray, trust: np.ndarray, iterations: int
) -> np.ndarray:
    """The sum of the iterations' plans. Each sequence follows the plan `held` with probability `trust`."""
    size = len(strategy)
    regrets, values, total = np.zeros(size), np.zeros(size), np.zeros(size)
    plan, mixed = np.ones(size), np.ones(size)
    for iteration in range(1, iterations + 1):
        for seat in range(form.last.shape[1]):
            _fill_plan(form, strategy, plan)
            for sequence in range(size):
                mixed[sequence] = plan[sequence] + trust[sequence] * (held[sequence] - plan[sequence])
                total[sequence] += float(iteration) ** 2 * plan[sequence]
            _fill_leaf_values(form, mixed, seat, values)
            _match_regrets(form, seat, values, regrets, strategy, 1 / (1 + float(iteration) ** -1.5))
    return total


@kernel
def plan_of(form: SequenceForm, strategy: np.ndarray) -> np.ndarray:
    plan = np.ones(len(strategy))
    _fill_plan(form, strategy, plan)
    return plan


@kernel
def _best_values(form: SequenceForm, plan: np.ndarray, seat: int) -> np.ndarray:
    values = np.zeros(len(plan))
    _fill_leaf_values(form, plan, seat, values)
    for index in range(len(form.seat) - 1, -1, -1):
        if form.seat[index] == seat:
            best = -np.inf
            for sequence in range(form.first[index], form.first[index + 1]):
                best = max(best, values[sequence])
            values[form.parent[index]] += best
    return values


def _normalised(tree: Tree, weights: np.ndarray) -> np.ndarray:
    """The strategy in proportion to these weights, and uniform where they are all zero."""
    totals = np.bincount(tree.owner + 1, weights)[tree.owner + 1]
    return np.divide(weights, totals, out=tree.uniform(), where=(totals > 0) & (tree.owner >= 0))


def seat_of_sequences(tree: Tree) -> np.ndarray:
    return np.r_[np.arange(tree.rules.seats), np.repeat(tree.form.seat, tree.widths)]


def expected_payoffs(tree: Tree, strategy: np.ndarray) -> np.ndarray:
    """For each seat, when all follow `strategy`."""
    form = tree.form
    return (form.chance * plan_of(form, strategy)[form.last].prod(axis=1)) @ form.payoffs


def best_response(tree: Tree, strategy: np.ndarray, slack: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """Each seat's best strategy while the others follow `strategy`, and what each then wins.

    It chooses evenly among the actions that come within `slack` of the best, in payoff once they are reached.
    """
    form, seats = tree.form, tree.rules.seats
    plan = plan_of(form, strategy)
    values, reach = (
        np.sum([_best_values(own, plan, seat) for seat in range(seats)], axis=0)
        for own in (form, form._replace(payoffs=np.ones_like(form.payoffs)))
    )
    best = np.r_[values[:seats], np.repeat(np.maximum.reduceat(values, form.first[:-1]), tree.widths)]
    return _normalised(tree, 1.0 * (values >= best - (slack + 1e-12) * reach)), values[:seats]


def restricted_response(
    tree: Tree, seat: int, strategy: np.ndarray, trust: float, bonus: np.ndarray | None = None
) -> np.ndarray:
    """For `seat`, when each other seat follows `strategy` with probability `trust`, and else does its best.

    The other seats' part of the result is that best. `seat` also earns `bonus` for each sequence played.
    """
    form, trusted = tree.form, np.where(seat_of_sequences(tree) == seat, 0.0, trust)
    if bonus is not None:
        form = form._replace(payoffs=form.payoffs.copy())
        scale = np.abs(bonus).max() or 1.0
        form.payoffs[:, seat] += scale * np.log(plan_of(form, np.exp(bonus / scale)))[form.last].sum(axis=1)
    iterations = _iterations(tree, RESPONSE_WORK, RESPONSE_ITERATIONS)
    return _normalised(
        tree, _minimise_regret(form, tree.uniform(), plan_of(form, strategy), trusted, iterations)
    )


@lru_cache(maxsize=4)
def equilibrium_of(tree: Tree) -> np.ndarray:
    """A strategy for every seat. It is kept on disk under a digest of the tree, so it is never stale."""
    iterations = _iterations(tree, EQUILIBRIUM_WORK, EQUILIBRIUM_ITERATIONS)
    key = digest(b"".join(part.tobytes() for part in tree.form))
    caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    path = caches / "battlebayes" / f"equilibrium-{key[:32]}-{iterations}.npy"
    with suppress(OSError, ValueError, EOFError):
        return np.load(path)
    nobody = np.zeros(len(tree.owner))
    strategy = _normalised(tree, _minimise_regret(tree.form, tree.uniform(), nobody, nobody, iterations))
    with suppress(OSError), replacing(path) as draft, draft.open("wb") as file:
        np.save(file, strategy)
    return strategy


def _iterations(tree: Tree, work: int, limits: tuple[int, int]) -> int:
    return int(np.clip(work // (tree.form.last.size + 2 * len(tree.owner)), *limits))
