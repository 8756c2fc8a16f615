"""Battleship for a bot that is a Python class. This runs in the bot's process, and imports nothing heavy."""

from __future__ import annotations

import random
import sys
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cached_property
from importlib import import_module
from inspect import signature
from typing import TYPE_CHECKING, Any, NamedTuple

from battlebayes.arena.bots.host import Line, seed_globals

if TYPE_CHECKING:
    from battlebayes.game import Rules


class Answer(NamedTuple):
    result: str
    """`miss`, `hit`, `sunk`, `invalid`, or `blocked` for a block that holds."""
    ship: str
    percent: int | None


def _with_ship(text: str) -> list[str]:
    """Two words and then a ship's name, which may be empty or hold spaces."""
    return [*text.split(" ", 2), ""][:3]


class Setup:
    """The rules as the arena told them."""

    def __init__(self) -> None:
        self.rows = self.cols = 0
        self.cells: tuple[str, ...] = ()
        self.ships: dict[str, int] = {}
        self.touching = self.feedback = ""
        self.turn, self.letters = "single", "rows"
        self.reveal = False
        self.points: dict[str, int] = {}
        self.peeks: dict[int, float] = {}

    @cached_property
    def rules(self) -> Rules:
        from battlebayes.game import Rules

        keys = ("rows", "cols", "ships", "touching", "feedback", "turn", "letters", "reveal")
        settings = {key: getattr(self, key) for key in keys}
        if self.points:
            peeks = {"peek_costs": list(self.peeks), "peek_accuracies": list(self.peeks.values())}
            settings["points"] = self.points | peeks
        return Rules(**settings)


class GameView:
    """The `game` that a bot is given. Its lists and dicts are the bot's own, to change as it likes.

    Attributes:
        ships: Each ship's length by its name. `rows`, `cols`, `touching`, `feedback`, `turn`, `letters` and
            `reveal` are the other rules.
        cells: The names of all cells, in reading order.
        unshot: Those that are still open.
        wrecks: The cells of each ship that the bot has sunk, where the rules show them.
        first: Whether the bot moves first.
        rng: A `random.Random` made from this game's `seed`. The global `random` and `numpy.random` are
            seeded with it too.
        blocked: Under 471, the cell that is closed to the bot in this turn.
        peeks: Under 471, a peek's accuracy by its cost. `points` has the other numbers.
    """

    def __init__(self, setup: Setup, line: Line, seed: int, first: bool) -> None:
        self.rows, self.cols, self.ships = setup.rows, setup.cols, dict(setup.ships)
        self.touching, self.feedback, self.reveal = setup.touching, setup.feedback, setup.reveal
        self.turn, self.letters = setup.turn, setup.letters
        self.wrecks: list[list[str]] = []
        self.points, self.peeks = dict(setup.points), dict(setup.peeks)
        self.cells, self.unshot = list(setup.cells), list(setup.cells)
        self.seed, self.rng, self.first = seed, random.Random(seed), first
        self.blocked: str | None = None
        self._setup, self._line = setup, line

    @property
    def rules(self) -> Rules:
        """For `FleetBelief` and the rest of the library."""
        return self._setup.rules

    def cell(self, row: int, col: int) -> str:
        """The name of a cell. Rows and columns count from 0."""
        if not (0 <= row < self.rows and 0 <= col < self.cols):
            raise IndexError(f"row {row}, column {col} is off the board; both count from 0")
        return self._setup.cells[row * self.cols + col]

    def position(self, cell: str) -> tuple[int, int]:
        """Its row and column."""
        return divmod(self._setup.cells.index(cell), self.cols)

    def neighbours(self, cell: str) -> list[str]:
        """The cells that share a side with it."""
        row, col = self.position(cell)
        sides = (row - 1, col), (row + 1, col), (row, col - 1), (row, col + 1)
        return [self.cell(*side) for side in sides if 0 <= side[0] < self.rows and 0 <= side[1] < self.cols]

    def peek(self, cell: str, cost: int) -> Answer:
        """Under 471, pay to look at a cell. Each action's answer has a `result`, `ship` and `percent`."""
        return self._act("peek", cell, cost)

    def shoot(self, cell: str) -> Answer:
        """Under 471, fire at a cell."""
        answer = self._act("shoot", cell)
        if answer.result != "invalid":
            self.cross_off(cell)
        return answer

    def block(self, cell: str) -> Answer:
        """Under 471, close a cell to the opponent."""
        return self._act("block", cell)

    def cross_off(self, cell: str) -> None:
        # A new list, so that a bot may keep or change the old one.
        self.unshot = [own for own in self.unshot if own != cell.upper()]

    def _act(self, *words: object) -> Answer:
        if not self._setup.points:
            raise RuntimeError("this belongs to the rules 471; under these, return the cell from shoot(self)")
        self._line.write(*words)
        result, percent, ship = _with_ship(self._line.read()[1])
        return Answer(result, ship, int(percent) or None)


