"""Shots and their answers as a person types them at the table."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from battlebayes.game import Move, Rules
from battlebayes.game.cells import is_cell_name, standard_name
from battlebayes.game.move import MARKED, PEEK, RESULTS, cells_between
from battlebayes.support.errors import InputError

_AS_ADVISED = re.compile(r"(?i)^shoot |(?<=^peek) at\b| for(?= \d)")
"""The words that advice has and a move does not need, as in `peek at E5 for 3`."""


class _Phrase(NamedTuple):
    """Some cells, each written `E5` or `E3-E5`, and the words that follow them."""

    cells: list[str]
    words: list[str]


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


def words_of(rules: Rules, text: str) -> list[str]:
    """Punctuation parts words as a space does. `E 5` is one word if the line starts so, and `E5x` two."""
    words = re.sub(r"(?i)[,;:]|(?<=\b[a-z][0-9])(?=[a-z#])|(?<=\b[a-z][0-9]{2})(?=[a-z#])", " ", text).split()
    if is_cell_name(start := " ".join(words[:2])) and standard_name(start) in rules.cell_names:
        words[:2] = [standard_name(start)]
    return words


def typed_moves(
    rules: Rules, text: str, advised: Sequence[Move] = (), earlier: Sequence[Move] = ()
) -> list[Move]:
    """The moves on one line. Answers without cells are for the `advised` shots.

    A sunk ship may be given by its name, its length, which must fit the `earlier` moves, or its ends.

    >>> rules = Rules()
    >>> [move.text(rules) for move in typed_moves(rules, "a1 5b o, C3 x C4 sunk 2")]
    ['A1 miss', 'B5 miss', 'C3 hit', 'C4 sunk destroyer']

    Under 471 also `E5 hit cruiser 33`, `peek E5 3 cruiser`, `peek E5 3 nothing` and `they E5`.
    """
    text = _AS_ADVISED.sub("", " ".join(text.split()))
    verb, _, rest = text.partition(" ")
    if rules.points and verb.lower() in (PEEK, "they"):
        return [_action_of_471(rules, verb.lower(), words_of(rules, rest))]
    moves: list[Move] = []
    for phrase in _phrases(rules, words_of(rules, text), advised):
        moves += _answered(rules, phrase, [*earlier, *moves])
    return moves


def typed_cells(rules: Rules, words: Iterable[str]) -> list[int]:
    """The cells that these words name, where `B2-B4` is three."""
    return [cell for word in words for cell in _cells(rules, word)]


def _ends(word: str) -> list[str]:
    """The one cell or two ends that a word names, or nothing if it is another kind of word."""
    ends = [word] if is_cell_name(word) else word.split("-", 1)
    return ends if all(map(is_cell_name, ends)) else []


def _cells(rules: Rules, word: str) -> tuple[int, ...]:
    ends = _ends(word) or [word]
    return cells_between(rules, rules.cell(ends[0]), rules.cell(ends[-1]))


def _is_result(word: str) -> bool:
    return word.casefold() in MARKED or any(result.startswith(word.casefold()) for result in RESULTS)


def _phrases(rules: Rules, words: list[str], advised: Sequence[Move]) -> list[_Phrase]:
    phrases = [_Phrase([], [])]
    for word in words:
        if not _ends(word) or _describes_ship(rules, phrases[-1], word):
            phrases[-1].words.append(word)
        elif phrases[-1].words:
            phrases.append(_Phrase([word], []))
        else:
            phrases[-1].cells.append(word)
    if phrases[0].cells:
        return phrases
    if not words or not _is_result(words[0]):
        raise InputError(
            f"{' '.join(words[:1])!r} is no cell, result or command; type as in E5 miss, or help"
        )
    if len(phrases) == 1:
        return _for_advised(rules, words, advised)
    for phrase, following in pairwise(phrases):  # Each result stands before its cells.
        following.words.insert(0, phrase.words.pop())
    if phrases[0].words:
        raise InputError("name the cell first, as in E5 miss")
    return phrases[1:]


def _describes_ship(rules: Rules, phrase: _Phrase, word: str) -> bool:
    """Whether a word that looks like cells belongs to the answer before it, as in `E5 sunk E3-E5`."""
    if not (phrase.cells and phrase.words):
        return False
    if any(word.casefold() in name.casefold().split() for name in rules.names):
        return True
    sunk = _is_result(phrase.words[0]) and _result(phrase.words[0]) == "sunk"
    return sunk and _cells(rules, phrase.cells[-1])[-1] in _cells(rules, word)


def _for_advised(rules: Rules, words: list[str], advised: Sequence[Move]) -> list[_Phrase]:
    shots = [[rules.cell_names[move.cell]] for move in advised if move.fired]
    if not shots:
        raise InputError("name the cell first, as in E5 miss")
    starts = [index for index, word in enumerate(words) if _is_result(word)] if len(shots) > 1 else [0]
    if len(starts) != len(shots):
        raise InputError(f"give an answer for each of the {len(shots)} advised shots, or name the cells")
    answers = (words[start:end] for start, end in pairwise([*starts, len(words)]))
    return list(map(_Phrase, shots, answers))


def _result(word: str) -> str:
    return MARKED.get(word.casefold()) or completed("result", word, RESULTS)


def _answered(rules: Rules, phrase: _Phrase, earlier: Sequence[Move]) -> list[Move]:
    cells = [rules.cell_names[cell] for cell in typed_cells(rules, phrase.cells)]
    if not phrase.words:
        raise InputError(f"add the result, as in: {' '.join(phrase.cells).upper()} miss")
    result, words = _result(phrase.words[0]), phrase.words[1:]
    percent = words.pop() if rules.points and words[1:] and re.fullmatch(r"[0-9.]+%?", words[-1]) else None
    if result == "miss" and words:
        raise InputError(f"{words[0]!r} follows a miss, and is no cell")
    if words == ["1"] and len(cells) > 1:  # Each is a ship of its own.
        first = _answered(rules, _Phrase(cells[:1], phrase.words), earlier)
        return first + _answered(rules, _Phrase(cells[1:], phrase.words), [*earlier, *first])
    ship = _ship(rules, " ".join(words), earlier if result == "sunk" else None) if words else None
    if result == "sunk" and len(phrase.cells) > 1 and _continue_a_hit(rules, cells, earlier):
        return [
            *(Move.parse(rules, cell, "hit") for cell in cells[:-1]),
            Move.parse(rules, cells[-1], result, ship),
        ]
    if result != "sunk" or len(phrase.cells) > 1 or len(cells) == 1:
        return [Move.parse(rules, cell, result, ship, percent=percent) for cell in cells]
    # `B2-B4 sunk` gives a whole ship. Whichever of its cells was not known yet is the one that sank it.
    known = {rules.cell_names[move.cell] for move in earlier if move.fired}
    *hit, last = sorted(cells, key=lambda cell: cell not in known)
    sinking = Move.parse(rules, last, result, f"{cells[0]}-{cells[-1]}")
    return [*(Move.parse(rules, cell, "hit") for cell in hit if cell not in known), sinking]


def _continue_a_hit(rules: Rules, names: list[str], earlier: Sequence[Move]) -> bool:
    """Whether these new cells and an earlier hit make one line, so that they may be only part of a ship."""
    cells = set(map(rules.cell, names))
    if cells & {move.cell for move in earlier}:
        return False
    for line in (sorted({move.cell, *cells}) for move in earlier if move.result == "hit"):
        with suppress(InputError):
            if list(cells_between(rules, line[0], line[-1])) == line:
                return True
    return False


def _ship(rules: Rules, text: str, earlier: Sequence[Move] | None) -> str:
    if text.isdecimal():
        sunk = None if earlier is None else [move.ship for move in earlier if move.result == "sunk"]
        return rules.ship(text, sunk)
    is_name = text.casefold() in map(str.casefold, rules.names)
    return text if _ends(text) and not is_name else completed("ship", text, rules.names)


def _action_of_471(rules: Rules, verb: str, words: list[str]) -> Move:
    if not words:
        raise InputError(f"name the cell, as in: {verb} E5")
    cell = rules.cell_names[rules.cell(words[0])]
    if verb == "they":
        if words[1:]:
            raise InputError(f"the opponent's results are not shown; type just: they {cell}")
        return Move.parse(rules, cell, None)
    if len(words) < 3:
        raise InputError(f"give the cost and the answer, as in: peek {cell} 3 nothing")
    answer = completed("answer", " ".join(words[2:]), ["nothing", "miss", *rules.names])
    return Move.parse(rules, cell, answer, None, PEEK, words[1])
