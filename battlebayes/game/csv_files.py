"""The CSV files that people keep of their games: moves, layouts and cell counts.

Any of them may say what was played in a column `rules`, as `Rules.to_line` writes it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from battlebayes.game.fleet import Fleet, add_ship, parse_placement
from battlebayes.game.move import BLOCK, INVALID, RESULTS, UNSEEN, Move
from battlebayes.game.rules import PRESETS, SALVO, Rules
from battlebayes.support.errors import InputError, located, one_of
from battlebayes.support.files import PathLike
from battlebayes.support.tables import Row, Table, is_file, read_table

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = {
    "moves": ("cell", "result"),
    "layouts": ("game", "ship", "cell", "direction"),
    "cell counts": ("cell", "count"),
}
_EXPONENT = re.compile(r"[0-9](\.[0-9]+)?[eE]\+?0?[0-9]")
_WHOLE = re.compile(r"([0-9]{1,15}|[0-9]{1,3}(?:[, '\u00a0\u202f][0-9]{3}){1,4})(?:[.,]0{1,2})?")


def stated_rules(table: Table) -> Rules | None:
    """The rules that a table says it was played under, if it does."""
    if is_file(table) and Path(table).is_fifo():  # It can be read only once.
        return None
    for where, values in read_table(table, COLUMNS)[1]:
        if text := values.get("rules"):
            with located(f"{where}: the column 'rules' (if it is only a note, name the rules yourself)"):
                return Rules.from_line(text)
    # A run's frames carry their rules, and pandas hands that on to their slices.
    return Rules.from_line(text) if (text := getattr(table, "attrs", {}).get("rules")) else None


def rules_for(table: Table | None, given: Rules | PathLike | None = None) -> Rules:
    """The rules that were given, or else those that the table states, or else classic."""
    return Rules.load(given or (table is not None and stated_rules(table)) or "classic")


def read_rows(table: Table, rules: Rules, forms: Sequence[str] = tuple(COLUMNS)) -> tuple[str, list[Row]]:
    """The form of a table and its rows, which must not state other rules."""
    form, found = read_table(table, {form: COLUMNS[form] for form in forms})
    rows, agreeing = [], {""}
    for where, values in found:
        text = values.get("rules", "")
        # Any other text is someone's own note, in a column that happens to have this name.
        if text not in agreeing and (text.casefold() in PRESETS or text.startswith("{")):
            with located(where):
                if (stated := Rules.from_line(text)) != rules:
                    raise InputError(
                        f"this game was played under the rules {stated.to_line()}, not {rules.to_line()}; "
                        "leave the rules out, and the file's own are used"
                    )
            agreeing.add(text)
        if not text or any(values[column] for column in COLUMNS[form]):  # Else the row is only for the rules.
            rows.append(Row(where, values))
    return form, rows


def read_moves(path: Table, rules: Rules) -> Iterator[tuple[str, Move]]:
    """One game's moves, each with its file and line."""
    games = moves_by_game(read_rows(path, rules, ["moves"])[1], rules)
    if len(games) > 1:
        raise InputError(f"{games[1][0].where}: a second game or player starts here; give the moves of one")
    return parse_moves(games[0] if games else [], rules)


def moves_table(rules: Rules, moves: Sequence[Move], with_rules: bool = True) -> pd.DataFrame:
    """The moves as a moves file has them. A game without moves gets one row, to hold its rules."""
    import pandas as pd

    columns = ["cell", "result", "ship", *["action", "cost", "percent"] * bool(rules.points)]
    rows = [
        move._asdict() | {"cell": rules.cell_names[move.cell], "ship": move.ship_text(rules)}
        for move in moves
    ]
    table = pd.DataFrame(rows or [{}] * with_rules, columns=columns, dtype=object)
    return table.assign(rules=rules.to_line()) if with_rules else table


def read_layouts(path: PathLike, rules: Rules) -> list[tuple[str, Fleet]]:
    """Each fleet with the name of its game."""
    games = by_game(read_rows(path, rules, ["layouts"])[1])
    fleets = [(rows[0].values["game"], parse_fleet(rows, rules)) for rows in games]
    if not fleets:
        raise InputError(f"{path}: holds no layouts")
    return fleets


