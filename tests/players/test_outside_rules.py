"""Outside bots under the turn rules, lettered columns and shown sinkings."""

import sys
from dataclasses import replace
from pathlib import Path

import pytest

from battlebayes import Rules, run_tournament

EXAMPLES = Path(__file__).parents[2] / "examples"
HUNTER, SWEEPER = f"{EXAMPLES / 'hunter.py'}:Hunter", f"{sys.executable} {EXAMPLES / 'sweeper.py'}"
RULES = Rules(rows=3, cols=6, ships=[3, 2], letters="columns", feedback="sunk-shown", turn="salvo")
GUNNER = """
class Bot:
    def start(self, game):
        assert (game.turn, game.letters, game.cell(0, 5)) == ("salvo", "columns", "F1")
        self.game = game

    def hide(self):
        return ["A1 down", "E3 across"]

    def salvo(self, shots):
        return {cells}

    def observe(self, cell, result, ship):
        assert not ship and (result != "sunk" or cell in self.game.wrecks[-1])
"""


def against_random(bot, rules, folder):
    return run_tournament([bot, "random"], 2, rules=rules, out=folder / "run", seed=1, jobs=1, report=False)


@pytest.mark.parametrize("bot", [HUNTER, SWEEPER])
def test_a_bot_for_single_shots_plays_until_miss_unchanged(bot, tmp_path):
    run = against_random(bot, replace(RULES, turn="until-miss"), tmp_path)
    assert run.faults.empty
    assert run.moves.groupby(["game", "turn", "player"]).size().max() > 1


@pytest.mark.parametrize(
    ("bot", "lack"), [(HUNTER, "def salvo(self, shots)"), (SWEEPER, "as in 'salvo A1 B1'")]
)
def test_a_bot_for_single_shots_is_told_what_it_lacks_for_salvo(bot, lack, tmp_path):
    fault = against_random(bot, RULES, tmp_path).faults.iloc[0]
    assert lack in fault.reason + fault.output


def test_a_bot_fires_salvos_and_is_shown_wrecks(write, tmp_path):
    bot = write(GUNNER.format(cells="self.game.unshot[:shots]"), "bot.py")
    run = against_random(f"{bot}:Bot", RULES, tmp_path)
    assert run.faults.empty
    assert list(run.moves.query("player != 'random' and turn == 1 and game == 0").cell) == ["A1", "B1"]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [("['A1']", "has 2 shots, not 1"), ("['A1', 'A1']", "A1 has been shot"), ("'A1'", "must return a list")],
)
def test_a_bad_salvo_is_a_fault(cells, cause, write, tmp_path):
    bot = write(GUNNER.format(cells=cells), "bot.py")
    fault = against_random(f"{bot}:Bot", RULES, tmp_path).faults.iloc[0]
    assert cause in fault.reason + fault.output
