"""A person's games against `bayes`, saved as a run."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from battlebayes.arena import store, user_code
from battlebayes.arena.batch import as_line, with_winner
from battlebayes.arena.field import Entry, filling_seats
from battlebayes.arena.game import Record
from battlebayes.arena.schedule import Enrolment, Match, Schedule, match_seed
from battlebayes.arena.tally import Outcome
from battlebayes.support.errors import InputError, whole_number
from battlebayes.support.files import PathLike, parsing
from battlebayes.support.seeds import given_or_fresh
from battlebayes.turns.contests.game import TurnGame
from battlebayes.turns.contests.run import TurnRun
from battlebayes.turns.definition.referee import Player
from battlebayes.turns.opponents.habits import Habits
from battlebayes.turns.playing.players import RandomPlayer

PERSON, PRIOR = "you", "prior.json"
DEFAULT_GAMES = 10


def start_challenge(
    folder: PathLike, rules: Any, games: int | None = None, *, prior: Any = None, seed: int | None = None
) -> TurnRun:
    """Make a run folder in which `bayes` takes every other seat. The folder keeps a copy of the `prior`."""
    habits = None if prior is None else Habits.load(prior)
    game = TurnGame(rules, habits)
    opponent = "random" if game.rules.opaque else "bayes"
    entries = filling_seats([Entry(PERSON, "person"), Entry(opponent, opponent)][: game.seats], game.seats)
    settings = {
        **game.settings(),
        **({"rules_file": user_code.fingerprint(rules)} if user_code.names_class(rules) else {}),
        "players": {entry.name: entry.spec for entry in entries},
        "games": whole_number("games", games or DEFAULT_GAMES, 1),
        "seed": given_or_fresh(seed),
        # A person would remember the cards, so no deal is played twice.
        "schedule": Schedule(game.seats, False, (Enrolment(game.seats),)).to_dict(),
    }
    with store.open_run(folder, settings):
        if habits:
            habits.save(Path(folder, PRIOR))
    run = TurnRun(folder)
    run.game = game
    return run


def play_challenge(run: TurnRun, person: Player) -> Iterator[Record]:
    """Play the games that the run still lacks, yielding each once it is saved. The seats rotate."""
    specs = run.settings["players"]
    if specs.get(PERSON) != "person":
        raise InputError(f"{run.path} holds a tournament, not a person's games")
    game = TurnGame(run.rules, run.path / PRIOR if "prior" in run.settings else None)
    entries = tuple(Entry(*own) for own in specs.items())
    match = Match(0, entries, match_seed(run.settings["seed"], specs, run.settings.get("prior")))
    others = [game.player(entry.spec) for entry in entries[1:]]
    with store.open_run(run.path, run.settings, continued=lambda saved: saved) as writer:
        for where, record in run.records():
            with parsing(where, "game"):
                seated = [[RandomPlayer(), *others][own] for own in match.seats(record["game"])]
                game.recall(seated, match.game_seed(record["game"]), record)
        for number in range(writer.tally.games, run.games_a_match):
            seats = match.seats(number)
            result = game.play([[person, *others][own] for own in seats], match.game_seed(number))
            record = {"match": 0, "game": number, "players": [entries[own].name for own in seats]}
            record |= with_winner(result, game.seats)
            writer.append(line := as_line(record), [Outcome.of(record, line)])
            yield record
