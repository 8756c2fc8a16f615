"""The evidence in each cell. It only adds up, so scans and whole maps combine in any order."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from battlebayes.support.errors import InputError, located
from sensors.mapping.cells import NUDGE, Box, cell_of
from sensors.mapping.tracing import CHANNELS, MARGIN, NEAR, SHIFT, TILE, aim, trace
from sensors.scan import Scan

MAX_CLEARING = 600
"""The cells that a beam with no return clears, at most."""
BLOCK = 8
"""Whole maps are worked through in squares of this many tiles."""


class Tally:
    """Four channels a cell, as `tracing` names them, in tiles that exist only where rays went."""

    def __init__(self) -> None:
        self.box: Box | None = None
        """Around every cell that a ray reached."""
        self.scans = 0
        self._tiles = Box(0, 0, 0, 0)
        self._directory = np.zeros(self._tiles.shape, np.int64)
        self._pool = np.zeros((1024, CHANNELS, TILE, TILE), np.float32)
        self._room = np.array([1, len(self._pool)])

    def trace(self, scans: Sequence[Scan], resolution: float, blur: float) -> None:
        """Count these scans, up to any that would make the map too large."""
        poses, bounds, ends, returned = _aim(scans, resolution)
        if len(returned):
            origins = poses[:, np.diff(bounds) > 0]
            low = np.minimum(origins.min(axis=1), ends.min(axis=1))
            high = np.maximum(origins.max(axis=1), ends.max(axis=1))
            reached = Box.around(*cell_of(np.column_stack([low, high]), resolution))
            try:
                with located(scans[0].where):
                    self._cover(reached)
            except InputError:
                if len(scans) == 1:
                    raise
                for scan in scans:
                    self.trace([scan], resolution, blur)
                return
            corner = np.array(self._tiles[:2])[:, None] * TILE - NUDGE
            sheet = np.zeros(math.prod(reached.grown(2).coarse(TILE).scaled(TILE).shape), np.uint8)
            rays = sheet, poses / resolution - corner, bounds, ends / resolution - corner, returned
            done = 0
            while (done := trace(self._pool, self._directory, self._room, *rays, blur, done)) < len(scans):
                self._room[0] = self._room[1]
                self._enlarge(2 * self._room[1])
        self.scans += len(scans)

    def add_cells(self, cols: np.ndarray, rows: np.ndarray, evidence: np.ndarray) -> None:
        """Add a row of four channels to each of some distinct cells."""
        if len(cols):
            # Blur alone does not make a cell observed, and never falls far from one that is.
            if (reached := evidence[:, :NEAR].any(axis=1)).any():
                self._cover(Box.around(cols[reached], rows[reached]))
            spread = Box.around(cols, rows)
            if spread.shared(self._tiles.scaled(TILE)) != spread:
                raise InputError("the map has counts outside its bounds")
            tiles = (rows >> SHIFT) - self._tiles.bottom, (cols >> SHIFT) - self._tiles.left
            needed = np.zeros(self._tiles.shape, bool)
            needed[tiles] = True
            needed &= self._directory == 0
            first, used = self._room[0], self._room[0] + needed.sum()
            if used > self._room[1]:
                self._enlarge(used + first // 2)
            self._directory[needed], self._room[0] = np.arange(first, used), used
            self._pool[self._directory[tiles], :, rows % TILE, cols % TILE] += evidence

    def add(self, other: Tally) -> None:
        if other.box:
            self._cover(other.box)
        for cols, rows, evidence in other.cells():
            self.add_cells(cols, rows, evidence)
        self.scans += other.scans

    def window(self, box: Box) -> np.ndarray:
        """The evidence in any box, indexed [channel, row, col]."""
        tiles = box.coarse(TILE)
        places, shared = np.zeros(tiles.shape, np.int64), tiles.shared(self._tiles)
        places[shared.within(tiles)] = self._directory[shared.within(self._tiles)]
        gathered, covered = self._pool[places].transpose(2, 0, 3, 1, 4), tiles.scaled(TILE)
        return gathered.reshape(CHANNELS, *covered.shape)[:, *box.within(covered)]

    def blocks(self) -> Iterator[Box]:
        """Boxes that do not overlap, and that hold all the evidence between them."""
        for row in range(0, self._tiles.shape[0], BLOCK):
            for col in range(0, self._tiles.shape[1], BLOCK):
                rows, cols = self._directory[row : row + BLOCK, col : col + BLOCK].nonzero()
                if len(rows):
                    yield Box.around(cols + col + self._tiles.left, rows + row + self._tiles.bottom).scaled(
                        TILE
                    )

    def cells(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Block by block, the columns, rows and evidence of the cells that have any."""
        for block in self.blocks():
            window = self.window(block)
            rows, cols = np.nonzero(window.any(axis=0))
            yield cols + block.left, rows + block.bottom, window[:, rows, cols].T

    def _cover(self, box: Box) -> None:
        self.box = box.joined(self.box).checked()
        needed = self.box.grown(MARGIN).coarse(TILE)
        if needed.shared(self._tiles) != needed:
            tiles = needed.grown(BLOCK)
            directory, kept = np.zeros(tiles.shape, np.int64), self._tiles.shared(tiles)
            directory[kept.within(tiles)] = self._directory[kept.within(self._tiles)]
            self._tiles, self._directory = tiles, directory

    def _enlarge(self, tiles: int) -> None:
        pool = np.zeros((tiles, *self._pool.shape[1:]), np.float32)  # Zeros take no memory until written.
        pool[: self._room[0]] = self._pool[: self._room[0]]
        self._pool, self._room[1] = pool, tiles


def _aim(scans: Sequence[Scan], resolution: float) -> tuple[np.ndarray, ...]:
    """Each scan's position and first ray; each usable ray's end, and whether that is a return."""
    sizes = np.array([len(scan.ranges) for scan in scans])
    poses = np.array([(scan.x, scan.y, scan.yaw) for scan in scans], dtype=float).T.copy()
    beams = np.empty((3, sizes.sum()))
    np.concatenate([scan.angles for scan in scans], out=beams[0])
    np.concatenate([scan.ranges for scan in scans], out=beams[1])
    if any(isinstance(scan.range_max, np.ndarray) for scan in scans):
        np.concatenate([np.broadcast_to(scan.range_max, scan.ranges.shape) for scan in scans], out=beams[2])
    else:
        beams[2] = np.repeat([scan.range_max for scan in scans], sizes)
    bounds, ends, returned = (
        np.empty(len(scans) + 1, int),
        np.empty_like(beams[:2]),
        np.empty(sizes.sum(), bool),
    )
    aim(poses, sizes, beams, MAX_CLEARING * resolution, bounds, ends, returned)
    return poses[:2], bounds, ends[:, : bounds[-1]], returned[: bounds[-1]]
