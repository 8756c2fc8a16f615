"""The field as a grid of cells: distances to what is worth reaching, and the weight of each action."""

import numpy as np

from battlebayes.support.compiled import helper, inlined, monomorphic
from learning.yolo.observation import NIL, STEP_X, STEP_Y, STEPPED, USE, Facts, Observation, Row

FAR = 1e6
TERRAIN = np.dtype([
    ("cost", float), ("menace", float),  # for entering its cell (`FAR` for a barrier), and each beside it
    ("lure", float), ("prey", float),  # how many cells' walk it is worth to touch, and to shoot
    ("exit", int),  # a kind, or -1
    ("pace", float),  # the share of its step that it takes each tick, if it keeps a course
    ("breaks", bool),  # whether a shot removes it
    ("yields", bool),  # whether a step onto it may do something even if it is blocked
], align=True)  # fmt: skip
"""What a kind means for finding one's way."""
CELL = np.dtype([
    ("distance", float),  # the least cost of reaching a lure from here, less that lure
    ("boredom", float),  # taken off the lures here
    ("entry", float), ("exit", int), ("breaks", bool), ("yields", bool), ("queued", bool),
], align=True)  # fmt: skip
GEAR = np.dtype(
    [("walks", np.uint8, NIL), ("shoots", np.uint8, NIL), ("shot_speed", float), ("shot_reach", int)]
)
"""The ways of the avatar and of its shots, and their speed and reach in cells."""
PRUNED = 0.9
"""A move that is this likely to be blocked, or fatal, is not tried."""
GREED = 1.2


