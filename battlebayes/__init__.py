"""Exact beliefs, learned priors and tournaments for games of hidden information."""

from typing import TYPE_CHECKING

from battlebayes.support.lazy import lazy_names

if TYPE_CHECKING:
    from battlebayes.arena import Run, load_run, write_report
    from battlebayes.belief import Belief, Counts, Particles, Regime
    from battlebayes.contests.checks import run_check
    from battlebayes.contests.comparison import run_compare
    from battlebayes.contests.review import run_review
    from battlebayes.contests.solo import run_solo
    from battlebayes.contests.starter import new_bot
    from battlebayes.contests.tournaments import run_tournament
    from battlebayes.game import Fleet, Referee, Rules
    from battlebayes.inference import FleetBelief
    from battlebayes.priors import FleetPrior, compare_priors, load_history
    from battlebayes.support.errors import Contradiction, InputError

__all__ = [
    "Belief",
    "Contradiction",
    "Counts",
    "Fleet",
    "FleetBelief",
    "FleetPrior",
    "InputError",
    "Particles",
    "Referee",
    "Regime",
    "Rules",
    "Run",
    "compare_priors",
    "load_history",
    "load_run",
    "new_bot",
    "run_check",
    "run_compare",
    "run_review",
    "run_solo",
    "run_tournament",
    "write_report",
]

__getattr__ = lazy_names(
    __name__,
    __all__,
    (
        "support.errors",
        "belief",
        "game",
        "arena.run",
        "inference",
        "priors",
        "arena.report.writing",
        "contests.solo",
        "contests.tournaments",
        "contests.checks",
        "contests.comparison",
        "contests.starter",
        "contests.review",
    ),
)


def __dir__() -> list[str]:
    return __all__
