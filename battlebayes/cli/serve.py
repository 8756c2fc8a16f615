"""`serve`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from battlebayes.cli import output
from battlebayes.cli.options import OwnRules


def serve(
    run: Annotated[Path | None, Argument(help="A run folder to show, beside those in runs/.")] = None,
    rules: OwnRules = None,
    games: Annotated[Path, Option(metavar="DIR", help="The folder in which games are saved.")] = Path(
        "games"
    ),
    port: Annotated[
        int | None,
        Option(
            min=0,
            max=65535,
            metavar="N",
            help="The port to listen on; 0 takes any free one.",
            show_default="8471, if free",
        ),
    ] = None,
    host: Annotated[
        str | None,
        Option(
            metavar="ADDRESS",
            help="Where to listen. 0.0.0.0 lets in a phone on the same network, with a secret token.",
            show_default="127.0.0.1",
        ),
    ] = None,
    browser: Annotated[bool, Option(help="Whether to open the page.")] = True,
) -> None:
    """Get advice, play against bayes and watch tournaments in the browser, until Ctrl-C."""
    from battlebayes.web import server

    server.serve(run, rules=rules, games=games, host=host, port=port, browser=browser, announce=output.say)
