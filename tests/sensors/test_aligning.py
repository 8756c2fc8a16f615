import numpy as np
import pytest
from drives import DATA, at, misses, true_poses, true_scans
from rooms import flaser, room_ranges, room_scans, walls

from battlebayes import InputError
from sensors import OccupancyGrid, Scan, align, make_map
from sensors.poses.geometry import compose

ELSEWHERE, FAR = np.array([7.0, -3.0, 2.2]), np.array([50.0, 3.0, 0.5])


def elsewhere(scans, frame):
    return at(scans, compose(frame, np.array([scan.pose for scan in scans])))


def drive(room):
    angles = np.radians(np.arange(360.0))
    scans = [Scan(x, 0, 0, angles, room_ranges(x, 0, angles, room), 8) for x in np.arange(-4, 4, 0.25)]
    return OccupancyGrid().add(scans)


@pytest.mark.parametrize(
    "frame", [ELSEWHERE, np.array([300.0, 0, -1]), np.array([0.3, 0.2, 0.03]), np.zeros(3)]
)
def test_a_map_in_another_frame_is_aligned(frame):
    first = OccupancyGrid().add(true_scans()[:200])
    second = OccupancyGrid().add(elsewhere(true_scans()[120:], frame))
    pose, note = align(first, second)
    assert bool(note) == frame.any()
    assert misses(compose(pose, compose(frame, true_poses())), true_scans()).max() < 0.05
    moved = second.moved(pose)
    assert moved.scans == second.scans and len(walls(moved)) > 0.9 * len(walls(second))
    assert align(first, moved).note == ""


@pytest.mark.parametrize("resolution", [0.1, 0.2, 0.3, 0.5])
def test_a_merge_is_right_or_refused_at_any_resolution(resolution):
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(6):
        frame = rng.uniform(-1, 1, 3) * rng.choice([0.1, 1]) * (10, 10, np.pi)
        first, second = (true_scans()[start : start + 150 : 3] for start in rng.integers(0, 200, 2))
        grids = (OccupancyGrid(resolution).add(scans) for scans in (first, elsewhere(second, frame)))
        try:
            pose = align(*grids).pose
        except InputError:
            continue
        outcomes.append(
            misses(compose(pose, compose(frame, np.array([s.pose for s in second]))), second).max()
        )
    assert max(outcomes, default=0) < resolution and (outcomes or resolution > 0.2)


@pytest.mark.parametrize("frame", [np.zeros(3), np.array([3.0, 0, 0]), FAR])
@pytest.mark.parametrize("top", [1.03, 99], ids=["corridor", "one wall"])
def test_walls_that_could_slide_along_each_other_are_no_fit(frame, top):
    grid = drive((-99, 99, -1.52, top))
    with pytest.raises(InputError, match=r"(could slide|several places).*--poses given"):
        align(grid, grid.moved(frame))


def test_a_symmetric_room_keeps_a_frame_that_fits_and_is_otherwise_ambiguous():
    room = drive((-5.01, 5.02, -1.52, 2.53))
    assert align(room, room).note == ""
    with pytest.raises(InputError, match="several places"):
        align(room, room.moved(ELSEWHERE))


@pytest.mark.parametrize(("frame", "state"), [(np.array([5, 3, 0.5]), "other's floor"), (FAR, "do not meet")])
def test_maps_of_different_places_are_refused(frame, state):
    with pytest.raises(InputError, match=state):
        align(OccupancyGrid().add(true_scans()), OccupancyGrid().add(elsewhere(room_scans(), frame)))


def test_maps_do_not_fit_back_to_back():
    def corner(x, y):
        rays = np.concatenate([7 * np.linspace(0, 1, 999), 5j * np.linspace(0, 1, 999)]) - complex(x, y)
        return OccupancyGrid().add(Scan(x, y, 0.0, np.angle(rays), np.abs(rays)))

    with pytest.raises(InputError):
        align(corner(3, 3), corner(-4, -4).moved(FAR))


def test_a_few_rays_must_end_on_the_walls():
    office, rays = (make_map(DATA / name, poses="given").grid for name in ("office.log.gz", "rays.csv"))
    assert align(office, rays).note == align(rays, office).note == ""
    with pytest.raises(InputError, match="too little wall"):
        align(office, rays.moved((0.5, 0.5, 0)))


def test_the_command_names_the_log_that_it_cannot_place_and_the_way_on(command, write):
    write("".join(map(flaser, elsewhere(room_scans(), FAR))), "far.log")
    line = f"map {DATA}/office.log.gz far.log"
    assert "Error: far.log: cannot tell where" in command(line) and "Map:" in command(f"{line} --poses given")
