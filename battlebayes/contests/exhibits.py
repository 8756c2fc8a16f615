"""Battleship's part of the report: measures of play, heat maps and reviews."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from battlebayes.arena.game import Record
from battlebayes.arena.report.exhibits import Exhibits, Measurement
from battlebayes.contests.replays import is_quick, replays, review_of
from battlebayes.contests.review import summarise, worst_mistakes
from battlebayes.game import Rules
from battlebayes.game.move import INVALID, PEEK
from battlebayes.game.rules import SINGLE
from battlebayes.game.saved_games import SavedGame
from battlebayes.support.files import parsing

OPENING = 0.25
"""The share of the board that a player's opening shots cover."""
MOST_REVIEWED, REVIEWS_IN_ALL = 6, 120
"""Games of one player, and of all together. Reviewing one takes a twentieth of a second, if it is quick."""


def exhibits(rules: Rules, games: Sequence[SavedGame], specs: dict[str, str]) -> Exhibits:
    """`specs` says what each of the players is."""
    played = [game for game in games if "moves" in game.record]
    measures: dict[str, list[Measurement]] = defaultdict(list)
    cells: dict[str, dict[str, list[list[int]]]] = defaultdict(lambda: defaultdict(list))
    for game in played:
        with parsing(game.where, "game"):
            for seat, name in enumerate(game.record["players"]):
                values, places = (_shared_facts if rules.points else _classic_facts)(game, seat)
                for title, value in values.items():
                    measures[title].append(Measurement(name, game.record["game"], value))
                for title, own in places.items():
                    cells[title][name].append(own)
    heat_maps = {
        title: {name: _shares(rules, own) for name, own in by_player.items()}
        for title, by_player in cells.items()
    }
    return Exhibits(
        measures,
        heat_maps,
        _reviews(played, specs, MOST_REVIEWED if is_quick(rules) else 1),
        replays(rules, specs),
        merit=_lead_in_points if rules.points else _lead_in_hits,
        rules=str(rules),
        score_unit="points a game",
        score_meaning="A score is the rewards for hits and sinkings, less the costs of shots and peeks.",
    )


def _reviews(games: Sequence[SavedGame], specs: dict[str, str], most: int) -> dict[str, list[str]]:
    """Each player's, from a few games spread over the run."""
    reviews, most = {}, max(min(most, REVIEWS_IN_ALL // len(specs)), 1)
    for name in specs:
        own = [game for game in games if name in game.record["players"] and not game.record.get("forfeit")]
        chosen = own[:: -(-len(own) // most) or 1]
        tables = [review_of(game, game.record["players"].index(name), specs) for game in chosen]
        if tables := [table for table in tables if len(table)]:
            (summary,) = summarise(table := pd.concat(tables)).itertuples()
            reviews[name] = [
                f"Reviewed in {summary.games} of its games: accuracy {summary.accuracy:.0%}, "
                f"luck {summary.luck:+.1f} hits and {summary.mistakes:.1f} mistakes a game.",
                *worst_mistakes(table, 2),
            ]
    return reviews


def _lead_in_points(record: Record, seat: int) -> float:
    return float(record["score"][seat] - record["score"][1 - seat])


def _lead_in_hits(record: Record, seat: int) -> float:
    hits = [sum(not move.endswith(" miss") for move in moves) for moves in record["moves"]]
    return hits[seat] - hits[1 - seat]


def _shares(rules: Rules, games: list[list[int]]) -> np.ndarray:
    counts = np.bincount([cell for cells in games for cell in set(cells)], minlength=rules.cells)
    return counts.reshape(rules.rows, rules.cols) / len(games)


Facts = tuple[dict[str, float], dict[str, list[int]]]
"""Numbers, and sets of cells, by title."""


def _classic_facts(game: SavedGame, seat: int) -> Facts:
    shots, opening = game.shots(seat), max(round(OPENING * game.rules.cells), 1)
    values: dict[str, float] = {}
    if not game.record.get("forfeit"):
        if game.record["winner"] == seat:
            values["shots to win"] = len(shots)
            if game.rules.turn != SINGLE:
                values["turns to win"] = game.rounds(seat)[-1]
        if shots:
            values["per cent hits"] = 100 * sum(move.result != "miss" for move in shots) / len(shots)
    return values, {
        "hides its ships": list(game.fleet(seat).ship_at()),
        f"fires its first {opening} shots": [move.cell for move in shots[:opening]],
    }


def _shared_facts(game: SavedGame, seat: int) -> Facts:
    own = [entry.move for entry in game.log() if entry.seat == seat and entry.move.result != INVALID]
    values = {} if game.record.get("forfeit") else {key: game.record[key][seat] for key in ("score", "shots")}
    return values, {
        "meets ships": list(game.fleet().ship_at()),
        "peeks": [move.cell for move in own if move.action == PEEK],
        "shoots": [move.cell for move in own if move.fired],
    }
