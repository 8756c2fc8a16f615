"""Running totals of a tournament: all that its standings need, in space that does not grow."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from battlebayes.arena.bots.faults import count_fault
from battlebayes.arena.game import Record
from battlebayes.arena.replays import CycleWatch

STAGES = 10
"""A match is cut into this many stretches, to show learning and to measure how far games hang together."""


def stage_of(game: int, games: int, seats: int = 2) -> int:
    """The games of a round fall in the same stage."""
    return min(game // seats * STAGES // max(-(-games // seats), 1), STAGES - 1)


class Outcome(NamedTuple):
    match: int
    game: int
    players: Sequence[str]
    winner: int | None
    score: Sequence[float] | None = None
    digest: int | None = None
    """Equal for identical games. None for a forfeit, or if the game saves no moves to tell them by."""
    faults: Sequence[dict[str, str] | None] = ()
    forfeit: bool = False

    @classmethod
    def of(cls, record: Record, line: bytes) -> Outcome:
        score, forfeit, digest = record.get("score"), bool(record.get("forfeit")), None
        if "moves" in record and not forfeit:
            play = line[line.find(b'"players"') :]
            digest = int.from_bytes(hashlib.sha1(play, usedforsecurity=False).digest()[:7])
        return cls(
            int(record["match"]),
            int(record["game"]),
            record["players"],
            None if record["winner"] is None else int(record["winner"]),
            list(map(float, score)) if score and all(map(math.isfinite, score)) else None,
            digest,
            record.get("faults", ()),
            forfeit,
        )

    def points(self) -> list[float]:
        """For each seat, 1 for a win and an equal share of a draw. Alone, there are no draws."""
        seats = len(self.players)
        if self.winner is not None or seats == 1:
            return [float(seat == self.winner) for seat in range(seats)]
        # Among more than two, a draw is between those with the best score that did not forfeit.
        score = self.score if self.score and seats > 2 else [0.0] * seats
        if self.forfeit and self.faults:
            score = [-math.inf if fault else own for own, fault in zip(score, self.faults, strict=True)]
        return [(own == max(score)) / score.count(max(score)) for own in score]


@dataclass
class ScoreTally:
    """The moments of a match's scores. Each list goes by the match's `players`."""

    totals: list[float]
    squares: list[float]
    round_totals: list[float]
    round_products: list[list[float]]
    """Of the players' totals over each whole round, in which each has had every seat."""
    stage_totals: list[list[float]]
    stage_games: list[int]
    games: int = 0
    rounds: int = 0

    @classmethod
    def empty(cls, seats: int) -> ScoreTally:
        def zeros(rows: int) -> list[list[float]]:
            return [[0.0] * seats for _ in range(rows)]

        totals, squares, round_totals = zeros(3)
        return cls(totals, squares, round_totals, zeros(seats), zeros(STAGES), [0] * STAGES)

    def add_game(self, scores: Sequence[float], stage: int) -> None:
        self.games += 1
        self.stage_games[stage] += 1
        for player, score in enumerate(scores):
            self.totals[player] += score
            self.squares[player] += score * score
            self.stage_totals[stage][player] += score

    def add_round(self, totals: Sequence[float]) -> None:
        self.rounds += 1
        for player, total in enumerate(totals):
            self.round_totals[player] += total
            for other, others_total in enumerate(totals):
                self.round_products[player][other] += total * others_total


class _Result(NamedTuple):
    """A game with its values in the order of the match's players."""

    game: int
    points: list[float]
    scores: list[float] | None
    digest: int | None


