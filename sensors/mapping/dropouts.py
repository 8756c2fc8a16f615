"""How far the beams with no return got.

Such a beam went into open space, or a dark or glancing surface swallowed it. The map of the returns tells
which. Beams that meet a known wall were swallowed, and their number gives the sensor's dropout rate. That
rate says how many of the others unseen walls must have swallowed, and so the chance that one escaped.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from battlebayes.support.compiled import kernel
from sensors.mapping.tracing import HITS, NEAR, PASSES, SHIFT, TILE, Rays, Tiles

SURE = 0.75
"""A beam clears as far as it got with this probability."""
WALL_SHARE = 0.2
"""A cell can swallow a beam if this share of the scans through it returned from it."""
DARKEST = 0.75
"""The dropout rate allowed to any one surface, where none is stated."""
PATIENCE = 3
"""What has swallowed this many times more beams than its rate allows is gone, as a passer-by soon is."""
MAX_ROUNDS = 8
"""Each round uncovers what stood behind the obstacles that the last one found gone."""
_CELL = np.dtype([("swallowed", np.int32), ("last_scan", np.int32), ("gone", np.bool_)], align=True)


class Limits(NamedTuple):
    odds: float
    """How many scans a wall may swallow for each that it returns."""
    unseen: float
    """How many cells a beam may go where no return has shown the way to be free."""


class Cleared(NamedTuple):
    rays: list[Rays]
    """With those that did not return cut to where they probably got."""
    swallowed: int


def shorten(tiles: Tiles, batches: Sequence[Rays], dropout: float | None) -> Cleared:
    """Judge the beams with no return against a tally that already holds their scans' returns."""
    cells = np.zeros((tiles.room[0], TILE, TILE), _CELL)
    darkest = DARKEST if dropout is None else dropout
    odds = PATIENCE * darkest / (1 - darkest)

    def follow(unseen: float) -> list[tuple[np.ndarray, np.ndarray]]:
        cells["swallowed"] = cells["last_scan"] = 0
        return [_follow(tiles, cells, rays, Limits(odds, unseen)) for rays in batches]

    for _ in range(MAX_ROUNDS):
        gone = np.count_nonzero(cells["gone"])
        swallowed = sum(int(blocked.sum()) for _, blocked in follow(0.0))
        if np.count_nonzero(cells["gone"]) == gone:
            break
    starts = [np.repeat(rays.origins, np.diff(rays.bounds), axis=1) for rays in batches]
    lengths = np.concatenate(
        [np.hypot(*(rays.ends - start))[rays.returned] for rays, start in zip(batches, starts, strict=True)]
    )
    unexplained = sum(len(rays.returned) for rays in batches) - len(lengths) - swallowed
    expected = swallowed if dropout is None else len(lengths) * dropout / (1 - dropout)
    escaped = unexplained / max(unexplained + expected, 1)
    # An unseen wall is taken to lie at an exponential distance, whose mean is that of the returns.
    beyond = (SURE - escaped) / (1 - escaped) if escaped < SURE else SURE
    found = follow(-math.log(beyond) * float(lengths.sum()) / max(len(lengths), 1))
    shortened = []
    for rays, start, (share, blocked) in zip(batches, starts, found, strict=True):
        whole = rays.returned | (~blocked & (escaped >= SURE))
        shortened.append(rays._replace(ends=np.where(whole, rays.ends, start + share * (rays.ends - start))))
    return Cleared(shortened, swallowed)


@kernel
def _follow(tiles: Tiles, cells: np.ndarray, rays: Rays, limits: Limits) -> tuple[np.ndarray, np.ndarray]:
    """For each ray with no return, the share of it before any obstacle, and whether a lasting one met it."""
    pool, directory, _ = tiles
    origins, bounds, ends, returned = rays
    share, blocked = np.ones(len(returned)), np.zeros(len(returned), np.bool_)
    for scan in range(len(bounds) - 1):
        x, y = origins[0, scan], origins[1, scan]
        for ray in range(bounds[scan], bounds[scan + 1]):
            if returned[ray]:
                continue
            run, rise = ends[0, ray] - x, ends[1, ray] - y
            length, col, row, done, unseen = math.hypot(run, rise), int(x), int(y), 0.0, 0.0
            per_col, per_row = 1 / max(abs(run), 1e-12), 1 / max(abs(rise), 1e-12)
            to_col = (col + 1 - x if run >= 0 else x - col) * per_col
            to_row = (row + 1 - y if rise >= 0 else y - row) * per_row
            while done < 1:
                place = directory[row >> SHIFT, col >> SHIFT]
                up, across = row & TILE - 1, col & TILE - 1
                passes = pool[place, PASSES, up, across]
                hits = max(pool[place, HITS, up, across], pool[place, NEAR, up, across])
                if hits > WALL_SHARE * (hits + passes + 1):
                    share[ray] = min(share[ray], done)
                    cell = cells[place, up, across]
                    cell.swallowed += cell.last_scan != scan + 1
                    cell.last_scan = scan + 1
                    cell.gone |= cell.swallowed > limits.odds * (hits + 0.5)
                    if not cell.gone:
                        blocked[ray] = True
                        break
                leaves = min(to_col, to_row)
                unseen += (leaves - done) * length * (passes == 0)
                if unseen > limits.unseen:
                    share[ray] = min(share[ray], done)
                if to_col < to_row:
                    col, to_col = col + (1 if run >= 0 else -1), to_col + per_col
                else:
                    row, to_row = row + (1 if rise >= 0 else -1), to_row + per_row
                done = leaves
    return share, blocked
