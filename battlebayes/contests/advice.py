"""Following a real game move by move, and saying what `bayes` would do next."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property, reduce
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from battlebayes.contests.impossible import explanation
from battlebayes.contests.marks import afloat_in_words, board_marks
from battlebayes.contests.typed_moves import typed_cells, typed_moves, words_of
from battlebayes.game import Move, Rules, csv_files
from battlebayes.game.rules import SALVO
from battlebayes.inference import FleetBelief
from battlebayes.players.base import TIE
from battlebayes.players.battleship471.bayes import Bayes
from battlebayes.players.bayes import recommend
from battlebayes.players.salvo import choose_salvo
from battlebayes.priors import FleetPrior
from battlebayes.support.errors import Contradiction, InputError, located, whole_number
from battlebayes.support.files import PathLike, read_text
from battlebayes.support.tables import is_workbook, read_table, table_text, write_table

NEXT_SALVO = "next_salvo"
UNDO, FIX = ("undo", "u"), ("fix", "correct", "change")


class Suggestion(NamedTuple):
    moves: tuple[Move, ...] = ()
    """One action, or a whole salvo. Empty if nothing is left to find, or under 471 if nothing pays."""
    reason: str = ""


class Advice:
    """One side's shots in a real game. With a `path`, they are saved there after every change.

    A change that is refused raises InputError with the reason, and changes nothing.

    >>> game = Advice(Rules(rows=1, cols=6, ships=[3, 2]))
    >>> game.enter("A1 miss, A3 miss")
    Traceback (most recent call last):
    battlebayes.support.errors.Contradiction: 'A3 miss' is impossible: a ship must lie there...
    >>> game.enter("A1 miss")
    >>> game.enter("fix A1 hit")
    >>> [move.text(game.rules) for move in game.moves], game.best.reason
    (['A1 hit'], 'likeliest: must be the ship that was hit at A1')
    """

    def __init__(
        self,
        rules: Rules | PathLike = "classic",
        prior: FleetPrior | PathLike | None = None,
        *,
        path: PathLike | None = None,
        seed: int = 0,
    ) -> None:
        self._start = FleetBelief(rules, None if prior is None else FleetPrior.load(prior), seed=seed)
        self.rules, self.belief = self._start.rules, self._start
        self.path = None if path is None else Path(path)
        self.shots = self.rules.shots_a_turn
        """How many shots the next turn holds."""
        self.states_rules = True
        """False for a file that came without rules, if none were given either: a guess is not saved."""
        self._turns: dict[int, int] | None = {} if self.rules.turn == SALVO else None
        """The salvo that each cell was shot in, which a review needs. None if there are none, or unknown."""

    @classmethod
    def open(
        cls,
        path: PathLike,
        rules: Rules | PathLike | None = None,
        prior: FleetPrior | PathLike | None = None,
        *,
        seed: int = 0,
    ) -> Advice:
        """Go on with the game in a moves file, under the rules that it states.

        If saving would lose anything that the file holds, such as notes, the game's `path` is None.
        """
        game = cls(csv_files.rules_for(path, rules), prior, seed=seed)
        game.belief = game.belief.observe_file(path)
        rows = list(read_table(path, csv_files.COLUMNS)[1])
        if game.moves and game._turns is not None:
            game._turns = csv_files.turns_by_cell([row for row in rows if row.values["cell"]], game.rules)
        for where, values in rows:
            if (text := values.get(NEXT_SALVO, "")).isdecimal():
                with located(where):
                    game.set_salvo(int(text))
        if not is_workbook(path) and read_text(path) in map(table_text, map(game._table, (True, False))):
            game.path = Path(path)
        game.states_rules = bool(rules or csv_files.stated_rules(path))
        return game

    @property
    def moves(self) -> tuple[Move, ...]:
        return self.belief.moves

    @cached_property
    def best(self) -> Suggestion:
        """What `bayes` would do next, and why."""
        return suggestion(self.belief, self.shots)

    def enter(self, line: str) -> None:
        """Take a typed line: moves, or `undo`, `undo F6`, `fix F6 hit` or `salvo 4`."""
        verb, _, rest = line.strip().partition(" ")
        if verb.casefold() in UNDO:
            words = words_of(self.rules, rest)
            self.undo(*(self.rules.cell_names[cell] for cell in typed_cells(self.rules, words)))
        elif verb.casefold() in FIX:
            self._correct(typed_moves(self.rules, rest, self.moves[-1:]))
        elif verb.casefold() == SALVO:
            self.set_salvo(int(rest) if rest.strip().isdecimal() else rest)
        else:
            self._add(typed_moves(self.rules, line, self.best.moves, self.moves))

    def record(
        self, cell: str, result: str | None, ship: str | None = None, percent: float | None = None
    ) -> None:
        """Add a shot with its answer. `ship` is a name, a length, or the ends of a sunk ship: `E3-E5`."""
        self._add([self._move(cell, result, ship, percent)])

    def correct(
        self, cell: str, result: str | None, ship: str | None = None, percent: float | None = None
    ) -> None:
        """Change the answer to an earlier shot, which keeps its place in the game."""
        self._correct([self._move(cell, result, ship, percent)])

    def undo(self, *cells: str) -> None:
        """Take back the last move, or the last move at each of these cells."""
        if not self.moves:
            raise InputError("there is nothing to undo")
        places = {self._place_of(self.rules.cell(cell)) for cell in cells} or {len(self.moves) - 1}
        kept = [move for place, move in enumerate(self.moves) if place not in places]
        self._rewrite(
            kept, min(places), "then the later move {} would be impossible; undo or fix that one first"
        )

    def set_salvo(self, shots: object) -> None:
        """Under `salvo`, say how many of one's own ships are afloat."""
        if self.rules.turn != SALVO:
            raise InputError("these rules have no salvos")
        self._keep(self.belief, whole_number("a salvo's shots", shots, 1, self.rules.shots_a_turn))

    def afloat(self) -> list[str]:
        """The ships not known to be sunk: `cruiser (3)`, or just `3` where the answers name none."""
        return afloat_in_words(self.belief)

    def save(self) -> None:
        """Write the game to `path`, if it has one. Every change does this."""
        self._keep(self.belief, self.shots)

    def view(self) -> dict[str, Any]:
        """All that there is to show, as JSON. `marks` is as `board_marks` gives it."""
        names = self.rules.cell_names
        moves = [
            {"cell": names[move.cell], "result": move.result, "ship": move.ship_text(self.rules)}
            | {"text": move.described(self.rules)}
            for move in self.moves
        ]
        best = {"cells": [names[move.cell] for move in self.best.moves], "reason": self.best.reason}
        return {
            "rules": self.rules.to_dict(),
            "moves": moves,
            "marks": board_marks(self.rules, self.belief.marked_shots()),
            "probabilities": self.belief.probabilities().round(4).tolist(),
            "afloat": self.afloat(),
            "shots": self.shots,
            "best": best | {"text": self.best_in_words()},
        }

    def best_in_words(self) -> str:
        """As in `shoot E5`, `shoot E5 F6 G7` or `peek at E5 for 3`; empty if nothing is worth trying."""
        words = [move.described(self.rules) for move in self.best.moves[:1]]
        return " ".join(words + [self.rules.cell_names[move.cell] for move in self.best.moves[1:]])

    def _move(self, cell: str, result: str | None, ship: str | None, percent: float | None) -> Move:
        if ship and ship.isdecimal():
            others = [move for move in self.moves if move.cell != self.rules.cell(cell)]
            ship = self.rules.ship(ship, [move.ship for move in others if move.result == "sunk"])
        return Move.parse(self.rules, cell, result, ship, percent=percent)

    def _place_of(self, cell: int) -> int:
        """Where the shot at a cell stands among the moves, or else the last other action there."""
        places = [(move.fired, place) for place, move in enumerate(self.moves) if move.cell == cell]
        if not places:
            raise InputError(f"nothing has been entered for {self.rules.cell_names[cell]}")
        return max(places)[1]

    def _add(self, moves: Sequence[Move]) -> None:
        shot = {move.cell: move for move in self.belief.shots}
        repeated = [move for move in moves if move.fired and move.cell in shot]
        changed = [move for move in repeated if move not in (shot[move.cell], shot[move.cell].unseen())]
        for move in changed:
            # Marking a whole ship as sunk repeats its earlier hits.
            if (shot[move.cell].result, move.result) != ("hit", "sunk") or not (move.hull or moves[1:]):
                raise Contradiction(
                    f"that cell was shot before, with the answer '{shot[move.cell].text(self.rules)}'; "
                    f"to change it, type: fix {move.text(self.rules)}"
                )
        if changed and all(move in repeated for move in moves):
            last = max(changed[-1].hull or [move.cell for move in changed], key=self._place_of)
            self._correct([changed[-1]._replace(cell=last)])
        elif len(repeated) < len(moves):
            self._keep(self._with(moves), self.shots)
        else:
            raise InputError("that shot has been entered already")

    def _with(self, moves: Sequence[Move]) -> FleetBelief:
        """The answers to a salvo come together, so a ship's sinking may be typed before its other hits."""
        orders = [list(moves), sorted(moves, key=lambda move: move.result == "sunk")]
        refusals = []
        for order in orders[: 1 + (self.rules.turn == SALVO and orders[0] != orders[1])]:
            try:
                return self.belief.checked_all(("", move) for move in order)
            except Contradiction as refusal:
                refusals.append(refusal)
        if sum(move.result == "sunk" for move in moves) > 1:
            raise refusals[0]  # They may be one ship, so none is to blame alone.
        raise Contradiction(explanation(self.belief, moves))

    def _correct(self, corrections: Iterable[Move]) -> None:
        changed = {self._place_of(move.cell): move for move in corrections}
        moves = [changed.get(place, move) for place, move in enumerate(self.moves)]
        self._rewrite(moves, min(changed), "then {} would be impossible")

    def _rewrite(self, moves: Sequence[Move], unchanged: int, refusal: str) -> None:
        belief = reduce(FleetBelief.after, moves[:unchanged], self._start)
        for move in moves[unchanged:]:
            try:
                belief = belief.checked(move)
            except Contradiction:
                raise Contradiction(refusal.format(f"'{move.text(self.rules)}'")) from None
        if len(belief.moves) > len(moves):
            raise InputError("that cell belongs to a ship that was shown as sunk; undo the sinking first")
        self._keep(belief, self.shots)

    def _keep(self, belief: FleetBelief, shots: int) -> None:
        before = self.belief, self.shots, self._turns
        self.belief, self.shots = belief, shots
        self._turns = None if self._turns is None else _numbered(self.moves, self._turns, shots)
        try:
            if self.path:
                write_table(self._table(self.states_rules), self.path)
        except OSError:
            self.belief, self.shots, self._turns = before
            raise
        vars(self).pop("best", None)

    def _table(self, with_rules: bool) -> pd.DataFrame:
        table = csv_files.moves_table(self.rules, self.moves, with_rules)
        if self._turns:
            table["turn"] = [self._turns.get(move.cell) for move in self.moves]
        if self.shots != self.rules.shots_a_turn and len(table):
            table[NEXT_SALVO] = [""] * (len(table) - 1) + [self.shots]
        return table


