"""The field as a grid of cells: distances to what is worth reaching, and the weight of each action."""

import numpy as np

from battlebayes.support.compiled import inlined, kernel
from learning.yolo.knowledge.chances import AIM_X, AIM_Y, BLOCKED, DEATH
from learning.yolo.observation import (
    BLOCK,
    DX,
    DY,
    FACING_X,
    FACING_Y,
    GAIT,
    HEIGHT,
    NIL,
    STEP_X,
    STEP_Y,
    STEPPED,
    TYPE,
    USE,
    WIDTH,
    Observation,
    X,
    Y,
)

FAR = 1e6
# Columns of `terrain`, by type: the extra cost of entering its cell (`FAR` for a barrier) and each cell
# beside it; how many cells' walk it is worth to touch, and to shoot; the type of its exits, or -1; the
# share of its step that it takes each tick, if it keeps a course; whether a shot removes it; and whether
# a step onto it may do something even if it is blocked.
COST, MENACE, LURE, PREY, EXIT, PACE, BREAKS, YIELDS = range(8)
TERRAIN_COLUMNS = 8
# Layers of a map. A cell's `DISTANCE` is the least cost of reaching a lure from it, less that lure.
# `BOREDOM` is taken off the lures in a cell.
DISTANCE, ENTRY, BREAKABLE, YIELDING, BOREDOM = range(5)
# Entries of `gear`: the avatar's directions, those of its shots, and their speed and reach in cells.
WALKS, SHOOTS, SHOT_SPEED, SHOT_REACH = 0, NIL, 2 * NIL, 2 * NIL + 1
PRUNED = 0.9
"""A move that is this likely to be blocked, or fatal, is not tried."""
GREED = 1.2


