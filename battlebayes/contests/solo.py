"""Each shooter alone against the same fleets, to count its shots."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from battlebayes.arena.bots.spec import Limits
from battlebayes.arena.field import Field
from battlebayes.arena.workers import in_order, job_count
from battlebayes.contests.series import Entrant, Layouts, Results, Series, enter, play
from battlebayes.game import Rules
from battlebayes.priors import FleetPrior
from battlebayes.support.errors import InputError
from battlebayes.support.files import PathLike
from battlebayes.support.progress import Progress
from battlebayes.support.seeds import given_or_fresh

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_GAMES = 100


def run_solo(
    player: Field,
    games: int | None = None,
    *,
    rules: Rules | PathLike = "classic",
    hider: str | None = None,
    layouts: Layouts | None = None,
    prior: FleetPrior | PathLike | None = None,
    learn: bool = True,
    time_limit: float | None = None,
    memory_limit: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Count the shots that a shooter needs for `games` fleets of a hider (100), or for given `layouts`.

    `player` is a built-in shooter, an outside bot or its class, or several, as in a players file. A seed
    gives every shooter the same fleets, which no tournament has. One that learns plays on one core. A game
    that a bot forfeits counts as a shot at every cell, or under 471 as no gain.

    The table has a row for each game: `game, shots`, and where they apply `turns`, `score` (under 471), a
    bot's `fault`, the `luck`, and the `player` if there are several; then the `seed`. `luck` is the shots
    that chance saved, or under salvo the turns: add it for the same mean with less noise. The table's `attrs`
    hold the `measure` that counts, and each player's distinct `errors`.
    """
    import pandas as pd

    rules, seed, workers = Rules.load(rules), given_or_fresh(seed), job_count(jobs)
    if layouts is None:
        series = Series.of(rules, DEFAULT_GAMES if games is None else games, hider, seed)
    elif games is not None or hider is not None:
        raise InputError("give either layouts, or a number of games and a hider; not both")
    else:
        series = Series.given(rules, layouts, seed)
    entrants = enter(series, player, prior, learn, Limits().changed(time_limit, memory_limit))
    results: list[Results] = []

    def tick(played: int) -> None:
        if progress:
            progress(len(results) * series.games + played, len(entrants) * series.games)

    if len(entrants) == 1 or workers == 1:
        for entrant in entrants:
            results.append(_whole(series, entrant, workers, tick))
    else:
        for own in in_order(_whole, ((series, entrant, 1, None) for entrant in entrants), workers):
            tick(series.games)
            results.append(own)
    named = {entrant.name: own for entrant, own in zip(entrants, results, strict=True)}
    table = pd.concat(
        [_table(series, own).assign(player=name) for name, own in named.items()], ignore_index=True
    )
    table = table.fillna({"fault": "", "luck": 0.0}).assign(seed=str(seed))
    if len(named) == 1:
        del table["player"]
    table.attrs = {"measure": series.measure, "errors": {name: own.errors() for name, own in named.items()}}
    return table


def _whole(series: Series, entrant: Entrant, jobs: int, tick: Callable[[int], None] | None) -> Results:
    results = Results()
    for (batch,) in play(series, [entrant], jobs, tick):
        results.extend(batch)
    return results


def _table(series: Series, results: Results) -> pd.DataFrame:
    import pandas as pd

    table = pd.DataFrame(results.rows)
    if series.names:
        table["game"] = series.names
    if (luck := results.luck(series.measure)).any():
        table["luck"] = luck.round(3)
    return table
