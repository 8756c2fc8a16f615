"""The exact posterior: branch until at most five ships are unsettled, then count them all at once.

A node of the search holds the placements still alive for each ship. While some hit is unexplained, the
node branches on which ship *claims* it, and with which other hits. When none is, it is counted. It
branches further, on one ship's every placement, if more than five ships are unsettled, or if counting
would lose precision: the count subtracts, and extreme weights can leave little but rounding error.
"""

import numpy as np

from battlebayes.inference.exact.counting import count_five
from battlebayes.inference.exact.nodes import (
    CLAIMED,
    FIXED,
    OPEN,
    Grid,
    Node,
    descend,
    hardest_hit,
    hit_span,
    propagate,
    settle,
)
from battlebayes.inference.geometry import covering
from battlebayes.support.compiled import helper, integer, kernel

COUNTED_AT_ONCE = 5
OVER_BUDGET = -1.0
LEAST_LEGAL_SHARE = 1e-5
"""A count is trusted if the total is known to reach this share of the weight of all its combinations."""
ROUNDING = 1e-14
CONTACT_COST = (1.0, 5.0, 8.0)
"""How much more a count costs under each touching rule."""
BRANCH = np.dtype([(name, np.int64) for name in ("level", "ship", "slot", "status", "copies")])
"""A node to visit: the ship that it settles, where and how, and how many twins could have done so."""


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
        descend(alive, status, unexplained, level)
        node = Node(alive[level], status[level], unexplained[level])
        budget -= n_ships * slots
        if budget < 0:
            return OVER_BUDGET, marginals, listed
        if branch["ship"] >= 0:
            settle(grid, node, branch["ship"], branch["slot"], branch["status"])
        if not propagate(grid, node, size):
            continue
        cell = hardest_hit(shape, boxes, node)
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
            if unsettled <= COUNTED_AT_ONCE:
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
                span, is_new = hit_span(shape[1], boxes[ship, slot], hits), True
                for branch in range(own_branches, top):
                    is_new &= span != hit_span(shape[1], boxes[ship, stack[branch]["slot"]], hits)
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
