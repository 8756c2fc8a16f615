"""The sampler's one move: lift some ships off the board and lay them again.

Each hit that they leave bare gets one of them, drawn from all the ways to cover it. The rest go
where there are no hits. The product of the sums drawn from is the layout's weight over the chance of
proposing it (Rosenbluth's weight), and so one routine does two jobs:

- Accepting by the ratio of the new weight to the old makes a Markov chain
  (configurational-bias Monte Carlo). It can explain a row of hits anew, which moving one ship cannot.
- Tolerating bare hits and homeless ships, and accepting when they grow fewer, finds a first layout.
"""

from typing import NamedTuple

import numpy as np

from battlebayes.inference.geometry import cells_of, clashing, covering, relation, squared_gap
from battlebayes.support.compiled import inlined, integer, kernel
from battlebayes.support.splitmix import below, uniform

PROPOSE, RETRACE, REPAIR = range(3)
ABSENT = -1
SETBACK_CHANCE = 0.02
"""A repair that makes things worse by one is accepted this often, to leave dead ends."""


class Tables(NamedTuple):
    shape: tuple[int, int, int]
    boxes: np.ndarray
    pairs: np.ndarray
    """Empty if all relations weigh the same."""
    hits: np.ndarray
    hit_cells: np.ndarray
    """The hits that no fixed ship covers."""
    claim: np.ndarray
    """The weight of each placement that covers hits, times its `favour`."""
    favour: np.ndarray
    """How much likelier a placement is proposed than its weight alone would make it."""
    free: np.ndarray
    """The weight of each placement that covers no hit."""
    running: np.ndarray
    """For each ship, the running total of `free`."""
    guide: np.ndarray
    """Where to start searching `running`, for each of as many equal slices of its total."""
    movable: np.ndarray
    """The ships with more than one placement, longest first."""
    fixed: np.ndarray
    """A layout of the other ships, with the movable ones absent."""
    twin: np.ndarray
    """For each ship, the first one with the same length and weights."""


class Scratch(NamedTuple):
    random: np.ndarray
    ships: np.ndarray
    """The movable ships. The lifted ones come first."""
    bare: np.ndarray
    options: np.ndarray
    sums: np.ndarray
    old: np.ndarray
    spare: np.ndarray


@kernel
def drop_contact_with_hits(
    shape: tuple[int, int, int], boxes: np.ndarray, hits: np.ndarray, weights: np.ndarray
) -> None:
    """Zero the placements that lie too close to a hit without covering it."""
    every, found = np.arange(weights.shape[1]), np.empty(weights.shape[1] + 1, np.uint32)
    for cell in range(len(hits)):
        row, col = cell // shape[1], cell % shape[1]
        for ship in range(len(weights) * (hits[cell] > 0)):
            length = boxes[ship, 0, 3] + 1
            for entry in range(clashing(shape, (row, col, row, col), length, every, found, integer(0))):
                box = boxes[ship, found[entry]]
                if not (box[0] <= row <= box[2] and box[1] <= col <= box[3]):
                    weights[ship, found[entry]] = 0.0


@kernel
def repair(tables: Tables, scratch: Scratch, steps: int, layout: np.ndarray) -> bool:
    """Search for a layout with no fault."""
    copy(tables.fixed, layout)
    faults = len(tables.hits) + 2 * len(layout)
    for _ in range(steps):
        copy(layout, scratch.old)
        lifted = _choose(scratch)
        for position in range(len(scratch.ships)):
            if position >= lifted and layout[scratch.ships[position]] == ABSENT:
                _swap(scratch.ships, lifted, position)
                lifted += 1
        for position in range(lifted):
            layout[scratch.ships[position]] = ABSENT
        bare = _bare_hits(tables, scratch, layout)
        for position in range(bare):
            _swap(scratch.bare, position, below(scratch.random, position + 1))
        _regrow(tables, scratch, layout, lifted, bare, integer(20), integer(REPAIR))
        new_faults = _bare_hits(tables, scratch, layout)
        for ship in range(len(layout)):
            new_faults += 2 * (layout[ship] == ABSENT)
        if new_faults == 0:
            return True
        if uniform(scratch.random) < SETBACK_CHANCE ** float(new_faults - faults):
            faults = new_faults
        else:
            copy(scratch.old, layout)
    return False


@inlined
def step(tables: Tables, scratch: Scratch, layout: np.ndarray) -> None:
    """One move of the Markov chain."""
    lifted, bare = _choose(scratch), 0
    copy(layout, scratch.old)
    for position in range(lifted):
        ship = scratch.ships[position]
        if tables.claim[ship, layout[ship]] > 0:
            for cell in cells_of(tables.shape[1], tables.boxes[ship, layout[ship]]):
                if tables.hits[cell]:
                    bare = _insert(scratch.bare, integer(bare), cell)
        layout[ship] = ABSENT
    copy(layout, scratch.spare)
    tries = min(lifted, 3)
    new = _regrow(tables, scratch, layout, lifted, bare, tries, integer(PROPOSE))
    if new > 0:
        old = _regrow(tables, scratch, scratch.spare, lifted, bare, tries, integer(RETRACE))
        if uniform(scratch.random) * old < new:
            return
    copy(scratch.old, layout)


