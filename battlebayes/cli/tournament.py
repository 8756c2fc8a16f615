"""`tournament` and `report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from battlebayes.cli import output
from battlebayes.cli.options import (
    BOTS,
    HIDERS,
    SHOOTERS,
    UNDER_471,
    UNDER_TAG,
    Csv,
    Jobs,
    MemoryLimit,
    PriorName,
    TimeLimit,
)

if TYPE_CHECKING:
    from battlebayes.arena import Run


def tournament(
    rules: Annotated[
        str | None,
        Option(
            "--rules",
            metavar="RULES",
            help="A preset (classic, russian, 471, tag) or a TOML file.",
            show_default="classic",
        ),
    ] = None,
    players: Annotated[
        str | None,
        Option(
            metavar="A,B,C",
            help=f"Each a shooter ({SHOOTERS}), optionally with +hider ({HIDERS}). "
            f"{UNDER_471} {UNDER_TAG} {BOTS}",
        ),
    ] = None,
    games: Annotated[
        int | None, Option(metavar="N", help="Games for each pair of players.", show_default="40")
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="A new folder for the run.", show_default="runs/1, runs/2, ..."),
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the run in --out, or the latest.")] = False,
    hider: Annotated[
        str | None, Option(metavar="NAME", help="Under 471, the hider that lays every board.")
    ] = None,
    prior: PriorName = None,
    time_limit: TimeLimit = None,
    memory_limit: MemoryLimit = None,
    jobs: Jobs = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Play on this Dask cluster.")] = None,
    seed: Annotated[
        int | None, Option(min=0, metavar="N", help="The same seed gives the same games.", show_default="0")
    ] = None,
    csv: Csv = None,
) -> None:
    """Play a round robin, save every game, and show the standings."""
    from battlebayes.contests.tournaments import run_tournament

    output.check_outputs([csv], [rules, prior, out, *map(str.strip, (players or "").split(","))])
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
            resume=resume,
            time_limit=time_limit,
            memory_limit=memory_limit,
            scheduler=scheduler,
            report=False,
            progress=progress,
        )
    _present(run, None, csv)


def report(
    run: Annotated[Path, Argument(help="A run folder, finished or not.")],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Where to save the page.", show_default="RUN/report.html")
    ] = None,
    csv: Csv = None,
) -> None:
    """Show a run's standings, and write its report as one HTML page."""
    from battlebayes.arena import load_run, store

    out = None if out and out.resolve() == (run / store.REPORT).resolve() else out
    output.check_outputs([out, csv], [run])
    _present(load_run(run), out, csv)


def _present(run: "Run", page: Path | None, csv: Path | None) -> None:
    from battlebayes.contests.tournaments import write_report

    with output.progress("Counting"):
        table = run.standings
    output.show_table(
        {
            "player": table.player,
            "games": table.games,
            "wins": table.wins,
            **({"draws": table.draws} if table.draws.any() else {}),
            "won": [f"{row.win_rate:.1%}" if row.games else "" for row in table.itertuples()],
            **({"score": table.score.map("{:.1f}".format, "ignore").fillna("")} if "score" in table else {}),
            **({"faults": table.faults} if table.faults.any() else {}),
            "Elo": [f"{elo:+.0f}" for elo in table.elo],
            "95% interval": [f"{row.elo_low:+.0f} to {row.elo_high:+.0f}" for row in table.itertuples()],
        }
    )
    output.say()
    for name, index in run.tally.index.items():
        for kind, fault in run.tally.players[index].faults.items():
            last_words = fault["output"].rpartition("\n")[2][:120] * (kind == "crash")
            output.say(f"{name}: {kind} in {fault['count']:,} of its games: {last_words or fault['reason']}")
    if (left := run.games_planned - run.tally.games) > 0:
        output.say(f"The run is unfinished, with {left:,} of its games missing.")
    output.say(f"The run is in {run.path}")
    output.save_table(table, csv)
    with output.progress("Writing the report"):
        page = write_report(run, page)
    output.say(f"Wrote {page}")
