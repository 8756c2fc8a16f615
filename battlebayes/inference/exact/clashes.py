"""Which placements of five ships clash with which, in the tables that `counting` sums over.

That module's docstring explains the roles a to e, and the items.
"""

from typing import NamedTuple

import numpy as np

from battlebayes.inference.geometry import clashing
from battlebayes.support.compiled import helper, integer

A, B, C, D, E = range(5)
ONE = np.uint64(1)
LINKS = np.array([(A, B), (A, C), (B, C), (A, D), (A, E), (B, D), (B, E), (D, C), (E, C), (D, E)])
A_TO_B, A_TO_C, B_TO_C, A_TO_D, A_TO_E, B_TO_D, B_TO_E, D_TO_C, E_TO_C, D_TO_E = range(len(LINKS))


class Roles(NamedTuple):
    """The placements alive for each of a to e, numbered from 0."""

    size: np.ndarray
    weight: np.ndarray


class Links(NamedTuple):
    """For placement `i` of `LINKS[k][0]`, the placements of `LINKS[k][1]` that clash with it.

    They stand in `near`, from `start[rows[k] + i]` up to the next start.
    """

    rows: np.ndarray
    start: np.ndarray
    near: np.ndarray


class Items(NamedTuple):
    """The placements of d, then those of e, then the clashing pairs in the order of their d."""

    weight: np.ndarray
    start: np.ndarray
    near: np.ndarray
    """From each item's start, the tally entries that c takes it from. A pair omits those of its d."""
    d: np.ndarray
    """Of each pair."""
    first_e: int
    first_pair: int
    n_c: int


@helper
def list_placements(
    weights: np.ndarray,
    alive: np.ndarray,
    ships: np.ndarray,
    roles: Roles,
    placement: np.ndarray,
    index: np.ndarray,
) -> None:
    """Number each role's living placements. `placement` and `index` lead from and to those numbers."""
    size, weight = roles
    for role in range(5):
        ship = ships[role]
        if ship < 0:
            size[role], placement[role, 0], weight[role, 0] = 1, 0, 1.0
            continue
        count = integer(0)  # In the interpreter, a plain 0 would take the narrow type of `alive`.
        for slot in range(weights.shape[1]):
            index[role, slot] = count if alive[ship, slot] else -1
            placement[role, count], weight[role, count] = slot, weights[ship, slot]
            count += alive[ship, slot]
        size[role] = count


@helper
def most_clashes(boxes: np.ndarray, ship: int, other: int, size: int) -> int:
    """A bound on how many of the `size` placements of `other` can clash with one of `ship`."""
    if ship < 0 or other < 0:
        return 0
    reach, other_reach = boxes[ship, 0, 3], boxes[other, 0, 3]
    return min(size, (reach + 3) * (other_reach + 3) + 3 * (reach + other_reach + 3))


@helper
def fill_links(
    shape: tuple[int, int, int],
    boxes: np.ndarray,
    ships: np.ndarray,
    size: np.ndarray,
    placement: np.ndarray,
    index: np.ndarray,
    links: Links,
) -> None:
    rows, start, near = links
    end = integer(0)
    for link in range(len(LINKS)):
        source, target = LINKS[link, 0], LINKS[link, 1]
        for local in range(size[source]):
            if ships[source] >= 0 and ships[target] >= 0:
                box = boxes[ships[source], placement[source, local]]
                taken = (box[0], box[1], box[2], box[3])
                end = clashing(shape, taken, boxes[ships[target], 0, 3] + 1, index[target], near, end)
            start[rows[link] + local + 1] = end


@helper
def list_items(
    weight: np.ndarray, links: Links, items: Items, containing: np.ndarray, seen: np.ndarray
) -> None:
    """Fill in the items, and for each placement of d and e the set of items that contain it."""
    rows, start, near = links
    item_weight, item_start, item_near, item_d, n_d, singles, n_c = items
    end = 0
    for item in range(singles):
        is_e = item >= n_d
        item_weight[item] = weight[E, item - n_d] if is_e else weight[D, item]
        containing[item, item >> 6] |= ONE << np.uint64(item & 63)
        row = rows[D_TO_C] + item
        for entry in range(start[row], start[row + 1]):
            item_near[end] = near[entry] + n_c * is_e
            end += 1
        item_start[item + 1] = end
    item = singles
    for d in range(n_d):
        row_d = rows[D_TO_C] + d
        for entry in range(start[row_d], start[row_d + 1]):
            seen[near[entry]] = d + 1
        for pair in range(start[rows[D_TO_E] + d], start[rows[D_TO_E] + d + 1]):
            e = integer(near[pair])
            item_weight[item], item_d[item] = weight[D, d] * weight[E, e], d
            containing[d, item >> 6] |= ONE << np.uint64(item & 63)
            containing[n_d + e, item >> 6] |= ONE << np.uint64(item & 63)
            for entry in range(start[rows[E_TO_C] + e], start[rows[E_TO_C] + e + 1]):
                item_near[end] = near[entry] + 2 * n_c
                end += seen[near[entry]] != d + 1
            item += 1
            item_start[item] = end


@helper
def mark_items(
    links: Links, size: np.ndarray, n_items: int, containing: np.ndarray, hit_by: np.ndarray
) -> None:
    """For each placement of a and of b, the set of items that it clashes with; and last, all items."""
    rows, start, near = links
    for link in (A_TO_D, A_TO_E, B_TO_D, B_TO_E):
        first_row = size[A] if LINKS[link, 0] == B else 0
        first_single = size[D] if LINKS[link, 1] == E else 0
        for local in range(size[LINKS[link, 0]]):
            marks = hit_by[first_row + local]
            for entry in range(start[rows[link] + local], start[rows[link] + local + 1]):
                added = containing[first_single + near[entry]]
                for word in range(len(marks)):
                    marks[word] |= added[word]
    for item in range(n_items):
        hit_by[-1, item >> 6] |= ONE << np.uint64(item & 63)
