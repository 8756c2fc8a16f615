"""The kernel that walks rays through the grid and tallies what each cell saw.

A scan counts once in a cell, and a hit outranks a pass, so that beams which graze a wall do not erase what
their neighbours found. Its rays therefore only mark a sheet of bytes, and the marks are then added to the
tally a row at a time. Neither loop has a branch in it.

The tally is a pool of square tiles, indexed [tile, channel, row, col]. A directory gives each tile's place
in the pool. Place 0 stays empty, and stands for all the tiles that no ray has touched.
"""

import math
from typing import NamedTuple

import numpy as np

from battlebayes.support.compiled import inlined, integer, kernel

CHANNELS = 4
HITS, PASSES, SILENT, NEAR = range(CHANNELS)
"""Scans that ended in the cell; that crossed it; that crossed it only with beams which never returned;
and returns blurred by range noise."""
SHIFT = 5
TILE = 1 << SHIFT
MAX_BLUR = 4
"""In cells, to either side of a return."""
MARGIN = MAX_BLUR + 2
_ENDED = 3  # On the sheet, beside PASSES and SILENT.


class Tiles(NamedTuple):
    pool: np.ndarray
    directory: np.ndarray
    room: np.ndarray
    """The places wanted so far, and the places there are."""


class Rays(NamedTuple):
    """Scan `i` owns the rays from `bounds[i]` to `bounds[i + 1]`. Points are indexed [axis, point]."""

    origins: np.ndarray
    bounds: np.ndarray
    ends: np.ndarray
    returned: np.ndarray


@kernel
def aim(poses: np.ndarray, sizes: np.ndarray, beams: np.ndarray, clearing: float, rays: Rays) -> None:
    """Fill in the rays for `trace`, from each scan's x, y and yaw and each beam's angle, range and limit.

    Beams that say nothing are left out, and those with no return reach at most `clearing`.
    """
    _, bounds, ends, returned = rays
    known = np.full((3, sizes.max()), np.inf)  # A laser's angles seldom change, so keep cosines and sines.
    beam = ray = bounds[0] = 0
    for scan in range(len(sizes)):
        cos, sin = math.cos(poses[2, scan]), math.sin(poses[2, scan])
        for index in range(sizes[scan]):
            angle, reading, limit = beams[0, beam], beams[1, beam], beams[2, beam]
            beam += 1
            if reading > 0:
                if known[0, index] != angle:
                    known[0, index] = angle
                    known[1, index], known[2, index] = math.cos(angle), math.sin(angle)
                returned[ray] = reading < limit
                length = reading if reading < limit else min(limit, clearing)
                ends[0, ray] = poses[0, scan] + length * (cos * known[1, index] - sin * known[2, index])
                ends[1, ray] = poses[1, scan] + length * (sin * known[1, index] + cos * known[2, index])
                ray += 1
        bounds[scan + 1] = ray


@inlined
def _cross(sheet: np.ndarray, width: int, x: float, y: float, end_x: float, end_y: float, mark: int) -> None:
    """Mark every cell that a ray crosses before the one where it ends.

    These are the cells of Amanatides and Woo's walk. But the number of sideways steps among the first k is
    a linear function of k, rounded down, so no step has to wait for the one before.
    """
    col, row = int(x), int(y)
    run, rise = abs(end_x - x), abs(end_y - y)
    sideways, to_col = (1, col + 1 - x) if end_x >= x else (-1, x - col)
    upward, to_row = (width, row + 1 - y) if end_y >= y else (-width, y - row)
    scale = 2.0**32 / (run + rise + 1e-300)
    across, rate = min(int(((1 - to_col) * rise + to_row * run) * scale), 2**32 - 1), int(run * scale)
    straight = row * width + col
    for _ in range(abs(int(end_x) - col) + abs(int(end_y) - row)):
        sheet[np.uint64(straight + (across >> 32) * (sideways - upward))] = mark
        straight += upward
        across += rate


@inlined
def _claim(directory: np.ndarray, room: np.ndarray, row: int, col: int) -> None:
    """Give a tile a place in the pool."""
    if directory[row, col] == 0:
        if room[0] < room[1]:
            directory[row, col] = room[0]
        room[0] += 1


@inlined
def _add(pool: np.ndarray, directory: np.ndarray, channel: int, row: int, col: int, amount: float) -> None:
    place = np.uint64(directory[np.uint64(row >> SHIFT), np.uint64(col >> SHIFT)])
    pool[place, channel, row & TILE - 1, col & TILE - 1] += amount


@inlined
def _blur(
    pool: np.ndarray, directory: np.ndarray, x: float, y: float, blur: float, side: int, weight: float
) -> None:
    """Spread `weight` evenly over the square that reaches `blur` cells from a point, `side` cells at most."""
    density = weight / (2 * blur) ** 2
    for up in range(side):
        row = int(y - blur) + up
        height = max(min(y + blur, row + 1.0) - max(y - blur, float(row)), 0.0)
        for across in range(side):
            col = int(x - blur) + across
            width = max(min(x + blur, col + 1.0) - max(x - blur, float(col)), 0.0)
            _add(pool, directory, integer(NEAR), row, col, density * width * height)