def by_game(rows: Iterable[Row], player: str | None = None) -> list[list[Row]]:
    """Group rows by `match`, `game` and `player`, and keep one player's if the file names players.

    An empty `game` continues the game above, and its player, as merged cells in a spreadsheet do.
    """
    games: dict[tuple[str, str, str], list[Row]] = {}
    match = game = name = ""
    players: dict[str, str] = {}
    for row in rows:
        given = row.values.get("game", "").casefold()
        name = row.values.get("player", "") or (name if given in ("", game) else "")
        match, game = row.values.get("match", "").casefold() or match, given or game
        players.setdefault(name.casefold(), name)
        games.setdefault((match, game, name.casefold()), []).append(row)
    if player is None or not any(players):
        return list(games.values())
    chosen = one_of("player", player, filter(None, players.values())).casefold()
    return [own for (*_, key), own in games.items() if key == chosen]


def moves_by_game(rows: Iterable[Row], rules: Rules, player: str | None = None) -> list[list[Row]]:
    """Under 471 a file's players share one board, so their rows stay together."""
    if rules.points is None:
        return by_game(rows, player)
    acting = {row.where: row for row in rows}
    games = by_game(Row(where, row.values | {"player": ""}) for where, row in acting.items())
    return [[acting[row.where] for row in game] for game in games]


def parse_moves(rows: list[Row], rules: Rules) -> Iterator[tuple[str, Move]]:
    """Under 471, a row with no result is the opponent's, and an action on a blocked cell is invalid."""
    blocks: dict[str, int] = {}
    with_results = {
        values.get("player", "").casefold() for _, values in rows if values["result"].casefold() in RESULTS
    }
    previous, sunk = None, list[str]()
    for where, values in rows:
        player = values.get("player", "").casefold()
        with located(where):
            if "ship" not in values and (near := [column for column in values if "ship" in column]):
                raise InputError(f"name the column {near[0]!r} just 'ship'")
            extras = (values.get(column) for column in ("action", "cost", "percent"))
            if (ship := values.get("ship", "")).isdecimal() and values["result"].casefold() == "sunk":
                ship = rules.ship(ship, sunk)
            move = Move.parse(rules, values["cell"], values["result"], ship, *extras)
            sunk += [move.ship] * (move.result == "sunk")
            if player != previous:
                blocks.pop(player, None)
            if move.result == UNSEEN and any(
                cell == move.cell for own, cell in blocks.items() if own != player
            ):
                move = move._replace(result=INVALID)
            elif move.action == BLOCK and move.result == UNSEEN:
                blocks[player] = move.cell
            elif move.result == UNSEEN and player and player in with_results:
                raise InputError(
                    f"the result is missing, though {values['player']}'s other results are given"
                )
        previous = player
        yield where, move


def label_of(text: str) -> int | str:
    """A whole number as such, also if a spreadsheet wrote it as `3.0`."""
    with suppress(ValueError):
        if (number := float(text or 0)).is_integer() and abs(number) < 2**53:
            return int(number)
    return text


def written_turns(rows: list[Row], rules: Rules) -> list[int] | None:
    """An empty entry continues the turn above. Only salvos depend on the column, and refuse other text."""
    turns: list[int] = []
    for where, values in rows:
        text = values.get("turn", "")
        turn = label_of(text) if text else turns[-1] if turns else ""
        if isinstance(turn, str):
            if rules.turn == SALVO and any(row.values.get("turn") for row in rows):
                raise InputError(f"{where}: a turn is a whole number, not {text!r}")
            return None
        turns.append(turn)
    return turns


def turns_by_cell(rows: list[Row], rules: Rules) -> dict[int, int] | None:
    """The turn in which each cell was first shot, if the rows give turns."""
    if not (turns := written_turns(rows, rules)):
        return None
    return {rules.cell(row.values["cell"]): turn for row, turn in zip(rows[::-1], turns[::-1], strict=True)}


def parse_fleet(rows: list[Row], rules: Rules) -> Fleet:
    placed: dict[int, int] = {}
    for where, values in rows:
        with located(where):
            place = values["ship"], values["cell"], values["direction"]
            add_ship(rules, placed, *parse_placement(rules, *place, placed))
    with located(rows[0].where):
        return Fleet.from_placed(rules, placed)


def parse_cell_counts(rows: Iterable[Row], rules: Rules) -> np.ndarray:
    """A count for each cell. Cells that are not listed count 0, and a cell's repeated counts add up."""
    counts = np.zeros(rules.cells)
    for where, values in rows:
        with located(where):
            counts[rules.cell(values["cell"])] += _count(values["count"])
    return counts


def _count(text: str) -> int:
    """`1.234` is refused: it is a thousand to some people and a fraction to others."""
    if whole := _WHOLE.fullmatch(text):
        return int(re.sub(r"\D", "", whole[1]))
    if _EXPONENT.fullmatch(text):
        return round(float(text))
    raise InputError(f"a count is a whole number such as 1234, not {text!r}")
