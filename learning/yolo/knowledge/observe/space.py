"""Finding the sprites at a place. Every sprite is a square of one cell, and any overlap is a touch."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from battlebayes.support.compiled import helper, inlined, integer
from learning.yolo.knowledge.observe.tallies import UNIT, is_barrier
from learning.yolo.observation import NIL, STEP_X, STEP_Y, Facts, Row


class Grid(NamedTuple):
    """Sprites chained by cell, with room for the answers. Row 0, the avatar, is never found."""

    sprites: np.ndarray
    facts: Facts
    edge: int
    chains: np.ndarray
    """The first row of each cell, then the next of each row."""
    found: np.ndarray
    under: np.ndarray


@register_jitable
def grid_for(sprites: np.ndarray, facts: Facts, edge: int) -> Grid:
    """Call `index` before asking it anything."""
    rows = len(sprites) + 2
    room = np.empty(facts.width * facts.height + 3 * rows, dtype=np.int32)
    return Grid(sprites, facts, edge, room[2 * rows :], room[:rows], room[rows : 2 * rows])


@inlined
def overlap(dx: float, dy: float, size: int) -> bool:
    return abs(dx) < size and abs(dy) < size


@inlined
def outside(x: float, y: float, facts: Facts) -> bool:
    return (
        x < 0 or y < 0 or x > (facts.width - 1) * facts.cell_size or y > (facts.height - 1) * facts.cell_size
    )


@inlined
def way_of(dx: int, dy: int) -> int:
    """Along the longer axis."""
    return int(dx > 0) if abs(dx) > abs(dy) else 2 + (dy > 0)


@inlined
def side_of(sprite: Row, x: int, y: int, size: int) -> int:
    """For an avatar at (x, y)."""
    return NIL if overlap(sprite.x - x, sprite.y - y, size) else way_of(sprite.x - x, sprite.y - y)


@inlined
def _bucket(pixel: int, scale: int, count: int) -> int:
    return min(max((pixel * scale) >> 20, 0), count - 1)


@helper
def index(grid: Grid, count: int) -> None:
    """Chain the first `count` rows."""
    width, height, scale = grid.facts.width, grid.facts.height, (1 << 20) // grid.facts.cell_size + 1
    for cell in range(width * height):
        grid.chains[cell] = 0
    for row in range(count - 1, 0, -1):
        cell = _bucket(grid.sprites[row].y, scale, height) * width + _bucket(
            grid.sprites[row].x, scale, width
        )
        grid.chains[width * height + row], grid.chains[cell] = grid.chains[cell], row


@helper
def gather(grid: Grid, x: int, y: int) -> int:
    """Put the rows that touch a square in `found`, and return their number."""
    width, height, size = grid.facts.width, grid.facts.height, grid.facts.cell_size
    scale, count = (1 << 20) // size + 1, 0
    left, right = _bucket(x - size + 1, scale, width), _bucket(x + size - 1, scale, width)
    for line in range(_bucket(y - size + 1, scale, height), _bucket(y + size - 1, scale, height) + 1):
        for cell in range(line * width + left, line * width + right + 1):
            row = grid.chains[cell]
            while row:
                grid.found[count] = row
                count += overlap(grid.sprites[row].x - x, grid.sprites[row].y - y, size)
                row = grid.chains[width * height + row]
    return count


@inlined
def kinds_at(grid: Grid, row: int, dx: int, dy: int) -> int:
    """As `gather`, for the kinds that a sprite would touch after a shift, the edge among them."""
    x, y, count = grid.sprites[row].x + dx, grid.sprites[row].y + dy, 0
    for at in range(gather(grid, x, y)):
        other = grid.found[at]
        grid.found[count] = grid.sprites[other].kind
        count += other != row
    grid.found[count] = grid.edge
    return count + outside(x, y, grid.facts)


@helper
def kinds_under(grid: Grid, row: int) -> int:
    """Put the kinds that a sprite touches now in `under`, and return their number."""
    count = kinds_at(grid, row, integer(0), integer(0))
    for at in range(count):
        grid.under[at] = grid.found[at]
    return count


@inlined
def among(kind: int, kinds: np.ndarray, count: int) -> bool:
    present = False
    for at in range(count):
        present |= kinds[at] == kind
    return present


@inlined
def kinds_ahead(grid: Grid, row: int, dx: int, dy: int, beneath: int) -> int:
    """As `kinds_at`, less the `beneath` kinds in `under`: what it stands on, such as floor, cannot bar it."""
    kept = 0
    for at in range(kinds_at(grid, row, dx, dy)):
        grid.found[kept] = grid.found[at]
        kept += not among(grid.found[at], grid.under, beneath)
    return kept


@inlined
def one_cell(dx: int, dy: int, size: int) -> tuple[int, int]:
    """The shift of a sprite that is pushed by such a move."""
    return dx * size // (abs(dx) + abs(dy)), dy * size // (abs(dx) + abs(dy))


@inlined
def barrier_among(pairs: np.ndarray, kind: int, found: np.ndarray, count: int) -> int:
    """A kind found that bars this one, or -1."""
    for at in range(count):
        if is_barrier(pairs[kind, found[at]]):
            return integer(found[at])
    return -1


@inlined
def shift(sprite: Row, tally: Row, facts: Facts, way: int, step: int) -> tuple[int, int]:
    """The pixels that a step moves a sprite, which at the edge may wrap round or drop."""
    dx, dy = STEP_X[way] * step, STEP_Y[way] * step
    if outside(sprite.x + dx, sprite.y + dy, facts):
        if tally.wraps:
            x = (facts.width - 1) * facts.cell_size * (dx < 0)
            y = (facts.height - 1) * facts.cell_size * (dy < 0)
            return abs(STEP_X[way]) * (x - sprite.x), abs(STEP_Y[way]) * (y - sprite.y)
        if tally.drop:
            return 0, (tally.drop * step + UNIT // 2) // UNIT
    return dx, dy


@inlined
def sense_on(pairs: np.ndarray, kind: int, found: np.ndarray, count: int) -> int:
    """-1 if one of the kinds found turns this one round, else 1."""
    for at in range(count):
        if 5 * pairs[kind, found[at]].reversed > 4 * pairs[kind, found[at]].crossed + 1:
            return -1
    return 1


@helper
def kinds_fit(sprites: np.ndarray, edge: int) -> bool:
    fit = len(sprites) > 0
    for row in range(len(sprites)):
        fit &= 0 <= sprites[row].kind < edge
    return fit
