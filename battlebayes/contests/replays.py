"""Saved games of Battleship as data for `page/replay.js`, which the report and `serve` both draw with.

targets  for each seat, the ships that it shoots at, each as its two ends
moves    `[seat, cell]` for a plain miss; any other move adds `{text, mark, badge, scores, blocks}`
heat     for each seat, `[step, thousandths by cell]` at each step where its posterior changed
reviews  for each seat, some sentences; `remarks` has the mistakes by step
"""

from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from battlebayes.arena.game import Record
from battlebayes.arena.report.exhibits import Replays
from battlebayes.contests.review import summary_text
from battlebayes.contests.review.judging import judge, table_of
from battlebayes.contests.review.sources import sides_of
from battlebayes.game import Fleet, Move, Rules
from battlebayes.game.board import board_of
from battlebayes.game.move import INVALID, PEEK
from battlebayes.game.saved_games import SavedGame
from battlebayes.game.shared_board import Entry, SharedReferee
from battlebayes.inference import FleetBelief
from battlebayes.inference.display import per_cent
from battlebayes.players.greedy import effort_in_play
from battlebayes.support.files import parsing

PAGE = Path(__file__).with_name("page")
DETAILED_IF_QUICK, DETAILED_IF_SLOW = 40, 3
"""Games with their posteriors in a saved page. A quick one takes a third of a second."""
ROOM_FOR_CLASSIC, ROOM_FOR_471 = 32_000, 4000
"""Games in a saved page: some ten megabytes."""
MOST_POSTERIORS = 400
"""For one seat. In a longer game, they are several moves apart."""
Json = dict[str, Any]


def is_quick(rules: Rules) -> bool:
    """Whether a game's posteriors take milliseconds each."""
    few = len(rules.ships) <= 5 or (rules.touching == "never" and rules.cells <= 81)
    return few and rules.cells <= 100 and not rules.points


def review_of(game: SavedGame, seat: int, specs: dict[str, str]) -> pd.DataFrame:
    with parsing(game.where, "game"):
        return table_of(judge(next(sides_of(game, [seat], specs)), None))


def replays(rules: Rules, specs: dict[str, str]) -> Replays:
    return Replays(
        partial(_replay, rules, specs),
        "".join((PAGE / name).read_text(encoding="utf-8") for name in ("board.js", "replay.js")),
        {"grid": grid_of(rules), "shared": bool(rules.points)},
        DETAILED_IF_QUICK if is_quick(rules) else DETAILED_IF_SLOW,
        ROOM_FOR_471 if rules.points else ROOM_FOR_CLASSIC * 100 // max(rules.cells, 100),
        (PAGE / "board.css").read_text(encoding="utf-8"),
    )


def grid_of(rules: Rules) -> Json:
    """The names that a `Board` of the page shows."""
    return {
        "rows": [*map(str, rules.row_labels)],
        "cols": [*map(str, rules.col_labels)],
        "cells": rules.cell_names,
    }


def _replay(rules: Rules, specs: dict[str, str], where: str, record: Record, detailed: bool) -> Json | None:
    if "moves" not in record:
        return None
    game = SavedGame(rules, where, record)
    log = game.log()
    replay: Json = {
        "targets": [_ends(game.fleet(1 - seat)) for seat in (0, 1)],
        "moves": list(_shared_moves(game, log)) if rules.points else [_shot(rules, *own[1:]) for own in log],
    }
    if detailed:
        replay["heat"] = [list(_posteriors(rules, log, seat)) for seat in (0, 1)]
        reviews = [review_of(game, seat, specs) for seat in (0, 1)]
        replay["reviews"] = [summary_text(own.assign(player="")).splitlines() for own in reviews]
        replay["remarks"] = dict(_remarks(log, reviews))
    return replay


def _remarks(log: list[Entry], reviews: list[pd.DataFrame]) -> Iterator[tuple[int, str]]:
    shots = [review.itertuples() for review in reviews]
    for step, (_, seat, move) in enumerate(log, start=1):
        if move.fired and (shot := next(shots[seat])).mistake:
            own, best = per_cent(shot.probability), per_cent(shot.best_probability)
            yield step, f"Mistake: {shot.mistake} ({own}%, where {shot.best_cell} had {best}%)."


def _ends(fleet: Fleet) -> list[tuple[int, int]]:
    hulls = (board_of(fleet.rules).cells(*own) for own in enumerate(fleet.layout))
    return [(hull[0], hull[-1]) for hull in hulls]


def _shot(rules: Rules, seat: int, move: Move) -> tuple[Any, ...]:
    return (seat, move.cell) if move.result == "miss" else (seat, move.cell, _told(rules, move))


@lru_cache(maxsize=2**14)
def _told(rules: Rules, move: Move) -> Json:
    told = {"text": move.described(rules, "s")}
    if move.action == PEEK and move.result != INVALID:
        told["badge"] = "+" if move.ship else "-"
    return told | ({"mark": "miss" if move.result == "miss" else "hit"} if move.fired else {})


def _shared_moves(game: SavedGame, log: list[Entry]) -> Iterator[tuple[int, int, Json]]:
    """A referee scores the moves again. A peek costs the same whatever it draws."""
    referee, turn = SharedReferee(game.fleet(), 2, np.random.default_rng(0)), (0, -1)
    for *place, move in log:
        while turn < tuple(place) and (seat := referee.next_turn()) is not None:
            turn = referee.round, seat
        if move.result != INVALID:
            referee.act(move)
        blocks = [cell for cell in referee.table.blocks.values() if cell is not None]
        yield place[1], move.cell, _told(game.rules, move) | {"scores": referee.scores[:], "blocks": blocks}


def _posteriors(rules: Rules, log: list[Entry], seat: int) -> Iterator[tuple[int, list[int]]]:
    beliefs = [(0, FleetBelief(rules, effort=effort_in_play(rules)))]
    for step, (_, mover, move) in enumerate(log, start=1):
        if mover == seat and (move.fired or (move.action == PEEK and move.result != INVALID)):
            beliefs.append((step, beliefs[-1][1].after(move)))
        elif rules.points and move.fired:
            beliefs.append((step, beliefs[-1][1].after(move.unseen())))
    for step, belief in beliefs[:: -(-len(beliefs) // MOST_POSTERIORS)]:
        chances = 1000 * belief.probabilities().round(9)
        # Only certainty may come out as 0 or 1000.
        yield step, np.where(chances % 1000, chances.round().clip(1, 999), chances).astype(int).tolist()
