"""The ways that a game ends. Each is a range in which a count of sprites, or the tick, must lie."""

from collections.abc import Callable
from typing import Any, NamedTuple

from learning.yolo.vgdl.records import ANY


class Ending(NamedTuple):
    span: Callable[[dict[str, Any]], tuple[int, int]]
    defaults: dict[str, Any]
    """Beyond `win` and `limit`. Those whose names begin with `stype` are counted; with none, the tick is."""


ENDINGS = {
    "SpriteCounter": Ending(lambda given: (0, given["limit"]), {"stype": ...}),
    "SpriteCounterMore": Ending(lambda given: (given["limit"], ANY), {"stype": ...}),
    "MultiSpriteCounter": Ending(
        lambda given: (given["limit"], ANY if given["min"] else given["limit"]),
        {"stype1": ..., "stype2": None, "stype3": None, "min": False},
    ),
    "MultiSpriteCounterSubTypes": Ending(
        lambda given: (given["limit"], given["limit"]), {"stype1": ..., "subTypesNum": ...}
    ),
    "Timeout": Ending(lambda given: (given["limit"], ANY), {}),
}