def cells_of(state: Observation) -> np.ndarray:
    """The nearest cell to each sprite, numbered line by line."""
    block, width, height = state.facts[[BLOCK, WIDTH, HEIGHT]].tolist()
    places = ((state.sprites[:, X : Y + 1] + block // 2) // block).clip(0, (width - 1, height - 1))
    return places[:, 1] * width + places[:, 0]


@inlined
def cell_of(x: float, y: float, facts: np.ndarray) -> int:
    block = facts[BLOCK]
    column, line = int(x / block + 0.5), int(y / block + 0.5)
    return min(max(line, 0), facts[HEIGHT] - 1) * facts[WIDTH] + min(max(column, 0), facts[WIDTH] - 1)


@inlined
def beside(cell: int, way: int, facts: np.ndarray) -> int:
    """The next cell in a direction, or -1 past the edge."""
    x, y = cell % facts[WIDTH] + STEP_X[way], cell // facts[WIDTH] + STEP_Y[way]
    return y * facts[WIDTH] + x if 0 <= x < facts[WIDTH] and 0 <= y < facts[HEIGHT] else -1


@kernel
def survey(
    sprites: np.ndarray, facts: np.ndarray, terrain: np.ndarray, gear: np.ndarray, grid: np.ndarray
) -> None:
    """Fill a map, around barriers and through portals. Its distances come in as upper bounds."""
    cells, portals = grid.shape[1], False
    distance, entry = grid[DISTANCE], grid[ENTRY]
    leads, queue = np.empty(cells, dtype=np.int64), np.empty(cells, dtype=np.int64)
    waiting = np.empty(cells, dtype=np.int64)
    for cell in range(cells):
        entry[cell], grid[BREAKABLE, cell], grid[YIELDING, cell] = 1, 0, 0
        leads[cell], queue[cell], waiting[cell] = -1, cell, 1
    for row in range(1, len(sprites)):
        kind, cell = sprites[row, TYPE], cell_of(sprites[row, X], sprites[row, Y], facts)
        entry[cell] += terrain[kind, COST]
        grid[BREAKABLE, cell] += terrain[kind, BREAKS]
        grid[YIELDING, cell] += terrain[kind, YIELDS]
        if terrain[kind, EXIT] >= 0:
            leads[cell], portals = terrain[kind, EXIT], True
        if terrain[kind, LURE] > 0:
            distance[cell] = min(distance[cell], grid[BOREDOM, cell] - terrain[kind, LURE])
        for way in range(NIL * (terrain[kind, MENACE] > 0)):
            if beside(cell, way, facts) >= 0:
                entry[beside(cell, way, facts)] += terrain[kind, MENACE]
    for row in range(1, len(sprites)):
        kind = sprites[row, TYPE]
        pace = terrain[kind, PACE] * (sprites[row, GAIT] == STEPPED)
        for way in range(NIL * (terrain[kind, PREY] > 0)):
            for gap in range(1, int(gear[SHOT_REACH] * gear[SHOOTS + way]) + 1):
                lead = pace * gap / gear[SHOT_SPEED] if gear[SHOT_SPEED] else 0.0
                x = sprites[row, X] + lead * sprites[row, DX] - gap * STEP_X[way] * facts[BLOCK]
                y = sprites[row, Y] + lead * sprites[row, DY] - gap * STEP_Y[way] * facts[BLOCK]
                cell = cell_of(x, y, facts)
                if entry[cell] >= FAR:
                    break
                distance[cell] = min(distance[cell], 0.2 * gap + entry[cell] - 1 - terrain[kind, PREY])
    for cell in range(cells):
        if entry[cell] >= FAR or leads[cell] >= 0:
            distance[cell] = FAR
    done, queued = 0, cells
    while done < queued:
        cell = queue[done % cells]
        done, waiting[cell] = done + 1, 0
        for way in range(NIL):
            other = beside(cell, way ^ 1, facts)
            passable = other >= 0 and entry[other] < FAR and leads[other] < 0
            if passable and gear[WALKS + way] and distance[cell] + entry[cell] < distance[other]:
                distance[other] = distance[cell] + entry[cell]
                if not waiting[other]:
                    queue[queued % cells], waiting[other], queued = other, 1, queued + 1
        # Once all else has settled, each portal is as near as its best exit.
        for row in range(1, len(sprites) * (portals and done == queued)):
            out = cell_of(sprites[row, X], sprites[row, Y], facts)
            for other in range(cells):
                if leads[other] == sprites[row, TYPE] and distance[out] < distance[other]:
                    distance[other] = distance[out]
                    if not waiting[other]:
                        queue[queued % cells], waiting[other], queued = other, 1, queued + 1


@kernel
def weigh(
    sprites: np.ndarray,
    facts: np.ndarray,
    assessed: np.ndarray,
    grid: np.ndarray,
    allowed: np.ndarray,
    draw: float,
    weights: np.ndarray,
) -> tuple[int, float]:
    """Fill `weights` with each action's share, 0 if pruned. Return one drawn by them, and the distance."""
    x, y, block = sprites[0, X], sprites[0, Y], facts[BLOCK]
    cell, safest, total = cell_of(x, y, facts), 1.0, 0.0
    here = grid[DISTANCE, cell]
    ahead = cell_of(x + facts[FACING_X] * block, y + facts[FACING_Y] * block, facts)
    for action in range(USE + 1):
        if allowed[action]:
            safest = min(safest, assessed[action, DEATH])
    for action in range(USE + 1):
        weight, risk = allowed[action], assessed[action, DEATH] - safest
        if action < NIL:
            there = cell_of(x + STEP_X[action] * block, y + STEP_Y[action] * block, facts)
            turns = assessed[action, AIM_X] == x and assessed[action, AIM_Y] == y
            gain = min(max(here - grid[DISTANCE, there], -1.0), 1.0)
            futile = assessed[action, BLOCKED] > PRUNED and not (there != cell and grid[YIELDING, there])
            weight *= 0.0 if futile else np.exp(GREED * gain) * (0.7 if turns else 1.0)
        elif action == USE and grid[BREAKABLE, ahead] and grid[DISTANCE, ahead] < here:
            weight *= 10
        weights[action] = weight * (risk < PRUNED) / (1 + 100 * risk)
        total += weights[action]
    chosen, passed = NIL, 0.0
    for action in range(USE + 1):
        weights[action] = weights[action] / total if total else action == NIL
        chosen = action if weights[action] and passed <= draw else chosen
        passed += weights[action]
    return chosen, here


@kernel
def flood(
    sprites: np.ndarray, facts: np.ndarray, stops: np.ndarray, gear: np.ndarray, ways: np.ndarray
) -> np.ndarray:
    """Walk from the avatar over every cell with no type that `stops` marks.

    `ways` gets the direction by which each cell is entered, NIL at the start and -1 if it is out of reach.
    Return the first cell reached of all, then (cell, direction, type ahead) for each step onto a sprite,
    nearest first.
    """
    cells = len(ways)
    first, chain = np.zeros(cells, dtype=np.int64), np.zeros(len(sprites), dtype=np.int64)
    queue, found = np.empty(cells, dtype=np.int64), np.zeros((NIL * len(sprites) + 1, 3), dtype=np.int64)
    for cell in range(cells):
        ways[cell] = -1
    for row in range(1, len(sprites)):
        cell = cell_of(sprites[row, X], sprites[row, Y], facts)
        first[cell], chain[row] = row, first[cell]
    queue[0] = found[0, 0] = cell_of(sprites[0, X], sprites[0, Y], facts)
    ways[queue[0]], done, queued, count = NIL, 0, 1, 1
    while done < queued:
        cell, done = queue[done], done + 1
        found[0, 0] = min(found[0, 0], cell)
        for way in range(NIL):
            other = beside(cell, way, facts)
            if other >= 0 and gear[WALKS + way] and ways[other] < 0:
                row, plain = first[other], True
                while row:
                    found[count, 0], found[count, 1], found[count, 2] = cell, way, sprites[row, TYPE]
                    count, plain, row = count + 1, plain and not stops[sprites[row, TYPE]], chain[row]
                if plain:
                    ways[other], queue[queued], queued = way, other, queued + 1
    return found[:count]
