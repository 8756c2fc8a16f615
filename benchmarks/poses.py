"""Pose correction and localization on raw laser logs, scored on the relations of Kuemmerle et al. (2009)."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
from common import PICTURES, SHARED, scaled, show
from matplotlib import pyplot
from scipy.stats import binomtest

import sensors
from battlebayes.belief.intervals import mean_interval
from sensors.mapping.cells import WALL
from sensors.mapping.drawing import draw_cells
from sensors.poses.geometry import compose, length, relative, wrapped

DATA = SHARED.parent / "mapping"
RAW = {name: DATA / f"raw/{name}.clf.gz" for name in ("intel", "fr079", "mit-csail")}
RAW["mit-killian"] = DATA / "raw/mit-killian-rebuilt.clf.gz"
UNSCORED = {"fr-clinic": DATA / "carmen/fr-clinic_robotlaser.clf.bz2", "turtlebot4": DATA / "bags/turtlebot4"}
LOOP_SECONDS, STRETCHES = 60, 10
TRAVEL, FOUND = 10.0, 0.5


@cache
def mapped(name: str, poses: str = "auto") -> tuple[sensors.Mapping, float]:
    start = time.process_time()
    made = sensors.make_map(
        (RAW | UNSCORED)[name], poses=poses, resolution=0.1 if name == "fr-clinic" else 0.05
    )
    return made, time.process_time() - start


def errors(name: str, trajectory: sensors.Trajectory) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each relation, in the order of time: metres, degrees, and whether it closes a loop."""
    relations = np.loadtxt(DATA / f"raw/{name}.relations.gz")
    relations = relations[relations[:, :2].max(axis=1).argsort()]
    order = trajectory.times.argsort()
    first, second = trajectory.poses[order[trajectory.times[order].searchsorted(relations[:, :2].T - 2e-5)]]
    error = relative(first, second) - relations[:, [2, 3, 7]]
    loops = np.abs(relations[:, 1] - relations[:, 0]) > LOOP_SECONDS
    return length(error), np.degrees(np.abs(wrapped(error[:, 2]))), loops


def mean(values: np.ndarray, digits: int) -> str:
    """Neighbouring relations err together, so the interval is over stretches of the log."""
    margin = mean_interval([part.mean() for part in np.array_split(values, STRETCHES)]).margin
    return f"{values.mean():.{digits}f} ± {margin:.{digits}f}"


def correction() -> None:
    def rows() -> Iterator[list[object]]:
        for name, path in RAW.items():
            (made, seconds), scans = mapped(name), list(sensors.read_log(path))
            metres, degrees, loops = errors(name, made.trajectory)
            raw = errors(name, sensors.Trajectory.given(scans))[0]
            blind = errors(name, sensors.correct_poses([replace(each, x=0, y=0, yaw=0) for each in scans]))[0]
            figures = mean(metres, 4), mean(degrees, 2), mean(metres[loops], 3), mean(blind, 3)
            yield [name, f"{len(scans):,}", f"{raw.mean():.2f}", *figures, f"{seconds:.0f}"]

    show(
        ["log", "scans", "odometry, m", "corrected, m", "degrees", "loops, m", "no odometry, m", "seconds"],
        rows(),
    )


def agreement() -> None:
    def rows() -> Iterator[list[object]]:
        for name in UNSCORED:
            both = [mapped(name, poses)[0].grid for poses in ("given", "auto")]
            yield [name, *(f"{sensors.agreement(grid):.1%}" for grid in both), f"{mapped(name)[1]:.0f}"]

    show(["agreement", "as given", "corrected", "seconds"], rows())


