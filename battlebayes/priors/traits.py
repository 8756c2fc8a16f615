"""The traits that a hider may favour or shun: yes-or-no questions about a placement or a pair of ships.

Traits come in families. A family sorts all placements into a few classes, and each of its traits is a set
of those classes, so one pass over the placements counts thousands of traits.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from battlebayes.game import Rules
from battlebayes.game.board import Board, board_of
from battlebayes.inference.geometry import RELATIONS

MOST_LEVELS = 20
RIM = "the rim"
HALVES = ("the top half", "the bottom half", "the left half", "the right half")
QUARTERS = tuple(
    f"the {vertical} {side} quarter" for vertical in ("top", "bottom") for side in ("left", "right")
)


class Family(NamedTuple):
    classes: np.ndarray
    """The class of each ship's placements."""
    names: list[str]
    members: np.ndarray
    """For each trait and class, whether the class has the trait."""


class Scopes(NamedTuple):
    """Whom a trait may apply to."""

    names: list[str]
    members: np.ndarray
    """For each scope, ship and direction, whether it is included."""


_GAP, _PARALLEL = np.divmod(np.arange(RELATIONS), 2)
PAIR_TRAITS = {
    "touch": _GAP <= 1,
    "touch along a side": _GAP == 0,
    "touch at a corner": _GAP == 1,
    "lie at most 1 cell apart": _GAP <= 2,
    "lie at most 2 cells apart": _GAP <= 3,
    "lie at most 4 cells apart": _GAP <= 4,
    "run the same way": _PARALLEL == 1,
    "touch and run the same way": (_GAP == 0) & (_PARALLEL == 1),
}


def ships_apart(rules: Rules) -> dict[str, list[int]]:
    """The ships that can have habits of their own, under the words for their placements.

    Equal ships that play never tells apart are learned together. That pools their evidence, and lets the
    solver count them together, which is many times quicker.
    """
    by_name = rules.named and rules.feedback in ("sunk", "named")
    groups: dict[str, list[int]] = {}
    for ship, (name, length) in enumerate(rules.ships.items()):
        alone = by_name or (rules.named and rules.lengths.count(length) == 1)
        words = f"the {name}'s placements" if alone else f"the placements of ships of length {length}"
        groups.setdefault(words, []).append(ship)
    return groups


@lru_cache(maxsize=8)
def scopes_of(rules: Rules) -> Scopes:
    """All ships come first."""
    lengths, both = np.array(rules.lengths)[:, None], np.array([True, True])
    scopes = {
        "ships": (lengths > 0) & both,
        "ships that run across": (lengths > 1) & [True, False],
        "ships that run down": (lengths > 1) & [False, True],
    }
    for name, ships in ships_apart(rules).items():
        scopes[name] = np.isin(np.arange(len(lengths)), ships)[:, None] & both
    for length in np.unique(lengths):
        for words, members in (("or more", lengths >= length), ("or fewer", lengths <= length)):
            if 1 < members.sum() < len(lengths):
                scopes[f"ships of {length} cells {words}"] = members & both
    return Scopes(list(scopes), np.array(list(scopes.values())))