def cells_of(state: Observation) -> np.ndarray:
    """The nearest cell to each sprite, numbered line by line."""
    _, size, width, height, *_ = state.facts
    columns, lines = ((state.sprites[axis] + size // 2) // size for axis in "xy")
    return np.minimum(np.maximum(lines, 0), height - 1) * width + np.minimum(
        np.maximum(columns, 0), width - 1
    )


@inlined
def cell_of(x: float, y: float, facts: Facts) -> int:
    column, line = int(x / facts.cell_size + 0.5), int(y / facts.cell_size + 0.5)
    return min(max(line, 0), facts.height - 1) * facts.width + min(max(column, 0), facts.width - 1)


@inlined
def beside(cell: int, way: int, facts: Facts) -> int:
    """The next cell in a direction, or -1 past the edge."""
    x, y = cell % facts.width + STEP_X[way], cell // facts.width + STEP_Y[way]
    return y * facts.width + x if 0 <= x < facts.width and 0 <= y < facts.height else -1


@helper
def _mark(sprite: Row, ground: Row, facts: Facts, cells: np.ndarray) -> None:
    at = cell_of(sprite.x, sprite.y, facts)
    cell = cells[at]
    cell.entry, cell.exit = cell.entry + ground.cost, max(cell.exit, ground.exit)
    cell.breaks, cell.yields = cell.breaks | ground.breaks, cell.yields | ground.yields
    if ground.lure > 0:
        cell.distance = min(cell.distance, cell.boredom - ground.lure)
    for way in range(NIL * (ground.menace > 0)):
        if beside(at, way, facts) >= 0:
            cells[beside(at, way, facts)].entry += ground.menace


@helper
def _mark_firing_places(sprite: Row, ground: Row, facts: Facts, gear: Row, cells: np.ndarray) -> None:
    pace = ground.pace * (sprite.last_move == STEPPED)
    for way in range(NIL):
        for gap in range(1, gear.shot_reach * gear.shoots[way] + 1):
            lead = pace * gap / gear.shot_speed if gear.shot_speed else 0.0
            x = sprite.x + lead * sprite.dx - gap * STEP_X[way] * facts.cell_size
            cell = cells[cell_of(x, sprite.y + lead * sprite.dy - gap * STEP_Y[way] * facts.cell_size, facts)]
            if cell.entry >= FAR:
                break
            cell.distance = min(cell.distance, 0.2 * gap + cell.entry - 1 - ground.prey)


@inlined
def _shorten(cells: np.ndarray, at: int, distance: float, queue: np.ndarray, queued: int) -> int:
    if distance < cells[at].distance:
        cells[at].distance = distance
        if not cells[at].queued:
            queue[queued % len(queue)], cells[at].queued = at, True
            return queued + 1
    return queued


@monomorphic
def survey(sprites: np.ndarray, facts: Facts, terrain: np.ndarray, gear: Row, cells: np.ndarray) -> None:
    """Fill the map `cells`, around barriers and through portals. Its distances come in as upper bounds."""
    queue, portals = np.empty(len(cells), dtype=np.int64), False
    for at in range(len(cells)):
        cells[at].entry, cells[at].exit, cells[at].queued, queue[at] = 1, -1, True, at
    for row in range(1, len(sprites)):
        _mark(sprites[row], terrain[sprites[row].kind], facts, cells)
    for row in range(1, len(sprites)):
        if terrain[sprites[row].kind].prey > 0:
            _mark_firing_places(sprites[row], terrain[sprites[row].kind], facts, gear, cells)
    for cell in cells:
        portals |= cell.exit >= 0
        cell.distance = FAR if cell.entry >= FAR or cell.exit >= 0 else cell.distance
    done, queued = 0, len(cells)
    while done < queued:
        at = queue[done % len(cells)]
        done, cells[at].queued = done + 1, False
        for way in range(NIL):
            other = beside(at, way ^ 1, facts)
            if other >= 0 and gear.walks[way] and cells[other].entry < FAR and cells[other].exit < 0:
                queued = _shorten(cells, other, cells[at].distance + cells[at].entry, queue, queued)
        # Once all else has settled, each portal is as near as its best exit.
        for other in range(len(cells) * (portals and done == queued)):
            for row in range(1, len(sprites) * (cells[other].exit >= 0)):
                if cells[other].exit == sprites[row].kind:
                    out = cells[cell_of(sprites[row].x, sprites[row].y, facts)]
                    queued = _shorten(cells, other, out.distance, queue, queued)


@monomorphic
def weigh(
    sprites: np.ndarray,
    facts: Facts,
    risks: np.ndarray,
    cells: np.ndarray,
    allowed: np.ndarray,
    draw: float,
    weights: np.ndarray,
) -> tuple[int, float]:
    """Fill `weights` with each action's share, 0 if pruned. Return one drawn by them, and the distance."""
    x, y, size = sprites[0].x, sprites[0].y, facts.cell_size
    cell, safest, total = cell_of(x, y, facts), 1.0, 0.0
    here = cells[cell].distance
    ahead = cell_of(x + facts.facing_x * size, y + facts.facing_y * size, facts)
    for action in range(USE + 1):
        if allowed[action]:
            safest = min(safest, risks[action].death)
    for action in range(USE + 1):
        weight, risk = allowed[action], risks[action].death - safest
        if action < NIL:
            there = cell_of(x + STEP_X[action] * size, y + STEP_Y[action] * size, facts)
            turns = risks[action].aim_x == x and risks[action].aim_y == y
            gain = min(max(here - cells[there].distance, -1.0), 1.0)
            futile = risks[action].blocked > PRUNED and not (there != cell and cells[there].yields)
            weight *= 0.0 if futile else np.exp(GREED * gain) * (0.7 if turns else 1.0)
        elif action == USE and cells[ahead].breaks and cells[ahead].distance < here:
            weight *= 10
        weights[action] = weight * (risk < PRUNED) / (1 + 100 * risk)
        total += weights[action]
    chosen, passed = NIL, 0.0
    for action in range(USE + 1):
        weights[action] = weights[action] / total if total else action == NIL
        chosen = action if weights[action] and passed <= draw else chosen
        passed += weights[action]
    return chosen, here


@monomorphic
def flood(sprites: np.ndarray, facts: Facts, stops: np.ndarray, gear: Row, ways: np.ndarray) -> np.ndarray:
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
        cell = cell_of(sprites[row].x, sprites[row].y, facts)
        first[cell], chain[row] = row, first[cell]
    queue[0] = found[0, 0] = cell_of(sprites[0].x, sprites[0].y, facts)
    ways[queue[0]], done, queued, count = NIL, 0, 1, 1
    while done < queued:
        cell, done = queue[done], done + 1
        found[0, 0] = min(found[0, 0], cell)
        for way in range(NIL):
            other = beside(cell, way, facts)
            if other >= 0 and gear.walks[way] and ways[other] < 0:
                row, plain = first[other], True
                while row:
                    found[count, 0], found[count, 1], found[count, 2] = cell, way, sprites[row].kind
                    count, plain, row = count + 1, plain and not stops[sprites[row].kind], chain[row]
                if plain:
                    ways[other], queue[queued], queued = way, other, queued + 1
    return found[:count]
