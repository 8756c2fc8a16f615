"""A level: where its walls and items are, and where an agent starts."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import ndimage

from battlebayes.support.compiled import kernel
from battlebayes.support.errors import InputError, between, located
from battlebayes.support.files import PathLike
from sensors.checks import cell_size
from sensors.mapping.cells import FREE, NUDGE, UNKNOWN, WALL, Box, CellMap, cell_of
from sensors.quagent.protocol import Pose
from sensors.world.loading import Item, read_world

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WALL_SHARE = 0.2
"""A map's cell is truly a wall if this much of it is solid."""
MAX_MAP_CELLS = 5_000_000


class Truth(NamedTuple):
    """What a perfect explorer could find from some start, on the cells of a map."""

    cells: CellMap
    """The floor that joins the start, and the walls that border it. The rest is unknown."""
    floor: np.ndarray
    """The cells with nothing solid in them, that such cells join to the start."""
    floor_cells: int

    def on_floor(self, points: np.ndarray) -> np.ndarray:
        cols, rows = (cell_of(points, self.cells.resolution) - self.cells.box[:2]).T
        return self.floor[rows.clip(0, self.floor.shape[0] - 1), cols.clip(0, self.floor.shape[1] - 1)]

    def accuracy(self, found: CellMap) -> float:
        """The share of the floor and its walls that a map has right. Unknown is wrong."""
        known = self.cells.states != UNKNOWN
        return float((found.over(self.cells.box)[known] == self.cells.states[known]).mean())


