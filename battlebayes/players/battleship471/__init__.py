"""The players of Battleship 471, who share one board."""

from battlebayes.players.battleship471.base import Contestant, play, start, take_turn
from battlebayes.players.battleship471.catalogue import CONTESTANTS, make_contestant

__all__ = ["CONTESTANTS", "Contestant", "make_contestant", "play", "start", "take_turn"]
