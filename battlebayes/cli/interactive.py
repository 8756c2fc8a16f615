"""`advise` and `play`: games at the table."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from battlebayes.cli import output, turns
from battlebayes.cli.beliefs import CELL_TABLES
from battlebayes.cli.options import Csv, Force, FreshSeed, PriorName, Seed, StatedRules
from battlebayes.support import outputs
from battlebayes.support.errors import InputError

if TYPE_CHECKING:
    from battlebayes.contests.advice import Advice
    from battlebayes.contests.friends import Friend
    from battlebayes.game import Rules
    from battlebayes.priors import FleetPrior

FriendName = Annotated[
    str | None,
    Option("--friend", metavar="NAME", help="Keep the game in games/NAME, and learn from the games there."),
]
HELP = """\
Type shots and their answers: E5 miss, F6 hit, F7 sunk{ship}, A1 B2 C3 miss. The marks o, x and # do too.
Just the answer means the advised cell. Also fix F6 miss, undo, undo F6, help and quit."""
HELP_SHOWN = "\nFor a sunk ship that is shown, give its ends: F5-F7 sunk."
HELP_SALVO = "\nAnswer the advised salvo in its order: o o x o o. When you lose a ship, type salvo 4."
HELP_471 = """\
Type what happens: E5 miss, F6 hit{ship} 50, peek G2 3{ship}, peek G2 3 nothing, they H8.
Also fix F6 miss, undo, undo F6, help and quit."""


def advise(
    moves: Annotated[
        Path | None,
        Argument(help="The game's file, to start or to go on with.", show_default="games/1.csv, ..."),
    ] = None,
    rules: StatedRules = None,
    prior: PriorName = None,
    friend: FriendName = None,
    seed: Seed = 0,
    csv: Csv = None,
    force: Force = False,
) -> None:
    """Type the results of a real game, and get a heat map and the best shots.

    The game is saved after every move, with its rules. Type help to see what can be typed.

    A file that holds anything else, such as notes, is left unchanged, and the game goes on in a new one.
    """
    from battlebayes.arena.store import unused_path
    from battlebayes.contests.advice import Advice
    from battlebayes.contests.friends import GAMES, Friend
    from battlebayes.game.csv_files import rules_for

    opponent, old = None if friend is None else Friend(friend), moves if moves and moves.exists() else None
    folder = opponent.folder if opponent else GAMES
    fresh = moves if moves and not old else unused_path(folder, ".csv")
    table = outputs.table(csv, *CELL_TABLES)
    outputs.check_outputs(table, inputs=[old, fresh, rules, prior], force=force)
    outputs.check_outputs(outputs.table(moves if not old else None))
    learned = _habits(opponent, rules_for(old, rules), prior, old)
    with output.progress("Solving"):
        game = (
            Advice.open(old, rules, learned, seed=seed)
            if old
            else Advice(rules or "classic", learned, seed=seed)
        )
    if old and not game.states_rules:
        output.say(f"{old} does not say its rules, so they are taken to be classic; --rules names others.")
    kept = game.path
    saved = _follow(game, kept or (moves if not old else None), folder)
    if saved and not game.moves and not kept:
        saved.unlink()  # `fit` has no use for an empty game.
    elif saved := saved or kept:
        history = folder if opponent and saved.parent == folder else saved
        fit = shlex.join(["battlebayes", "fit", str(history), "--out", "NEW.json"])
        output.say(f"The game is in {saved}. To learn from it: {fit}")
    outputs.check_outputs(table, inputs=[saved], force=force)
    output.save_table(game.belief.to_frame(), csv)


def _follow(game: Advice, path: Path | None, folder: Path) -> Path | None:
    """Take lines until the person leaves. Returns where the game was saved, if it changed."""
    from battlebayes.arena.store import unused_path

    output.say(hint := _hint(game.rules))
    saved = None
    _show(game)
    while (typed := output.prompt()) is not None:
        if typed.casefold() in ("", "help", "?"):
            output.say(hint)
            continue
        # A number is taken only at the first move, as another table may have started a game meanwhile.
        game.path = saved or path or unused_path(folder, ".csv")
        try:
            game.enter(typed)
        except InputError as error:
            output.say(f"Not taken: {error}")
        else:
            saved = game.path
            _show(game)
    return saved


def _hint(rules: Rules) -> str:
    ship = f" {rules.names[-1]}" * (rules.feedback in ("sunk", "named"))
    if rules.points:
        return HELP_471.format(ship=ship)
    return (
        HELP.format(ship=ship)
        + HELP_SHOWN * (rules.feedback == "sunk-shown")
        + HELP_SALVO * (rules.turn == "salvo")
    )


def _show(game: Advice) -> None:
    with output.progress("Solving"):
        best = game.best_in_words()
    output.show_belief(game.belief)
    if afloat := game.afloat():
        output.say(f"Afloat: {', '.join(afloat)}")
    if game.moves:
        output.say(f"Last: {game.moves[-1].described(game.rules)}")
    output.say(f"Best: {best} ({game.best.reason})" if best else "Nothing more is worth trying.")


def _habits(
    friend: Friend | None, rules: Rules, prior: str | None, game: Path | None = None
) -> FleetPrior | str | None:
    if friend is None:
        return prior
    with output.progress("Learning") as progress:
        learned = friend.prior(rules, prior, without=game, progress=progress)
    output.say(learned.summary() if learned else f"There is no earlier game of this kind with {friend.name}.")
    return learned


def play(
    rules: StatedRules = None,
    games: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Games in the match. bayes learns from each.", show_default="1"),
    ] = None,
    prior: PriorName = None,
    friend: FriendName = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new folder for the games.", show_default="games/1, ...")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the match in --out, or the latest.")] = False,
    seed: FreshSeed = None,
    csv: Csv = None,
    force: Force = False,
) -> None:
    """Play against bayes in the terminal.

    The match is saved after every move, as a run folder in which the person is called you.

    Type pause to go on later with --resume, or quit to resign.
    """
    from battlebayes.arena import load_run, store
    from battlebayes.cli.person import play_match
    from battlebayes.contests.challenge import open_challenge, start_challenge
    from battlebayes.contests.friends import GAMES, Friend
    from battlebayes.game import Rules

    person = None if friend is None else Friend(friend)
    parent = person.folder if person else GAMES
    folder = out or (_latest_match(parent) if resume else store.unused_path(parent))
    if turns.is_run(folder) if resume else turns.are_rules(rules):
        if friend:
            raise InputError("--friend belongs to Battleship; fit a person's games, and give that as --prior")
        turns.play(folder, rules, resume, csv, force, games=games, prior=prior, seed=seed)
        return
    if resume and any(option is not None for option in (rules, games, prior, seed)):
        raise InputError("a match goes on as it was started; leave out --rules, --games, --prior and --seed")
    in_use = [
        rules,
        prior,
        folder,
        *(folder / name for name in ("prior.json", "playing.json", store.STANDINGS)),
    ]
    outputs.check_outputs(store.standings_table(csv), inputs=in_use, force=force)
    if resume:
        with output.progress("Getting ready"):
            match = open_challenge(folder)
    else:
        learned = _habits(person, played := Rules.load(rules or "classic"), prior)
        with output.progress("Getting ready"):
            match = start_challenge(folder, played, games or 1, prior=learned, seed=seed)
    output.say(f"Seed {match.seed}")
    paused = play_match(match)
    output.save_table(load_run(folder).standings, csv)
    quoted = shlex.quote(str(folder))
    if paused:
        output.say(f"To go on: battlebayes play --resume --out {quoted}")
    else:
        match.discard()
    if match.records:
        output.say(
            f"Saved in {folder}. To learn from it: battlebayes fit {quoted} --player you --out NEW.json"
        )


def _latest_match(parent: Path) -> Path:
    from battlebayes.arena.store import SETTINGS

    if not (started := [path.parent for path in parent.glob(f"*/{SETTINGS}")]):
        raise InputError(f"{parent} holds no match to resume")
    return max(started, key=lambda folder: folder.stat().st_mtime)
