"""Outside bots, sound and broken."""

import json
import os
import signal
import subprocess
import sys
import time
from functools import cache, cached_property
from pathlib import Path
from textwrap import dedent

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import escape

from battlebayes import InputError, Rules, load_history, run_check, run_compare, run_solo, run_tournament
from battlebayes.arena import Fault
from battlebayes.arena.bots import clock, process
from battlebayes.arena.bots.reaper import MARK
from battlebayes.players import outside

EXAMPLES = Path(__file__).parents[2] / "examples"
RULES = Rules(rows=4, cols=5, ships={"ferry": 3, "tug boat": 2}, reveal=True)
SHARED = Rules(rows=4, cols=5, ships={"ferry": 3, "tug boat": 2}, points={})
ONCE = """
import os, pathlib, subprocess, sys, time

class Bot:
    def start(self, game):
        self.game = game

    def shoot(self):
        if len(self.game.unshot) == 18 and not (flag := pathlib.Path("misbehaved")).exists():
            flag.touch()
            print("last words")
            {misdeed}
        return self.game.unshot[0]
"""


@pytest.fixture
def duel(tmp_path, monkeypatch):
    """Play `source`, which is a class named Bot or a program, against `random`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TEST_FOLDER", str(tmp_path))

    def duel(source, games=4, spec="bot.py:Bot", rules=RULES, **settings):
        Path("bot.py").write_text(dedent(source))
        run = run_tournament([spec, "random"], games, rules=rules, jobs=1, report=False, **settings)
        assert not survivors(tmp_path)
        return run

    return duel


@pytest.fixture
def short_warm_up(monkeypatch):
    monkeypatch.setattr(clock, "WARM_UP_SECONDS", 0.7)


def survivors(folder, only_bots=True):
    return [
        own
        for own in psutil.process_iter(["environ"])
        if (own.info["environ"] or {}).get("TEST_FOLDER") == str(folder)
        and (MARK in own.info["environ"] or not only_bots)
    ]


@pytest.mark.parametrize(
    ("misdeed", "kind", "reason"),
    [
        ("1 / 0", "crash", "status 1"),
        ("os._exit(0)", "crash", "status 0 before it answered 'shoot'"),
        ("os.kill(os.getpid(), 11)", "crash", "signal 11"),
        ("input()", "crash", "status 1"),
        ("time.sleep(1000)", "timeout", "of waiting; it was stuck in shoot (bot.py, line 12)"),
        ("while True: pass", "timeout", "and its reserve; it was stuck in shoot (bot.py, line 12)"),
        ("sum(range(10**15))", "timeout", "stuck in shoot (bot.py, line 12)"),
        ("os.system('while true; do true; done')", "timeout", "within 0.05 s of processor time"),
        ("return 'A1'", "illegal", "shot before"),
        ("return 'Z9'", "illegal", "off the board"),
        ("return None", "illegal", "'None' is not a cell"),
        ("while True: print('last words' * 9999)", "flood", "5 MB"),
        ("self.hoard = b'x' * 200_000_000; time.sleep(1000)", "memory", "100 MB"),
        ("os.system('setsid sleep 1000 & sleep 1000')", "timeout", "of waiting"),
    ],
)
def test_a_fault_costs_that_game_alone(duel, short_warm_up, misdeed, kind, reason):
    seconds = 0.05 if kind == "timeout" else 20
    run = duel(ONCE.format(misdeed=misdeed), time_limit=seconds, memory_limit=100)
    (fault,) = run.faults.itertuples()
    assert (fault.game, fault.player, fault.kind) == (0, "bot.py:Bot", kind)
    assert reason in fault.reason
    assert "last words" in fault.output
    assert run.games.winner[0] == "random"
    assert run.games.first_shots[0] == 2
    assert (run.games[["first_shots", "second_shots"]].max(axis=1)[1:] >= 5).all()
    assert run.standings.set_index("player").faults.to_dict() == {"bot.py:Bot": 1, "random": 0}


def test_only_processor_time_counts_and_one_slow_answer_is_forgiven(duel):
    work = "end = time.process_time() + 0.6; all(iter(lambda: time.process_time() < end, False))"
    assert duel(ONCE.format(misdeed=f"time.sleep(0.6); {work}"), time_limit=0.05).faults.empty


def test_the_reserve_serves_each_game_and_the_warm_up_only_the_first_slow_answers():
    def answers_in_time(watch, *seconds):
        watch.begin_game()
        for count, used in enumerate(seconds):
            watch.used, watch.waited = used, 15 * used
            if watch.overdue():
                return count
            watch.charge()
        return len(seconds)

    watch = clock.Clock(1.0)
    assert answers_in_time(watch, 9, 1, 1.05, *[1] * 50) == 53
    assert [answers_in_time(watch, 3, 0.1, 2.9) for _ in range(5)] == [3] * 5
    assert answers_in_time(watch, 9) == 0
    assert answers_in_time(clock.Clock(1.0), *[1.5] * 50) == clock.WARM_UP_ANSWERS + 2 * clock.RESERVE
    hanging = clock.Clock(1.0)
    answers_in_time(hanging, 0.5)
    hanging.timeouts_in_a_row = clock.TRUSTED_TIMEOUTS
    assert [answers_in_time(hanging, seconds) for seconds in (2.1, 1.9)] == [0, 1]


def test_a_stuck_program_shows_its_line(duel, short_warm_up):
    stuck = (EXAMPLES / "sweeper.py").read_text() + "        while True: pass\n"
    (fault,) = duel(stuck, 1, spec="bot.py", time_limit=0.05).faults.itertuples()
    assert "(bot.py, line 18)" in fault.reason
    assert fault.output.endswith("while True: pass")


def test_a_stray_print_costs_nothing(duel):
    assert duel(ONCE.format(misdeed="print('shoot A1'); os.system('echo ready')")).faults.empty
    chatty = (EXAMPLES / "sweeper.py").read_text() + "    print('thinking about', word)\n"
    assert duel(chatty, spec="bot.py").faults.empty


def test_a_bot_that_cannot_start_forfeits_and_two_of_them_draw(duel):
    assert set(duel("def broken(:").games.winner) == {"random"}
    run = run_tournament("bot.py:Bot,bot.py:Bot,hunt", 2, rules=RULES, jobs=1)
    assert run.standings.set_index("player").draws.to_dict() == {
        "hunt": 0,
        "bot.py:Bot": 2,
        "bot.py:Bot#2": 2,
    }
    assert run.faults.output.str.contains("SyntaxError").all()
    assert len(run.games) == 6
    assert run.moves.empty
    with pytest.raises(InputError, match="no games"):
        load_history(run)


def test_a_sound_bot_is_not_blamed_for_a_broken_opponent_or_its_own_last_game(duel, write):
    write("def broken(:", "broken.py")
    source = """
        class Bot:
            def start(self, game):
                assert len(game.ships) == 2 and game.neighbours("A1") == ["B1", "A2"]
                self.game = game
                game.cells.reverse()
            def shoot(self):
                return self.game.unshot[0]
            def finish(self, result, fleet):
                self.game.ships.clear()
        """
    assert duel(source).faults.empty
    run = run_tournament("bot.py:Bot,broken.py:Bot,hunt", 2, rules=RULES, jobs=1, report=False)
    assert set(run.faults.player) == {"broken.py:Bot"}
    assert run.standings.elo[:2].sum() == pytest.approx(0, abs=0.2)


def test_a_match_that_ends_out_of_turn_survives_an_interruption(duel, write):
    duel(ONCE.format(misdeed="pass"), 1)
    write(ONCE.replace("misbehaved", "quick").format(misdeed="time.sleep(1000)"), "slow.py")
    field, settings = (
        "slow.py:Bot,bot.py:Bot,hunt",
        {"rules": RULES, "time_limit": 100, "seed": 1, "report": False},
    )

    def interrupt(done, total):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_tournament(field, 2, out="cut", jobs=2, progress=interrupt, **settings)
    assert list(Path("cut/waiting").iterdir())
    played = []
    run_tournament(
        field, 2, out="cut", jobs=1, resume=True, progress=lambda *at: played.append(at), **settings
    )
    assert played == [(5, 6), (6, 6)]
    run_tournament(field, 2, out="whole", jobs=1, **settings)
    assert Path("cut/games.jsonl").read_bytes() == Path("whole/games.jsonl").read_bytes()
    assert not Path("cut/waiting").exists()


def test_a_bot_that_hangs_at_launch_is_soon_given_up(duel, monkeypatch):
    monkeypatch.setattr(clock, "WARM_UP_SECONDS", 0.5)
    run = duel("open('launches', 'a').write('x'); import time; time.sleep(1000)", 50, time_limit=0.01)
    assert list(run.faults.kind) == ["timeout"] * 50
    assert len(Path("launches").read_text()) <= clock.TRUSTED_TIMEOUTS


def test_a_failure_after_the_game_leaves_its_result(duel):
    sound = ONCE.format(misdeed="pass")
    run = duel(sound + "\n    def finish(self, result, fleet): raise KeyError(result)", seed=1)
    assert run.games.equals(duel(sound, seed=1).games)
    assert len(run.faults) == 4


def test_a_bot_hears_its_own_game_and_keeps_its_memory(duel):
    run = duel(
        """
        import json

        class Bot:
            def __init__(self):
                self.games = []
            def start(self, game):
                self.game = game
                self.games.append({"first": game.first, "fired": [], "incoming": []})
            def hide(self):
                return {"tug boat": "C1 down", "ferry": "a2 ACROSS"}
            def shoot(self):
                return self.game.rng.choice(self.game.unshot)
            def observe(self, *answer):
                self.games[-1]["fired"].append(" ".join(answer).strip())
            def incoming(self, *answer):
                self.games[-1]["incoming"].append(" ".join(answer).strip())
            def finish(self, result, fleet):
                self.games[-1] |= {"result": result, "fleet": fleet}
                with open("heard.json", "w") as file:
                    json.dump(self.games, file)
        """,
        games=120,
    )
    heard = json.loads(Path("heard.json").read_text())
    for own, (_, record) in zip(heard, run.records(), strict=True):
        seat = record["players"].index("bot.py:Bot")
        assert record["fleets"][seat] == {"ferry": "A2 across", "tug boat": "C1 down"}
        assert own == {
            "first": seat == 0,
            "fired": record["moves"][seat],
            "incoming": record["moves"][1 - seat],
            "result": "win" if record["winner"] == seat else "loss",
            "fleet": record["fleets"][1 - seat],
        }


def test_the_global_generators_are_seeded_and_a_resumed_bot_remembers(duel):
    source = """
        import random

        class Bot:
            count = 0
            def start(self, game):
                self.game, self.count = game, self.count + 1
            def shoot(self):
                return random.choice(list(set(self.game.unshot[: self.count])))
        """
    games = duel(source, 9, out="run").path / "games.jsonl"
    whole = games.read_bytes()
    games.write_bytes(whole[: len(whole) // 2])
    duel(source, 9, out="run", resume=True)
    assert games.read_bytes() == whole
    with pytest.raises(InputError, match=r"other bots \(bot.py:Bot changed"):
        duel(source + "# mended", 9, out="run", resume=True)
    with pytest.raises(InputError, match="starts no code"):
        run_tournament(out="run", resume=True)


def test_resuming_refuses_an_edited_module_but_not_the_bots_own_data(duel):
    source = """
        class Bot:
            def start(self, game):
                self.game = game
                open("memory.txt", "a").write("one more")
            def shoot(self):
                from aim import WHICH
                return self.game.unshot[WHICH]
        """
    Path("aim.py").write_text("WHICH = 0")
    for resume in (False, True):
        assert duel(source, 1, out="run", resume=resume).faults.empty
    Path("aim.py").write_text("WHICH = -1")
    with pytest.raises(InputError, match=r"aim\.py"):
        duel(source, 1, out="run", resume=True)


def test_each_distinct_error_is_shown_with_its_count(command):
    Path("bot.py").write_text(
        "class Bot:\n"
        "    def start(self, game): self.game = game\n"
        "    def shoot(self): return [][3] if self.game.first else {}['<b>']\n"
    )
    printed = command("tournament --players bot.py:Bot,random --games 4 --jobs 1 --out run")
    page = Path("run/report.html").read_text()
    for error in ("IndexError: list index out of range", "KeyError: '<b>'"):
        assert f"crash in 2 of its games: {error} (bot.py, line 3)" in printed
        assert str(escape(f"{error} (bot.py, line 3)")) in page


def test_a_class_goes_wherever_its_name_does(duel):
    @cache
    def wanted(depth):
        return wanted(depth - 1) if depth else "A1"

    class Notebook:
        @cached_property
        def opening(self):
            return wanted(3)

        def start(self, game):
            self.game = game

        def shoot(self):
            return self.opening if self.opening in self.game.unshot else self.game.unshot[-1]

    run = run_tournament([Notebook, "random"], 2, rules=RULES, jobs=1, report=False)
    assert list(run.moves.query("player == 'Notebook' and turn == 1").cell) == ["A1", "A1"]
    assert not run_solo(Notebook, 1, rules=RULES).fault.any()
    assert run_compare(Notebook, Notebook, 2, rules=RULES).difference[0] == 0
    Notebook.shoot = lambda self: 1 / 0
    assert "lambda self: 1 / 0" in run_check(Notebook, 1, rules=RULES).output[0]


@pytest.mark.parametrize(
    ("turn", "kind"),
    [
        ("game.shoot('Z99'); game.peek('A1', 77); game.block('A1'); game.shoot('A2')", None),
        ("game.peek('A1', 1); game.peek('A1', 1); game.peek('A1', 1); game.shoot(game.unshot[0])", None),
        ("game.shoot('somewhere')", "illegal"),
        ("while True: game.block('A1')", "timeout"),
    ],
)
def test_invalid_actions_under_471(duel, short_warm_up, turn, kind):
    source = f"class Bot:\n    def turn(self, game, seen):\n        {turn}"
    run = duel(source, 1, rules=SHARED, time_limit=0.05 if kind == "timeout" else 20)
    assert list(run.faults.kind) == [kind] * bool(kind)
    own = run.moves.query("player != 'random'")
    assert not own.duplicated(["turn", "action"]).any()
    assert kind or "shoot" in set(own.action)
    assert len(load_history(run)) == 1


def test_no_process_outlives_a_killed_tournament(tmp_path):
    hang = "os.system('setsid sleep 1000 &'); open(f'hung{os.getpid()}', 'w'); time.sleep(1000)"
    (tmp_path / "bot.py").write_text(ONCE.format(misdeed=hang))
    arguments = "-m battlebayes tournament --players bot.py:Bot,hunt,random --time-limit 100 --jobs 2"
    environment = {**os.environ, "TEST_FOLDER": str(tmp_path)}
    with subprocess.Popen([sys.executable, *arguments.split()], cwd=tmp_path, env=environment) as runner:
        wait_until(lambda: any(tmp_path.glob("hung*")))
        assert survivors(tmp_path)
        runner.send_signal(signal.SIGKILL)
    wait_until(lambda: not survivors(tmp_path, only_bots=False))


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


class Mouthpiece(process.BotProcess):
    """Answers with given words, and has no process."""

    def __init__(self, words):
        self._pipes, self._clock, self.words = None, clock.Clock(1), words

    def ask(self, question, answers):
        return [self.words[0] if self.words[0] in answers else answers[0], *self.words[1:]]


WORDS = st.sampled_from(["A1", "c2", "Z9", "across", "down", "random", "3", "²", "9" * 5000]) | st.text(
    min_size=1
)


@given(st.sampled_from(["peek", "shoot", "block"]), st.lists(WORDS, max_size=5))
def test_any_answer_is_a_move_or_a_fault(action, words):
    speaker, rng = Mouthpiece([action, *words]), np.random.default_rng(0)
    shooter, contestant = outside.OutsideShooter(RULES, speaker), outside.OutsideContestant(SHARED, speaker)
    shooter.start(rng)
    contestant.start(rng, alone=False)
    for attempt in (
        lambda: 0 <= shooter.shoot() < RULES.cells,
        lambda: outside.OutsideHider(RULES, speaker).hide(rng).rules == RULES,
        lambda: next(contestant.actions()).action == action,
    ):
        try:
            assert attempt()
        except Fault as fault:
            assert fault.kind == "illegal"