@inlined
def _regrow(
    tables: Tables, scratch: Scratch, layout: np.ndarray, lifted: int, bare: int, tries: int, mode: int
) -> float:
    """Lay the lifted ships, or with RETRACE weigh the way to `scratch.old`. Zero is a dead end."""
    weight = 1.0
    for position in range(bare):
        cell = scratch.bare[position]
        if not covered(tables, scratch, layout, lifted, cell):
            weight *= _cover(tables, scratch, layout, lifted, cell, mode)
            if weight == 0 and mode != REPAIR:
                return 0.0
    for position in range(lifted):
        if layout[scratch.ships[position]] == ABSENT:
            weight *= lay_free(tables, scratch, layout, scratch.ships[position], tries, mode)
            if weight == 0 and mode != REPAIR:
                return 0.0
    return weight


@inlined
def _cover(tables: Tables, scratch: Scratch, layout: np.ndarray, lifted: int, cell: int, mode: int) -> float:
    count, total, chosen = 0, 0.0, 0
    for position in range(lifted):
        ship = scratch.ships[position]
        length = tables.boxes[ship, 0, 3] + 1
        for way in range(2 * length * (layout[ship] == ABSENT)):
            slot = covering(tables.shape, cell, length, way)
            if slot >= 0 and tables.claim[ship, slot] > 0:
                total += tables.claim[ship, slot] * beside(tables, layout, ship, slot)
                scratch.options[count, 0], scratch.options[count, 1], scratch.sums[count] = ship, slot, total
                chosen = count if slot == scratch.old[ship] else chosen
                count += 1
    if total == 0:
        return 0.0
    if mode != RETRACE:
        point, chosen = uniform(scratch.random) * total, 0
        while scratch.sums[chosen] <= point:
            chosen += 1
    ship, slot = scratch.options[chosen, 0], scratch.options[chosen, 1]
    layout[ship] = slot
    return total / tables.favour[ship, slot]


@inlined
def lay_free(tables: Tables, scratch: Scratch, layout: np.ndarray, ship: int, tries: int, mode: int) -> float:
    available, total, chosen = tables.running[ship, -1], 0.0, ABSENT
    for attempt in range(tries * (available > 0)):
        if mode == RETRACE and attempt == 0:
            slot = scratch.old[ship]
        else:
            point = uniform(scratch.random)
            slot = tables.guide[ship, int(point * tables.guide.shape[1])]
            while tables.running[ship, slot] <= point * available:
                slot += 1
        weight = beside(tables, layout, ship, slot)
        total += weight
        if weight > 0 and (
            chosen == ABSENT or (mode != RETRACE and uniform(scratch.random) * total < weight)
        ):
            chosen = slot
    layout[ship] = chosen
    return available * total / tries


@inlined
def beside(tables: Tables, layout: np.ndarray, ship: int, slot: int) -> float:
    """The weight of a placement's relations to the ships on the board; zero if it clashes with one."""
    weight, box = 1.0, tables.boxes[ship, slot]
    for other in range(len(layout)):
        if layout[other] != ABSENT:
            other_box = tables.boxes[other, layout[other]]
            if squared_gap(box, other_box) <= tables.shape[2]:
                return 0.0
            if len(tables.pairs):
                weight *= tables.pairs[relation(box, other_box)]
    return weight


@inlined
def covered(tables: Tables, scratch: Scratch, layout: np.ndarray, lifted: int, cell: int) -> bool:
    row, col = cell // tables.shape[1], cell % tables.shape[1]
    for position in range(lifted):
        ship = scratch.ships[position]
        if layout[ship] != ABSENT:
            box = tables.boxes[ship, layout[ship]]
            if box[0] <= row <= box[2] and box[1] <= col <= box[3]:
                return True
    return False


@inlined
def _bare_hits(tables: Tables, scratch: Scratch, layout: np.ndarray) -> int:
    count = 0
    for cell in tables.hit_cells:
        scratch.bare[count] = cell
        count += not covered(tables, scratch, layout, len(scratch.ships), cell)
    return count


@inlined
def _choose(scratch: Scratch) -> int:
    """Shuffle some ships to the front, mostly few. The choice must not depend on the layout."""
    ships, lifted = scratch.ships, 0
    while lifted < len(ships) and (lifted == 0 or uniform(scratch.random) < 0.55):
        _swap(ships, lifted, lifted + below(scratch.random, len(ships) - lifted))
        lifted += 1
    return lifted


@inlined
def _insert(ordered: np.ndarray, count: int, value: int) -> int:
    position = count
    while position and ordered[position - 1] > value:
        ordered[position] = ordered[position - 1]
        position -= 1
    ordered[position] = value
    return count + 1


@inlined
def _swap(values: np.ndarray, first: int, second: int) -> None:
    values[first], values[second] = values[second], values[first]


@inlined
def copy(source: np.ndarray, target: np.ndarray) -> None:
    for position in range(len(source)):
        target[position] = source[position]
