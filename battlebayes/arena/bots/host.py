"""The program that makes a Python class speak the line protocol: `host INTERPRETER SOURCE:CLASS`.

The game's interpreter is made with the bot and a `Line`, and has a method `on_WORD(rest)` for each line that
it understands. This starts for every match, so it imports nothing heavy.
"""

import faulthandler
import importlib.util
import json
import linecache
import os
import pickle
import pkgutil
import random
import signal
import sys
import traceback
from base64 import b64decode
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TextIO

TERMINAL = "BATTLEBAYES_TERMINAL"
"""In the environment of a bot in the foreground: the file descriptor of the user's input."""
WRITTEN = "BATTLEBAYES_WRITTEN"
"""In the environment of a bot that is being checked: a file in which to list the files that it writes."""
SHOWN_FRAMES = 12


class Line:
    """Takes over the standard streams, so that the bot's own `print` goes to the error output."""

    def __init__(self) -> None:
        self._input = os.fdopen(os.dup(0), encoding="utf-8")
        self._output = os.fdopen(os.dup(1), "w", encoding="utf-8")
        os.dup2(int(os.environ.get(TERMINAL) or os.open(os.devnull, os.O_RDONLY)), 0)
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


def debug() -> None:
    """`breakpoint()` for a bot in the foreground. A program's standard streams carry the protocol."""
    import pdb

    pdb.Pdb(stdin=_terminal(), stdout=sys.stderr).set_trace(sys._getframe(1))


@cache
def _terminal() -> TextIO:
    return os.fdopen(int(os.environ[TERMINAL]))


def _list_writes(listing: str) -> None:
    descriptor = os.open(listing, os.O_WRONLY | os.O_APPEND)

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        writes = event == "os.rename" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
        if writes and not isinstance(path := arguments[event == "os.rename"], int):
            os.write(descriptor, os.fsencode(Path(os.fsdecode(path)).absolute()) + b"\0")

    sys.addaudithook(audit)


def cached(function: Any, parameters: dict[str, Any]) -> Any:
    """How a function under `lru_cache` is unpickled."""
    return lru_cache(**parameters)(function)


def _unpickle(text: str) -> Any:
    """See `pickling`. The pickle comes from the arena that started this process."""
    path, source, contents = pickle.loads(b64decode(text))
    sys.path[:] = path
    linecache.cache.update({file: (0, None, lines, file) for file, lines in source.items()})
    return pickle.loads(contents)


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
    # Unlike KeyboardInterrupt, this shows the line even in compiled code or under a bare `except`.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    faulthandler.register(signal.SIGINT, all_threads=False, chain=True)
    if WRITTEN in os.environ:
        _list_writes(os.environ[WRITTEN])
    line.read()  # The protocol's version, which is our own.
    pickled = line.read()[1] if class_name.startswith(":") else None
    while (heard := line.read())[0] == "option":
        name, _, value = heard[1].partition(" ")
        options[name] = _typed(value)
    make_interpreter = pkgutil.resolve_name(interpreter_name)
    seed_globals(0)
    make_bot = _unpickle(pickled) if pickled else _load(class_name)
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
        del report.stack[:-SHOWN_FRAMES]
        print("".join(report.format()).rstrip(), file=sys.stderr)
        if TERMINAL in os.environ and sys.stdin.isatty():
            importlib.import_module("pdb").post_mortem()
        sys.exit(1)