@dataclass(frozen=True, eq=False)
class World:
    """A level to explore, from `World.load`."""

    name: str
    plan: CellMap
    """Whatever is not FREE in it, or lies outside it, is solid."""
    resolution: float
    """The cell of a map that suits this world. Noise, costs and an agent's size scale with it."""
    reach: float
    """How far rays go, unless a sensor says otherwise."""
    start: Pose | None = None
    items: tuple[Item, ...] = ()
    energy: float = math.inf
    notes: tuple[str, ...] = ()
    """What was assumed in loading it, in words."""

    def __post_init__(self) -> None:
        cell_size(self.resolution)
        between("energy", self.energy, 0, math.inf)
        if not (self.plan.states == FREE).any():
            raise InputError("the world has no floor")

    @classmethod
    def load(cls, source: PathLike | World) -> World:
        """`arena`, or a file: a ROS map, a MovingAI map or a text world."""
        if isinstance(source, World):
            return source
        fields = read_world(source)
        with located(source):
            return cls(**fields)

    @cached_property
    def _solid(self) -> np.ndarray:
        return np.pad(self.plan.states != FREE, 1, constant_values=True)

    def is_free(self, x: float, y: float) -> bool:
        col, row = cell_of([x, y], self.plan.resolution) - self.plan.box[:2]
        height, width = self.plan.box.shape
        return bool(0 <= row < height and 0 <= col < width and self.plan.states[row, col] == FREE)

    def distances(self, x: float, y: float, headings: np.ndarray) -> np.ndarray:
        """From a free point to the first wall along each heading, in radians."""
        pixel, box = self.plan.resolution, self.plan.box
        return pixel * _cast(
            self._solid, x / pixel + NUDGE - box.left + 1, y / pixel + NUDGE - box.bottom + 1, headings
        )

    def _solid_share(self, resolution: float) -> tuple[np.ndarray, CellMap]:
        """How much of each cell of a map is solid, and a blank map of those cells."""
        plan, scale = self.plan, resolution / self.plan.resolution
        lows, highs = np.floor(np.divide(plan.box[:2], scale)), np.ceil(np.divide(plan.box[2:], scale))
        box = Box(*map(int, [*lows, *highs])).grown(1)
        if math.prod(box.shape) > MAX_MAP_CELLS:
            raise InputError(
                f"the world has over {MAX_MAP_CELLS:,} cells of {resolution:g}; choose a coarser resolution"
            )
        free = (plan.states == FREE).astype(np.float32)
        for edges, first in (
            (np.arange(box.bottom, box.top + 1), plan.box.bottom),
            (np.arange(box.left, box.right + 1), plan.box.left),
        ):
            # The free length up to each cell's edge, by interpolation in a running sum; then the other axis.
            places = np.clip(edges * scale - first, 0, len(free))
            pixels = np.minimum(places.astype(int), len(free) - 1)
            upto = free.cumsum(axis=0, dtype=float)[pixels] - (pixels + 1 - places)[:, None] * free[pixels]
            free = np.diff(upto, axis=0).T / scale
        return 1 - free, CellMap(np.zeros(box.shape, np.uint8), box, resolution)

    def truth(self, x: float, y: float, resolution: float) -> Truth:
        share, cells = self._solid_share(resolution)
        clear = share < 1e-6
        if not clear.any():
            raise InputError(f"at a resolution of {resolution:g} no cell is all floor; choose a finer one")
        places = np.argwhere(clear)
        offsets = places[:, ::-1] + cells.box[:2] + 0.5 - np.array([x, y]) / resolution
        regions = ndimage.label(clear)[0]
        floor = regions == regions[*places[(offsets**2).sum(axis=1).argmin()]]
        free = ndimage.binary_dilation(floor) & (share < WALL_SHARE)
        cells.states[ndimage.binary_dilation(free) & (share >= WALL_SHARE)] = WALL
        cells.states[free] = FREE
        return Truth(cells, floor, int(floor.sum()))

    def default_start(self) -> Pose:
        """The world's own, or else the most open place on its largest floor."""
        if self.start:
            return self.start
        places, room = self._open_places()
        return Pose(*places[room.argmax()].tolist())

    def random_start(self, seed: np.random.Generator | int) -> Pose:
        """Anywhere on the largest floor, away from its walls where there is room."""
        places, room = self._open_places()
        return Pose(*np.random.default_rng(seed).choice(places[room >= min(2, room.max())]).tolist())

    def _open_places(self) -> tuple[np.ndarray, np.ndarray]:
        """The centres of the largest floor's cells, and how many cells each lies from a wall."""
        share, cells = self._solid_share(self.resolution)
        if not (share < 1e-6).any():
            share, cells = self._solid_share(self.plan.resolution)
        regions = ndimage.label(share < 1e-6)[0]
        floor = regions == np.bincount(regions.ravel())[1:].argmax() + 1
        centres = (np.argwhere(floor)[:, ::-1] + cells.box[:2] + 0.5) * cells.resolution
        return centres, ndimage.distance_transform_edt(floor)[floor]

    def plot(self, ax: Axes | None = None) -> Axes:
        """The plan, with its items."""
        from sensors.mapping.drawing import draw_cells

        ax = draw_cells(self.plan, ax)
        for kind, x, y in self.items:
            ax.annotate(kind, (x, y), ha="center", va="center", color="#b5651d", size=8)
        ax.set_title(self.name, parse_math=False)
        return ax


@kernel
def _cast(solid: np.ndarray, x: float, y: float, headings: np.ndarray) -> np.ndarray:
    """In pixels. The rim of `solid` is solid, so every ray ends."""
    distances = np.empty(len(headings))
    for ray in range(len(headings)):
        run, rise = math.cos(headings[ray]), math.sin(headings[ray])
        col, row, distance = int(x), int(y), 0.0
        per_col, per_row = 1 / max(abs(run), 1e-12), 1 / max(abs(rise), 1e-12)
        # A ray along an edge, but for rounding, stays on the side where it began.
        step_col, to_col = (1, (col + 1 - x) * per_col) if run > -1e-12 else (-1, (x - col) * per_col)
        step_row, to_row = (1, (row + 1 - y) * per_row) if rise > -1e-12 else (-1, (y - row) * per_row)
        while not solid[row, col]:
            if to_col < to_row:
                col, distance, to_col = col + step_col, to_col, to_col + per_col
            else:
                row, distance, to_row = row + step_row, to_row, to_row + per_row
        distances[ray] = distance
    return distances
