"""Exact beliefs, learned priors and tournaments for games of hidden information."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from battlebayes.arena import Run, load_run
    from battlebayes.belief import Belief, Counts
    from battlebayes.errors import Contradiction, InputError
    from battlebayes.game import Fleet, Referee, Rules
    from battlebayes.inference import FleetBelief
    from battlebayes.priors import FleetPrior, load_history
    from battlebayes.solo import run_solo
    from battlebayes.tournaments import run_tournament

__all__ = [
    "Belief",
    "Contradiction",
    "Counts",
    "Fleet",
    "FleetBelief",
    "FleetPrior",
    "InputError",
    "Referee",
    "Rules",
    "Run",
    "load_history",
    "load_run",
    "run_solo",
    "run_tournament",
]

# Names load on first use: numba, pandas and scikit-learn take seconds to import. Lightest first.
_MODULES = ("errors", "belief", "game", "arena", "inference", "priors", "solo", "tournaments")


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    modules = (import_module(f"{__name__}.{module}") for module in _MODULES)
    globals()[name] = next(getattr(module, name) for module in modules if hasattr(module, name))
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
