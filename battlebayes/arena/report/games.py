"""The games that a page holds: which are singled out, which fit, and their packing."""

import base64
import gzip
import json
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from battlebayes.arena.game import Record, key_of
from battlebayes.arena.report.exhibits import Replays
from battlebayes.arena.run import Run
from battlebayes.support.errors import InputError
from battlebayes.support.files import parsing

Located = tuple[str, Record]
Key = tuple[int, int]
"""A game's match and number."""
_LISTED = ("match", "game", "players", "winner", "score", "forfeit")


def heading(record: Record) -> dict[str, Any]:
    """What a list of games says of one."""
    said = {key: record[key] for key in _LISTED if key in record}
    if not all(isinstance(own, int | float) and math.isfinite(own) for own in said.get("score") or ()):
        del said["score"]  # A browser reads no NaN.
    if "faults" in record:
        said["faults"] = [own and {"kind": own["kind"], "reason": own["reason"]} for own in record["faults"]]
    return said


def watchable(located: Located, replays: Replays, detailed: bool) -> dict[str, Any]:
    where, record = located
    with parsing(where, "game"):
        return heading(record) | {"detailed": detailed, "replay": replays.make(where, record, detailed)}


def extremes(games: Sequence[Located], merit: Callable[[Record, int], float]) -> dict[str, dict[str, Key]]:
    """Each player's `worst` and `best` game among those that were played out."""
    played: dict[str, list[tuple[float, Key]]] = {}
    for where, record in games:
        with parsing(where, "game"):
            for seat, name in enumerate(() if record.get("forfeit") else record["players"]):
                played.setdefault(name, []).append((merit(record, seat), key_of(record)))
    return {name: {"worst": min(own)[1], "best": max(own)[1]} for name, own in played.items()}


def first_faults(run: Run) -> Iterator[tuple[tuple[str, str], Located]]:
    """By player and error, the game in which it first happened."""
    for name in run.players:
        for error, fault in run.tally.faults_of(name).items():
            for match, table in enumerate(run.tables):
                with suppress(InputError):  # Another match of the same players, not yet played.
                    if name in table and (len(table) != 2 or fault["opponent"] in table):
                        where, record = run.located_record(match, fault["game"])
                        own = record.get("faults", [None] * len(table))[record["players"].index(name)]
                        if own and own["reason"] == fault["reason"]:
                            yield (name, error), (where, record)
                            break


def selection(games: Sequence[Located], singled_out: Sequence[Key], most: int) -> list[Located]:
    """Those singled out, and others spread evenly over the run, in its order."""
    by_key = {key_of(record): (where, record) for where, record in games}
    kept, others = set(singled_out), sorted(by_key.keys() - set(singled_out))
    room = max(min(most - len(kept), len(others)), 0)
    kept |= {others[count * len(others) // room] for count in range(room)}
    return [by_key[key] for key in sorted(kept)]


def packed(games: Iterator[dict[str, Any]]) -> str:
    """A JSON list, compressed, as base64."""
    text = ",".join(json.dumps(game, separators=(",", ":")) for game in games)
    return base64.b64encode(gzip.compress(f"[{text}]".encode(), compresslevel=5, mtime=0)).decode()