@dataclass
class MatchTally:
    players: list[int]
    """Indices of the run's players, ascending."""
    points: list[float]
    games: int = 0
    replays: int = 0
    pairs: list[int] = field(default_factory=lambda: [0] * 5)
    """With two seats, how many rounds gave the first player 0, 0.5, 1, 1.5 and 2 points."""
    stage_games: list[int] = field(default_factory=lambda: [0] * STAGES)
    stage_points: list[float] = field(default_factory=lambda: [0.0] * STAGES)
    """The first player's."""
    scores: ScoreTally | None = None
    shares: ScoreTally | None = None
    """The points, where there are not two seats and so no ratings. They stand in if no game has a score."""

    def __post_init__(self) -> None:
        self._round: list[_Result] = []
        self._cycles = CycleWatch()

    def add(self, result: _Result, stage: int) -> None:
        seats = len(self.players)
        self.games += 1
        self.points = [before + own for before, own in zip(self.points, result.points, strict=True)]
        self.stage_games[stage] += 1
        self.stage_points[stage] += result.points[0]
        if result.scores:
            self.scores = self.scores or ScoreTally.empty(seats)
            self.scores.add_game(result.scores, stage)
        if seats != 2:
            self.shares = self.shares or ScoreTally.empty(seats)
            self.shares.add_game(result.points, stage)
        if self._round and self._round[0].game // seats != result.game // seats:
            self._round = []
        self._round.append(result)
        if len(self._round) == seats:
            self._end_round()

    def _end_round(self) -> None:
        _, points, scores, digests = zip(*self._round, strict=True)
        self._round = []
        if len(self.players) == 2:
            self.pairs[int(2 * (points[0][0] + points[1][0]))] += 1
        if self.scores and all(scores):
            self.scores.add_round([sum(own) for own in zip(*scores, strict=True)])
        if self.shares:
            self.shares.add_round([sum(own) for own in zip(*points, strict=True)])
        self._cycles.add(None if None in digests else sum(digests))
        self.replays = self._cycles.repeated * len(self.players)


@dataclass
class PlayerTally:
    games: int = 0
    wins: int = 0
    draws: int = 0
    completed: int = 0
    """The games that nobody forfeited."""
    outscored: int = 0
    """The wins in which another seat had a higher score."""
    stage_games: list[int] = field(default_factory=lambda: [0] * STAGES)
    stage_points: list[float] = field(default_factory=lambda: [0.0] * STAGES)
    faults: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By error: the `count`, and the first's `kind`, `summary`, `opponent`, `game`, `reason` and `output`."""


class Tally:
    def __init__(self, players: Sequence[str], games: int, payoffs: bool = False) -> None:
        """`games` is the length of a match. `payoffs` are scores that count even where a bot forfeited."""
        self.index = {name: index for index, name in enumerate(players)}
        self.players = [PlayerTally() for _ in players]
        self.matches: dict[int, MatchTally] = {}
        self.games = 0
        self._length, self._payoffs = games, payoffs

    @property
    def scored(self) -> bool:
        """Whether any game had a score of its own."""
        return any(match.scores for match in self.matches.values())

    def faults_of(self, name: str) -> dict[str, dict[str, Any]]:
        return self.players[self.index[name]].faults

    def played(self, match: int) -> int:
        return self.matches[match].games if match in self.matches else 0

    def add(self, outcome: Outcome) -> None:
        indices = [self.index[name] for name in outcome.players]
        seats = sorted(range(len(indices)), key=indices.__getitem__)
        if outcome.match not in self.matches:
            self.matches[outcome.match] = MatchTally(sorted(indices), [0.0] * len(seats))
        if self.matches[outcome.match].players != sorted(indices):
            raise ValueError("earlier games of this match had other players")
        points, stage = outcome.points(), stage_of(outcome.game, self._length, len(seats))
        score = outcome.score if self._payoffs or not outcome.forfeit else None
        ordered = [score[seat] for seat in seats] if score else None
        result = _Result(outcome.game, [points[seat] for seat in seats], ordered, outcome.digest)
        self.matches[outcome.match].add(result, stage)
        self.games += 1
        for seat, index in enumerate(indices):
            player, won = self.players[index], outcome.winner == seat
            player.games += 1
            player.wins += won
            player.draws += 0 < points[seat] < 1
            player.completed += not outcome.forfeit
            player.outscored += bool(won and score and not outcome.forfeit and score[seat] < max(score))
            player.stage_games[stage] += 1
            player.stage_points[stage] += points[seat]
        for seat, fault in enumerate(outcome.faults):
            if fault:
                opponent = opponents(outcome.players, seat)
                count_fault(self.players[indices[seat]].faults, fault, opponent=opponent, game=outcome.game)

    def to_dict(self) -> dict[str, Any]:
        return {
            "players": [asdict(player) for player in self.players],
            "matches": {number: asdict(self.matches[number]) for number in sorted(self.matches)},
        }

    def restore(self, saved: dict[str, Any]) -> None:
        """Enough to read from, but not to add to: the games behind the totals are forgotten."""
        players = [PlayerTally(**player) for player in saved["players"]]
        self.matches = {
            int(number): MatchTally(
                **own | {key: ScoreTally(**own[key]) for key in ("scores", "shares") if own[key]}
            )
            for number, own in saved["matches"].items()
        }
        self.players, self.games = players, sum(match.games for match in self.matches.values())


def opponents(names: Sequence[str], seat: int) -> str:
    return ", ".join(name for other, name in enumerate(names) if other != seat)
