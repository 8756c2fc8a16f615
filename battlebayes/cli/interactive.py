"""`advise` and `play`: games at the table."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from battlebayes.cli import output
from battlebayes.cli.options import Csv, PriorName, RulesName, Seed
from battlebayes.support.errors import InputError, located
from battlebayes.support.files import read_text, write_text

if TYPE_CHECKING:
    from battlebayes.game import Move
    from battlebayes.inference import FleetBelief

FOLDER = "games"
PERSON = "you"
HELP = (
    "Type each shot and its answer: E5 miss, F6 hit, F7 sunk {ship}. Just the answer means the advised cell."
)
HELP_471 = "Type what happens: E5 miss, F6 hit {ship} 50, peek G2 3 {ship}, peek G2 3 nothing, they H8."


def advise(
    moves: Annotated[
        Path | None,
        Argument(help="The game's file, to start or to go on with.", show_default="games/1.csv, ..."),
    ] = None,
    rules: RulesName = "classic",
    prior: PriorName = None,
    seed: Seed = 0,
    csv: Csv = None,
) -> None:
    """Type the results of a real game, and get a heat map and the best shots."""
    import battlebayes as bb
    from battlebayes.arena.store import unused_path
    from battlebayes.contests.advice import moves_text, suggestion, typed_move
    from battlebayes.contests.exhibits import describe
    from battlebayes.game.csv_files import read_moves

    output.check_outputs([csv, moves], [rules, prior])
    existed = moves is not None and moves.exists()
    with output.progress("Solving"):
        history = [bb.FleetBelief(rules, None if prior is None else bb.FleetPrior.load(prior), seed=seed)]
        game = history[0].rules
        if moves and existed:
            for where, move in read_moves(moves, game):
                with located(where):
                    history.append(history[-1].checked(move))
            if read_text(moves) != moves_text(history[-1]):
                moves, existed = None, False  # Rewriting it would lose what else it holds.
    hint = (HELP_471 if game.points else HELP).format(ship=game.names[-1]) + " Also undo, help and quit."
    output.say(hint)
    shown = None
    while True:
        if shown is not (belief := history[-1]):
            with output.progress("Solving"):
                shown, advised = belief, suggestion(belief)
            output.show_belief(belief)
            if belief.moves:
                output.say(f"Last: {describe(game, belief.moves[-1])}")
            output.say(f"Best: {describe(game, advised)}" if advised else "Nothing more is worth trying.")
        if (typed := output.prompt()) is None:
            break
        try:
            if typed.casefold() in ("", "help", "?"):
                output.say(hint)
                continue
            _take(history, None if typed.casefold() in ("undo", "u") else typed_move(game, typed, advised))
        except InputError as error:
            output.say(f"Not taken: {error}")
            continue
        moves = moves or unused_path(FOLDER, ".csv")
        write_text(moves, moves_text(history[-1]))
    if moves and history[-1].moves:
        fit = [
            "battlebayes",
            "fit",
            str(moves),
            *["--rules", rules] * (rules != "classic"),
            "--out",
            "NEW.json",
        ]
        output.say(f"The game is in {moves}. To learn from it: {shlex.join(fit)}")
    elif moves and not existed:
        moves.unlink(missing_ok=True)  # `fit` has no use for an empty game.
    output.save_table(history[-1].to_frame(), csv)


def _take(history: list[FleetBelief], move: Move | None) -> None:
    """None takes the last move back."""
    if move is None:
        if len(history) == 1:
            raise InputError("there is nothing to undo")
        history.pop()
    elif (belief := history[-1].checked(move)) is history[-1]:
        raise InputError("that shot has been entered already")
    else:
        history.append(belief)


def play(
    rules: RulesName = "classic",
    games: Annotated[int, Option(min=1, metavar="N", help="bayes learns from game to game.")] = 1,
    prior: PriorName = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new folder for the games.", show_default="games/1, ...")
    ] = None,
    seed: Annotated[
        int | None,
        Option(min=0, metavar="N", help="The same seed hides the same fleet.", show_default="fresh"),
    ] = None,
    csv: Csv = None,
) -> None:
    """Play against bayes in the terminal."""
    import secrets

    from battlebayes.arena import load_run, store
    from battlebayes.cli.person import play_match
    from battlebayes.contests.tournaments import load_game
    from battlebayes.game import Rules

    output.check_outputs([csv], [rules, prior, out])
    game, folder = load_game(Rules.load(rules), prior=prior), out or store.unused_path(FOLDER)
    play_match(game, PERSON, games, folder, secrets.randbits(32) if seed is None else seed)
    run = load_run(folder)
    output.save_table(run.standings, csv)
    if not run.tally.games:
        store.discard_empty(folder)
    else:
        output.say(
            f"Saved in {folder}. To learn from it: battlebayes fit {folder} --player you --out NEW.json"
        )
