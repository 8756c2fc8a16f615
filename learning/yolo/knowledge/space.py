"""Finding the sprites at a place. Every sprite is a square of one cell, and any overlap is a touch."""

import numpy as np

from battlebayes.support.compiled import helper, inlined, integer
from learning.yolo.knowledge.tallies import CROSSED, DROP, REVERSED, UNIT, WRAPS, is_barrier
from learning.yolo.observation import BLOCK, HEIGHT, STEP_X, STEP_Y, TYPE, WIDTH, X, Y


@inlined
def overlap(dx: float, dy: float, block: int) -> bool:
    return abs(dx) < block and abs(dy) < block


@inlined
def outside(x: float, y: float, facts: np.ndarray) -> bool:
    block = facts[BLOCK]
    return x < 0 or y < 0 or x > (facts[WIDTH] - 1) * block or y > (facts[HEIGHT] - 1) * block


@inlined
def _bucket(pixel: int, scale: int, count: int) -> int:
    return min(max((pixel * scale) >> 20, 0), count - 1)


@helper
def index(sprites: np.ndarray, count: int, facts: np.ndarray, chains: np.ndarray) -> None:
    """Chain rows 1 to `count` - 1 by cell. `chains` has an entry for each cell, then one for each row."""
    width, height, scale = facts[WIDTH], facts[HEIGHT], (1 << 20) // facts[BLOCK] + 1
    for cell in range(width * height):
        chains[cell] = 0
    for row in range(count - 1, 0, -1):
        cell = _bucket(sprites[row, Y], scale, height) * width + _bucket(sprites[row, X], scale, width)
        chains[width * height + row] = chains[cell]
        chains[cell] = row


@helper
def gather(
    sprites: np.ndarray, facts: np.ndarray, chains: np.ndarray, x: int, y: int, found: np.ndarray
) -> int:
    """Put the rows that touch a square in `found`, and return their number. The avatar is left out."""
    width, height, block = facts[WIDTH], facts[HEIGHT], facts[BLOCK]
    scale, count = (1 << 20) // block + 1, 0
    left, right = _bucket(x - block + 1, scale, width), _bucket(x + block - 1, scale, width)
    for line in range(_bucket(y - block + 1, scale, height), _bucket(y + block - 1, scale, height) + 1):
        for cell in range(line * width + left, line * width + right + 1):
            row = chains[cell]
            while row:
                if overlap(sprites[row, X] - x, sprites[row, Y] - y, block):
                    found[count] = row
                    count += 1
                row = chains[width * height + row]
    return count


@helper
def types_at(
    sprites: np.ndarray,
    facts: np.ndarray,
    chains: np.ndarray,
    row: int,
    dx: int,
    dy: int,
    edge: int,
    found: np.ndarray,
) -> int:
    """As `gather`, for the types that a sprite would touch after a shift. `edge` is the edge's type."""
    x, y, count = sprites[row, X] + dx, sprites[row, Y] + dy, 0
    for at in range(gather(sprites, facts, chains, x, y, found)):
        if found[at] != row:
            found[count] = sprites[found[at], TYPE]
            count += 1
    found[count] = edge
    return count + outside(x, y, facts)


@helper
def without(found: np.ndarray, count: int, known: np.ndarray, known_count: int) -> int:
    """Drop from `found` what is in `known`. What a sprite stands on already, such as floor, cannot bar it."""
    kept = 0
    for at in range(count):
        new = True
        for other in range(known_count):
            new = new and known[other] != found[at]
        found[kept] = found[at]
        kept += new
    return kept


@inlined
def barrier_among(pairs: np.ndarray, kind: int, found: np.ndarray, count: int) -> int:
    """A type found that bars this kind of sprite, or -1."""
    for at in range(count):
        if is_barrier(pairs, kind, found[at]):
            return integer(found[at])
    return -1


@helper
def shift(
    sprites: np.ndarray, row: int, facts: np.ndarray, kinds: np.ndarray, way: int, step: int
) -> tuple[int, int]:
    """The pixels that a step moves a sprite, which at the edge may wrap round or drop."""
    kind, x, y, dx, dy = (
        sprites[row, TYPE],
        sprites[row, X],
        sprites[row, Y],
        STEP_X[way] * step,
        STEP_Y[way] * step,
    )
    if outside(x + dx, y + dy, facts):
        if kinds[kind, WRAPS]:
            far_x, far_y = (facts[WIDTH] - 1) * facts[BLOCK], (facts[HEIGHT] - 1) * facts[BLOCK]
            return abs(STEP_X[way]) * (far_x * (dx < 0) - x), abs(STEP_Y[way]) * (far_y * (dy < 0) - y)
        if kinds[kind, DROP]:
            return 0, (kinds[kind, DROP] * step + UNIT // 2) // UNIT
    return dx, dy


@inlined
def sense_on(pairs: np.ndarray, kind: int, found: np.ndarray, count: int) -> int:
    """-1 if one of the types found turns this kind of sprite round, else 1."""
    for at in range(count):
        if 5 * pairs[kind, found[at], REVERSED] > 4 * pairs[kind, found[at], CROSSED] + 1:
            return -1
    return 1
