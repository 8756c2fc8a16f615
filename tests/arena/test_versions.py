"""Telling two versions of a bot apart."""

import sys
import threading
from pathlib import Path

import pytest

from battlebayes import InputError
from battlebayes.arena.bots.spec import bot_of_class, edits, find_bot

FILES = {
    "team/bot.py": """
import json, sys, pathlib
from tactics import hunt
sys.path.append(str(pathlib.Path(__file__).parent.parent / "common"))
import geometry, learned
class Bot:
    def start(self, game):
        import late
        __import__("plugin")
        open("learned.py", "w"), open("memory.json", "w")
""",
    "team/tactics/__init__.py": "",
    "team/tactics/hunt.py": "from . import weights",
    "team/tactics/weights.py": "EDGE = 2",
    "team/late.py": "def broken(:",
    "team/plugin.py": "",
    "common/geometry.py": "",
    "team/learned.py": "SEEN = [1]",
    "team/memory.json": "",
    "team/other.py": "import late",
    "team/bot.js": "require('./lib/aim'); require('./memory.json'); require('readline')",
    "team/lib/aim.js": "import x from '../grid.mjs'",
    "team/grid.mjs": "",
    "team/run.sh": "exec python other.py",
}
PYTHON = ["bot.py", "__init__.py", "hunt.py", "weights.py", "late.py", "plugin.py", "geometry.py"]


@pytest.mark.parametrize(
    ("spec", "code"),
    [
        ("team/bot.py:Bot", PYTHON),
        ("sh team/bot.js team/memory.json", ["bot.js", "aim.js", "grid.mjs"]),
        ("sh team/run.sh", ["late.py", "other.py", "run.sh"]),
        ("cmd:sh -m team.other", ["other.py"]),
    ],
)
def test_an_edit_is_a_change_to_code_that_the_bot_loads(tmp_path, spec, code):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    bot, noticed = find_bot(spec, tmp_path), []
    before = bot.settings()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text + "\n# edited")
        if edits(before, find_bot(spec, tmp_path).settings()):
            noticed.append(Path(name).name)
            with pytest.raises(InputError, match="has changed since play began"):
                bot.command("")
        (tmp_path / name).write_text(text)
    assert noticed == code
    assert not edits({key: own for key, own in before.items() if key != "modules"}, bot.settings())


CELL = """
WEIGHTS = {{"edge": {weight}, "cells": {{"A1", "B2"}}}}
def worth(cell): return WEIGHTS["edge"] + {bonus}
class Base:
    def shoot(self): return max(self.game.unshot, key=lambda cell: worth(cell))
class Bot(Base):
    def shoot(self): return super().shoot()
"""


def test_a_class_from_a_notebook_is_known_by_its_code_and_values():
    def settings(weight=1, bonus=0, file="<cell 1>"):
        names = {"__name__": "notebook"}
        exec(compile(CELL.format(weight=weight, bonus=bonus), file, "exec"), names)
        return bot_of_class(names["Bot"]).settings()

    assert not edits(settings(), settings(file="<cell 7>"))
    assert edits(settings(), settings(weight=2)) == edits(settings(), settings(bonus=1)) == ["its class"]
    with pytest.raises(InputError, match="Locked cannot be sent"):
        bot_of_class(type("Locked", (), {"lock": threading.Lock()}))


def test_windows_gets_a_message(tmp_path, monkeypatch):
    (tmp_path / "bot.py").touch()
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(InputError, match="on Windows, use WSL"):
        find_bot("bot.py:Bot", tmp_path)
