"""The exact posterior: branch until at most five ships are unsettled, then count them all at once.

A node of the search holds the placements still alive for each ship. While some hit is unexplained, the
node branches on which ship *claims* it, and with which other hits. When none is, it is counted. It
branches further, on one ship's every placement, if more than five ships are unsettled, or if counting
would lose precision: the count subtracts, and extreme weights can leave little but rounding error.
"""

from typing import NamedTuple

import numpy as np

from battlebayes.inference.counting import count_five
from battlebayes.inference.geometry import cells_of, clashing, covering
from battlebayes.support.compiled import helper, integer, kernel

OPEN, CLAIMED, FIXED = range(3)
OVER_BUDGET = -1.0
LEAST_LEGAL_SHARE = 1e-5
"""A count is trusted if the total is known to reach this share of the weight of all its combinations."""
ROUNDING = 1e-14
CONTACT_COST = (1.0, 5.0, 8.0)
"""How much more a count costs under each touching rule."""
BRANCH = np.dtype([(name, np.int64) for name in ("level", "ship", "slot", "status", "copies")])
"""A node to visit: the ship that it settles, where and how, and how many twins could have done so."""


class Node(NamedTuple):
    alive: np.ndarray
    """For each ship, the placements that are left."""
    status: np.ndarray
    unexplained: np.ndarray
    """The hits that no ship has claimed."""


class Grid(NamedTuple):
    shape: tuple[int, int, int]
    boxes: np.ndarray
    hits: np.ndarray
    every: np.ndarray
    """All placements in order, for `clashing`."""
    found: np.ndarray
    """Room for what it lists."""


@kernel
def solve(
    shape: tuple[int, int, int],
    boxes: np.ndarray,
    weights: np.ndarray,
    hits: np.ndarray,
    budget: float,
    listing: np.ndarray,
) -> tuple[float, np.ndarray, int]:
    """Sum over the legal layouts that cover all `hits`, a mask of cells.

    Returns their total weight, the weight that uses each placement, and how many were listed. If
    `listing` has rows, the layouts are written there one by one instead of being summed. The total is
    OVER_BUDGET if they do not fit, or if the work passes `budget`: a unit takes 2 to 3 ns.
    """
    n_ships, slots = weights.shape
    depth = 2 * n_ships + 2
    alive = np.empty((depth, n_ships, slots), np.uint8)
    status = np.zeros((depth, n_ships), np.int64)
    unexplained = np.empty((depth, len(hits)), np.uint8)
    copies = np.empty(depth)
    twin = np.empty(n_ships, np.int64)
    size = np.empty(n_ships, np.int64)
    order = np.empty(n_ships + 5, np.int64)
    grid = Grid(shape, boxes, hits, np.arange(slots), np.empty(slots + 1, np.uint32))
    stack = np.empty(n_ships * (slots + 2 * n_ships * max(shape[0], shape[1])), BRANCH)
    marginals = np.zeros((n_ships, slots))
    counted = np.empty((5, slots))
    _start(grid, weights, len(listing) == 0, Node(alive[0], status[0], unexplained[0]), twin)
    copies[0] = 1.0
    top = _push(stack, integer(0), (1, -1, 0, OPEN, 1))
    total, least_total, listed = 0.0, 0.0, integer(0)
    while top:
        top -= 1
        branch = stack[top]
        level = branch["level"]
        copies[level] = copies[level - 1] * branch["copies"]
        _descend(alive, status, unexplained, level)
        node = Node(alive[level], status[level], unexplained[level])
        budget -= n_ships * slots
        if budget < 0:
            return OVER_BUDGET, marginals, listed
        if branch["ship"] >= 0:
            _settle(grid, node, branch["ship"], branch["slot"], branch["status"])
        if not _propagate(grid, node, size):
            continue
        cell = _hardest_hit(shape, boxes, node)
        if cell >= 0:
            top = _push_claims(grid, node, twin, cell, stack, top, level + 1)
            continue
        unsettled = _by_size(node.status, size, order)
        if len(listing):
            if unsettled <= 1:
                listed = _list(node.alive, order[-1], listing, listed)
                if listed > len(listing):
                    return OVER_BUDGET, marginals, len(listing)
                continue
        else:
            cost = _cost(shape, size, order, unsettled)
            if cost > budget:
                return OVER_BUDGET, marginals, 0
            if unsettled <= 5:
                budget -= cost
                settled, ceiling = _products(weights, node)
                scale = copies[level] * settled
                legal = 1.0
                if unsettled:
                    legal = count_five(shape, boxes, weights, node.alive, order[-5:], scale, counted)
                noise = ROUNDING * scale * ceiling
                least_total = max(least_total, total + scale * legal - noise)
                if least_total >= LEAST_LEGAL_SHARE * scale * ceiling:
                    legal *= scale * legal > noise
                    total += scale * legal
                    _credit(node, order[-5:], counted, scale * legal, noise, marginals)
                    continue
        ship = order[len(order) - unsettled]
        for slot in range(slots):
            if node.alive[ship, slot]:
                top = _push(stack, top, (level + 1, ship, slot, FIXED, 1))
    _average_twins(twin, marginals)
    return total, marginals, listed


