"""Held-out scores and speed of the occupancy grid on real laser logs, beside OctoMap and plain counts."""

import time
from collections.abc import Callable, Sequence

import numpy as np
import octomap
from common import SHARED, scaled, show

from battlebayes.belief.intervals import mean_interval
from sensors.logs.log import read_log
from sensors.mapping.cells import WALL
from sensors.mapping.grid import OccupancyGrid
from sensors.mapping.scores import Scores, score
from sensors.mapping.tracing import HITS, PASSES
from sensors.scan import Scan

LOGS = SHARED.parent / "mapping" / "carmen"
SCORED = ("intel", "csail", "aces", "freiburg-101")
PARTS = 10


def scans_of(name: str) -> list[Scan]:
    """Without readings of 50 m or more, as in the published figures."""
    scans = list(read_log(LOGS / f"{name}-corrected.log.gz"))
    for scan in scans:
        scan.ranges[scan.ranges >= 50] = np.nan
    return scans


def split(scans: Sequence[Scan]) -> tuple[list[Scan], list[Scan]]:
    return [scan for index, scan in enumerate(scans) if index % 5 != 4], list(scans[4::5])


def clouds(scans: Sequence[Scan], resolution: float) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each scan's returns and origin, in the middle of one layer of OctoMap's cells."""
    height = resolution / 2
    return [
        (np.insert(scan.points(), 2, height, axis=1), np.array([scan.x, scan.y, height])) for scan in scans
    ]


def octree(inputs: list[tuple[np.ndarray, np.ndarray]], resolution: float) -> octomap.OcTree:
    tree = octomap.OcTree(resolution)
    for points, origin in inputs:
        tree.insertPointCloud(points, origin, lazy_eval=True)
    return tree


def octomap_probability(training: list[Scan], cells: np.ndarray, resolution: float) -> np.ndarray:
    tree = octree(clouds(training, resolution), resolution)

    def occupancy(point: np.ndarray) -> float:
        try:
            return tree.search(point).getOccupancy()
        except octomap.NullPointerException:  # Its ray passed on the other side of a corner.
            return 0.5

    return np.array([occupancy(point) for point in (np.insert(cells, 2, 0, axis=1) + 0.5) * resolution])


def marks(scans: Sequence[Scan], like: OccupancyGrid, cells: np.ndarray) -> np.ndarray:
    """The hits and passes of some scans in some cells."""
    window = OccupancyGrid(like.resolution).add(scans).tally.window(like.box)
    return window[[HITS, PASSES]][:, cells[:, 1] - like.box.bottom, cells[:, 0] - like.box.left].astype(float)


def held_out(name: str) -> list[list[Scores]]:
    """The scores of the grid, OctoMap and plain counts: on all held-out scans, then without each tenth."""
    training, testing = split(scans_of(name))
    grid = OccupancyGrid().add(training)
    cells = np.vstack([np.column_stack([patch.cols, patch.rows]) for patch in grid.patches()])
    cells = cells[marks(testing, grid, cells).any(axis=0)]
    place = cells[:, 1] - grid.box.bottom, cells[:, 0] - grid.box.left
    hits, passes = marks(training, grid, cells)
    peer, plain = octomap_probability(training, cells, grid.resolution), (hits + 0.1) / (hits + passes + 0.3)
    ours = grid.probability[place].astype(float), grid.cell_map().over(grid.box)[place] == WALL
    maps = ours, (peer, peer > 0.5), (plain, plain > 0.5)
    truth = marks(testing, grid, cells)
    tenths = [
        marks([testing[i] for i in part], grid, cells) for part in np.array_split(range(len(testing)), PARTS)
    ]
    return [[score(*each, *(truth - left_out)) for each in maps] for left_out in [0, *tenths]]


def ratio(results: list[list[Scores]], baseline: int, field: str) -> str:
    """Ours over a baseline's, with a jackknife interval over stretches of the log."""
    whole, *rest = [getattr(maps[0], field) / getattr(maps[baseline], field) for maps in results]
    return f"{whole:.3f} ± {(PARTS - 1) * mean_interval(rest).margin:.3f}"


def accuracy() -> None:
    results = {name: held_out(name) for name in SCORED}

    def table(title: str, field: str, form: str, baseline: int) -> None:
        names = ["grid", "OctoMap", "plain counts"]
        show(
            [title, *names, f"grid / {names[baseline]}"],
            (
                [
                    name,
                    *(format(getattr(each, field), form) for each in found[0]),
                    ratio(found, baseline, field),
                ]
                for name, found in results.items()
            ),
        )

    table("average precision", "average_precision", ".3f", 1)
    table("log loss", "log_loss", ".4f", 2)
    table("walls found", "walls_found", ".1%", 1)
    table("free cells called wall", "false_walls", ".2%", 1)


def speed() -> None:
    scans = scans_of("intel")
    inputs = clouds(scans, 0.05)
    rays = sum(len(points) for points, _ in inputs)

    def rates(work: Callable[[], object], repeats: int) -> np.ndarray:
        times = []
        for _ in range(scaled(repeats) + 1):
            start = time.process_time()
            work()
            times.append(time.process_time() - start)
        return rays / np.array(times[1:]) / 1e6

    peer = rates(lambda: octree(inputs, 0.05), 5)
    rows = {
        "`octomap-python`, inserting": peer,
        "the grid, inserting": rates(lambda: OccupancyGrid().add(scans), 40),
        "and working out every cell's posterior": rates(lambda: OccupancyGrid().add(scans).probability, 20),
        "and reading the compressed log too": rates(
            lambda: OccupancyGrid().add(read_log(LOGS / "intel-corrected.log.gz")).probability, 5
        ),
    }
    show(
        [f"intel, {rays:,} returns", "million rays a second", "speed-up"],
        ([name, mean_interval(found), f"{found.mean() / peer.mean():.0f}x"] for name, found in rows.items()),
    )


if __name__ == "__main__":
    if LOGS.is_dir():
        accuracy()
        speed()
    else:
        print("Skipped: the reference data is not at ../shared/data\n")
