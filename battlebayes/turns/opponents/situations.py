"""The situations of a game as a table, with what is known of them before anyone has played.

That is how each stock style acts in them, and which of them are alike. Likeness comes from the rules alone:
a hand's class is the rank of its mean payoff, so that suits that do not matter fall away.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from battlebayes.turns.definition.trail import Trail
from battlebayes.turns.definition.view import Situation
from battlebayes.turns.solving.equilibrium import best_response, equilibrium_of, plan_of
from battlebayes.turns.solving.tree import Tree

PLAIN_STYLES = ("random", "first action", "last action")
SLIPS = 0.01
"""A seat in equilibrium may play another one than ours, so this share of its choices counts as random."""

Explanation = tuple[float, Sequence[tuple[int, int]]]
"""A way that a game may have gone: its log probability apart from one seat's choices, and the row and column
of each of those."""


class Situations:
    """Tables have a row for each situation and a column for each action, padded with zeros."""

    def __init__(self, situations: Iterable[Situation]) -> None:
        self.rows = {situation: row for row, situation in enumerate(dict.fromkeys(situations))}
        self.widths = np.array([len(situation.actions) for situation in self.rows], dtype=int)
        columns = np.arange(self.widths.max(initial=1))
        self.legal = columns < self.widths[:, None]
        plain = (
            self.legal / self.widths[:, None],
            self.legal & (columns == 0),
            columns == self.widths[:, None] - 1,
        )
        self.styles: dict[str, np.ndarray] = dict(zip(PLAIN_STYLES, plain, strict=True))
        self.pools: dict[str, np.ndarray] = {}
        """Ways to group the situations. Those of a group have the same actions."""
        self.twins = np.arange(len(self.rows))
        """The finest grouping: situations that differ in nothing that matters."""


class ListedSituations(Situations):
    """All those of a listed game."""

    def __init__(self, tree: Tree) -> None:
        super().__init__(tree.situations)
        self.tree, self._uniform = tree, tree.uniform()
        self.row_of_set = np.array([self.rows[situation] for situation in tree.situations], dtype=int)
        sets = tree.owner[tree.rules.seats :]
        self._cells = (
            self.row_of_set[sets],
            np.arange(tree.rules.seats, len(tree.owner)) - tree.form.first[sets],
        )
        self.styles["equilibrium"] = self.table(equilibrium_of(tree))
        self.styles["greedy"] = self.table(best_response(tree, tree.uniform())[0])
        classes, hands = _hand_classes(tree)
        some_set = np.unique(self.row_of_set, return_index=True)[1]
        actions, lines = _numbered(situation.actions for situation in self.rows), tree.lines[some_set]
        self.pools["same actions"] = actions
        self.pools["same line"] = _numbered(zip(actions, lines, strict=True))
        self.pools["same strength"] = _numbered(zip(actions, classes[some_set], strict=True))
        self.pools["same hand"] = _numbered(zip(actions, hands[some_set], strict=True))
        self.twins = _numbered(zip(actions, lines, hands[some_set], tree.form.seat[some_set], strict=True))

    def strategy(self, table: np.ndarray) -> np.ndarray:
        """A table as the tree's solvers take it."""
        return np.r_[np.ones(self.tree.rules.seats), table[self._cells]]

    def explanations(self, trail: Trail, seat: int, others: Mapping[int, np.ndarray]) -> list[Explanation]:
        """What `seat` may have done in the game that left this trail, given the `others`' strategies."""
        tree, leaves = self.tree, self.tree.leaves(trail)
        weights = tree.form.chance[leaves]
        for other, strategy in others.items():
            weights = weights * plan_of(tree.form, strategy)[tree.form.last[leaves, other]]
        sequences, which = np.unique(tree.form.last[leaves, seat], return_inverse=True)
        return [
            (weight, [(self.row_of_set[index], column) for index, column in tree.choices(sequence)])
            for sequence, weight in zip(sequences.tolist(), np.log(np.bincount(which, weights)), strict=True)
        ]

    def slipping(self, strategy: np.ndarray, rate: float = SLIPS) -> np.ndarray:
        """The same, but with that share of its choices made at random."""
        return strategy + rate * (self._uniform - strategy)

    def table(self, strategy: np.ndarray) -> np.ndarray:
        """Where `seen` forgets something, a situation spans several information sets, and gets their mean."""
        tree, table = self.tree, np.zeros(self.legal.shape)
        reach = np.repeat(plan_of(tree.form, strategy)[tree.form.parent], tree.widths) + 1e-12
        np.add.at(table, self._cells, reach * strategy[tree.rules.seats :])
        return table / table.sum(axis=1, keepdims=True)


@lru_cache(maxsize=4)
def situations_of(tree: Tree) -> ListedSituations:
    return ListedSituations(tree)


def _numbered(keys: Iterable[Hashable]) -> np.ndarray:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=int)


def _hand_classes(tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    """For each information set, a number for its hand's present class, and one for all its classes so far."""
    form, deals = tree.form, tree.deals
    sums = np.zeros((len(deals.parent), tree.rules.seats + 1))
    np.add.at(sums, deals.at_leaf, form.chance[:, None] * np.c_[form.payoffs, np.ones(len(form.chance))])
    depth = np.zeros(len(deals.parent), dtype=int)
    for deal in range(1, len(depth)):
        depth[deal] = depth[deals.parent[deal]] + 1
    for level in range(depth.max(), 0, -1):
        np.add.at(sums, deals.parent[depth == level], sums[depth == level])
    worth = sums[deals.at_decision, form.seat[deals.information_set]] / sums[deals.at_decision, -1]
    total = np.bincount(deals.information_set, deals.chance * worth, len(form.seat))
    strength = total / np.bincount(deals.information_set, deals.chance, len(form.seat))
    stage = np.zeros(len(form.seat), dtype=int)
    stage[deals.information_set] = depth[deals.at_decision]
    rank = np.zeros(len(form.seat), dtype=int)
    for group in np.unique(groups := stage * tree.rules.seats + form.seat):
        rank[groups == group] = np.unique(strength[groups == group].round(9), return_inverse=True)[1]
    classes = _numbered(zip(stage, rank, strict=True))
    hands: list[Sequence[int]] = []
    for own, earlier in zip(classes.tolist(), tree.owner[form.parent].tolist(), strict=True):
        before = hands[earlier] if earlier >= 0 else ()
        hands.append(before if own in before else (*before, own))
    return classes, _numbered(map(tuple, hands))
