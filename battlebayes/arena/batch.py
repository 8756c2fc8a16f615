"""What a worker does: play some games of one match."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from battlebayes.arena.bots.process import BotProcess
from battlebayes.arena.bots.reaper import reaped
from battlebayes.arena.bots.spec import Fault, Limits
from battlebayes.arena.cluster import stop_if_abandoned
from battlebayes.arena.game import Game, HostsBots, Recalls, Record, ScoresForfeits
from battlebayes.arena.schedule import Match
from battlebayes.arena.tally import Outcome
from battlebayes.support.errors import InputError


class Played(NamedTuple):
    match: int
    numbers: range
    lines: bytes
    outcomes: list[Outcome]
    learners: list[Any] | None


class Sitting:
    """A match's players, ready to play. `processes` has None for each that is built in."""

    def __init__(
        self, game: Game, match: Match, players: list[Any], processes: Sequence[BotProcess | None]
    ) -> None:
        self.game, self.match, self.players, self.processes = game, match, players, processes

    def play(self, number: int) -> Record:
        seats, seed = self.match.seats(number), self.match.game_seed(number)
        players = [self.players[seat] for seat in seats]
        if any(self.processes):
            result = _play_with_bots(self.game, players, [self.processes[seat] for seat in seats], seed)
        else:
            result = with_winner(self.game.play(players, seed), len(players))
        names = [self.match.entries[seat].name for seat in seats]
        return {"match": self.match.number, "game": number, "players": names, **result}


@contextmanager
def seated(game: Game, match: Match, limits: Limits, learners: list[Any] | None = None) -> Iterator[Sitting]:
    """No bot's process outlives this block."""
    with ExitStack() as stack:
        if match.has_bot and isinstance(game, HostsBots):
            game.prepare_for_bots()
        environment = stack.enter_context(reaped()) if match.has_bot else {}
        players: list[Any] = []
        processes: list[BotProcess | None] = []
        for seat, entry in enumerate(match.entries):
            if entry.bot:
                assert isinstance(game, HostsBots)
                process = stack.enter_context(closing(BotProcess(entry.bot, game, limits, environment)))
                players.append(game.seat(process))
                processes.append(process)
            else:
                players.append(learners[seat] if learners else game.player(entry.spec))
                processes.append(None)
        yield Sitting(game, match, players, processes)


def play_batch(
    game: Game,
    limits: Limits,
    match: Match,
    numbers: range,
    saved: int,
    learners: list[Any] | None,
    tick: Callable[[], None] | None = None,
) -> Played:
    """Games numbered below `saved` are played only so that a bot remembers them."""
    lines, outcomes = [], []
    built_in = learners or [None if entry.bot else game.player(entry.spec) for entry in match.entries]
    with ExitStack() as stack:
        sittings = [stack.enter_context(seated(game, match, limits, built_in)) for _ in range(match.sittings)]
        for number in numbers:
            stop_if_abandoned()
            record = sittings[number % len(sittings)].play(number)
            if number >= saved:
                lines.append(as_line(record))
                outcomes.append(Outcome.of(record, lines[-1]))
                if tick:
                    tick()
    return Played(match.number, numbers, b"".join(lines), outcomes, learners)


def as_line(record: Record) -> bytes:
    return _encode(record).encode() + b"\n"


def _as_json(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise InputError(f"the game's play() returned a {type(value).__name__}, which JSON cannot hold")


_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=_as_json).encode


def recall_batch(game: Game, match: Match, records: list[Record], learners: list[Any]) -> list[Any]:
    """Teach the learners games that were saved before."""
    for record in records:
        players = [learners[seat] for seat in match.seats(record["game"])]
        if isinstance(game, Recalls):
            game.recall(players, match.game_seed(record["game"]), record)
        else:
            game.play(players, match.game_seed(record["game"]))
    return learners


def _play_with_bots(
    game: Game, players: list[Any], processes: list[BotProcess | None], seed: np.random.SeedSequence
) -> Record:
    bots = {seat: process for seat, process in enumerate(processes) if process}
    for bot in bots.values():
        bot.begin_game()
    result: Record = {"winner": None}
    if began := not any(bot.fault for bot in bots.values()):
        with suppress(Fault):
            result = with_winner(game.play(players, seed), len(players))
    if failed := [seat for seat, bot in bots.items() if bot.fault]:
        if "score" not in result and isinstance(game, ScoresForfeits):
            result["score"] = game.forfeit_scores(failed)
        sound = [seat for seat in range(len(players)) if seat not in failed]
        result |= {"winner": _best(sound, result.get("score") or [0] * len(players)), "forfeit": True}
    for seat, bot in bots.items() if began else ():
        bot.end_game({None: "draw", seat: "win"}.get(result["winner"], "loss"))
    if any(bot.fault for bot in bots.values()):
        result["faults"] = [bot.fault.to_dict() if bot and bot.fault else None for bot in processes]
    return result


def with_winner(result: Record, seats: int) -> Record:
    """Refuse a result that the run could not read back. Without a winner, the one best score wins."""
    if not isinstance(result, dict) or not ("winner" in result or "score" in result):
        raise InputError(f"the game's play() must return a dict with a winner or a score, not {result!r:.80}")
    if (score := result.get("score")) is not None:
        values = np.array(score, dtype=object)
        if values.shape != (seats,) or not all(isinstance(value, Real) for value in values):
            raise InputError(f"the game's score must be a list of {seats} numbers, not {score!r:.80}")
        result["score"] = values.tolist()
    if "winner" not in result:
        winner = _best(range(seats), result["score"]) if score is not None and seats > 1 else None
        return {"winner": winner} | result
    if result["winner"] not in (None, *range(seats)):
        raise InputError(f"the game's winner must be None or a seat below {seats}, not {result['winner']!r}")
    return result


def _best(seats: Sequence[int], score: Sequence[float]) -> int | None:
    most = max((score[seat] for seat in seats), default=None)
    leaders = [seat for seat in seats if score[seat] == most]
    return leaders[0] if len(leaders) == 1 else None
