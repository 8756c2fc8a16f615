"""A board copied from a screen, on which every cell of a sunk ship is marked as sunk.

In play only a ship's last cell is answered `sunk`, so a run of such marks is first turned into those answers.
"""

from collections.abc import Iterator, Sequence

from battlebayes.game import Move, Rules
from battlebayes.game.board import board_of
from battlebayes.support.errors import Contradiction, located

Located = tuple[str, Move]
"""A move, after the file and line that it came from."""


class Wreckage(Move):
    """One of a patch of sunk cells that may be several ships in contact. `hull` is the whole patch."""

    __slots__ = ()

    def ship_text(self, rules: Rules) -> str:
        return self.ship


def as_played(rules: Rules, entries: Sequence[Located], earlier: Sequence[Move] = ()) -> list[Located] | None:
    """The moves that would have led to this board, or None if no two sunk marks lie side by side."""
    marks = {move.cell: move.ship for _, move in entries if _is_mark(move)}
    hits = {move.cell for move in (*earlier, *(move for _, move in entries)) if move.result == "hit"}
    played: dict[int, Move] = {}
    for patch in _patches(rules, marks):
        with located(next(where for where, move in entries if move.cell in patch)):
            played |= {move.cell: move for move in _answers(rules, patch, marks, hits)}
    if not played:
        return None
    moves = [(where, played.get(move.cell, move) if _is_mark(move) else move) for where, move in entries]
    # A sinking must come after the hits on its ship, whatever the order of the lines.
    return sorted(moves, key=lambda entry: entry[1].result == "sunk" and entry[1].cell in played)


def _is_mark(move: Move) -> bool:
    return move.result == "sunk" and not move.hull


def _patches(rules: Rules, marks: dict[int, str]) -> Iterator[tuple[int, ...]]:
    """Groups of two or more marks that share sides. Where ships may do so too, names keep them apart."""
    left = set(marks)
    while left:
        patch = [min(left)]
        left.remove(patch[0])
        for cell in patch:
            for other in left.intersection(board_of(rules).neighbours[cell]):
                if rules.touching != "allowed" or marks[other] == marks[cell]:
                    left.remove(other)
                    patch.append(other)
        if len(patch) > 1:
            yield tuple(sorted(patch))


def _answers(rules: Rules, patch: tuple[int, ...], marks: dict[int, str], hits: set[int]) -> list[Move]:
    names = {marks[cell] for cell in patch} - {""}
    touching = rules.touching == "allowed"
    if touching and not names and len(patch) >= sum(sorted(rules.lengths)[:2]) and len(rules.ships) > 1:
        return [Wreckage(cell, "sunk", hull=patch) for cell in patch]
    rows, cols = zip(*(divmod(cell, rules.cols) for cell in patch), strict=True)
    lengths = [rules.ships[name] for name in names] or rules.lengths
    if len(names) > 1 or len(patch) not in lengths or min(len(set(rows)), len(set(cols))) > 1:
        cells = ", ".join(rules.cell_names[cell] for cell in patch)
        ship = f"the {' or '.join(sorted(names))}" if names else "any one ship"
        raise Contradiction(f"{cells} are marked as sunk, but that is not the shape of {ship}")
    last = max(set(patch) - hits, default=patch[-1])
    name = names.pop() if names else ""
    in_doubt = touching and not (hits.union(marks) - set(patch)).isdisjoint(board_of(rules).neighbours[last])
    sinking = Move(last, "sunk", name, hull=patch if in_doubt or not name else ())
    named = name if rules.feedback == "named" else ""
    return [*(Move(cell, "hit", named) for cell in patch if cell != last), sinking]
