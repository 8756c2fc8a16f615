"""Merging two maps that may not share a frame: how often `align` is right, refuses, or is wrong."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from common import SHARED, scaled, show
from scipy.spatial import KDTree

from battlebayes import InputError
from sensors import OccupancyGrid, Scan, World, align, correct_poses, read_log
from sensors.poses.geometry import compose, length, relative

DATA = SHARED.parent / "mapping"
REAL = ("csail", "aces", "freiburg-101", "mit-killian")
PLANS = ("maze-32-32-4.map", "stata_basement.yaml", "depot.yaml")
RESOLUTIONS = (0.05, 0.1, 0.2, 0.3, 0.5)
FRAMES = ("shared", "slightly off", "each from its own start", "anywhere", "another building")
OUTCOMES = ("right", "refused", "wrong")
OVERLAP = 0.3
"""Two maps overlap if the larger has this share of the smaller one's walls."""
SCANS = 900
"""Longer logs are thinned to about this many."""
TOLERANCE, TOLERANCE_CELLS = 0.3, 1.5
"""A merge is right if nine tenths of the returns land within this many metres, or cells, of their place."""


class Trial(NamedTuple):
    first: OccupancyGrid
    second: OccupancyGrid
    returns: np.ndarray
    """Of the second map, in its own frame, as poses."""
    truth: np.ndarray | None
    """The second map's frame in the first's."""
    overlap: float
    """The share of the smaller map's walls that the other has too."""

    def is_right(self, pose: np.ndarray) -> bool:
        if self.truth is None:
            return False
        errors = length(compose(pose, self.returns) - compose(self.truth, self.returns))
        return bool(np.quantile(errors, 0.9) < max(TOLERANCE, TOLERANCE_CELLS * self.first.resolution))


@cache
def scans_of(name: str) -> list[Scan]:
    if name.endswith((".map", ".yaml")):
        return list(wander(World.load(next(DATA.glob(f"*/{name}")))))
    if name == "mit-killian":  # Only its raw log is at hand. This part is nearly all corridors.
        raw = list(islice(read_log(DATA / "raw/mit-killian-rebuilt.clf.gz"), 4 * SCANS))
        scans = list(correct_poses(raw).place(raw))
    else:
        scans = list(read_log(DATA / f"carmen/{name}-corrected.log.gz"))
    return scans[:: max(len(scans) // SCANS, 1)]


def wander(world: World) -> Iterator[Scan]:
    """A lidar of 8 m that drives straight on until it nears a wall. Drawn plans are full of lookalikes."""
    rng, angles, pose = (
        np.random.default_rng(0),
        np.radians(np.arange(360.0)),
        np.array(world.random_start(0)),
    )
    for _ in range(SCANS):
        ranges = world.distances(*pose[:2], pose[2] + angles)
        yield Scan(*pose, angles, rng.normal(ranges, 0.02), 8)
        turn = 0 if ranges[0] > 1 else rng.choice(angles, p=ranges**3 / (ranges**3).sum())
        pose = compose(pose, np.array([0.5 * math.cos(turn), 0.5 * math.sin(turn), turn]))


def stretch(scans: list[Scan], middle: int, rng: np.random.Generator) -> list[Scan]:
    """From a few scans to a third of the log."""
    half = round(math.exp(rng.uniform(math.log(3), math.log(len(scans) / 6))))
    return scans[max(middle - half, 0) : middle + half]


def seen_from(frame: np.ndarray, scans: list[Scan]) -> list[Scan]:
    poses = relative(frame, np.array([scan.pose for scan in scans]))
    return [replace(scan, x=x, y=y, yaw=yaw) for scan, (x, y, yaw) in zip(scans, poses, strict=True)]


def walls_of(scans: list[Scan]) -> np.ndarray:
    return np.unique(np.vstack([scan.points() for scan in scans]).round(1), axis=0)


def trial(names: tuple[str, ...], frames: str, resolution: float, rng: np.random.Generator) -> Trial:
    """Two stretches with no scan in common. Mostly the second passes near the first."""
    name, other_name = rng.permutation(names)[:2]
    scans = scans_of(name)
    first = stretch(scans, rng.integers(len(scans)), rng)
    rest = scans_of(other_name) if frames == "another building" else [s for s in scans if s not in first]
    distances = KDTree([scan.pose[:2] for scan in first]).query([scan.pose[:2] for scan in rest])[0]
    middle = rng.choice(distances.argsort()[:20]) if rng.random() < 0.75 else rng.integers(len(rest))
    second = stretch(rest, middle, rng)
    smaller, larger = sorted((walls_of(first), walls_of(second)), key=len)
    overlap = float((KDTree(larger).query(smaller)[0] < 0.15).mean())
    base = first[0].pose
    frame = {
        "shared": base,
        "slightly off": compose(base, rng.uniform(-1, 1, 3) * (1.5, 1.5, 0.1)),
        "anywhere": compose(base, rng.uniform(-1, 1, 3) * (20, 20, math.pi)),
    }.get(frames, second[0].pose)
    first, second = seen_from(base, first), seen_from(frame, second)
    grids = (OccupancyGrid(resolution).add(part) for part in (first, second))
    returns = np.insert(walls_of(second), 2, 0, axis=1)
    if frames == "another building":
        return Trial(*grids, returns, None, 0.0)
    return Trial(*grids, returns, relative(base, frame), overlap)


def outcome(trial: Trial) -> str:
    try:
        return "right" if trial.is_right(align(trial.first, trial.second).pose) else "wrong"
    except InputError:
        return "refused"


def merges(title: str, names: tuple[str, ...], repeats: int) -> None:
    rng = np.random.default_rng(77)

    def row(resolution: float) -> list[object]:
        trials = (trial(names, frames, resolution, rng) for frames in FRAMES * repeats)
        counts = Counter((each.overlap > OVERLAP, outcome(each)) for each in trials)
        cells = (" / ".join(str(counts[overlaps, each]) for each in OUTCOMES) for overlaps in (True, False))
        return [resolution, *cells]

    show([f"{title}, cells of", f"overlapping: {' / '.join(OUTCOMES)}", "the others"], map(row, RESOLUTIONS))


if __name__ == "__main__":
    if DATA.is_dir():
        merges("laser logs", REAL, scaled(12))
        merges("floor plans", PLANS, scaled(8))
    else:
        print("Skipped: the reference data is not at ../shared/data\n")
