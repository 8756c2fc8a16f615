"""Trial games for outside bots, by the name of their rules."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from battlebayes.arena.bots.checking import Verdict, check_bot
from battlebayes.arena.bots.faults import diagnose
from battlebayes.arena.bots.spec import Console, Limits
from battlebayes.arena.field import Field, read_field
from battlebayes.contests.loading import load_game
from battlebayes.game import Rules
from battlebayes.support.errors import InputError, whole_number
from battlebayes.support.files import PathLike
from battlebayes.support.progress import Progress
from battlebayes.support.seeds import given_or_fresh

if TYPE_CHECKING:
    import pandas as pd


def run_check(
    bots: Field,
    games: int = 10,
    *,
    rules: Rules | PathLike = "classic",
    time_limit: float | None = None,
    memory_limit: int | None = None,
    show_output: bool = False,
    foreground: bool = False,
    seed: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Try each bot for `games` games as a tournament would, up to its first fault.

    The table has a row for each: `player, games, wins`; the `fault` with its `reason`, one-line `summary` and
    the bot's last `output`; `launch_seconds, mean_seconds, slowest_seconds` of processor time; `megabytes`;
    `warnings`, one a line; and the `seed`. Its `attrs` hold the `opponent` and the limits.

    `show_output` passes on what a bot prints. In the `foreground` it also has the terminal, and no limits.
    """
    import pandas as pd

    game, limits, seed = load_game(rules), Limits().changed(time_limit, memory_limit), given_or_fresh(seed)
    console = Console.FOREGROUND if foreground else Console.SHOWN if show_output else Console.HIDDEN
    games, field = whole_number("games", games, 1), read_field(game, bots)
    entries = [entry._replace(bot=replace(entry.bot, console=console)) for entry in field if entry.bot]
    if not entries:
        built_in = f"{field[0].spec} is built in; " if field else ""
        raise InputError(f"{built_in}name a bot to check, as file.py:Class, a command or a players file")
    rows = []
    for entry in entries:
        rows.append(_row(check_bot(game, entry, games, limits, seed)))
        if progress:
            progress(len(rows), len(entries))
    table = pd.DataFrame(rows).assign(seed=str(seed))
    table.attrs = {"opponent": game.sparring_partner, **asdict(limits)}
    return table


def _row(verdict: Verdict) -> dict[str, Any]:
    fault, usage = verdict.fault or {"kind": "", "reason": "", "output": ""}, verdict.usage
    return {
        "player": verdict.name,
        "games": verdict.games,
        "wins": verdict.wins,
        "fault": fault["kind"],
        "reason": fault["reason"],
        "summary": str(diagnose(fault)),
        "output": fault["output"],
        "launch_seconds": round(usage.launch, 3),
        "mean_seconds": round(usage.seconds / max(usage.answers, 1), 5),
        "slowest_seconds": round(usage.slowest, 4),
        "megabytes": round(usage.megabytes),
        "warnings": "\n".join(verdict.warnings),
    }
