"""The program that makes a Python class speak the line protocol: `host INTERPRETER SOURCE:CLASS`.

The game's interpreter is made with the bot and a `Line`, and has a method `on_WORD(rest)` for each line that
it understands. This starts for every match, so it imports nothing heavy.
"""

import importlib.util
import json
import os
import pkgutil
import random
import sys
import traceback
from pathlib import Path
from typing import Any


class Line:
    """Takes over the standard streams, so that the bot's own `print` goes to the error output."""

    def __init__(self) -> None:
        self._input = os.fdopen(os.dup(0), encoding="utf-8")
        self._output = os.fdopen(os.dup(1), "w", encoding="utf-8")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def read(self) -> tuple[str, str]:
        """The first word and the rest."""
        if not (line := self._input.readline()):
            sys.exit()
        word, _, rest = line.rstrip("\n").partition(" ")
        return word, rest

    def write(self, *words: object) -> None:
        print(*" ".join(map(str, words)).split(), file=self._output, flush=True)


def seed_globals(seed: int) -> None:
    """Bots that use the global generators replay alike too."""
    random.seed(seed)
    if "numpy" in sys.modules:
        importlib.import_module("numpy.random").seed(seed)


def _load(name: str) -> Any:
    source, _, attribute = name.rpartition(":")
    if not source.lower().endswith(".py"):
        return pkgutil.resolve_name(name)
    sys.path.insert(0, str(Path(source).parent))
    loader = importlib.machinery.SourceFileLoader("battlebayes_bot", source)
    spec = importlib.util.spec_from_file_location(loader.name, source, loader=loader)
    assert spec
    module = sys.modules[loader.name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    if not hasattr(module, attribute):
        own = [key for key, value in vars(module).items() if getattr(value, "__module__", "") == loader.name]
        sys.exit(f"{Path(source).name} has no class {attribute}; it defines: {', '.join(own) or 'nothing'}")
    return getattr(module, attribute)


def _typed(text: str) -> Any:
    try:
        return json.loads(text.lower() if text in ("True", "False", "TRUE", "FALSE") else text)
    except ValueError:
        return text


def serve(interpreter_name: str, class_name: str) -> None:
    line, options = Line(), {}
    line.read()  # The protocol's version, which is our own.
    while (heard := line.read())[0] == "option":
        name, _, value = heard[1].partition(" ")
        options[name] = _typed(value)
    make_interpreter = pkgutil.resolve_name(interpreter_name)
    seed_globals(0)
    make_bot = _load(class_name)
    seed_globals(0)
    interpreter = make_interpreter(make_bot(**options), line)
    while True:
        word, rest = heard
        if word == "isready":
            line.write("ready")
        else:
            getattr(interpreter, f"on_{word}")(rest)
        heard = line.read()


if __name__ == "__main__":
    try:
        serve(*sys.argv[1:])
    except Exception as error:
        report = traceback.TracebackException.from_exception(error)
        ours = (str(Path(__file__).parents[2]), "<frozen")
        while report.stack and report.stack[0].filename.startswith(ours):  # The author wants their own lines.
            del report.stack[0]
        sys.exit("".join(report.format()).rstrip())
