"""`tournament` and `report`."""

import math
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from battlebayes.cli import output, turns
from battlebayes.cli.options import (
    BOTS,
    HIDERS,
    RULES,
    SHOOTERS,
    UNDER_471,
    UNDER_TAG,
    Csv,
    Force,
    FreshSeed,
    Jobs,
    MemoryLimit,
    OwnRules,
    PriorName,
    TimeLimit,
)
from battlebayes.support import outputs

if TYPE_CHECKING:
    import pandas as pd

    from battlebayes.arena import Run

FEW_MATCHES = 4
"""For each player. With fewer, the allowance for a match's luck is most of a learner's interval."""
Anchor = Annotated[
    str | None, Option(metavar="NAME", help="Put this player's rating at 0.", show_default="the mean")
]


def tournament(
    rules: Annotated[
        str | None,
        Option("--rules", metavar="RULES", help=f"{RULES} For freeze tag, tag.", show_default="classic"),
    ] = None,
    players: Annotated[
        str | None,
        Option(
            metavar="A,B,C",
            help=f"Each a shooter ({SHOOTERS}), optionally with +hider ({HIDERS}). "
            f"{UNDER_471} {UNDER_TAG} {BOTS}",
            show_default="in Battleship: bayes, greedy, density+edges, parity+cold, hunt+clustered",
        ),
    ] = None,
    games: Annotated[
        int | None, Option(metavar="N", help="Games in each match.", show_default="40, or the game's own")
    ] = None,
    matches: Annotated[
        int | None,
        Option(metavar="N", help="Matches for each pair, with fresh players for each.", show_default="1"),
    ] = None,
    gauntlet: Annotated[str | None, Option(metavar="NAME", help="Play only this player's matches.")] = None,
    anchor: Anchor = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="A new folder for the run.", show_default="runs/1, runs/2, ..."),
    ] = None,
    resume: Annotated[
        bool,
        Option("--resume", help="Finish the run in --out, or the latest. It supplies the options left out."),
    ] = False,
    extend: Annotated[
        bool, Option("--extend", help="As --resume, and add players, games or matches to the run.")
    ] = False,
    hider: Annotated[
        str | None, Option(metavar="NAME", help="Under 471, the hider that lays every board.")
    ] = None,
    prior: PriorName = None,
    time_limit: TimeLimit = None,
    memory_limit: MemoryLimit = None,
    jobs: Jobs = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Play on this Dask cluster. It needs the extra `cluster`.")
    ] = None,
    seed: FreshSeed = None,
    csv: Csv = None,
    force: Force = False,
) -> None:
    """Play a round robin, save every game, and show the standings.

    Only bayes takes a --prior, and starts each match from it.
    """
    from battlebayes.arena import field, store
    from battlebayes.contests.tournaments import run_tournament

    inputs = [rules, prior, out, *map(str.strip, (players or "").split(","))]
    details = field.detail_columns(players or "")
    details |= store.detail_columns(out or store.latest_run()) if resume or extend else set()
    outputs.check_outputs(store.standings_table(csv, details), inputs=inputs, force=force)
    with output.progress("Playing") as progress:
        run = run_tournament(
            players,
            games,
            rules=rules,
            matches=matches,
            gauntlet=gauntlet,
            anchor=anchor,
            hider=hider,
            seed=seed,
            out=out,
            jobs=jobs,
            prior=prior,
            resume=resume,
            extend=extend,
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
    rules: OwnRules = None,
    anchor: Anchor = None,
    csv: Csv = None,
    force: Force = False,
) -> None:
    """Show a run's standings, and write its report as one HTML page."""
    from battlebayes.arena import load_run, store

    out = None if out and out.resolve() == (run / store.REPORT).resolve() else out
    table = store.standings_table(csv, store.detail_columns(run))
    outputs.check_outputs(outputs.page(out), table, inputs=[run], force=force)
    saved = load_run(run) if rules is None else turns.open_run(run, rules)
    _present(saved if anchor is None else saved.anchored(anchor), out, csv)


def _present(run: "Run", page: Path | None, csv: Path | None) -> None:
    from battlebayes.arena import store, write_report

    with output.progress("Counting"):
        table = run.standings
    output.show_table(_columns(table, run.ranked_by))
    output.say()
    output.show_errors({name: run.tally.faults_of(name).values() for name in run.players})
    for name, moves in getattr(run, "guesses", {}).items():
        output.say(f"{name} lost its belief, and so made {moves:,} of its moves at random")
    if (left := run.games_planned - run.tally.games) > 0:
        output.say(f"The run is unfinished, with {left:,} of its games missing.")
    elif len(run.tables) * run.seats < FEW_MATCHES * len(run.players) and run.settings.get("learners"):
        output.say("A learner can be lucky for a whole match: more --matches narrow the intervals most.")
    output.say(f"The run is in {run.path}, and its seed is {run.settings.get('seed')}")
    output.save_table(table, csv)
    if run.settings.get("family") == "turns" and "rules_file" in run.settings and run.game is None:
        output.say(
            f"For a report with beliefs, add --rules {shlex.quote(run.settings['rules_file']['name'])}"
        )
        if page is None and (earlier := run.path / store.REPORT).exists():
            output.say(f"Left {earlier} as it was")
            return
    with output.progress("Writing the report"):
        page = write_report(run, page)
    output.say(f"Wrote {page}")


def _columns(table: "pd.DataFrame", ranked_by: str) -> dict[str, Iterable[object]]:
    """The figure that ranks the players comes last, with its interval."""

    def texts(column: str, form: str) -> list[str]:
        return ["" if math.isnan(value) else format(value, form) for value in table[column]]

    columns = {"player": table.player, "games": table.games, "wins": table.wins}
    if table.draws.any():
        columns["draws"] = table.draws
    columns["won"] = texts("win_rate", ".1%")
    if "score" in table and ranked_by == "elo":
        columns["score"] = texts("score", ".1f")
    if table.faults.any():
        columns["faults"] = table.faults
    title, form = "Elo", "+z.0f"
    if ranked_by == "score":
        width = (table.score_high - table.score_low).median()
        digits = min(max(1 - math.floor(math.log10(width)), 0), 4) if width > 0 else 2
        title, form = "mean score", f"{'+' * bool((table.score < 0).any())}z.{digits}f"
    columns[title] = texts(ranked_by, form)
    ends = zip(texts(f"{ranked_by}_low", form), texts(f"{ranked_by}_high", form), strict=True)
    columns["95% interval"] = [low and f"{low} to {high}" for low, high in ends]
    return columns
