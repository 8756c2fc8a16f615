"""Freeze tag, and models of how the other side steers."""

from typing import TYPE_CHECKING

from battlebayes.support.lazy import lazy_names

if TYPE_CHECKING:
    from learning.tag.game import Game, View
    from learning.tag.model import OpponentModel
    from learning.tag.playing import make_team, play
    from learning.tag.rules import Rules
    from learning.tag.styles import Style
    from learning.tag.teams import Team
    from learning.tag.tracking import TrackModel
    from learning.tag.tracks import load_tracks

__all__ = [
    "Game",
    "OpponentModel",
    "Rules",
    "Style",
    "Team",
    "TrackModel",
    "View",
    "load_tracks",
    "make_team",
    "play",
]

__getattr__ = lazy_names(
    __name__, __all__, ("rules", "styles", "game", "teams", "model", "playing", "tracks", "tracking")
)


def __dir__() -> list[str]:
    return __all__
