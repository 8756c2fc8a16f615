"""What a person's games against `bayes` share under all rules: phases, saving and restoring."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from battlebayes.arena import store
from battlebayes.arena.batch import as_line
from battlebayes.arena.game import Record
from battlebayes.arena.tally import Outcome
from battlebayes.game import Fleet, Rules
from battlebayes.game.board import board_of
from battlebayes.game.saved_games import SavedGame, SavedRun
from battlebayes.game.shared_board import Entry
from battlebayes.support.errors import InputError
from battlebayes.support.files import parsing, read_document, write_document
from battlebayes.support.seeds import derived_seed

PERSON, OPPONENT = "you", "bayes"
IN_HAND, IN_HAND_VERSION, PRIOR = "playing.json", 1, "prior.json"
PLACING, PLAYING, OVER = "placing", "playing", "over"
_STATES = {PLACING: "the fleet is not placed yet", PLAYING: "the game is under way", OVER: "the game is over"}


class Challenge(ABC):
    """What both games share. Get one from `start_challenge` or `open_challenge`.

    `phase` is `placing`, `playing` or `over`. Outside `over` it is always the person's turn: each step lets
    `bayes` reply before it returns. A step that is refused raises InputError and changes nothing.
    """

    def __init__(self, run: SavedRun, game: Any) -> None:
        self.folder, self.rules, self.games = run.path, run.rules, run.games_a_match
        self.seed = run.settings["seed"]
        self.records = [record for _, record in run.records()]
        """The finished games, as they are saved."""
        self.number, self.phase = len(self.records) - 1, OVER
        self._settings, self._game = run.settings, game
        self._opponent, self._stand_in = game.player(OPPONENT), game.player("random")
        game.prepare([self._opponent])
        self._steps: list[list[Any]] = []
        self._restoring, self._learned = False, 0
        path = self.folder / IN_HAND
        saved = read_document(path, "game in hand", IN_HAND_VERSION) if path.exists() else {}
        with parsing(path, "game in hand"):
            if saved.get("game") == len(self.records) or not self.records:
                self._restore(saved.get("steps", []))

    @property
    def seat(self) -> int:
        """The person's seat: 0 moves first. The two take turns at that."""
        return self.number % 2

    @property
    def result(self) -> str | None:
        """`win`, `loss` or `draw` for the person, once the game is over."""
        if self.phase != OVER:
            return None
        return {None: "draw", self.seat: "win"}.get(self.records[-1]["winner"], "loss")

    @property
    @abstractmethod
    def log(self) -> list[Entry]:
        """The moves of this game in order, with no more of each answer than the person was told."""

    def next_game(self) -> None:
        """Begin the next game of the match, once this one is over."""
        self._require(OVER)
        if len(self.records) >= self.games:
            raise InputError(f"all {self.games} games of the match have been played")
        self._restore([])
        self._save()

    def resign(self) -> None:
        """Give the game up. It is saved as a forfeit, with its moves."""
        self._require(PLAYING)
        self._end(winner=1 - self.seat, forfeit=True)

    def discard(self) -> None:
        """Drop the game in hand, and the folder too if no game was ever finished."""
        (self.folder / IN_HAND).unlink(missing_ok=True)
        if not self.records:
            (self.folder / PRIOR).unlink(missing_ok=True)
            store.discard_empty(self.folder)

    def hidden_fleet(self) -> Fleet | None:
        """The fleet that the person was shooting at, once the game is over and not before."""
        return self._saved().fleet(1 - self.seat) if self.phase == OVER else None

    def view(self) -> dict[str, Any]:
        """All that the person may know, as JSON. `marks` has a key of `marks.COLOURS` for each cell."""
        hidden = self.hidden_fleet()
        moves = [
            {"round": turn, "yours": seat == self.seat, "cell": self.rules.cell_names[move.cell]}
            | {"result": move.result, "text": move.described(self.rules, "" if seat == self.seat else "s")}
            for turn, seat, move in self.log
        ]
        return {
            "rules": self.rules.to_dict(),
            "game": self.number,
            "games": self.games,
            "phase": self.phase,
            "result": self.result,
            "moves": moves,
            "hidden_fleet": hidden and hulls_of(self.rules, dict(enumerate(hidden.layout))),
        }

    @abstractmethod
    def _begin(self) -> None:
        """Set up the game `number`."""

    @abstractmethod
    def _record(self) -> Record:
        """The game so far, in the form that a run saves."""

    @abstractmethod
    def _replayable(self) -> dict[str, Callable[..., object]]:
        """The methods that saved steps name."""

    def _saved(self) -> SavedGame:
        return SavedGame(self.rules, str(self.folder), self.records[-1])

    def _seats(self) -> list[Any]:
        """The games call on both seats' players, so a stand-in takes the person's."""
        return [self._opponent, self._stand_in] if self.seat else [self._stand_in, self._opponent]

    def _chance(self) -> np.random.SeedSequence:
        """A prior that was learned from these games must not meet the same fleets again."""
        prior = self._settings.get("prior")
        return np.random.SeedSequence(derived_seed(self.seed, PERSON, prior, self.number))

    def _require(self, phase: str) -> None:
        if self.phase != phase:
            raise InputError(_STATES[self.phase])

    def _restore(self, steps: Sequence[Sequence[Any]]) -> None:
        # Only now does `bayes` learn from the finished games, so that a last move does not wait for that.
        for number in range(self._learned, len(self.records)):
            self.number = number
            self._game.recall(self._seats(), self._chance(), self.records[number])
        self.number = self._learned = len(self.records)
        self._steps, self._restoring = [], True
        self._begin()
        for name, *arguments in steps:
            self._replayable()[name](*arguments)
        self._restoring = False

    def _took(self, *step: Any) -> None:
        self._steps.append(list(step))
        if not self._restoring and self.phase != OVER:
            self._save()

    def _save(self) -> None:
        body = {"game": self.number, "steps": self._steps}
        write_document(self.folder / IN_HAND, "game in hand", IN_HAND_VERSION, body)

    def _end(self, **outcome: Any) -> None:
        names = [OPPONENT, PERSON] if self.seat else [PERSON, OPPONENT]
        record = {"match": 0, "game": self.number, "players": names, **outcome, **self._record()}
        with store.open_run(self.folder, self._settings, continued=lambda saved: saved) as writer:
            if writer.tally.games != self.number:
                raise InputError(f"this game of {self.folder} has been finished elsewhere; open it again")
            writer.append(line := as_line(record), [Outcome.of(record, line)])
        (self.folder / IN_HAND).unlink(missing_ok=True)
        self.records.append(record)
        self.phase = OVER


def hulls_of(rules: Rules, placed: dict[int, int]) -> dict[str, list[str]]:
    board = board_of(rules)
    return {
        rules.names[ship]: [rules.cell_names[cell] for cell in board.cells(ship, placement)]
        for ship, placement in sorted(placed.items())
    }