@helper
def _start(grid: Grid, weights: np.ndarray, use_twins: bool, root: Node, twin: np.ndarray) -> None:
    """Fill the root. Twins are ships of equal length and weights: one claims a hit on behalf of all."""
    boxes, hits, alive, unexplained = grid.boxes, grid.hits, root.alive, root.unexplained
    for cell in range(len(hits)):
        unexplained[cell] = hits[cell] > 0
    for ship in range(len(weights)):
        for slot in range(weights.shape[1]):
            alive[ship, slot] = weights[ship, slot] > 0
    for ship in range(len(weights)):
        twin[ship] = ship
        for other in range(ship * use_twins):
            differences = abs(boxes[ship, 0, 3] - boxes[other, 0, 3])
            for slot in range(weights.shape[1]):
                differences += weights[ship, slot] != weights[other, slot]
            if differences == 0:
                twin[ship] = twin[other]


@helper
def _push(stack: np.ndarray, top: int, branch: tuple[int, int, int, int, int]) -> int:
    own = stack[top]
    own["level"], own["ship"], own["slot"], own["status"], own["copies"] = branch
    return top + 1


@helper
def _descend(alive: np.ndarray, status: np.ndarray, unexplained: np.ndarray, level: int) -> None:
    for ship in range(alive.shape[1]):
        status[level, ship] = status[level - 1, ship]
        source, target = alive[level - 1, ship], alive[level, ship]
        for slot in range(len(source)):
            target[slot] = source[slot]
    for cell in range(unexplained.shape[1]):
        unexplained[level, cell] = unexplained[level - 1, cell]


@helper
def _hit_span(cols: int, box: np.ndarray, hits: np.ndarray) -> tuple[int, int]:
    """The first and last hit under a placement, or -1."""
    first = last = -1
    for cell in cells_of(cols, box):
        if hits[cell]:
            first, last = cell if first < 0 else first, cell
    return first, last


