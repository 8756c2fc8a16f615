"""Histories of games, and the habits of hiding that can be learned from them."""

from battlebayes.priors.comparison import compare_priors
from battlebayes.priors.history import CellCounts, History, SharedGame, Sighting, load_history
from battlebayes.priors.opponent import ConductModel
from battlebayes.priors.prior import FleetPrior

__all__ = [
    "CellCounts",
    "ConductModel",
    "FleetPrior",
    "History",
    "SharedGame",
    "Sighting",
    "compare_priors",
    "load_history",
]
