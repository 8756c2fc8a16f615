"""Tournaments by the name of their rules: Battleship's, or those of any game that is installed."""

from __future__ import annotations

import tomllib
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from battlebayes.arena import Limits, Run, round_robin, store
from battlebayes.arena import write_report as write_page
from battlebayes.arena.field import Entry, Field, read_field
from battlebayes.contests.games import Battleship, Battleship471, is_bayes
from battlebayes.game import Rules
from battlebayes.game.rules import PRESETS
from battlebayes.game.saved_games import MOVE_FIELDS
from battlebayes.priors import FleetPrior
from battlebayes.support.errors import InputError, located, one_of
from battlebayes.support.files import PathLike, parsing, read_text
from battlebayes.support.progress import Progress

DEFAULT_GAMES = 40


def run_tournament(
    players: Field | None = None,
    games: int | None = None,
    *,
    rules: Rules | PathLike | None = None,
    hider: str | None = None,
    seed: int | None = None,
    out: PathLike | None = None,
    jobs: int | None = None,
    prior: FleetPrior | PathLike | None = None,
    resume: bool = False,
    time_limit: float | None = None,
    memory_limit: int | None = None,
    scheduler: str | None = None,
    report: bool = True,
    progress: Progress | None = None,
) -> Run:
    """Play a round robin of `games` games for each pair (40), and save it in the new folder `out`.

    Without `out` the run goes to the next of `runs/1`, `runs/2` and so on. With `resume` it goes on in `out`,
    or in the last of those, and the saved run supplies the settings that are left out. `jobs` defaults to
    every core, and does not change the games. Under 471, `hider` replaces the rules' board generator.
    Outside bots get `time_limit` seconds for an answer, and `memory_limit` megabytes.
    """
    folder = Path(out or (store.latest_run() if resume else store.unused_path()))
    saved = store.read_settings(folder) if resume and (folder / store.SETTINGS).exists() else {}
    if resume and not saved and players is None:
        raise InputError(f"{folder} holds no run to resume")
    with parsing(folder / store.SETTINGS, "run file"):
        games = saved.get("games") if games is None else games
        seed = saved.get("seed", 0) if seed is None else seed
        limits = Limits(**saved.get("limits", {}))
        if rules is None and saved:
            rules = _saved_rules(saved)
        if players is None and saved:
            if "bots" in saved:
                raise InputError("name the players again: bots are code, and a run folder starts no code")
            players = [Entry(name, spec) for name, spec in saved["players"].items()]
    game = load_game(rules or "classic", hider, prior)
    entries = read_field(game, game.default_field() if players is None else players)
    if prior is not None and not any(is_bayes(entry.spec) for entry in entries):
        raise InputError("in a tournament only bayes starts from a prior, and it is not among the players")
    run = round_robin(
        game,
        entries,
        getattr(game, "default_games", DEFAULT_GAMES) if games is None else games,
        folder,
        seed=seed,
        jobs=jobs,
        resume=resume,
        limits=limits.changed(time_limit, memory_limit),
        scheduler=scheduler,
        progress=progress,
    )
    if report:
        write_report(run)
    return run


def write_report(run: Run | PathLike, path: PathLike | None = None) -> Path:
    """Save the run as one HTML page, by default `report.html` in its folder."""
    run = run if isinstance(run, Run) else Run(run)
    with parsing(run.path / store.SETTINGS, "run file"):
        known = run.settings["game"] in (*MOVE_FIELDS, *_installed())
        game = load_game(_saved_rules(run.settings)) if known else None
    return write_page(run, path, game)


def load_game(
    rules: Rules | PathLike | dict[str, Any],
    hider: str | None = None,
    prior: FleetPrior | PathLike | None = None,
) -> Any:
    """The arena's game for a preset or a rules file. A file for another game names it: `game = "tag"`."""
    table, installed = rules if isinstance(rules, dict) else {}, _installed()
    if isinstance(rules, str) and rules.casefold() in installed:
        table = {"game": rules}
    elif not isinstance(rules, Rules | dict) and str(rules).casefold() not in PRESETS:
        if not Path(rules).exists():
            presets = ", ".join([*PRESETS, *installed])
            raise InputError(f"{rules}: no such rules file, and the presets are {presets}")
        with suppress(tomllib.TOMLDecodeError):  # Rules.load says what is wrong.
            table = tomllib.loads(read_text(rules))
    if key := next((key for key in table if key.casefold() == "game"), None):
        with located("the saved rules" if isinstance(rules, dict) else rules):
            name = one_of("game", table[key], installed)
            if hider is not None or prior is not None:
                raise InputError(f"hiders and priors belong to Battleship, not to {name}")
            return installed[name].load()({own: value for own, value in table.items() if own != key})
    assert not isinstance(rules, dict)
    return _battleship(Rules.load(rules), hider, prior)


def _battleship(
    rules: Rules, hider: str | None, prior: FleetPrior | PathLike | None
) -> Battleship | Battleship471:
    start = None if prior is None else FleetPrior.load(prior)
    if rules.points is None:
        if hider is not None:
            raise InputError(f"each player has its own hider, as in hunt+{hider}; only 471 has one for all")
        return Battleship(rules, start)
    game = Battleship471(
        replace(rules, points=replace(rules.points, generator=hider or rules.points.generator)), start
    )
    _ = game.generator  # A generator that cannot play is refused before the run folder is made.
    return game


def _saved_rules(settings: dict[str, Any]) -> Any:
    if settings["game"] in MOVE_FIELDS:
        return Rules.from_dict(settings["rules"])
    return {"game": settings["game"], **settings.get("rules", {})}


def _installed() -> dict[str, EntryPoint]:
    return {point.name.casefold(): point for point in entry_points(group="battlebayes.games")}
