"""Looking ahead over an explicit list of layouts, for the shot that leaves the fewest misses to come.

Every layout needs the same number of further hits, so only misses count. A shot splits the layouts by
the answer that each would give. The search tries the `width` likeliest cells at each of the first `plies`
shots, and only the likeliest one after that. Without limits it is exact expectimax, with bounds and a
table of positions met before. With one ply it is a rollout, which cannot do worse than greedy play.

Weights are integers, so that sums are exact and ties are real.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from battlebayes.game.board import Board
from battlebayes.inference.geometry import cells_of
from battlebayes.support.compiled import helper, inlined, integer, kernel

UNLIMITED = 2**60
TOTAL_WEIGHT = 2**40
LIMITS = np.dtype([(name, np.int64) for name in ("width", "plies", "work", "first")])
"""`work` is what is left. `first` is the first cell: given, or else -1 until the search finds it."""
MEMO = np.dtype([("key", np.int64), ("misses", np.int64), ("exact", np.int64)])
"""A position met before. Its misses are exact or a lower bound."""
HUNTING = 0.3
"""Preferences apply while no cell is likelier than this."""


class Plan(NamedTuple):
    cell: int
    shots: float
    """The expected number of shots to the end of the game, this one included."""


class _Tree(NamedTuple):
    weight: np.ndarray
    cells: np.ndarray
    """For each layout, its ship cells that have not been shot."""
    owner: np.ndarray
    """For each cell and layout, 0 for water, or else the ship's index plus 1."""
    answers: np.ndarray
    """What is heard, as a small number, for each owner and for hit or sunk."""
    preference: np.ndarray
    order: np.ndarray
    """The layouts. A position is a slice of this."""
    heard: np.ndarray
    shot: np.ndarray
    mass: np.ndarray
    """For each depth and cell, the weight of the layouts that have a ship there."""
    ranked: np.ndarray
    keys: np.ndarray
    """A random number for each layout, then for each cell. A position's key is the sum of its own."""
    table: np.ndarray
    limits: np.ndarray


