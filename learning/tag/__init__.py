"""Freeze tag, and models of how the other side steers."""

from typing import TYPE_CHECKING

from battlebayes.support.lazy import lazy_names

if TYPE_CHECKING:
    from learning.tag.game.rules import Rules, View
    from learning.tag.game.simulation import Game
    from learning.tag.game.styles import Style
    from learning.tag.opponents.model import OpponentModel
    from learning.tag.series import play_games
    from learning.tag.teams.base import Team
    from learning.tag.teams.playing import make_team, play
    from learning.tag.tracks.files import load_tracks
    from learning.tag.tracks.forecasts import TrackForecasts
    from learning.tag.tracks.model import TrackModel

__all__ = [
    "Game",
    "OpponentModel",
    "Rules",
    "Style",
    "Team",
    "TrackForecasts",
    "TrackModel",
    "View",
    "load_tracks",
    "make_team",
    "play",
    "play_games",
]

__getattr__ = lazy_names(
    __name__,
    __all__,
    (
        "game.rules",
        "game.styles",
        "teams.base",
        "game.simulation",
        "teams.playing",
        "opponents.model",
        "tracks.model",
        "series",
    ),
)


def __dir__() -> list[str]:
    return __all__
