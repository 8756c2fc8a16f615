"""Shortest paths for the sprites that follow them, around the obstacles with which the level began."""

from battlebayes.support.compiled import helper, integer
from learning.yolo.observation import DOWN, LEFT, NIL, RIGHT, STEP_X, STEP_Y, UP
from learning.yolo.vgdl.records import NONE, ROUTE_BYTES, World


@helper
def cell_at(world: World, x: int, y: int) -> int:
    column, row = int(x * world.cells_per_pixel), int(y * world.cells_per_pixel)
    return row * world.width + column if 0 <= column < world.width and 0 <= row < world.height else NONE


@helper
def _pop(world: World, size: int) -> int:
    """Take the nearest cell from a heap that is left with `size`.

    Which of several equal paths a sprite takes depends on this: ties fall as in Java's priority queue.
    """
    heap, depths = world.heap, world.depths
    nearest, last, at = heap[0], heap[size], 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += child + 1 < size and depths[heap[child + 1]] < depths[heap[child]]
        if depths[last] <= depths[heap[child]]:
            break
        heap[at], at = heap[child], child
    heap[at] = last
    return integer(nearest)


@helper
def _search(world: World, start: int, table: int) -> None:
    """Note the first step toward every cell, in `world.routes` from `table` on."""
    for cell in range(world.width * world.height):
        world.routes[table + cell] = NIL
    world.heap[0], world.depths[start], size = start, 0, integer(not world.obstacles[start])
    while size:
        size -= 1
        cell = _pop(world, size)
        for way in (UP, DOWN, LEFT, RIGHT):
            x, y = cell % world.width + STEP_X[way], cell // world.width + STEP_Y[way]
            near = y * world.width + x
            inside = 0 <= x < world.width and 0 <= y < world.height
            if inside and near != start and not world.obstacles[near] and world.routes[table + near] == NIL:
                world.routes[table + near] = way if cell == start else world.routes[table + cell]
                world.heap[size], world.depths[near] = near, world.depths[cell] + 1
                size += 1


@helper
def first_step(world: World, start: int, goal: int) -> int:
    """From one cell to another; `NIL` if they are the same or no path joins them."""
    if start == NONE or goal == NONE:
        return NIL
    cells = world.width * world.height
    slot = start % (ROUTE_BYTES // cells)
    if world.route_starts[slot] != start:
        world.route_starts[slot] = start
        _search(world, start, slot * cells)
    return integer(world.routes[slot * cells + goal])
