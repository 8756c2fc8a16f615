"""Following a real game as a person types it, and saying what `bayes` would do next."""

from __future__ import annotations

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from battlebayes.game import Move, Rules
from battlebayes.game.move import PEEK, RESULTS
from battlebayes.inference import FleetBelief
from battlebayes.players.battleship471.bayes import Bayes
from battlebayes.players.bayes import advise
from battlebayes.support.errors import InputError
from battlebayes.support.tables import table_text

_CELL_FIRST = re.compile(r"([a-z]{1,2}[ -]?[0-9]+)\b\s*(.*)", re.IGNORECASE)


def completed(what: str, start: str, choices: Iterable[str]) -> str:
    """The one choice that begins so.

    >>> completed("ship", "Cr", ["carrier", "cruiser"])
    'cruiser'
    """
    options = list(choices)
    fitting = [own for own in options if own.casefold() == start.casefold()] or [
        own for own in options if own.casefold().startswith(start.casefold())
    ]
    if len(fitting) != 1:
        raise InputError(f"the {what} must be one of {', '.join(fitting or options)}, not {start!r}")
    return fitting[0]


def typed_move(rules: Rules, text: str, suggested: Move | None = None) -> Move:
    """`E5 miss`, `e5 s car`, or just `hit` for the suggested shot.

    Under 471 also `E5 hit cruiser 33`, `peek E5 3 cruiser`, `peek E5 3 nothing` and `they E5`.
    """
    text = " ".join(re.sub(r"[,;:]", " ", text).split())
    text = re.sub(r"(?i)^shoot |(?<=^peek) at\b| for(?= \d)", "", text)  # As the advice is worded.
    text = re.sub(r"(?i)^(miss|hit|sunk) ([a-z]{1,2}[0-9]+)\b", r"\2 \1", text)
    verb, _, rest = text.partition(" ")
    verb, rest = (verb.lower(), rest) if rules.points and verb.lower() in (PEEK, "they") else ("", text)
    if named := _CELL_FIRST.fullmatch(rest):
        cell, words = named[1], named[2].split()
    elif suggested and not verb and suggested.fired:
        cell, words = rules.cell_names[suggested.cell], rest.split()
    else:
        raise InputError("name the cell first, as in E5 miss")
    rules.cell(cell)
    if verb == "they":
        if words:
            raise InputError(f"the opponent's results are not shown; type just: they {cell}")
        return Move.parse(rules, cell, None)
    if verb == PEEK:
        if len(words) < 2:
            raise InputError(f"give the cost and the answer, as in: peek {cell} 3 nothing")
        answer = completed("answer", " ".join(words[1:]), ["nothing", "miss", *rules.names])
        return Move.parse(rules, cell, answer, None, PEEK, words[0])
    if not words:
        raise InputError(f"add the result, as in: {cell} miss")
    percent = words.pop() if rules.points and re.fullmatch(r"[0-9.]+%?", words[-1]) and words[2:] else None
    ship = completed("ship", " ".join(words[1:]), rules.names) if words[1:] else None
    return Move.parse(rules, cell, completed("result", words[0], RESULTS), ship, percent=percent)


def suggestion(belief: FleetBelief) -> Move | None:
    """None if nothing is left to find, or under 471 if nothing pays."""
    rules, rng = belief.rules, np.random.default_rng(belief.seed)
    unshot = np.ones(rules.cells, bool)
    unshot[[move.cell for move in belief.shots]] = False
    if not belief.posterior.cells[unshot].any():
        return None
    if rules.points is None:
        return Move(advise(belief, unshot, rng.permutation(rules.cells), rng))
    player = Bayes(rules, learns=False)
    player.start(rng, alone=True)
    player.belief, player.table.unshot = belief, unshot
    player.begin_turn()
    return next(player.actions(), None)


def moves_text(belief: FleetBelief) -> str:
    """The moves so far, as a moves file."""
    table = pd.DataFrame(belief.moves, columns=Move._fields, dtype=object)
    table["cell"] = [belief.rules.cell_names[cell] for cell in table.cell]
    table = table.astype({"cost": "Int64", "percent": "Int64"})
    return table_text(table if belief.rules.points else table[["cell", "result", "ship"]])
