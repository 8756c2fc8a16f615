"""`tournament`, `report`, `check` and `solo`."""

from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from battlebayes.cli import output
from battlebayes.cli.options import Csv, Jobs, PriorName, RulesName, Seed

if TYPE_CHECKING:
    from battlebayes.arena import Run

SHOOTERS = "random, hunt, parity, density, greedy, bayes"
HIDERS = "uniform, edges, spread, clustered, cold, evasive"
UNDER_471 = "Under 471: bayes, greedy, peeker, copycat, bluffer, random."
UNDER_TAG = "Under tag: bayes, tuned, steer, timid, hero, herd, random."
BOTS = "A bot is file.py:Class, a command such as 'node bot.js', or a players file (.csv)."
TimeLimit = Annotated[
    float | None, Option(metavar="SECONDS", help="For each answer of an outside bot.", show_default="2")
]
MemoryLimit = Annotated[int | None, Option(metavar="MB", help="For each outside bot.", show_default="1024")]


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


def check(
    bots: Annotated[list[str], Argument(metavar="BOT...", help=BOTS)],
    rules: RulesName = "classic",
    games: Annotated[int, Option(min=1, metavar="N", help="Trial games for each bot.")] = 10,
    time_limit: TimeLimit = None,
    memory_limit: MemoryLimit = None,
    seed: Seed = 0,
    csv: Csv = None,
) -> None:
    """Try a bot as a tournament would, and say what is wrong with it."""
    import pandas as pd

    from battlebayes.arena import Limits
    from battlebayes.arena.bots.checking import check_bot
    from battlebayes.arena.field import read_field
    from battlebayes.contests.tournaments import load_game

    output.check_outputs([csv], [rules, *bots])
    game, limits, rows = load_game(rules), Limits().changed(time_limit, memory_limit), []
    entries = read_field(game, bots)
    for entry in [entry for entry in entries if entry.bot] or entries:
        with output.progress("Checking"):
            verdict = check_bot(game, entry, games, limits, seed)
        if fault := verdict.fault:
            output.say(
                f"FAILED {entry.name}: {fault['kind']} in trial game {verdict.games}: {fault['reason']}"
            )
            if fault["output"]:
                output.say(indent(fault["output"], "    "))
        else:
            output.say(
                f"ok {entry.name}: won {verdict.wins} of {verdict.games} against {game.sparring_partner}; "
                f"slowest answer {1000 * verdict.slowest:.0f} ms of {1000 * limits.seconds:.0f}, "
                f"memory {verdict.megabytes:.0f} MB of {limits.megabytes}"
            )
        for advice in verdict.advice:
            output.say(f"  {advice}")
        found = fault or {"kind": "", "reason": ""}
        rows.append((entry.name, verdict.games, verdict.wins, found["kind"], found["reason"]))
    table = pd.DataFrame(rows, columns=["player", "games", "wins", "fault", "reason"])
    output.save_table(table, csv)
    if table.fault.any():
        raise Exit(1)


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
