"""What `check` tells an author beyond faults."""

import os
from pathlib import Path

import pandas as pd
import pytest

from battlebayes import Rules, run_check

EXAMPLES = Path(__file__).parents[2] / "examples"
RULES = Rules(rows=3, cols=3, ships={"tug": 2})
BOT = """
import time
class Bot:
    def start(self, game):
        self.game, secret = game, 6 * 7
        {deed}
    def shoot(self):
        return self.game.unshot[0]
"""


def test_the_table_has_timings_warnings_and_a_fresh_seed(command, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("home") / "notes.txt"
    deed = f"open('memory.json', 'a').write('x'); open({str(elsewhere)!r}, 'w'); open('bot.py')"
    work = "end = time.process_time() + 0.1; all(iter(lambda: time.process_time() < end, False))"
    Path("bot.py").write_text(BOT.format(deed=f"{deed}; {work}"))
    seeds = []
    for _ in range(2):
        printed = command("check bot.py:Bot --games 1 --time-limit 0.05 --csv check.csv")
        (row,) = pd.read_csv("check.csv", dtype={"seed": str}).itertuples()
        assert f"--seed {row.seed}" in printed
        seeds.append(row.seed)
    assert seeds[0] != seeds[1]
    assert 0 < row.mean_seconds < 0.08 <= row.slowest_seconds
    assert "drew on its reserve" in row.warnings
    assert row.warnings.endswith(f"graded run: {elsewhere}, memory.json")
    assert "--force" in command("check bot.py:Bot --csv bot.py")


def test_a_program_that_writes_is_noticed_too(write):
    bot = write((EXAMPLES / "sweeper.py").read_text() + "open('memory', 'w')", "bot.py")
    assert run_check(str(bot), 1, rules=RULES).warnings[0].endswith("graded run: memory")


def test_what_a_bot_prints_can_be_shown(write, capsys):
    bot = write(BOT.format(deed="print('thinking')"), "bot.py")
    for shown in (False, True):
        run_check(f"{bot}:Bot", 3, rules=RULES, show_output=shown)
        assert capsys.readouterr().err == "thinking\n" * 3 * shown


@pytest.mark.parametrize("name", [":Bot", ""])
def test_a_debugger_works_in_the_foreground(write, capfd, name):
    program = "secret = 6 * 7\nbreakpoint()\n" + (EXAMPLES / "sweeper.py").read_text()
    bot = write(BOT.format(deed="breakpoint(); pass") if name else program, "bot.py")
    with write("p secret + 1\ncontinue\n", "typed.txt").open() as typed:
        terminal = os.dup(0)
        os.dup2(typed.fileno(), 0)
        try:
            table = run_check(f"{bot}{name}", 1, rules=RULES, foreground=True, memory_limit=1)
        finally:
            os.dup2(terminal, 0)
            os.close(terminal)
    assert not table.fault.any()
    assert "(Pdb) 43" in capfd.readouterr().err
