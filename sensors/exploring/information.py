"""Go where the expected information is greatest for the travel that it costs.

From each viewpoint near a frontier, imagined rays run over the chart. An unknown cell yields its expected
bits in proportion to the chance that a ray gets that far, so the shadow of a pillar is worth little, and a
doorway much. A viewpoint need not lie on the frontier: a step to the side often shows as much.
"""

from __future__ import annotations

import math

import numpy as np
from scipy import ndimage

from battlebayes.belief import Belief, Counts
from battlebayes.support.compiled import helper, kernel
from sensors.exploring.chart import NEARBY, Chart, touching
from sensors.exploring.frontier import to_nearest_frontier
from sensors.exploring.pilot import Pilot
from sensors.mapping.cells import FREE, UNKNOWN, WALL

KINDS = ("wall", "floor")
OPEN, BESIDE_WALL, IN_GAP = range(3)
UNSEEN = Belief.from_weights(
    [[0.5, 0.5], [0.95, 0.05], [0.97, 0.03]], KINDS, ["open", "beside a wall", "in a gap"]
)
"""What an unknown cell is, by where it lies. Rays leave gaps in distant walls, and few of those are doors."""
GAP = 6
READING = [[0.95, 0.05], [0.05, 0.95]]
"""The chance of each reading, for each kind of cell."""
BITS = UNSEEN.information_gain(READING)
FOUND = Counts(Belief.from_weights([0.12, 0.88], KINDS), strength=100)
"""The cells that rays reach. Their share of walls tells how soon rays will stop in the open."""
OPTIMISM = 0.7
"""Scales that share. Like the constants below, it was chosen by trial."""

STAND_BACK = 8
"""How many cells from a frontier a viewpoint may lie."""
RAYS, HORIZON = 64, 64.0
"""The rays imagined from a viewpoint, and the most cells that they run."""
_DIRECTIONS = np.array([part(math.tau * (np.arange(RAYS) + 0.3) / RAYS) for part in (np.cos, np.sin)])
# In cells of travel.
SETTING_OUT = 3.0
LOYALTY = 2.0
"""Taken off the way to the last goal, so that the agent does not dither between two."""
# In cells of travel at the pace of discovery so far.
SCRAP, PLENTY = 0.5, 60.0
"""Views worth less than the first wait until no other is left. Those worth more than the second are equal."""


def information(pilot: Pilot) -> None:
    known, goal = pilot.chart.totals[FREE], np.array(pilot.position)
    pilot.sweep()
    while True:
        pace = BITS[OPEN] * (pilot.chart.totals[FREE] - known) / (pilot.travel / pilot.cell + 60)
        path = _best_path(pilot, goal, 4 * BITS[OPEN] + SCRAP * pace, 4 * BITS[OPEN] + PLENTY * pace)
        if not len(path) and not len(path := to_nearest_frontier(pilot)):
            return
        goal = path[-1]
        pilot.follow(path)
        pilot.sweep()


def _best_path(pilot: Pilot, last_goal: np.ndarray, least: float, most: float) -> np.ndarray:
    """To the best viewpoint nearby that is worth `least` bits, or else farther off, or else worth less."""
    for chart in pilot.chart.widening(pilot.position):
        routes = chart.routes(pilot.position)
        cells = np.flatnonzero(
            _viewpoints(chart).ravel() & np.isfinite(routes.distance) & (routes.distance > 1.5)
        )
        cells = cells[routes.distance[cells].argsort(kind="stable")]
        loyal = np.hypot(*(chart.centres(cells) - last_goal).T) < 4 * pilot.cell
        costs = SETTING_OUT + np.maximum(routes.distance[cells] - LOYALTY * loyal, 0)
        views = *_expectations(chart), min(pilot.reach / pilot.cell, HORIZON), cells, costs
        best = _best_view(*views, least, most)
        # On a longer way the goal could slip out of this part, and the agent would turn back and forth.
        if best >= 0 and (routes.distance[cells[best]] < NEARBY or chart is pilot.chart):
            return chart.centres(routes.to(cells[best]))
    best = _best_view(*views, BITS[OPEN], most)
    return chart.centres(routes.to(cells[best]) if best >= 0 else [])


def _viewpoints(chart: Chart) -> np.ndarray:
    """The frontier, and every other cell of every other row near it."""
    frontier, (left, bottom, _, _) = chart.frontier(), chart.cells.box
    lattice = np.zeros_like(frontier)
    lattice[bottom % 2 :: 2, left % 2 :: 2] = True
    return frontier | (lattice & ndimage.maximum_filter(frontier, 2 * STAND_BACK + 1) & chart.unvisited())


def _expectations(chart: Chart) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, the chance that a ray which enters it stops, and the bits that it then yields."""
    # Where a ray has ended at the edge of the unknown there is a wall, though others may have grazed past it.
    states = np.where(chart.struck() & touching(chart.states == UNKNOWN), WALL, chart.states)
    places = np.where(_in_gap(states) | _in_gap(states.T).T, IN_GAP, BESIDE_WALL * touching(states == WALL))
    stops = UNSEEN.probability[:, 0]
    stops[OPEN] = OPTIMISM * FOUND.add(chart.totals[[WALL, FREE]]).predict().probability[0]
    unknown = states == UNKNOWN
    return np.where(unknown, stops[places], states == WALL), np.where(unknown, BITS[places], 0)


def _in_gap(states: np.ndarray) -> np.ndarray:
    """Which cells lie in a short unknown stretch of a row, with a wall at both ends."""
    known, cols = states != UNKNOWN, np.arange(states.shape[1])
    before = np.maximum.accumulate(np.where(known, cols, 0), axis=1)
    after = np.minimum.accumulate(np.where(known, cols, cols[-1])[:, ::-1], axis=1)[:, ::-1]
    ends = (np.take_along_axis(states, end, axis=1) == WALL for end in (before, after))
    return (after - before <= GAP + 1) & np.logical_and(*ends)


@helper
def _view(stops: np.ndarray, bits: np.ndarray, reach: float, row: int, col: int) -> float:
    """The bits expected of a sweep from a cell. Beyond the chart all is like its corner."""
    height, width = stops.shape
    total = 0.0
    for ray in range(RAYS):
        run, rise = _DIRECTIONS[0, ray], _DIRECTIONS[1, ray]
        longer, going, last_row, last_col = max(abs(run), abs(rise)), 1.0, row, col
        for step in range(1, int(reach * longer) + 1):
            up, across = int(row + 0.5 + step * rise / longer), int(col + 0.5 + step * run / longer)
            if not (0 < up < height and 0 < across < width):
                up = across = 0
            elif stops[up, last_col] == 1 and stops[last_row, across] == 1:  # Walls that meet at a corner.
                break
            total += going * bits[up, across] * step / longer**2  # A ray stands for a wedge, which widens.
            going *= 1 - stops[up, across]
            last_row, last_col = up, across
            if going < 0.05:
                break
    return total * math.tau / RAYS


@kernel
def _best_view(
    stops: np.ndarray,
    bits: np.ndarray,
    reach: float,
    cells: np.ndarray,
    costs: np.ndarray,
    least: float,
    most: float,
) -> int:
    """The index of the cell with the most bits for its cost, or -1 if none has `least` bits."""
    best, best_rate = -1, 0.0
    for index in range(len(cells)):
        if most / costs[index] > best_rate:
            gain = _view(stops, bits, reach, cells[index] // stops.shape[1], cells[index] % stops.shape[1])
            if gain >= least and min(gain, most) / costs[index] > best_rate:
                best, best_rate = index, min(gain, most) / costs[index]
    return best