@lru_cache(maxsize=8)
def families_of(rules: Rules) -> list[Family]:
    board = board_of(rules)
    row, col = np.indices((rules.rows, rules.cols))
    depth = np.minimum(np.minimum(row, rules.rows - 1 - row), np.minimum(col, rules.cols - 1 - col))
    down, right = row - (rules.rows - 1) / 2, col - (rules.cols - 1) / 2
    parts = parts_of(rules)
    corners = (abs(down) == abs(down).max()) & (abs(right) == abs(right).max())
    starts = {
        "start in an odd row": board.top % 2 == 0,
        "start in an odd column": board.left % 2 == 0,
        "start on A1's colour of the chessboard": (board.top + board.left) % 2 == 0,
        "lie in an odd row or column": np.where(board.down, board.left, board.top) % 2 == 0,
    }
    return [
        _questions({"run down": board.down == 1}),
        _questions(starts),
        _regions(board, {RIM: parts[RIM]}),
        _regions(board, {"the corners": corners}),
        _regions(board, {name: parts[name] for name in HALVES}),
        _regions(board, {name: parts[name] for name in QUARTERS}),
        _bands(board, row, lambda low, high: _span("row", rules.row_labels[low], rules.row_labels[high])),
        _bands(board, col, lambda low, high: _span("column", rules.col_labels[low], rules.col_labels[high])),
        _bands(board, depth, _distances("the rim")),
        _bands(board, np.hypot(down, right).round(), _distances("the centre")),
        _bands(board, np.minimum(abs(down), abs(right)), _distances("the middle lines")),
        _bands(board, abs(abs(down) - abs(right)), _distances("the diagonals")),
        _bands(board, row + col, _distances("the top left corner")),
        _bands(board, row + rules.cols - 1 - col, _distances("the top right corner")),
    ]


def parts_of(rules: Rules) -> dict[str, np.ndarray]:
    """The cells of the rim, of each half and of each quarter. A middle line belongs to both sides."""
    row, col = np.indices((rules.rows, rules.cols))
    top, bottom = 2 * row < rules.rows, 2 * row >= rules.rows - 1
    left, right = 2 * col < rules.cols, 2 * col >= rules.cols - 1
    rim = (row % max(rules.rows - 1, 1) == 0) | (col % max(rules.cols - 1, 1) == 0)
    masks = rim, top, bottom, left, right, top & left, top & right, bottom & left, bottom & right
    return dict(zip((RIM, *HALVES, *QUARTERS), masks, strict=True))


def wholly_in(board: Board, cells: np.ndarray) -> np.ndarray:
    """The placements whose every cell is in a mask."""
    return board.per_placement(cells.ravel().astype(float)) == board.lengths[:, None]


def _distances(origin: str) -> Callable[[int, int], str]:
    return lambda low, high: f"the zone at {_span('distance', low, high)} from {origin}"


def _span(unit: str, first: object, last: object) -> str:
    return f"{unit} {first}" if first == last else f"{unit}s {first} to {last}"


def _questions(answers: dict[str, np.ndarray]) -> Family:
    """A class for each combination of answers."""
    bits = np.arange(len(answers))
    classes = np.tensordot(1 << bits, list(answers.values()), axes=1)
    return Family(classes, list(answers), (np.arange(1 << len(answers)) >> bits[:, None]) & 1 == 1)


def _regions(board: Board, regions: dict[str, np.ndarray]) -> Family:
    answers = {}
    for name, cells in regions.items():
        answers[f"lie wholly in {name}"] = wholly_in(board, cells)
        answers[f"reach into {name}"] = ~wholly_in(board, ~cells)
    return _questions(answers)


def _bands(board: Board, height: np.ndarray, describe: Callable[[int, int], str]) -> Family:
    """Every band between two contours of `height`. A placement's class is its lowest and highest level."""
    top = int(height.max())
    step = top // MOST_LEVELS + 1
    level, levels = height.ravel().astype(int) // step, top // step + 1
    lowest, highest = np.full(board.fits.size, levels - 1), np.zeros(board.fits.size, int)
    cells, placements = board.cover.nonzero()
    np.minimum.at(lowest, placements, level[cells])
    np.maximum.at(highest, placements, level[cells])
    class_low, class_high = np.divmod(np.arange(levels**2), levels)
    names, members = [], []
    for low, high in combinations_with_replacement(range(levels), 2):
        band = describe(low * step, min((high + 1) * step - 1, top))
        names += [f"lie wholly in {band}", f"reach into {band}"]
        members += [(class_low >= low) & (class_high <= high), (class_high >= low) & (class_low <= high)]
    return Family((lowest * levels + highest).reshape(board.fits.shape), names, np.array(members))
