"""`check`."""

from textwrap import indent
from typing import Annotated

from typer import Argument, Exit, Option

from battlebayes.cli import output
from battlebayes.cli.options import BOTS, Csv, MemoryLimit, RulesName, Seed, TimeLimit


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