@inlined
def _marks(words: np.ndarray, first: int) -> int:
    """Zero if the tile's row that starts at this cell of the sheet is blank. A word is eight cells."""
    found = 0
    for word in range(TILE // 8):
        found |= words[np.uint64((first >> 3) + word)]
    return found


@inlined
def _collect(
    counts: np.ndarray, sheet: np.ndarray, words: np.ndarray, width: int, corner: int, marks: tuple[int, int]
) -> None:
    """Wipe a tile of the sheet, and count its marks from the first of `marks` to the last."""
    for row in range(TILE):
        first = corner + row * width
        if _marks(words, first):
            for mark in range(marks[0], marks[1] + 1):
                for col in range(np.uint64(counts.shape[2])):  # LLVM would unroll TILE, not vectorise it.
                    found = sheet[np.uint64(first) + col] == np.uint8(mark)
                    counts[np.uint64(mark), row, col] += np.float32(1) if found else np.float32(0)
            for word in range(TILE // 8):
                words[np.uint64((first >> 3) + word)] = 0


@kernel
def trace(tiles: Tiles, sheet: np.ndarray, rays: Rays, blur: float, first: int, silent_only: bool) -> int:
    """Tally the scans from `first` on. Stop at, and return the index of, one that finds the pool too small.

    Coordinates are in cells from the directory's corner. `sheet` is blank, and has a byte for each cell of
    the tiles around any one scan. `silent_only` is for scans whose returns have been counted before.
    """
    pool, directory, room = tiles
    origins, bounds, ends, returned = rays
    first_mark = SILENT if silent_only else PASSES
    words = sheet.view(np.int64)
    for scan in range(first, len(bounds) - 1):
        start, stop = bounds[scan], bounds[scan + 1]
        if start == stop:
            continue
        x = low_x = high_x = origins[0, scan]
        y = low_y = high_y = origins[1, scan]
        last_mark = PASSES
        for ray in range(start, stop):
            low_x, high_x = min(low_x, ends[0, ray]), max(high_x, ends[0, ray])
            low_y, high_y = min(low_y, ends[1, ray]), max(high_y, ends[1, ray])
            last_mark = last_mark if returned[ray] else SILENT
        cols = range(int(low_x) - 1 >> SHIFT, (int(high_x) + 1 >> SHIFT) + 1)
        rows = range(int(low_y) - 1 >> SHIFT, (int(high_y) + 1 >> SHIFT) + 1)
        left, bottom, width = cols.start * TILE, rows.start * TILE, len(cols) * TILE
        shift = bottom * width + left

        for mark in range(last_mark, PASSES - 1, -1):
            for ray in range(start, stop):
                if returned[ray] == (mark == PASSES):
                    _cross(
                        sheet, width, x - left, y - bottom, ends[0, ray] - left, ends[1, ray] - bottom, mark
                    )
        sheet[int(y) * width + int(x) - shift] = PASSES
        for ray in range(start, stop):
            if returned[ray]:
                end_x, end_y = ends[0, ray], ends[1, ray]
                sheet[int(end_y) * width + int(end_x) - shift] = _ENDED
                for col in range(int(end_x - blur) >> SHIFT, (int(end_x + blur) >> SHIFT) + 1):
                    for row in range(int(end_y - blur) >> SHIFT, (int(end_y + blur) >> SHIFT) + 1):
                        _claim(directory, room, row, col)
        for row in rows:
            for col in cols:
                if directory[row, col] == 0:
                    found = 0
                    for line in range(row * TILE, (row + 1) * TILE):
                        found |= _marks(words, line * width + col * TILE - shift)
                    if found:
                        _claim(directory, room, row, col)
        if room[0] > room[1]:
            return scan  # The marks stay, and are the ones that the next try will make.

        for ray in range(start, start if silent_only else stop):
            if returned[ray]:
                end_x, end_y = ends[0, ray], ends[1, ray]
                cell = int(end_y) * width + int(end_x) - shift
                _add(pool, directory, integer(HITS), int(end_y), int(end_x), 1.0 if sheet[cell] else 0.0)
                sheet[cell] = 0
                share = 1.0  # Returns closer together than a cell share one count.
                for other in (ray - 1, ray + 1):
                    if start <= other < stop:
                        apart = math.sqrt((end_x - ends[0, other]) ** 2 + (end_y - ends[1, other]) ** 2)
                        share -= max(1 - apart, 0.0) / 2
                if blur <= 0.5:  # The usual case, which a constant lets LLVM unroll.
                    _blur(pool, directory, end_x, end_y, blur, integer(2), share)
                else:
                    _blur(pool, directory, end_x, end_y, blur, int(2 * blur) + 2, share)
        for row in rows:
            for col in cols:
                place = directory[row, col]
                if place:
                    corner = (row * width + col) * TILE - shift
                    _collect(pool[place], sheet, words, width, corner, (first_mark, last_mark))
    return len(bounds) - 1
