"""Battleship's part of the report: measures of play, heat maps, and replays beside the posterior."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from battlebayes.arena.report.exhibits import Exhibits, Mark, Measurement, Picture, Replay, Step
from battlebayes.game import Move, Rules
from battlebayes.game.move import INVALID, PEEK, UNSEEN
from battlebayes.game.rules import SINGLE
from battlebayes.game.saved_games import SavedGame
from battlebayes.inference import FleetBelief
from battlebayes.inference.display import MARKS, SHOT_COLOURS
from battlebayes.players.greedy import effort_in_play
from battlebayes.support.files import parsing

SHIP = "s"
LEGEND = {
    SHIP: Mark("", "ship", "#8a97a5"),
    **{mark: Mark(mark, result or "shot unseen", SHOT_COLOURS[result]) for result, mark in MARKS.items()},
}
OPENING = 0.25
"""The share of the board that a player's opening shots cover."""
SMALL_GAME = {"replays": 30, "steps": 400}
LARGE_GAME = {"replays": 2, "steps": 60}
"""Where posteriors are slow, there are fewer replays, and a step may take several moves."""


def exhibits(games: Sequence[SavedGame], ranking: Sequence[str]) -> Exhibits:
    played = [game for game in games if "moves" in game.record]
    if not played:
        return Exhibits()
    rules = played[0].rules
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
    budget = SMALL_GAME if len(rules.ships) <= 5 and rules.cells <= 100 else LARGE_GAME
    replays = [_replay(game, budget["steps"]) for game in _showpieces(played, ranking)[: budget["replays"]]]
    rows, columns = (list(map(str, labels)) for labels in (rules.row_labels, rules.col_labels))
    legend = {key: mark for key, mark in LEGEND.items() if rules.points or key != MARKS[UNSEEN]}
    return Exhibits(measures, heat_maps, replays, rows, columns, legend, str(rules))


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


def _showpieces(games: Sequence[SavedGame], ranking: Sequence[str]) -> list[SavedGame]:
    """A game for each player: its latest win over the best opponent, or else its latest game."""
    rank = {name: place for place, name in enumerate(ranking)}
    best: dict[str, tuple[tuple[int, ...], int]] = {}
    for index, game in enumerate(games):
        names, record = game.record["players"], game.record
        for seat, name in enumerate(names):
            merit = (
                not record.get("forfeit"),
                record["winner"] == seat,
                -rank[names[1 - seat]],
                record["game"],
            )
            best[name] = max(best.get(name, (merit, index)), (merit, index))
    return [games[index] for index in dict.fromkeys(best[name][1] for name in ranking if name in best)]


def _replay(game: SavedGame, most_steps: int) -> Replay:
    """Each player has two panels: the true board, and the posterior given what that player has been told."""
    rules, names, winner = game.rules, game.record["players"], game.record["winner"]
    beliefs = [FleetBelief(rules, effort=effort_in_play(rules)) for _ in names]
    moves = [(seat, move) for _, seat, move in game.log()]
    if rules.points:
        fleets, panels = [game.fleet()], ["The board", *(f"What {name} can know" for name in names)]
        true_panel, belief_panel = (0, 0), (1, 2)
    else:
        fleets, true_panel, belief_panel = [game.fleet(1), game.fleet(0)], (0, 2), (1, 3)
        panels = [
            title
            for seat in (0, 1)
            for title in (f"{names[1 - seat]}'s fleet", f"What {names[seat]} can know")
        ]
    fired: list[list[Move]] = [[], []] if rules.points is None else [[]] * 2

    def pictures(seats: set[int]) -> dict[int, Picture]:
        shown = {}
        for seat in seats:
            shown[true_panel[seat]] = Picture(
                board_marks(rules, fired[seat], fleets[seat % len(fleets)].ship_at())
            )
            heat = beliefs[seat].probabilities().round(3).tolist()
            shown[belief_panel[seat]] = Picture(board_marks(rules, beliefs[seat].shots), heat)
        return shown

    steps, stride, changed = (
        [Step("Before the first move", pictures({0, 1}))],
        -(-len(moves) // most_steps),
        set(),
    )
    for count, (seat, move) in enumerate(moves, start=1):
        if move.result not in (INVALID, UNSEEN):
            beliefs[seat] = beliefs[seat].after(move)
        changed.add(seat)
        if move.fired:
            fired[seat].append(move)
            if rules.points:
                beliefs[1 - seat] = beliefs[1 - seat].after(move.unseen())
                changed.add(1 - seat)
        if count % stride == 0 or count == len(moves):
            caption = f"{count}. {names[seat]} {describe(rules, move, 's')}"
            steps.append(Step(caption, pictures(changed), move.cell if stride == 1 else None))
            changed = set()
    result = "drawn" if winner is None else f"{names[winner]} won{' by forfeit' * ('forfeit' in game.record)}"
    if rules.points:
        result += " (scores {} and {})".format(*game.record["score"])
    return Replay(f"{names[0]} against {names[1]}, game {game.record['game']}: {result}", panels, steps)


def board_marks(rules: Rules, shots: Sequence[Move], ships: Iterable[int] = ()) -> str:
    """A key of LEGEND, or a space, for each cell."""
    marks = dict.fromkeys(ships, SHIP)
    marks |= {move.cell: MARKS[move.result] for move in shots}
    marks |= {cell: MARKS["sunk"] for move in shots for cell in move.hull}
    return "".join(marks.get(cell, " ") for cell in range(rules.cells))


def describe(rules: Rules, move: Move, ending: str = "") -> str:
    """As in `shoot E5: miss`, or with an `ending` for the verb, `peeks at F6 for 3: cruiser`."""
    cell, answer = rules.cell_names[move.cell], move.text(rules).partition(" ")[2]
    if move.action == PEEK:
        answer = answer and (INVALID if move.result == INVALID else move.ship or "nothing")
        action = f"peek{ending} at {cell}" + f" for {move.cost}" * (move.cost is not None)
    else:
        action = f"{move.action}{ending} {cell}"
    return f"{action}: {answer}" if answer else action
