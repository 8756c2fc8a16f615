"""`check`."""

from contextlib import nullcontext
from textwrap import indent
from typing import Annotated

from typer import Argument, Exit, Option

from battlebayes.cli import output
from battlebayes.cli.options import BOTS, Csv, Force, FreshSeed, MemoryLimit, RulesName, TimeLimit


def check(
    bots: Annotated[list[str], Argument(metavar="BOT...", help=BOTS)],
    rules: RulesName = "classic",
    games: Annotated[int, Option(min=1, metavar="N", help="Trial games for each bot.")] = 10,
    show_output: Annotated[bool, Option("--show-output", help="Show what the bot prints.")] = False,
    foreground: Annotated[
        bool, Option("--foreground", help="Give the bot the terminal and no limits, for a debugger.")
    ] = False,
    time_limit: TimeLimit = None,
    memory_limit: MemoryLimit = None,
    seed: FreshSeed = None,
    csv: Csv = None,
    force: Force = False,
) -> None:
    """Try a bot as a tournament would, and say what is wrong with it."""
    from battlebayes.contests.checks import run_check
    from battlebayes.support import outputs

    outputs.check_outputs(outputs.table(csv, "player,games,wins,fault,reason*"), force=force)
    with nullcontext() if show_output or foreground else output.progress("Checking") as progress:
        table = run_check(
            bots,
            games,
            rules=rules,
            time_limit=time_limit,
            memory_limit=memory_limit,
            show_output=show_output,
            foreground=foreground,
            seed=seed,
            progress=progress,
        )
    limits = table.attrs["limits"]
    for row in table.itertuples():
        if row.fault:
            output.say(f"FAILED {row.player}: {row.fault} in trial game {row.games}: {row.reason}")
            if row.output:
                output.say(indent(row.output, "    "))
        else:
            output.say(
                f"ok {row.player}: won {row.wins} of {row.games} against {table.attrs['opponent']}; "
                f"slowest answer {1000 * row.slowest_seconds:.0f} ms of {1000 * limits.seconds:.0f}, "
                f"memory {row.megabytes} MB of {limits.megabytes}"
            )
        if row.warnings:
            output.say(indent(row.warnings, "  "))
    if seed is None:
        output.say(f"To play these games again, add --seed {table.seed[0]}")
    output.save_table(table, csv)
    if table.fault.any():
        raise Exit(1)