def plan(
    board: Board,
    layouts: np.ndarray,
    weights: np.ndarray,
    unshot: np.ndarray,
    *,
    width: int = UNLIMITED,
    plies: int = UNLIMITED,
    work: int = UNLIMITED,
    preference: np.ndarray | None = None,
    first: int | None = None,
) -> Plan | None:
    """The best shot found, or None if `work` runs out: a unit takes about 2 ns.

    `unshot` lists the cells that may be shot; of two equal ones the earlier wins. `preference`
    scales each cell's probability where the search ranks cells while hunting. With `first` the plan must
    start at that cell, and there is none if no layout has a ship there.
    """
    cells, owner, numbering = _unshot_cells(
        board.shape[1], board.boxes, layouts, unshot.copy(), board.rules.cells
    )
    if first is not None and first not in numbering:
        return None
    weight = np.ceil(weights * (TOTAL_WEIGHT / weights.sum())).astype(np.int64)
    size, depth = len(numbering), len(numbering) + 2
    tree = _Tree(
        weight=weight,
        cells=cells,
        owner=owner,
        answers=_answers(board.rules.feedback, board.rules.lengths),
        preference=np.ones(size) if preference is None else preference[numbering],
        order=np.arange(len(layouts), dtype=np.uint32),
        heard=np.empty(len(layouts), np.int64),
        shot=np.zeros(size, np.uint8),
        mass=np.empty((depth, size), np.int64),
        ranked=np.empty((depth if plies > 1 else 2, size), np.int64),
        keys=_keys((len(layouts) + size).bit_length()),
        table=np.zeros(1 if plies == 1 else 1 << min(22, max(work // 200, 1).bit_length()), MEMO),
        limits=np.array(
            [(width, plies, work, -1 if first is None else numbering.tolist().index(first))], LIMITS
        ),
    )
    misses = _search(tree)
    if tree.limits[0]["work"] < 0:
        return None
    return Plan(int(numbering[tree.limits[0]["first"]]), cells.shape[1] + misses / weight.sum())


@cache
def _keys(bits: int) -> np.ndarray:
    """Hash keys, which do not affect the result."""
    return np.random.default_rng(0).integers(2**63, size=1 << bits)


@cache
def _answers(feedback: str, lengths: tuple[int, ...]) -> np.ndarray:
    """Of a ship that is shown, the search hears the length. That tells it all, unless ships may touch."""
    ships = len(lengths)
    name, alike = np.arange(ships + 1), np.ones(ships + 1, np.int64)
    hit, sunk = {
        "hit-miss": (alike, alike),
        "sunk-unnamed": (alike, 2 * alike),
        "sunk-shown": (alike, 1 + np.array([0, *lengths])),
        "sunk": (alike, 1 + name),
        "named": (name, ships + name),
    }[feedback]
    return np.column_stack([hit, sunk])


@kernel
def _unshot_cells(
    cols: int, boxes: np.ndarray, layouts: np.ndarray, numbering: np.ndarray, board_cells: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Number the unshot cells that some layout uses, in the order of `numbering`."""
    number = np.full(board_cells, -1)
    for position in range(len(numbering)):
        number[numbering[position]] = -2
    left = 0
    for row in range(len(layouts)):
        for ship in range(layouts.shape[1]):
            for cell in cells_of(cols, boxes[ship, layouts[row, ship]]):
                if number[cell] != -1:
                    number[cell] = 0
                    left += row == 0
    size = 0
    for position in range(len(numbering)):
        if number[numbering[position]] == 0:
            number[numbering[position]], numbering[size] = size, numbering[position]
            size += 1
    cells, owner = np.empty((len(layouts), left), np.uint16), np.zeros((size, len(layouts)), np.uint8)
    for row in range(len(layouts)):
        listed = 0
        for ship in range(layouts.shape[1]):
            for cell in cells_of(cols, boxes[ship, layouts[row, ship]]):
                if number[cell] >= 0:
                    cells[row, listed], owner[number[cell], row] = number[cell], ship + 1
                    listed += 1
    return cells, owner, numbering[:size]


@kernel
def _search(tree: _Tree) -> int:
    zero = integer(0)
    return _misses(
        tree,
        zero,
        len(tree.order),
        zero,
        zero,
        integer(UNLIMITED),
        _weigh(tree, zero, len(tree.order), zero),
    )


@helper
def _misses(tree: _Tree, first: int, end: int, depth: int, hits_key: int, limit: int, total: int) -> int:
    """The weight times the expected misses of a position, or some lower bound of at least `limit`."""
    mass, limits = tree.mass[depth], tree.limits[0]
    limits["work"] -= 3 * (end - first) + len(mass)
    if limits["work"] < 0:
        return 0
    branching, key, entry = depth < limits["plies"], hits_key, 0
    if branching:
        options = _rank(tree, depth, total)
        for position in range(first, end):
            key += tree.keys[tree.order[position]]
        entry = key & (len(tree.table) - 1)
        memo = tree.table[entry]
        if depth and memo["key"] == key and (memo["exact"] or memo["misses"] >= limit):
            return memo["misses"]
        if depth == 0 and limits["first"] >= 0:
            tree.ranked[0, 0], options = limits["first"], 1
    else:
        options = 1
    best = limit if options else 0
    for option in range(min(options, limits["width"])):
        cell = tree.ranked[depth, option] if branching else _likeliest(tree, depth, total)
        if cell < 0:
            return 0
        misses = total - mass[cell]
        if (
            limits["plies"] > 1
            and branching
            and misses + _least_misses(tree, depth, options, cell, misses) >= best
        ):
            continue
        tree.shot[cell] = 1
        start = _split_off_hits(tree, first, end, depth, cell)
        if start - first > 1:
            misses += _misses(tree, first, start, depth + 1, hits_key, best - misses, total - mass[cell])
        while start < end and misses < best:
            stop = _next_answer(tree, start, end)
            if stop - start > 1:
                weight = _weigh(tree, start, stop, depth + 1)
                child_key = hits_key + tree.keys[len(tree.order) + cell]
                misses += _misses(tree, start, stop, depth + 1, child_key, best - misses, weight)
            start = stop
        tree.shot[cell] = 0
        if misses < best:
            best = misses
            if depth == 0:
                limits["first"] = cell
    if branching:
        memo = tree.table[entry]
        memo["key"], memo["misses"], memo["exact"] = key, best, best < limit
    return best


@inlined
def _weigh(tree: _Tree, first: int, end: int, depth: int) -> int:
    mass, total = tree.mass[depth], 0
    for cell in range(len(mass)):
        mass[cell] = 0
    for position in range(first, end):
        layout = tree.order[position]
        total += tree.weight[layout]
        for index in range(tree.cells.shape[1]):
            mass[tree.cells[layout, index]] += tree.weight[layout]
    tree.limits[0]["work"] -= (end - first) * tree.cells.shape[1]
    return total


@inlined
def _likeliest(tree: _Tree, depth: int, total: int) -> int:
    mass, best, most = tree.mass[depth], -1, 0
    for cell in range(len(mass)):
        if mass[cell] > most and not tree.shot[cell]:
            best, most = cell, mass[cell]
    if best >= 0 and most < HUNTING * total:
        for cell in range(len(mass)):
            if (
                mass[cell] * tree.preference[cell] > mass[best] * tree.preference[best]
                and not tree.shot[cell]
            ):
                best = cell
    return best


@inlined
def _rank(tree: _Tree, depth: int, total: int) -> int:
    """Sort the cells that may hold a ship, likeliest first, and return their number."""
    mass, ranked, count = tree.mass[depth], tree.ranked[depth], 0
    favourite = _likeliest(tree, depth, total) if tree.limits[0]["plies"] == 1 else -1
    hunting = favourite >= 0 and mass[favourite] < HUNTING * total
    for cell in range(len(mass)):
        if mass[cell] and not tree.shot[cell]:
            position = count
            while position:
                other = ranked[position - 1]
                if mass[other] >= mass[cell] * (
                    tree.preference[cell] / tree.preference[other] if hunting else 1
                ):
                    break
                ranked[position] = other
                position -= 1
            ranked[position] = cell
            count += 1
    tree.limits[0]["work"] -= count * count // 4
    return count


@inlined
def _least_misses(tree: _Tree, depth: int, options: int, missed: int, weight: int) -> int:
    """After a miss, each further shot can at best find its present mass of the `weight` that is left."""
    bound = 0
    for option in range(options):
        cell = tree.ranked[depth, option]
        weight -= tree.mass[depth, cell] * (cell != missed)
        if weight <= 0:
            break
        bound += weight * (cell != missed)
    return bound


@inlined
def _split_off_hits(tree: _Tree, first: int, end: int, depth: int, cell: int) -> int:
    """Move the layouts with a ship at `cell` to the end, noting their answers, and weigh those left."""
    order, owner, left = tree.order, tree.owner[cell], tree.mass[depth + 1]
    for other in range(len(left)):
        left[other] = tree.mass[depth, other]
    position = first
    while position < end:
        layout = order[position]
        if owner[layout] == 0:
            position += 1
            continue
        end -= 1
        order[position], order[end] = order[end], layout
        sunk = True
        for index in range(tree.cells.shape[1]):
            other = tree.cells[layout, index]
            left[other] -= tree.weight[layout]
            sunk &= (tree.shot[other] > 0) | (tree.owner[other, layout] != owner[layout])
        tree.heard[layout] = tree.answers[owner[layout], integer(sunk)]
    return end


@inlined
def _next_answer(tree: _Tree, start: int, end: int) -> int:
    """Gather the layouts that answer as the one at `start` does, and return where they stop."""
    order, answer, stop = tree.order, tree.heard[tree.order[start]], start
    for position in range(start, end):
        if tree.heard[order[position]] == answer:
            order[stop], order[position] = order[position], order[stop]
            stop += 1
    return stop
