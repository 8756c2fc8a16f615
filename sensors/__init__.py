"""Occupancy maps from noisy rays, and agents that explore."""

from typing import TYPE_CHECKING

from battlebayes.support.lazy import lazy_names

if TYPE_CHECKING:
    from sensors.exploring.pilot import Pilot
    from sensors.exploring.run import Exploration, explore
    from sensors.logs.log import read_log
    from sensors.mapping.grid import OccupancyGrid
    from sensors.mapping.model import SensorModel
    from sensors.mapping.scores import agreement, holdout
    from sensors.quagent.client import QuagentClient
    from sensors.quagent.server import QuagentServer
    from sensors.scan import Scan
    from sensors.world.agent import Rangefinder
    from sensors.world.body import Body
    from sensors.world.world import World

__all__ = [
    "Body",
    "Exploration",
    "OccupancyGrid",
    "Pilot",
    "QuagentClient",
    "QuagentServer",
    "Rangefinder",
    "Scan",
    "SensorModel",
    "World",
    "agreement",
    "explore",
    "holdout",
    "read_log",
]

__getattr__ = lazy_names(
    __name__,
    __all__,
    ("scan", "logs.log", "quagent.client", "mapping.scores", "quagent.server", "exploring.run"),
)


def __dir__() -> list[str]:
    return __all__
