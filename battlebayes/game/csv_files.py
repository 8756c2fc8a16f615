"""The CSV files that people keep of their games: moves, layouts and cell counts."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from battlebayes.game.fleet import Fleet, add_ship, parse_placement
from battlebayes.game.move import BLOCK, INVALID, RESULTS, UNSEEN, Move
from battlebayes.game.rules import Rules
from battlebayes.support.errors import InputError, located, one_of
from battlebayes.support.files import PathLike
from battlebayes.support.tables import Row, read_table

COLUMNS = {
    "moves": ("cell", "result"),
    "layouts": ("game", "ship", "cell", "direction"),
    "cell counts": ("cell", "count"),
}
_EXPONENT = re.compile(r"[0-9](\.[0-9]+)?[eE]\+?0?[0-9]")
_WHOLE = re.compile(r"([0-9]{1,15}|[0-9]{1,3}(?:[, '\u00a0\u202f][0-9]{3}){1,4})(?:[.,]0{1,2})?")


def _rows(path: PathLike, form: str) -> Iterator[Row]:
    return read_table(path, {form: COLUMNS[form]})[1]


def read_moves(path: PathLike, rules: Rules) -> Iterator[tuple[str, Move]]:
    """One game's moves, each with its file and line."""
    games = moves_by_game(_rows(path, "moves"), rules)
    if len(games) > 1:
        raise InputError(f"{games[1][0].where}: a second game or player starts here; give the moves of one")
    return parse_moves(games[0] if games else [], rules)


def read_layouts(path: PathLike, rules: Rules) -> list[tuple[str, Fleet]]:
    """Each fleet with the name of its game."""
    fleets = [(rows[0].values["game"], parse_fleet(rows, rules)) for rows in by_game(_rows(path, "layouts"))]
    if not fleets:
        raise InputError(f"{path}: holds no layouts")
    return fleets


def by_game(rows: Iterable[Row], player: str | None = None) -> list[list[Row]]:
    """Group rows by `game` and `player`, and keep one player's if the file names players.

    An empty `game` continues the game above, and its player, as merged cells in a spreadsheet do.
    """
    games: dict[tuple[str, str], list[Row]] = {}
    game = name = ""
    players: dict[str, str] = {}
    for row in rows:
        given = row.values.get("game", "").casefold()
        name = row.values.get("player", "") or (name if given in ("", game) else "")
        game = given or game
        players.setdefault(name.casefold(), name)
        games.setdefault((game, name.casefold()), []).append(row)
    if player is None or not any(players):
        return list(games.values())
    chosen = one_of("player", player, filter(None, players.values())).casefold()
    return [own for (_, key), own in games.items() if key == chosen]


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
    previous = None
    for where, values in rows:
        player = values.get("player", "").casefold()
        with located(where):
            if "ship" not in values and (near := [column for column in values if "ship" in column]):
                raise InputError(f"name the column {near[0]!r} just 'ship'")
            extras = (values.get(column) for column in ("ship", "action", "cost", "percent"))
            move = Move.parse(rules, values["cell"], values["result"], *extras)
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


def parse_fleet(rows: list[Row], rules: Rules) -> Fleet:
    placed: dict[int, int] = {}
    for where, values in rows:
        with located(where):
            place = values["ship"], values["cell"], values["direction"]
            add_ship(rules, placed, *parse_placement(rules, *place, placed))
    with located(rows[0].where):
        return Fleet.from_placed(rules, placed)


def parse_cell_counts(rows: Iterable[Row], rules: Rules) -> np.ndarray:
    """A count for each cell. Cells that are not listed count 0."""
    counts: dict[int, int] = {}
    for where, values in rows:
        with located(where):
            cell, count = rules.cell(values["cell"]), _count(values["count"])
            if cell in counts:
                raise InputError(f"{rules.cell_names[cell]} is counted twice")
            counts[cell] = count
    return np.array([counts.get(cell, 0) for cell in range(rules.cells)], dtype=float)


def _count(text: str) -> int:
    """`1.234` is refused: it is a thousand to some people and a fraction to others."""
    if whole := _WHOLE.fullmatch(text):
        return int(re.sub(r"\D", "", whole[1]))
    if _EXPONENT.fullmatch(text):
        return round(float(text))
    raise InputError(f"a count is a whole number such as 1234, not {text!r}")
