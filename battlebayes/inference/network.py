"""The Battleship model as a pgmpy network.

node                states                  parents
<ship>              `A1_across`, ...        `habit`, if the prior is a mixture
clear_<a>_<b>       `no`, `yes`             the two ships; `spacing`, if habits weigh pairs differently
cell_<E5>           `empty`, `ship`         a chain of "or" nodes, one a ship, which keeps tables small

What a move says about one ship alone is already in that ship's table. The rest is evidence: every
`clear` node is `yes`, and every hit cell is `ship`. Under 471, where the opponent's shots might have sunk the
fleet unseen, a node `afloat` is `yes` while the game goes on.
"""

import warnings
from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from battlebayes.belief import Belief
from battlebayes.inference.evidence import Evidence
from battlebayes.inference.geometry import RELATIONS, pair_counts
from battlebayes.inference.habit import Favourites
from battlebayes.inference.mixture import Mixture
from battlebayes.support.errors import InputError

with warnings.catch_warnings():
    warnings.simplefilter("ignore", FutureWarning)  # pgmpy warns about its own imports.
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

MAX_ENTRIES = 20_000_000


class _Case(NamedTuple):
    """One state of the `habit` node. Each favourite layout is a case of its own."""

    name: str
    log_weight: float
    ships: np.ndarray
    pairs: tuple[float, ...]


class NetworkBuilder:
    def __init__(self) -> None:
        self.network = DiscreteBayesianNetwork()
        self.states: dict[str, list[str]] = {}

    def add(self, node: str, states: Sequence[Any], parents: Sequence[str], table: np.ndarray) -> None:
        """`table` has an axis for the node, then one for each parent."""
        if node in self.states:
            raise InputError(f"the network needs the name {node!r} for itself; rename that ship")
        self.states[node] = list(states)
        self.network.add_node(node)
        self.network.add_edges_from((parent, node) for parent in parents)
        cardinalities = [len(self.states[parent]) for parent in parents]
        names = {name: self.states[name] for name in (node, *parents)}
        values = table.reshape(len(states), -1)
        self.network.add_cpds(TabularCPD(node, len(states), values, list(parents), cardinalities, names))


def build_network(prior: Mixture, evidence: Evidence, cells: Sequence[int]) -> Any:
    board, rules, builder = evidence.board, evidence.board.rules, NetworkBuilder()
    cases = _cases(prior, evidence)
    domains = [np.flatnonzero(row) for row in np.sum([case.ships for case in cases], axis=0)]
    spacings = list(dict.fromkeys(case.pairs for case in cases))
    entries = len(spacings) * sum(len(first) * len(second) for first, second in combinations(domains, 2))
    if entries > MAX_ENTRIES:
        raise InputError(f"the network's tables would have {entries:,} entries; the limit is {MAX_ENTRIES:,}")

    habit, spacing = ["habit"] * (len(cases) > 1), ["spacing"] * (len(spacings) > 1)
    if habit:
        shares = Belief([case.log_weight for case in cases]).probability
        builder.add("habit", [case.name.replace(" ", "_") for case in cases], [], shares)
    if spacing:
        table = np.array([[case.pairs == pairs for case in cases] for pairs in spacings], dtype=float)
        builder.add("spacing", [f"style_{index}" for index in range(len(spacings))], habit, table)
    for ship, (name, domain) in enumerate(zip(rules.names, domains, strict=True)):
        states = [board.names[placement].replace(" ", "_") for placement in domain]
        builder.add(name, states, habit, np.array([case.ships[ship, domain] for case in cases]).T)

    observed = {}
    for first, second in combinations(range(len(domains)), 2):
        both = np.stack(np.meshgrid(domains[first], domains[second], indexing="ij"), axis=-1).reshape(-1, 2)
        relation = pair_counts(board.shape, board.boxes[[first, second]], both).argmax(axis=1)
        clear = np.pad(spacings, ((0, 0), (0, 1)))[:, relation]
        node, parents = (
            f"clear_{rules.names[first]}_{rules.names[second]}",
            [rules.names[first], rules.names[second]],
        )
        builder.add(node, ["no", "yes"], spacing + parents, np.array([1 - clear, clear]))
        observed[node] = "yes"

    def by_ship(mask: np.ndarray) -> dict[str, np.ndarray]:
        return {name: own[domain] for name, own, domain in zip(rules.names, mask, domains, strict=True)}

    hits = np.flatnonzero(evidence.hits).tolist()
    for cell in sorted({*hits, *cells}):
        node = f"cell_{rules.cell_names[cell]}"
        _add_any(
            builder, node, ["empty", "ship"], by_ship(board.per_placement(np.arange(rules.cells) == cell) > 0)
        )
        if cell in hits:
            observed[node] = "ship"
    if evidence.wrecked is not None:
        _add_any(builder, "afloat", ["no", "yes"], by_ship(~evidence.wrecked))
        observed["afloat"] = "yes"
    builder.network.graph["evidence"] = observed
    return builder.network


def _cases(prior: Mixture, evidence: Evidence) -> list[_Case]:
    ships, slots = evidence.placements.shape
    cases, neutral = [], (1.0,) * RELATIONS
    for habit, log_share in zip(prior.habits, prior.shares.log_probability, strict=True):
        log_weight = log_share - (habit.log_total[0] if len(prior.habits) > 1 else 0)
        if isinstance(habit, Favourites):
            layouts, times = np.unique(habit.layouts, axis=0, return_counts=True)
            log_weights = log_weight + np.log(times) + evidence.log_likelihood(layouts)
            for index in np.flatnonzero(np.isfinite(log_weights)):
                certain = (np.arange(slots) == layouts[index, :, None]).astype(float)
                cases.append(_Case(f"{habit.name} {index + 1}", log_weights[index], certain, neutral))
            continue
        problem, log_scale = habit.problem(evidence)
        totals = problem.weights.sum(axis=1, keepdims=True)
        if totals.all():
            # Tables must hold probabilities, so what is divided out of them goes to the habit's share.
            pairs = np.ones(RELATIONS) if problem.pairs is None else problem.pairs
            pairs = np.where(np.arange(RELATIONS) // 2 < problem.board.clearance, 0, pairs)
            log_weight += log_scale + np.log(totals).sum() + ships * (ships - 1) / 2 * np.log(pairs.max())
            cases.append(_Case(habit.name, log_weight, problem.weights / totals, tuple(pairs / pairs.max())))
    return cases


def _add_any(builder: NetworkBuilder, last: str, states: list[str], masks: dict[str, np.ndarray]) -> None:
    """A node that is in its second state if any ship is on a placement in its mask."""
    previous: list[str] = []
    for position, (name, here) in enumerate(masks.items(), start=1):
        node = last if position == len(masks) else f"{last}_up_to_{name}"
        found = np.array([here, np.ones_like(here)]) if previous else here
        builder.add(node, states, [*previous, name], np.array([~found, found], dtype=float))
        previous = [node]
