"""A finished map as something to match against: its walls as a cloud, and how far each place is from one."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from sensors.mapping.cells import FREE, WALL, Box, cell_of
from sensors.mapping.grid import OccupancyGrid
from sensors.mapping.tracing import NEAR
from sensors.poses.clouds import CELL, Surface
from sensors.poses.search import Window

ON_WALL, CLEAR = 0.15, 0.3
"""In metres. A point is on a wall within the first, and in mid-air on floor that is the second from any."""
GRAZING = 0.5
"""In metres. A beam at a slant may run this far inside the wall on which it ends."""
SAME = 0.2
"""In metres. Two `oriented` points are the same within this."""
WALL_DEPTH = 3
"""In cells. A mapped wall is no thicker; a drawn one may be, and then its surface is its edge."""
_PATCH, _RIM = 256, 10


def oriented(cloud: np.ndarray) -> np.ndarray:
    """As points in four dimensions, where a radian between two normals counts as 15 cm."""
    return cloud * (1, 1, 0.15, 0.15)


class Reference:
    """Lengths are divided by `unit`, so that a map of large cells can be treated as one in metres."""

    def __init__(self, grid: OccupancyGrid, unit: float = 1.0) -> None:
        self.cells = grid.cell_map()
        self.cell = grid.resolution / unit
        box = self.cells.box
        self._distances = np.full(box.shape, 255, np.uint8)
        """In centimetres from a wall, up to a little over CLEAR."""
        rim, parts = max(_RIM, math.ceil(CLEAR / self.cell) + 1), [np.zeros((0, 4))]
        for bottom in range(box.bottom, box.top, _PATCH):
            for left in range(box.left, box.right, _PATCH):
                inner = Box(left, bottom, left + _PATCH, bottom + _PATCH).shared(box)
                outer = inner.grown(rim)
                around = self.cells.over(outer)
                if (around == WALL).any():
                    distances = ndimage.distance_transform_edt(around != WALL)[inner.within(outer)]
                    self._distances[inner.within(box)] = np.minimum(100 * self.cell * distances, 255)
                    parts.append(_faces(around, grid.tally.window(outer)[NEAR], inner, outer))
        cloud = np.concatenate(parts) * (self.cell, self.cell, 1, 1)
        extent = max(*box.shape, 1) * self.cell
        self.surface = Surface.of(cloud, side=2 ** int(np.clip(math.log2(extent / CELL) + 1, 8, 12)))
        middle = np.mean([box[:2], box[2:]], axis=0) * self.cell
        self.everywhere = Window(np.append(middle, 0), extent / 2, math.pi)

    def look_up(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At each point, the centimetres to a wall and whether it is floor."""
        states, box, _ = self.cells
        height, width = box.shape
        cols, rows = cell_of(x, self.cell) - box.left, cell_of(y, self.cell) - box.bottom
        near_cols, near_rows = cols.clip(0, width - 1), rows.clip(0, height - 1)
        outside, cells = np.abs(cols - near_cols) + np.abs(rows - near_rows), near_rows * width + near_cols
        distances = np.minimum(self._distances.ravel()[cells] + outside * math.ceil(100 * self.cell), 255)
        return distances, (states.ravel()[cells] == FREE) & (outside == 0)

    def on_walls(self, cloud: np.ndarray) -> np.ndarray:
        """Which points lie on its walls."""
        return self.look_up(cloud[:, 0], cloud[:, 1])[0] <= 100 * ON_WALL

    def behind_walls(self, cloud: np.ndarray, origin: np.ndarray) -> np.ndarray:
        """Which points a beam from `origin` could reach only through one of its walls."""
        start = complex(*origin[:2])
        beams = cloud[:, 0] + 1j * cloud[:, 1] - start
        travelled = np.arange(0, np.abs(beams).max(initial=0), self.cell)[:, None]
        passed = start + travelled * np.exp(1j * np.angle(beams))
        in_wall = self.look_up(passed.real, passed.imag)[0] == 0
        return (in_wall & (travelled < np.abs(beams) - GRAZING)).any(axis=0)

    def in_mid_air(self, cloud: np.ndarray) -> np.ndarray:
        """Which points lie on its open floor."""
        distances, floor = self.look_up(cloud[:, 0], cloud[:, 1])
        return floor & (distances > 100 * CLEAR)

    def shared(self, cloud: np.ndarray) -> np.ndarray:
        """The points that it has too, seen from the same side."""
        return cloud[np.isfinite(self._tree.query(oriented(cloud), distance_upper_bound=SAME)[0])]

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(oriented(self.surface.cloud))


def _faces(states: np.ndarray, returns: np.ndarray, inner: Box, outer: Box) -> np.ndarray:
    """In cells, a point for each floor cell beside a wall: where that wall's returns fell, and its normal."""
    walls, chosen = states == WALL, np.zeros(states.shape, bool)
    chosen[inner.within(outer)] = (ndimage.binary_dilation(walls) & (states == FREE))[inner.within(outer)]
    places = np.array(chosen.nonzero())
    slopes = (ndimage.gaussian_filter(walls.astype(np.float32), 1.5, order) for order in ((1, 0), (0, 1)))
    normals = -np.array([slope[chosen] for slope in slopes], float)
    norms = np.hypot(*normals)
    places, normals = places[:, norms > 0.02], normals[:, norms > 0.02] / norms[norms > 0.02]
    depths = np.arange(0, WALL_DEPTH + 1.1, 0.5)
    samples = places[..., None] - normals[..., None] * depths
    solid = ndimage.map_coordinates(walls, samples, order=0)[:, 2:].all(axis=1)
    weights = ndimage.map_coordinates(returns, samples, order=1) * (depths <= WALL_DEPTH)
    weights = weights + 1e-9 * (depths == 1)  # With no returns, the surface is in the wall's first cell.
    y, x = places - normals * np.where(solid, 0.5, weights @ depths / weights.sum(axis=1))
    return np.column_stack([x + outer.left + 0.5, y + outer.bottom + 0.5, normals[1], normals[0]])
