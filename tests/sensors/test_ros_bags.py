import math

import numpy as np
import pytest
from rooms import CASES, HALF_CIRCLE, off_the_walls, room_ranges, room_scans, walls
from scipy.spatial.transform import Rotation

from battlebayes import InputError
from sensors import OccupancyGrid, read_log

rosbag1, rosbag2, typesys = (
    pytest.importorskip(f"rosbags.{name}") for name in ("rosbag1", "rosbag2", "typesys")
)
TYPES = typesys.get_typestore(typesys.Stores.LATEST)
ROS1_TYPES = typesys.get_typestore(typesys.Stores.ROS1_NOETIC)
ROS1_TYPES.register(
    typesys.get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage")
)


class Recorder:
    def __init__(self, path):
        self.path, self.old, self.topics = path, path.suffix == ".bag", {}
        self.types = ROS1_TYPES if self.old else TYPES
        storage = rosbag2.StoragePlugin["MCAP" if path.name == "mcap" else "SQLITE3"]
        self.writer = (
            rosbag1.Writer(path) if self.old else rosbag2.Writer(path, version=9, storage_plugin=storage)
        )
        self.writer.open()

    def make(self, kind, *values):
        return self.types.types[kind.replace("/", "/msg/")](*values)

    def header(self, time, frame):
        stamp = self.make("builtin_interfaces/Time", int(time), round(time % 1 * 1e9))
        return self.make("std_msgs/Header", *[0] * self.old, stamp, frame)

    def write(self, topic, time, message):
        kind = message.__msgtype__
        if topic not in self.topics:
            self.topics[topic] = self.writer.add_connection(topic, kind, typestore=self.types)
        serialize = self.types.serialize_ros1 if self.old else self.types.serialize_cdr
        self.writer.write(self.topics[topic], round(time * 1e9), serialize(message, kind))

    def quaternion(self, roll, yaw):
        return self.make("geometry_msgs/Quaternion", *Rotation.from_euler("xz", [roll, yaw]).as_quat())

    def tf(self, time, parent, child, x, y, yaw, roll=0.0, topic="/tf"):
        shift = self.make("geometry_msgs/Vector3", x, y, 0.0)
        transform = self.make("geometry_msgs/Transform", shift, self.quaternion(roll, yaw))
        stamped = self.make("geometry_msgs/TransformStamped", self.header(time, parent), child, transform)
        self.write(topic, time, self.make("tf2_msgs/TFMessage", [stamped]))

    def odometry(self, time, parent, child, x, y, yaw, topic="/odom"):
        place, still = (
            self.make("geometry_msgs/Point", x, y, 0.0),
            self.make("geometry_msgs/Vector3", 0.0, 0.0, 0.0),
        )
        pose = self.make("geometry_msgs/Pose", place, self.quaternion(0, yaw))
        pose = self.make("geometry_msgs/PoseWithCovariance", pose, np.zeros(36))
        twist = self.make("geometry_msgs/Twist", still, still)
        twist = self.make("geometry_msgs/TwistWithCovariance", twist, np.zeros(36))
        self.write(topic, time, self.make("nav_msgs/Odometry", self.header(time, parent), child, pose, twist))

    def scan(self, time, ranges, topic="/scan"):
        limits = -math.pi / 2, HALF_CIRCLE[-1], math.radians(1), 0.0, 0.0, 0.1, 5.6
        readings = np.array(ranges, np.float32), np.zeros(0, np.float32)
        self.write(
            topic, time, self.make("sensor_msgs/LaserScan", self.header(time, "/laser"), *limits, *readings)
        )

    def close(self):
        self.writer.close()
        return self.path


def tour(path, poses="tf", roll=0.0, turn=0.0, scans=12):
    """The laser sits 0.3 ahead of the base. Poses are reported only before and after each scan."""
    bag = Recorder(path)
    bag.tf(1, "base_link", "laser", 0.3, 0.0, turn, roll, topic="/tf_static")
    for time, scan in enumerate(room_scans(scans), start=10):
        yaw = scan.yaw - turn
        x, y = scan.x - 0.3 * math.cos(yaw), scan.y - 0.3 * math.sin(yaw)
        for offset in (-0.25, 0.25):
            getattr(bag, poses)(time + offset, "odom", "base_link", x + offset, y, yaw + offset)
        bag.scan(time, room_ranges(scan.x, scan.y, scan.yaw + math.cos(roll) * HALF_CIRCLE))
    return bag


