"""Thin commands over the library. Each imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import os
from collections.abc import Sequence
from importlib.metadata import entry_points

import typer

from battlebayes.cli import beliefs, check, interactive, output, review, serve, solo, tournament
from battlebayes.support.errors import InputError
from battlebayes.support.outputs import MARK, PICTURE_MARK

COMMANDS = (
    tournament.tournament,
    tournament.report,
    check.new,
    check.check,
    solo.solo,
    solo.compare,
    beliefs.fit,
    beliefs.belief,
    review.review,
    interactive.advise,
    interactive.play,
    serve.serve,
)


def _mark_pictures(context: typer.Context) -> None:
    before = PICTURE_MARK.set(f"{MARK} {context.invoked_subcommand}.")
    context.call_on_close(lambda: PICTURE_MARK.reset(before))


def make_app() -> typer.Typer:
    """Not made on import, because the plugins import this package."""
    app = typer.Typer(
        help="Exact beliefs, learned priors and tournaments for games of hidden information.",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        callback=_mark_pictures,
    )
    for command in COMMANDS:
        app.command()(command)
    for plugin in entry_points(group="battlebayes.commands"):
        app.add_typer(plugin.load())
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    os.environ.setdefault("MPLBACKEND", "agg")  # Commands save pictures; they never open a window.
    output.set_up_terminal()
    # Importing and compiling make many objects and next to no garbage. Collecting them costs a second.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        make_app()(arguments, prog_name="battlebayes")
    except InputError as error:
        raise SystemExit(f"Error: {error}") from None
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error
        raise SystemExit("\n".join([f"Error: {cause}", *getattr(error, "__notes__", ())])) from None
