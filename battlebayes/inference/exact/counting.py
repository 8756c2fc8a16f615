"""The weight of all legal layouts of up to five ships, and each placement's part in it.

Call the ships a, b, c, d and e. For given placements of a, b and c, the legal pairs of d and e weigh
D * E - Q: the weight of d's placements that clear all three, times e's, less the weight of the pairs
that clear all three but clash with each other.

D, E and Q are each a sum over *items*: placements of d, placements of e, and clashing pairs. A *tally*
of some items holds their D, E and Q for every placement of c. By inclusion and exclusion,

    tally(clear of a and b) = tally(all) - tally(hit by a) - tally(hit by b) + tally(hit by both).

Only the last term needs both a and b, and few items are in it. So the innermost loop, over c, is dense
arithmetic. The total is linear in each item's weight, so running the same terms backward gives the
marginals of d and e. A ship that is absent stands in as one placement that clashes with nothing.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from battlebayes.inference.exact.clashes import (
    A_TO_B,
    A_TO_C,
    B_TO_C,
    D_TO_E,
    LINKS,
    ONE,
    A,
    B,
    C,
    D,
    E,
    Items,
    Links,
    Roles,
    fill_links,
    list_items,
    list_placements,
    mark_items,
    most_clashes,
)
from battlebayes.support.compiled import helper, inlined, integer, kernel


class Sums(NamedTuple):
    tallies: np.ndarray
    """A row for each placement of a, then of b, then one for all items."""
    slopes: np.ndarray
    """The derivative of the total in each entry of those."""
    item_slope: np.ndarray
    share: np.ndarray
    """For each role and placement, the weight of the layouts that use it."""


@kernel
def count_five(
    shape: tuple[int, int, int],
    boxes: np.ndarray,
    weights: np.ndarray,
    alive: np.ndarray,
    ships: np.ndarray,
    scale: float,
    marginals: np.ndarray,
) -> float:
    """The total weight of `ships` (a to e; -1 for absent) on their `alive` placements.

    Overwrites `marginals[role, placement]` with `scale` times the weight of the layouts that use it.
    """
    slots = weights.shape[1]
    size = np.zeros(5, np.int64)
    placement = np.empty((5, slots), np.int64)
    index = np.empty((5, slots), np.int64)
    weight = np.empty((5, slots))
    roles = Roles(size, weight)
    list_placements(weights, alive, ships, roles, placement, index)
    n_a, n_b, n_c, n_d, n_e = size[A], size[B], size[C], size[D], size[E]

    rows = np.zeros(len(LINKS) + 1, np.int64)
    room = 0
    for link in range(len(LINKS)):
        source, target = LINKS[link, 0], LINKS[link, 1]
        rows[link + 1] = rows[link] + size[source]
        room += size[source] * most_clashes(boxes, ships[source], ships[target], size[target])
    start = np.zeros(rows[-1] + 1, np.uint32)
    links = Links(rows, start, np.empty(room + 1, np.uint32))
    fill_links(shape, boxes, ships, size, placement, index, links)

    n_pairs = integer(start[rows[D_TO_E + 1]]) - integer(start[rows[D_TO_E]])
    n_items = n_d + n_e + n_pairs
    widest = max(most_clashes(boxes, ships[D], ships[C], n_c), most_clashes(boxes, ships[E], ships[C], n_c))
    item_weight = np.empty(n_items)
    item_start = np.zeros(n_items + 1, np.uint32)
    item_near = np.empty(n_items * widest + 1, np.uint32)
    words = (n_items + 63) // 64
    containing = np.zeros((n_d + n_e, words), np.uint64)
    seen = np.zeros(n_c, np.int64)
    items = Items(item_weight, item_start, item_near, np.empty(n_items, np.int64), n_d, n_d + n_e, n_c)
    list_items(weight, links, items, containing, seen)

    hit_by = np.zeros((n_a + n_b + 1, words), np.uint64)
    mark_items(links, size, n_items, containing, hit_by)
    tallies = np.zeros((n_a + n_b + 1, 3 * n_c + 3))
    slopes = np.zeros((n_a + n_b + 1, 3 * n_c + 3))
    item_slope = np.zeros(n_items)
    share = np.zeros((5, slots))
    scratch = np.zeros((5, max(3 * n_c + 3, n_b)))
    total = _sum_over_a_and_b(roles, links, items, hit_by, Sums(tallies, slopes, item_slope, share), scratch)
    _share_out(size, links, items, item_slope, share)
    for role in range(5):
        for slot in range(slots):
            marginals[role, slot] = 0.0
        for local in range(size[role]):
            marginals[role, placement[role, local]] = scale * share[role, local]
    return total


@helper
def _tally(items: Items, first: np.ndarray, second: np.ndarray, sign: float, tally: np.ndarray) -> None:
    """Add the items in both sets. The last three entries hold D, E and Q; the rest what c takes away."""
    item_weight, _, _, item_d, n_d, singles, n_c = items
    lost_q, d, pending = tally[2 * n_c :], -1, 0.0
    for word in range(len(first)):
        bits = first[word] & second[word]
        while bits:
            item = 64 * word + integer(trailing_zeros(bits))
            bits &= bits - ONE
            added = sign * item_weight[item]
            if item >= singles:
                if item_d[item] != d:
                    _add_along(items, d, pending, lost_q)
                    d, pending = item_d[item], 0.0
                pending += added
            tally[3 * n_c + (item >= n_d) + (item >= singles)] += added
            _add_along(items, item, added, tally)
    _add_along(items, d, pending, lost_q)


@inlined
def _add_along(items: Items, item: int, added: float, tally: np.ndarray) -> None:
    if item >= 0:
        for entry in range(items.start[item], items.start[item + 1]):
            tally[items.near[entry]] += added


@inlined
def _sum_along(items: Items, item: int, slope: np.ndarray) -> float:
    total = 0.0
    for entry in range(items.start[item], items.start[item + 1]):
        total += slope[items.near[entry]]
    return total


@helper
def _untally(
    items: Items,
    first: np.ndarray,
    second: np.ndarray,
    sign: float,
    slope: np.ndarray,
    item_slope: np.ndarray,
) -> None:
    """`_tally` backward: from the total's slope in each entry to its slope in each item's weight."""
    _, _, _, item_d, n_d, singles, n_c = items
    slope_q, d, shared = slope[2 * n_c :], -1, 0.0
    for word in range(len(first)):
        bits = first[word] & second[word]
        while bits:
            item = 64 * word + integer(trailing_zeros(bits))
            bits &= bits - ONE
            if item >= singles and item_d[item] != d:
                d, shared = item_d[item], _sum_along(items, item_d[item], slope_q)
            rise = (
                slope[3 * n_c + (item >= n_d) + (item >= singles)] - shared - _sum_along(items, item, slope)
            )
            item_slope[item] += sign * rise


@helper
def _sum_over_a_and_b(
    roles: Roles, links: Links, items: Items, hit_by: np.ndarray, sums: Sums, scratch: np.ndarray
) -> float:
    """Loop over a and b. Fills the shares of a, b and c, and the items' slopes."""
    (size, weight), (rows, start, near), (tallies, slopes, item_slope, share) = roles, links, sums
    n_a, n_b, n_c = size[A], size[B], size[C]
    width = 3 * n_c + 3
    free_b, clear_of_a, free_c, tally, slope = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    for row in range(len(tallies)):
        _tally(items, hit_by[row], hit_by[row], 1.0 if row == n_a + n_b else -1.0, tallies[row])
    total = 0.0
    for a in range(n_a):
        _clear_of(weight[B], n_b, rows[A_TO_B] + a, start, near, free_b)
        _clear_of(weight[C], n_c, rows[A_TO_C] + a, start, near, clear_of_a)
        tally_a, slope_a = tallies[a], slopes[a]
        for entry in range(width):
            tally_a[entry] += tallies[-1, entry]
        for b in range(n_b):
            if free_b[b] == 0:
                continue
            tally_b, slope_b = tallies[n_a + b], slopes[n_a + b]
            _clear_of(clear_of_a, n_c, rows[B_TO_C] + b, start, near, free_c)
            for entry in range(width):
                tally[entry] = tally_a[entry] + tally_b[entry]
            _tally(items, hit_by[a], hit_by[n_a + b], 1.0, tally)
            both = _sum_over_c(n_c, weight[A, a] * free_b[b], free_c, tally, slope, share[C])
            _untally(items, hit_by[a], hit_by[n_a + b], 1.0, slope, item_slope)
            for entry in range(width):
                slope_a[entry] += slope[entry]
                slope_b[entry] += slope[entry]
            share[A, a] += both
            share[B, b] += both
            total += both
        for entry in range(width):
            slopes[-1, entry] += slope_a[entry]
    for row in range(len(tallies)):
        _untally(items, hit_by[row], hit_by[row], 1.0 if row == n_a + n_b else -1.0, slopes[row], item_slope)
    return total