@pytest.mark.parametrize(
    ("name", "poses", "roll", "turn"),
    [
        ("a.bag", "tf", 0, 0),
        ("a.bag", "tf", math.pi, 0),
        ("a.bag", "odometry", 0, math.pi / 2),
        ("ros2", "tf", math.pi, math.pi / 2),
        ("ros2", "odometry", 0, 0),
    ],
)
def test_any_mounting_gives_the_map_of_a_straight_laser(tmp_path, name, poses, roll, turn):
    grid = OccupancyGrid().add(read_log(tour(tmp_path / name, poses, roll, turn).close()))
    found, straight = (
        set(zip(walls(each).x, walls(each).y, strict=True))
        for each in (grid, OccupancyGrid().add(room_scans()))
    )
    assert off_the_walls(grid) < 0.05 and len(found ^ straight) < 0.02 * len(straight)


def test_the_map_frame_is_preferred_and_scans_without_a_pose_are_counted(tmp_path):
    bag = tour(tmp_path / "a.bag")
    bag.tf(1, "map", "odom", 100.0, 0.0, 0.0)
    bag.scan(99, [1.0] * 180)
    log = read_log(bag.close())
    assert log.notes == ["Left out 1 of 13 scans, for which the bag has no pose."]
    assert next(iter(log)).x - next(iter(read_log(bag.path, frame="odom"))).x == pytest.approx(100)


def test_one_wild_pose_spoils_none_of_the_scans_around_it(tmp_path):
    bag, (scan,) = Recorder(tmp_path / "a.bag"), room_scans(1)
    for time in range(10, 20):
        bag.tf(time, "odom", "laser", 300.0 if time == 15 else scan.x, scan.y, scan.yaw)
        for offset in (0.0, 0.1, 0.2):
            bag.scan(time + offset, scan.ranges)
    log = read_log(bag.close())
    assert log.notes == ["Left out 1 of the bag's poses as wild."] and len(log) == 30
    assert off_the_walls(OccupancyGrid().add(log)) < 0.05


def test_poses_are_not_made_up_where_tf_dropped_out(tmp_path):
    bag = Recorder(tmp_path / "a.bag")
    for time, scan in enumerate(room_scans(25), start=10):
        if not 15 < time < 30:
            bag.tf(time, "odom", "laser", scan.x, scan.y, scan.yaw)
        bag.scan(time, scan.ranges)
    log = read_log(bag.close())
    assert "14 of 25" in log.notes[0] and off_the_walls(OccupancyGrid().add(log)) < 0.05


@pytest.mark.parametrize("frames", [("odom", "base_link"), ("", "")])
def test_odometry_without_tf_comes_from_one_topic(tmp_path, frames):
    bag = Recorder(tmp_path / "a.bag")
    for time, scan in enumerate(room_scans(), start=10):
        bag.odometry(time, *frames, scan.x, scan.y, scan.yaw)
        bag.odometry(time + 0.002, *frames, scan.x + 1, scan.y, scan.yaw, topic="/wheels")
        bag.scan(time + 0.001, scan.ranges)
    log = read_log(bag.close())
    assert "/odom" in log.notes[0] and off_the_walls(OccupancyGrid().add(log)) < 0.05


def test_a_bag_without_poses_says_so_and_its_readings_follow_rep_117(tmp_path):
    bag = Recorder(tmp_path / "a.bag")
    bag.tf(1, "base_link", "laser", 0.3, 0.0, 0.0, topic="/tf_static")
    bag.scan(2, [1, 5.6, math.inf, math.nan, -math.inf, 0.05])
    with pytest.raises(InputError, match="the bag has no poses"):
        read_log(bag.close())
    (scan,) = read_log(bag.path, stationary=True)
    assert (
        scan.returned.tolist() == [True] + [False] * 5
        and (scan.ranges > 0).tolist() == [True] * 3 + [False] * 3
    )
    with pytest.raises(InputError, match="choose from /scan"):
        read_log(bag.path, topic="rear")


