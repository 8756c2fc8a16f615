"""The folder of games that the server keeps. A game's id is its place there: `3`, or `anna/3`."""

import re
from operator import itemgetter
from pathlib import Path
from typing import Any

from battlebayes.arena import store
from battlebayes.contests.advice import Advice
from battlebayes.contests.challenge import Challenge, open_challenge, start_challenge
from battlebayes.contests.friends import Friend, friends, saved_games
from battlebayes.game import Rules
from battlebayes.game.csv_files import rules_for
from battlebayes.priors import FleetPrior
from battlebayes.support.errors import one_of
from battlebayes.support.files import parsing, read_document, write_document

ADVICE, PLAY = "advice", "play"
SUFFIXES = {ADVICE: ".csv", PLAY: ""}
NO_PRIOR, PEOPLE, FRIEND = "none", "human", "friend:"
CHOICE, CHOICE_VERSION = "choice of prior", 1
MOST_OPEN = 20
_STEM = re.compile(r"\w[\w .-]{0,99}")


class Shelf:
    """Every change is saved at once. Games stay in memory only because opening one takes time."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._open: dict[Path, tuple[object, Advice | Challenge]] = {}

    def start(self, kind: str, rules: Rules, opponent: str | None, prior: str | None) -> str:
        """Begin a game, and return its id. The prior is by default what the opponent's games show."""
        folder = Friend(opponent, self.root).folder if opponent else self.root
        path = store.unused_path(folder, SUFFIXES[kind])
        prior = prior or self._own_prior(path)
        game: Advice | Challenge
        if kind == PLAY:
            game = start_challenge(path, rules, prior=self._prior(prior, rules, path))
        else:
            game = Advice(rules, self._prior(prior, rules, path), path=path)
            write_document(_choice_file(path), CHOICE, CHOICE_VERSION, {"prior": prior})
            game.save()
        self.keep(path, game)
        return self.id_of(path)

    def path(self, kind: str, game_id: str) -> Path:
        *opponent, stem = game_id.split("/")
        if len(opponent) <= 1 and _STEM.fullmatch(stem):
            folder = Friend(opponent[0], self.root).folder if opponent else self.root
            if (path := folder / f"{stem}{SUFFIXES[kind]}").exists():
                return path
        raise FileNotFoundError(f"there is no game {game_id}")

    def id_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix().removesuffix(SUFFIXES[ADVICE])

    def opponent(self, path: Path) -> str | None:
        return None if path.parent == self.root else path.parent.name

    def game(self, path: Path) -> Advice | Challenge:
        """As its files have it, which `advise` or `play` in a terminal may have changed meanwhile."""
        stamp, game = self._open.get(path, (None, None))
        if game is None or stamp != _stamp(path):
            if path.is_dir():
                game = open_challenge(path)
            else:
                game = Advice.open(path, prior=self._prior(self.choice(path), rules_for(path), path))
            self.keep(path, game)
        return game

    def keep(self, path: Path, game: Advice | Challenge) -> None:
        """Note that the game in memory is the one on disk."""
        self._open.pop(path, None)
        self._open = dict([*self._open.items(), (path, (_stamp(path), game))][-MOST_OPEN:])

    def forget(self, path: Path) -> None:
        self._open.pop(path, None)

    def choice(self, path: Path) -> str:
        """The prior that a typed game was started with."""
        if not (saved := _choice_file(path)).exists():
            return self._own_prior(path)
        with parsing(saved, CHOICE):
            return str(read_document(saved, CHOICE, CHOICE_VERSION)["prior"])

    def listing(self, opponent: str | None = None) -> list[dict[str, Any]]:
        """The games of one opponent or of all, the latest first."""
        folders = [self.root / name for name in ([opponent] if opponent else ["", *friends(self.root)])]
        found = [
            {
                "kind": PLAY if path.is_dir() else ADVICE,
                "id": self.id_of(path),
                "opponent": self.opponent(path),
                "rules": rules.to_line(),
                "changed": path.stat().st_mtime,
            }
            for folder in folders
            for path, rules in saved_games(folder).items()
            if _STEM.fullmatch(path.name) and (path.is_dir() or path.suffix == SUFFIXES[ADVICE])
        ]
        return sorted(found, key=itemgetter("changed"), reverse=True)

    def _own_prior(self, path: Path) -> str:
        return f"{FRIEND}{name}" if (name := self.opponent(path)) else NO_PRIOR

    def _prior(self, choice: str, rules: Rules, game: Path) -> FleetPrior | None:
        """A choice is never the name of a file."""
        if choice.startswith(FRIEND):
            return Friend(choice.removeprefix(FRIEND), self.root).prior(rules, without=game)
        return FleetPrior.load(PEOPLE) if one_of("prior", choice, (NO_PRIOR, PEOPLE)) == PEOPLE else None


def _choice_file(game: Path) -> Path:
    """Hidden, so that `fit` does not meet it."""
    return game.with_name(f".{game.stem}.json")


def _stamp(path: Path) -> object:
    files = sorted(path.glob("*.json*")) if path.is_dir() else [path]
    return [(file, file.stat().st_mtime_ns, file.stat().st_size) for file in files]
