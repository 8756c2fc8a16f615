"""The evidence in each cell. It only adds up, so scans and whole maps combine in any order."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from battlebayes.support.errors import InputError, located
from sensors.mapping.cells import NUDGE, Box, cell_of
from sensors.mapping.dropouts import shorten
from sensors.mapping.tracing import CHANNELS, HITS, MARGIN, NEAR, SHIFT, TILE, Rays, Tiles, aim, trace
from sensors.scan import Scan

MAX_CLEARING = 600
"""The cells that a beam with no return clears, at most."""
MAX_WAITING = 2_000_000
"""How many rays may wait for the walls that would explain their silence."""
BLOCK = 8
"""Whole maps are worked through in squares of this many tiles."""


class Tally:
    """Four channels a cell, as `tracing` names them, in tiles that exist only where rays went."""

    def __init__(self) -> None:
        self.box: Box | None = None
        """Around every cell that a ray reached."""
        self.scans = 0
        self.returned = self.swallowed = 0
        """How many beams returned, and how many met a known wall and did not."""
        self.rebuilt = False
        """Whether some counts were made up from a three-valued map."""
        self._waiting: list[Rays] = []
        self._waiting_rays = 0
        self._spanned: Box | None = None
        self._tiles = Box(0, 0, 0, 0)
        self._directory = np.zeros(self._tiles.shape, np.int64)
        self._pool = np.zeros((1024, CHANNELS, TILE, TILE), np.float32)
        self._room = np.array([1, len(self._pool)])

    def trace(self, scans: Sequence[Scan], resolution: float, blur: float, confirmed: bool) -> None:
        """Count these scans, up to any that would make the map too large.

        Unless they are `confirmed`, their beams with no return wait for `settle`.
        """
        rays = _aim(scans, resolution)
        if len(rays.returned):
            try:
                with located(scans[0].where):
                    reached = _reached(rays, resolution)
                    reached.joined(self._spanned).checked()
            except InputError:
                if len(scans) == 1:
                    raise
                for scan in scans:
                    self.trace([scan], resolution, blur, confirmed)
                return
            rays = rays._replace(origins=rays.origins / resolution, ends=rays.ends / resolution)
            if not (confirmed or rays.returned.all()):
                self._spread(reached)
                self._waiting.append(rays)
                self._waiting_rays += len(rays.returned)
                starts = np.repeat(rays.origins, np.diff(rays.bounds), axis=1)
                rays = rays._replace(ends=np.where(rays.returned, rays.ends, starts))
                reached = _reached(rays, 1.0)
            self._cover(reached)
            self._walk(self._moved(rays, 1), reached, blur, silent_only=False)
            self.returned += int(np.count_nonzero(rays.returned))
        self.scans += len(scans)

    @property
    def overdue(self) -> bool:
        return self._waiting_rays > MAX_WAITING

    def settle(self, dropout: float | None) -> None:
        """Count the waiting beams with no return, each as far as it probably got."""
        if self._waiting:
            waiting, self._waiting, self._waiting_rays = self._waiting, [], 0
            tiles = Tiles(self._pool, self._directory, self._room)
            cleared = shorten(tiles, [self._moved(rays, 1) for rays in waiting], dropout)
            self.swallowed += cleared.swallowed
            for rays in cleared.rays:  # The directory already spans them, so their coordinates hold.
                reached = _reached(self._moved(rays, -1), 1.0)
                self.box = reached.joined(self.box)
                self._walk(rays, reached, 0.5, silent_only=True)

    def _moved(self, rays: Rays, sign: int) -> Rays:
        """From the world's cells to those of the directory, or back."""
        corner = sign * (np.array(self._tiles[:2])[:, None] * TILE - NUDGE)
        return rays._replace(origins=rays.origins - corner, ends=rays.ends - corner)

    def _walk(self, rays: Rays, reached: Box, blur: float, silent_only: bool) -> None:
        sheet = np.zeros(math.prod(reached.grown(2).coarse(TILE).scaled(TILE).shape), np.uint8)
        done = 0
        while True:
            done = trace(Tiles(self._pool, self._directory, self._room), sheet, rays, blur, done, silent_only)
            if done == len(rays.bounds) - 1:
                return
            self._room[0] = self._room[1]
            self._enlarge(2 * self._room[1])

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
        self.returned += other.returned
        self.swallowed += other.swallowed
        self.rebuilt |= other.rebuilt

    def moved(self, shift: complex, turn: complex) -> Tally:
        """In cells. Each new cell takes the counts under its centre, unless a cell with hits lands in it."""
        moved = Tally()
        moved.scans, moved.returned, moved.swallowed = self.scans, self.returned, self.swallowed
        moved.rebuilt, side = self.rebuilt, BLOCK * TILE

        def landing(cols: np.ndarray, rows: np.ndarray) -> np.ndarray:
            points = shift + turn * (cols + 0.5 + 1j * (rows + 0.5))
            return cell_of([points.real, points.imag], 1)

        blocks = set()
        for cols, rows, _ in self.cells():
            reached = Box.around(*landing(cols, rows)).grown(1).coarse(side)
            blocks |= set(product(range(reached.left, reached.right), range(reached.bottom, reached.top)))
        for left, bottom in sorted(blocks):
            rows, cols = np.mgrid[bottom * side : (bottom + 1) * side, left * side : (left + 1) * side]
            old = (cols + 0.5 + 1j * (rows + 0.5) - shift) / turn
            old_cols, old_rows = cell_of([old.real, old.imag], 1)
            source = Box.around(old_cols, old_rows).grown(1)
            window = self.window(source)
            evidence = window[:, old_rows - source.bottom, old_cols - source.left]
            up, across = window[HITS].nonzero()
            to_cols, to_rows = landing(across + source.left, up + source.bottom)
            inside = (to_cols // side == left) & (to_rows // side == bottom)
            hits = window[:, up[inside], across[inside]]
            evidence[:, to_rows[inside] % side, to_cols[inside] % side] = hits
            seen = evidence[:NEAR].any(axis=0)
            moved.add_cells(cols[seen], rows[seen], evidence[:, seen].T)
        return moved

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
                    left, bottom = col + self._tiles.left, row + self._tiles.bottom
                    yield Box.around(cols + left, rows + bottom).scaled(TILE)

    def cells(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Block by block, the columns, rows and evidence of the cells that have any."""
        for block in self.blocks():
            window = self.window(block)
            rows, cols = np.nonzero(window.any(axis=0))
            yield cols + block.left, rows + block.bottom, window[:, rows, cols].T

    def _cover(self, box: Box) -> None:
        self.box = box.joined(self.box).checked()
        self._spread(self.box)

    def _spread(self, box: Box) -> None:
        """Let the directory span a box too."""
        self._spanned = box.joined(self._spanned)
        needed = self._spanned.grown(MARGIN).coarse(TILE)
        if needed.shared(self._tiles) != needed:
            tiles = needed.grown(BLOCK)
            directory, kept = np.zeros(tiles.shape, np.int64), self._tiles.shared(tiles)
            directory[kept.within(tiles)] = self._directory[kept.within(self._tiles)]
            self._tiles, self._directory = tiles, directory

    def _enlarge(self, tiles: int) -> None:
        pool = np.zeros((tiles, *self._pool.shape[1:]), np.float32)  # Zeros take no memory until written.
        pool[: self._room[0]] = self._pool[: self._room[0]]
        self._pool, self._room[1] = pool, tiles


def _reached(rays: Rays, resolution: float) -> Box:
    origins = rays.origins[:, np.diff(rays.bounds) > 0]
    low = np.minimum(origins.min(axis=1), rays.ends.min(axis=1))
    high = np.maximum(origins.max(axis=1), rays.ends.max(axis=1))
    return Box.around(*cell_of(np.column_stack([low, high]), resolution))


def _aim(scans: Sequence[Scan], resolution: float) -> Rays:
    """The usable rays, in the world's units."""
    sizes = np.array([len(scan.ranges) for scan in scans])
    poses = np.array([(scan.x, scan.y, scan.yaw) for scan in scans], dtype=float).T.copy()
    beams = np.empty((3, sizes.sum()))
    np.concatenate([scan.angles for scan in scans], out=beams[0])
    np.concatenate([scan.ranges for scan in scans], out=beams[1])
    if any(isinstance(scan.range_max, np.ndarray) for scan in scans):
        np.concatenate([np.broadcast_to(scan.range_max, scan.ranges.shape) for scan in scans], out=beams[2])
    else:
        beams[2] = np.repeat([scan.range_max for scan in scans], sizes)
    rays = Rays(
        poses[:2], np.empty(len(scans) + 1, int), np.empty_like(beams[:2]), np.empty(sizes.sum(), bool)
    )
    aim(poses, sizes, beams, MAX_CLEARING * resolution, rays)
    return rays._replace(ends=rays.ends[:, : rays.bounds[-1]], returned=rays.returned[: rays.bounds[-1]])
