"""Players that ask a bot's process for their moves: the arena's end of Battleship's line protocol."""

from collections.abc import Iterator, Sequence

import numpy as np

from battlebayes.arena.bots.process import BotProcess
from battlebayes.game import Fleet, Move, Rules
from battlebayes.game.cells import is_cell_name
from battlebayes.game.move import ACTIONS, INVALID, PEEK
from battlebayes.players.base import Shooter
from battlebayes.players.battleship471 import Contestant
from battlebayes.players.hiders import UniformHider
from battlebayes.support.errors import InputError

MAX_COST_DIGITS = 9
LACKS_SALVO = (
    "ignored the line 'salvo {shots}'; under these rules it comes in place of 'shoot', and the answer is "
    "'salvo' and that many cells, as in 'salvo {cells}'"
)


def greeting(rules: Rules) -> list[str]:
    lines = [
        *(f"rule {key} {value}" for key, value in rules.to_dict().items() if key in ("turn", "letters")),
        f"game {'471' if rules.points else 'classic'}",
        f"board {rules.rows} {rules.cols}",
        f"cells {' '.join(rules.cell_names)}",
        *(f"ship {length} {name}" for name, length in rules.ships.items()),
        f"touching {rules.touching}",
        f"feedback {rules.feedback}",
        f"reveal {str(rules.reveal).lower()}",
    ]
    if points := rules.points:
        names = ("shot_cost", "hit_reward", "sinking_reward", "rounds_per_cell")
        peeks = zip(points.peek_costs, points.peek_accuracies, strict=True)
        lines += [f"points {name} {getattr(points, name)}" for name in names]
        lines += [f"accuracy {cost} {accuracy}" for cost, accuracy in peeks]
    return lines


def _start(process: BotProcess, rng: np.random.Generator, first: bool) -> None:
    process.tell("start", rng.integers(2**31), "first" if first else "second")


def _reveal(process: BotProcess, fleet: Fleet | None) -> None:
    if fleet:
        process.tell("revealed", *fleet.to_dict().values())


def _answer(rules: Rules, move: Move) -> str:
    return f"{rules.cell_names[move.cell]} {move.result} {move.ship}"


class OutsideShooter(Shooter):
    def __init__(self, rules: Rules, process: BotProcess) -> None:
        super().__init__(rules)
        self.process, self._knows_salvo = process, False

    def start(self, rng: np.random.Generator) -> None:
        self.shot: set[int] = set()
        _start(self.process, rng, self.first)

    def shoot(self) -> int:
        words = self.process.ask("shoot", ["shoot"])
        with self.process.judging(words):
            return self._new_cell(" ".join(words[1:]))

    def salvo(self, shots: int) -> list[int]:
        if self._knows_salvo:
            words = self.process.ask(f"salvo {shots}", ["salvo"])
        else:
            # Programs skip lines that they do not know. If so, the answer to `isready` shows it at once.
            words = self.process.ask(f"salvo {shots}\nisready", ["salvo", "ready"])
            if words[0] == "ready":
                cells = " ".join(self.rules.cell_names[:shots])
                raise self.process.fail("illegal", LACKS_SALVO.format(shots=shots, cells=cells))
            self.process.hear(["ready"])
            self._knows_salvo = True
        with self.process.judging(words):
            if len(words) != 1 + shots:
                raise InputError(f"this salvo has {shots} shot{'s' * (shots > 1)}, not {len(words) - 1}")
            return [self._new_cell(name) for name in words[1:]]

    def _new_cell(self, name: str) -> int:
        if (cell := self.rules.cell(name)) in self.shot:
            raise InputError(f"{name if self._knows_salvo else 'that cell'} has been shot before")
        self.shot.add(cell)
        return cell

    def observe(self, move: Move) -> None:
        if move.hull:  # On a line of its own, since a bot may look up any word after `sunk` as a ship's name.
            self.process.tell("wreck", *(self.rules.cell_names[cell] for cell in move.hull))
        self.process.tell("result", _answer(self.rules, move))

    def finish(self, revealed: Fleet | None) -> None:
        _reveal(self.process, revealed)


class OutsideHider(UniformHider):
    def __init__(self, rules: Rules, process: BotProcess) -> None:
        super().__init__(rules)
        self.process = process

    def hide(self, rng: np.random.Generator) -> Fleet:
        words = self.process.ask("hide", ["fleet"])
        if [word.lower() for word in words[1:]] == ["random"]:
            return super().hide(rng)
        with self.process.judging(words):
            if len(words) != 1 + 2 * len(self.rules.ships):
                raise InputError(f"give a cell and a direction for each of {len(self.rules.ships)} ships")
            places = map(" ".join, zip(words[1::2], words[2::2], strict=True))
            return Fleet.from_dict(self.rules, dict(zip(self.rules.names, places, strict=True)))

    def observe(self, move: Move) -> None:
        self.process.tell("incoming", _answer(self.rules, move))


class OutsideContestant(Contestant):
    def __init__(self, rules: Rules, process: BotProcess) -> None:
        super().__init__(rules)
        self.process, self._in_turn = process, False

    def start(self, rng: np.random.Generator, alone: bool) -> None:
        super().start(rng, alone)
        _start(self.process, rng, self.first)

    def watch(self, actions: Sequence[Move]) -> list[Move]:
        valid = super().watch(actions)
        for move in valid:
            cost = "" if move.cost is None else move.cost
            self.process.tell("opponent", move.action, self.rules.cell_names[move.cell], cost)
        return valid

    def actions(self) -> Iterator[Move]:
        self._in_turn, answers = True, ["done", *ACTIONS]
        words = self.process.ask("turn", answers)
        while words[0] != "done":
            if (move := self._action(words)).action in self.table.used:
                self.process.tell("outcome", INVALID, 0)
            else:
                yield move
            words = self.process.hear(answers)
        self._in_turn = False

    def observe(self, move: Move) -> None:
        super().observe(move)
        self.process.tell("outcome", move.result or "blocked", move.percent or 0, move.ship)

    def end_turn(self) -> None:
        """The referee has stopped asking, but the bot has yet to say that it is done."""
        while self._in_turn and self.process.hear(["done", *ACTIONS])[0] != "done":
            self.process.tell("outcome", INVALID, 0)

    def finish(self, sunk: bool, revealed: Fleet | None) -> None:
        _reveal(self.process, revealed)

    def _action(self, words: list[str]) -> Move:
        """A cell off the board is merely invalid, by the rules. Nonsense is a fault."""
        action, *rest = words
        with self.process.judging(words):
            if len(rest) != 1 + (action == PEEK) or not is_cell_name(rest[0]):
                raise InputError(f"write it as in '{action} E5{' 3' * (action == PEEK)}'")
            if action == PEEK and not (rest[1].isdecimal() and len(rest[1]) <= MAX_COST_DIGITS):
                raise InputError("a peek's cost is a whole number")
        try:
            cell = self.rules.cell(rest[0])
        except InputError:
            cell = -1
        return Move(cell, action=action, cost=int(rest[1]) if action == PEEK else None)
