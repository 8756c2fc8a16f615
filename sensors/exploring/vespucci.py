"""Walk the cells one by one, depth first, with one ray along each axis."""

from sensors.exploring.chart import Point
from sensors.exploring.pilot import MARGIN, Pilot
from sensors.mapping.cells import WALL, cell_of

Cell = tuple[int, int]
DIRECTIONS = ((1, 0), (0, 1), (-1, 0), (0, -1))


def vespucci(pilot: Pilot) -> None:
    def centre(cell: Cell) -> Point:
        return (cell[0] + 0.5) * pilot.cell, (cell[1] + 0.5) * pilot.cell

    def exits(cell: Cell) -> list[Cell]:
        """The neighbours with room to stand in. The last is straight ahead, and is tried first."""
        ahead = round(pilot.pose.yaw / 90)
        pilot.face(90 * ahead)
        ranges = pilot.look(4).ranges
        turns = [turn for turn in (2, 3, 1, 0) if ranges[turn * len(ranges) // 4] > (1 + MARGIN) * pilot.cell]
        steps = [DIRECTIONS[(ahead + turn) % 4] for turn in turns]
        return [(cell[0] + across, cell[1] + up) for across, up in steps]

    col, row = cell_of(pilot.position, pilot.cell).tolist()
    pilot.walk_to(centre((col, row)))
    trail, visited = [((col, row), exits((col, row)))], {(col, row)}
    while True:
        depth = next((depth for depth in reversed(range(len(trail))) if set(trail[depth][1]) - visited), None)
        if depth is None:
            return
        while len(trail) > depth + 1:
            trail.pop()
            pilot.walk_to(centre(trail[-1][0]), check=False)
        cell = trail[-1][1].pop()
        if cell in visited or pilot.chart.states.flat[pilot.chart.numbers([centre(cell)])[0]] == WALL:
            continue
        if not pilot.walk_to(centre(cell), check=False):
            pilot.walk_to(centre(trail[-1][0]), check=False)
            continue
        visited.add(cell)
        trail.append((cell, exits(cell)))
        parts = pilot.chart.widening(centre(cell))
        if len(visited) % 16 == 0 and not any(part.frontier().any() for part in parts):
            return
