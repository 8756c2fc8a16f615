"""Running totals of a tournament: all that its standings and ratings need, in space that does not grow."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from battlebayes.arena.game import Record

STAGES = 10
"""A match is cut into this many stretches, to show learning and to measure how far games hang together."""
REMEMBERED_GAMES = 100


def stage_of(game: int, games: int) -> int:
    """The two games of a pair fall in the same stage."""
    return min(game // 2 * STAGES // max((games + 1) // 2, 1), STAGES - 1)


class Outcome(NamedTuple):
    game: int
    players: Sequence[str]
    winner: int | None
    score: Sequence[float] | None = None
    digest: bytes | None = None
    """Equal for identical replays. None if the game saves no moves to tell them by."""
    faults: Sequence[dict[str, str] | None] = (None, None)
    forfeit: bool = False

    @classmethod
    def of(cls, record: Record, line: bytes) -> Outcome:
        play = line[line.find(b'"players"') :]
        return cls(
            int(record["game"]),
            record["players"],
            record["winner"],
            record.get("score"),
            hashlib.sha1(play, usedforsecurity=False).digest()[:8] if "moves" in record else None,
            record.get("faults", (None, None)),
            bool(record.get("forfeit")),
        )


@dataclass
class MatchTally:
    """`first` and `second` index the players, and points are the first's: 1 for a win, 0.5 for a draw."""

    first: int
    second: int
    games: int = 0
    points: float = 0.0
    replays: int = 0
    pairs: list[int] = field(default_factory=lambda: [0] * 5)
    """How many pairs of games gave 0, 0.5, 1, 1.5 and 2 points."""
    stage_games: list[int] = field(default_factory=lambda: [0] * STAGES)
    stage_points: list[float] = field(default_factory=lambda: [0.0] * STAGES)

    def __post_init__(self) -> None:
        self._half_pairs: dict[int, float] = {}
        self._seen: set[bytes] = set()

    def add(self, game: int, stage: int, points: float, digest: bytes | None) -> None:
        self.games += 1
        self.points += points
        self.stage_games[stage] += 1
        self.stage_points[stage] += points
        if game // 2 in self._half_pairs:
            self.pairs[int(2 * (points + self._half_pairs.pop(game // 2)))] += 1
        else:
            self._half_pairs[game // 2] = points
        if digest in self._seen:
            self.replays += 1
        elif digest and len(self._seen) < REMEMBERED_GAMES:
            self._seen.add(digest)


@dataclass
class PlayerTally:
    games: int = 0
    wins: int = 0
    draws: int = 0
    completed: int = 0
    """The games that nobody forfeited."""
    score: float = 0.0
    scored: int = 0
    """Of those, the ones that had a score."""
    faults: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By kind: the `count`, and the first one's `opponent`, `game`, `reason` and `output`."""


class Tally:
    def __init__(self, players: Sequence[str], games: int) -> None:
        """`games` is the length of a match."""
        self.index = {name: index for index, name in enumerate(players)}
        self.players = [PlayerTally() for _ in players]
        self.matches: dict[tuple[int, int], MatchTally] = {}
        self._games = games

    @property
    def games(self) -> int:
        return sum(player.games for player in self.players) // 2

    def played(self, names: Sequence[str]) -> int:
        """The games so far between these two."""
        first, second = sorted(self.index[name] for name in names)
        return self.matches[first, second].games if (first, second) in self.matches else 0

    def add(self, outcome: Outcome) -> None:
        seats = [self.index[name] for name in outcome.players]
        key = min(seats), max(seats)
        if key not in self.matches:
            self.matches[key] = MatchTally(*key)
        points = 0.5 if outcome.winner is None else float(seats[outcome.winner] == key[0])
        self.matches[key].add(outcome.game, stage_of(outcome.game, self._games), points, outcome.digest)
        for seat, index in enumerate(seats):
            player = self.players[index]
            player.games += 1
            player.wins += outcome.winner == seat
            player.draws += outcome.winner is None
            player.completed += not outcome.forfeit
            if outcome.score and not outcome.forfeit:
                player.score += outcome.score[seat]
                player.scored += 1
            if fault := outcome.faults[seat]:
                first = {"count": 0, "opponent": outcome.players[1 - seat], "game": outcome.game, **fault}
                player.faults.setdefault(fault["kind"], first)["count"] += 1

    def to_dict(self) -> dict[str, Any]:
        matches = [
            {key: value for key, value in vars(match).items() if not key.startswith("_")}
            for match in self.matches.values()
        ]
        return {"players": [vars(player) for player in self.players], "matches": matches}

    def restore(self, saved: dict[str, Any]) -> None:
        """Enough to read from, but not to add to: the games behind the totals are forgotten."""
        players = [PlayerTally(**player) for player in saved["players"]]
        self.matches = {(own["first"], own["second"]): MatchTally(**own) for own in saved["matches"]}
        self.players = players
