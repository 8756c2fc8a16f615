"""A person at the terminal, as a player of either game."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from rich.text import Text

from battlebayes.arena import Fault, store
from battlebayes.arena.batch import Sitting, as_line
from battlebayes.arena.field import Entry
from battlebayes.arena.schedule import Match
from battlebayes.arena.tally import Outcome
from battlebayes.cli import output
from battlebayes.contests.advice import completed
from battlebayes.contests.exhibits import LEGEND, board_marks, describe
from battlebayes.contests.games import Battleship, Battleship471
from battlebayes.game import Fleet, Move, Rules
from battlebayes.game.board import DIRECTIONS, board_of
from battlebayes.game.fleet import add_ship, parse_placement
from battlebayes.game.move import ACTIONS, PEEK
from battlebayes.game.saved_games import SavedGame
from battlebayes.inference.uniform import UniformLayouts
from battlebayes.players import Hider, Player, Shooter
from battlebayes.players.battleship471 import Contestant
from battlebayes.support.errors import InputError, one_of

Answer = TypeVar("Answer")
OPPONENT = "bayes"


def play_match(game: Battleship | Battleship471, name: str, games: int, folder: Path, seed: int) -> None:
    """Each game is saved as it ends. Leaving resigns the game in hand."""
    rules, terminal = game.rules, Terminal(game.rules)
    person = Rival(terminal) if rules.points else Player(Gunner(terminal), Admiral(terminal))
    players: list[Any] = [person, game.player(OPPONENT)]
    with output.progress("Getting ready"):
        game.prepare(players)
    match = Match(0, (Entry(name, "person"), Entry(OPPONENT, OPPONENT)), seed)
    entries = {entry.name: entry.spec for entry in match.entries}
    settings = {**game.settings(), "players": entries, "games": games, "seed": seed}
    with store.open_run(folder, settings) as writer, suppress(Fault):
        for number in range(games):
            output.say(f"Game {number + 1} of {games}. Type quit to resign and leave.")
            record = Sitting(game, match, players, (None, None)).play(number)
            seat = record["players"].index(name)
            if terminal.left:
                record |= {"winner": 1 - seat, "forfeit": True}
            writer.append(line := as_line(record), [Outcome.of(record, line)])
            terminal.show_boards(
                {"The ships were": (terminal.fired, SavedGame(rules, "", record).fleet(1 - seat))}
            )
            result = {seat: "You win", None: "A draw"}.get(record["winner"], f"{OPPONENT} wins")
            scores = (
                f": you {record['score'][seat]}, {OPPONENT} {record['score'][1 - seat]}"
                if rules.points
                else ""
            )
            output.say(f"{result}{scores}.")
            if terminal.left:
                break


class Terminal:
    def __init__(self, rules: Rules) -> None:
        self.rules, self.left = rules, False
        self.fired: list[Move] = []
        self.incoming: list[Move] = []
        self.own_ships: set[int] = set()

    def ask(self, question: str, understand: Callable[[str], Answer]) -> Answer:
        """Until the answer makes sense."""
        while (typed := output.prompt(question)) is not None:
            try:
                return understand(typed)
            except InputError as error:
                output.say(f"Not taken: {error}")
        self.left = True
        raise Fault("resigned", "left the table")

    def show_boards(self, boards: dict[str, tuple[Sequence[Move], Fleet | set[int]]]) -> None:
        rows, cols = self.rules.rows, self.rules.cols
        lines = [Text() for _ in range(rows + 2)]
        for title, (shots, ships) in boards.items():
            marks = board_marks(self.rules, shots, ships.ship_at() if isinstance(ships, Fleet) else ships)
            lines[0].append(f"  {title}".ljust(3 * cols + 6))
            lines[1].append("  " + "".join(f"{label:>2} " for label in self.rules.col_labels) + "    ")
            for row, line in enumerate(lines[2:]):
                line.append(f"{self.rules.row_labels[row]:<2}")
                for mark in marks[row * cols : (row + 1) * cols]:
                    ink = "black" if mark in "os" else "white"
                    line.append(
                        *((" . ",) if mark == " " else (f" {mark} ", f"{ink} on {LEGEND[mark].colour}"))
                    )
                line.append("    ")
        for line in lines:
            line.rstrip()
            output.say(line)


class Gunner(Shooter):
    def __init__(self, terminal: Terminal) -> None:
        super().__init__(terminal.rules)
        self.terminal = terminal

    def start(self, rng: np.random.Generator) -> None:
        self.terminal.fired, self.terminal.incoming = [], []

    def shoot(self) -> int:
        seen = self.terminal
        seen.show_boards({"Your shots": (seen.fired, set()), "Your fleet": (seen.incoming, seen.own_ships)})
        return seen.ask("Shoot at", self._unshot)

    def observe(self, move: Move) -> None:
        self.terminal.fired.append(move)
        output.say(f"You {describe(self.rules, move)}")

    def _unshot(self, typed: str) -> int:
        if (cell := self.rules.cell(typed)) in (move.cell for move in self.terminal.fired):
            raise InputError("you have shot there before")
        return cell


class Admiral(Hider):
    def __init__(self, terminal: Terminal) -> None:
        super().__init__(terminal.rules)
        self.terminal, self.board = terminal, board_of(terminal.rules)

    def hide(self, rng: np.random.Generator) -> Fleet:
        output.say("Place each ship by its top or left cell, as in B2 across or B2 down.")
        output.say("Type random to have the rest placed for you, or undo.")
        placed: dict[int, int] = {}
        while (ship := len(placed)) < len(self.rules.ships):
            self.terminal.show_boards({"Your fleet": ([], self._cells(placed))})
            question = f"{self.rules.names[ship]} ({self.rules.lengths[ship]})"
            self.terminal.ask(question, lambda typed: self._place(placed, typed, rng))
        self.terminal.own_ships = self._cells(placed)
        return Fleet.from_placed(self.rules, placed)

    def observe(self, move: Move) -> None:
        self.terminal.incoming.append(move)
        output.say(f"{OPPONENT} {describe(self.rules, move, 's')}")

    def _cells(self, placed: dict[int, int]) -> set[int]:
        return {cell for ship, place in placed.items() for cell in self.board.cells(ship, place)}

    def _place(self, placed: dict[int, int], typed: str, rng: np.random.Generator) -> None:
        if typed.casefold() == "undo":
            if not placed:
                raise InputError("there is nothing to undo")
            placed.popitem()
        elif typed.casefold() == "random":
            allowed = self.board.fits.copy()
            for ship, place in placed.items():
                allowed[ship] = np.arange(allowed.shape[1]) == place
            placed.update(enumerate(UniformLayouts(self.board, allowed).draw(1, rng)[0].tolist()))
        else:
            cell, _, way = typed.partition(" ")
            if not way and self.rules.lengths[len(placed)] > 1:
                raise InputError("type a cell and a direction, as in B2 across, or random, or undo")
            way = way and completed("direction", way.strip(), DIRECTIONS)
            add_ship(
                self.rules, placed, *parse_placement(self.rules, self.rules.names[len(placed)], cell, way)
            )


class Rival(Contestant):
    def __init__(self, terminal: Terminal) -> None:
        super().__init__(terminal.rules)
        self.terminal = terminal

    def start(self, rng: np.random.Generator, alone: bool) -> None:
        super().start(rng, alone)
        self.terminal.fired = []
        peeks = zip(self.points.peek_costs, self.points.peek_accuracies, strict=True)
        output.say("In a turn: peek E5 3, shoot E5 and block E5, once each. An empty line ends the turn.")
        output.say("A peek costs " + ", ".join(f"{cost} ({accuracy:.0%} right)" for cost, accuracy in peeks))

    def watch(self, actions: Sequence[Move]) -> list[Move]:
        valid = super().watch(actions)
        self.terminal.fired += [move for move in valid if move.fired]
        output.say(f"{OPPONENT} {', '.join(describe(self.rules, move, 's') for move in valid) or 'passes'}")
        return valid

    def actions(self) -> Iterator[Move]:
        self.terminal.show_boards({f"Round {self.round}": (self.terminal.fired, set())})
        while move := self.terminal.ask("Action", self._action):
            yield move

    def observe(self, move: Move) -> None:
        super().observe(move)
        self.terminal.fired += [move] * move.fired
        output.say(f"You {describe(self.rules, move)}")

    def _action(self, typed: str) -> Move | None:
        if not (words := typed.split()):
            return None
        action = completed("action", words[0], ACTIONS)
        if len(words) != 2 + (action == PEEK):
            raise InputError(f"write it as in {action} E5{' 3' * (action == PEEK)}")
        costs = map(str, self.points.peek_costs)
        cost = int(one_of("cost", words[2], costs)) if action == PEEK else None
        if not self.table.is_valid(move := Move(self.rules.cell(words[1]), action=action, cost=cost)):
            raise InputError("that action is used up, or the cell is blocked or shot, or was your last block")
        return move
