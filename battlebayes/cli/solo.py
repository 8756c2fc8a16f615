"""`solo` and `compare`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from battlebayes.cli import output
from battlebayes.cli.options import (
    BOTS,
    HIDERS,
    SHOOTERS,
    UNDER_471,
    Csv,
    Force,
    FreshSeed,
    Jobs,
    MemoryLimit,
    PriorName,
    RulesName,
    TimeLimit,
)
from battlebayes.support import outputs

if TYPE_CHECKING:
    import pandas as pd

HiderName = Annotated[
    str | None,
    Option("--hider", metavar="NAME", help=f"Who hides the fleets: {HIDERS}.", show_default="uniform"),
]
Learn = Annotated[
    bool,
    Option(
        help="Whether bayes and bots remember earlier games, for which they play on one core. "
        "With --no-learn, a bot is started afresh for each game."
    ),
]
UNITS = {"shots": "shots", "turns": "turns", "score": "points"}


def solo(
    player: Annotated[str, Option(metavar="SHOOTER", help=f"One or more of {SHOOTERS}. {UNDER_471} {BOTS}")],
    rules: RulesName = "classic",
    games: Annotated[int | None, Option(metavar="N", help="Fleets to sink.", show_default="100")] = None,
    hider: HiderName = None,
    layouts: Annotated[
        Path | None, Option(metavar="FILE", help="Sink the fleets in this table, in place of a hider's.")
    ] = None,
    prior: PriorName = None,
    learn: Learn = True,
    time_limit: TimeLimit = None,
    memory_limit: MemoryLimit = None,
    jobs: Jobs = None,
    seed: FreshSeed = None,
    csv: Csv = None,
    force: Force = False,
) -> None:
    """Count the shots that a shooter needs to sink a fleet.

    Under salvo it counts turns, and under 471 points. Of the shooters, greedy and bayes take a --prior.
    The exit status is 1 if there was no game without a fault.
    """
    from battlebayes.contests.solo import run_solo

    own_table = outputs.table(
        csv, "game,shots", optional=["turns", "score", "fault", "luck", "player", "seed"]
    )
    outputs.check_outputs(own_table, inputs=[rules, prior, layouts], force=force)
    with output.progress("Playing") as progress:
        table = run_solo(
            player,
            games,
            rules=rules,
            hider=hider,
            layouts=layouts,
            prior=prior,
            learn=learn,
            time_limit=time_limit,
            memory_limit=memory_limit,
            seed=seed,
            jobs=jobs,
            progress=progress,
        )
    if "player" in table:
        _show_class(table)
    else:
        _show_one(next(iter(table.attrs["errors"])), table)
    _finish(table, seed, csv)
    if "fault" in table and table.fault.all():
        raise Exit(1)


def _show_one(name: str, table: "pd.DataFrame") -> None:
    from battlebayes.belief.intervals import mean_interval

    measure = table.attrs["measure"]
    values, unit = table[measure], UNITS[measure]
    if len(values) == 1:
        output.say(f"{name}: {values[0]} {unit} in one game")
        return
    output.say(f"{name}: {mean_interval(values)} {unit} a game (mean and 95% interval of {len(values):,})")
    if "luck" in table:
        output.say(f"with the luck taken out: {mean_interval(values + table.luck)}")
    output.say(f"least {values.min()}, median {values.median():g}, most {values.max()}")


def _show_class(table: "pd.DataFrame") -> None:
    from battlebayes.belief.intervals import mean_interval

    measure, games = table.attrs["measure"], dict(list(table.groupby("player", sort=False)))
    columns: dict[str, list[object]] = {"player": list(games), "games": list(map(len, games.values()))}
    columns[UNITS[measure]] = [mean_interval(own[measure]) for own in games.values()]
    if "luck" in table:
        columns["luck taken out"] = [mean_interval(own[measure] + own.luck) for own in games.values()]
    if "fault" in table and table.fault.any():
        columns["faults"] = [(own.fault != "").sum() for own in games.values()]
    output.show_table(columns)
    output.say("Means, with 95% intervals.")


def compare(
    first: Annotated[str, Argument(help=f"One of {SHOOTERS}; or a bot, as file.py:Class or a command.")],
    second: Annotated[str, Argument(help="The shooter to compare it with.")],
    rules: RulesName = "classic",
    hider: HiderName = None,
    games: Annotated[int, Option(metavar="N", help="Stop after this many games, verdict or not.")] = 5000,
    margin: Annotated[
        float | None,
        Option(
            metavar="X",
            help="Stop once the difference is known to be smaller than this.",
            show_default="0.25 shots, 0.1 turns or 10 points",
        ),
    ] = None,
    prior: PriorName = None,
    learn: Learn = True,
    time_limit: TimeLimit = None,
    memory_limit: MemoryLimit = None,
    jobs: Jobs = None,
    seed: FreshSeed = None,
    csv: Csv = None,
    force: Force = False,
) -> None:
    """Play two shooters on the same fleets until it is clear which is better."""
    from battlebayes.contests.comparison import run_compare

    own_table = outputs.table(
        csv,
        "first,second,games,difference,low,high,verdict,measure,margin,first_mean,second_mean,"
        "first_faults,second_faults,seed",
    )
    outputs.check_outputs(own_table, inputs=[rules, prior], force=force)
    with output.progress("Playing") as progress:
        table = run_compare(
            first,
            second,
            games,
            margin=margin,
            rules=rules,
            hider=hider,
            prior=prior,
            learn=learn,
            time_limit=time_limit,
            memory_limit=memory_limit,
            seed=seed,
            jobs=jobs,
            progress=progress,
        )
    (row,) = table.itertuples()
    unit = UNITS[row.measure]
    better = "scores more" if row.measure == "score" else f"needs fewer {unit}"
    verdicts = {
        "first": f"{row.first} {better} than {row.second}.",
        "second": f"{row.second} {better} than {row.first}.",
        "close": f"They differ by less than {row.margin:g} {unit} a game.",
        "undecided": "No verdict yet: allow more --games, or a wider --margin.",
    }
    output.say(verdicts[row.verdict])
    output.say(f"{row.first}: {row.first_mean:.2f}, {row.second}: {row.second_mean:.2f} {unit} a game")
    interval = f"95% interval {row.low:+.2f} to {row.high:+.2f}"
    output.say(
        f"difference {row.difference:+.2f} in {row.games:,} game{'s' * (row.games != 1)}, "
        + (interval if math.isfinite(row.high) else "which is too few for an interval")
    )
    _finish(table, seed, csv)
    if row.games in (row.first_faults, row.second_faults):
        raise Exit(1)


def _finish(table: "pd.DataFrame", seed: int | None, csv: Path | None) -> None:
    output.show_errors(table.attrs["errors"])
    if seed is None:
        output.say(f"To play these games again, add --seed {table.seed[0]}")
    output.save_table(table, csv)
