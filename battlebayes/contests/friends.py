"""The games played with one person, kept in a folder of that name, and the habits that they show."""

from __future__ import annotations

import re
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

from battlebayes.arena import store
from battlebayes.contests.challenge import PERSON
from battlebayes.game import Rules
from battlebayes.game.csv_files import read_rows, rules_for
from battlebayes.game.saved_games import SavedRun
from battlebayes.priors import FleetPrior, load_history
from battlebayes.priors.history import TABLE_SUFFIXES, History
from battlebayes.support.errors import InputError
from battlebayes.support.files import PathLike
from battlebayes.support.progress import Progress

GAMES = Path("games")
_NAME = re.compile(r"[^\W\d_]([\w '.-]{0,58}\w)?")


class Friend:
    """`games/anna/1.csv` is a typed game against Anna, and `games/anna/2` a match of hers against `bayes`.

    Both show how she hides her ships. Letter case makes no difference to a name.
    """

    def __init__(self, name: str, root: PathLike = GAMES) -> None:
        if not _NAME.fullmatch(name := name.strip()):
            raise InputError(
                f"a name starts with a letter and has up to 60 letters, digits and spaces, not {name!r}"
            )
        self.name = next((own for own in friends(root) if own.casefold() == name.casefold()), name)
        self.folder = Path(root, self.name)

    def history(self, rules: Rules | PathLike, without: PathLike | None = None) -> History:
        """What the games with this board and fleet show, leaving out the one at `without`."""
        rules, history = Rules.load(rules), History()
        for path, own in saved_games(self.folder).items():
            left_out = without is not None and path.resolve() == Path(without).resolve()
            if left_out or not own.hides_like(rules):
                continue
            if path.is_dir() and any(SavedRun(path).saved_games(PERSON)):
                history += load_history(path, player=PERSON)
            elif path.is_file() and read_rows(path, own)[1]:
                history += load_history(path)
        return history

    def prior(
        self,
        rules: Rules | PathLike,
        start: FleetPrior | PathLike | None = None,
        *,
        without: PathLike | None = None,
        progress: Progress | None = None,
    ) -> FleetPrior | None:
        """The habits learned from `history`, on top of any `start`. With no such games, `start` itself."""
        history, learned = self.history(rules, without), None if start is None else FleetPrior.load(start)
        if not history:
            return learned
        if learned:
            return deepcopy(learned).partial_fit(history)
        return FleetPrior(rules).fit(history, progress=progress)


def saved_games(folder: Path) -> dict[Path, Rules]:
    """The tables and runs of Battleship in a folder, oldest first, each with its rules."""
    found = {}
    for path in sorted(folder.glob("*"), key=lambda path: (len(path.stem), path.stem)):
        with suppress(InputError):  # Other files may lie here too.
            if path.is_dir() or path.suffix.lower() in TABLE_SUFFIXES:
                found[path] = SavedRun(path).rules if path.is_dir() else rules_for(path)
    return found


def friends(root: PathLike = GAMES) -> list[str]:
    """The names that have a folder of games."""
    folders = (
        path for path in Path(root).glob("*") if path.is_dir() and not (path / store.SETTINGS).exists()
    )
    return sorted((path.name for path in folders if _NAME.fullmatch(path.name)), key=str.casefold)