@helper
def _clear_of(
    weight: np.ndarray, size: int, row: int, start: np.ndarray, near: np.ndarray, out: np.ndarray
) -> None:
    for local in range(size):
        out[local] = weight[local]
    for entry in range(start[row], start[row + 1]):
        out[near[entry]] = 0.0


@helper
def _sum_over_c(
    n_c: int, outer: float, free_c: np.ndarray, tally: np.ndarray, slope: np.ndarray, share_c: np.ndarray
) -> float:
    all_d, all_e, all_q = tally[3 * n_c], tally[3 * n_c + 1], tally[3 * n_c + 2]
    lost_e, lost_q, slope_e, slope_q = tally[n_c:], tally[2 * n_c :], slope[n_c:], slope[2 * n_c :]
    total = sum_d = sum_e = sum_q = 0.0
    for c in range(n_c):
        three = outer * free_c[c]
        free_d, free_e = all_d - tally[c], all_e - lost_e[c]
        layouts = three * (free_d * free_e - (all_q - lost_q[c]))
        share_c[c] += layouts
        slope[c], slope_e[c], slope_q[c] = three * free_e, three * free_d, -three
        total += layouts
        sum_d += three * free_e
        sum_e += three * free_d
        sum_q -= three
    slope[3 * n_c], slope[3 * n_c + 1], slope[3 * n_c + 2] = sum_d, sum_e, sum_q
    return total


@helper
def _share_out(
    size: np.ndarray, links: Links, items: Items, item_slope: np.ndarray, share: np.ndarray
) -> None:
    """Credit each item's part of the total to the placements of d and e in it."""
    rows, start, near = links
    item_weight, n_d, item = items.weight, items.first_e, items.first_pair
    for e in range(size[E]):
        share[E, e] = item_weight[n_d + e] * item_slope[n_d + e]
    for d in range(n_d):
        share[D, d] = item_weight[d] * item_slope[d]
        for pair in range(start[rows[D_TO_E] + d], start[rows[D_TO_E] + d + 1]):
            part = item_weight[item] * item_slope[item]
            share[D, d] += part
            share[E, near[pair]] += part
            item += 1


INNER_LOOPS = (fill_links, list_items, mark_items, _sum_over_a_and_b)
"""What is too slow to interpret even once."""
