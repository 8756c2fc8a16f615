"""Games between two teams that keep their sides, outside ones among them."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np

from battlebayes.arena.batch import Sitting, seated
from battlebayes.arena.bots.spec import Fault, Limits
from battlebayes.arena.field import read_field
from battlebayes.arena.schedule import Match
from battlebayes.support.errors import InputError, whole_number
from battlebayes.support.files import PathLike
from battlebayes.support.progress import Progress
from battlebayes.support.seeds import given_or_fresh
from learning.tag.game.rules import FREE, IT, MAX_TRACK_ROWS, Rules
from learning.tag.game.simulation import Game
from learning.tag.teams.bayes import Bayes
from learning.tag.teams.playing import play
from learning.tag.tournament import Tag


def play_games(
    it: str | type = "bayes",
    free: str | type = "steer",
    rules: Rules | PathLike = "tag",
    games: int = 1,
    *,
    chasers: int | None = None,
    runners: int | None = None,
    it_speed: float | None = None,
    free_speed: float | None = None,
    prior: Any = None,
    time_limit: float | None = None,
    memory_limit: int | None = None,
    seed: int | None = None,
    progress: Progress | None = None,
) -> list[Game]:
    """What the command `tag` plays. Without `seed`, the games are new each time.

    A team is a built-in name, `file.py:Class`, a class or a command. An outside one runs in a process of its
    own, with `time_limit` seconds for a move and `memory_limit` megabytes. The numbers of `chasers` and
    `runners`, and the speeds, replace those of `rules`. `bayes` starts from the opponent model `prior`.
    """
    changes = {"it": chasers, "free": runners, "it_speed": it_speed, "free_speed": free_speed}
    settled = Rules.from_dict(
        Rules.load(rules).to_dict() | {key: own for key, own in changes.items() if own is not None}
    )
    rows = (settled.it + settled.free) * (settled.limit + 1)
    whole_number("games", games, 1, max(MAX_TRACK_ROWS // rows, 1))
    tag, rng = Tag(settled.to_dict()), np.random.default_rng(given_or_fresh(seed))
    tag = tag if prior is None else tag.with_prior(prior)
    if len(entries := read_field(tag, [it, free])) != 2:
        raise InputError("name one team for each side")
    played: list[Game] = []
    with seated(tag, Match(0, tuple(entries), 0), Limits().changed(time_limit, memory_limit)) as sitting:
        if prior is not None and not any(isinstance(team, Bayes) for team in sitting.players):
            raise InputError("only bayes starts from a prior, and it is on neither side")
        for number in range(games):
            played.append(_play_one(sitting, settled, rng, progress if games == 1 else None, number))
            if progress and games > 1:
                progress(number + 1, games)
    return played


def _play_one(
    sitting: Sitting, rules: Rules, rng: np.random.Generator, progress: Progress | None, number: int
) -> Game:
    """A fault of an outside team is an error here, where no standings could count it."""
    bots = {side: process for side, process in enumerate(sitting.processes) if process}
    for bot in bots.values():
        bot.begin_game()
    if not any(bot.fault for bot in bots.values()):
        with suppress(Fault):
            game = play(sitting.players[IT], sitting.players[FREE], rules, seed=rng, progress=progress)
            for side, bot in bots.items():
                bot.end_game("win" if game.caught == (side == IT) else "loss")
    for side, bot in bots.items():
        if fault := bot.fault:
            name = sitting.match.entries[side].name
            raise InputError(f"{name}, in game {number}: {fault.reason}\n{fault.output}".strip())
    return game
