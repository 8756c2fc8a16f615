"""Fills the page of commands from their own help, so that the two cannot disagree."""

import html
import re

import typer

from battlebayes.cli import make_app

PLACE = "<!-- commands -->"


def on_page_markdown(markdown, **_):
    if PLACE not in markdown:
        return markdown
    commands = typer.main.get_command(make_app()).commands
    return markdown.replace(PLACE, "\n\n".join(section(name, command) for name, command in commands.items()))


def section(name, command):
    rows = [
        f"| `{usage(own)}` | {as_text(own.help or '')} | {as_text(default(own))} |" for own in command.params
    ]
    table = "\n".join(["| argument or option | meaning | default |", "|---|---|---|", *rows])
    return f"## {name}\n\n{as_text(command.help)}\n\n{table}"


def usage(parameter):
    if parameter.param_type_name == "argument":
        return parameter.metavar or parameter.name.upper()
    names = ", ".join(parameter.opts + parameter.secondary_opts)
    return names if parameter.is_flag else f"{names} {parameter.metavar or parameter.name.upper()}"


def default(parameter):
    if isinstance(parameter.show_default, str):
        return parameter.show_default
    if parameter.required:
        return "required"
    if parameter.default is True:
        return parameter.opts[0]
    return "" if parameter.default is None or parameter.default is False else str(parameter.default)


def as_text(words):
    """Help is plain text, but for the code between backticks."""
    parts = words.split("`")
    parts[::2] = [re.sub(r"[*_|\[]", r"\\\g<0>", html.escape(part, quote=False)) for part in parts[::2]]
    return "`".join(parts)
