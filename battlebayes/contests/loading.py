"""From what a user gives as `--rules` to the arena's game."""

from __future__ import annotations

import os
import tomllib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from battlebayes.arena import user_code
from battlebayes.arena.installed import GAMES, installed
from battlebayes.contests.games import Battleship, Battleship471
from battlebayes.game import Rules
from battlebayes.game.rules import PRESETS
from battlebayes.game.saved_games import MOVE_FIELDS
from battlebayes.priors import FleetPrior
from battlebayes.support.errors import InputError, located, one_of
from battlebayes.support.files import PathLike, read_text

OPENSPIEL = "openspiel:"
FIVE_METHODS = ("settings", "player", "learns", "prepare", "play")


def load_game(rules: Any, hider: str | None = None, prior: Any = None) -> Any:
    """The game for a preset, a rules file, `FILE.py:Class`, `openspiel:NAME`, or a class or object at hand.

    A rules file for an installed game names it: `game = "tag"`.
    """
    if user_code.names_class(rules):
        rules = user_code.load(rules)
    elif isinstance(rules, type):
        rules = rules()
    from_openspiel = isinstance(rules, str) and rules.casefold().startswith(OPENSPIEL)
    if isinstance(rules, str | os.PathLike | Rules | dict) and not from_openspiel:
        if (game := _installed_game(rules)) is None:
            return _battleship(
                Rules.from_dict(rules) if isinstance(rules, dict) else Rules.load(rules), hider, prior
            )
        rules = game
    if hider is not None:
        raise InputError("hiders belong to Battleship")
    if not hasattr(rules, "settings") or not hasattr(rules, "play"):
        from battlebayes.turns.contests.game import TurnGame

        return TurnGame(rules, prior)
    if missing := [method for method in FIVE_METHODS if not hasattr(rules, method)]:
        raise InputError(
            f"{type(rules).__name__} lacks the method {' and '.join(missing)}, of the arena's five"
        )
    if prior is not None and not hasattr(rules, "with_prior"):
        raise InputError(f"{rules.settings().get('game', 'this game')} takes no prior")
    return rules if prior is None else rules.with_prior(prior)


def saved_rules(settings: dict[str, Any]) -> Any:
    """What `load_game` needs to play on in a run with these settings."""
    if "rules_file" in settings:
        raise InputError(
            f"name the game again, with --rules {settings['rules_file']['name']}: "
            "it is code, and a run folder starts no code"
        )
    if settings["game"] in MOVE_FIELDS:
        return Rules.from_dict(settings["rules"])
    if settings["game"].startswith(OPENSPIEL) and not user_code.names_class(settings["game"]):
        return settings["game"]
    return {"game": settings["game"], **settings.get("rules", {})}


def _installed_game(rules: Rules | PathLike | dict[str, Any]) -> Any:
    """None if these are Battleship's rules."""
    table, games = rules if isinstance(rules, dict) else {}, installed(GAMES)
    if isinstance(rules, str) and rules.casefold() in games:
        table = {"game": rules}
    elif not isinstance(rules, Rules | dict) and str(rules).casefold() not in PRESETS:
        if not Path(rules).exists():
            raise InputError(
                f"{rules}: no such rules file, and the presets are {', '.join([*PRESETS, *games])}"
            )
        with suppress(tomllib.TOMLDecodeError):  # Rules.load says what is wrong.
            table = tomllib.loads(read_text(rules))
    if (key := next((key for key in table if key.casefold() == "game"), None)) is None:
        return None
    with located("the saved rules" if isinstance(rules, dict) else rules):
        point = games[one_of("game", table[key], games)]
        return point.load()({own: value for own, value in table.items() if own != key})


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
