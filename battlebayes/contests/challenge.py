"""A person's games against `bayes`, one step at a time, with no terminal or page of their own.

The games are a run folder, so `fit`, `report` and `review` read them as they do a tournament's. The game in
hand is saved beside them after every step, as the list of what the person did. All chance follows from the
run's seed, so taking those steps again restores the game.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from battlebayes.arena import store
from battlebayes.arena.batch import as_line
from battlebayes.arena.game import Record
from battlebayes.arena.tally import Outcome
from battlebayes.contests.games import Battleship, Battleship471
from battlebayes.contests.marks import afloat_in_words, board_marks
from battlebayes.game import Duel, Fleet, Move, Rules
from battlebayes.game.board import board_of
from battlebayes.game.fleet import add_ship, parse_placement
from battlebayes.game.move import ACTIONS, INVALID, PEEK
from battlebayes.game.saved_games import SavedGame, SavedRun, game_record, shared_record
from battlebayes.game.shared_board import Entry
from battlebayes.inference import FleetBelief
from battlebayes.inference.uniform import UniformLayouts
from battlebayes.players import battleship471
from battlebayes.priors import FleetPrior
from battlebayes.support.errors import InputError, one_of, whole_number
from battlebayes.support.files import PathLike, parsing, read_document, write_document
from battlebayes.support.seeds import derived_seed, given_or_fresh

PERSON, OPPONENT = "you", "bayes"
IN_HAND, IN_HAND_VERSION, PRIOR = "playing.json", 1, "prior.json"
PLACING, PLAYING, OVER = "placing", "playing", "over"


def start_challenge(
    folder: PathLike,
    rules: Rules | PathLike = "classic",
    games: int = 1,
    *,
    prior: FleetPrior | PathLike | None = None,
    seed: int | None = None,
) -> Challenge:
    """Begin a match in a new run folder. `prior` is what `bayes` starts from; the folder keeps a copy."""
    rules, learned = Rules.load(rules), None if prior is None else FleetPrior.load(prior)
    game = (Battleship471 if rules.points else Battleship)(rules, learned)
    if learned:
        learned.mixture(rules)  # A prior for other rules is refused before the folder is made.
    settings = {
        **game.settings(),
        "players": {PERSON: "person", OPPONENT: OPPONENT},
        "games": whole_number("games", games, 1),
        "seed": given_or_fresh(seed),
    }
    with store.open_run(folder, settings):
        if learned:
            learned.save(Path(folder, PRIOR))
    return open_challenge(folder)


def open_challenge(folder: PathLike) -> Challenge:
    """Go on with a match where it was left. If no game is in hand, it stands at the end of the last one."""
    run = SavedRun(folder)
    if run.settings["players"] != {PERSON: "person", OPPONENT: OPPONENT}:
        raise InputError(f"{folder} holds a tournament, not a person's games against {OPPONENT}")
    prior = FleetPrior.load(run.path / PRIOR) if run.settings.get("prior") else None
    if run.rules.points:
        return PointsChallenge(run, Battleship471(run.rules, prior))
    return FleetChallenge(run, Battleship(run.rules, prior))


class Challenge(ABC):
    """What both games share. Get one from `start_challenge` or `open_challenge`.

    `phase` is `placing`, `playing` or `over`. Outside `over` it is always the person's turn: each step lets
    `bayes` reply before it returns. A step that is refused raises InputError and changes nothing.
    """

    def __init__(self, run: SavedRun, game: Any) -> None:
        self.folder, self.rules, self.games, self.seed = (
            run.path,
            run.rules,
            run.games_a_match,
            run.settings["seed"],
        )
        self.records = [record for _, record in run.records()]
        """The finished games, as they are saved."""
        self._settings = {key: own for key, own in run.settings.items() if key not in ("format", "version")}
        self._game = game
        self._opponent = self._game.player(OPPONENT)
        self._stand_in = game.player("random")
        game.prepare([self._opponent])
        self._steps: list[list[Any]] = []
        self._restoring, self.phase = False, OVER
        for number, record in enumerate(self.records):
            self.number = number
            self._learn(record)
        saved = (
            read_document(path, "game in hand", IN_HAND_VERSION)
            if (path := self.folder / IN_HAND).exists()
            else {}
        )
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
            "hidden_fleet": hidden and _hulls(self.rules, dict(enumerate(hidden.layout))),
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
        return np.random.SeedSequence(
            derived_seed(self.seed, PERSON, self._settings.get("prior"), self.number)
        )

    def _require(self, phase: str) -> None:
        if self.phase != phase:
            states = {
                PLACING: "the fleet is not placed yet",
                PLAYING: "the game is under way",
                OVER: "the game is over",
            }
            raise InputError(states[self.phase])

    def _restore(self, steps: Sequence[Sequence[Any]]) -> None:
        self.number, self._steps, self._restoring = len(self.records), [], True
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
        self._learn(record)

    def _learn(self, record: Record) -> None:
        self._game.recall(self._seats(), self._chance(), record)


class FleetChallenge(Challenge):
    """Each side hides a fleet. Call `place` or `place_rest`, then `begin`, then `fire` until it is over."""

    _duel: Duel
    _placed: dict[int, int]
    _log: list[Entry]

    @property
    def placed(self) -> dict[int, int]:
        """The placement of each of the person's ships so far, by the ship's index."""
        return dict(enumerate(self._saved().fleet(self.seat).layout)) if self.phase == OVER else self._placed

    @property
    def shots_due(self) -> int:
        """How many cells `fire` takes now."""
        return self._duel.shots_due if self.phase == PLAYING else 0

    @property
    def log(self) -> list[Entry]:
        return self._saved().log() if self.phase == OVER else list(self._log)

    def place(self, ship: str, cell: str, direction: str = "") -> None:
        """Put a ship down by its top or left cell, `across` or `down`, or move it there."""
        self._require(PLACING)
        index, placement = parse_placement(self.rules, ship, cell, direction, self._placed)
        placed = {own: place for own, place in self._placed.items() if own != index}
        add_ship(self.rules, placed, index, placement)
        self._placed = placed
        self._took("place", self.rules.names[index], cell, direction)

    def lift(self, ship: str) -> None:
        """Take a ship off the board again."""
        self._require(PLACING)
        self._placed.pop(self.rules.names.index(self.rules.ship(ship)), None)
        self._took("lift", ship)

    def place_rest(self) -> None:
        """Place the ships that are left at random."""
        self._require(PLACING)
        board = board_of(self.rules)
        allowed = board.fits.copy()
        for ship, placement in self._placed.items():
            allowed[ship] = np.arange(allowed.shape[1]) == placement
        rng = np.random.default_rng(derived_seed(self.seed, "placing", self.number, len(self._steps)))
        fleet = Fleet(self.rules, UniformLayouts(board, allowed).draw(1, rng)[0])
        for name, place in fleet.to_dict().items():
            self.place(name, *place.split())

    def begin(self) -> list[Entry]:
        """Start shooting, once every ship is placed. Returns `bayes`'s first moves, if it moves first."""
        self._require(PLACING)
        own = Fleet.from_placed(self.rules, self._placed)
        hiding = self._game.start(self._seats(), self._chance())
        hidden = self._opponent.hider.hide(hiding[1 - self.seat])
        self._duel, self.phase = Duel([hidden, own] if self.seat else [own, hidden]), PLAYING
        self._reply()
        self._took("begin")
        return self.log

    def fire(self, *cells: str) -> list[Entry]:
        """Shoot at `shots_due` cells. Returns these moves, answered, and any of `bayes` after them."""
        self._require(PLAYING)
        before = len(self._log)
        self._shoot([self.rules.cell(cell) for cell in cells])
        self._reply()
        self._took("fire", *cells)
        return self._log[before:]

    def shots(self, seat: int) -> list[Move]:
        """What one seat has fired in this game."""
        return [move for _, own, move in self.log if own == seat]

    def opponent_belief(self) -> FleetBelief:
        """Where `bayes` believes the person's ships to be. It rests on nothing that the person cannot see."""
        return self._opponent.shooter.belief if self.phase != PLACING else FleetBelief(self.rules)

    def view(self) -> dict[str, Any]:
        board, hidden = board_of(self.rules), self.hidden_fleet()
        hulls = [board.cells(*own) for own in self.placed.items()]
        incoming, fired = self.shots(1 - self.seat), self.shots(self.seat)
        struck = {move.cell for move in incoming}
        lost = [cell for hull in hulls if struck.issuperset(hull) for cell in hull]
        known = reduce(FleetBelief.after, fired, FleetBelief(self.rules))
        return super().view() | {
            "shots_due": self.shots_due,
            "fleet": _hulls(self.rules, self.placed),
            "own_marks": board_marks(self.rules, incoming, chain(*hulls), lost),
            "marks": board_marks(self.rules, known.marked_shots(), hidden.ship_at() if hidden else ()),
            "afloat": afloat_in_words(known),
        }

    def _begin(self) -> None:
        self.phase, self._placed, self._log = PLACING, {}, []

    def _replayable(self) -> dict[str, Callable[..., object]]:
        return {"place": self.place, "lift": self.lift, "begin": self.begin, "fire": self.fire}

    def _record(self) -> Record:
        return game_record(self._duel)

    def _shoot(self, cells: Sequence[int]) -> list[Move]:
        turn, seat = self._duel.round, self._duel.seat
        moves = self._duel.fire(cells)
        self._log += [Entry(turn, seat, move) for move in moves]
        return moves

    def _reply(self) -> None:
        duel, shooter = self._duel, self._opponent.shooter
        while duel.winner is None and duel.seat != self.seat:
            for move in self._shoot(shooter.choose(duel.shots_due)):
                shooter.observe(move)
        if duel.winner is not None:
            self._end(winner=duel.winner)


