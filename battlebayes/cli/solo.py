"""`solo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from battlebayes.cli import output
from battlebayes.cli.options import (
    HIDERS,
    SHOOTERS,
    UNDER_471,
    Csv,
    Jobs,
    PriorName,
    RulesName,
    Seed,
)


def solo(
    player: Annotated[str, Option(metavar="SHOOTER", help=f"One of {SHOOTERS}. {UNDER_471}")],
    rules: RulesName = "classic",
    games: Annotated[int | None, Option(metavar="N", help="Fleets to sink.", show_default="100")] = None,
    hider: Annotated[
        str | None, Option(metavar="NAME", help=f"Who hides them: {HIDERS}.", show_default="uniform")
    ] = None,
    layouts: Annotated[
        Path | None, Option(metavar="FILE", help="Sink the fleets in this file instead.")
    ] = None,
    prior: PriorName = None,
    learn: Annotated[bool, Option(help="Whether bayes learns from game to game.")] = True,
    jobs: Jobs = None,
    seed: Seed = 0,
    csv: Csv = None,
) -> None:
    """Count the shots that one shooter needs to sink a fleet, or under 471 its points."""
    from battlebayes.belief.intervals import mean_interval
    from battlebayes.contests.solo import run_solo

    output.check_outputs([csv], [rules, prior, layouts])
    with output.progress("Playing") as progress:
        table = run_solo(
            player,
            games,
            rules=rules,
            hider=hider,
            layouts=layouts,
            prior=prior,
            learn=learn,
            seed=seed,
            jobs=jobs,
            progress=progress,
        )
    values, unit = (table.score, "points") if "score" in table else (table.shots, "shots")
    output.say(f"{player}: {mean_interval(values)} {unit} a game (mean and 95% interval of {len(values):,})")
    output.say(f"least {values.min()}, median {values.median():g}, most {values.max()}")
    output.save_table(table, csv)
