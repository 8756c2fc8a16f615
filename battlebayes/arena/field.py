"""The entries of a tournament, from names on a command line and from players files."""

from __future__ import annotations

import os
import re
import shlex
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.metadata import entry_points
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeAlias

from battlebayes.arena.bots.spec import COMMAND, Bot, bot_of_class, find_bot
from battlebayes.arena.game import Game, HostsBots
from battlebayes.support.errors import InputError
from battlebayes.support.tables import OTHER_SPREADSHEETS, Table, is_file, name_of, read_table

MAX_PLAYERS, MAX_NAME = 500, 200
TABLE_ENDINGS = (".csv", ".tsv", ".txt", ".xlsx", *OTHER_SPREADSHEETS)
_COLUMNS = ("name", "bot", "options")
_FORMS = {"players": ("name", "bot")}
_FILE_NAME = re.compile(r"/|\.[A-Za-z]{1,4}\b")


class Entry(NamedTuple):
    name: str
    """As the standings show it."""
    spec: str
    """As the game knows it, or as the user named the bot."""
    bot: Bot | None = None
    details: tuple[tuple[str, str], ...] = ()
    """The other columns of its row in a players table, such as an email address."""


Field: TypeAlias = "Table | type | Sequence[Table | type | Entry]"


def read_field(game: Game, players: Field) -> list[Entry]:
    """Text is split at commas. Each part is a built-in player, a bot or its class, or a players table."""
    if isinstance(players, str):
        players = list(_split(players))
    elif isinstance(players, os.PathLike | type) or _is_frame(players):
        players = [players]
    entries: list[Entry] = []
    known: set[str] = set()
    for part in players:
        if isinstance(part, Entry):
            entries.append(part)
        elif isinstance(part, type):
            entries.append(_outside(game, part.__name__, bot_of_class(part)))
        elif _is_frame(part):
            entries += _from_table(game, part, Path.cwd(), known)
        elif not is_file(part):
            raise InputError(f"a player is a name, a bot or a players table, not {part!r:.80}")
        elif _is_players_file(text := str(part).strip()):
            entries += _from_table(game, Path(text), Path(text).resolve().parent, known)
        else:
            entries.append(_entry(game, text, Path.cwd(), known))
        _check_size(len(entries))
    return number_repeats(entries)


def detail_columns(players: str) -> set[str]:
    """The columns that the players tables named in this text add to the standings."""
    tables = [read_table(part, _FORMS)[1] for part in _split(players) if _is_players_file(part)]
    return {column for rows in tables for _, values in islice(rows, 1) for column in values} - {*_COLUMNS}


def filling_seats(entries: Sequence[Entry], seats: int) -> list[Entry]:
    """Two or more entries fill a larger table with copies of the last."""
    if len(entries) < (least := min(seats, 2)):
        raise InputError(f"a tournament needs from {least} to {MAX_PLAYERS} players, not {len(entries)}")
    return number_repeats([*entries, *[entries[-1]] * (seats - len(entries))])


def number_repeats(entries: Sequence[Entry]) -> list[Entry]:
    """Names that differ at most in letter case are numbered, past any number that is taken.

    >>> [entry.name for entry in number_repeats([Entry(name, "") for name in ("a", "A", "a#2")])]
    ['a', 'A#3', 'a#2']
    """
    given, used, numbered = {entry.name.casefold() for entry in entries}, set(), []
    for entry in entries:
        name, number = entry.name, 1
        while name.casefold() in used or (number > 1 and name.casefold() in given):
            number += 1
            name = f"{entry.name}#{number}"
        used.add(name.casefold())
        numbered.append(entry._replace(name=name))
    return numbered


def _split(text: str) -> Iterator[str]:
    for part in filter(None, map(str.strip, text.split(","))):
        if part.startswith(COMMAND) or _FILE_NAME.search(part):
            yield part
        else:
            yield from re.sub(r"\s*\+\s*", "+", part).split()


def _is_frame(part: object) -> bool:
    return hasattr(part, "columns")


def _is_players_file(part: str) -> bool:
    return part.casefold().endswith(TABLE_ENDINGS) and (" " not in part or Path(part).is_file())


def _check_size(entries: int) -> None:
    if entries > MAX_PLAYERS:
        raise InputError(f"more than the limit of {MAX_PLAYERS} players")


def _entry(game: Game, spec: str, folder: Path, known: set[str]) -> Entry:
    """`known` remembers the built-in players that the game has accepted, as making one can be slow."""
    bot, built_in = find_bot(spec, folder), "".join(spec.split()).casefold()
    if bot is None:
        try:
            if built_in not in known:
                game.player(built_in)
                known.add(built_in)
            return Entry(built_in, built_in)
        except InputError:
            installed = {point.name.casefold(): point for point in entry_points(group="battlebayes.players")}
            if built_in not in installed:
                if _FILE_NAME.search(spec) or " -" in spec:
                    raise InputError(
                        f"{spec}: no such file; write a class as just file.py:Class, "
                        f"and put {COMMAND} before a command that names no file"
                    ) from None
                raise
            bot = Bot(folder, f"{installed[built_in].module}:{installed[built_in].attr}")
    return _outside(game, spec, bot)


def _outside(game: Game, spec: str, bot: Bot) -> Entry:
    if not isinstance(game, HostsBots):
        raise InputError(f"{spec}: {game.settings()['game']} takes only its built-in players")
    return Entry(spec, spec, bot)


def _from_table(game: Game, table: Table, folder: Path, known: set[str]) -> list[Entry]:
    entries, mistakes = [], []
    for count, (where, values) in enumerate(read_table(table, _FORMS)[1], start=1):
        _check_size(count)
        try:
            entries.append(_from_row(game, values, folder, known))
        except InputError as error:
            mistakes.append(f"{where}: {error}")
    if mistakes or not entries:
        raise InputError("\n".join(mistakes) or f"{name_of(table)}: lists no players")
    return entries


def _from_row(game: Game, values: dict[str, str], folder: Path, known: set[str]) -> Entry:
    name = " ".join(values["name"].split())
    if "options" not in values and (near := [column for column in values if "option" in column]):
        raise InputError(f"name the column {near[0]!r} just 'options'")
    if not values["bot"]:
        raise InputError(f"{name or 'this row'} has no bot")
    if len(name) > MAX_NAME or any(unicodedata.category(letter) == "Cc" for letter in name):
        raise InputError(f"a name has at most {MAX_NAME} characters, and no control characters")
    entry = _entry(game, values["bot"], folder, known)
    if options := _options(values.get("options", "")):
        if entry.bot is None:
            raise InputError(f"{entry.spec} is built in, and takes no options")
        entry = entry._replace(bot=replace(entry.bot, options=options))
    details = tuple((column, text) for column, text in values.items() if column and column not in _COLUMNS)
    return entry._replace(name=name or entry.name, details=details)


def _options(text: str) -> dict[str, str]:
    """
    >>> _options("depth=3 style='very bold'")
    {'depth': '3', 'style': 'very bold'}
    """
    try:
        pairs = [word.partition("=") for word in shlex.split(text)]
    except ValueError as error:
        raise InputError(f"cannot split the options into words: {error}") from None
    if not all(key.isidentifier() and value and value.isprintable() for key, _, value in pairs):
        raise InputError(f"write options as in depth=3 style=bold, not {text!r}")
    if listed := [value for _, _, value in pairs[:-1] if value.endswith((",", ";"))]:
        raise InputError(f"only spaces go between options, but {listed[0]!r} ends with {listed[0][-1]!r}")
    return {key: value for key, _, value in pairs}
