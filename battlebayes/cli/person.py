"""A person at the terminal, playing a match against `bayes`."""

from collections.abc import Iterable, Mapping
from itertools import groupby

from rich.text import Text

from battlebayes.cli import output
from battlebayes.contests.challenge import (
    OPPONENT,
    OVER,
    PLACING,
    PLAYING,
    Challenge,
    FleetChallenge,
    PointsChallenge,
)
from battlebayes.contests.marks import COLOURS
from battlebayes.contests.review import review_game, summary_text
from battlebayes.contests.typed_moves import completed, typed_cells, words_of
from battlebayes.game import Rules
from battlebayes.game.board import DIRECTIONS
from battlebayes.game.move import ACTIONS, PEEK
from battlebayes.game.saved_games import SavedGame
from battlebayes.game.shared_board import Entry
from battlebayes.support.errors import InputError

RESULTS = {"win": "You win", "draw": "A draw", "loss": f"{OPPONENT} wins"}


def play_match(match: Challenge) -> bool:
    """Play until the match ends or the person leaves, which resigns. Returns whether it was paused."""
    if match.phase == OVER:
        match.next_game()
    while True:
        output.say(f"Game {match.number + 1} of {match.games}. Type pause to go on later, or quit to resign.")
        _introduce(match)
        left = False
        while match.phase != OVER and not left:
            typed = _ask(match)
            if typed is not None and typed.casefold() == "pause":
                return True
            left = typed is None
        if match.phase == PLACING:
            return False
        if match.phase == PLAYING:
            match.resign()
        _show_result(match)
        if left or len(match.records) == match.games:
            return False
        match.next_game()


def _introduce(match: Challenge) -> None:
    if points := match.rules.points:
        peeks = zip(points.peek_costs, points.peek_accuracies, strict=True)
        output.say("In a turn: peek E5 3, shoot E5 and block E5, once each. An empty line ends the turn.")
        output.say("A peek costs " + ", ".join(f"{cost} ({accuracy:.0%} right)" for cost, accuracy in peeks))
        _tell(match, match.log)
    elif match.phase == PLACING:
        output.say("Place each ship by its top or left cell, as in B2 across or B2 down.")
        output.say("Type random to have the rest placed for you, or undo.")


def _ask(match: Challenge) -> str | None:
    """Show the boards, and take lines until one is a step of the game. Returns it, or None on leaving."""
    question = _show_position(match)
    while (typed := output.prompt(question)) is not None and typed.casefold() != "pause":
        try:
            _tell(match, _step(match, typed))
            break
        except InputError as error:
            output.say(f"Not taken: {error}")
    return typed


def _show_position(match: Challenge) -> str:
    """Returns the question to ask."""
    view, rules = match.view(), match.rules
    if not isinstance(match, FleetChallenge):
        _show_boards(rules, {f"Round {view['round']}, score {view['score']}": view["marks"]})
        return "Action"
    if match.phase == PLAYING:
        _show_boards(rules, {"Your shots": view["marks"], "Your fleet": view["own_marks"]})
        output.say(f"Afloat: {', '.join(view['afloat'])}")
        return "Shoot at" if match.shots_due == 1 else f"Shoot at {match.shots_due} cells"
    _show_boards(rules, {"Your fleet": view["own_marks"]})
    name = _next_ship(match)
    return f"{name if rules.named else 'A ship'} ({rules.ships[name]})"


def _step(match: Challenge, typed: str) -> list[Entry]:
    if isinstance(match, PointsChallenge):
        return _act(match, typed.split())
    assert isinstance(match, FleetChallenge)
    words = words_of(match.rules, typed)
    if match.phase == PLAYING:
        return match.fire(*(match.rules.cell_names[cell] for cell in typed_cells(match.rules, words)))
    _place(match, words)
    return match.begin() if len(match.placed) == len(match.rules.ships) else []


def _next_ship(match: FleetChallenge) -> str:
    """The last one again, if a fleet was left complete and not begun."""
    names = match.rules.names
    return next((name for ship, name in enumerate(names) if ship not in match.placed), names[-1])


def _place(match: FleetChallenge, words: list[str]) -> None:
    command, ship = " ".join(words).casefold(), _next_ship(match)
    if command == "random":
        match.place_rest()
    elif command == "undo":
        if not match.placed:
            raise InputError("there is nothing to undo")
        match.lift(match.rules.names[max(match.placed)])
    elif len(words) == 2:
        match.place(ship, words[0], completed("direction", words[1], DIRECTIONS))
    elif len(words) == 1 == match.rules.ships[ship]:
        match.place(ship, words[0])
    else:
        raise InputError("type a cell and a direction, as in B2 across, or random, or undo")


def _act(match: PointsChallenge, words: list[str]) -> list[Entry]:
    if not words:
        return match.end_turn()
    action = completed("action", words[0], ACTIONS)
    if len(words) != 2 + (action == PEEK):
        raise InputError(f"write it as in {action} E5{' 3' * (action == PEEK)}")
    return match.act(action, *words[1:])


def _tell(match: Challenge, entries: Iterable[Entry]) -> None:
    for seat, own in groupby(entries, key=lambda entry: entry.seat):
        name, ending = ("You", "") if seat == match.seat else (OPPONENT, "s")
        output.say(f"{name} {', '.join(entry.move.described(match.rules, ending) for entry in own)}")


def _show_result(match: Challenge) -> None:
    view = match.view()
    _show_boards(match.rules, {"The ships were": view["marks"]})
    scores = f": you {view['score']}, {OPPONENT} {view['opponent_score']}" if match.rules.points else ""
    output.say(f"{RESULTS[view['result']]}{scores}.")
    log = SavedGame(match.rules, str(match.folder), match.records[-1]).log()
    if any(seat == match.seat and move.fired for _, seat, move in log):
        with output.progress("Reviewing"):
            review = review_game(match.rules, log, seat=match.seat)
        output.say(summary_text(review))


def _show_boards(rules: Rules, boards: Mapping[str, str]) -> None:
    """Side by side, each under its title."""
    lines = [Text() for _ in range(rules.rows + 2)]
    for title, marks in boards.items():
        lines[0].append(f"  {title}".ljust(3 * rules.cols + 6))
        lines[1].append("  " + "".join(f"{label:>2} " for label in rules.col_labels) + "    ")
        for row, line in enumerate(lines[2:]):
            line.append(f"{rules.row_labels[row]:<2}")
            for mark in marks[row * rules.cols : (row + 1) * rules.cols]:
                ink = "black" if mark in "os" else "white"
                line.append(*((" . ",) if mark == " " else (f" {mark} ", f"{ink} on {COLOURS[mark]}")))
            line.append("    ")
    for line in lines:
        line.rstrip()
        output.say(line)
