"""The probability machinery that every domain shares. It knows no game."""

from battlebayes.belief.belief import Belief
from battlebayes.belief.counts import Counts

__all__ = ["Belief", "Counts"]
