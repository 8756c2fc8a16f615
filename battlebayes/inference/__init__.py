"""The posterior over fleets.

Ships cannot share a cell, so each answer multiplies each ship's placements by a weight, and a hit also
demands that some ship covers its cell (`evidence`). A prior is a mixture of habits, each of which is
more weights (`habit`, `mixture`). Their product is summed exactly where that is affordable (`exact`) and
sampled elsewhere (`sampling`); `solving` chooses between them. `FleetBelief` presents the result.
"""

from battlebayes.inference.fleet_belief import FleetBelief
from battlebayes.inference.habit import Favourites, Habit
from battlebayes.inference.mixture import Mixture
from battlebayes.inference.posterior import Effort

__all__ = ["Effort", "Favourites", "FleetBelief", "Habit", "Mixture"]
