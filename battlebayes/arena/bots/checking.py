"""Try a bot as a tournament would, and say what is wrong with it."""

from dataclasses import dataclass, field
from typing import Any

from battlebayes.arena.batch import seated
from battlebayes.arena.bots.spec import Limits
from battlebayes.arena.field import Entry, number_repeats
from battlebayes.arena.game import Record
from battlebayes.arena.schedule import Match
from battlebayes.support.errors import InputError

REPEATED_GAMES = 2
NEAR_LIMIT = 0.5


@dataclass
class Verdict:
    name: str
    games: int = 0
    wins: int = 0
    slowest: float = 0.0
    """The longest answer, in seconds."""
    megabytes: float = 0.0
    fault: dict[str, str] | None = None
    """The first, which ends the check."""
    advice: list[str] = field(default_factory=list)


def check_bot(game: Any, entry: Entry, games: int, limits: Limits, seed: int = 0) -> Verdict:
    """Play against the game's `sparring_partner`, and then play the first games again."""
    if entry.bot is None:
        raise InputError(f"{entry.spec} is built in; check takes file.py:Class, a command or a players file")
    first, second = number_repeats([entry, Entry(game.sparring_partner, game.sparring_partner)])
    match, verdict = Match(0, (first, second), seed), Verdict(entry.name)
    records: list[Record] = []
    with seated(game, match, limits) as sitting:
        process = sitting.processes[0]
        assert process
        while len(records) < games and process.fault is None:
            records.append(record := sitting.play(len(records)))
            verdict.wins += record["winner"] is not None and record["players"][record["winner"]] == first.name
    verdict.games, verdict.slowest, verdict.megabytes = len(records), process.slowest, process.megabytes
    if fault := process.fault:
        verdict.fault = fault.to_dict()
        if entry.bot.program and "'isready'" in fault.reason and not fault.output:
            verdict.advice.append(
                "A program must answer 'isready' with 'ready'. Name a class as file.py:Class."
            )
        if entry.bot.program and fault.kind == "timeout":
            verdict.advice.append("End each answer with a newline, and flush the output.")
        return verdict
    verdict.advice += process.notes + game.remarks(records, first.name)
    if process.chatter:
        verdict.advice.append(f"{process.chatter:,} lines were not answers; print them on standard error.")
    if process.slowest > NEAR_LIMIT * limits.seconds:
        verdict.advice.append("It is near the time limit, and may pass it on a slower machine.")
    if process.megabytes > NEAR_LIMIT * limits.megabytes:
        verdict.advice.append("It is near the memory limit.")
    with seated(game, match, limits) as sitting:
        if any(sitting.play(number) != record for number, record in enumerate(records[:REPEATED_GAMES])):
            verdict.advice.append("It plays differently under the same seed, so its runs cannot be repeated.")
    return verdict