def sharpening() -> None:
    """Correction leaves fewer wall cells. Held-out scans tell whether it lost walls or their doubles."""

    def row(poses: str) -> list[object]:
        made = sensors.make_map(UNSCORED["turtlebot4"], poses=poses, holdout=True)
        precision, _, found, false = made.holdout.scores
        return [
            poses,
            f"{(made.cells.states == WALL).sum():,}",
            f"{precision:.2f}",
            f"{found:.0%}",
            f"{false:.1%}",
        ]

    header = ["turtlebot4, poses", "wall cells", "average precision", "walls found", "free cells called wall"]
    show(header, map(row, ("given", "auto")))


def as_start(pose: np.ndarray) -> np.ndarray:
    return np.append(pose[:2], np.degrees(pose[2]))


def following() -> None:
    def rows() -> Iterator[list[object]]:
        for name in list(RAW)[:3]:
            made, start = mapped(name)[0], time.process_time()
            path = sensors.locate(RAW[name], made.grid, as_start(made.trajectory.poses[0])).trajectory
            speed = np.ptp(path.times) / (time.process_time() - start)
            metres, degrees, _ = errors(name, path)
            yield [name, mean(metres, 4), mean(degrees, 2), f"{speed:.0f}"]

    show(["from a known start", "m", "degrees", "times real time"], rows())


def trial(
    scans: list[sensors.Scan], truth: np.ndarray, grid: sensors.OccupancyGrid, carried: bool, seed: int
) -> bool:
    """Is the robot found after TRAVEL metres? If carried, it first drives elsewhere from a known start."""
    rng, travel = np.random.default_rng(seed), np.append(0, length(np.diff(truth[::5], axis=0)).cumsum())

    def stretch(metres: float) -> range:
        first, last = 5 * travel.searchsorted(rng.uniform(0, travel[-1] - metres) + np.array([0, metres]))
        return range(first, last + 1)

    before, after = stretch(TRAVEL / 2) if carried else [], stretch(TRAVEL)
    log = [scans[number] for number in before]
    last = log[-1] if log else scans[after[0]]
    for number in after:  # Neither odometry nor clock tells of the move.
        x, y, yaw = compose(last.pose, relative(scans[after[0]].pose, scans[number].pose))
        log.append(
            replace(
                scans[number], x=x, y=y, yaw=yaw, time=last.time + scans[number].time - scans[after[0]].time
            )
        )
    found = sensors.locate(log, grid, as_start(truth[before[0]]) if carried else None, seed=seed)
    return bool(length(found.trajectory.poses[-1] - truth[after[-1]]) < FOUND)


def finding() -> None:
    """The map has only every other scan, and the trials only the rest."""

    def rows() -> Iterator[list[object]]:
        for name in list(RAW)[:3]:
            path, scans = mapped(name)[0].trajectory, list(sensors.read_log(RAW[name]))
            grid, row = sensors.OccupancyGrid().add(list(path.place(scans))[::2]), []
            for carried in (False, True):
                won = [
                    trial(scans[1::2], path.poses[1::2], grid, carried, 1000 + seed)
                    for seed in range(scaled(20))
                ]
                low, high = binomtest(sum(won), len(won)).proportion_ci(method="wilson")
                row.append(f"{sum(won)} of {len(won)} ({low:.0%} to {high:.0%})")
            yield [name, *row]

    show([f"within {FOUND} m after {TRAVEL:.0f} m", "no start", "carried away"], rows())


def picture() -> None:
    figure, axes = pyplot.subplots(1, 2, figsize=(11, 5), layout="constrained")
    for ax, poses, title in zip(
        axes, ("given", "auto"), ("with the log's odometry", "corrected"), strict=True
    ):
        made = mapped("intel", poses)[0]
        made.trajectory.plot(draw_cells(made.cells, ax)).set_title(title)
    figure.savefig(PICTURES / "poses.png", dpi=90)


if __name__ == "__main__":
    if DATA.is_dir():
        sensors.make_map(UNSCORED["turtlebot4"])  # Compiles the kernels.
        for part in (correction, following, finding, agreement, sharpening, picture):
            part()
    else:
        print("Skipped: the reference data is not at ../shared/data\n")