class PointsChallenge(Challenge):
    """Battleship 471. Call `act` up to three times and then `end_turn`, until the game is over."""

    @property
    def log(self) -> list[Entry]:
        entries = self._saved().log() if self.phase == OVER else self._referee.log
        return [
            entry if entry.seat == self.seat else entry._replace(move=entry.move.unseen())
            for entry in entries
            if entry.move.result != INVALID
        ]

    def act(self, action: str, cell: str, cost: int | str | None = None) -> list[Entry]:
        """`peek` at a `cost`, `shoot` or `block`. Returns the new moves; the third action ends the turn."""
        self._require(PLAYING)
        table, before, action = self._referee.table, len(self.log), one_of("action", action, ACTIONS)
        paid = int(one_of("cost", cost, map(str, table.points.peek_costs))) if action == PEEK else None
        if not table.is_valid(move := Move(self.rules.cell(cell), action=action, cost=paid)):
            raise InputError("that action is used up, or the cell is blocked or shot, or was your last block")
        self._referee.act(move)
        self._shown.append(move)
        if self._referee.sunk or len(self._shown) == len(ACTIONS):
            self._hand_over()
        self._took("act", action, cell, paid)
        return self.log[before:]

    def end_turn(self) -> list[Entry]:
        """Returns what the person sees of `bayes`'s turn."""
        self._require(PLAYING)
        before = len(self.log)
        self._hand_over()
        self._took("end_turn")
        return self.log[before:]

    def view(self) -> dict[str, Any]:
        """The score of `bayes` would give its results away, so it is None until the game is over."""
        over, hidden = self.phase == OVER, self.hidden_fleet()
        scores = self.records[-1]["score"] if over else self._referee.scores
        fired = [move for _, _, move in self.log if move.fired]
        return super().view() | {
            "round": None if over else self._referee.round,
            "score": scores[self.seat],
            "opponent_score": scores[1 - self.seat] if over else None,
            "marks": board_marks(self.rules, fired, hidden.ship_at() if hidden else ()),
        }

    def _begin(self) -> None:
        laying, playing = self._chance().spawn(2)
        self._fleet = self._game.generator.hide(np.random.default_rng(laying))
        self._referee, self.phase = battleship471.start(self._fleet, self._seats(), playing), PLAYING
        self._shown: list[Move] = []
        self._reply()

    def _replayable(self) -> dict[str, Callable[..., object]]:
        return {"act": self.act, "end_turn": self.end_turn}

    def _record(self) -> Record:
        beliefs = [player.final_belief() for player in self._seats()]
        return shared_record(self._fleet, self._referee, beliefs)

    def _hand_over(self) -> None:
        self._opponent.watch(self._shown)
        self._shown = []
        self._reply()

    def _reply(self) -> None:
        while (seat := self._referee.next_turn()) not in (None, self.seat):
            battleship471.take_turn(self._referee, self._opponent)
        if seat is None:
            first, second = self._referee.scores
            self._end(winner=None if first == second else int(second > first))


def _hulls(rules: Rules, placed: dict[int, int]) -> dict[str, list[str]]:
    board = board_of(rules)
    return {
        rules.names[ship]: [rules.cell_names[cell] for cell in board.cells(ship, placement)]
        for ship, placement in sorted(placed.items())
    }