@helper
def _settle(grid: Grid, node: Node, ship: int, chosen: int, change: int) -> None:
    """Fix a ship on a placement, or let it claim that placement's hits. The others must keep clear."""
    alive, status, unexplained = node
    shape, boxes, hits, every, found = grid
    cols, box = shape[1], boxes[ship, chosen]
    first, last = _hit_span(cols, box, hits)
    for slot in range(alive.shape[1]):
        if alive[ship, slot] and slot != chosen:
            alive[ship, slot] = change == CLAIMED and _hit_span(cols, boxes[ship, slot], hits) == (
                first,
                last,
            )
    status[ship] = change
    taken = (box[0], box[1], box[2], box[3])
    if change == CLAIMED:
        taken = (first // cols, first % cols, last // cols, last % cols)
    for row in range(taken[0], taken[2] + 1):
        for col in range(taken[1], taken[3] + 1):
            unexplained[row * cols + col] = 0
    for other in range(len(alive)):
        if other != ship and status[other] != FIXED:
            for entry in range(clashing(shape, taken, boxes[other, 0, 3] + 1, every, found, integer(0))):
                alive[other, found[entry]] = 0


@helper
def _propagate(grid: Grid, node: Node, size: np.ndarray) -> bool:
    """Fix each ship that has one placement left, and count the others'. False if one has none."""
    alive, status, _ = node
    changed = True
    while changed:
        changed = False
        for ship in range(len(alive)):
            if status[ship] == FIXED:
                continue
            count = last = np.int32(0)
            for slot in range(alive.shape[1]):
                count += alive[ship, slot]
                last += alive[ship, slot] * np.int32(slot)
            size[ship] = count
            if count == 0:
                return False
            if count == 1:
                _settle(grid, node, ship, integer(last), integer(FIXED))
                changed = True
    return True


@helper
def _hardest_hit(shape: tuple[int, int, int], boxes: np.ndarray, node: Node) -> int:
    """The unexplained hit that the fewest placements cover, or -1."""
    alive, status, unexplained = node
    hardest, fewest = -1, alive.size + 1
    for cell in range(len(unexplained)):
        if unexplained[cell]:
            options = 0
            for ship in range(len(alive)):
                length = boxes[ship, 0, 3] + 1
                for way in range(2 * length * (status[ship] == OPEN)):
                    slot = covering(shape, cell, length, way)
                    options += slot >= 0 and alive[ship, slot] > 0
            if options < fewest:
                hardest, fewest = cell, options
    return hardest


@helper
def _push_claims(
    grid: Grid, node: Node, twin: np.ndarray, cell: int, stack: np.ndarray, top: int, level: int
) -> int:
    """One branch for each open ship and each set of hits that it can cover along with `cell`."""
    alive, status, _ = node
    shape, boxes, hits = grid.shape, grid.boxes, grid.hits
    for ship in range(len(alive)):
        twins = earlier_twins = 0
        for other in range(len(alive)):
            if status[other] == OPEN and twin[other] == twin[ship]:
                twins += 1
                earlier_twins += other < ship
        if status[ship] != OPEN or earlier_twins:
            continue
        length, own_branches = boxes[ship, 0, 3] + 1, top
        for way in range(2 * length):
            slot = covering(shape, cell, length, way)
            if slot >= 0 and alive[ship, slot]:
                span, is_new = _hit_span(shape[1], boxes[ship, slot], hits), True
                for branch in range(own_branches, top):
                    is_new &= span != _hit_span(shape[1], boxes[ship, stack[branch]["slot"]], hits)
                if is_new:
                    top = _push(stack, top, (level, ship, slot, CLAIMED, twins))
    return top


@helper
def _by_size(status: np.ndarray, size: np.ndarray, order: np.ndarray) -> int:
    """End `order` with the unsettled ships, fewest placements first, after -1s. Return their number."""
    for position in range(len(order)):
        order[position] = -1
    unsettled = 0
    for ship in range(len(status)):
        if status[ship] != FIXED:
            unsettled += 1
            position = len(order) - unsettled
            while position + 1 < len(order) and size[order[position + 1]] <= size[ship]:
                order[position] = order[position + 1]
                position += 1
            order[position] = ship
    return unsettled


@helper
def _cost(shape: tuple[int, int, int], size: np.ndarray, order: np.ndarray, unsettled: int) -> float:
    if unsettled == 0:
        return 0.0
    combinations = 1.0
    for position in range(len(order) - unsettled, len(order) - 2):
        combinations *= size[order[position]]
    return CONTACT_COST[shape[2]] * (2 * combinations + 20.0 * size[order[-1]] * 3.0 ** min(unsettled - 1, 4))


@helper
def _products(weights: np.ndarray, node: Node) -> tuple[float, float]:
    """The weight of the fixed ships, and that of all combinations of the others, legal or not."""
    alive, status, _ = node
    settled = ceiling = 1.0
    for ship in range(len(alive)):
        own = 0.0
        for slot in range(alive.shape[1]):
            own += weights[ship, slot] * alive[ship, slot]
        if status[ship] == FIXED:
            settled *= own
        else:
            ceiling *= own
    return settled, ceiling


@helper
def _credit(
    node: Node, ships: np.ndarray, counted: np.ndarray, total: float, noise: float, marginals: np.ndarray
) -> None:
    alive, status, _ = node
    for ship in range(len(alive)):
        if status[ship] == FIXED:
            for slot in range(alive.shape[1]):
                marginals[ship, slot] += total * alive[ship, slot]
    for role in range(5):
        if ships[role] >= 0:
            for slot in range(alive.shape[1]):
                part = counted[role, slot]
                marginals[ships[role], slot] += part if part > noise else 0.0


@helper
def _list(alive: np.ndarray, last_ship: int, listing: np.ndarray, listed: int) -> int:
    """Write the layouts of a node where only `last_ship`, if any, is unsettled, as far as there is room."""
    first = listed
    for slot in range(alive.shape[1]):
        if alive[max(last_ship, 0), slot]:
            if listed < len(listing):
                listing[listed, max(last_ship, 0)] = slot
            listed += 1
    for ship in range(len(alive)):
        if ship != last_ship:
            slot = 0
            while not alive[ship, slot]:
                slot += 1
            for row in range(first, min(listed, len(listing))):
                listing[row, ship] = slot
    return listed


@helper
def _average_twins(twin: np.ndarray, marginals: np.ndarray) -> None:
    for ship in range(len(twin)):
        members = 0
        for other in range(len(twin)):
            members += twin[other] == ship
        for slot in range(marginals.shape[1] * (members > 1)):
            shared = 0.0
            for other in range(ship, len(twin)):
                shared += marginals[other, slot] * (twin[other] == ship)
            for other in range(ship, len(twin)):
                if twin[other] == ship:
                    marginals[other, slot] = shared / members
