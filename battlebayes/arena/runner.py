"""Play every match of a round robin and save each game.

Matches advance side by side, a few games at a time. A match with a learner must be played in order, so
its players travel to a worker and back with each batch. Results are saved in the order scheduled, which
makes `games.jsonl` the same file for any number of workers.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from battlebayes.arena.game import Game
from battlebayes.arena.run import Run
from battlebayes.arena.schedule import Match, matches, name_entries
from battlebayes.arena.store import STANDINGS, RunWriter
from battlebayes.arena.workers import in_order, job_count
from battlebayes.errors import InputError, whole_number
from battlebayes.files import PathLike
from battlebayes.tables import write_table

LEARNER_BATCH, PLAIN_BATCH = 10, 50
MAX_PLAYERS, MAX_GAMES = 500, 100_000_000

Progress = Callable[[int, int], None]
"""Called with the work done and the work in all."""


class Batch(NamedTuple):
    match: int
    lines: list[str]
    learners: list[Any] | None


def round_robin(
    game: Game,
    players: Sequence[str],
    games: int,
    out: PathLike,
    *,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Run:
    """Play `games` games for each pair of players, into the new folder `out`."""
    if not 2 <= len(players) <= MAX_PLAYERS:
        raise InputError(f"a tournament needs from 2 to {MAX_PLAYERS} players, not {len(players)}")
    games, seed = whole_number("games", games, 1, MAX_GAMES), whole_number("the seed", seed, 0)
    entries, workers = name_entries(players), job_count(jobs)
    samples = {spec: game.player(spec) for spec in players}
    schedule = matches(entries, seed)
    learners = {
        match.number: [game.player(entry.spec) for entry in match.entries]
        for match in schedule
        if any(game.learns(samples[entry.spec]) for entry in match.entries)
    }
    settings = {**game.settings(), "players": dict(entries), "games": games, "seed": seed}
    with RunWriter(out, settings) as writer:
        game.prepare(list(samples.values()))
        done = 0
        for wave in _waves(schedule, games, learners):
            for batch in in_order(_play, ((game, *task) for task in wave), workers):
                writer.append(batch.lines)
                if batch.learners:
                    learners[batch.match] = batch.learners
                done += len(batch.lines)
                if progress:
                    progress(done, games * len(schedule))
    run = Run(out)
    write_table(run.standings, run.path / STANDINGS)
    return run


Task = tuple[Match, range, list[Any] | None]


def _waves(schedule: list[Match], games: int, learners: dict[int, list[Any]]) -> Iterator[Iterator[Task]]:
    """Sets of batches that can run side by side. Learners go first in each, as they take longest."""
    wave = LEARNER_BATCH if learners else games
    ordered = sorted(schedule, key=lambda match: match.number not in learners)
    for start in range(0, games, wave):
        end = min(start + wave, games)
        yield (
            (match, range(first, min(first + PLAIN_BATCH, end)), learners.get(match.number))
            for first in range(start, end, PLAIN_BATCH)
            for match in ordered
        )


def _play(game: Game, match: Match, numbers: range, learners: list[Any] | None) -> Batch:
    players = learners or [game.player(entry.spec) for entry in match.entries]
    lines = []
    for number in numbers:
        seats = (1, 0) if match.first_mover(number) else (0, 1)
        result = game.play([players[seat] for seat in seats], match.game_seed(number))
        names = [match.entries[seat].name for seat in seats]
        record = {"match": match.number, "game": number, "players": names, **result}
        lines.append(json.dumps(record, separators=(",", ":")))
    return Batch(match.number, lines, learners)