class Interpreter:
    """A method for each line of the protocol."""

    def __init__(self, bot: Any, line: Line) -> None:
        self.bot, self.line, self.setup = bot, line, Setup()
        self.revealed: dict[str, str] | None = None
        self.seen: list[tuple[str, str, int | None]] = []

    def _call(self, method: str, *arguments: Any) -> Any:
        """Only the move itself is required of a bot."""
        return getattr(self.bot, method)(*arguments) if hasattr(self.bot, method) else None

    def on_game(self, name: str) -> None:
        forms = {"start": ["game"], "finish": ["result", "fleet"]}
        if name == "471":
            required, forms = "turn", forms | {"turn": ["game", "seen"]}
        else:
            answer = ["cell", "result", "ship"]
            required, arguments = ("salvo", ["shots"]) if self.setup.turn == "salvo" else ("shoot", [])
            forms |= {required: arguments, "hide": [], "observe": answer, "incoming": answer}
        for method, names in forms.items():
            if method == required or hasattr(self.bot, method):
                try:
                    signature(getattr(self.bot, method)).bind(*names)
                except (AttributeError, TypeError):
                    wanted = ", ".join(["self", *names])
                    form = f"def {method}({wanted})"
                    hint = ", which returns that many cells" if method == "salvo" else ""
                    sys.exit(f"{type(self.bot).__name__} needs a method of this form: {form}{hint}")
        missing = [method for method in forms if not hasattr(self.bot, method)]
        for own in (own for own in dir(self.bot) if own not in forms and not own.startswith("_")):
            for meant in get_close_matches("hide" if own.startswith("place") else own, missing, 1, 0.8):
                self.line.write(f"note The arena never calls {own}; did you mean {meant}?")
        if "battlebayes.inference" in sys.modules:  # Load the solver now, and not on the clock.
            import_module("battlebayes.inference.solving").compile_kernels()

    def on_rule(self, rest: str) -> None:
        setattr(self.setup, *rest.split())

    def on_board(self, rest: str) -> None:
        self.setup.rows, self.setup.cols = map(int, rest.split())

    def on_cells(self, rest: str) -> None:
        self.setup.cells = tuple(rest.split())

    def on_ship(self, rest: str) -> None:
        length, name = rest.split(" ", 1)
        self.setup.ships[name] = int(length)

    def on_touching(self, rest: str) -> None:
        self.setup.touching = rest

    def on_feedback(self, rest: str) -> None:
        self.setup.feedback = rest

    def on_reveal(self, rest: str) -> None:
        self.setup.reveal = rest == "true"

    def on_points(self, rest: str) -> None:
        name, value = rest.split()
        self.setup.points[name] = int(value)

    def on_accuracy(self, rest: str) -> None:
        cost, accuracy = rest.split()
        self.setup.peeks[int(cost)] = float(accuracy)

    def on_start(self, rest: str) -> None:
        seed, seat = rest.split()
        self.game = GameView(self.setup, self.line, int(seed), seat == "first")
        self.revealed, self.seen = None, []
        seed_globals(int(seed))
        self._call("start", self.game)

    def on_hide(self, _: str) -> None:
        fleet = self._call("hide")
        if isinstance(fleet, list | tuple) and len(fleet) == len(self.setup.ships):
            fleet = dict(zip(self.setup.ships, fleet, strict=True))
        if fleet is not None and not (isinstance(fleet, dict) and set(fleet) == set(self.setup.ships)):
            example = ", ".join(f"{name!r}: ..." for name in self.setup.ships)
            sys.exit(f"hide() must return {{{example}}} with values such as 'A1 across', not {fleet!r}")
        self.line.write("fleet", *(["random"] if fleet is None else map(fleet.get, self.setup.ships)))

    def on_shoot(self, _: str) -> None:
        self.line.write("shoot", self.bot.shoot())

    def on_salvo(self, shots: str) -> None:
        cells = self.bot.salvo(int(shots))
        if isinstance(cells, str) or not isinstance(cells, Iterable):
            sys.exit(f"salvo() must return a list of {shots} cells, not {cells!r}")
        self.line.write("salvo", *cells)

    def on_wreck(self, rest: str) -> None:
        self.game.wrecks.append(rest.split())

    def on_result(self, rest: str) -> None:
        cell, result, ship = _with_ship(rest)
        self.game.cross_off(cell)
        self._call("observe", cell, result, ship)

    def on_incoming(self, rest: str) -> None:
        self._call("incoming", *_with_ship(rest))

    def on_opponent(self, rest: str) -> None:
        action, cell, *cost = rest.split()
        self.seen.append((action, cell, int(cost[0]) if cost else None))
        if action == "shoot":
            self.game.cross_off(cell)

    def on_turn(self, _: str) -> None:
        seen, self.seen = self.seen, []
        self.game.blocked = next((cell for action, cell, _ in seen if action == "block"), None)
        if (returned := self.bot.turn(self.game, seen)) is not None and not isinstance(returned, Answer):
            sys.exit(f"turn() returned {returned!r}; it acts by calling game.peek, game.shoot and game.block")
        self.line.write("done")

    def on_revealed(self, rest: str) -> None:
        words = rest.split()
        places = map(" ".join, zip(words[::2], words[1::2], strict=True))
        self.revealed = dict(zip(self.setup.ships, places, strict=True))

    def on_end(self, result: str) -> None:
        self._call("finish", result, self.revealed)
