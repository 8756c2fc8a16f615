"""What a game can add to the report: its own measures, heat maps, reviews and replays, as plain data."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from battlebayes.arena.frames import seat_numbers
from battlebayes.arena.game import Record


class Measurement(NamedTuple):
    player: str
    game: int
    value: float


class Replays(NamedTuple):
    """How the page draws a game's replays."""

    make: Callable[[str, Record, bool], Any]
    """JSON for one game, from its place in the file, its record, and whether to add costly details such as
    beliefs. None if there is nothing to watch."""
    painter: str = ""
    """JavaScript that defines `paint(stage, replay, setting, players)`. That fills the element `stage`, and
    returns `{last, show}`, where `show(step)` draws a step up to `last` and returns its caption.

    Without a painter, a replay is text: `{"steps": [{"caption", "panels": [{"title", "text", "bars"}]}]}`.
    """
    setting: Any = None
    """JSON that all games share."""
    most_detailed: int = 30
    most: int = 15_000
    """How many games a saved page has room for, with details and in all."""
    style: str = ""
    """CSS for the painter."""


def moves_as_text(where: str, record: Record, detailed: bool) -> dict[str, Any] | None:
    """The `history` of any game, or else its seats' `moves` in turn."""
    in_turn = (
        f"{player}: {move}"
        for moves in zip_longest(*record.get("moves", ()))
        for player, move in zip(record["players"], moves, strict=False)
        if move is not None
    )
    captions = [str(move) for move in record.get("history") or in_turn]
    return {"steps": [{"caption": text} for text in ("The start.", *captions)]} if captions else None


def result_for(record: Record, seat: int) -> float:
    """The seat's score, or else 1 for a win, 0 for a draw and -1 for a loss."""
    if record.get("score"):
        return float(record["score"][seat])
    return 0 if record["winner"] is None else 1 if record["winner"] == seat else -1


@dataclass
class Exhibits:
    measures: dict[str, list[Measurement]] = field(default_factory=dict)
    """Each is shown as a distribution and a learning curve for each player."""
    heat_maps: dict[str, dict[str, np.ndarray]] = field(default_factory=dict)
    """By title and player: a grid of shares."""
    reviews: dict[str, list[str]] = field(default_factory=dict)
    """By player: sentences about its play."""
    replays: Replays = field(default_factory=lambda: Replays(moves_as_text, most_detailed=0))
    merit: Callable[[Record, int], float] = result_for
    """How well a game went for a seat. It picks each player's worst and best game."""
    rules: str = ""
    """In a few words."""
    score_unit: str = ""
    score_meaning: str = ""
    """A sentence that says what the scores count."""


@runtime_checkable
class HasExhibits(Protocol):
    def exhibits(self, records: Iterable[tuple[str, Record]], ranking: Sequence[str]) -> Exhibits:
        """From any saved games, each with its place in the file. `ranking` is the players, best first."""


def seat_measures(records: Iterable[tuple[str, Record]]) -> dict[str, list[Measurement]]:
    """Every key of the records that holds a number for each seat."""
    measures = defaultdict(list)
    for _, record in records:
        for title, values in seat_numbers(record).items():
            for player, value in zip(record["players"], values, strict=True):
                if np.isfinite(value):
                    measures[title].append(Measurement(player, record["game"], value))
    return measures
