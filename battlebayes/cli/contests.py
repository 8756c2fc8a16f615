"""`tournament` and `solo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from battlebayes.cli import output
from battlebayes.cli.options import Csv, Jobs, PriorName, RulesName, Seed

SHOOTERS = "random, hunt, parity, density, greedy, bayes"
HIDERS = "uniform, edges, spread, clustered, cold, evasive"
UNDER_471 = "Under 471: bayes, greedy, peeker, copycat, bluffer, random."


def tournament(
    rules: RulesName = "classic",
    players: Annotated[
        str | None,
        Option(
            metavar="A,B,C",
            help=f"Each a shooter ({SHOOTERS}), optionally with +hider ({HIDERS}). {UNDER_471}",
        ),
    ] = None,
    games: Annotated[int, Option(metavar="N", help="Games for each pair of players.")] = 40,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="A new folder for the run.", show_default="runs/1, runs/2, ..."),
    ] = None,
    hider: Annotated[
        str | None, Option(metavar="NAME", help="Under 471, the hider that lays every board.")
    ] = None,
    prior: PriorName = None,
    jobs: Jobs = None,
    seed: Seed = 0,
    csv: Csv = None,
) -> None:
    """Play a round robin, save every game, and show the standings."""
    from battlebayes.tournaments import run_tournament

    output.check_outputs([csv], [rules, prior, out])
    with output.progress("Playing") as progress:
        run = run_tournament(
            players,
            games,
            rules=rules,
            hider=hider,
            seed=seed,
            out=out,
            jobs=jobs,
            prior=prior,
            progress=progress,
        )
    table = run.standings
    output.show_table(
        {
            "player": table.player,
            "games": table.games,
            "wins": table.wins,
            **({"draws": table.draws} if table.draws.any() else {}),
            "won": [f"{rate:.1%}" for rate in table.win_rate],
            "95% interval": [
                f"{low:.1%} to {high:.1%}" for low, high in zip(table.low, table.high, strict=True)
            ],
            **({"mean score": [f"{score:.0f}" for score in table.score]} if "score" in table else {}),
        }
    )
    output.say(f"\nSaved the run in {run.path}")
    output.save_table(table, csv)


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
    from battlebayes.intervals import mean_interval
    from battlebayes.solo import run_solo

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
