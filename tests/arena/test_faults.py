"""Naming a bot's error, and telling its bugs apart."""

from pathlib import Path

import pytest

from battlebayes import run_check
from battlebayes.arena.bots.faults import MOST_ERRORS, count_fault, diagnose, excerpt

JAVA = 'Exception in thread "main" java.lang.StackOverflowError\n'
JAVA += "\tat java.base/java.util.HashMap.hash(HashMap.java:338)\n" + "\tat Bot.pick(Bot.java:7)\n" * 1023
NODE = """/home/ann/bot.js:6
  if (word === "shoot") throw new RangeError("no target");
                        ^

RangeError: no target
    at Interface.<anonymous> (/home/ann/bot.js:6:31)
    at Interface.emit (node:events:524:28)

Node.js v20.19.2"""
PYTHON = """Traceback (most recent call last):
  File "/home/ann/bot.py", line {line}, in shoot
    return self.leads[cell]
  File "/venv/lib/python3.11/site-packages/pandas/core/frame.py", line 4102, in __getitem__
    indexer = self.columns.get_loc(key)
KeyError: '{cell}'
and a second line"""


def crash(output, reason="exited with status 1 before it answered 'shoot'"):
    return {"kind": "crash", "reason": reason, "output": output}


@pytest.mark.parametrize(
    ("output", "summary"),
    [
        (NODE, "RangeError: no target (bot.js, line 6)"),
        (JAVA, 'Exception in thread "main" java.lang.StackOverflowError (Bot.java, line 7)'),
        (PYTHON.format(line=9, cell="A1"), "KeyError: 'A1' (bot.py, line 9)"),
        (
            "panic: no target\n\ngoroutine 1 [running]:\nmain.main()\n\t/home/ann/bot.go:12 +0x1d",
            "panic: no target (bot.go, line 12)",
        ),
        (
            "thread 'main' panicked at src/main.rs:2:5:\nno target\nnote: run with `RUST_BACKTRACE=1`",
            "thread 'main' panicked at src/main.rs:2:5: no target",
        ),
        ('File "/ann/bot.py", line 2\n    def f(:\nSyntaxError: bad', "SyntaxError: bad (bot.py, line 2)"),
        ("thinking\nI give up", "I give up"),
    ],
)
def test_the_error_is_found_in_the_part_that_is_kept(output, summary):
    assert str(diagnose(crash(excerpt(crash("chatter\n" * 999 + output))))) == summary


def test_one_bug_is_counted_once_whatever_its_values():
    counts = {}
    for line, cell in [(9, "A1"), (9, "carrier"), (20, "A1")]:
        count_fault(counts, crash(PYTHON.format(line=line, cell=cell)))
    for reason in ("'shoot A1': shot before", "'shoot J10': shot before", "'shoot Z9': off the board"):
        count_fault(counts, {"kind": "illegal", "reason": f"answered {reason}", "output": ""})
    assert [own["count"] for own in counts.values()] == [2, 1, 2, 1]
    for line in range(100, 200):
        count_fault(counts, crash(PYTHON.format(line=line, cell="A1")))
    assert len(counts) == MOST_ERRORS + 1
    assert sum(own["count"] for own in counts.values()) == 106


@pytest.mark.parametrize(
    ("source", "summary"),
    [
        ("def pick(): return choose()\ndef choose(): return pick()\npick()", "RecursionError"),
        ("raise ValueError('long' + '\\nstory' * 20_000)", "ValueError: long (bot.py, line 1)"),
    ],
)
@pytest.mark.parametrize("spec", ["bot.py", "bot.py:Bot"])
def test_a_long_traceback_hides_nothing(tmp_path, monkeypatch, source, summary, spec):
    monkeypatch.chdir(tmp_path)
    Path("bot.py").write_text(source)
    (row,) = run_check(spec, 1).itertuples()
    assert row.summary.startswith(summary)
    assert "status 1" in row.reason
