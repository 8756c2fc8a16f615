"""A starter kit for a bot's author: a bot that already plays, and the commands to go on with."""

import shlex
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from battlebayes.support.errors import InputError, one_of
from battlebayes.support.files import PathLike, read_text, write_text
from battlebayes.support.outputs import Output, check_outputs


class Language(NamedTuple):
    file: str
    spec: str
    """How the bot is named, with `{}` for its file."""


LANGUAGES = {
    "python": Language("bot.py", "{}:Bot"),
    "javascript": Language("bot.js", "node {}"),
    "java": Language("Bot.java", "java {}"),
}


def new_bot(folder: PathLike, language: str = "python", *, force: bool = False) -> list[str]:
    """Write a working bot, a players file and a README. Return the commands to check, measure and enter it.

    A file that is there already and has been edited is replaced only with `force`.
    """
    if Path(folder).is_file():
        raise InputError(f"{folder} is a file; a starter kit needs a folder")
    file, spec = LANGUAGES[one_of("language", language, LANGUAGES)]
    bot, old = (shlex.quote(spec.format(own)) for own in (file, f"old/{file}"))
    commands = [
        f"battlebayes check {bot}",
        f"battlebayes solo --player {bot}",
        "battlebayes tournament --players players.csv",
    ]
    texts = {
        file: _template(file),
        "players.csv": f"name,bot\nMine,{spec.format(file)}\nParity,parity\nDensity,density\n",
        "README.md": _template("README.md").format(file=file, commands="\n".join(commands), bot=bot, old=old),
    }
    kit = [
        Output(Path(folder, name), "the starter kit's own", lambda path: read_text(path) == texts[path.name])
        for name in texts
    ]
    check_outputs(*kit, force=force)
    for name, text in texts.items():
        write_text(Path(folder, name), text)
    return commands


def _template(name: str) -> str:
    return files("battlebayes.contests").joinpath("kit", f"{name}.txt").read_text(encoding="utf-8")
