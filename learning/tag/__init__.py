"""Freeze tag, and models of how the other side steers."""

from typing import TYPE_CHECKING

from battlebayes.support.lazy import lazy_names

if TYPE_CHECKING:
    from learning.tag.game.rules import Rules
    from learning.tag.game.simulation import Game, View
    from learning.tag.game.styles import Style
    from learning.tag.opponents.model import OpponentModel
    from learning.tag.teams.base import Team
    from learning.tag.teams.playing import make_team, play
    from learning.tag.tracks.files import load_tracks
    from learning.tag.tracks.model import TrackModel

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
    __name__,
    __all__,
    ("game.rules", "game.styles", "game.simulation", "opponents.model", "teams.playing", "tracks.model"),
)


def __dir__() -> list[str]:
    return __all__
