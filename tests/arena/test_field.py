"""Naming bots, and checking them."""

import os
import shutil
from pathlib import Path

import pytest

from battlebayes import InputError, Rules, run_tournament
from battlebayes.arena.field import read_field
from battlebayes.contests.loading import load_game

EXAMPLES = Path(__file__).parents[2] / "examples"
RULES = Rules(rows=4, cols=5, ships={"ferry": 3, "tug boat": 2}, reveal=True)
SOUND = """
import os

class Bot:
    def start(self, game):
        self.game = game

    def shoot(self):
        return self.game.unshot[0]
"""


@pytest.mark.parametrize(
    ("spec", "rules"),
    [
        ("hunter.py:Hunter", "classic"),
        ("sweeper.py", "classic"),
        ("believer.py:Believer", "classic"),
        ("prospector.py:Prospector", "471"),
        ("checkers.js", "classic"),
    ],
)
def test_the_examples_pass_the_check(command, spec, rules):
    if spec.endswith(".js") and not shutil.which("node"):
        pytest.skip("Node.js is not installed")
    bot = "node " * spec.endswith(".js") + str(EXAMPLES / spec)
    printed = command(f"check '{bot}' --rules {rules} --games 2 --time-limit 20")
    assert printed.startswith("ok ")
    assert len(printed.splitlines()) == 2


@pytest.mark.parametrize(
    ("source", "spec", "message"),
    [
        ("class Bot: pass", "bot.py:Bot", "def shoot(self)"),
        ("class Bot: pass", "bot.py:Robot", "no class Robot; it defines: Bot"),
        ("class Bot: pass", "bot.py", "file.py:Class"),
        (
            "class Bot:\n def shoot(self): pass\n def observe(self, move): pass",
            "bot.py:Bot",
            "cell, result, ship",
        ),
        ("class Bot:\n def shoot(self): return oops", "bot.py:Bot", 'bot.py", line 2'),
        (
            "class Bot:\n def shoot(self): pass\n def hide(self): return ['A1']",
            "bot.py:Bot",
            "'carrier': ...",
        ),
        (SOUND + "    def observ(self): pass", "bot.py:Bot", "did you mean observe?"),
        ("class Bot:\n def turn(self, game, seen): return 'A1'", "bot.py:Bot --rules 471", "by calling"),
        (
            "class Bot:\n def turn(self, game, seen): game.shoot('Z1')",
            "bot.py:Bot --rules 471",
            "were invalid",
        ),
        ("", "missing.py:Bot", "missing.py: no such file"),
        ("", "hunt", "built in"),
        (SOUND.replace("[0]", "[os.urandom(1)[0] % 2 - 1]"), "bot.py:Bot", "same seed"),
    ],
)
def test_check_says_what_is_wrong(command, source, spec, message):
    Path("bot.py").write_text(source)
    only_a_warning = message in ("did you mean observe?", "were invalid", "same seed")
    assert message in command(f"check {spec} --games 1 --time-limit 20", status=int(not only_a_warning))


def test_a_players_file_and_an_entry_point(tmp_path, monkeypatch):
    (tmp_path / "class").mkdir()
    (tmp_path / "class" / "picky.py").write_text(
        "class Bot:\n def __init__(self, depth, style): assert (depth, style) == (3, 'so bold')\n"
        " def start(self, game): self.game = game\n def shoot(self): return self.game.unshot[0]"
    )
    (tmp_path / "class" / "bots.csv").write_text(
        "Autumn term\n\nName;Bot;Options\n=1+1;picky.py:Bot;depth=3 style='so bold'\n"
        ";;\n=1+1;Hunt + edges\n;rover\n"
    )
    (tmp_path / "rover-1.dist-info").mkdir()
    (tmp_path / "rover-1.dist-info" / "METADATA").write_text("Name: rover\nVersion: 1\n")
    (tmp_path / "rover-1.dist-info" / "entry_points.txt").write_text(
        "[battlebayes.players]\nrover = hunter:Hunter"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(EXAMPLES), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    run = run_tournament("class/bots.csv, random", 2, rules=RULES, jobs=1, report=False)
    assert run.players == ["=1+1", "=1+1#2", "rover", "random"]
    assert run.faults.empty
    assert "\n'=1+1," in (run.path / "standings.csv").read_text()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,gone.py:Bot", "gone.py: no such file"),
        ("a,node gone.js", "no such file"),
        ("a,cmd:no-such-program", "no such program"),
        ("a,sniper", "unknown shooter"),
        ("a,", "has no bot"),
        ("a,hunt,depth=3", "takes no options"),
        ("a,hunt,depth", "write options as in"),
    ],
)
def test_a_mistake_in_a_players_file_is_named_with_its_line(write, row, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        read_field(load_game(RULES), [str(write(f"name,bot,options\nfirst,hunt\n{row}"))])
