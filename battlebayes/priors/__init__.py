"""Histories of games, and the habits of hiding that can be learned from them."""

from battlebayes.priors.history import CellCounts, History, Sighting, load_history
from battlebayes.priors.prior import FleetPrior

__all__ = ["CellCounts", "FleetPrior", "History", "Sighting", "load_history"]
