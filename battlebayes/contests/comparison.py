"""Two shooters on the same fleets, until it is clear which is better or that it hardly matters."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

import numpy as np

from battlebayes.arena.bots.spec import Limits
from battlebayes.arena.workers import job_count
from battlebayes.belief.intervals import Estimate, anytime_interval
from battlebayes.contests.series import Results, Series, enter, play
from battlebayes.game import Rules
from battlebayes.priors import FleetPrior
from battlebayes.support.errors import InputError, between
from battlebayes.support.files import PathLike
from battlebayes.support.progress import Progress
from battlebayes.support.seeds import given_or_fresh

if TYPE_CHECKING:
    import pandas as pd

MOST_GAMES = 5000
MARGINS = {"shots": 0.25, "turns": 0.1, "score": 10.0}
"""Differences that few would care about. Under 471 ten points are the cost of one shot."""
LOOK_AGAIN = 1.03
"""Each look fits all the games anew, so in a long series they are spaced by this factor."""


def run_compare(
    first: str | type,
    second: str | type,
    games: int = MOST_GAMES,
    *,
    margin: float | None = None,
    rules: Rules | PathLike = "classic",
    hider: str | None = None,
    prior: FleetPrior | PathLike | None = None,
    learn: bool = True,
    time_limit: float | None = None,
    memory_limit: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Play two shooters on the same fleets, until there is a verdict or each has played `games`.

    Each is a built-in shooter, an outside bot or its class. The table has one row. `difference` is the
    first's mean `measure` less the second's: shots, or turns under salvo, or the score under 471. `low` and
    `high` are its 95% interval, which holds although the games stop when it pleases. The `verdict` is `first`
    or `second` for the better one, `close` if they differ by less than `margin`, or else `undecided`.
    The table's `attrs` hold each player's distinct `errors`.

    In the first few games nothing can be ruled out, and `low` and `high` are infinite. For a shooter that
    learns, the difference is the mean over the games played. A hider that learns adapts to each one apart.
    """
    import pandas as pd

    series = Series.of(Rules.load(rules), games, hider, given_or_fresh(seed))
    measure = series.measure
    margin = between("the margin", MARGINS[measure] if margin is None else margin, 0, math.inf)
    entrants = enter(series, [first, second], prior, learn, Limits().changed(time_limit, memory_limit))
    if len(entrants) != 2:
        raise InputError(f"compare takes two shooters, not {len(entrants)}; solo takes a players file")

    def tick(played: int) -> None:
        if progress:
            progress(played, series.games)

    comparison = Comparison(measure, margin)
    try:
        with closing(play(series, entrants, job_count(jobs), tick)) as batches:
            comparison.follow(batches)
    except KeyboardInterrupt as interruption:
        if comparison.games:
            so_far = f"the difference in {measure} was {comparison.estimate}"
            interruption.add_note(f"After {comparison.games:,} games {so_far}.")
        raise
    (mean, width), sides = comparison.estimate, dict(zip(("first", "second"), comparison.pair, strict=True))
    row = {
        "first": entrants[0].name,
        "second": entrants[1].name,
        "games": comparison.games,
        "difference": mean,
        "low": mean - width,
        "high": mean + width,
        "verdict": comparison.verdict,
        "measure": measure,
        "margin": margin,
        **{f"{side}_mean": np.mean(own.values(measure) + own.luck(measure)) for side, own in sides.items()},
        **{f"{side}_faults": len(own.faults) for side, own in sides.items()},
        "seed": str(series.seed),
    }
    table = pd.DataFrame([row]).round(4)
    table.attrs["errors"] = {
        entrant.name: own.errors() for entrant, own in zip(entrants, sides.values(), strict=True)
    }
    return table


class Comparison:
    """A sequential test of two shooters' results. `estimate` is the first's mean less the second's."""

    def __init__(self, measure: str, margin: float) -> None:
        self.measure, self.margin, self.pair = measure, margin, (Results(), Results())
        self.games, self.estimate = 0, Estimate(0.0, math.inf)

    @property
    def verdict(self) -> str:
        mean, width = self.estimate
        if abs(mean) > width:
            return "first" if (mean > 0) == (self.measure == "score") else "second"
        return "close" if abs(mean) + width < self.margin else "undecided"

    def follow(self, batches: Iterable[Sequence[Results]]) -> None:
        """Take batches until there is a verdict, or none is left."""
        for batch in batches:
            for own, later in zip(self.pair, batch, strict=True):
                own.extend(later)
            if len(self.pair[0].rows) >= LOOK_AGAIN * self.games:
                self._look()
                if self.verdict != "undecided":
                    return
        if len(self.pair[0].rows) > self.games:
            self._look()

    def _look(self) -> None:
        values = np.array([own.values(self.measure) for own in self.pair])
        first, second = values + [own.luck(self.measure) for own in self.pair]
        # Two versions of a bot may play most games alike, and differ widely in a few that have not come yet.
        # Allow for one such game, as large as the gap between the best and the worst so far.
        self.games, self.estimate = len(first), anytime_interval(first - second, outlier=np.ptp(values))
