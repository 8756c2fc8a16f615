"""Tournaments by the name of their rules: Battleship's, or those of any other game."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from battlebayes.arena import Limits, Run, round_robin, store, user_code, write_report
from battlebayes.arena.field import Entry, Field, read_field
from battlebayes.contests.games import is_bayes
from battlebayes.contests.loading import load_game, saved_rules
from battlebayes.support.errors import InputError
from battlebayes.support.files import PathLike, parsing
from battlebayes.support.progress import Progress


def run_tournament(
    players: Field | None = None,
    games: int | None = None,
    *,
    rules: Any = None,
    matches: int | None = None,
    gauntlet: str | None = None,
    anchor: str | None = None,
    hider: str | None = None,
    seed: int | None = None,
    out: PathLike | None = None,
    jobs: int | None = None,
    prior: Any = None,
    resume: bool = False,
    extend: bool = False,
    time_limit: float | None = None,
    memory_limit: int | None = None,
    scheduler: str | None = None,
    report: bool = True,
    progress: Progress | None = None,
) -> Run:
    """Play a round robin, and save it in the new folder `out`, or the next of `runs/1`, `runs/2` and so on.

    `players` are names, bots and players tables, in a list or in one text with commas. `rules` is a preset,
    a rules file, `FILE.py:Class`, `openspiel:NAME`, or the `Rules` or game itself. Each pair plays `matches`
    matches (1) of `games` games (40), with fresh players for each. With `gauntlet`, only that player meets
    the others. `anchor` is the player whose rating is 0. Without a `seed`, a fresh one is drawn and saved.

    `resume` goes on with the run in `out`, or with the latest, and `extend` also adds players, games or
    matches to it. The run supplies the settings that are left out.

    `bayes` starts from the `prior`. Under 471, `hider` replaces the rules' board generator. Outside bots get
    `time_limit` seconds for an answer, and `memory_limit` megabytes. `jobs` defaults to every core, and like
    a Dask `scheduler` does not change the games.
    """
    going_on = resume or extend
    folder = Path(out or (store.latest_run() if going_on else store.unused_path()))
    saved = store.read_settings(folder) if going_on and (folder / store.SETTINGS).exists() else {}
    if going_on and not saved and (extend or players is None):
        raise InputError(f"{folder} holds no run to {'extend' if extend else 'resume'}")
    with parsing(folder / store.SETTINGS, "run file"):
        if "person" in saved.get("players", {}).values() and "learners" not in saved:
            raise InputError(f"{folder} holds a person's games; go on with them by `play --resume`")
        limits = Limits(**saved.get("limits", {}))
        if rules is None and saved:
            rules = saved_rules(saved)
        if players is None and saved:
            if "bots" in saved:
                raise InputError("name the players again: bots are code, and a run folder starts no code")
            players = [Entry(name, spec) for name, spec in saved["players"].items()]
    with user_code.blamed():
        game = load_game(rules or "classic", hider, prior)
        if players is None and not hasattr(game, "default_field"):
            raise InputError("name the players with --players, for this game has no default_field()")
        entries = read_field(game, game.default_field() if players is None else players)
    if prior is not None and not any(is_bayes(entry.spec) for entry in entries):
        raise InputError("in a tournament only bayes starts from a prior, and it is not among the players")
    run = round_robin(
        game,
        entries,
        games,
        folder,
        seed=seed,
        matches=matches,
        gauntlet=gauntlet,
        anchor=anchor,
        jobs=jobs,
        resume=resume,
        extend=extend,
        limits=limits.changed(time_limit, memory_limit),
        scheduler=scheduler,
        rules_file=user_code.fingerprint(rules) if user_code.names_class(rules) else None,
        progress=progress,
    )
    if report:
        write_report(run)
    return run