def _numbered(moves: Sequence[Move], known: dict[int, int], shots: int) -> dict[int, int]:
    """Each cell's salvo. New shots complete the last one if they all fit in it, and else start the next."""
    turns = {move.cell: known[move.cell] for move in moves if move.cell in known}
    new, last = [move.cell for move in moves if move.cell not in known], max(turns.values(), default=0)
    fits = last > 0 and list(turns.values()).count(last) + len(new) <= shots
    return turns | {cell: last if fits else last + 1 + index // shots for index, cell in enumerate(new)}


def suggestion(belief: FleetBelief, shots: int = 1) -> Suggestion:
    """What `bayes` would do in this position, with a salvo of `shots`."""
    rules, rng, chances = belief.rules, np.random.default_rng(belief.seed), belief.posterior.cells
    unshot = belief.unshot
    if not chances[unshot].any():
        return Suggestion()
    if rules.points:
        player = Bayes(rules, learns=False)
        player.start(rng, alone=True)
        player.belief, player.table.unshot = belief, unshot
        player.begin_turn()
        return Suggestion(tuple(islice(player.actions(), 1)), "it is the best buy for its points")
    if rules.turn == SALVO:
        cells = choose_salvo(belief, unshot, min(shots, int(unshot.sum())), rng)
        plain = chances[cells].sum() > np.sort(chances[unshot])[-len(cells) :].sum() - TIE
        reason = (
            "the likeliest cells" if plain else "spread out, so that no answer makes another shot needless"
        )
        return Suggestion(tuple(map(Move, cells)), reason)
    cell, reason = recommend(belief, unshot, rng.permutation(rules.cells), rng)
    likeliest = int(np.where(unshot, chances, -1).round(9).argmax())
    if chances[cell] > chances[likeliest] - TIE:
        return Suggestion((Move(cell),), f"likeliest: {belief.why(cell)}")
    odds = f"{chances[cell]:.1%} against {rules.cell_names[likeliest]}'s {chances[likeliest]:.1%}"
    return Suggestion((Move(cell),), f"{odds}, but {reason}")