def test_an_unreadable_bag_says_so(tmp_path, write):
    for path in (write(b"#ROSBAG V2.0\n\xff\xff", "a.bag"), write(b"", "empty.bag"), tmp_path):
        with pytest.raises(InputError, match="cannot read this bag"):
            read_log(path)


@pytest.mark.parametrize("name", ["a.bag", "sqlite", "mcap"])
def test_a_cut_bag_loses_only_its_end_and_letter_case_is_nothing(tmp_path, write, name):
    path = tour(tmp_path / name, scans=200).close()
    if path.is_dir():
        (path / "metadata.yaml").unlink()
        assert len(read_log(path)) == 200
        (path,) = path.iterdir()
    whole = read_log(write(path.read_bytes(), "WHOLE" + path.suffix.upper()))
    assert (len(whole), whole.notes) == (200, [])
    log = read_log(write(path.read_bytes()[: path.stat().st_size * 3 // 4], "cut" + path.suffix))
    assert 100 < len(log) < 200 and "cut short" in log.notes[0]
    assert off_the_walls(OccupancyGrid().add(log)) < 0.05


def test_each_robot_has_the_tf_of_its_own_namespace(tmp_path):
    bag = Recorder(tmp_path / "a.bag")
    for time in range(10, 15):
        bag.tf(time, "odom", "laser", 50.0, 50.0, 0.0, topic="/one/tf_old")
        for robot, y in (("one", 0.0), ("two", 6.0)):
            bag.tf(time, "odom", "laser", time / 10, y, 0.0, topic=f"/{robot}/tf")
            for topic in ("scan", "front/scan_filtered"):
                bag.scan(time, [1.0] * 9, topic=f"/{robot}/{topic}")
    scans = list(read_log(bag.close()))
    assert len(scans) == 10 and len({scan.robot for scan in scans}) == 2
    assert {(scan.sensor[:4], scan.y) for scan in scans} == {("/one", 0), ("/two", 6)}


def test_a_static_link_keeps_its_last_value_and_any_connected_frame_will_do(tmp_path):
    bag = Recorder(tmp_path / "ros2")
    for time, ahead in ((1, 0.1), (2, 0.3)):
        bag.tf(time, "base_link", "mapping_mount", ahead, 0.0, 0.0, topic="/tf_static")
    bag.tf(3, "mapping_mount", "laser", 0.0, 0.0, 0.0, topic="/tf_static")
    bag.tf(3, "odom", "dock", 1.0, 0.0, math.pi / 2, topic="/tf_static")
    for time in range(10, 13):
        bag.tf(time, "odom", "base_link", time - 10.0, 0.0, 0.0)
        bag.scan(time, [1.0] * 9)
    assert [scan.x for scan in read_log(bag.close())] == pytest.approx([0.3, 1.3, 2.3])
    assert [scan.y for scan in read_log(bag.path, frame="dock")] == pytest.approx([0.7, -0.3, -1.3])


def test_range_messages_are_cones(tmp_path):
    bag = Recorder(tmp_path / "a.bag")
    bag.tf(1, "odom", "sonar", 1.0, 0.0, math.pi / 2)
    bag.write("/sonar", 1, bag.make("sensor_msgs/Range", bag.header(1, "sonar"), 0, 0.5, 0.1, 4.0, 2.0))
    (scan,) = read_log(bag.close())
    assert (scan.cone, scan.time) == (0.5, 1) and scan.points() == pytest.approx(np.array([[1, 2]]))


def test_several_echoes_are_read_and_a_bag_without_scans_lists_what_it_holds(tmp_path):
    (scan,) = read_log(CASES / "multiecho.bag", stationary=True)
    assert scan.ranges.tolist() == [2, 2, 2]
    bag = Recorder(tmp_path / "a.bag")
    bag.odometry(1, "odom", "base_link", 0.0, 0.0, 0.0)
    with pytest.raises(InputError, match=r"It holds /odom \(Odometry\)"):
        read_log(bag.close())


def test_real_bags(shared_data):
    folder = shared_data / "mapping" / "bags"
    assert len(read_log(folder / "scan_tools_demo_unreadable.bag", stationary=True)) > 250
    log = read_log(folder / "sim_run1_fixed.bag")
    assert (len(log), log.notes) == (1838, [])
