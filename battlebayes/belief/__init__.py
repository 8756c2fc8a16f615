"""The probability machinery that every domain shares. It knows no game.

Belief     a distribution over states that can be listed
Counts     how often each state comes up; `rates` has the same formulas for kernels
Particles  weighted samples of a state too large to list
Regime     a belief about something that may change, which says when it did
"""

from battlebayes.belief.belief import Belief
from battlebayes.belief.counts import Counts
from battlebayes.belief.particles import Particles
from battlebayes.belief.regime import Regime

__all__ = ["Belief", "Counts", "Particles", "Regime"]
