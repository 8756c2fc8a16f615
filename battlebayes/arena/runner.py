"""A round robin of any game: from its settings to its saved standings."""

import math
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from battlebayes.arena import store, user_code
from battlebayes.arena.bots.spec import Limits
from battlebayes.arena.cluster import connected
from battlebayes.arena.dispatch import Dispatcher
from battlebayes.arena.field import Field, filling_seats, read_field
from battlebayes.arena.game import Game, GameOptions, HostsBots
from battlebayes.arena.resuming import continued
from battlebayes.arena.run import Run, load_run
from battlebayes.arena.schedule import MAX_MATCHES, Enrolment, Schedule
from battlebayes.arena.standings import anchor_named
from battlebayes.arena.workers import job_count
from battlebayes.support.errors import InputError, one_of, whole_number
from battlebayes.support.files import PathLike, parsing
from battlebayes.support.progress import Progress
from battlebayes.support.seeds import given_or_fresh
from battlebayes.support.tables import write_table

MAX_GAMES = 100_000_000
RESERVED = ("format", "version", "schedule", "standings")
"""Keys of `run.json`. A game's own setting of such a name is saved with `game_` before it."""


def round_robin(
    game: Game,
    players: Field,
    games: int | None,
    out: PathLike,
    *,
    seed: int | None = None,
    matches: int | None = None,
    gauntlet: str | None = None,
    anchor: str | None = None,
    jobs: int | None = None,
    resume: bool = False,
    extend: bool = False,
    limits: Limits | None = None,
    scheduler: str | None = None,
    rules_file: dict[str, Any] | None = None,
    progress: Progress | None = None,
) -> Run:
    """Play any game's round robin, and save it in the new folder `out`.

    Every set of players that fills the game's seats plays `matches` matches (1) of `games` games, with fresh
    players for each match. With `gauntlet`, only that player's matches are played. Without a `seed`, a fresh
    one is drawn. `anchor` names the player whose rating is 0. `scheduler` is the address of a Dask cluster.

    With `resume`, go on with the run that is there. With `extend`, also add players, games or matches to it.
    Either takes the settings that are None from the run. `rules_file` is a `user_code.fingerprint` to save.
    """
    folder, options, workers = Path(out), GameOptions.of(game), job_count(jobs)
    saved = store.read_settings(folder) if extend or (resume and (folder / store.SETTINGS).exists()) else {}
    with parsing(folder / store.SETTINGS, "run file"):
        enrolled = Schedule.of(saved).enrolments if saved else (Enrolment(0),)
        limits = limits or Limits(**saved.get("limits", {}))
    if games is None:
        games = saved.get("games", math.ceil(options.default_games / options.seats) * options.seats)
    if gauntlet is None and (not extend or all(own.gauntlet for own in enrolled)):
        gauntlet = enrolled[-1].gauntlet
    with user_code.blamed():
        field = read_field(game, players)
        if len(field) == 1 < len(saved.get("players", ())):
            raise InputError(f"to go on with {folder}, name all of its players, and any new ones")
        entries = {entry.name: entry for entry in filling_seats(field, options.seats)}
        samples = {spec: game.player(spec) for spec in {own.spec for own in entries.values() if not own.bot}}
        enrolment = Enrolment(
            len(entries),
            whole_number("matches", enrolled[-1].matches if matches is None else matches, 1, MAX_MATCHES),
            None if gauntlet is None else one_of("player for the gauntlet", gauntlet, entries),
        )
        enrolment.tables(list(entries), options.seats)  # Too many are refused before the folder is made.
        settings = {
            **{f"game_{key}" if key in RESERVED else key: own for key, own in game.settings().items()},
            **({"rules_file": rules_file} if rules_file else {}),
            "players": {name: entry.spec for name, entry in entries.items()},
            "learners": [name for name, own in entries.items() if own.bot or game.learns(samples[own.spec])],
            "games": whole_number("games", games, 1, MAX_GAMES),
            "seed": given_or_fresh(saved.get("seed") if seed is None else seed),
            "schedule": Schedule(options.seats, bool(options.same_deals), (enrolment,)).to_dict(),
            "standings": {
                "ranked_by": options.ranked_by,
                "steady_learners": bool(options.steady_learners),
                "anchor": None if anchor is None else anchor_named(anchor, entries, options.seats),
                "details": {name: dict(entry.details) for name, entry in entries.items() if entry.details},
            },
        }
    if bots := {name: entry.bot.settings() for name, entry in entries.items() if entry.bot}:
        settings |= {"bots": bots, "limits": asdict(limits)}
    going_on = partial(continued, folder, asked=settings, extend=extend) if resume or extend else None
    with connected(scheduler) as client, store.open_run(folder, settings, going_on) as writer:
        try:
            with user_code.blamed():
                game.prepare(list(samples.values()))
                if bots and isinstance(game, HostsBots):
                    game.prepare_for_bots()
                dispatcher = Dispatcher(game, limits, entries, set(settings["learners"]), writer, progress)
                dispatcher.recall(workers, client)
                dispatcher.play(workers, client)
                dispatcher.play_bots(workers, client)
            writer.save_totals()
            run = load_run(folder)
            run.tally, run.game = writer.tally, game
            write_table(run.standings, run.path / store.STANDINGS)
        except InputError:
            if not saved and not writer.tally.games and not (folder / store.WAITING).exists():
                store.discard_empty(folder)  # So that the same command works once the mistake is mended.
            raise
        except (KeyboardInterrupt, SystemError, OSError) as error:
            error.add_note(f"The finished games are in {out}. To go on, add --resume to the same command.")
            raise
    return run
