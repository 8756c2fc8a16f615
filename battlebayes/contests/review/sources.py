"""The games to review, from a run or from a table of moves."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from battlebayes.arena import Run
from battlebayes.contests.games import is_bayes
from battlebayes.contests.review.replay import Side, log_of_moves
from battlebayes.game import Rules, csv_files
from battlebayes.game.move import RESULTS, UNSEEN
from battlebayes.game.rules import SALVO
from battlebayes.game.saved_games import SavedGame, SavedRun
from battlebayes.game.shared_board import Entry
from battlebayes.inference import FleetBelief
from battlebayes.priors.history import games_in, is_run
from battlebayes.support.errors import InputError, one_of
from battlebayes.support.files import PathLike
from battlebayes.support.tables import Row, Table, is_file, name_of

Label = int | str | None


def find_sides(
    source: Run | Table,
    player: str | None = None,
    match: Label = None,
    game: Label = None,
    rules: Rules | PathLike | None = None,
) -> list[Side]:
    """Each player's part in each of the chosen games. None chooses all."""
    if isinstance(source, Run) or (is_file(source) and Path(source).is_dir()):
        if not isinstance(source, Run) and not is_run(Path(source)) and (games := games_in(source)):
            raise InputError(f"{source}: name one of the games in this folder, such as {games[-1]}")
        run = SavedRun(source.path if isinstance(source, Run) else source)
        if rules is not None and Rules.load(rules) != run.rules:
            raise InputError(f"{run.path} was played under other rules ({run.rules}); leave the rules out")
        name, player = str(run.path), player and one_of("player", player, run.players)
        sides = _saved_sides(run, player, match, game)
    else:
        name = name_of(source)
        sides = list(_typed_sides(source, csv_files.rules_for(source, rules), match, game))
        if player is not None and sides:
            if not any(side.player for side in sides):
                raise InputError(f"cannot pick out {player!r}: {name} has no player column")
            player = one_of("player", player, (side.player for side in sides if side.player))
            sides = [side for side in sides if side.player == player]
    sides = [side for side in sides if any(own.seat == side.seat and own.move.fired for own in side.log)]
    if not sides:
        chosen = {"of player": player, "in match": match, "in game": game}
        words = "".join(f" {key} {own}" for key, own in chosen.items() if own is not None)
        raise InputError(f"{name}: holds no shots{words}")
    return sides


def is_chosen(label: object, wanted: Label) -> bool:
    return wanted is None or str(label).casefold() == str(wanted).strip().casefold()


def _saved_sides(run: SavedRun, player: str | None, match: Label, game: Label) -> list[Side]:
    sides = [
        side
        for saved, seats in run.saved_games(player)
        if is_chosen(saved.record["match"], match) and is_chosen(saved.record["game"], game)
        for side in sides_of(saved, seats, run.settings["players"])
    ]
    return sorted(sides, key=lambda side: (side.match, side.game))


def sides_of(saved: SavedGame, seats: Iterable[int], specs: dict[str, str]) -> Iterator[Side]:
    log, record = saved.log(), saved.record
    for seat in seats:
        name = record["players"][seat]
        own = log if saved.rules.points else [entry for entry in log if entry.seat == seat]
        yield Side(saved.rules, own, seat, is_bayes(specs[name]), record["match"], record["game"], name)


def _typed_sides(table: Table, rules: Rules, match: Label, game: Label) -> Iterator[Side]:
    for rows in csv_files.moves_by_game(csv_files.read_rows(table, rules, ["moves"])[1], rules):
        labels = [csv_files.label_of(rows[0].values.get(column, "")) for column in ("match", "game")]
        if is_chosen(labels[0], match) and is_chosen(labels[1], game):
            players, log = (_shared_log if rules.points else _own_log)(rows, rules)
            for seat, player in enumerate(players):
                if any(own.seat == seat and own.move.result in RESULTS for own in log):
                    yield Side(rules, log, seat, False, labels[0], labels[1], player)


def _own_log(rows: list[Row], rules: Rules) -> tuple[list[str], list[Entry]]:
    entries = list(csv_files.parse_moves(rows, rules))
    moves, turns = FleetBelief(rules).checked_all(entries).moves, csv_files.turns_by_cell(rows, rules)
    if marked := [where for where, move in entries if move.result == "sunk" and move not in moves]:
        raise InputError(
            f"{marked[0]}: a whole ship is marked as sunk, as on a board copied from a screen; a review "
            "needs the shots in the order fired, with `sunk` only for the one that sank a ship"
        )
    if rules.turn == SALVO and not turns:
        raise InputError(f"{rows[0].where}: salvos shrink as ships are lost, so number them in a column turn")
    log = log_of_moves(rules, moves)
    if turns:
        for index in reversed(range(len(log))):  # A hit that a shown ship implies goes with its sinking.
            turn = turns.get(log[index].move.cell, log[min(index + 1, len(log) - 1)].round)
            log[index] = log[index]._replace(round=turn)
    return [rows[0].values.get("player", "")], log


def _shared_log(rows: list[Row], rules: Rules) -> tuple[list[str], list[Entry]]:
    entries = list(csv_files.parse_moves(rows, rules))
    FleetBelief(rules).checked_all(entries)
    names = {row.values.get("player", "").casefold(): row.values.get("player", "") for row in rows}
    if len(names) > 2:
        raise InputError(f"{rows[0].where}: a game of 471 has two players, not {', '.join(names.values())}")
    seats = [
        list(names).index(row.values.get("player", "").casefold())
        if len(names) > 1
        else int(move.result == UNSEEN)
        for row, (_, move) in zip(rows, entries, strict=True)
    ]
    log = log_of_moves(rules, [move for _, move in entries], seats)
    if turns := csv_files.written_turns(rows, rules):
        log = [entry._replace(round=turn) for entry, turn in zip(log, turns, strict=True)]
    first_times = {
        (entry.move.cell if entry.move.fired else ~index): index
        for index, entry in reversed([*enumerate(log)])
    }
    return list(names.values()), [log[index] for index in sorted(first_times.values())]
