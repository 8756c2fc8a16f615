"""`check` and `new`."""

import shlex
from contextlib import nullcontext
from pathlib import Path
from textwrap import indent
from typing import Annotated

from typer import Argument, Exit, Option

from battlebayes.cli import output, turns
from battlebayes.cli.options import BOTS, Csv, Force, FreshSeed, MemoryLimit, RulesName, TimeLimit
from battlebayes.support import outputs

HEADER = (
    "player,games,wins,fault,reason,summary,output,launch_seconds,mean_seconds,slowest_seconds,megabytes,"
    "warnings,seed"
)


def check(
    bots: Annotated[list[str] | None, Argument(metavar="[BOT...]", help=BOTS)] = None,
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
    """Try a bot as a tournament would, and say what is wrong with it.

    It stops at a bot's first fault, and then exits with 1. Without a bot, it checks the turn-based game
    that --rules names.
    """
    if not bots:
        turns.check(rules, csv, force)
        return
    from battlebayes.contests.checks import run_check

    outputs.check_outputs(outputs.table(csv, HEADER), force=force)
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
    limits = table.attrs
    for row in table.itertuples():
        if row.fault:
            output.say(f"FAILED {row.player}: {row.fault} in trial game {row.games}: {row.reason}")
            if row.output:
                output.say(indent(row.output, "    "))
        else:
            output.say(
                f"ok {row.player}: won {row.wins} of {row.games} against {table.attrs['opponent']}; "
                f"slowest answer {1000 * row.slowest_seconds:.0f} ms of {1000 * limits['seconds']:.0f}, "
                f"memory {row.megabytes} MB of {limits['megabytes']}"
            )
        if row.warnings:
            output.say(indent(row.warnings, "  "))
    if seed is None:
        output.say(f"To play these games again, add --seed {table.seed[0]}")
    output.save_table(table, csv)
    if table.fault.any():
        raise Exit(1)


def new(
    folder: Annotated[Path, Argument(help="The folder to write the kit in.")],
    language: Annotated[str, Option(metavar="NAME", help="python, javascript or java.")] = "python",
    force: Force = False,
) -> None:
    """Write a starter kit: a working bot, and the commands to check, measure and enter it."""
    from battlebayes.contests.starter import new_bot

    commands = new_bot(folder, language, force=force)
    output.say(f"Wrote a starter kit to {folder}. To check, measure and enter its bot:")
    output.say(indent("\n".join([f"cd {shlex.quote(str(folder))}", *commands]), "    "))
