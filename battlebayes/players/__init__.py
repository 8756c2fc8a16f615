"""Battleship players. A player is a shooter with a hider, written `hunt+edges`."""

from battlebayes.players.base import Hider, Player, Shooter
from battlebayes.players.catalogue import HIDERS, SHOOTERS, make_hider, make_player

__all__ = ["HIDERS", "SHOOTERS", "Hider", "Player", "Shooter", "make_hider", "make_player"]
