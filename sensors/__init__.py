"""Occupancy maps from noisy rays, the poses of the robots that cast them, and agents that explore."""

from typing import TYPE_CHECKING

from battlebayes.support.lazy import lazy_names

if TYPE_CHECKING:
    from sensors.exploring.pilot import Pilot
    from sensors.exploring.run import Exploration, explore
    from sensors.logs.log import read_log
    from sensors.making import Mapping, make_map
    from sensors.mapping.grid import OccupancyGrid
    from sensors.mapping.model import SensorModel
    from sensors.mapping.scores import agreement, holdout
    from sensors.poses.aligning import align
    from sensors.poses.correcting import correct_poses
    from sensors.poses.localization import Localization
    from sensors.poses.locating import locate
    from sensors.poses.trajectory import Trajectory
    from sensors.quagent.client import QuagentClient
    from sensors.quagent.server import QuagentServer
    from sensors.scan import Scan
    from sensors.world.agent import Rangefinder
    from sensors.world.body import Body
    from sensors.world.world import World

__all__ = [
    "Body",
    "Exploration",
    "Localization",
    "Mapping",
    "OccupancyGrid",
    "Pilot",
    "QuagentClient",
    "QuagentServer",
    "Rangefinder",
    "Scan",
    "SensorModel",
    "Trajectory",
    "World",
    "agreement",
    "align",
    "correct_poses",
    "explore",
    "holdout",
    "locate",
    "make_map",
    "read_log",
]

__getattr__ = lazy_names(
    __name__,
    __all__,
    (
        "scan",
        "logs.log",
        "quagent.client",
        "mapping.scores",
        "quagent.server",
        "exploring.run",
        "making",
        "poses.locating",
    ),
)


def __dir__() -> list[str]:
    return __all__
