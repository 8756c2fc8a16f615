"""Weighted layouts, grown hit by hit as a population.

At each hit, every partial layout that leaves it bare is replaced by all the ways to cover it. When that
makes too many, the heavy ones are kept and the light ones are thinned without bias (Fearnhead and
Clifford's resampling). So a position with few explanations is listed in full, each with its true weight,
and rival explanations that no Markov chain could pass between still come out in the right proportions.
The ships that cover no hit are then added one at a time, longest first, with resampling.
"""

from typing import NamedTuple

import numpy as np

from battlebayes.inference.geometry import covering
from battlebayes.inference.sampling.regrowth import (
    ABSENT,
    PROPOSE,
    Scratch,
    Tables,
    beside,
    copy,
    covered,
    lay_free,
)
from battlebayes.support.compiled import helper, integer, kernel
from battlebayes.support.splitmix import below, uniform

TRIES = 4
CHILD = np.dtype([("parent", np.int32), ("ship", np.int32), ("slot", np.int32)])
"""A partial layout, as the one before it with the ship that it adds, if any."""


class Brood(NamedTuple):
    children: np.ndarray
    weights: np.ndarray


@kernel
def grow(tables: Tables, scratch: Scratch, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Up to `size` layouts, and weights whose sum estimates the total. Failures weigh zero."""
    ships, room = len(tables.fixed), size * len(scratch.sums) if len(tables.hit_cells) else size
    layouts, parents = np.empty((size, ships), np.int64), np.empty((size, ships), np.int64)
    weights, child_weights = np.empty(size), np.empty(room)
    brood = Brood(np.empty(room, CHILD), child_weights)
    copy(tables.fixed, layouts[0])
    weights[0], count = 1.0, integer(1)
    for cell in tables.hit_cells:
        count = _branch(tables, scratch, layouts, weights, count, cell, brood)
        layouts, parents = parents, layouts
        count = _thin(scratch, parents, brood, count, layouts, weights)
    for row in range(count):
        for ship in tables.movable:
            if layouts[row, ship] != ABSENT:
                weights[row] /= tables.favour[ship, layouts[row, ship]]
    for ship in tables.movable:
        if count < size or not _mostly_useful(weights):
            layouts, parents = parents, layouts
            _resample(tables, scratch, parents, count, weights, child_weights, layouts)
            count = size
        for row in range(size):
            if layouts[row, ship] == ABSENT and weights[row] > 0:
                weights[row] *= lay_free(
                    tables, scratch, layouts[row], ship, integer(TRIES), integer(PROPOSE)
                )
    for row in range(count):
        _shuffle_twins(tables, scratch, layouts[row])
    return layouts[:count], weights[:count]


@helper
def _mostly_useful(weights: np.ndarray) -> bool:
    """Whether the effective sample size is at least half the real one."""
    total = squares = 0.0
    for weight in weights:
        total += weight
    for weight in weights:
        squares += (weight / total) ** 2
    return squares * len(weights) <= 2


@helper
def _resample(
    tables: Tables,
    scratch: Scratch,
    parents: np.ndarray,
    count: int,
    weights: np.ndarray,
    running: np.ndarray,
    layouts: np.ndarray,
) -> None:
    """Fill `layouts` with equally weighted copies of the first `count` parents, by systematic resampling."""
    total = 0.0
    for row in range(count):
        total += weights[row]
        running[row] = total
    parent, offset = 0, uniform(scratch.random)
    for row in range(len(layouts)):
        weights[row] = total / len(layouts)
        while parent < count - 1 and running[parent] <= (row + offset) * weights[row]:
            parent += 1
        copy(parents[parent] if count else tables.fixed, layouts[row])


@helper
def _branch(
    tables: Tables,
    scratch: Scratch,
    layouts: np.ndarray,
    weights: np.ndarray,
    count: int,
    cell: int,
    brood: Brood,
) -> int:
    """List the children, and return their number."""
    (children, child_weights), born = brood, 0
    for parent in range(count):
        layout = layouts[parent]
        if covered(tables, scratch, layout, len(scratch.ships), cell):
            child = children[born]
            child["parent"], child["ship"], child_weights[born] = parent, ABSENT, weights[parent]
            born += 1
            continue
        for ship in tables.movable:
            length = tables.boxes[ship, 0, 3] + 1
            copies = _absent_twins(tables, layout, ship)
            for way in range(2 * length * (copies > 0)):
                slot = covering(tables.shape, cell, length, way)
                if slot >= 0 and tables.claim[ship, slot] > 0:
                    child = children[born]
                    child["parent"], child["ship"], child["slot"] = parent, ship, slot
                    gain = copies * tables.claim[ship, slot] * beside(tables, layout, ship, slot)
                    child_weights[born] = weights[parent] * gain
                    born += child_weights[born] > 0
    return born


@helper
def _absent_twins(tables: Tables, layout: np.ndarray, ship: int) -> int:
    """The first absent ship of a kind stands for them all; the others count 0."""
    copies = 0
    for other in range(len(layout) * (layout[ship] == ABSENT)):
        if layout[other] == ABSENT and tables.twin[other] == tables.twin[ship]:
            if other < ship:
                return 0
            copies += 1
    return copies


@helper
def _shuffle_twins(tables: Tables, scratch: Scratch, layout: np.ndarray) -> None:
    for ship in range(len(layout)):
        chosen, met = ship, 1
        for other in range(tables.twin[ship], ship):
            if tables.twin[other] == tables.twin[ship]:
                met += 1
                chosen = other if below(scratch.random, met) == 0 else chosen
        layout[ship], layout[chosen] = layout[chosen], layout[ship]


@helper
def _thin(
    scratch: Scratch, parents: np.ndarray, brood: Brood, born: int, layouts: np.ndarray, weights: np.ndarray
) -> int:
    """Keep each child with probability priority / threshold, at most 1, and return how many are kept.

    The priority is the root of the weight, since later hits may yet vindicate a light child.
    """
    children, child_weights = brood
    for child in range(born):
        child_weights[child] = np.sqrt(child_weights[child])
    threshold = _threshold(child_weights, born, len(layouts))
    kept, due = 0, uniform(scratch.random) * threshold
    for child in range(born):
        priority = child_weights[child]
        if priority < threshold:
            due -= priority
            if due >= 0:
                continue
            due += threshold
        if kept < len(layouts):
            copy(parents[children[child]["parent"]], layouts[kept])
            if children[child]["ship"] != ABSENT:
                layouts[kept, children[child]["ship"]] = children[child]["slot"]
            weights[kept] = priority * max(priority, threshold)
            kept += 1
    return kept


@helper
def _threshold(weights: np.ndarray, count: int, size: int) -> float:
    threshold, heavy = np.inf if count > size else 0.0, -1
    while threshold > 0:
        above, light = 0, 0.0
        for child in range(count):
            above += weights[child] >= threshold
            light += weights[child] if weights[child] < threshold else 0.0
        if above <= heavy or above >= size:
            break
        threshold, heavy = light / (size - above), above
    return threshold
