"""The players of Battleship 471, who share one board."""

from battlebayes.players.shared.base import Contestant, play
from battlebayes.players.shared.catalogue import CONTESTANTS, make_contestant

__all__ = ["CONTESTANTS", "Contestant", "make_contestant", "play"]
